import { asObject, asObjects, asStrings, type JsonObject } from '../util/json';
import type { Output } from './notebook';
import { StreamText } from './streamText';

/** Characters that one cell may print. */
export const STREAM_BUDGET = 10_000_000;
/** Bytes that the rest of what one cell shows may take in memory. */
const AREA_BUDGET = 100_000_000;
/** So that an endless run of small outputs is cut too. */
const OUTPUT_OVERHEAD = 1000;
/** Of the errors after a cut, the last ones say how the cell ended. */
const ERRORS_AFTER_CUT = 3;
/** Room for the note of a kernel that made the cut itself. */
const NOTE_ROOM = 200;

export const CUT_NOTE =
  '\n[nbwarden: output cut here, because this cell showed too much]\n';

interface Shown {
  output: Output;
  size: number;
}

type Entry = Shown | { readonly stream: string; readonly text: StreamText };

export const bundleOf = ({ data, metadata }: JsonObject): JsonObject => ({
  data: asObject(data),
  metadata: asObject(metadata)
});

/** With the fields of the notebook format and no others. */
export function outputOf(type: string, content: JsonObject): Output | null {
  switch (type) {
    case 'stream':
      return { output_type: type, name: content.name, text: content.text };
    case 'display_data':
      return { output_type: type, ...bundleOf(content) };
    case 'execute_result':
      return {
        output_type: type,
        ...bundleOf(content),
        execution_count: content.execution_count ?? null
      };
    case 'error':
      return {
        output_type: type,
        ename: String(content.ename ?? ''),
        evalue: String(content.evalue ?? ''),
        traceback: asStrings(content.traceback)
      };
    default:
      return null;
  }
}

/** `len?` answers in the reply, and JupyterLab shows that as an output. */
export function pageOf({ payload }: JsonObject): Output | null {
  const page = asObjects(payload).find(({ source }) => source === 'page');
  return page ? outputOf('display_data', page) : null;
}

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
  private _entries: Entry[] = [];
  private readonly _displays = new Map<unknown, Shown[]>();
  private _printed = 0;
  private _size = 0;
  /** Null until the area is cut. */
  private _lateErrors: Output[] | null = null;
  private _clearNext = false;

  /** False if it was dropped because the area is full. The last errors never are. */
  add(output: Output, displayId?: unknown): boolean {
    if (this._clearNext) {
      this.clear(false);
    }
    if (this._size > AREA_BUDGET) {
      this._cut();
    }
    if (this._lateErrors) {
      if (output.output_type !== 'error') {
        return false;
      }
      this._lateErrors = [...this._lateErrors, output].slice(-ERRORS_AFTER_CUT);
    } else if (output.output_type === 'stream') {
      const text = String(output.text);
      const room = STREAM_BUDGET + NOTE_ROOM - this._printed;
      this._print(String(output.name), text.slice(0, room));
      if (text.length > room) {
        this._cut();
        return false;
      }
    } else {
      this._show(output, displayId);
    }
    return true;
  }

  clear(wait: boolean): void {
    this._clearNext = wait;
    if (!wait) {
      this._entries = [];
      this._displays.clear();
      this._printed = this._size = 0;
      this._lateErrors = null;
    }
  }

  update(displayId: unknown, bundle: JsonObject): void {
    const entries = this._displays.get(displayId) ?? [];
    const size = entries.length && sizeOf(bundle);
    for (const entry of entries) {
      // One display that is redrawn in place takes no more room as time goes on.
      if (size > entry.size && this._size - entry.size > AREA_BUDGET) {
        this._cut();
      } else {
        this._size += size - entry.size;
        entry.output = { ...entry.output, ...bundle };
        entry.size = size;
      }
    }
  }

  outputs(): Output[] {
    const kept = this._entries.map(entry =>
      'output' in entry
        ? entry.output
        : { output_type: 'stream', name: entry.stream, text: `${entry.text}` }
    );
    return kept.concat(this._lateErrors ?? []);
  }

  private _cut(): void {
    if (!this._lateErrors) {
      this._lateErrors = [];
      this._print('stderr', CUT_NOTE);
    }
  }

  private _show(output: Output, displayId: unknown): void {
    const entry = { output, size: sizeOf(output) };
    this._entries.push(entry);
    this._size += entry.size + OUTPUT_OVERHEAD;
    if (displayId) {
      const namesakes = this._displays.get(displayId) ?? [];
      this._displays.set(displayId, namesakes);
      namesakes.push(entry);
    }
  }

  private _print(stream: string, text: string): void {
    let last = this._entries.at(-1);
    if (!last || !('stream' in last) || last.stream !== stream) {
      last = { stream, text: new StreamText() };
      this._entries.push(last);
      this._size += OUTPUT_OVERHEAD;
    }
    const before = last.text.length;
    last.text.write(text);
    this._printed += last.text.length - before;
  }
}
