// The record of what one kernel process has run.
import { withoutCacheLine } from '../notebook/cacheLine';
import { type DiskState, type Observed, UNWATCHED } from './inputs';

/** What the kernel saw become of the variables that an execution names. */
export interface Bindings {
  /** Those that have another object than before it. */
  readonly bound: readonly string[];
  /** Those that were removed just before it. */
  readonly removed: readonly string[];
}

/** One piece of code that the kernel started. */
export interface Execution {
  /** The cell that it came from; null for other code, or if that is not known. */
  readonly key: string | null;
  readonly source: string;
  /** `stopped` is by an interrupt, a limit or the guard. */
  readonly ending: 'ok' | 'error' | 'stopped';
  /** Absent if nobody watched. */
  readonly bindings?: Bindings;
  readonly observed?: Observed;
  /** False if it is known to have had no output. */
  readonly shows?: boolean;
}

export interface Turn extends Execution {
  /** Grows with each execution. */
  readonly turn: number;
}

/** What an older one left counts as unknown, and so is computed again. */
const MOST_TURNS = 10_000;

/** IPython's own history drops the line breaks at the end of a cell. */
export function isSameSource(a: string, b: string): boolean {
  return (
    a === b || withoutCacheLine(a).trimEnd() === withoutCacheLine(b).trimEnd()
  );
}

export class KernelRecord {
  /** Changes when the record does. */
  version = 0;
  /** As the kernel last found its files. */
  disk: DiskState = UNWATCHED;
  private _turns: Turn[] = [];
  /** By cell, with the turn since which its source has been the same. */
  private readonly _latest = new Map<string, Turn & { since: number }>();
  private _count = 0;

  /** Oldest first. */
  get turns(): readonly Turn[] {
    return this._turns;
  }

  /** The cell's last execution. */
  latest(key: string): (Turn & { readonly since: number }) | undefined {
    return this._latest.get(key);
  }

  add({ key, source, ending, bindings, observed, shows }: Execution): void {
    const seen = { bindings, observed, shows };
    const turn = { key, source, ending, ...seen, turn: ++this._count };
    this._turns.push(turn);
    if (this._turns.length > MOST_TURNS * 1.1) {
      this._turns = this._turns.slice(-MOST_TURNS);
    }
    if (key !== null) {
      const before = this._latest.get(key);
      const isRepeat = before && isSameSource(before.source, source);
      this._latest.set(key, {
        ...turn,
        since: isRepeat ? before.since : turn.turn
      });
    }
    this.version++;
  }

  /** Takes over each cell's last execution, and none of the turns. */
  continueFrom(other: KernelRecord): void {
    other._latest.forEach((turn, key) => this._latest.set(key, turn));
    this._count = other._count;
  }

  /** Takes the kernel's own account in place of what was noted of it here. */
  replace(executions: readonly Execution[], disk = UNWATCHED): void {
    this.disk = disk;
    this._turns = [];
    this._latest.clear();
    this._count = 0;
    this.version++;
    executions.forEach(execution => this.add(execution));
  }
}
