// The log of what one kernel process has run.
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

export interface LoggedExecution extends Execution {
  /** Grows with each execution. */
  readonly serial: number;
}

/** What an older one left counts as unknown, and so is computed again. */
const MOST_EXECUTIONS = 10_000;

/** IPython's own history drops the line breaks at the end of a cell. */
export function isSameSource(a: string, b: string): boolean {
  return (
    a === b || withoutCacheLine(a).trimEnd() === withoutCacheLine(b).trimEnd()
  );
}

export class ExecutionLog {
  /** Changes when the log does. */
  version = 0;
  /** As the kernel last found its files. */
  disk: DiskState = UNWATCHED;
  private _executions: LoggedExecution[] = [];
  /** By cell, with the serial number since which its source has been the same. */
  private readonly _latest = new Map<
    string,
    LoggedExecution & { since: number }
  >();
  private _count = 0;

  /** Oldest first. */
  get executions(): readonly LoggedExecution[] {
    return this._executions;
  }

  /** The cell's last execution. */
  latest(
    key: string
  ): (LoggedExecution & { readonly since: number }) | undefined {
    return this._latest.get(key);
  }

  add({ key, source, ending, bindings, observed, shows }: Execution): void {
    const seen = { bindings, observed, shows };
    const execution = { key, source, ending, ...seen, serial: ++this._count };
    this._executions.push(execution);
    if (this._executions.length > MOST_EXECUTIONS * 1.1) {
      this._executions = this._executions.slice(-MOST_EXECUTIONS);
    }
    if (key !== null) {
      const before = this._latest.get(key);
      const isRepeat = before && isSameSource(before.source, source);
      this._latest.set(key, {
        ...execution,
        since: isRepeat ? before.since : execution.serial
      });
    }
    this.version++;
  }

  /** Takes over each cell's last execution, and none of the executions. */
  continueFrom(other: ExecutionLog): void {
    other._latest.forEach((execution, key) => this._latest.set(key, execution));
    this._count = other._count;
  }

  /** Takes the kernel's own account in place of what was noted of it here. */
  replace(executions: readonly Execution[], disk = UNWATCHED): void {
    this.disk = disk;
    this._executions = [];
    this._latest.clear();
    this._count = 0;
    this.version++;
    executions.forEach(execution => this.add(execution));
  }
}
