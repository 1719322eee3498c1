// What a restart and a full run would do: the measure of what is up to date.
import type { Lineage, Origin, Invocation, Flow } from '../facts/lineage';
import type { Cell } from '../notebook/notebook';

const IDENTITY = /\bis\s+(?!(?:not\s+)?(?:None|True|False)\b)|\bid\(/;
const CLASS = /^\s*class\s/m;

/** Whether all the invocations that a value comes from pass. It makes no list, since it runs for each input of each cell. */
export function everyPositionBehind(
  { binders, objects, barrier }: Origin,
  test: (invocation: number) => boolean
): boolean {
  return (
    binders.every(test) &&
    objects.every(({ maker, changer }) => test(maker) && test(changer)) &&
    (barrier === null || test(barrier))
  );
}

export function positionsBehind(origin: Origin): number[] {
  const invocations: number[] = [];
  everyPositionBehind(origin, invocation => invocations.push(invocation) > 0);
  return invocations;
}

/** How many of these ascending positions are above that one. */
function countAbove(positions: readonly number[], position: number): number {
  let [low, high] = [0, positions.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (positions[middle] < position) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

/** Cells are referred to by their position among those that a full run runs. */
export class FullRun {
  readonly flows: readonly Flow[];
  readonly positions = new Map<string, number>();
  /** By state outside variables, the cells that write it, in order. */
  readonly writers = new Map<string, number[]>();
  private _binders: Map<string, number[]> | undefined;

  constructor(
    readonly cells: readonly Cell[],
    readonly invocations: readonly Invocation[],
    readonly lineage: Lineage
  ) {
    this.flows = lineage.flows;
    cells.forEach(({ key }, position) => {
      this.positions.set(key, position);
      for (const state of this.flows[position].stateWrites) {
        const writers = this.writers.get(state) ?? [];
        writers.push(position);
        this.writers.set(state, writers);
      }
    });
  }

  comparesIdentity(cell: number): boolean {
    return IDENTITY.test(this.cells[cell].source);
  }

  definesClass(cell: number): boolean {
    return CLASS.test(this.cells[cell]?.source ?? '');
  }

  /** How many cells above this one write the state. */
  writesAbove(state: string, position: number): number {
    return countAbove(this.writers.get(state) ?? [], position);
  }

  /** The cells above this one that may bind the variable, in order. */
  bindersAbove(name: string, position: number): number[] {
    const binders = this._bindersOf(name);
    return binders.slice(0, countAbove(binders, position));
  }

  /** The last of those. */
  binderAbove(name: string, position: number): number | undefined {
    const binders = this._bindersOf(name);
    return binders[countAbove(binders, position) - 1];
  }

  private _bindersOf(name: string): readonly number[] {
    if (!this._binders) {
      const all = (this._binders = new Map());
      this.flows.forEach(({ binds }, position) =>
        binds.forEach((_, bound) =>
          (all.get(bound) ?? all.set(bound, []).get(bound)).push(position)
        )
      );
    }
    return this._binders.get(name) ?? [];
  }

  /** Adds to `found` these cells and all that they depend on. It must hold only cells that were added so. */
  addWithInputs(found: Set<number>, cells: Iterable<number>): Set<number> {
    const queue = [...cells];
    /** By state, how many of its writers are queued; by '', how many cells from the top. */
    const taken = new Map<string, number>();
    const take = (state: string, count: number, at: (n: number) => number) => {
      for (let next = taken.get(state) ?? 0; next < count; next++) {
        queue.push(at(next));
        taken.set(state, next + 1);
      }
    };
    for (const cell of queue) {
      if (found.has(cell)) {
        continue;
      }
      found.add(cell);
      const { inputs, stateReads, needsAll } = this.flows[cell];
      inputs.forEach(origin => queue.push(...positionsBehind(origin)));
      stateReads.forEach((_, state) =>
        take(
          state,
          this.writesAbove(state, cell),
          n => this.writers.get(state)![n]
        )
      );
      take('', needsAll ? cell : 0, n => n);
    }
    return found;
  }
}
