// Remembers which notebooks did not pass `verify`. It does so outside the project, where that writes nothing unasked.
import * as fs from 'node:fs';
import { homedir } from 'node:os';
import * as path from 'node:path';
import type { NotebookReport } from '../../core/run/report';
import { locate } from '../notebook/file';
import { digestOf } from './digests';

export function cacheFolder(name: string): string {
  const home = process.env.XDG_CACHE_HOME || path.join(homedir(), '.cache');
  return path.join(home, 'nbwarden', name);
}

/** One file for each notebook, which holds its path, so that runs side by side never clash. */
export class LastFailed {
  private readonly _folder = cacheFolder('failed');

  has(notebook: string): boolean {
    return fs.existsSync(this._fileOf(notebook));
  }

  /** A notebook that an interrupt kept from starting stays as it was. */
  record(reports: readonly NotebookReport[]): void {
    try {
      let hasGrown = false;
      for (const { path: notebook, status, cells } of reports) {
        const file = this._fileOf(notebook);
        if (status === 'passed' || status === 'skipped') {
          fs.rmSync(file, { force: true });
        } else if (status === 'failed' || cells.length) {
          fs.mkdirSync(this._folder, { recursive: true });
          fs.writeFileSync(file, locate(notebook));
          hasGrown = true;
        }
      }
      if (hasGrown) {
        this._forgetDeleted();
      }
    } catch {
      // A home that cannot be written is usual in containers. With no record, all notebooks run.
    }
  }

  private _fileOf(notebook: string): string {
    return path.join(this._folder, digestOf(locate(notebook)));
  }

  private _forgetDeleted(): void {
    for (const name of fs.readdirSync(this._folder)) {
      const file = path.join(this._folder, name);
      const notebook = fs.readFileSync(file, 'utf8');
      // An empty one is still being written.
      if (notebook && !fs.existsSync(notebook)) {
        fs.rmSync(file, { force: true });
      }
    }
  }
}
