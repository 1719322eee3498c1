// Tells which cell is which from one version of a notebook file to the next.
import type {
  Cell,
  Notebook,
  Output,
  SavedOutline
} from '../../core/notebook/notebook';
import type { JsonObject } from '../../core/util/json';
import type { Recording } from '../notebook/recording';

/** Gives each cell a key that outlasts edits, moves and insertions, with or without ids. */
export class CellKeys {
  private _known: readonly Cell[] = [];
  private _count = 0;

  /** The cells of the newest version, under those keys. */
  track(cells: readonly Cell[]): Cell[] {
    const known = this._known;
    const free = new Set(known.keys());
    const earlier: (number | undefined)[] = [];
    const pairBy = (feature: (cell: Cell) => string | null): void => {
      const waiting = new Map<string | null, number[]>();
      for (const at of [...free].reverse()) {
        const value = feature(known[at]);
        waiting
          .set(value, waiting.get(value) ?? [])
          .get(value)!
          .push(at);
      }
      waiting.delete(null);
      cells.forEach((cell, at) =>
        free.delete((earlier[at] ??= waiting.get(feature(cell))?.pop()) ?? -1)
      );
    };
    pairBy(cell => cell.id);
    pairBy(cell => cell.source);
    // An edited cell without an id is known by the cell above it.
    cells.forEach((cell, at) => {
      const next = at ? (earlier[at - 1] ?? NaN) + 1 : 0;
      if (
        earlier[at] === undefined &&
        !(cell.id && known[next]?.id) &&
        free.delete(next)
      ) {
        earlier[at] = next;
      }
    });
    this._known = cells.map((cell, at) => ({
      ...cell,
      key: known[earlier[at] ?? -1]?.key ?? `cell-${++this._count}`
    }));
    return [...this._known];
  }
}

/** A recording as the engine sees it, under the keys of `CellKeys`. */
export class KeyedNotebook implements Notebook {
  readonly revision = 0;
  private readonly _cells: Cell[];
  private readonly _indexes: Map<string, number>;

  constructor(
    readonly recording: Recording,
    keys: CellKeys
  ) {
    this._cells = keys.track(recording.cells());
    this._indexes = new Map(this._cells.map(({ key }, at) => [key, at]));
  }

  get path(): string {
    return this.recording.path;
  }

  get unknownCells(): Notebook['unknownCells'] {
    return this.recording.unknownCells;
  }

  readonly storedKey = (key: string): string =>
    this.recording.cells()[this._indexes.get(key)!].key;

  metadata(): JsonObject {
    return this.recording.metadata();
  }

  cells(): readonly Cell[] {
    return this._cells;
  }

  cell(key: string): Cell | undefined {
    return this._cells[this._indexes.get(key) ?? -1];
  }

  setCellMetadata(key: string, name: string, value: unknown): void {
    const stored = this.storedKey(key);
    this.recording.setCellMetadata(stored, name, value);
    this._cells[this._indexes.get(key)!] = {
      ...this.recording.cell(stored)!,
      key
    };
  }

  savedOutline(key: string): SavedOutline {
    return this.recording.savedOutline(this.storedKey(key));
  }

  outputs(key: string): Output[] {
    return this.recording.outputs(this.storedKey(key));
  }

  appendOutput(key: string, output: Output): void {
    this.recording.appendOutput(this.storedKey(key), output);
  }
}
