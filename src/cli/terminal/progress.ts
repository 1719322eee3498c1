// Shows how far `verify` has come.
import type { NotebookReport } from '../../core/run/report';
import { duration, inline, type Screen } from './screen';

const BAR_WIDTH = 20;
const REDRAW_MS = 200;

/** A line for each notebook as it finishes; on a terminal, a bar below them. */
export class VerifyProgress {
  private readonly _running = new Map<string, string>();
  private readonly _timer: NodeJS.Timeout | undefined;
  private readonly _startedAt = performance.now();
  private _done = 0;

  constructor(
    private readonly _screen: Screen,
    private readonly _total: number,
    hasBar = true
  ) {
    if (_screen.isTerminal && hasBar) {
      this._timer = setInterval(() => this._draw(), REDRAW_MS).unref();
    }
  }

  get seconds(): number {
    return (performance.now() - this._startedAt) / 1000;
  }

  running(path: string, detail = ''): void {
    this._running.set(path, detail);
  }

  finished({ path, status, seconds, cached, flaky }: NotebookReport): void {
    const { _screen: screen, _total: total } = this;
    this._running.delete(path);
    this._erase();
    screen.line(
      `[${++this._done}/${total}] ${flaky ? screen.paint('yellow', 'flaky') : screen.status(status)} ${inline(path)} ${screen.paint('dim', `(${cached ? 'cached' : duration(seconds)})`)}`
    );
    this._draw();
  }

  end(): void {
    clearInterval(this._timer);
    this._erase();
  }

  private _erase(): void {
    if (this._timer) {
      this._screen.overwrite('');
    }
  }

  private _draw(): void {
    if (this._timer) {
      const filled = Math.floor((BAR_WIDTH * this._done) / this._total);
      const bar = '█'.repeat(filled).padEnd(BAR_WIDTH, '░');
      const names = [...this._running]
        .map(([path, detail]) => inline(path.split('/').at(-1)!) + detail)
        .join(', ');
      this._screen.overwrite(
        `${bar} ${this._done}/${this._total} ${duration(this.seconds)}  ${names}`.slice(
          0,
          this._screen.width - 1
        )
      );
    }
  }
}
