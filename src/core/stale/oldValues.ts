// Keeps a value from an earlier run from passing for that of a branch or a loop which did not run.
import type { Loop, Flow } from '../facts/lineage';
import type { FullRun } from './fullRun';
import type { Bindings } from './executionLog';

/** A variable that a cell may not have bound, so that it has a value which a full run would not have left. */
export interface OldValue {
  readonly kind: 'old-value';
  readonly name: string;
  readonly cell: number;
}

export interface Unbinding {
  /** By cell, the variables to remove just before it, since it may not bind them. */
  readonly unbind: ReadonlyMap<string, readonly string[]>;
  /** Those among them that would have a value from a cell above, so that it matters if they stay removed. */
  readonly mustBind: ReadonlyMap<string, readonly string[]>;
}

/** In place of a cell, for a binding that no point of a full run has. */
const ASTRAY = -1;

function append(names: Map<string, string[]>, key: string, name: string): void {
  names.set(key, [...(names.get(key) ?? []), name]);
}

/** Equal for two loops of which both start, or neither. */
function openingOf({ opening }: Loop, { inputs }: Flow): string | null {
  return (
    opening &&
    opening.code() + JSON.stringify(opening.inputs.map(one => inputs.get(one)))
  );
}

/**
 * A kernel sees that a variable has another object than before. It cannot tell a variable that
 * was left alone from one that got the same object again, so that one must have been right before.
 */
export class OldValues implements Unbinding {
  readonly unbind = new Map<string, string[]>();
  readonly mustBind = new Map<string, string[]>();
  /** By variable, the cell after which a full run has the binding that the kernel has. */
  private readonly _binders = new Map<string, number>();
  private readonly _doubts = new Map<string, OldValue>();
  /** The openings of the loops that were seen to start. */
  private readonly _started = new Set<string>();
  /** By cell, what its last execution was seen to do. */
  private readonly _seen = new Map<number, Bindings | undefined>();

  constructor(private readonly _run: FullRun) {}

  /** Why the variable's present value cannot be trusted, if it cannot. */
  of(name: string): OldValue | undefined {
    return this._doubts.get(name);
  }

  /** Those where a full run has a value in any case. A variable that it may lack does no harm until a cell reads it. */
  atEnd(): OldValue[] {
    return [...this._doubts.values()].filter(
      ({ name, cell }) => this._run.bindersAbove(name, cell).length > 0
    );
  }

  /** Call it for every real execution. Returns the variables that it is known to have bound. */
  boundBy(flow: Flow, seen: Bindings | undefined): readonly string[] {
    const bound = seen?.bound ?? [];
    const inLoops = flow.loops.flatMap(loop => {
      const opening = openingOf(loop, flow);
      const hasStarted = loop.witnesses.some(name => bound.includes(name));
      if (hasStarted && opening) {
        this._started.add(opening);
      }
      return hasStarted || this._started.has(opening ?? '') ? loop.binds : [];
    });
    return inLoops.length ? [...bound, ...inLoops] : bound;
  }

  /** The variables that an execution of the cell may have left with an old value, or read with one. */
  judge(
    cell: number,
    bound: readonly string[],
    seen: Bindings | undefined
  ): string[] {
    this._seen.set(cell, seen);
    return this._unsure(cell, bound, seen?.removed ?? []);
  }

  /** The same for a planned execution, which first has those variables removed that it can do without. */
  plan(cell: number): string[] {
    const { _run: run } = this;
    const { assumed, inputs } = run.flows[cell];
    const { key } = run.cells[cell];
    const seen = this._seen.get(cell);
    return this._unsure(cell, [], []).filter(name => {
      if (run.binderAbove(name, cell) !== undefined) {
        const stayedRemoved =
          seen?.removed.includes(name) && !seen.bound.includes(name);
        if (!assumed.includes(name) || inputs.has(name) || stayedRemoved) {
          return true;
        }
        append(this.mustBind, key, name);
      }
      append(this.unbind, key, name);
      return false;
    });
  }

  /** `cell` is undefined for an execution that is not current. */
  note(flow: Flow, cell: number | undefined, unsure: readonly string[]): void {
    flow.binds.forEach((_, name) => {
      const isOld = cell !== undefined && unsure.includes(name);
      this._binders.set(name, isOld ? ASTRAY : (cell ?? ASTRAY));
      if (isOld) {
        this._doubts.set(name, { kind: 'old-value', name, cell });
      } else {
        this._doubts.delete(name);
      }
    });
  }

  private _unsure(
    cell: number,
    bound: readonly string[],
    removed: readonly string[]
  ): string[] {
    const { binds, earlyReads } = this._run.flows[cell];
    const names: string[] = [];
    binds.forEach((isSure, name) => {
      if (isSure) {
        return;
      }
      const had = removed.includes(name) ? undefined : this._binders.get(name);
      const above = this._run.binderAbove(name, cell);
      const wasRead = above === undefined && earlyReads.includes(name);
      if (
        had !== above &&
        (wasRead || (had !== cell && !bound.includes(name)))
      ) {
        names.push(name);
      }
    });
    return names;
  }
}
