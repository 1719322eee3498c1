// Applies an edit of one cell to the bytes of a notebook file. Every other byte stays.
import type { CellEdit, SeenCell } from '../kept/document';
import type { NotebookFile } from '../notebook/file';
import { itemsAt, memberAt, type Span } from '../notebook/jsonBytes';
import { Layout, type Change } from '../notebook/jsonLayout';

/** One character inside a JSON string, as it is written. */
const WRITTEN = /\\ud[89ab]..\\ud[c-f]..|\\u....|\\.|[^]/giu;
/** The document is 0, and its list of cells 1. */
const CELL_DEPTH = 2;

const textOf = (bytes: Buffer, { start, end }: Span): string =>
  bytes.toString('utf8', start, end);

const spliced = (bytes: Buffer, { start, end }: Span, text: string): Buffer =>
  Buffer.concat([
    bytes.subarray(0, start),
    Buffer.from(text),
    bytes.subarray(end)
  ]);

const linesOf = (source: string): string[] =>
  source.match(/[^\n]*\n|[^\n]+/g) ?? [];

/** What stands between two items of a list that has some. */
function separatorOf(
  bytes: Buffer,
  list: Span,
  [first, second]: Span[]
): string {
  return second
    ? textOf(bytes, { start: first.end, end: second.start })
    : `,${textOf(bytes, { start: list.start + 1, end: first.start })}`;
}

/** A notebook's list of cells, in its bytes. */
class CellList {
  private readonly _layout: Layout;
  private readonly _list: Span;
  private readonly _cells: Span[];

  constructor(private readonly _bytes: Buffer) {
    const root = _bytes.indexOf('{');
    this._layout = new Layout(_bytes, root);
    this._list = memberAt(_bytes, root, 'cells')!;
    this._cells = itemsAt(_bytes, this._list.start);
  }

  text(index: number): string {
    return textOf(this._bytes, this._cells[index]);
  }

  print(cell: object): string {
    return printed(this._layout.set(cell), undefined, CELL_DEPTH);
  }

  /** The text becomes the cell at this index. */
  with(index: number, text: string): Buffer {
    const { _bytes: bytes, _list: list, _cells: cells } = this;
    if (!cells.length) {
      const frame = printed(this._layout.set([0]), undefined, CELL_DEPTH - 1);
      return spliced(
        bytes,
        list,
        frame.replace('0', () => text)
      );
    }
    const separator = separatorOf(bytes, list, cells);
    const at = index ? cells[index - 1].end : cells[0].start;
    return spliced(
      bytes,
      { start: at, end: at },
      index ? separator + text : text + separator
    );
  }

  without(index: number): Buffer {
    const { _bytes: bytes, _cells: cells } = this;
    if (cells.length === 1) {
      return spliced(bytes, this._list, '[]');
    }
    const gone = index
      ? { start: cells[index - 1].end, end: cells[index].end }
      : { start: cells[0].start, end: cells[1].start };
    return spliced(bytes, gone, '');
  }

  withSource(cell: SeenCell, source: string): Buffer {
    const { _bytes: bytes, _layout: layout } = this;
    const span = this._cells[cell.index];
    const old = memberAt(bytes, span.start, 'source');
    if (!old || !cell.source || !source) {
      const isString = old && textOf(bytes, old).startsWith('"');
      const value = layout.set(isString ? source : linesOf(source));
      return old
        ? spliced(bytes, old, printed(value, old, CELL_DEPTH + 1))
        : spliced(
            bytes,
            span,
            printed(layout.edit(new Map([['source', value]])), span, CELL_DEPTH)
          );
    }
    const isList = textOf(bytes, old).startsWith('[');
    const items = isList ? itemsAt(bytes, old.start) : [old];
    const gap = isList ? `"${separatorOf(bytes, old, items)}"` : '';
    const inside = { start: items[0].start + 1, end: items.at(-1)!.end - 1 };
    const strings = items.map((item, at) => ({
      text: textOf(bytes, item).slice(1, -1),
      gap:
        items[at + 1] &&
        textOf(bytes, { start: item.end - 1, end: items[at + 1].start + 1 })
    }));
    return spliced(bytes, inside, rewritten(strings, source, gap));
  }
}

function printed(change: Change, old: Span | undefined, depth: number): string {
  return [...change(old, depth)!].join('');
}

/**
 * The insides of JSON strings that spell a new source, with `gap` after each new line.
 * Characters before and after the change keep their escapes and their breaks.
 */
function rewritten(
  strings: readonly { text: string; gap?: string }[],
  source: string,
  gap: string
): string {
  const gapAfter = (character: string): string =>
    character === '\n' ? gap : '';
  const old = strings.flatMap(({ text, gap: own }) =>
    (text.match(WRITTEN) ?? []).map((written, at, all) => {
      const character: string = JSON.parse(`"${written}"`);
      const after = at === all.length - 1 ? (own ?? gapAfter(character)) : '';
      return { written, character, after };
    })
  );
  const fresh = [...source].map(character => ({
    written: JSON.stringify(character).slice(1, -1),
    character,
    after: gapAfter(character)
  }));
  const shortest = Math.min(old.length, fresh.length);
  let head = 0;
  for (
    ;
    head < shortest && old[head].character === fresh[head].character;
    head++
  ) {
    fresh[head] = old[head];
  }
  for (
    let tail = 1;
    tail <= shortest - head &&
    old.at(-tail)!.character === fresh.at(-tail)!.character;
    tail++
  ) {
    fresh[fresh.length - tail] = old.at(-tail)!;
  }
  return fresh
    .map(({ written, after }, at) =>
      at < fresh.length - 1 ? written + after : written
    )
    .join('');
}

/** Where a cell that is put after this one comes to lie. */
const indexAfter = (cell: SeenCell | null): number =>
  cell ? cell.index + 1 : 0;

/** The edit's cells are those of this very file. */
export function editedBytes(
  { bytes, content }: NotebookFile,
  edit: CellEdit
): Buffer {
  const list = new CellList(bytes);
  switch (edit.kind) {
    case 'replace':
      return list.withSource(edit.cell, edit.source);
    case 'delete':
      return list.without(edit.cell.index);
    case 'insert': {
      const cell = {
        cell_type: edit.type,
        metadata: {},
        source: linesOf(edit.source),
        // Before format 4.5, an id makes a notebook invalid.
        ...(Number(content.nbformat_minor) >= 5 && { id: edit.id }),
        ...(edit.type === 'code' && { execution_count: null, outputs: [] })
      };
      return list.with(indexAfter(edit.after), list.print(cell));
    }
    case 'move': {
      const from = edit.cell.index;
      const to = indexAfter(edit.after);
      return new CellList(list.without(from)).with(
        to > from ? to - 1 : to,
        list.text(from)
      );
    }
  }
}
