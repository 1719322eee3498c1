// Turns what the kernel did with a cell into what that means for the run.
import type { Output } from '../notebook/notebook';
import type { Limit } from './limits';
import type { MemoryLimit } from './memoryLimits';
import type { HoldCause, Reason, Warning } from './reasons';
import type { CellReport } from './report';
import type { Outcome, Verdict } from './runner';
import type { UnfinishedStatus } from './statuses';
import type { Ending } from './steps';

/** What became of a cell, and what follows for the run. */
export interface CellResult {
  readonly report: Pick<CellReport, 'status'> & Partial<CellReport>;
  readonly unfinishedAs?: UnfinishedStatus;
  /** Whether the run ends here, or goes on, whatever it was told about failures. */
  readonly next?: 'end' | 'go-on' | 'skip-rest';
}

/** What was known of a cell when it was sent. It is plain data. */
export interface Circumstances {
  readonly limit: Limit;
  readonly memoryLimit: MemoryLimit;
  readonly mayRaise: boolean;
  /** The names of the errors that the cell showed before this run. */
  readonly savedErrors: readonly string[];
  /** Why the cell was granted nothing, if it was not. */
  readonly staleInput?: HoldCause;
}

/** All that a step's meaning rests on, beside its outcome. It is plain data. */
export interface StepBasis {
  /** If it runs. */
  readonly circumstances?: Circumstances;
  /** If it is withheld. */
  readonly result?: CellResult;
  readonly goesOnAfter?: readonly Ending[];
}

/** An earlier step, for one that it holds. */
export type Holder = Pick<HoldCause, 'index'> &
  Pick<CellResult, 'unfinishedAs'>;

/** Null for a cell that was deleted or emptied. `stopCause` is why the run stopped the cell, if it did. */
export function resultOf(
  { circumstances, result }: StepBasis,
  outcome: Outcome,
  stopCause: Reason | null,
  holderAt: (position: number) => Holder
): CellResult | null {
  const { verdict, seconds, stdout, stderr, failure } = outcome;
  const { peakMemory, addedMemory } = outcome;
  if (verdict.kind === 'withheld' || verdict.kind === 'unreached') {
    return result ?? null;
  }
  if (verdict.kind === 'held') {
    // The kernel does not know what links the two.
    const { index, unfinishedAs = 'error' } = holderAt(verdict.position);
    const reason = { kind: 'held', index, unfinishedAs, name: null } as const;
    const report = { status: 'held', reason, heldBy: index } as const;
    return { report, unfinishedAs: 'held' };
  }
  if (!circumstances) {
    const reason =
      stopCause ?? ('reason' in verdict ? verdict.reason : { kind: 'stopped' });
    return { report: { status: 'not-run', reason }, next: 'end' };
  }
  const own = resultOfRequest(verdict, circumstances, stopCause);
  const memory = peakMemory !== undefined && { peakMemory, addedMemory };
  const measured = {
    seconds,
    ...memory,
    stdout,
    stderr,
    ...(failure && { failure })
  };
  return { ...own, report: { ...own.report, ...measured } };
}

/** Of the cell at `index`, which was sent to run. */
export function warningsOf(
  { limit, memoryLimit: { unreadable: value } }: Circumstances,
  { warnings, stuck }: Outcome,
  index: number
): Warning[] {
  const own: Warning[] = [
    ...(value === undefined
      ? []
      : [{ kind: 'unreadable-memory-limit', value } as const]),
    ...warnings,
    ...(stuck ? [{ kind: 'ignored-interrupt' } as const] : [])
  ];
  return [
    ...limit.unreadable.map(each => ({
      kind: 'unreadable-limit' as const,
      ...each
    })),
    ...own.map(warning => ({ ...warning, index }))
  ];
}

/** Which endings a kernel that is alone takes for success, and after which it goes on. */
export function endingsOf(
  { mayRaise, savedErrors }: Pick<Circumstances, 'mayRaise' | 'savedErrors'>,
  keepGoing: boolean,
  isSupporting: boolean
): Record<'forgiven' | 'goesOnAfter', Ending[]> {
  const errors: Ending[] = savedErrors.includes('SystemExit')
    ? ['error', 'failed-exit']
    : ['error'];
  return {
    forgiven: mayRaise ? ['error', 'exit', 'failed-exit'] : [],
    goesOnAfter: keepGoing
      ? ['held', ...errors, 'failure']
      : isSupporting
        ? ['held', ...errors]
        : ['held']
  };
}

