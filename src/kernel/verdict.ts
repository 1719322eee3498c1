import type { JsonObject } from '../core/json';
import type { Verdict } from '../core/runner';
import type { CellError, Receipt, StopReason } from './protocol';
import type { Transcript } from './transcript';

/** All that is known about a request once the kernel is done with it. */
export interface Evidence {
  /** The content of the reply, unless that was lost. */
  readonly reply: JsonObject | undefined;
  readonly receipt: Receipt | undefined;
  readonly transcript: Transcript;
  /** Why the client asked for the cell to stop, if it did. */
  readonly stopped: StopReason | undefined;
  readonly limit: number | null;
  readonly wantsGuard: boolean;
}

export function judge(evidence: Evidence): Verdict {
  const { reply, receipt, transcript, stopped, limit } = evidence;
  if (receipt) {
    return judgeReceipt(receipt, evidence);
  }
  if (wasAborted(evidence)) {
    return {
      kind: 'not-started',
      message: 'the kernel dropped it because an earlier request failed'
    };
  }
  if (reply && evidence.wantsGuard) {
    return { kind: 'unguarded' };
  }
  if (stopped) {
    return stoppedVerdict(stopped, limit);
  }
  if (!reply) {
    return { kind: 'lost', message: "the kernel's reply never came" };
  }
  if (reply.status !== 'ok' && reply.status !== 'error') {
    return { kind: 'cancelled' };
  }
  const error = transcript.error ?? errorOf(reply);
  return error?.name === 'KeyboardInterrupt'
    ? { kind: 'cancelled' }
    : finished(error);
}

export function stoppedVerdict(
  reason: StopReason,
  limit: number | null
): Verdict {
  return reason === 'limit' && limit !== null
    ? { kind: 'timed-out', limit }
    : { kind: 'cancelled' };
}

/** bash_kernel also says `abort` of a cell that it ran and that was interrupted. */
export function wasAborted({
  reply,
  transcript
}: Pick<Evidence, 'reply' | 'transcript'>): boolean {
  return String(reply?.status).startsWith('abort') && !transcript.announced;
}

function judgeReceipt(receipt: Receipt, evidence: Evidence): Verdict {
  const { reply, transcript, limit } = evidence;
  if (receipt.refusal !== null) {
    return { kind: 'not-started', message: receipt.refusal };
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
  if (evidence.wantsGuard && !receipt.guarded) {
    return { kind: 'unguarded' };
  }
  return finished(receipt.error ?? transcript.error ?? errorOf(reply));
}

function errorOf(reply: JsonObject | undefined): CellError | undefined {
  return reply?.status === 'error'
    ? { name: String(reply.ename ?? ''), value: String(reply.evalue ?? '') }
    : undefined;
}

function finished(error: CellError | undefined): Verdict {
  if (!error) {
    return { kind: 'ok' };
  }
  const value =
    error.name === 'StdinNotImplementedError'
      ? 'the cell asked for input, and no one can answer'
      : error.value;
  return { kind: 'error', name: error.name || 'Error', value };
}
