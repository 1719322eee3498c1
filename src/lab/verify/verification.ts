import type { ServiceManager } from '@jupyterlab/services';
import { InputError, messageOf } from '../../core/util/errors';
import { discover, IGNORE_FILE, parseIgnore } from '../../core/verify/ignore';
import {
  combineReports,
  type NotebookReport,
  type Report
} from '../../core/run/report';
import type { SafeMode } from '../safety/safeMode';
import { verifyNotebook } from './verifyNotebook';

/** The server may be shared, and does not say how many cores are ours. */
const KERNELS_AT_ONCE = 2;

export type Entry = {
  /** From the folder. */
  readonly name: string;
} & (
  | { readonly kind: 'waiting' }
  /** `cells` is 0 until the kernel is there. */
  | {
      readonly kind: 'running';
      readonly position: number;
      readonly cells: number;
    }
  | { readonly kind: 'done'; readonly report: NotebookReport }
);

export type Stage =
  | { readonly kind: 'searching' | 'running' | 'done' }
  | { readonly kind: 'refused'; readonly message: string };

/** One check of one folder. It starts when it is made. */
export class Verification {
  /** Settles when every kernel is gone, or given up on. Rejects if there was nothing to check. */
  readonly done: Promise<Report>;
  stage: Stage = { kind: 'searching' };
  /** Sorted by name. An entry is replaced when it changes. */
  entries: Entry[] = [];
  ignored: readonly string[] = [];
  private readonly _abort = new AbortController();

  constructor(
    readonly folder: string,
    private readonly _services: ServiceManager.IManager,
    private readonly _safeMode: SafeMode,
    private readonly _onChange: () => void
  ) {
    this.done = this._conduct().catch(error => {
      this._enter({ kind: 'refused', message: messageOf(error) });
      throw error;
    });
  }

  get isActive(): boolean {
    return this.stage.kind === 'searching' || this.stage.kind === 'running';
  }

  get isCancelled(): boolean {
    return this._abort.signal.aborted;
  }

  cancel(): void {
    this._abort.abort();
    this._onChange();
  }

  private _enter(stage: Stage): void {
    this.stage = stage;
    this._onChange();
  }

  private _pathOf(name: string): string {
    return [this.folder, name].filter(Boolean).join('/');
  }

  private async _search(): Promise<string[]> {
    const { server } = this._safeMode;
    const ignores = parseIgnore(await server.ignoreText(this.folder));
    const { found, ignored } = await discover(
      async below =>
        this.isCancelled ? [] : server.entries(this._pathOf(below)),
      ignores
    );
    this.ignored = ignored;
    if (this.isCancelled) {
      throw new InputError('The check was cancelled before it began.');
    }
    if (!found.length) {
      throw new InputError(
        ignored.length
          ? `Every notebook in this folder is ignored, by its name or by ${IGNORE_FILE}.`
          : 'There is no notebook in this folder.'
      );
    }
    return found;
  }

  private async _conduct(): Promise<Report> {
    const names = await this._search();
    this.entries = names.map(name => ({ name, kind: 'waiting' }));
    this._enter({ kind: 'running' });
    const reports: NotebookReport[] = [];
    // The workers share one iterator, so each notebook goes to the first that is free.
    const queue = names.entries();
    const work = async (): Promise<void> => {
      for (const [at, name] of queue) {
        reports[at] = await this._verify(at, name);
      }
    };
    await Promise.all(Array.from({ length: KERNELS_AT_ONCE }, work));
    this._enter({ kind: 'done' });
    return combineReports(reports);
  }

  private async _verify(at: number, name: string): Promise<NotebookReport> {
    const note = (entry: Entry): void => {
      this.entries[at] = entry;
      this._onChange();
    };
    note({ name, kind: 'running', position: 0, cells: 0 });
    const report = await verifyNotebook({
      services: this._services,
      safeMode: this._safeMode,
      path: this._pathOf(name),
      signal: this._abort.signal,
      onProgress: ({ position, turns, current }) => {
        if (current !== null) {
          note({ name, kind: 'running', position, cells: turns.length });
        }
      }
    });
    note({ name, kind: 'done', report });
    return report;
  }
}
