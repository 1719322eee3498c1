// Goes through what a kernel has run, and judges each execution by what its cell does in a full run.
import {
  NO_ORIGIN,
  type ObjectState,
  type Origin,
  type Flow
} from '../facts/lineage';
import { everyPositionBehind, type FullRun } from './fullRun';
import { type OldValue, OldValues } from './oldValues';
import type { Bindings } from './executionLog';

/** An input that is not what it is in a full run. `actual` refers to executions, and `expected` to cells. */
export type Mismatch =
  | {
      /** `undefined`: the kernel has it, and in a full run it would not. */
      readonly kind: 'variable' | 'undefined';
      readonly name: string;
      readonly expected: Origin;
      readonly actual: Origin;
    }
  | {
      readonly kind: 'state';
      readonly state: string;
      readonly name: string | null;
      /** How many of its writers should have run, and how many have in order; -1 if others have since. */
      readonly expected: number;
      readonly actual: number;
      /** The execution that wrote it last. */
      readonly writer: number | undefined;
    }
  | OldValue
  /** The cell may read anything, and the cells above it have not just run in order. */
  | { readonly kind: 'order' };

/** In place of a cell, for an execution that did something else than any cell does in a full run. */
const ASTRAY = -1;

/**
 * An execution is *current* if it had its cell's source, and each of its inputs
 * came from current executions of the cells that give it in a full run.
 */
export class Audit {
  /** By cell, what was wrong with the inputs of its last execution. */
  readonly mismatches: (readonly Mismatch[] | undefined)[];
  /** By execution, the cell that it came from. */
  readonly cells: (number | undefined)[] = [];
  readonly oldValues: OldValues;
  /** By execution, its cell if it is current. */
  private readonly _current: number[] = [];
  /** By execution, whether it had its cell's present source. */
  private readonly _same: boolean[] = [];
  /** By state, how many of its writers have run in order, with no other write since. */
  private readonly _written = new Map<string, number>();
  private readonly _lastWriters = new Map<string, number>();
  /** Counts the stretches of current executions that went down the notebook. */
  private _stretch = 1;
  /** By cell, the stretch in which it ran after all that it depends on. */
  private readonly _replayed: Int32Array;
  /** How many cells from the top have run in order, with nothing else since. */
  private _inOrder = 0;
  /** As it was before the last execution. */
  private _orderBefore = 0;
  private _lastFlow: Flow | undefined;
  private _hasRepeats = false;

  constructor(
    private readonly _run: FullRun,
    private readonly _isObsolete: (execution: number, module: string) => boolean
  ) {
    this.mismatches = new Array(_run.cells.length);
    this._replayed = new Int32Array(_run.cells.length);
    this.oldValues = new OldValues(_run);
  }

  /**
   * `same` is for an execution that ran its cell as that is now. A `planned` one
   * counts as current whatever is wrong with it, since its plan will be mended.
   */
  add(
    cell: number | undefined,
    flow: Flow,
    kind: 'same' | 'other' | 'planned',
    seen?: Bindings
  ): void {
    const isPlanned = kind === 'planned';
    const isSame = cell !== undefined && kind !== 'other';
    const previous = this._current.at(-1) ?? ASTRAY;
    if (previous >= (cell ?? 0)) {
      this._stretch++;
      this._hasRepeats = true;
    }
    this._hasRepeats ||= !isSame;
    this._goBack(cell);
    const { oldValues } = this;
    const bound = isPlanned ? [] : oldValues.boundBy(flow, seen);
    const unsure = !isSame
      ? []
      : isPlanned
        ? oldValues.plan(cell)
        : oldValues.judge(cell, bound, seen);
    const mismatches = isSame ? this._judge(cell, flow, unsure) : undefined;
    const isCurrent = isSame && (isPlanned || !mismatches!.length);
    if (cell !== undefined) {
      this.mismatches[cell] = mismatches;
      this._replayed[cell] =
        isCurrent && this._followsItsInputs(cell) ? this._stretch : 0;
    }
    this._noteWrites(flow, isCurrent ? cell : ASTRAY);
    oldValues.note(flow, isCurrent ? cell : undefined, unsure);
    this._inOrder = isCurrent && cell === this._inOrder ? cell + 1 : -1;
    this._current.push(isCurrent ? cell : ASTRAY);
    this.cells.push(cell);
    this._same.push(isSame);
    this._lastFlow = flow;
    if (!isCurrent) {
      this._stretch++;
    }
  }

