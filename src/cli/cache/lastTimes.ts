// Remembers how long each notebook or row took, outside the project, so that the slowest can start first.
import * as fs from 'node:fs';
import * as path from 'node:path';
import { asObject } from '../../core/util/json';
import type { Times } from '../../core/verify/verification';
import { absolute } from '../system/files';
import { digestOf } from './digests';
import { cacheFolder } from './lastFailed';

const MOST_REMEMBERED = 10_000;

export class LastTimes implements Times {
  private readonly _file = path.join(cacheFolder('times'), 'seconds.json');
  private readonly _news = new Map<string, number>();
  private _known: Map<string, unknown> | undefined;

  /** For the rows of `--each`, their notebook. */
  constructor(private readonly _notebook = '') {}

  get(label: string): number | undefined {
    const seconds = (this._known ??= this._read()).get(this._keyOf(label));
    return typeof seconds === 'number' ? seconds : undefined;
  }

  set(label: string, seconds: number): void {
    this._news.set(this._keyOf(label), seconds);
  }

  save(): void {
    if (!this._news.size) {
      return;
    }
    // Another run may have saved since.
    const others = [...this._read()].filter(([key]) => !this._news.has(key));
    const entries = [...others, ...this._news].slice(-MOST_REMEMBERED);
    const partial = `${this._file}.${process.pid}`;
    try {
      fs.mkdirSync(path.dirname(this._file), { recursive: true });
      fs.writeFileSync(partial, JSON.stringify(Object.fromEntries(entries)));
      fs.renameSync(partial, this._file);
    } catch {
      // A home that cannot be written is usual in containers. Notebooks then start in order.
    }
  }

  /** A row's label holds its values, which are not to be kept. */
  private _keyOf(label: string): string {
    return digestOf(`${this._notebook}\0${absolute(label)}`).slice(0, 24);
  }

  private _read(): Map<string, unknown> {
    try {
      const stored = JSON.parse(fs.readFileSync(this._file, 'utf8'));
      return new Map(Object.entries(asObject(stored)));
    } catch {
      return new Map();
    }
  }
}
