import { asObject, asStrings, type JsonObject } from '../util/json';
import type { Cell, CellType, Notebook, Output } from './notebook';

function readCell(stored: unknown, index: number): Cell {
  const { id, cell_type: type, source, metadata } = asObject(stored);
  return {
    key: String(index),
    id: typeof id === 'string' ? id : null,
    type: (type === 'code' || type === 'markdown' ? type : 'raw') as CellType,
    source: typeof source === 'string' ? source : asStrings(source).join(''),
    metadata: asObject(metadata)
  };
}

/** A notebook that nobody edits during a run. A cell's key is its index. */
export class StoredNotebook implements Notebook {
  readonly revision = 0;
  private readonly _metadata: JsonObject;
  private readonly _cells: Cell[];
  private readonly _outputs = new Map<string, Output[]>();

  /** `content` is a parsed nbformat 4 document. Its saved outputs are not kept. */
  constructor(
    readonly path: string,
    content: JsonObject
  ) {
    this._metadata = asObject(content.metadata);
    this._cells = Array.isArray(content.cells)
      ? content.cells.map(readCell)
      : [];
  }

  metadata(): JsonObject {
    return this._metadata;
  }

  cells(): readonly Cell[] {
    return this._cells;
  }

  cell(key: string): Cell | undefined {
    return this._cells[Number(key)];
  }

  setCellMetadata(key: string, name: string, value: unknown): void {
    const cell = this._cells[Number(key)];
    const metadata = { ...cell.metadata, [name]: value };
    if (value === undefined) {
      delete metadata[name];
    }
    this._cells[Number(key)] = { ...cell, metadata };
  }

  outputs(key: string): Output[] {
    return this._outputs.get(key) ?? [];
  }

  appendOutput(key: string, output: Output): void {
    this._outputs.set(key, [...this.outputs(key), output]);
  }
}
