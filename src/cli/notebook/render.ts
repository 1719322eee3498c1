// Makes the bytes of a notebook file that holds a run's results.
import { isDeepStrictEqual } from 'node:util';
import {
  asObject,
  asObjects,
  isObject,
  type JsonObject
} from '../../core/util/json';
import type { Output } from '../../core/notebook/notebook';
import { INJECTED_TAG, type Injection, type NotebookFile } from './file';
import { itemsAt, memberAt, parseExact, type Span } from './jsonBytes';
import { Layout, PIECE_LENGTH, type Change, type Pieces } from './jsonLayout';
import type { Recording, Result } from './recording';
import {
  holdsPassword,
  modelsShownBy,
  WIDGET_STATE,
  withoutPasswords
} from './widgets';

/** By the key of each cell. */
export type Results = ReadonlyMap<string, Result>;

/** Python's `splitlines`, with which Jupyter breaks up text in a file. */
// eslint-disable-next-line no-control-regex
const LINE_END = /\r\n?|[\n\v\f\x1c-\x1e\x85\u2028\u2029]/g;
const SPLIT_TYPES = /^(text\/|image\/svg\+xml$|application\/javascript$)/;

/** One at a time: a list of millions of short lines would take gigabytes. */
function* lines(text: string): Iterable<string> {
  let start = 0;
  for (const match of text.matchAll(LINE_END)) {
    yield text.slice(start, (start = match.index + match[0].length));
  }
  if (start < text.length) {
    yield text.slice(start);
  }
}

function onDisk(output: Output): Output {
  if (output.output_type === 'stream') {
    return { ...output, text: lines(String(output.text)) };
  }
  if (!isObject(output.data)) {
    return output;
  }
  const data = Object.entries(output.data).map(([type, value]) => [
    type,
    typeof value === 'string' && SPLIT_TYPES.test(type) ? lines(value) : value
  ]);
  return { ...output, data: Object.fromEntries(data) };
}

const rootOf = (bytes: Buffer): number => bytes.indexOf('{');

export function cellSpans(bytes: Buffer): Span[] {
  return itemsAt(bytes, memberAt(bytes, rootOf(bytes), 'cells')!.start);
}

/** What a cell shows if it does not run. Output from other values of the parameters is dropped. */
export function savedOutputs(file: NotebookFile, index: number): unknown[] {
  const { outputs } = asObject((file.content.cells as unknown[])[index]);
  return Array.isArray(outputs) && !file.injection ? outputs : [];
}

/** The bytes of a span, with these parts of it replaced. */
function* splice(
  bytes: Buffer,
  { start, end }: Span,
  edits: Iterable<readonly [Span, Pieces]>
): Pieces {
  let copied = start;
  for (const [span, pieces] of edits) {
    yield bytes.subarray(copied, span.start);
    yield* pieces;
    copied = span.end;
  }
  yield bytes.subarray(copied, end);
}

/** Few enough pieces that each is worth a write. */
function* gathered(pieces: Pieces): Iterable<Buffer> {
  let waiting: Buffer[] = [];
  let length = 0;
  for (const piece of pieces) {
    const bytes = typeof piece === 'string' ? Buffer.from(piece) : piece;
    if (length + bytes.length > PIECE_LENGTH) {
      yield waiting.length === 1 ? waiting[0] : Buffer.concat(waiting);
      waiting = [];
      length = 0;
    }
    waiting.push(bytes);
    length += bytes.length;
  }
  yield Buffer.concat(waiting);
}

/** The least change that turns one value into the other; null if they are equal. */
function difference(
  layout: Layout,
  before: unknown,
  after: unknown
): Change | null {
  if (!isObject(before) || !isObject(after)) {
    return isDeepStrictEqual(before, after) ? null : layout.set(after);
  }
  const changes = new Map<string, Change>();
  for (const key of Object.keys({ ...before, ...after })) {
    const change = difference(layout, before[key], after[key]);
    if (change) {
      changes.set(key, change);
    }
  }
  return changes.size ? layout.edit(changes) : null;
}

function cellChange(
  layout: Layout,
  recording: Recording,
  key: string,
  result: Result | undefined
): Change {
  const changes = new Map([
    ['execution_count', layout.set(result?.executionCount ?? null)],
    ['outputs', layout.set(result?.area.outputs().map(onDisk) ?? [])]
  ]);
  const stored = (recording.file.content.cells as JsonObject[])[Number(key)];
  const metadata = difference(
    layout,
    asObject(stored.metadata),
    recording.cell(key)!.metadata
  );
  return layout.edit(metadata ? changes.set('metadata', metadata) : changes);
}

