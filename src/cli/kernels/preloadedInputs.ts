// What a fork server's imports depended on, and whether a new kernel's would find the same.
import * as fs from 'node:fs';
import * as path from 'node:path';
import type { KernelRequest } from './kernels';

/** As python/nbwarden/relay/preloading/surroundings.py reports it. */
export interface Loaded {
  /** Files and folders whose contents count. */
  readonly read: readonly string[];
  /** Paths of which it counts only whether they exist. */
  readonly probed: readonly string[];
  /** Not in the working directory, where they were looked for, as `matplotlibrc` is. */
  readonly localFiles: readonly string[];
  /** Top-level modules. */
  readonly found: readonly string[];
  readonly missing: readonly string[];
}

export type KernelPlaces = Pick<KernelRequest, 'root' | 'folder' | 'notebook'>;

const MODULE_FILE = /^(\w+)\.(?:py|pyc|(?:[\w-]+\.)?so)$/;

function signature(file: string): string {
  try {
    const status = fs.statSync(file, { throwIfNoEntry: false });
    return status ? `${status.ino} ${status.size} ${status.mtimeMs}` : '';
  } catch {
    return '';
  }
}

function namesIn(folder: string): string[] {
  try {
    return fs.readdirSync(folder);
  } catch {
    return [];
  }
}

export class PreloadedInputs {
  private readonly _state: string;

  constructor(private readonly _loaded: Loaded) {
    this._state = this._stateNow();
  }

  haveChanged(): boolean {
    return this._state !== this._stateNow();
  }

  /** Whether a file of the project would take part in these imports, or in that of one of `packages`. */
  differIn(
    { root, folder, notebook }: KernelPlaces,
    packages: readonly string[]
  ): boolean {
    const { localFiles, found, missing } = this._loaded;
    const installed = new Set([...found, ...packages]);
    const absent = new Set(missing);
    const holds = (place: string, hidden: ReadonlySet<string>): boolean =>
      namesIn(place).some(entry => {
        const name = MODULE_FILE.exec(entry)?.[1] ?? entry;
        // A mere folder gives way to an installed package.
        return (
          absent.has(name) ||
          (hidden.has(name) &&
            (name !== entry ||
              fs.existsSync(path.join(place, entry, '__init__.py'))))
        );
      });
    // These are where kernelside/cell/imports.py lets a cell import from. The last come after the kernel's own.
    const own = new Set([
      folder,
      path.dirname(notebook),
      root,
      path.join(root, 'src')
    ]);
    const lib = path.join(root, '.venv', 'lib');
    return (
      localFiles.some(file => fs.existsSync(path.join(folder, file))) ||
      [...own].some(it => holds(it, installed)) ||
      namesIn(lib).some(python =>
        holds(path.join(lib, python, 'site-packages'), new Set())
      )
    );
  }

  private _stateNow(): string {
    const { read, probed } = this._loaded;
    return [...read.map(signature), ...probed.map(fs.existsSync)].join();
  }
}
