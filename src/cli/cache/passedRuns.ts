// Remembers which rows or notebooks of a batch passed, while others have not, for `--last-failed`.
import * as fs from 'node:fs';
import * as path from 'node:path';
import type { ChoiceFlags } from '../flags/choice';
import { absolute } from '../system/files';
import { digestOf } from './digests';
import { cacheFolder } from './lastFailed';

/** Beside those of the present run. */
const MOST_REMEMBERED = 10_000;

/** Beside its command and paths, what makes two batches the same one. */
export interface BatchTerms extends ChoiceFlags {
  readonly each?: string;
  readonly dest?: string;
  readonly checkOnly?: boolean;
  readonly cwd?: string;
}

/** '' if all cells are chosen. */
function partOf(flags: ChoiceFlags): string {
  const { toCell, up2id, first, chapter, only, needed, tag } = flags;
  const text = JSON.stringify({
    toCell,
    up2id,
    first,
    chapter,
    only,
    needed,
    tag
  });
  return text === '{}' ? '' : ` ${digestOf(text)}`;
}

/**
 * Passes are kept, and not failures, so a run that is new, mended or renamed is due,
 * as is one that an interrupt or a kill never came to.
 */
export class PassedRuns {
  private readonly _file: string;
  private readonly _keys = new Map<string, string>();
  /** A pass of some cells counts only for the same choice. */
  private readonly _part: string;

  /** `runs` has all of the batch: each one's label, and the text by which it is known next time. */
  constructor(
    command: string,
    paths: readonly string[],
    runs: readonly (readonly [label: string, identity: string])[],
    terms: BatchTerms
  ) {
    const { each, dest, checkOnly = false, cwd } = terms;
    const places = [...paths, each, dest].map(name => name && absolute(name));
    this._file = path.join(
      cacheFolder('passed'),
      digestOf(JSON.stringify([command, places, checkOnly, cwd]))
    );
    this._part = partOf(terms);
    const twins = new Map<string, number>();
    for (const [label, identity] of runs) {
      const digest = digestOf(identity);
      twins.set(digest, (twins.get(digest) ?? 0) + 1);
      this._keys.set(label, `${digest}-${twins.get(digest)}`);
    }
  }

  get runCount(): number {
    return this._keys.size;
  }

  labels(): Set<string> {
    const passed = new Set(this._read());
    return new Set(
      [...this._keys].flatMap(([label, key]) =>
        passed.has(key) || passed.has(key + this._part) ? label : []
      )
    );
  }

  /** Call it before these run. */
  forget(labels: readonly string[]): void {
    const due = new Set(labels.map(label => this._keys.get(label)));
    const kept = this._read()
      .filter(line => !due.has(line.split(' ')[0]))
      .slice(-(MOST_REMEMBERED + this.runCount));
    this._try(() => {
      fs.mkdirSync(path.dirname(this._file), { recursive: true });
      const text = kept.map(line => `${line}\n`).join('');
      fs.writeFileSync(this._file, text, { mode: 0o600 });
    });
  }

  add(label: string): void {
    const line = `${this._keys.get(label)}${this._part}\n`;
    this._try(() => fs.appendFileSync(this._file, line, { mode: 0o600 }));
  }

  /** Once every run has passed, there is nothing to remember. */
  clear(): void {
    this._try(() => fs.rmSync(this._file, { force: true }));
  }

  private _read(): string[] {
    const text = this._try(() => fs.readFileSync(this._file, 'utf8'));
    return text?.split('\n').filter(Boolean) ?? [];
  }

  /** A home that cannot be written is usual in containers. With no record, all run. */
  private _try<T>(work: () => T): T | undefined {
    try {
      return work();
    } catch {
      return undefined;
    }
  }
}