/** Those of the cells that an earlier run injected, then new ones. */
function* injectedIds(
  { content }: NotebookFile,
  { replaces }: Injection
): Generator<unknown, never> {
  const ids = asObjects(content.cells).map(cell => cell.id);
  const taken = new Set(ids.filter((_, at) => !replaces.includes(at)));
  for (let count = 0; ; count++) {
    let id = ids[replaces[count]] ?? INJECTED_TAG;
    while (taken.has(id)) {
      id = `${id}-1`;
    }
    taken.add(id);
    yield id;
  }
}

function injectedCell(
  { content }: NotebookFile,
  source: string,
  id: unknown,
  result: Result | undefined
): JsonObject {
  return {
    cell_type: 'code',
    execution_count: result?.executionCount ?? null,
    ...(Number(content.nbformat_minor) >= 5 && { id }),
    metadata: { tags: [INJECTED_TAG] },
    outputs: result?.area.outputs().map(onDisk) ?? [],
    source: lines(source)
  };
}

/** The cells of a run with parameters: its own injected ones, and no output but its own. */
function* cellsWithValues(
  layout: Layout,
  recording: Recording,
  results: Results,
  depth: number
): Iterable<Pieces> {
  const { file } = recording;
  const spans = cellSpans(file.bytes);
  const ids = injectedIds(file, file.injection!);
  for (const { key, type, source, injected } of recording.cells()) {
    const [span, result] = [spans[Number(key)], results.get(key)];
    if (injected) {
      const cell = injectedCell(file, source, ids.next().value, result);
      yield layout.set(cell)(undefined, depth)!;
    } else if (type !== 'code') {
      yield [file.bytes.subarray(span.start, span.end)];
    } else if (!file.injection!.replaces.includes(Number(key))) {
      yield cellChange(layout, recording, key, result)(span, depth)!;
    }
  }
}

/** The widgets of this run, beside the saved ones that cells which did not run still show. */
function widgetChange(
  layout: Layout,
  recording: Recording,
  results: Results
): Change | null {
  const { file, widgets } = recording;
  const models = widgets.saved();
  const stored = asObject(asObject(recording.metadata().widgets)[WIDGET_STATE]);
  if (
    !Object.keys(models).length &&
    !Object.values(asObject(stored.state)).some(
      model => file.injection || holdsPassword(model)
    )
  ) {
    return null;
  }
  const untouched = recording
    .cells()
    .flatMap(({ key }, at) => (results.has(key) ? [] : savedOutputs(file, at)));
  const state: Change = (old, depth) => {
    const saved = asObject(asObject(old && parseExact(file.bytes, old)).state);
    return layout.set({
      state: withoutPasswords({
        ...modelsShownBy(untouched, saved),
        ...models
      }),
      version_major: 2,
      version_minor: 0
    })(old, depth);
  };
  return layout.edit(new Map([[WIDGET_STATE, state]]));
}

/** The file with these results in it. Every other byte is as it was. */
export function render(
  recording: Recording,
  results: Results
): Iterable<Buffer> {
  const { bytes, injection } = recording.file;
  const root = { start: rootOf(bytes), end: bytes.lastIndexOf('}') + 1 };
  const layout = new Layout(bytes, root.start);
  // One at a time, so that a comparison can stop at the first cell that differs.
  function* cellEdits(list: Span, depth: number): Iterable<[Span, Pieces]> {
    for (const [index, span] of itemsAt(bytes, list.start).entries()) {
      const result = results.get(String(index));
      if (result) {
        const change = cellChange(layout, recording, result.key, result);
        yield [span, change(span, depth + 1)!];
      }
    }
  }
  const cells: Change = (old, depth) =>
    injection
      ? layout.list(
          cellsWithValues(layout, recording, results, depth + 1),
          depth
        )
      : splice(bytes, old!, cellEdits(old!, depth));
  const changes = new Map([['cells', cells]]);
  const widgets = widgetChange(layout, recording, results);
  const metadata = new Map(widgets ? [['widgets', widgets]] : []);
  if (injection) {
    const values = new Map([['parameters', layout.set(injection.values)]]);
    metadata.set('papermill', layout.edit(values));
  }
  const document = layout.edit(
    metadata.size ? changes.set('metadata', layout.edit(metadata)) : changes
  );
  const whole = { start: 0, end: bytes.length };
  return gathered(splice(bytes, whole, [[root, document(root, 0)!]]));
}
