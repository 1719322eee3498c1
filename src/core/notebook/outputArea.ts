// Holds the outputs of one cell within bounds: of too much, the start and the end.
import type { JsonObject } from '../util/json';
import { OUTPUT } from '../util/sharedRules';
import type { Output } from './notebook';
import { StreamText } from './streamText';

/** Characters that one cell may print before the middle is left out. */
export const STREAM_BUDGET = OUTPUT.streamBudget;
/** Characters that are kept from the end of a text that is cut. */
const TEXT_END = OUTPUT.textEnd;
/** A kernel that makes the cut itself sends its notes and the end as well. */
const TEXT_ROOM = STREAM_BUDGET + TEXT_END + 1000;
/** Bytes that the rest of what one cell shows may take in memory. */
const AREA_BUDGET = 100_000_000;
/** So that an endless run of small outputs is cut too. */
const OUTPUT_OVERHEAD = 1000;
/** How often a cell may switch between its streams. */
const MOST_STREAMS = AREA_BUDGET / OUTPUT_OVERHEAD;
/** After a cut, the last errors say how the cell ended. Of other types the last output is kept. */
const ERRORS_AFTER_CUT = 3;

export const CUT_NOTE =
  '\n[nbwarden: output cut here, because this cell showed too much]\n';

interface Shown {
  output: Output;
  size: number;
}

interface Printed {
  readonly stream: string;
  readonly text: StreamText;
}

type Entry = Shown | Printed;

/** One character past Latin-1 makes every character of its string take two bytes. */
function sizeOf(value: unknown): number {
  if (typeof value === 'string') {
    return value.length * (/[\u0100-\uffff]/.test(value) ? 2 : 1);
  }
  let size = 8;
  // A set's iterator also visits what is added on the way, however deep that lies.
  const parts = new Set([value]);
  for (const part of parts) {
    for (const item of Object.values(part ?? {})) {
      if (typeof item === 'object') {
        parts.add(item);
      }
      size += 8 + (typeof item === 'string' ? sizeOf(item) : 0);
    }
  }
  return size;
}

/** The outputs of a cell or of an Output widget, kept as JupyterLab keeps them. */
export class OutputArea {
  private readonly _entries = new Set<Entry>();
  private _last: Entry | undefined;
  private readonly _displays = new Map<unknown, Shown[]>();
  private _printed = 0;
  private _streams = 0;
  private _size = 0;
  /** Once text is cut: its latest pieces, oldest first, and their length. */
  private _textEnd: { pieces: Set<Printed>; length: number } | null = null;
  /** Once rich output is cut: the latest of each type. */
  private _richEnd: Map<string, Shown[]> | null = null;
  private _clearNext = false;

  get isCut(): boolean {
    return this._textEnd !== null || this._richEnd !== null;
  }

  /** False if it came after a cut, so that later output may push it out. */
  add(output: Output, displayId?: unknown): boolean {
    if (this._clearNext) {
      this.clear(false);
    }
    return output.output_type === 'stream'
      ? this._addText(String(output.name), String(output.text))
      : this._addRich(output, displayId);
  }

  clear(wait: boolean): void {
    this._clearNext = wait;
    if (!wait) {
      this._entries.clear();
      this._displays.clear();
      this._last = undefined;
      this._printed = this._streams = this._size = 0;
      this._textEnd = this._richEnd = null;
    }
  }

  update(displayId: unknown, bundle: JsonObject): void {
    const entries = this._displays.get(displayId) ?? [];
    const size = entries.length && sizeOf(bundle);
    for (const entry of entries) {
      // One display that is redrawn in place takes no more room as time goes on.
      if (size > entry.size && this._size - entry.size > AREA_BUDGET) {
        this._cutRich();
      } else {
        this._size += size - entry.size;
        entry.output = { ...entry.output, ...bundle };
        entry.size = size;
      }
    }
  }

  outputs(): Output[] {
    const outputs: Output[] = [];
    for (const entry of this._entries) {
      const last = outputs.at(-1);
      if ('output' in entry) {
        outputs.push(entry.output);
      } else if (last?.output_type === 'stream' && last.name === entry.stream) {
        last.text = `${last.text}${entry.text}`;
      } else {
        outputs.push({
          output_type: 'stream',
          name: entry.stream,
          text: `${entry.text}`
        });
      }
    }
    return outputs;
  }

  private _addRich(output: Output, displayId: unknown): boolean {
    const ends = this._size > AREA_BUDGET ? this._cutRich() : this._richEnd;
    const entry = this._append({ output, size: sizeOf(output) });
    if (ends) {
      const type = output.output_type;
      const latest = [...(ends.get(type) ?? []), entry];
      if (latest.length > (type === 'error' ? ERRORS_AFTER_CUT : 1)) {
        this._entries.delete(latest.shift()!);
      }
      ends.set(type, latest);
      return false;
    }
    this._size += entry.size + OUTPUT_OVERHEAD;
    if (displayId) {
      const namesakes = this._displays.get(displayId) ?? [];
      this._displays.set(displayId, namesakes);
      namesakes.push(entry);
    }
    return true;
  }

  private _cutRich(): Map<string, Shown[]> {
    if (!this._richEnd) {
      this._noteCut();
    }
    return (this._richEnd ??= new Map());
  }

  private _addText(stream: string, text: string): boolean {
    let rest = text;
    if (!this._textEnd) {
      const room = this._streams < MOST_STREAMS ? TEXT_ROOM - this._printed : 0;
      if (room > 0) {
        this._printed += write(this._pieceFor(stream), text.slice(0, room));
      }
      rest = text.slice(room);
      if (!rest) {
        return true;
      }
      this._noteCut();
      this._textEnd = { pieces: new Set(), length: 0 };
    }
    const end = this._textEnd;
    const piece = this._pieceFor(stream, TEXT_END / 10);
    end.pieces.add(piece);
    end.length += write(piece, rest.slice(-TEXT_END));
    for (const oldest of end.pieces) {
      if (
        end.length - oldest.text.length < TEXT_END &&
        end.pieces.size < MOST_STREAMS
      ) {
        break;
      }
      end.length -= oldest.text.length;
      end.pieces.delete(oldest);
      this._entries.delete(oldest);
    }
    return false;
  }

  /** The last entry if this stream's text can go on in it, else a new one. */
  private _pieceFor(stream: string, longest = Infinity): Printed {
    const last = this._last;
    if (
      last &&
      'stream' in last &&
      last.stream === stream &&
      last.text.length < longest
    ) {
      return last;
    }
    this._streams++;
    return this._append({ stream, text: new StreamText() });
  }

  private _noteCut(): void {
    const text = new StreamText();
    text.write(CUT_NOTE);
    this._entries.add({ stream: 'stderr', text });
    this._last = undefined;
  }

  private _append<T extends Entry>(entry: T): T {
    this._entries.add((this._last = entry));
    return entry;
  }
}

/** Returns by how much the text grew. */
function write({ text }: Printed, more: string): number {
  const before = text.length;
  text.write(more);
  return text.length - before;
}
