// Stops a running cell.
import type { Clock } from '../core/util/clock';
import { Alarms } from './alarms';
import type { Prepared } from './preparation';
import type { Amendment, RequestState, StopReason } from './protocol';

/** After an interrupt, until the cell counts as stuck. */
export const STUCK_SECONDS = 5;
/** A kernel that is silent for this long has its GIL held, and needs a real interrupt. */
const ANSWER_SECONDS = 1;

export interface InterruptListener {
  ask(amend: Amendment): void;
  onStopping(): void;
  onStuck(reason: StopReason): void;
}

/** Stops a running cell. It leaves that to the kernel, which cannot miss, wherever it can. */
export class Interrupter {
  /** Why the cell is being stopped, once it is. */
  reason: StopReason | undefined;
  private readonly alarms: Alarms<'interrupt' | 'stuck'>;
  private unanswered: StopReason | undefined;

  constructor(
    private readonly prepared: Prepared,
    clock: Clock,
    private readonly listener: InterruptListener
  ) {
    this.alarms = new Alarms(clock);
  }

  /** For `limit`, a kernel that keeps the time itself is only asked whether it has acted. */
  apply(reason: StopReason): void {
    if (!this.prepared.guardable) {
      this.interrupt(reason);
      return;
    }
    if (reason === 'stop') {
      this.awaitEnd(reason);
    }
    this.unanswered = reason;
    this.listener.ask(reason === 'stop' ? { stop: true } : {});
    this.alarms.ensure('interrupt', ANSWER_SECONDS, () =>
      this.interrupt(reason)
    );
  }

  onAnswer({ stopped }: Extract<RequestState, { state: 'running' }>): void {
    if (stopped) {
      this.awaitEnd(stopped);
    }
    if (stopped || !this.reason) {
      this.relax();
    }
  }

  /** The answer may be behind a backlog of output, and the kernel at someone else's cell by now. */
  onOutput(): void {
    const reason = this.unanswered;
    if (reason && !this.reason) {
      this.alarms.set('interrupt', ANSWER_SECONDS, () =>
        this.interrupt(reason)
      );
    }
  }

  /** Calls off an interrupt that has not been sent yet. */
  relax(): void {
    this.unanswered = undefined;
    this.alarms.clear('interrupt');
  }

  release(): void {
    this.relax();
    this.alarms.clearAll();
  }

  private interrupt(reason: StopReason): void {
    this.unanswered = undefined;
    this.prepared.monitor.interrupt();
    this.awaitEnd(reason);
  }

  private awaitEnd(reason: StopReason): void {
    const first = (this.reason ??= reason);
    this.alarms.ensure('stuck', STUCK_SECONDS, () =>
      this.listener.onStuck(first)
    );
    this.listener.onStopping();
  }
}
