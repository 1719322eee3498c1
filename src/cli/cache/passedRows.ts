// Remembers which rows of `--each` passed, while others have not, for `--last-failed`.
import * as fs from 'node:fs';
import * as path from 'node:path';
import type { RowRun } from '../parameters/rows';
import { absolute } from '../system/files';
import { digestOf } from './digests';
import { cacheFolder } from './lastFailed';

/** Beside those of the present run. */
const MOST_REMEMBERED = 10_000;

/** What makes two runs the same batch. */
export interface BatchTerms {
  readonly each?: string;
  readonly dest?: string;
  readonly checkOnly?: boolean;
  readonly cwd?: string;
}

/**
 * A row is known by its values. Passes are kept, and not failures, so a row that was
 * mended in its file runs, as does one that an interrupt or a kill never came to.
 */
export class PassedRows {
  private readonly _file: string;
  private readonly _keys = new Map<number, string>();

  /** `rows` are all that the file has. */
  constructor(command: string, rows: readonly RowRun[], terms: BatchTerms) {
    const { each, dest, checkOnly = false, cwd } = terms;
    const places = [each, dest].map(name => name && absolute(name));
    const batch = [command, rows[0].file.path, ...places, checkOnly, cwd];
    this._file = path.join(
      cacheFolder('passed-rows'),
      digestOf(JSON.stringify(batch))
    );
    const twins = new Map<string, number>();
    for (const { number, file } of rows) {
      const values = digestOf(file.injection?.source ?? '');
      twins.set(values, (twins.get(values) ?? 0) + 1);
      this._keys.set(number, `${values}-${twins.get(values)}`);
    }
  }

  get rowCount(): number {
    return this._keys.size;
  }

  others<Row extends RowRun>(rows: readonly Row[]): Row[] {
    const passed = new Set(this._read());
    return rows.filter(({ number }) => !passed.has(this._keys.get(number)!));
  }

  /** Call it before these rows run. */
  forget(rows: readonly RowRun[]): void {
    const due = new Set(rows.map(({ number }) => this._keys.get(number)));
    const kept = this._read()
      .filter(key => !due.has(key))
      .slice(-(MOST_REMEMBERED + this.rowCount));
    this._try(() => {
      fs.mkdirSync(path.dirname(this._file), { recursive: true });
      const text = kept.map(key => `${key}\n`).join('');
      fs.writeFileSync(this._file, text, { mode: 0o600 });
    });
  }

  add({ number }: RowRun): void {
    this._try(() =>
      fs.appendFileSync(this._file, `${this._keys.get(number)}\n`, {
        mode: 0o600
      })
    );
  }

  /** Once every row has passed, there is nothing to remember. */
  clear(): void {
    this._try(() => fs.rmSync(this._file, { force: true }));
  }

  private _read(): string[] {
    const text = this._try(() => fs.readFileSync(this._file, 'utf8'));
    return text?.split('\n').filter(Boolean) ?? [];
  }

  /** A home that cannot be written is usual in containers. With no record, all rows run. */
  private _try<T>(work: () => T): T | undefined {
    try {
      return work();
    } catch {
      return undefined;
    }
  }
}
