// Puts reasons and warnings into words, in the host's language and with the host's advice.
import { describeLeftover } from '../stale/wording';
import { describeBlock } from '../safety/blockWording';
import type { Block } from '../safety/policy';
import type { Refusal } from '../safety/review';
import type { Translator } from '../util/translator';
import { describeOrigin, formatOverrun, formatSeconds } from './limits';
import { formatBytes } from './memoryLimits';
import type { UnfinishedStatus } from './statuses';
import type { HoldCause, Reason, Warning } from './reasons';

/** In one cell's message. */
const MOST_BLOCKS_NAMED = 3;

function describeExcess(
  trans: Translator,
  { limit = 0, scope, origin }: Extract<Reason, { kind: 'out-of-memory' }>
): string {
  const size = formatBytes(limit);
  switch (scope) {
    case 'cell':
      return trans.__(
        'went over the memory limit of %1 (%2)',
        size,
        origin === 'directive'
          ? trans.__("the cell's #| memory line")
          : describeOrigin(trans, origin)
      );
    case 'container':
      return trans.__(
        'went over the memory limit of %1 (nearly all that this container can give)',
        size
      );
    case 'machine':
      return trans.__(
        'went over the memory limit of %1 (nearly all that this machine can give)',
        size
      );
    case undefined:
      return trans.__('went over the memory limit');
  }
}

function describeHold(trans: Translator, hold: HoldCause): string {
  const cell = hold.index + 1;
  const causes: Record<UnfinishedStatus, string> = {
    'timed-out': trans.__('cell %1, which timed out', cell),
    refused: trans.__('cell %1, which was refused', cell),
    blocked: trans.__('cell %1, which was blocked', cell),
    cancelled: trans.__('cell %1, which was stopped', cell),
    error: trans.__('cell %1, which failed', cell),
    'saved-error': trans.__('cell %1, which failed', cell),
    'out-of-memory': trans.__('cell %1, which ran out of memory', cell),
    held: trans.__('cell %1, which was held', cell)
  };
  const cause = causes[hold.unfinishedAs];
  if (hold.orderOnly) {
    const file = hold.name ?? trans.__('a file');
    return trans.__('would change %1, which is needed by %2', file, cause);
  }
  return hold.name === null
    ? trans.__('may depend on %1', cause)
    : trans.__('depends on %1 from %2', hold.name, cause);
}

function describeRefusal(trans: Translator, refusal: Refusal): string {
  return {
    magics: trans.__('safe mode blocks IPython magics'),
    shell: trans.__('safe mode blocks IPython shell escapes'),
    unenforceable: trans.__(
      'the guard could not stop this effect, so the cell was not run'
    ),
    unapproved: trans.__('refusing to execute unapproved cell')
  }[refusal];
}

export function nameBlocks(
  trans: Translator,
  blocks: readonly Block[]
): string[] {
  return blocks
    .slice(0, MOST_BLOCKS_NAMED)
    .map(block => describeBlock(trans, block));
}

