// Why a cell or a run has its status, and what a run warns of. `wording.ts` puts these into words.
import type { Block } from '../safety/policy';
import type { Refusal } from '../safety/review';
import type { Leftover } from '../stale/leftover';
import { messageOf } from '../util/errors';
import type { LimitOrigin } from './limits';
import type { MemoryExcess, MemoryOrigin } from './memoryLimits';
import type { UnfinishedStatus } from './statuses';

/** The unfinished cell that another one depends on. */
export interface HoldCause {
  readonly index: number;
  readonly unfinishedAs: UnfinishedStatus;
  /** The variable or file that links them, if analysis knows. */
  readonly name: string | null;
  /** The held cell would change a file that the other one reads. */
  readonly orderOnly?: true;
}

/** Why a run was ended from outside its cells. */
export type StopCause =
  | {
      readonly kind:
        | 'stopped'
        | 'declined'
        | 'interrupted'
        | 'call-cancelled'
        | 'check-cancelled'
        | 'notebook-closed'
        | 'left-to-kernel'
        | 'others-refused'
        | 'restarted-since';
    }
  | { readonly kind: 'total-limit'; readonly seconds: number }
  | { readonly kind: 'ended-at'; readonly index: number };

/** What went wrong with a kernel, or on the way to it. */
export type KernelFault =
  | {
      readonly kind:
        | 'no-kernel'
        | 'subshell'
        | 'not-ipython'
        | 'kernel-restarted'
        | 'kernel-shut-down'
        | 'kernel-gone'
        | 'connection-closed'
        | 'connection-down'
        | 'connection-lost'
        | 'unreachable'
        | 'stopped-before-start'
        | 'request-lost'
        | 'request-dropped'
        | 'no-reply'
        | 'guard-gone'
        | 'guard-unconfirmed';
    }
  /** `ending` is its exit code or signal, where that is known. */
  | { readonly kind: 'kernel-died'; readonly ending?: string }
  | { readonly kind: 'kernel-silent'; readonly seconds: number }
  | { readonly kind: 'kernel-busy'; readonly seconds?: number }
  | {
      readonly kind: 'install-failed' | 'set-up-failed' | 'guard-failed';
      readonly error: string;
    }
  | { readonly kind: 'not-withdrawn'; readonly cause: Reason };

export type CellReason =
  | {
      readonly kind: 'raised';
      readonly name: string;
      readonly value: string;
      /** A cell magic that IPython did not find, because `#|` lines stand above it. */
      readonly misplacedMagic?: string;
    }
  | { readonly kind: 'asked-for-input'; readonly name: string }
  | {
      readonly kind: 'timed-out';
      readonly seconds: number;
      readonly origin: LimitOrigin;
      readonly extended: boolean;
    }
  | ({
      readonly kind: 'out-of-memory';
      readonly origin: MemoryOrigin;
    } & Partial<MemoryExcess>)
  | {
      readonly kind: 'blocked';
      readonly blocks: readonly Block[];
      /** The cell was granted nothing, because its input may be stale. */
      readonly staleInput?: HoldCause;
      readonly afterCell?: true;
      /** Review saw it coming, and no cell ran. */
      readonly isForeseen?: true;
    }
  | {
      readonly kind: 'refused';
      readonly refusal: Refusal;
      readonly blocks: readonly Block[];
    }
  | { readonly kind: 'unguardable' | 'running' | 'waiting' }
  | ({ readonly kind: 'held' } & HoldCause)
  | { readonly kind: 'output-differs' }
  /** The kernel has this variable from elsewhere, and a full run would not. */
  | { readonly kind: 'undefined-name'; readonly name: string }
  | { readonly kind: 'marked'; readonly mark: string }
  | { readonly kind: 'exited'; readonly index: number }
  | { readonly kind: 'timed-out-before'; readonly seconds: number | null }
  | {
      readonly kind: 'kept' | 'too-slow';
      readonly seconds: number;
      readonly limit: number;
      readonly origin: LimitOrigin;
    };

/** A failure that comes with its own text, such as a file that cannot be read. */
export interface Fault {
  readonly kind: 'fault';
  readonly text: string;
}

export type Reason =
  | StopCause
  | KernelFault
  | CellReason
  | Fault
  | { readonly kind: 'skip-exec' }
  | ({ readonly kind: 'leftover-setting' } & Leftover)
  /** For the threads, processes and exit hooks that a notebook left running. */
  | { readonly kind: 'work-timed-out'; readonly seconds: number }
  | { readonly kind: 'work-unfinished'; readonly cause: Reason };

export type Warning = (
  | Fault
  | {
      readonly kind:
        | 'ignored-interrupt'
        | 'called-exit'
        | 'nothing-to-compare'
        | 'work-ended'
        | 'memory-unmeasured'
        | 'rich-output-cut'
        | 'connection-gap'
        | 'read-only';
    }
  | { readonly kind: 'unused-function'; readonly name: string }
  | {
      readonly kind: 'unreadable-limit';
      readonly origin: LimitOrigin;
      readonly value: string;
    }
  | { readonly kind: 'unreadable-memory-limit'; readonly value: string }
  | { readonly kind: 'block' | 'late-block'; readonly block: Block }
  | {
      readonly kind: 'shell-failed';
      readonly command: string;
      readonly code: number;
    }
  | {
      readonly kind: 'thread-raised' | 'hook-raised' | 'no-backup';
      readonly error: string;
    }
  | { readonly kind: 'output-cut'; readonly characters: number }
  | { readonly kind: 'rate-limit'; readonly limit: string }
  | { readonly kind: 'unknown-cell-type'; readonly type: string }
  | {
      readonly kind: 'missing-kernel';
      readonly name: string;
      readonly used: string;
    }
) & {
  /** Of the cell that it is about, if any. */
  readonly index?: number;
};

/** Carries a reason through a rejection or an abort signal. */
export class ReasonError extends Error {
  constructor(readonly reason: Reason) {
    super(reason.kind);
  }
}

export function faultOf(error: unknown): Fault {
  return { kind: 'fault', text: messageOf(error) };
}

export function reasonIn(error: unknown): Reason {
  return error instanceof ReasonError ? error.reason : faultOf(error);
}
