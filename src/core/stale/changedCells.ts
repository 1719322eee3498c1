// Plans Run Changed: the fewest cells after which outputs and variables are those of a restart and a full run.
import type { Origin } from '../facts/lineage';
import { Comparison, type Subject } from './comparison';
import { type FullRun, stepsBehind } from './fullRun';
import { findLeftover, type Leftover } from './leftover';
import type { Unbinding } from './oldValues';
import { Repairs } from './repairs';
import { type StaleCause, staleIn } from './staleCells';

export type PlanCause =
  | StaleCause
  /** It is up to date, and its error stands. */
  | { readonly kind: 'failed' }
  /** It runs to give another cell, or the end of the run, these variables. */
  | { readonly kind: 'needed'; readonly names: readonly string[] };

export interface ChangedPlan extends Unbinding {
  /** In notebook order. */
  readonly cells: readonly {
    readonly key: string;
    readonly cause: PlanCause;
  }[];
  /** By cell, a variable that it reads, which the kernel has and no cell above it defines. */
  readonly undefinedNames: ReadonlyMap<string, string>;
  readonly leftover: Leftover | null;
}

export interface ChangedRequest extends Subject {
  /** The cells that a run left unfinished, which get another turn as failed ones do. */
  isUnfinished(key: string): boolean;
  /** Plans only for these cells. */
  readonly targets?: readonly string[];
}

/** A plan that is still growing after this many rounds takes all that its cells depend on. */
const MOST_ROUNDS = 16;

/** Starts from the stale cells, tries the plan on the record, and adds what its cells would lack. */
export async function changedCells(
  request: ChangedRequest
): Promise<ChangedPlan> {
  const comparison = await Comparison.of(request);
  const { run } = comparison;
  const now = comparison.now();
  const causes = new Map<number, PlanCause>();
  staleIn(request, comparison, now.audit).forEach(({ cause }, cell) =>
    causes.set(cell, cause())
  );
  run.cells.forEach(({ key }, cell) => {
    const { ending, mayRaise } = run.steps[cell];
    const hasFailed =
      (ending === 'failed' && !mayRaise) || request.isUnfinished(key);
    if (hasFailed && !causes.has(cell)) {
      causes.set(cell, { kind: 'failed' });
    }
  });
  const isInScope = scopeOf(run, request.targets);
  const first = [...causes.keys()].filter(isInScope);
  const repairs = new Repairs(run, now.audit, now.lineage, first);
  for (let round = 1; ; round++) {
    const planned = repairs.beginRound(round > MOST_ROUNDS);
    const { audit, lineage } = planned.length
      ? await comparison.after(planned)
      : now;
    const undefinedNames = new Map<string, string>();
    // Nothing is run for the sake of a cell that will be held.
    const held = new Set<number>();
    const isHeld = (origin: Origin): boolean =>
      held.size > 0 && stepsBehind(origin).some(cell => held.has(cell));
    for (const cell of planned) {
      const mismatches = audit.mismatches[cell]!;
      for (const mismatch of mismatches) {
        if (mismatch.kind === 'undefined') {
          undefinedNames.set(run.cells[cell].key, mismatch.name);
          held.add(cell);
        }
      }
      if (held.has(cell) || [...run.flows[cell].inputs.values()].some(isHeld)) {
        held.add(cell);
      } else {
        mismatches.forEach(mismatch => repairs.mend(mismatch, audit, cell));
      }
    }
    // A cell whose result varies makes those that used its last result stale.
    audit.mismatches.forEach((mismatches, cell) => {
      if (mismatches?.length && isInScope(cell)) {
        repairs.add([cell], null);
      }
    });
    // What a planned cell lacks may be all that is wrong at the end.
    if (!repairs.hasGrown && request.targets === undefined) {
      audit
        .atEnd(lineage.origin)
        .filter(one => one.kind !== 'variable' || !isHeld(one.expected))
        .forEach(mismatch => repairs.mend(mismatch, audit, run.cells.length));
    }
    if (!repairs.hasGrown) {
      return {
        cells: planned.map(cell => ({
          key: run.cells[cell].key,
          cause: causes.get(cell) ?? {
            kind: 'needed',
            names: repairs.namesFrom(cell)
          }
        })),
        undefinedNames,
        unbind: audit.oldValues.unbind,
        mustBind: audit.oldValues.mustBind,
        leftover: findLeftover(request, comparison, now, planned, isInScope)
      };
    }
  }
}

function scopeOf(
  run: FullRun,
  targets: readonly string[] | undefined
): (cell: number) => boolean {
  if (targets === undefined) {
    return () => true;
  }
  const inputs = run.addWithInputs(
    new Set(),
    targets.flatMap(key => run.positions.get(key) ?? [])
  );
  return cell => inputs.has(cell);
}
