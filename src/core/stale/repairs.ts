// Grows a plan by the cells that put a wrong input right, the cheapest way first.
import type { Lineage, ObjectState, Origin } from '../facts/lineage';
import type { Audit, Mismatch } from './audit';
import { type FullRun, positionsBehind } from './fullRun';

export class Repairs {
  private readonly _cells = new Set<number>();
  /** The plan as it was tried in this round. */
  private _tried = new Set<number>();
  /** By cell, the variables and state for which it was added. */
  private readonly _names = new Map<number, Set<string>>();
  /** The cells that are in the plan with all that they depend on. */
  private readonly _whole = new Set<number>();
  private _isThorough = false;

  constructor(
    private readonly _run: FullRun,
    private readonly _audit: Audit,
    private readonly _kernel: Lineage,
    cells: readonly number[]
  ) {
    this.add(cells, null);
  }

  get hasGrown(): boolean {
    return this._cells.size > this._tried.size;
  }

  /** Returns the plan to try. A thorough round looks for no cheap way. */
  beginRound(isThorough: boolean): number[] {
    this._isThorough = isThorough;
    this._tried = new Set(this._cells);
    return [...this._cells].sort((a, b) => a - b);
  }

  namesFrom(cell: number): string[] {
    return [...(this._names.get(cell) ?? [])];
  }

  /** `reader` is the cell whose input is wrong, or the number of cells for the end of the run. */
  mend(mismatch: Mismatch, audit: Audit, reader: number): void {
    const name = mismatch.kind === 'order' ? null : mismatch.name;
    const { ways, behind } = this._waysToMend(mismatch, audit, reader);
    for (const way of this._isThorough ? [] : ways) {
      const cells = way();
      if (cells.some(cell => !this._tried.has(cell))) {
        return this.add(cells, name);
      }
    }
    const known = this._whole.size;
    this._run.addWithInputs(this._whole, behind());
    if (this._whole.size > known) {
      this.add([...this._whole].slice(known), name);
    }
  }

  private _waysToMend(
    mismatch: Mismatch,
    audit: Audit,
    reader: number
  ): { ways: (() => readonly number[])[]; behind(): readonly number[] } {
    if (mismatch.kind === 'order') {
      return { ways: [], behind: () => [...Array(reader).keys()] };
    }
    if (mismatch.kind === 'old-value') {
      const { name, cell } = mismatch;
      const all = () => [...this._run.bindersAbove(name, cell), cell];
      return { ways: [() => [cell], () => all().slice(-2), all], behind: all };
    }
    if (mismatch.kind === 'state') {
      const { state, expected, actual } = mismatch;
      const writers = this._run.writers.get(state)!;
      const all = () => writers.slice(0, expected);
      const rest = () => (actual > 0 ? writers.slice(actual, expected) : []);
      return { ways: [rest, all], behind: all };
    }
    const { expected, actual } = mismatch;
    const bind = () => [
      ...expected.binders,
      ...(expected.barrier === null ? [] : [expected.barrier])
    ];
    const behind = () => positionsBehind(expected);
    if (!audit.hasBinders(expected, actual)) {
      return { ways: [bind], behind };
    }
    const spoilt = actual.objects
      .filter(state => !audit.isExpected(expected, state))
      .map(({ maker }) => audit.cells[maker]);
    const wrong = expected.objects.filter(
      state => !audit.hasState(actual, state) || spoilt.includes(state.maker)
    );
    const catchUp = () =>
      wrong.flatMap(state => this._changesSince(state, actual, audit));
    const remake = () => [
      ...bind(),
      ...wrong.flatMap(state => this._makingOf(state))
    ];
    return { ways: [catchUp, remake], behind };
  }

  /** The cells that make and change the object. */
  private _makingOf({ maker, changer }: ObjectState): number[] {
    const cells = new Set([maker, changer]);
    for (const cell of cells) {
      for (const { objects } of this._run.flows[cell].inputs.values()) {
        objects.forEach(
          state => state.maker === maker && cells.add(state.changer)
        );
      }
    }
    return [...cells];
  }

  /** The changes that the object still lacks, if it is otherwise as it should be. */
  private _changesSince(
    expected: ObjectState,
    actual: Origin,
    audit: Audit
  ): number[] {
    const making = this._makingOf(expected);
    const states = actual.objects.filter(
      ({ maker }) => audit.cells[maker] === expected.maker
    );
    const reached = states.map(({ maker, changer }) =>
      audit.isCurrent(maker) && audit.isCurrent(changer)
        ? audit.cells[changer]!
        : -1
    );
    // An object from before the plan misses the changes to one that the plan makes anew.
    const isBehind =
      reached.length > 0 &&
      reached.every(cell => making.includes(cell)) &&
      !this._tried.has(expected.maker);
    const last = Math.max(...reached);
    return isBehind ? making.filter(cell => cell > last) : [];
  }

  /** Also adds the cells that bind what the kernel now has from elsewhere, which saves a round for each. */
  add(cells: readonly number[], name: string | null): void {
    const queue = cells.map(cell => ({ cell, name }));
    for (const { cell, name } of queue) {
      if (name) {
        this._names.set(
          cell,
          (this._names.get(cell) ?? new Set<string>()).add(name)
        );
      }
      if (this._cells.has(cell)) {
        continue;
      }
      this._cells.add(cell);
      this._run.flows[cell].inputs.forEach((expected, input) => {
        if (
          expected.binders.length === 1 &&
          expected.module === null &&
          expected.barrier === null &&
          !this._audit.hasBinders(expected, this._kernel.origin(input))
        ) {
          queue.push({ cell: expected.binders[0], name: input });
        }
      });
    }
  }
}