function resultOfRequest(
  verdict: Exclude<Verdict, { kind: 'withheld' | 'unreached' | 'held' }>,
  { limit, memoryLimit, mayRaise, savedErrors, staleInput }: Circumstances,
  stopCause: Reason | null
): CellResult {
  switch (verdict.kind) {
    case 'ok':
      return { report: { status: 'ok' } };
    case 'exited':
      return {
        report: { status: 'ok' },
        next: mayRaise ? undefined : 'skip-rest'
      };
    case 'error': {
      const { name, value } = verdict;
      const reason: Reason =
        name === 'StdinNotImplementedError'
          ? { kind: 'asked-for-input', name }
          : { kind: 'raised', name, value };
      if (mayRaise) {
        return { report: { status: 'ok', reason } };
      }
      const wasSaved = savedErrors.includes(name);
      return {
        report: { status: 'error', reason, ...(wasSaved && { wasSaved }) },
        unfinishedAs: wasSaved ? 'saved-error' : 'error',
        next: name === 'SystemExit' && !wasSaved ? 'end' : undefined
      };
    }
    case 'timed-out': {
      const reason: Reason = {
        kind: 'timed-out',
        seconds: verdict.limit,
        origin: limit.origin,
        extended: verdict.limit !== limit.seconds
      };
      return {
        report: { status: 'timed-out', reason },
        unfinishedAs: 'timed-out'
      };
    }
    case 'out-of-memory': {
      const { kind, excess } = verdict;
      const reason: Reason = { kind, ...excess, origin: memoryLimit.origin };
      return { report: { status: 'error', reason }, unfinishedAs: kind };
    }
    case 'blocked': {
      const blocks = verdict.blocks.map(block =>
        staleInput ? { ...block, grantable: false } : block
      );
      const reason: Reason = { kind: 'blocked', blocks, staleInput };
      return {
        report: { status: 'blocked', reason, blocks },
        unfinishedAs: 'blocked'
      };
    }
    case 'cancelled':
      return cancelled(stopCause ?? { kind: 'interrupted' });
    case 'lost':
      return cancelled(verdict.reason);
    case 'kernel-died':
      return {
        report: { status: 'kernel-died', reason: verdict.reason },
        next: 'end'
      };
    case 'unguarded':
      return {
        report: { status: 'error', reason: { kind: 'guard-unconfirmed' } },
        next: 'end'
      };
    case 'not-started':
      return {
        report: { status: 'not-run', reason: stopCause ?? verdict.reason },
        next: 'end'
      };
  }
}

function cancelled(reason: Reason): CellResult {
  return {
    report: { status: 'cancelled', reason },
    unfinishedAs: 'cancelled',
    next: 'end'
  };
}

/** Why the work that cells left behind did not end, by the verdict of the kernel's closing. */
export function unfinishedWork(
  verdict: Verdict,
  stopCause: Reason | null
): Reason | null {
  switch (verdict.kind) {
    case 'timed-out':
      return { kind: 'work-timed-out', seconds: verdict.limit };
    case 'cancelled':
      return {
        kind: 'work-unfinished',
        cause: stopCause ?? { kind: 'interrupted' }
      };
    case 'kernel-died':
    case 'lost':
    case 'not-started':
      return { kind: 'work-unfinished', cause: verdict.reason };
    default:
      return null;
  }
}

/** The error output that keeps a stopped cell from looking finished in the saved file. */
export function closingOutput(
  {
    status,
    message,
    reason
  }: Pick<CellReport, 'status' | 'message' | 'reason'>,
  outputs: () => readonly Output[]
): Output | null {
  const error = (name: string, value: string): Output => ({
    output_type: 'error',
    ename: name,
    evalue: value,
    traceback: [`\u001b[31m${name}\u001b[39m: ${value}`]
  });
  switch (status) {
    case 'timed-out':
      return error('TimeoutError', `This cell ${message}`);
    case 'error':
      return reason?.kind === 'out-of-memory'
        ? error('MemoryError', `This cell ${message}`)
        : null;
    case 'kernel-died':
      return error('KernelDied', message);
    case 'blocked':
      return outputs().some(output => output.output_type === 'error')
        ? null
        : error('Blocked', message);
    default:
      return null;
  }
}
