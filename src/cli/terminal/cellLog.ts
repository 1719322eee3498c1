import { asObject, asStrings } from '../../core/util/json';
import { firstLine } from '../../core/notebook/naming';
import type { Output } from '../../core/notebook/notebook';
import { STREAM_BUDGET } from '../../core/notebook/outputArea';
import type { CellReport } from '../../core/run/report';
import type { Recording } from '../notebook/recording';
import { duration, inline, type Screen } from './screen';

/** More than one cell may print. */
const LARGEST_BACKLOG = 2 * STREAM_BUDGET;

/** An output as a terminal can show it. */
export function visibleText(output: Output): string {
  if (output.output_type === 'stream') {
    return String(output.text);
  }
  if (output.output_type === 'error') {
    const traceback = asStrings(output.traceback).join('\n');
    return `${(traceback || `${output.ename}: ${output.evalue}`).trimEnd()}\n`;
  }
  const data = asObject(output.data);
  const types = Object.keys(data);
  const text = data['text/markdown'] ?? data['text/plain'];
  const image = types.find(type => type.startsWith('image/'));
  const isPlaceholder = /^<IPython\.[\w.]+ object>$/.test(String(text));
  const shown =
    typeof text === 'string' && !isPlaceholder
      ? [text, image && `[${image}]`]
      : [
          types.length &&
            `[${types.filter(t => t !== 'text/plain').join(', ')}]`
        ];
  return `${shown.filter(Boolean).join(' ')}\n`;
}

export interface Verbosity {
  readonly showOutput: boolean;
  /** Names every cell as it starts, and shows output as it comes. */
  readonly verbose?: boolean;
}

/** Prints what becomes of each cell in `exec`. */
export class CellLog {
  private _isDropping = false;
  private _current: string | null = null;
  /** Cells in a row that did not start, all for one reason. */
  private _alike: CellReport[] = [];

  constructor(
    private readonly _screen: Screen,
    private readonly _recording: Recording,
    private readonly _verbosity: Verbosity
  ) {
    if (_verbosity.verbose && _verbosity.showOutput) {
      _recording.onOutput = output => this._live(output);
    }
  }

  onCurrent(key: string | null): void {
    if (key !== null && key !== this._current) {
      this._current = key;
      this.flush();
      if (this._verbosity.verbose) {
        this._heading(key);
      }
    }
  }

  onCell(report: CellReport): void {
    const { index, status, message, seconds, outputs = [] } = report;
    const { showOutput, verbose } = this._verbosity;
    if (!this._recording.results.has(String(index))) {
      if (this._alike[0]?.message !== message) {
        this.flush();
      }
      this._alike.push(report);
      return;
    }
    // The status line says all that the closing output of a stopped cell does.
    const own = outputs.filter(
      ({ evalue, ename }) =>
        !(
          status === 'timed-out' ||
          status === 'kernel-died' ||
          ename === 'Blocked'
        ) || !String(evalue).endsWith(message)
    );
    if (!verbose && showOutput && own.length) {
      this._heading(String(index));
      own.forEach(output => this._screen.write(visibleText(output)));
    }
    if (status !== 'ok') {
      this._status(`cell ${index + 1}`, report);
    } else if (verbose) {
      this._screen.line(
        this._screen.paint('dim', `ok in ${duration(seconds)}`)
      );
    }
  }

  flush(): void {
    const [first, ...others] = this._alike.splice(0);
    if (first) {
      const last = others.at(-1);
      this._status(
        last
          ? `cells ${first.index + 1} to ${last.index + 1}`
          : `cell ${first.index + 1}`,
        first
      );
    }
  }

  /** A cell that clears and prints without end would pile up behind a slow reader. */
  private _live(output: Output): void {
    const { renderQueue } = this._screen;
    const wasDropping = this._isDropping;
    this._isDropping = renderQueue > (wasDropping ? 0 : LARGEST_BACKLOG);
    if (!this._isDropping) {
      this._screen.write(visibleText(output));
    } else if (!wasDropping) {
      this._screen.line(
        '[nbwarden: output not shown here, because it came faster than it was read]'
      );
    }
  }

  private _heading(key: string): void {
    const code = inline(firstLine(this._recording.cell(key)!.source));
    const text = `── cell ${Number(key) + 1}: ${code}`;
    this._screen.line(this._screen.paint('dim', text));
  }

  private _status(where: string, { status, message }: CellReport): void {
    const label = this._screen.status(status, `${where} ${status}`);
    this._screen.line(`${label}: ${message}`);
  }
}
