import type { Cell } from '../notebook/notebook';
import type { Block, GuardOrder, Places } from '../safety/policy';

/** Why the clock stands still. */
export type Wait =
  | 'kernel-start'
  | 'kernel-busy'
  | 'connection'
  | 'input'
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
  readonly patience: number | null;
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
  | { readonly kind: 'unavailable'; readonly message: string };

export interface CellRequest extends Omit<PrepareRequest, 'signal'> {
  readonly cell: Cell;
  /** In seconds of the kernel's work on this cell; null for none. */
  readonly limit: number | null;
  /** Null with safe mode off. */
  readonly guard: GuardOrder | null;
  /** Where project imports come from; null to add no paths. */
  readonly imports: Places | null;
}

export type Verdict =
  | { readonly kind: 'ok' }
  | { readonly kind: 'error'; readonly name: string; readonly value: string }
  /** `limit` is the one in force at the end, extensions included. */
  | { readonly kind: 'timed-out'; readonly limit: number }
  | { readonly kind: 'blocked'; readonly blocks: readonly Block[] }
  /** Stopped by `Execution.stop`, or by someone's interrupt. */
  | { readonly kind: 'cancelled' }
  | { readonly kind: 'kernel-died'; readonly message: string }
  /** It started, but how it ended cannot be known: a lost connection, a closed notebook. */
  | { readonly kind: 'lost'; readonly message: string }
  /** It ran, and its reply had no receipt from the guard. */
  | { readonly kind: 'unguarded' }
  /** It never started and never will, and the cell is as it was. */
  | { readonly kind: 'not-started'; readonly message: string };

export interface Outcome {
  readonly verdict: Verdict;
  readonly seconds: number;
  readonly stdout: string;
  readonly stderr: string;
  readonly warnings: readonly string[];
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

/** A way to run one cell at a time on one kernel. */
export interface Runner {
  /** Called once before each run's first cell. Never rejects. */
  prepare(request: PrepareRequest): Promise<Preparation>;
  run(request: CellRequest): Execution;
}