/** A clause that starts in lower case, without advice. */
export function describeReason(trans: Translator, reason: Reason): string {
  const time = formatSeconds(Number('seconds' in reason && reason.seconds));
  switch (reason.kind) {
    case 'raised': {
      const error = [reason.name, reason.value].filter(Boolean).join(': ');
      return reason.misplacedMagic
        ? trans.__(
            '%1 (%2 must be the first line of its cell: put the #| lines below it)',
            error,
            reason.misplacedMagic
          )
        : error;
    }
    case 'asked-for-input':
      return trans.__(
        '%1: the cell asked for input, and no one can answer',
        reason.name
      );
    case 'timed-out': {
      const origin = describeOrigin(trans, reason.origin);
      return reason.extended
        ? trans.__('ran longer than %1 (%2, extended)', time, origin)
        : trans.__('ran longer than %1 (%2)', time, origin);
    }
    case 'out-of-memory':
      return describeExcess(trans, reason);
    case 'blocked': {
      const { blocks, staleInput, afterCell } = reason;
      const named = nameBlocks(trans, blocks).join('; ');
      if (reason.isForeseen) {
        return trans.__(
          'the run did not start, because this is not allowed: %1',
          named
        );
      }
      if (staleInput) {
        const cause = describeHold(trans, staleInput);
        return trans.__('%1, because the cell %2', named, cause);
      }
      return afterCell ? trans.__('after it had ended, %1', named) : named;
    }
    case 'refused': {
      const named = nameBlocks(trans, reason.blocks).join(', ');
      return describeRefusal(trans, reason.refusal) + (named && `: ${named}`);
    }
    case 'unguardable':
      return trans.__(
        'safe mode cannot guard this kernel, which is not IPython'
      );
    case 'held':
      return describeHold(trans, reason);
    case 'output-differs':
      return trans.__('its output differs from the saved one');
    case 'undefined-name':
      return trans.__(
        'reads %1, which no cell above it defines any more. Define it above, or restart the kernel to drop its old value',
        reason.name
      );
    case 'leftover-setting':
      return describeLeftover(trans, reason);
    case 'marked':
      return trans.__('skipped by its author (%1)', reason.mark);
    case 'exited':
      return trans.__(
        'skipped by its author (cell %1 called exit)',
        reason.index + 1
      );
    case 'timed-out-before':
      return trans.__(
        'skipped cell: it ran longer than %1 last time, and has not changed',
        reason.seconds === null ? trans.__('its limit') : time
      );
    case 'kept':
      return trans.__(
        'kept its result: %1',
        describeReason(trans, { ...reason, kind: 'too-slow' })
      );
    case 'too-slow':
      return trans.__(
        'it last took %1, more than its limit of %2',
        formatOverrun(reason.seconds, reason.limit),
        formatSeconds(reason.limit)
      );
    case 'running':
      return trans.__('running');
    case 'waiting':
      return trans.__('waiting');
    case 'stopped':
      return trans.__('the run was stopped');
    case 'declined':
      return trans.__('the run was cancelled before it began');
    case 'interrupted':
      return trans.__('the kernel was interrupted');
    case 'call-cancelled':
      return trans.__('the call was cancelled');
    case 'check-cancelled':
      return trans.__('the check was cancelled');
    case 'notebook-closed':
      return trans.__('the notebook was closed');
    case 'left-to-kernel':
      return trans.__('the run goes on in the kernel, without this page');
    case 'others-refused':
      return trans.__(
        'the run did not start, because safe mode would stop other cells'
      );
    case 'restarted-since':
      return trans.__(
        'The kernel has restarted since that run, so its variables are gone. Run from the top instead.'
      );
    case 'total-limit':
      return trans.__('the run took longer than its total limit of %1', time);
    case 'ended-at':
      return trans.__('the run ended at cell %1', reason.index + 1);
    case 'skip-exec':
      return trans.__('its front matter says skip_exec');
    case 'work-timed-out':
      return trans.__(
        'a thread, process or exit hook that the notebook left running did not finish within %1, and was ended. Wait for it in a cell, or make it a daemon.',
        time
      );
    case 'work-unfinished':
      return trans.__(
        'a thread, process or exit hook that the notebook left running may not have finished: %1',
        describeReason(trans, reason.cause)
      );
    case 'no-kernel':
      return trans.__('no active kernel');
    case 'subshell':
      return trans.__('a subshell cannot be interrupted');
    case 'not-ipython':
      return trans.__('this kernel is not IPython');
    case 'kernel-died':
      return reason.ending
        ? trans.__('the kernel died (%1)', reason.ending)
        : trans.__('the kernel died');
    case 'kernel-restarted':
      return trans.__('the kernel was restarted');
    case 'kernel-shut-down':
      return trans.__('the kernel was shut down');
    case 'kernel-gone':
      return trans.__('the kernel died or was shut down');
    case 'kernel-silent':
      return trans.__('the kernel did not answer in %1', time);
    case 'kernel-busy':
      return reason.seconds
        ? trans.__('the kernel stayed busy with other work for %1', time)
        : trans.__('the kernel stayed busy with other work');
    case 'connection-closed':
      return trans.__('the connection to the kernel was closed');
    case 'connection-down':
      return trans.__('the connection to the kernel is down');
    case 'connection-lost':
      return trans.__('the connection to the kernel was lost');
    case 'unreachable':
      return trans.__('the kernel could not be reached to stop the cell');
    case 'stopped-before-start':
      return trans.__('it was stopped before it started');
    case 'not-withdrawn':
      return trans.__(
        '%1, but the kernel could not take it back, so it may still run',
        describeReason(trans, reason.cause)
      );
    case 'request-lost':
      return trans.__('the request was lost before the kernel could start it');
    case 'request-dropped':
      return trans.__(
        'the kernel dropped it because an earlier request failed'
      );
    case 'no-reply':
      return trans.__("the kernel's reply never came");
    case 'guard-gone':
      return trans.__('the guard is gone, as the kernel was restarted');
    case 'guard-unconfirmed':
      return trans.__(
        'the kernel did not confirm that safe mode was on, so the cell may have run unguarded. Restart the kernel and run again.'
      );
    case 'install-failed':
      return trans.__('nbwarden could not enter the kernel: %1', reason.error);
    case 'set-up-failed':
      return trans.__('set-up failed: %1', reason.error);
    case 'guard-failed':
      return trans.__('the guard could not be armed: %1', reason.error);
    case 'fault':
      return reason.text;
  }
}

