// What a run has decided for one of its cells, ahead of that cell's start.
import type { Cell } from '../notebook/notebook';
import type { RunStart } from './account';
import type { Snapshot } from './analysisCache';
import type { CellRequest, Execution, Phase } from './runner';
import type { CellResult, Circumstances } from './verdicts';

/** How a kernel tells apart the ways in which a step does not simply succeed. */
export type Ending = 'error' | 'exit' | 'failed-exit' | 'failure' | 'held';

/** What a kernel does about a step when its client does not answer. */
export interface Fallback {
  /** Endings that count as success. */
  readonly forgiven: readonly Ending[];
  /** The earlier steps that hold this one if they do not finish; null for all. */
  readonly needs: readonly number[] | null;
}

export type Step = {
  /** As it was judged. For a cell that is gone, as it last was. */
  readonly cell: Cell;
  readonly snapshot: Snapshot;
  readonly start: RunStart;
  /** Endings that do not end the run. */
  readonly goesOnAfter: readonly Ending[];
} & (
  | {
      readonly kind: 'run';
      readonly request: Omit<CellRequest, 'onPhase'>;
      readonly circumstances: Circumstances;
      readonly fallback: Fallback;
    }
  | { readonly kind: 'withhold'; readonly result: CellResult }
  /** It was deleted or emptied; or the run ends before it. */
  | { readonly kind: 'leave-out' | 'unreached' }
);

/** Steps that wait in a kernel's own queue. Positions count from 0, and are put in order. */
export interface StepQueue {
  /** Whether the kernel has the steps that were put, and can go on with them alone. */
  readonly isInKernel: boolean;
  /** Sends a step, or replaces one that has been sent. */
  put(position: number, step: Step): void;
  /** Tells the kernel of the replacements. */
  flush(): void;
  /** The version that the kernel took, or else the latest; undefined if none was put. */
  step(position: number): Step | undefined;
  hasBegun(position: number): boolean;
  /** Whether the kernel took an earlier version than the latest. */
  wasAmendedLate(position: number): boolean;
  /** Follows a step to its end. `confirm` brings the steps up to date, if the kernel waits for that. */
  follow(
    position: number,
    onPhase: (phase: Phase) => void,
    confirm: () => Promise<void>
  ): Execution;
  /** No further step starts. */
  end(interrupt: boolean): void;
  /** The kernel goes on alone. */
  leave(): void;
  /** Nothing more is wanted of it. */
  close(): void;
}
