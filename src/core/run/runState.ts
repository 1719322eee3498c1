// What one notebook's runs did, and left undone, on its present kernel.
import { ENGLISH } from '../util/translator';
import { describeReason } from './wording';
import { InputError } from '../util/errors';
import { asObject, asStrings, type JsonObject } from '../util/json';
import {
  type Bindings,
  isSameSource,
  ExecutionLog
} from '../stale/executionLog';
import { CellFinder, storedPlace } from '../notebook/identity';
import type { Cell } from '../notebook/notebook';
import { UNFINISHED_STATUSES, type UnfinishedStatus } from './statuses';

/** What tells Resume which cells were added to a run's part of the notebook. */
export interface RunScope {
  /** The code cells that there were when the run began. */
  readonly known: ReadonlySet<string>;
  /** The cell after its part; null if that goes to the notebook's end. Without it, the part ends with the run's last cell. */
  readonly endsBefore?: string | null;
}

export class RunState {
  /** All that the kernel has run. It is not saved: the kernel keeps it. */
  readonly executionLog = new ExecutionLog();
  /** Changes when `unfinished` does. */
  version = 0;
  /** The cells that finished or were left unfinished, in order; null for a restart. */
  readonly changes: (string | null)[] = [];
  /** Of the run that Resume goes on with. */
  scope: RunScope | null = null;
  private readonly _unfinished = new Map<string, UnfinishedStatus>();
  /** When each cell last finished or was left unfinished, as a count of such events. */
  private readonly _moments = new Map<string, number>();
  private _now = 0;
  private _incarnation: string | null = null;
  private _turns: readonly string[] = [];
  private _next = 0;
  private _lostToRestart = false;

  get unfinished(): ReadonlyMap<string, UnfinishedStatus> {
    return this._unfinished;
  }

  get canResume(): boolean {
    return this._next < this._turns.length;
  }

  /** What holds and kept results rest on, to be changed apart from this. */
  copy(): RunState {
    const copy = new RunState();
    this._unfinished.forEach((value, key) => copy._unfinished.set(key, value));
    this._moments.forEach((value, key) => copy._moments.set(key, value));
    copy.executionLog.continueFrom(this.executionLog);
    copy._now = this._now;
    return copy;
  }

  /** Notes which kernel process this is. False if the earlier one is gone. */
  enter(incarnation: string): boolean {
    const same = [null, incarnation].includes(this._incarnation);
    if (!same) {
      this.restarted();
    }
    this._incarnation = incarnation;
    return same;
  }

  restarted(): void {
    this._lostToRestart ||= this.canResume;
    this._turns = [];
    this._incarnation = null;
    this._unfinished.clear();
    this._moments.clear();
    this.executionLog.replace([]);
    this.changes.push(null);
    this.version++;
  }

  /** `source` is what the kernel started, if it did. */
  noteUnfinished(
    key: string,
    unfinishedAs: UnfinishedStatus,
    source?: string,
    bindings?: Bindings
  ): void {
    if (source !== undefined) {
      const { raised } = UNFINISHED_STATUSES[unfinishedAs];
      const ending = raised ? 'error' : 'stopped';
      this.executionLog.add({ key, source, ending, bindings });
    }
    // That a run has saved a new error does not make it a known one.
    const isStillNew =
      unfinishedAs === 'saved-error' && this._unfinished.get(key) === 'error';
    this._unfinished.set(key, isStillNew ? 'error' : unfinishedAs);
    this._moments.set(key, ++this._now);
    this.changes.push(key);
    this.version++;
  }

  /** Whether the cell may have left half a result in the kernel. One that was held or refused did not start. */
  isHalfDone(key: string): boolean {
    const status = this._unfinished.get(key);
    return status === 'held' || status === 'refused'
      ? (this.executionLog.latest(key)?.ending ?? 'ok') !== 'ok'
      : status !== undefined;
  }

  /** When the cell last ran to its end or was left unfinished; 0 if it has done neither. */
  moment(key: string): number {
    return this._moments.get(key) ?? 0;
  }

