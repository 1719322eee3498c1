/** Too short to notice, and long enough for a dozen quick cells. */
const LONGEST_WAIT_MS = 80;

/**
 * Changes to the page that a run has put off, in order. A frame costs more than
 * a quick cell does, so such cells are drawn several at a time.
 */
export class RenderQueue {
  private readonly _work: (() => void)[] = [];
  private _timer: number | undefined;
  private _since = 0;

  get isEmpty(): boolean {
    return this._timer === undefined;
  }

  add(work: () => void): void {
    this._work.push(work);
    if (this.isEmpty) {
      this._since = performance.now();
      this._timer = window.setTimeout(() => this.flush(), LONGEST_WAIT_MS);
    }
  }

  /** A tab in the background gets its timers late. */
  flushIfDue(): void {
    if (performance.now() - this._since >= LONGEST_WAIT_MS) {
      this.flush();
    }
  }

  flush(): void {
    for (let work; (work = this._work.shift());) {
      try {
        work();
      } catch (error) {
        console.error('nbwarden could not draw a cell.', error);
      }
    }
    clearTimeout(this._timer);
    this._timer = undefined;
  }
}
