// What the engine needs from a kernel.
import type {
  ResultReceipt,
  ResultsListing,
  ResultsQuery,
  ResultTerms,
  SaveRequest
} from './resultTerms';
import type { MemoryExcess, MemorySize } from './memoryLimits';
import type { StepQueue } from './steps';
import type { Cell } from '../notebook/notebook';
import type { Reason, Warning } from './reasons';
import type { Failure } from './report';
import type { Block, GuardOrder, Places, Right } from '../safety/policy';
import type { Prober } from '../safety/foresight';
import type { Bindings } from '../stale/executionLog';

/** Why the clock stands still. */
export type Wait =
  | 'kernel-start'
  | 'kernel-busy'
  | 'connection'
  | 'input'
  /** A person is being asked about an effect. */
  | 'approval'
  /** The cell rests at a breakpoint. */
  | 'debugger'
  /** The cell was interrupted and has not stopped yet. */
  | 'interrupt';

export type Phase =
  | { readonly kind: 'waiting'; readonly on: Wait }
  | {
      readonly kind: 'running';
      /** On the engine's clock; null with no limit. */
      readonly deadline: number | null;
    };

export interface PrepareRequest {
  /** How long the kernel may work for someone else first; null for as long as it takes. */
  readonly busyLimit: number | null;
  readonly signal: AbortSignal;
  onPhase(phase: Phase): void;
}

export type Preparation =
  | {
      readonly kind: 'ready';
      /** Differs after a restart, and is the same for all clients of one kernel. */
      readonly incarnation: string;
      /** In lower case. */
      readonly language: string;
      /** False if the kernel is not IPython. */
      readonly guardable: boolean;
    }
  | { readonly kind: 'cancelled' }
  /** No kernel, a dead or busy one, or one that the guard could not enter. */
  | { readonly kind: 'unavailable'; readonly reason: Reason };

export interface CellRequest extends Omit<PrepareRequest, 'signal'> {
  readonly cell: Cell;
  /** In seconds of the kernel's work on this cell; null for none. */
  readonly limit: number | null;
  /** Without this, memory is not measured. */
  readonly memoryLimit?: MemorySize;
  /** Null with safe mode off. */
  readonly guard: GuardOrder | null;
  /** Where project imports come from; null to add no paths. */
  readonly imports: Places | null;
  /** Variables to remove as the cell starts. */
  readonly unbind?: readonly string[];
  /** Whether a failure describes the variables on its line. */
  readonly showVariables?: boolean;
  /** Modules that the run imports afresh, beside those whose files have changed. */
  readonly renew?: readonly string[];
  readonly result?: ResultTerms;
  readonly save?: SaveRequest;
  /** Absent when there is nobody to ask about an effect. */
  askEffect?(block: Block, signal: AbortSignal): Promise<readonly Right[]>;
}

/** To let a kernel that is about to end finish what its cells left behind. */
export interface ClosingRequest extends Omit<
  CellRequest,
  'cell' | 'imports' | 'askEffect'
> {
  /** Whether threads get the whole limit. Without a grant they can lose nothing. */
  readonly waitsForThreads: boolean;
}

export type Verdict =
  | { readonly kind: 'ok' }
  | { readonly kind: 'error'; readonly name: string; readonly value: string }
  /** Its own code called `exit()` or `sys.exit()`, with no error. */
  | { readonly kind: 'exited' }
  /** `limit` is the one in force at the end, extensions included. */
  | { readonly kind: 'timed-out'; readonly limit: number }
  /** `excess` is unknown for a cell that would not stop. */
  | { readonly kind: 'out-of-memory'; readonly excess?: MemoryExcess }
  | { readonly kind: 'blocked'; readonly blocks: readonly Block[] }
  /** Stopped by `Execution.stop`, or by someone's interrupt. */
  | { readonly kind: 'cancelled' }
  | { readonly kind: 'kernel-died'; readonly reason: Reason }
  /** It started, but how it ended cannot be known: a lost connection, a closed notebook. */
  | { readonly kind: 'lost'; readonly reason: Reason }
  /** It ran, and its reply had no receipt from the guard. */
  | { readonly kind: 'unguarded' }
  /** The kernel passed over it, as the run had decided. */
  | { readonly kind: 'withheld' }
  /** The run had ended. */
  | { readonly kind: 'unreached' }
  /** The kernel held it on its own, because the step at this position did not finish. */
  | { readonly kind: 'held'; readonly position: number }
  /** It never started and never will, and the cell is as it was. */
  | { readonly kind: 'not-started'; readonly reason: Reason };

/** An effect of work that outlasted its cell. */
export interface LateBlock {
  /** Null if this runner did not send that cell. */
  readonly key: string | null;
  readonly block: Block;
}

export interface Outcome {
  readonly verdict: Verdict;
  readonly seconds: number;
  readonly peakMemory?: number;
  readonly addedMemory?: number;
  readonly bindings?: Bindings;
  readonly result?: ResultReceipt;
  readonly stdout: string;
  readonly stderr: string;
  readonly warnings: readonly Warning[];
  readonly failure?: Failure;
  readonly late: readonly LateBlock[];
  /** The kernel was still busy with the cell 5 s after the interrupt. */
  readonly stuck: boolean;
}

export interface Execution {
  /** Always resolves, after the host has been given all of the cell's output. */
  readonly outcome: Promise<Outcome>;
  stop(): void;
  /** Replaces the whole limit, counted from the cell's start. */
  setLimit(seconds: number | null): void;
}

/** Of a request that took no time and printed nothing. */
export function silentOutcome(verdict: Verdict): Outcome {
  const nothing = { stdout: '', stderr: '', warnings: [], late: [] };
  return { verdict, seconds: 0, stuck: false, ...nothing };
}

export function endedExecution(verdict: Verdict): Execution {
  return {
    outcome: Promise.resolve(silentOutcome(verdict)),
    stop: () => undefined,
    setLimit: () => undefined
  };
}

/** A way to run cells on one kernel. */
export interface Runner {
  /** Called once before each run's first cell. Never rejects. */
  prepare(request: PrepareRequest): Promise<Preparation>;
  run(request: CellRequest): Execution;
  /** Null if this kernel takes only one cell at a time. */
  queue?(cells: readonly Cell[], alone: boolean): StepQueue | null;
  /** Asks the kernel's guard about effects that have not happened. */
  probe?: Prober;
  /** Asks about the store of saved results. Null if the kernel does not answer. */
  results?(query: ResultsQuery): Promise<ResultsListing | null>;
  /** Needed where `Host.ownsKernel` is set. */
  close?(request: ClosingRequest): Execution;
}
