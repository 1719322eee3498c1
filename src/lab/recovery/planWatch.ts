// Asks a kernel about the run that it holds. It never waits for an answer, which native code can put off for long.
import type { Kernel } from '@jupyterlab/services';
import { PlanFollower } from '../../kernel/follow';
import { KernelMonitor } from '../../kernel/monitor';
import type { LiveKernel } from './followedRun';
import type { RecoveryHost } from './host';

/** After this, a question may have been lost. */
const ASK_AGAIN_SECONDS = 3;
/** Longer than a kernel waits between two steps for a page that has gone. */
const STANDSTILL_SECONDS = 8;

export class PlanWatch {
  follower: PlanFollower | null = null;
  private _hasAnswered = false;
  private _askedAt = -Infinity;
  /** Since when the plan has been between the same two steps. */
  private _standstill: { steps: number; since: number } | null = null;
  private _session: string | undefined;
  /** The plans that this process has told of. */
  private readonly _seen = new Set<string>();
  private _waiters: (() => void)[] = [];
  private _restarts = 0;

  constructor(
    private readonly _kernel: Kernel.IKernelConnection,
    private readonly _host: RecoveryHost,
    private readonly _onNews: () => void
  ) {
    _kernel.anyMessage.connect((_, { msg, direction }) => {
      if (direction === 'recv' && msg.channel === 'control') {
        const { session } = msg.header;
        if (this._session !== undefined && session !== this._session) {
          this._seen.clear();
        }
        this._session = session;
      }
    });
  }

  get kernelId(): string {
    return this._kernel.id;
  }

  /** Whether the kernel has said if it holds a run. */
  get hasSettled(): boolean {
    return this._hasAnswered || !this._host.mayHavePlan;
  }

  /** Resolves once the kernel has said what it holds now. */
  look(): Promise<void> {
    if (!this._host.mayHavePlan || this._kernel.status === 'dead') {
      return Promise.resolve();
    }
    return new Promise(resolve => {
      this._waiters.push(resolve);
      this._askedAt = -Infinity;
      this.poll(true);
    });
  }

  /** Makes the next `poll` ask. */
  forget(): void {
    this._hasAnswered = false;
    this._askedAt = -Infinity;
  }

  poll(isFollowing: boolean): void {
    const isWanted = isFollowing || !this.hasSettled || this._waiters.length;
    if (
      isWanted &&
      this._kernel.connectionStatus === 'connected' &&
      this._host.clock.now() - this._askedAt > ASK_AGAIN_SECONDS
    ) {
      this._ask();
    }
  }

  onRestart(): void {
    this._restarts++;
    this._seen.clear();
    this.follower = null;
    this._settle();
  }

  dismiss(): void {
    this.follower?.dismiss();
    this.follower = null;
  }

  /** Null unless the present process has told of this plan. */
  kernelOf(plan: string): LiveKernel | null {
    return this._seen.has(plan)
      ? { id: this._kernel.id, session: this._session }
      : null;
  }

  /** By the kernel's word alone. */
  isOver(plan: string): boolean {
    const state = this.follower?.state;
    if (state?.id !== plan) {
      return this.hasSettled;
    }
    const { hasEnded, isAttended, results, outline } = state;
    const stillFor =
      this._host.clock.now() - (this._standstill?.since ?? Infinity);
    return (
      (hasEnded && (!isAttended || results.length === outline.length)) ||
      stillFor > STANDSTILL_SECONDS
    );
  }

  private _ask(): void {
    const { _kernel: kernel, _restarts: restarts, follower } = this;
    const { clock } = this._host;
    this._askedAt = clock.now();
    const ask = async (): Promise<PlanFollower | null> =>
      (await follower?.refresh()) ? follower : PlanFollower.find(kernel, clock);
    void ask().then(found => {
      if (restarts !== this._restarts) {
        return;
      }
      const isNews = found?.state.id !== this.follower?.state.id;
      this.follower = found;
      if (found) {
        this._take(found);
      }
      this._settle();
      if (isNews) {
        this._onNews();
      }
    });
  }

  private _take({ state }: PlanFollower): void {
    const { clock } = this._host;
    const steps = state.results.length;
    const isBusy =
      state.running ||
      (!state.hasEnded && KernelMonitor.of(this._kernel, clock).isBusyBeside());
    this._seen.add(state.id);
    if (isBusy) {
      this._standstill = null;
    } else if (this._standstill?.steps !== steps) {
      this._standstill = { steps, since: clock.now() };
    }
  }

  private _settle(): void {
    this._hasAnswered = true;
    this._askedAt = -Infinity;
    this._waiters.splice(0).forEach(resolve => resolve());
  }
}
