// A notebook that was read from a file, as the engine sees it.
import { asObject, asObjects, asStrings, type JsonObject } from '../util/json';
import { injectedKey, type InjectedCells } from './injected';
import {
  outlineOf,
  type Cell,
  type CellType,
  type Notebook,
  type Output,
  type SavedOutline
} from './notebook';
import { CELL_TYPES } from './notebookText';

function readCell(stored: JsonObject, index: number): Cell {
  const { id, cell_type: type, source, metadata } = stored;
  return {
    key: String(index),
    id: typeof id === 'string' ? id : null,
    type: (type === 'code' || type === 'markdown' ? type : 'raw') as CellType,
    source: typeof source === 'string' ? source : asStrings(source).join(''),
    metadata: asObject(metadata)
  };
}

function withValues(
  cells: readonly Cell[],
  { sources, replaces }: InjectedCells
): Cell[] {
  const after = (index: number): Cell[] => {
    const [key, source] = [injectedKey(Math.max(0, index)), sources.get(index)];
    return source === undefined
      ? []
      : [{ key, id: null, type: 'code', source, metadata: {}, injected: true }];
  };
  return [
    ...after(-1),
    ...cells.flatMap((cell, index) => [
      replaces.includes(index) ? { ...cell, source: '' } : cell,
      ...after(index)
    ])
  ];
}

/** A notebook that nobody edits during a run. A cell's key is its index in the file. */
export class StoredNotebook implements Notebook {
  readonly revision = 0;
  private readonly _metadata: JsonObject;
  private readonly _cells: Cell[];
  private readonly _positions: Map<string, number>;
  private readonly _saved: SavedOutline[];
  readonly unknownCells: { index: number; type: string }[];
  private readonly _outputs = new Map<string, Output[]>();

  /** `content` is a parsed nbformat 4 document. Its saved outputs are not kept. */
  constructor(
    readonly path: string,
    content: JsonObject,
    injected?: InjectedCells
  ) {
    this._metadata = asObject(content.metadata);
    const stored = Array.isArray(content.cells)
      ? content.cells.map(asObject)
      : [];
    const cells = stored.map(readCell);
    this._cells = injected ? withValues(cells, injected) : cells;
    this._positions = new Map(this._cells.map(({ key }, at) => [key, at]));
    this._saved = stored.map(cell => outlineOf(asObjects(cell.outputs)));
    this.unknownCells = stored.flatMap(({ cell_type: type }, index) =>
      CELL_TYPES.includes(String(type))
        ? []
        : { index, type: JSON.stringify(type) }
    );
  }

  savedOutline(key: string): SavedOutline {
    return this._saved[Number(key)] ?? outlineOf([]);
  }

  metadata(): JsonObject {
    return this._metadata;
  }

  cells(): readonly Cell[] {
    return this._cells;
  }

  cell(key: string): Cell | undefined {
    return this._cells[this._position(key)];
  }

  setCellMetadata(key: string, name: string, value: unknown): void {
    const cell = this._cells[this._position(key)];
    const metadata = { ...cell.metadata, [name]: value };
    if (value === undefined) {
      delete metadata[name];
    }
    this._cells[this._position(key)] = { ...cell, metadata };
  }

  outputs(key: string): Output[] {
    return this._outputs.get(key) ?? [];
  }

  appendOutput(key: string, output: Output): void {
    this._outputs.set(key, [...this.outputs(key), output]);
  }

  private _position(key: string): number {
    return this._positions.get(key) ?? -1;
  }
}
