// Tells which cell is which from one version of a notebook file to the next.
import { CellFinder, type CellPlace } from '../../core/notebook/identity';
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
  private _known: readonly { key: string; place: CellPlace }[] = [];
  private _count = 0;

  /** The cells of the newest version, under those keys. */
  track(cells: readonly Cell[]): Cell[] {
    // The keys that a file's reader gives are positions, which say nothing here.
    const nameless = cells.map(cell => ({ ...cell, key: '' }));
    const finder = new CellFinder(nameless);
    const found = finder.find(
      this._known.map(({ place }) => place),
      true
    );
    const keys = new Map(found.map((cell, at) => [cell, this._known[at].key]));
    this._known = nameless.map((cell, at) => ({
      key: keys.get(cell) ?? `cell-${++this._count}`,
      place: finder.placeAt(at)
    }));
    return cells.map((cell, at) => ({ ...cell, key: this._known[at].key }));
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
