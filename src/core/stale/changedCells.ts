// Plans Run Changed: the fewest cells after which outputs and variables are those of a restart and a full run.
import type { Origin, Flow } from '../facts/lineage';
import { withImporters } from './changedInputs';
import { Comparison, type Judged, type NotebookWithLog } from './comparison';
import { type FullRun, positionsBehind } from './fullRun';
import { findLeftover, type Leftover } from './leftover';
import { spoiltModules, unrepeatedImports } from './moduleState';
import type { Unbinding } from './oldValues';
import { Repairs } from './repairs';
import { type StaleCause, staleIn } from './staleCells';

export type PlanCause =
  | StaleCause
  /** It is up to date, and its error stands. */
  | { readonly kind: 'failed' }
  /** It is up to date as far as anybody can see. */
  | { readonly kind: 'cleared' | 'remote' }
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
  /** The modules to import afresh, although their files are the same. */
  readonly renew: readonly string[];
  /** The cells that it leaves alone, and that read what cannot be watched. */
  readonly unwatched: readonly string[];
}

export interface ChangedRequest extends NotebookWithLog {
  /** The cells that a run left unfinished, which get another turn as failed ones do. */
  isUnfinished(key: string): boolean;
  /** The cell shows no sign of having run. */
  isBlank?(key: string): boolean;
  /** Also runs the cells that read a server or a database. */
  readonly withRemote?: boolean;
  /** Plans only for these cells. */
  readonly targets?: readonly string[];
}

/** A plan that is still growing after this many rounds takes all that its cells depend on. */
const MOST_ROUNDS = 16;

export async function changedCells(
  request: ChangedRequest
): Promise<ChangedPlan> {
  let comparison = await Comparison.of(request);
  let renewed = new Set<string>();
  for (;;) {
    const now = comparison.now();
    const { flows, ...plan } = await planFor(request, comparison, now);
    const { positions } = comparison.run;
    const planned = plan.cells.map(({ key }) => positions.get(key)!);
    const spoilt = [
      ...spoiltModules(comparison, now, planned),
      ...unrepeatedImports(comparison, now, planned, flows)
    ];
    if (spoilt.every(name => renewed.has(name))) {
      return { ...plan, renew: [...renewed] };
    }
    renewed = withImporters(comparison.state, [...renewed, ...spoilt]);
    comparison = comparison.renewing(renewed);
  }
}

/** Why a cell runs that is not out of date, if it does. */
function otherCause(
  request: ChangedRequest,
  comparison: Comparison,
  cell: number
): PlanCause | null {
  const { key, ending, mayRaise } = comparison.run.invocations[cell];
  if ((ending === 'failed' && !mayRaise) || request.isUnfinished(key)) {
    return { kind: 'failed' };
  }
  if (comparison.latest[cell]?.shows !== false && request.isBlank?.(key)) {
    return { kind: 'cleared' };
  }
  return request.withRemote && isRemote(comparison, cell)
    ? { kind: 'remote' }
    : null;
}

function isRemote({ run, latest }: Comparison, cell: number): boolean {
  const { readsServer, readsFiles } = run.flows[cell];
  return latest[cell]?.observed?.isRemote || (readsServer && !readsFiles);
}

/** Starts from the stale cells, tries the plan on the log, and adds what its cells would lack. */
async function planFor(
  request: ChangedRequest,
  comparison: Comparison,
  now: Judged
): Promise<Omit<ChangedPlan, 'renew'> & { flows: readonly Flow[] }> {
  const { run } = comparison;
  const causes = new Map<number, PlanCause>();
  staleIn(request, comparison, now.audit).forEach(({ cause }, cell) =>
    causes.set(cell, cause())
  );
  run.cells.forEach((_, cell) => {
    const cause = !causes.has(cell) && otherCause(request, comparison, cell);
    if (cause) {
      causes.set(cell, cause);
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
      held.size > 0 && positionsBehind(origin).some(cell => held.has(cell));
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
        flows: lineage.flows.slice(comparison.executions.length),
        undefinedNames,
        unwatched: run.cells.flatMap(({ key }, cell) =>
          isRemote(comparison, cell) &&
          isInScope(cell) &&
          !planned.includes(cell)
            ? key
            : []
        ),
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
