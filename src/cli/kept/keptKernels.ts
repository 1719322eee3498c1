// The kept kernels of several notebooks, within a cap on their number.
import { InputError } from '../../core/util/errors';
import { shown } from '../system/files';
import { KeptNotebook, type Keeper } from './keptNotebook';

/** `setTimeout` takes no longer wait. */
const LONGEST_SECONDS = 2 ** 31 / 1000 - 1;

export class KeptKernels implements Keeper {
  readonly idleSeconds: number | null;
  /** By `NotebookFile.path`. */
  private readonly _notebooks = new Map<string, KeptNotebook>();

  constructor(
    private readonly _most: number,
    idleSeconds: number
  ) {
    this.idleSeconds =
      idleSeconds > 0 ? Math.min(idleSeconds, LONGEST_SECONDS) : null;
  }

  of(path: string): KeptNotebook {
    const notebook = this._notebooks.get(path) ?? new KeptNotebook(this);
    this._notebooks.set(path, notebook);
    return notebook;
  }

  /** The paths of the notebooks that have a kernel. */
  running(): string[] {
    return [...this._notebooks.keys()].filter(path => this.of(path).hasKernel);
  }

  /** At the cap, ends the kernel that has been idle longest. */
  makeRoom(): void {
    const paths = this.running();
    if (paths.length < this._most) {
      return;
    }
    const [oldest] = paths
      .map(path => this.of(path))
      .filter(notebook => !notebook.isInUse)
      .sort((a, b) => a.lastUsed - b.lastUsed);
    if (!oldest) {
      throw new InputError(
        `No further kernel can start while these are at work: ${paths.map(shown).join(', ')}. Await or stop one of their runs first.`
      );
    }
    oldest.end('evicted');
  }

  close(): void {
    this._notebooks.forEach(notebook => notebook.end('restarted'));
  }
}