  /**
   * The cell succeeded, by any means; `whole` is false if it raised with leave.
   * A run that ended there resumes after it.
   */
  finished(
    { key, source }: Pick<Cell, 'key' | 'source'>,
    whole = true,
    bindings?: Bindings
  ): void {
    this._moments.set(key, whole ? ++this._now : 0);
    this.changes.push(key);
    this.executionLog.add({
      key,
      source,
      ending: whole ? 'ok' : 'error',
      bindings
    });
    if (this._unfinished.delete(key)) {
      this.version++;
    }
    if (this._turns[this._next] === key) {
      this._next++;
    }
  }

  /** The turn since which this source is what the cell has run; undefined if the kernel has no result of it. */
  ranSince({ key, source }: Cell): number | undefined {
    const ran = this.executionLog.latest(key);
    return ran &&
      ran.ending !== 'stopped' &&
      isSameSource(ran.source, source) &&
      !this._unfinished.has(key)
      ? ran.since
      : undefined;
  }

  /** The turn in which this source last ran to its end; 0 if the kernel has no result of it. */
  result(cell: Cell): number {
    const ran = this.executionLog.latest(cell.key);
    return ran?.ending === 'ok' && this.ranSince(cell) ? ran.serial : 0;
  }

  /** Notes that a run through these cells has come as far as `next`. */
  advance(turns: readonly string[], next: number, scope = this.scope): void {
    this.scope = scope;
    this._turns = turns;
    this._next = next;
    this._lostToRestart = false;
  }

  leftToResume(): readonly string[] {
    if (!this.canResume) {
      throw new InputError(
        this._lostToRestart
          ? describeReason(ENGLISH, { kind: 'restarted-since' })
          : 'There is no unfinished run to resume.'
      );
    }
    return this._turns.slice(this._next);
  }

  /** Plain data that `restore` reads after a reload. */
  save(cells: readonly Cell[]): JsonObject {
    const left = this._turns.slice(this._next);
    const scope = left.length ? this.scope : null;
    const mentioned = new Set([
      ...left,
      ...this._moments.keys(),
      ...(scope?.known ?? []),
      scope?.endsBefore
    ]);
    const finder = new CellFinder(cells);
    return {
      incarnation: this._incarnation,
      lostToRestart: this._lostToRestart,
      left,
      ...(scope && { scope: { ...scope, known: [...scope.known] } }),
      moments: Object.fromEntries(this._moments),
      setbacks: Object.fromEntries(this._unfinished),
      cells: Object.fromEntries(
        cells.flatMap(({ key }, at) => {
          if (!mentioned.has(key)) {
            return [];
          }
          const { index, hash, twin } = finder.placeAt(at);
          return [[key, { index, hash, twin }]];
        })
      )
    };
  }

  static restore(saved: unknown, cells: readonly Cell[]): RunState {
    const data = asObject(saved);
    const keyNow = new CellFinder(cells).keysNow(
      Object.entries(asObject(data.cells)).map(([key, place]) =>
        storedPlace({ ...asObject(place), key })
      )
    );
    const runState = new RunState();
    runState._turns = asStrings(data.left).flatMap(
      key => keyNow.get(key) ?? []
    );
    if (data.scope) {
      const { known, endsBefore } = asObject(data.scope);
      runState.scope = {
        known: new Set(asStrings(known).flatMap(key => keyNow.get(key) ?? [])),
        endsBefore: endsBefore === null ? null : keyNow.get(String(endsBefore))
      };
    }
    runState._lostToRestart = data.lostToRestart === true;
    if (typeof data.incarnation === 'string') {
      runState._incarnation = data.incarnation;
    }
    for (const [key, value] of Object.entries(asObject(data.setbacks))) {
      if (
        Object.hasOwn(UNFINISHED_STATUSES, String(value)) &&
        keyNow.has(key)
      ) {
        runState.noteUnfinished(keyNow.get(key)!, value as UnfinishedStatus);
      }
    }
    for (const [old, key] of keyNow) {
      const moment = Number(asObject(data.moments)[old]);
      if (moment >= 0) {
        runState._moments.set(key, moment);
      }
      runState._now = Math.max(runState._now, moment || 0);
    }
    return runState;
  }
}
