import { asObject, asObjects, asStrings, type JsonObject } from './json';
import type { Output } from './notebook';
import { StreamText } from './streamText';

/** Characters that one cell may print. */
export const STREAM_BUDGET = 10_000_000;
/** Characters of all that one cell shows, images included. */
const AREA_BUDGET = 100_000_000;
/** So that an endless run of small outputs is cut too. */
const OUTPUT_OVERHEAD = 1000;
/** Room for the note of a kernel that made the cut itself. */
const NOTE_ROOM = 200;

export const CUT_NOTE =
  '\n[nbwarden: output cut here, because this cell showed too much]\n';

type Entry =
  | { readonly stream: string; readonly text: StreamText }
  | { output: Output; readonly displayId?: unknown };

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

function sizeOf(output: Output): number {
  return Object.values(asObject(output.data)).reduce<number>(
    (sum, value) =>
      sum + (typeof value === 'string' ? value : JSON.stringify(value)).length,
    0
  );
}

/** The outputs of a cell or of an Output widget, kept as JupyterLab keeps them. */
export class OutputArea {
  private _entries: Entry[] = [];
  private _printed = 0;
  private _size = 0;
  private _cut = false;
  private _clearNext = false;

  /** False if it was dropped because the area is full. An error never is. */
  add(output: Output, displayId?: unknown): boolean {
    if (this._clearNext) {
      this.clear(false);
    }
    if (output.output_type === 'error') {
      this._entries.push({ output });
      return true;
    }
    if (this._cut) {
      return false;
    }
    if (output.output_type === 'stream') {
      const text = String(output.text);
      const room = STREAM_BUDGET + NOTE_ROOM - this._printed;
      this._print(String(output.name), text.slice(0, room));
      this._cut = text.length > room || this._size > AREA_BUDGET;
    } else if (this._size > AREA_BUDGET) {
      this._cut = true;
    } else {
      this._entries.push({ output, displayId });
      this._size += sizeOf(output) + OUTPUT_OVERHEAD;
    }
    if (this._cut) {
      this._print('stderr', CUT_NOTE);
    }
    return !this._cut;
  }

  clear(wait: boolean): void {
    this._clearNext = wait;
    if (!wait) {
      this._entries = [];
      this._printed = this._size = 0;
      this._cut = false;
    }
  }

  update(displayId: unknown, bundle: JsonObject): void {
    for (const entry of this._entries) {
      if ('output' in entry && entry.displayId === displayId) {
        entry.output = { ...entry.output, ...bundle };
      }
    }
  }

  outputs(): Output[] {
    return this._entries.map(entry =>
      'output' in entry
        ? entry.output
        : { output_type: 'stream', name: entry.stream, text: `${entry.text}` }
    );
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
