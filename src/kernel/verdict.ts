// Decides how a request ended.
import type { Reason } from '../core/run/reasons';
import type { Outcome, Verdict } from '../core/run/runner';
import { VERDICTS } from '../core/run/statuses';
import {
  type CellError,
  type PlanRefusal,
  type Receipt,
  SEAL_MESSAGE,
  type StopReason
} from './protocol';
import type { Transcript } from './transcript';

/** The client's side of the story. */
export interface Intent {
  /** Why it asked for the cell to stop, if it did. */
  readonly stopped: StopReason | undefined;
  readonly limit: number | null;
  readonly wantsGuard: boolean;
}

/** How a request ended, once the kernel is done with it. */
export function judge(transcript: Transcript, intent: Intent): Verdict {
  const { reply, receipt, announced, error } = transcript;
  if (receipt) {
    return judgeReceipt(receipt, intent, transcript);
  }
  // bash_kernel also says `abort` of a cell that it ran and that was interrupted.
  if (String(reply?.status).startsWith('abort') && !announced) {
    return {
      kind: 'not-started',
      reason: { kind: 'request-dropped' }
    };
  }
  if (reply?.evalue === SEAL_MESSAGE) {
    return { kind: 'not-started', reason: { kind: 'guard-gone' } };
  }
  if (reply && intent.wantsGuard) {
    return { kind: 'unguarded' };
  }
  if (intent.stopped) {
    return stoppedVerdict(intent.stopped, intent.limit);
  }
  if (!reply) {
    return { kind: 'lost', reason: { kind: 'no-reply' } };
  }
  const answered = reply.status === 'ok' || reply.status === 'error';
  return answered && error?.name !== 'KeyboardInterrupt'
    ? finished(error, transcript.askedToExit)
    : { kind: 'cancelled' };
}

export function stoppedVerdict(
  reason: StopReason,
  limit: number | null
): Verdict {
  if (reason === 'memory') {
    return { kind: 'out-of-memory' };
  }
  return reason === 'limit' && limit !== null
    ? { kind: 'timed-out', limit }
    : { kind: 'cancelled' };
}

export function judgeReceipt(
  receipt: Receipt,
  { stopped, limit, wantsGuard }: Intent,
  transcript?: Transcript
): Verdict {
  if (receipt.refusal) {
    return refused(receipt.refusal);
  }
  // The kernel cannot tell the client's own interrupt from anyone else's.
  if (receipt.stopped === 'interrupt') {
    return stoppedVerdict(stopped ?? 'interrupt', limit);
  }
  const excess = receipt.memory?.excess;
  if (excess && (receipt.stopped ?? 'memory') === 'memory') {
    return { kind: 'out-of-memory', excess };
  }
  if (receipt.stopped) {
    return stoppedVerdict(receipt.stopped, receipt.limit);
  }
  // Native code that holds the GIL can outlast its limit and end before any interrupt.
  if (limit !== null && receipt.seconds > limit) {
    return { kind: 'timed-out', limit };
  }
  if (receipt.blocks.length > 0) {
    return { kind: 'blocked', blocks: receipt.blocks };
  }
  if (wantsGuard && !receipt.guarded) {
    return { kind: 'unguarded' };
  }
  return finished(
    receipt.error ?? transcript?.error,
    receipt.exited || Boolean(transcript?.askedToExit)
  );
}

function refused(refusal: Reason | PlanRefusal): Verdict {
  switch (refusal.kind) {
    case 'withheld':
      return { kind: 'withheld' };
    case 'plan-ended':
      return { kind: 'unreached' };
    case 'held-alone':
      return { kind: 'held', position: refusal.position };
    default:
      return { kind: 'not-started', reason: refusal };
  }
}

function finished(error: CellError | undefined, exited: boolean): Verdict {
  if (!error) {
    return { kind: exited ? 'exited' : 'ok' };
  }
  return { kind: 'error', name: error.name || 'Error', value: error.value };
}

function memoryIn(
  receipt: Receipt | undefined
): Pick<Outcome, 'peakMemory' | 'addedMemory'> {
  const memory = receipt?.memory;
  return memory ? { peakMemory: memory.peak, addedMemory: memory.added } : {};
}

export function outcomeOf(
  verdict: Verdict,
  { receipt, stdout, stderr, warnings, traceback }: Transcript,
  clientSeconds: number
): Omit<Outcome, 'late' | 'stuck'> {
  const { line = null, source = '', variables } = receipt?.place ?? {};
  const hasFailed =
    VERDICTS[verdict.kind].hasLine && (line !== null || traceback !== '');
  const unreported = verdict.kind === 'blocked' ? [] : (receipt?.blocks ?? []);
  return {
    verdict,
    seconds: receipt?.seconds ?? clientSeconds,
    ...memoryIn(receipt),
    bindings: receipt?.bindings ?? undefined,
    ...(receipt?.result && { result: receipt.result }),
    stdout: stdout.toString(),
    stderr: stderr.toString(),
    warnings: [
      ...(receipt?.warnings ?? []),
      ...unreported.map(block => ({ kind: 'block' as const, block })),
      ...warnings
    ],
    ...(hasFailed && {
      failure: { line, source, traceback, ...(variables && { variables }) }
    })
  };
}
