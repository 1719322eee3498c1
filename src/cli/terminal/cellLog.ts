// Prints the output and the outcome of each cell that `exec` runs.
import { asObject, asStrings } from '../../core/util/json';
import { firstLine } from '../../core/notebook/naming';
import type { Output } from '../../core/notebook/notebook';
import { STREAM_BUDGET } from '../../core/notebook/outputArea';
import type { CellReport } from '../../core/run/report';
import { closingOutput } from '../../core/run/verdicts';
import { describeUsage, isSlowOrLarge } from '../../core/run/usage';
import { ENGLISH } from '../../core/util/translator';
import type { Recording } from '../notebook/recording';
import { detailsOf } from '../reports/problems';
import { resultLine } from './results';
import { duration, inline, type Screen } from './screen';

/** More than one cell may print. */
const LARGEST_BACKLOG = 2 * STREAM_BUDGET;
const MOST_CELLS_NAMED = 8;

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
  /** Cells that did not start, and are yet to be printed. */
  private readonly _withheld: CellReport[] = [];
  /** A block that comes after its cell has that cell reported again. */
  private readonly _reported = new Set<number>();

  constructor(
    private readonly _screen: Screen,
    private readonly _recording: Recording,
    private readonly _verbosity: Verbosity
  ) {
    if (_verbosity.verbose && _verbosity.showOutput) {
      _recording.onOutput = output => this._live(output);
    }
  }

  /** `cause` says why the cell runs, if nobody chose it. */
  onCurrent(key: string | null, cause?: string): void {
    if (key !== null && key !== this._current) {
      this._current = key;
      this.flush();
      if (this._verbosity.verbose) {
        this._heading(key);
        if (cause) {
          this._screen.line(this._screen.paint('dim', inline(`why: ${cause}`)));
        }
      }
    }
  }

  onCell(report: CellReport): void {
    const { index, status, message, seconds, outputs = [] } = report;
    const { showOutput, verbose } = this._verbosity;
    if (!this._recording.results.has(String(index))) {
      this._withheld.push(report);
      return;
    }
    const isFirst = !this._reported.has(index);
    this._reported.add(index);
    this.flush();
    // The status line says all that the closing output of a stopped cell does.
    const closing = closingOutput(report, () => []);
    const own = outputs.filter(
      ({ evalue, ename }) =>
        !closing || ename !== closing.ename || !String(evalue).endsWith(message)
    );
    if (isFirst && !verbose && showOutput && own.length) {
      this._heading(String(index));
      own.forEach(output => this._screen.write(visibleText(output)));
    }
    const result = resultLine(report);
    if (status !== 'ok') {
      this._status(`cell ${index + 1}`, report);
    } else if (result) {
      this._screen.line(
        this._screen.paint('dim', `cell ${index + 1} ${result}`)
      );
    } else if (isSlowOrLarge(report)) {
      const text = `cell ${index + 1} ok in ${describeUsage(ENGLISH, report)}`;
      this._screen.line(this._screen.paint('dim', text));
    } else if (verbose) {
      this._screen.line(
        this._screen.paint('dim', `ok in ${duration(seconds)}`)
      );
    }
  }

  /** Prints the cells that did not start. Those in a row that have one reason share a line. */
  flush(): void {
    const cells = this._withheld.splice(0);
    let first = 0;
    cells.forEach((last, at) => {
      if (cells[at + 1]?.message !== last.message) {
        const from = cells[first].index + 1;
        this._status(
          at > first ? `cells ${from} to ${last.index + 1}` : `cell ${from}`,
          last
        );
        first = at + 1;
      }
    });
  }

  /** In place of `flush`, for a run that was refused: the first cell's reason and remedy, then the others' numbers. */
  flushRefusal(): void {
    const [first, ...others] = this._withheld
      .splice(0)
      .filter(cell => cell.status === 'refused');
    if (first) {
      this._status(`cell ${first.index + 1}`, first);
    }
    if (others.length) {
      const numbers = others
        .slice(0, MOST_CELLS_NAMED)
        .map(cell => cell.index + 1);
      const more = others.length - numbers.length;
      this._screen.line(
        `Also refused: ${others.length > 1 ? 'cells' : 'cell'} ${numbers.join(', ')}${more ? ` and ${more} more` : ''}`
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

  private _status(where: string, report: CellReport): void {
    const { status, message } = report;
    const label = this._screen.status(status, `${where} ${status}`);
    this._screen.line(`${label}: ${message}`);
    detailsOf(report).forEach(line => this._screen.line(`  ${inline(line)}`));
  }
}