  isSame(execution: number): boolean {
    return this._same[execution];
  }

  isCurrent(execution: number): boolean {
    return this._current[execution] !== ASTRAY;
  }

  /** How the variables and files differ by now from those at the end of a full run. */
  atEnd(origin: (variable: string) => Origin): Mismatch[] {
    const { lineage, flows } = this._run;
    const found: Mismatch[] = this.oldValues.atEnd();
    for (const name of lineage.variables()) {
      const [expected, actual] = [lineage.origin(name), origin(name)];
      if (!this.matches(expected, actual) && !this._wasReplayed(expected)) {
        found.push({ kind: 'variable', name, expected, actual });
      }
    }
    const files = new Set(flows.flatMap(flow => flow.files));
    // Running its writers again would only make a log longer.
    flows.forEach(({ logs }) => logs.forEach(log => files.delete(log)));
    for (const file of files) {
      found.push(...this._judgeState(file, null, flows.length));
    }
    return found;
  }

  matches(expected: Origin, actual: Origin): boolean {
    const { module } = expected;
    if (
      module !== null &&
      module === actual.module &&
      !actual.binders.some(binder => this._isObsolete(binder, module))
    ) {
      return true;
    }
    return (
      this.hasBinders(expected, actual) &&
      expected.objects.every(state => this.hasState(actual, state)) &&
      actual.objects.every(state => this.isExpected(expected, state))
    );
  }

  /** What an earlier execution may have bound is taken to be bound again. */
  hasBinders(expected: Origin, actual: Origin): boolean {
    const { _current: current } = this;
    const extra = actual.binders.length - expected.binders.length;
    return (
      extra >= 0 &&
      expected.binders.every(
        (cell, at) => current[actual.binders[extra + at]] === cell
      ) &&
      expected.barrier ===
        (actual.barrier === null ? null : current[actual.barrier])
    );
  }

  hasState(actual: Origin, expected: ObjectState): boolean {
    return actual.objects.some(state => this._isState(expected, state));
  }

  isExpected(expected: Origin, actual: ObjectState): boolean {
    return expected.objects.some(state => this._isState(state, actual));
  }

  private _isState(expected: ObjectState, actual: ObjectState): boolean {
    return (
      this._current[actual.maker] === expected.maker &&
      this._current[actual.changer] === expected.changer &&
      actual.order === expected.order
    );
  }

  /** The first cell starts the order anew, and a second try at a cell goes on with it if the first left nothing. */
  private _goBack(cell: number | undefined): void {
    const { _lastFlow: last } = this;
    const isRetry =
      cell !== undefined &&
      cell === this.cells.at(-1) &&
      !last!.mutates &&
      !last!.stateWrites.length &&
      [...last!.binds.keys()].every(
        name => this._run.flows[cell].binds.get(name) && !last!.inputs.has(name)
      );
    this._inOrder =
      cell === 0 ? 0 : isRetry ? this._orderBefore : this._inOrder;
    this._orderBefore = this._inOrder;
  }

