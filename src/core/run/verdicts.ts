// Turns what the kernel did with a cell into what that means for the run.
import type { Output } from '../notebook/notebook';
import type { Limit } from './limits';
import type { MemoryLimit } from './memoryLimits';
import type { Options } from './options';
import type { UnfinishedStatus } from './memory';
import type { HoldCause, Reason } from './reasons';
import type { CellReport } from './report';
import type { Verdict } from './runner';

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
  /** For a page that comes later, and resumes the run. */
  readonly terms?: Options<'resume'>;
  readonly mayRaise: boolean;
  /** The names of the errors that the cell showed before this run. */
  readonly savedErrors: readonly string[];
  /** Why the cell was granted nothing, if it was not. */
  readonly staleInput?: HoldCause;
}

/** `stopCause` is why the run stopped the cell, if it did. */
export function resultOf(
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

/** For a cell that the kernel held on its own, which does not know what links the two. */
export function heldAlone(
  index: number,
  unfinishedAs: UnfinishedStatus = 'error'
): CellResult {
  const reason = { kind: 'held', index, unfinishedAs, name: null } as const;
  return {
    report: { status: 'held', reason, heldBy: index },
    unfinishedAs: 'held'
  };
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
