// Follows a run that another page began, and left to the kernel.
import type { Kernel } from '@jupyterlab/services';
import type { CellPlace } from '../core/notebook/identity';
import type { StepEnd } from '../core/run/account';
import { resultOf, type CellResult } from '../core/run/verdicts';
import type { Clock } from '../core/util/clock';
import { KernelMonitor } from './monitor';
import type { PlanNote, PlanWord, Receipt, StepNote } from './protocol';
import { Transcript } from './transcript';
import { judgeReceipt, outcomeOf } from './verdict';

export interface EndedStep {
  readonly note: StepNote;
  readonly receipt: Receipt;
}

export interface PlanState {
  readonly id: string;
  readonly outline: readonly CellPlace[];
  readonly start?: PlanNote | null;
  /** By position. */
  readonly results: readonly EndedStep[];
  readonly running: {
    readonly position: number;
    readonly note: StepNote;
    readonly seconds: number;
    readonly limit: number | null;
  } | null;
  readonly hasEnded: boolean;
  /** False once the page that began it has left, or has failed to answer. */
  readonly isAttended: boolean;
}

/** A step's end, by its receipt alone. `keyOf` gives the cell that sent a request. */
export function endOf(
  receipt: Receipt,
  keyOf: (request: string) => string | null = () => null
): Pick<StepEnd, 'outcome' | 'stopCause'> {
  const { limit, stopped } = receipt;
  const verdict = judgeReceipt(receipt, {
    stopped: undefined,
    limit,
    wantsGuard: false
  });
  const transcript = Object.assign(new Transcript(), { receipt });
  const late = receipt.late.map(({ request, ...block }) => ({
    key: keyOf(request),
    block
  }));
  return {
    outcome: { ...outcomeOf(verdict, transcript, 0), late, stuck: false },
    stopCause: stopped === 'stop' ? { kind: 'stopped' } : null
  };
}

/** Null for a cell that had been deleted, or that the run did not come to. `earlier` has the steps before it. */
export function resultOfStep(
  note: StepNote | null,
  receipt: Receipt,
  earlier: readonly EndedStep[] = []
): CellResult | null {
  const { outcome, stopCause } = endOf(receipt);
  return (
    note &&
    resultOf(note, outcome, stopCause, position => {
      const holder = earlier[position];
      const cause = holder && resultOfStep(holder.note, holder.receipt);
      return { ...cause, index: holder?.note.index ?? -1 };
    })
  );
}

/** A kernel whose native code holds the GIL answers only when that lets go, so any call may take long. */
export class PlanFollower {
  /** The latest plan that no page has seen to its end; null if there is none. */
  static async find(
    kernel: Kernel.IKernelConnection,
    clock: Clock
  ): Promise<PlanFollower | null> {
    const monitor = KernelMonitor.of(kernel, clock);
    const state = (await monitor.query('plan')) as PlanState | null;
    return state ? new PlanFollower(monitor, state) : null;
  }

  private constructor(
    private readonly monitor: KernelMonitor,
    public state: PlanState
  ) {}

  /** False once the plan is gone: dismissed by another page, or lost with its kernel. */
  async refresh(): Promise<boolean> {
    const { outline, start, results } = this.state;
    const news = (await this.tell({
      from: results.length
    })) as PlanState | null;
    if (news) {
      this.state = {
        ...news,
        outline,
        start,
        results: [...results, ...news.results]
      };
    }
    return Boolean(news);
  }

  stop(): void {
    void this.tell({ stop: true });
  }

  stopAfterCell(): void {
    void this.tell({ end: true });
  }

  /** For the cell that was running at the last refresh, and no other. */
  setLimit(limit: number | null): void {
    if (this.state.running) {
      void this.tell({ limit, position: this.state.running.position });
    }
  }

  /** Ends the plan, and keeps later pages from finding it. */
  dismiss(): void {
    void this.tell({ dismiss: true });
  }

  private tell(word: PlanWord): Promise<unknown> {
    return this.monitor.query('plan', { plan: this.state.id, ...word });
  }
}
