// What the ends of a run's steps add up to, whether a page saw them live or reads them from a log.
// kernelside/plan.py decides the same when no page answers. tests/core/endingCases.json holds the two together.
import type { RunState, RunScope } from './runState';
import type { Options } from './options';
import type { Cell } from '../notebook/notebook';
import type { Bindings } from '../stale/executionLog';
import type { Reason, Warning } from './reasons';
import type { Outcome } from './runner';
import { CELL_STATUSES } from './statuses';
import type { Ending } from './steps';
import type { CellResult, StepBasis } from './verdicts';

/** What a run knew before its first step. It is plain data, and names cells by key. */
export interface RunStart {
  /** What Resume takes over. */
  readonly terms: Options<'resume'>;
  /** Null if the run leaves Resume to the one before it. */
  readonly scope: Pick<RunScope, 'endsBefore'> | null;
  /** Why it cannot pass, even if all its cells do. */
  readonly doubt: Reason | null;
  readonly warnings: readonly Warning[];
  /** Why each cell runs that nobody chose, in words. */
  readonly causes: readonly (readonly [string, string])[];
  /** The variables that each cell's loop must bind again. */
  readonly mustBind: readonly (readonly [string, readonly string[]])[];
  /** The cells that it leaves alone, and that read a server. */
  readonly unwatched: readonly string[];
}

export const PLAIN_START: RunStart = {
  terms: {},
  scope: null,
  doubt: null,
  warnings: [],
  causes: [],
  mustBind: [],
  unwatched: []
};

export interface StepEnd {
  readonly position: number;
  /** As the kernel had it. */
  readonly cell: Cell;
  /** Where the cell was then. */
  readonly index: number;
  readonly basis: StepBasis;
  readonly outcome: Outcome;
  /** Why the run stopped the cell, if it did. */
  readonly stopCause: Reason | null;
}

export interface Account {
  /** The position at which Resume would begin; past the last if nothing is left. */
  readonly resumesAt: number;
  /** The step after which no other was to start. */
  readonly end: { readonly position: number; readonly isExit: boolean } | null;
  /** Why the run is incomplete even if all its cells pass. */
  readonly doubt: Reason | null;
}

export const NO_STEPS: Account = { resumesAt: 0, end: null, doubt: null };

export function endsRun(
  { report: { status, reason }, next }: CellResult,
  goesOnAfter: readonly Ending[] = []
): boolean {
  const isOwnError = status === 'error' && reason?.kind !== 'out-of-memory';
  return next
    ? next !== 'go-on'
    : CELL_STATUSES[status].fails &&
        !goesOnAfter.includes(isOwnError ? 'error' : 'failure');
}

/** `result` is null for a cell that was deleted or emptied. A kernel may finish steps that it had begun after the end. */
export function afterStep(
  account: Account,
  { position, index, basis, outcome: { bindings, stuck } }: StepEnd,
  result: CellResult | null,
  mustBind: readonly string[] = []
): Account {
  const name = mustBind.find(
    one => bindings?.removed.includes(one) && !bindings.bound.includes(one)
  );
  const doubt: Reason | null =
    account.doubt ??
    (name === undefined
      ? null
      : { kind: 'leftover-setting', name, index, from: null, isUnbound: true });
  if (account.end) {
    return { ...account, doubt };
  }
  if (!stuck && !(result && endsRun(result, basis.goesOnAfter))) {
    return { resumesAt: position + 1, end: null, doubt };
  }
  const isExit = result?.next === 'skip-rest';
  const resumesAt = isExit ? Infinity : position;
  return { resumesAt, end: { position, isExit }, doubt };
}

export function remember(
  runState: RunState,
  cell: Cell,
  { unfinishedAs, report, next }: CellResult,
  bindings?: Bindings
): void {
  if (unfinishedAs) {
    const { started } = CELL_STATUSES[report.status];
    const source = started ? cell.source : undefined;
    runState.noteUnfinished(cell.key, unfinishedAs, source, bindings);
  } else if (report.status === 'ok') {
    runState.finished(cell, !report.reason && next !== 'skip-rest', bindings);
  }
}