  /** `unsure` are the variables that it may have left with an old value. */
  private _judge(
    cell: number,
    flow: Flow,
    unsure: readonly string[]
  ): Mismatch[] {
    const own = this._run.flows[cell];
    const found: Mismatch[] = unsure
      .filter(name => own.inputs.has(name) || own.assumedReads.includes(name))
      .map(name => ({ kind: 'old-value', name, cell }));
    const split = this._madeTwice(flow, cell);
    own.inputs.forEach((expected, name) => {
      const actual = flow.inputs.get(name) ?? NO_ORIGIN;
      if (!expected.binders.length && !expected.objects.length) {
        // A cell may read what it has itself bound in a branch, or in an earlier round of a loop.
        const mayBeOwn =
          own.binds.get(name) === false &&
          !(actual.binding === 'sure' && own.earlyReads.includes(name));
        if (actual.binding !== 'none' && !mayBeOwn) {
          found.push({ kind: 'undefined', name, expected, actual });
        }
        return;
      }
      const isSplit =
        split && actual.objects.some(({ maker }) => split.has(maker));
      if (
        (isSplit || !this.matches(expected, actual)) &&
        !this._wasReplayed(expected)
      ) {
        found.push({ kind: 'variable', name, expected, actual });
      } else if (this.oldValues.of(name)) {
        found.push(this.oldValues.of(name)!);
      }
    });
    own.stateReads.forEach((name, state) => {
      if (this._run.writers.has(state)) {
        found.push(...this._judgeState(state, name, cell));
      }
    });
    if (own.needsAll && this._inOrder !== cell) {
      found.push({ kind: 'order' });
    }
    return found;
  }

  /**
   * The executions whose objects reach this one beside those of a later execution of the
   * same cell. In a full run they are one object, so a change to either shows in both.
   * Unless the cell can tell them apart, only classes count, which any comparison tells apart.
   */
  private _madeTwice({ inputs }: Flow, reader: number): Set<number> | null {
    if (!this._hasRepeats) {
      return null;
    }
    const canTell = () =>
      this._run.flows[reader].mutates || this._run.comparesIdentity(reader);
    const latest = new Map<number, number>();
    const makers = [...inputs.values()].flatMap(({ objects }) =>
      objects.map(({ maker }) => maker)
    );
    for (const maker of makers) {
      const cell = this._current[maker];
      latest.set(cell, Math.max(maker, latest.get(cell) ?? 0));
    }
    return new Set(
      makers.filter(maker => {
        const cell = this._current[maker];
        return (
          latest.get(cell) !== maker &&
          (canTell() || this._run.definesClass(cell))
        );
      })
    );
  }

  /** Such state cannot be reset, so it counts as right once all its writers have run again, in order. */
  private _judgeState(
    state: string,
    name: string | null,
    cell: number
  ): Mismatch[] {
    const expected = this._run.writesAbove(state, cell);
    const actual = this._written.get(state) ?? 0;
    if (expected === 0 || expected === actual) {
      return [];
    }
    const writers = this._run.writers.get(state)!;
    const wasReplayed = writers.every(
      writer => writer >= cell || this._isReplayed(writer)
    );
    const writer = this._lastWriters.get(state);
    return wasReplayed
      ? []
      : [{ kind: 'state', state, name, expected, actual, writer }];
  }

  private _noteWrites(flow: Flow, cell: number): void {
    const { _run: run, _written: written } = this;
    const own = cell === ASTRAY ? [] : run.flows[cell].stateWrites;
    for (const state of flow.stateWrites) {
      if (!own.includes(state)) {
        written.set(state, -1);
        this._lastWriters.set(state, this._current.length);
      }
    }
    for (const state of own) {
      const above = run.writesAbove(state, cell);
      const follows =
        above === 0 ||
        above === written.get(state) ||
        (this._isReplayed(cell) && run.flows[cell].stateReads.has(state));
      written.set(state, follows ? above + 1 : -1);
      this._lastWriters.set(state, this._current.length);
    }
  }

  private _isReplayed(cell: number): boolean {
    return this._replayed[cell] === this._stretch;
  }

  /** A value that was just computed from scratch is right, however little analysis can tell of the kernel. */
  private _wasReplayed(expected: Origin): boolean {
    return everyPositionBehind(expected, cell => this._isReplayed(cell));
  }

  private _followsItsInputs(cell: number): boolean {
    const { _run: run } = this;
    const { inputs, stateReads } = run.flows[cell];
    let follows = true;
    inputs.forEach(origin => (follows &&= this._wasReplayed(origin)));
    stateReads.forEach((_, state) => {
      const above = run.writesAbove(state, cell);
      follows &&=
        !above || this._isReplayed(run.writers.get(state)![above - 1]);
    });
    return follows;
  }
}
