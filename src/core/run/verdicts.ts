import type { Ruling } from './gate';
import type { Advice, BlockedCell } from './host';
import { formatSeconds, LIMIT_ORIGINS, type Limit } from './limits';
import type { Output } from '../notebook/notebook';
import { MOST_BLOCKS_NAMED } from '../safety/policy';
import type { Verdict } from './runner';

export interface Circumstances {
  readonly limit: Limit;
  readonly mayRaise: boolean;
  /** The names of the errors that the cell showed before this run. */
  readonly savedErrors: readonly string[];
  /** Why the run stopped the cell, if it did. */
  readonly stopReason: string | null;
  /** Why the cell was granted nothing, if it was not. */
  readonly restraint: string | null;
  readonly advice: Advice;
  readonly where: BlockedCell;
}

/** Turns what the kernel did with a cell into what that means for the run. */
export function ruleOn(
  verdict: Verdict,
  {
    limit,
    mayRaise,
    savedErrors,
    stopReason,
    restraint,
    advice,
    where
  }: Circumstances
): Ruling {
  switch (verdict.kind) {
    case 'ok':
      return { report: { status: 'ok', message: '' } };
    case 'error': {
      const message = [verdict.name, verdict.value].filter(Boolean).join(': ');
      if (mayRaise) {
        return { report: { status: 'ok', message } };
      }
      const wasSaved = savedErrors.includes(verdict.name);
      return {
        report: { status: 'error', message, ...(wasSaved && { wasSaved }) },
        setback: wasSaved ? 'saved-error' : 'error',
        next: verdict.name === 'SystemExit' && !wasSaved ? 'end' : undefined
      };
    }
    case 'exited':
      return {
        report: { status: 'ok', message: '' },
        next: mayRaise ? undefined : 'skip-rest'
      };
    case 'timed-out': {
      const extended = verdict.limit === limit.seconds ? '' : ', extended';
      const message = `ran longer than ${formatSeconds(verdict.limit)} (${LIMIT_ORIGINS[limit.origin]}${extended}). ${advice.raiseLimit(limit)}`;
      return { report: { status: 'timed-out', message }, setback: 'timed-out' };
    }
    case 'blocked': {
      const blocks = verdict.blocks.map(block =>
        restraint ? { ...block, grantable: false } : block
      );
      const named = blocks
        .slice(0, MOST_BLOCKS_NAMED)
        .map(block => block.message);
      const grantable = blocks.filter(block => block.grantable);
      const remedy = grantable.length
        ? ` ${advice.allow(grantable, where)}`
        : '';
      const cause = restraint ? `, because the cell ${restraint}` : '';
      const message = `${named.join('; ')}${cause}.${remedy}`;
      return {
        report: { status: 'blocked', message, blocks },
        setback: 'blocked'
      };
    }
    case 'cancelled':
      return cancelled(stopReason ?? 'the kernel was interrupted');
    case 'lost':
      return cancelled(verdict.message);
    case 'kernel-died':
      return {
        report: { status: 'kernel-died', message: verdict.message },
        next: 'end'
      };
    case 'unguarded': {
      const message =
        'the reply had no receipt from the guard, so the cell may have run unguarded. Restart the kernel and run again.';
      return { report: { status: 'error', message }, next: 'end' };
    }
    case 'not-started':
      return {
        report: { status: 'not-run', message: stopReason ?? verdict.message },
        next: 'end'
      };
  }
}

/** Why the work that cells left behind did not end, by the verdict of the kernel's closing. */
export function unfinishedWork(
  verdict: Verdict,
  stopReason: string | null
): string | null {
  const work = 'a thread, process or exit hook that the notebook left running';
  switch (verdict.kind) {
    case 'timed-out':
      return `${work} did not finish within ${formatSeconds(verdict.limit)}, and was ended. Wait for it in a cell, or make it a daemon.`;
    case 'cancelled':
      return stopReason ?? `${work} was interrupted`;
    case 'kernel-died':
    case 'lost':
    case 'not-started':
      return `${work} may not have finished: ${verdict.message}`;
    default:
      return null;
  }
}

function cancelled(message: string): Ruling {
  return {
    report: { status: 'cancelled', message },
    setback: 'cancelled',
    next: 'end'
  };
}

/** The error output that keeps a stopped cell from looking finished in the saved file. */
export function closingOutput(
  { status, message }: Ruling['report'],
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
