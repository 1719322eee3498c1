// The cache's folder in a project.
import { randomBytes } from 'node:crypto';
import * as fs from 'node:fs';
import * as path from 'node:path';
import type { NotebookReport } from '../../core/run/report';
import { digestOf, FileDigests, type KeptDigests } from './digests';
import type { Grants } from './grants';
import type { Key } from './key';
import type { Input } from './states';
import type { Variables } from './variables';

const CACHE_FOLDER = '.nbwarden_cache';
const BACKUP_TAG = 'Signature: 8a477f597d28d172789f06886806bc55\n';

/** A notebook that passed, and all that this depended on. */
export interface Pass {
  readonly key: Key;
  readonly grants: Grants;
  /** Those of its cells, but for prose. */
  readonly indexes: readonly number[];
  /** Where the project and its environment were. */
  readonly root: string;
  readonly environment: string | null;
  /** Names lists of inputs, which notebooks share. */
  readonly groups: readonly string[];
  readonly variables: Variables;
  readonly report: Pick<NotebookReport, 'cells' | 'warningReasons'>;
}

/** `refusal` says why the last run was not kept. */
export type Entry = { pass: Pass } | { refusal: string };

export class Store {
  readonly folder: string;
  readonly digests: FileDigests;
  private readonly _groups = new Map<string, readonly Input[] | null>();
  private _hasWritten = false;
  private _isPruned = false;

  constructor(root: string) {
    this.folder = path.join(root, CACHE_FOLDER);
    this.digests = new FileDigests(this._read<KeptDigests>('digests'));
  }

  /** Call it before a notebook runs, which may list the project's root. */
  create(): void {
    for (const name of ['notebooks', 'inputs']) {
      fs.mkdirSync(path.join(this.folder, name), { recursive: true });
    }
    fs.writeFileSync(path.join(this.folder, '.gitignore'), '*\n');
    fs.writeFileSync(path.join(this.folder, 'CACHEDIR.TAG'), BACKUP_TAG);
  }

  /** `notebook` is its path from the root. */
  entry(notebook: string): Entry | null {
    return this._read(entryName(notebook));
  }

  setEntry(notebook: string, entry: Entry): void {
    this._hasWritten = true;
    this._write(entryName(notebook), JSON.stringify(entry));
  }

  group(name: string): readonly Input[] | null {
    if (!this._groups.has(name)) {
      this._groups.set(name, this._read(`inputs/${name}`));
    }
    return this._groups.get(name)!;
  }

  /** Returns its name. */
  addGroup(inputs: readonly Input[]): string {
    const text = JSON.stringify(inputs);
    const name = digestOf(text);
    const file = `inputs/${name}`;
    if (!this.group(name) || !fs.existsSync(path.join(this.folder, file))) {
      this._write(file, text);
      this._groups.set(name, inputs);
    }
    return name;
  }

  saveDigests(): void {
    const news = this.digests.takeNews();
    if (news) {
      this._write('digests', JSON.stringify(news));
    }
  }

  /** Removes the lists that no notebook uses any more. That reads every entry, so it is done once. */
  prune(): void {
    if (!this._hasWritten || this._isPruned) {
      return;
    }
    this._isPruned = true;
    const list = (name: string): string[] =>
      fs.readdirSync(path.join(this.folder, name));
    const used = new Set(
      list('notebooks').flatMap(name => {
        const entry = this._read<Entry>(`notebooks/${name}`);
        return entry && 'pass' in entry ? entry.pass.groups : [];
      })
    );
    for (const name of list('inputs')) {
      if (!path.extname(name) && !used.has(name)) {
        fs.rmSync(path.join(this.folder, 'inputs', name), { force: true });
      }
    }
  }

  /** Null for a file that is missing, or is not as it was written. */
  private _read<T>(name: string): T | null {
    try {
      const file = path.join(this.folder, name);
      const [digest, text] = fs.readFileSync(file, 'utf8').split('\n');
      return digest === digestOf(text) ? JSON.parse(text) : null;
    } catch {
      return null;
    }
  }

  /** Other jobs may be reading. A file that a crash cuts short only costs a run. */
  private _write(name: string, text: string): void {
    const file = path.join(this.folder, name);
    const temporary = `${file}.${randomBytes(6).toString('hex')}`;
    try {
      fs.writeFileSync(temporary, `${digestOf(text)}\n${text}\n`);
      fs.renameSync(temporary, file);
    } finally {
      fs.rmSync(temporary, { force: true });
    }
  }
}

function entryName(notebook: string): string {
  return `notebooks/${digestOf(notebook)}`;
}