export function describeWarning(trans: Translator, warning: Warning): string {
  const text = warningText(trans, warning);
  return warning.index === undefined
    ? text
    : trans.__('cell %1: %2', warning.index + 1, text);
}

function warningText(trans: Translator, warning: Warning): string {
  switch (warning.kind) {
    case 'ignored-interrupt':
      return trans.__('it ignored the interrupt, so no further cell was sent');
    case 'called-exit':
      return trans.__('it called exit, so the cells after it were skipped');
    case 'nothing-to-compare':
      return trans.__('no output is saved, so none was compared');
    case 'work-ended':
      return trans.__(
        'a thread or a task was still running after the last cell, and was ended'
      );
    case 'unused-function':
      return trans.__('function %1 is defined but never used', warning.name);
    case 'unreadable-limit':
      return trans.__(
        '%1 is not a number of seconds, and was ignored: %2',
        describeOrigin(trans, warning.origin),
        warning.value
      );
    case 'memory-unmeasured':
      return trans.__(
        "its memory limit was not applied, because memory could not be measured. On Windows and macOS, the kernel's environment needs psutil."
      );
    case 'unreadable-memory-limit':
      return trans.__(
        'its #| memory line is not a size such as 500MB or 2GB, and was ignored: %1',
        JSON.stringify(warning.value)
      );
    case 'block':
      return describeBlock(trans, warning.block);
    case 'late-block':
      return trans.__(
        'work from an earlier cell was blocked: %1',
        describeBlock(trans, warning.block)
      );
    case 'shell-failed':
      return trans.__(
        '`!%1` exited with code %2',
        warning.command,
        warning.code
      );
    case 'thread-raised':
      return trans.__('a thread raised %1', warning.error);
    case 'hook-raised':
      return trans.__('an exit hook raised %1', warning.error);
    case 'output-cut':
      return trans.__(
        'output cut after %1 characters',
        warning.characters.toLocaleString('en')
      );
    case 'rich-output-cut':
      return trans.__('it showed too much output, so the middle was left out');
    case 'rate-limit':
      return trans.__(
        'the server dropped some output: IOPub %1 rate exceeded',
        warning.limit
      );
    case 'connection-gap':
      return trans.__(
        'the connection to the kernel dropped, so some output may be missing'
      );
    case 'no-backup':
      return trans.__(
        'no backup could be written (%1), so output that a failure replaced is lost when this page closes',
        warning.error
      );
    case 'read-only':
      return trans.__(
        'the notebook is read-only, so these results cannot be saved'
      );
    case 'unknown-cell-type':
      return trans.__(
        'its type %1 is from a later notebook format, so it was not run',
        warning.type
      );
    case 'missing-kernel':
      return trans.__(
        'the kernel "%1" is not installed, so %2 was used',
        warning.name,
        warning.used
      );
    case 'fault':
      return warning.text;
  }
}
