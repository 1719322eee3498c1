// Does a piece of work when asked, one pass at a time, and again if it fails.
import pLimit from 'p-limit';
import type { Clock } from '../../core/util/clock';

const RETRY_SECONDS = 3;

export class Repeater {
  isStopped = false;
  private readonly _queue = pLimit(1);
  private _due: { at: number; cancel(): void } | null = null;

  constructor(
    private readonly _clock: Clock,
    private readonly _pass: () => Promise<void>
  ) {}

  /** Unless a pass is due sooner. */
  within(seconds: number): void {
    const at = this._clock.now() + seconds;
    if (!this.isStopped && at < (this._due?.at ?? Infinity)) {
      this._due?.cancel();
      const cancel = this._clock.after(seconds, () => void this.now());
      this._due = { at, cancel };
    }
  }

  /** False if the pass failed. */
  now(): Promise<boolean> {
    return this._queue(async () => {
      this._due?.cancel();
      this._due = null;
      try {
        await (this.isStopped || this._pass());
        return true;
      } catch (error) {
        if (!this.isStopped) {
          console.warn('nbwarden could not read its log of output.', error);
        }
        this.within(RETRY_SECONDS);
        return false;
      }
    });
  }

  stop(): void {
    this.isStopped = true;
    this._due?.cancel();
  }
}
