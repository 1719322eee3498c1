// Named timers.
import type { Clock } from '../core/util/clock';

/** Timers by name, each set at most once at a time. */
export class Alarms<Name extends string> {
  private readonly cancels = new Map<Name, () => void>();

  constructor(private readonly clock: Clock) {}

  set(name: Name, seconds: number, callback: () => void): void {
    this.clear(name);
    const cancel = this.clock.after(Math.max(seconds, 0), () => {
      this.cancels.delete(name);
      callback();
    });
    this.cancels.set(name, cancel);
  }

  /** Leaves a timer that is already running as it is. */
  ensure(name: Name, seconds: number, callback: () => void): void {
    if (!this.cancels.has(name)) {
      this.set(name, seconds, callback);
    }
  }

  clear(...names: Name[]): void {
    for (const name of names) {
      this.cancels.get(name)?.();
      this.cancels.delete(name);
    }
  }

  clearAll(): void {
    this.clear(...this.cancels.keys());
  }
}
