// Counts seconds, and can pause.
import type { Clock } from '../core/util/clock';

export class Stopwatch {
  private counted = 0;
  private since: number | undefined;

  constructor(private readonly clock: Clock) {}

  get seconds(): number {
    const { counted, since } = this;
    return since === undefined ? counted : counted + this.now() - since;
  }

  set seconds(value: number) {
    this.counted = value;
    if (this.since !== undefined) {
      this.since = this.now();
    }
  }

  start(): void {
    this.since ??= this.now();
  }

  pause(): void {
    this.counted = this.seconds;
    this.since = undefined;
  }

  private now(): number {
    return this.clock.awake?.() ?? this.clock.now();
  }
}
