// Writes text for people, with colours where they work.
import { ESCAPE, plain } from '../../core/util/escapes';
import type { CellStatus, RunStatus } from '../../core/run/report';
import { CELL_STATUSES } from '../../core/run/statuses';

const COLOURS = { red: 31, green: 32, yellow: 33, bold: 1, dim: 2 };
export type Colour = keyof typeof COLOURS;

const RUN_COLOURS: Record<RunStatus, Colour> = {
  passed: 'green',
  incomplete: 'yellow',
  skipped: 'yellow',
  running: 'red',
  failed: 'red'
};

function colourOf(status: CellStatus | RunStatus): Colour {
  if (status in RUN_COLOURS) {
    return RUN_COLOURS[status as RunStatus];
  }
  const { fails } = CELL_STATUSES[status as CellStatus];
  return fails ? 'red' : status === 'ok' ? 'green' : 'yellow';
}

// eslint-disable-next-line no-control-regex
const COLOUR_ESCAPE = /^\x1b\[[\d;]*m$/;

/** For a title, a path or a line of code within a line of ours. */
export function inline(text: string): string {
  return plain(text).replace(/[\r\n\b]+/g, ' ');
}

export function count(number: number, noun: string): string {
  return `${number} ${noun}${number === 1 ? '' : 's'}`;
}

export function duration(seconds: number): string {
  return seconds < 60
    ? `${seconds.toFixed(1)}s`
    : `${Math.floor(seconds / 60)}m ${Math.floor(seconds % 60)}s`;
}

/** Where text for people goes. */
export class Screen {
  readonly isTerminal: boolean;
  private readonly _colours: boolean;
  private _atLineStart = true;

  constructor(private readonly _stream: NodeJS.WriteStream) {
    const { NO_COLOR, FORCE_COLOR = '0', TERM } = process.env;
    this.isTerminal = Boolean(_stream.isTTY) && TERM !== 'dumb';
    this._colours = !NO_COLOR && (this.isTerminal || FORCE_COLOR !== '0');
  }

  /** With `--json`, standard output holds the report and nothing else. */
  static beside(json: boolean | undefined): Screen {
    return new Screen(json ? process.stderr : process.stdout);
  }

  get width(): number {
    return this._stream.columns || 80;
  }

  /** Characters that the reader has yet to take. */
  get renderQueue(): number {
    return this._stream.writableLength;
  }

  paint(colour: Colour, text: string): string {
    return this._colours ? `\x1b[${COLOURS[colour]}m${text}\x1b[0m` : text;
  }

  status(status: CellStatus | RunStatus, text: string = status): string {
    return this.paint(colourOf(status), text);
  }

  /** Whatever the text holds, it can change nothing on a terminal but the colour. */
  write(text: string): void {
    const safe = text.replace(ESCAPE, found =>
      this._colours && COLOUR_ESCAPE.test(found) ? found : ''
    );
    if (safe) {
      this._stream.write(safe);
      this._atLineStart = safe.endsWith('\n');
    }
  }

  line(text = ''): void {
    this.write(`${this._atLineStart ? '' : '\n'}${text}\n`);
  }

  endLine(): void {
    this.write(this._atLineStart ? '' : '\n');
  }

  /** Replaces the terminal's last line, until the next call. */
  overwrite(text: string): void {
    this._stream.write(`\r\x1b[K\x1b[?7l${text}\x1b[?7h`);
  }
}
