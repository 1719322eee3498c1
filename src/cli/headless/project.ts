// Finds a notebook's project, and reads and writes its file.
import * as fs from 'node:fs';
import * as path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Approvals } from '../../core/safety/approvals';
import type { Policy } from '../../core/safety/policy';
import {
  EMPTY_PROJECT,
  formatProjectFile,
  parseProjectFile,
  PROJECT_FILE,
  type ProjectFile
} from '../../core/safety/projectFile';
import { PROJECT } from '../../core/util/sharedRules';
import { locate } from '../notebook/file';
import {
  checkWritable,
  readText,
  shown,
  withSlashes,
  writeWhole
} from '../system/files';

const STALE_LOCK_MS = PROJECT.staleLockSeconds * 1000;
const LOCK_RETRY_MS = 20;

/** The project root of a notebook in this folder. */
export function findRoot(folder: string): string {
  const upwards = [folder];
  for (const current of upwards) {
    if (path.dirname(current) !== current) {
      upwards.push(path.dirname(current));
    }
  }
  const marked = upwards.find(candidate =>
    PROJECT.rootMarkers.some(mark => fs.existsSync(path.join(candidate, mark)))
  );
  const named = upwards.find(candidate =>
    PROJECT.notebookFolders.includes(path.basename(candidate))
  );
  return marked ?? (named ? path.dirname(named) : folder);
}

/** Throws `InputError` for a file that cannot be trusted to mean what it says. */
export function readProjectFile(root: string): ProjectFile {
  const file = path.join(root, PROJECT_FILE);
  return parseProjectFile(readText(file), shown(file));
}

/** JupyterLab's server extension takes the same lock. */
async function lock(folder: string): Promise<void> {
  for (;;) {
    try {
      fs.mkdirSync(folder);
      return;
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'EEXIST') {
        throw error;
      }
    }
    const held = fs.lstatSync(folder, { throwIfNoEntry: false });
    if (held && Math.abs(Date.now() - held.mtimeMs) > STALE_LOCK_MS) {
      fs.rmSync(folder, { recursive: true, force: true });
    } else {
      await sleep(LOCK_RETRY_MS * (0.5 + Math.random()));
    }
  }
}

export type ProjectChange = (file: ProjectFile) => ProjectFile;

/** What a person has allowed during a session, beside the project file. */
export interface Granted {
  readonly approvals: readonly Approvals[];
  readonly policy?: Policy;
}

/** The project file as one notebook's run sees it. */
export class Project {
  readonly root: string;
  /** The notebook's path from the root. */
  readonly notebook: string;
  file: ProjectFile;
  granted?: Granted;

  /**
   * With `writes` false, changes stay in memory. `read` gives the file in a
   * root: pass one that remembers to freeze it, or `noProjectFile`.
   */
  constructor(
    notebookPath: string,
    private readonly _writes: boolean,
    read: (root: string) => ProjectFile = readProjectFile
  ) {
    this.root = findRoot(path.dirname(notebookPath));
    this.notebook = withSlashes(path.relative(this.root, notebookPath));
    this.file = read(this.root);
  }

  get path(): string {
    return path.join(this.root, PROJECT_FILE);
  }

  /** The change holds in memory even if writing it fails. */
  async update(change: ProjectChange): Promise<void> {
    this.file = change(this.file);
    if (!this._writes || this._isOnDisk(change)) {
      return;
    }
    // Replacing a file needs no right to write it.
    checkWritable(this.path);
    const folder = `${this.path}.lock`;
    await lock(folder);
    try {
      const text = this._changed(change);
      if (text !== null) {
        writeWhole(this.path, text);
      }
    } finally {
      fs.rmSync(folder, { recursive: true, force: true });
    }
  }

  /** The lock's holder may be halfway through a write, so only a read under the lock can fail. */
  private _isOnDisk(change: ProjectChange): boolean {
    try {
      return this._changed(change) === null;
    } catch {
      return false;
    }
  }

  /** The file as it is on disk now, changed; null if that changes nothing. */
  private _changed(change: ProjectChange): string | null {
    const present = readProjectFile(this.root);
    const text = formatProjectFile(change(present));
    return text === formatProjectFile(present) ? null : text;
  }
}

export const noProjectFile = (): ProjectFile => EMPTY_PROJECT;

/** The file of each notebook's project, by root, read before any notebook runs and could change it. */
export function readProjects(
  notebooks: readonly string[],
  { safe }: { readonly safe: boolean }
): Map<string, ProjectFile> {
  const read = safe ? readProjectFile : noProjectFile;
  const folders = new Set(notebooks.map(file => path.dirname(locate(file))));
  const roots = new Set([...folders].map(findRoot));
  return new Map([...roots].map(root => [root, read(root)]));
}
