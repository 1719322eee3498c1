// An open notebook, as the engine sees it.
import type { ICellModel, ICodeCellModel } from '@jupyterlab/cells';
import type { IOutput } from '@jupyterlab/nbformat';
import type { INotebookModel } from '@jupyterlab/notebook';
import { Signal, type ISignal } from '@lumino/signaling';
import { asObject, type JsonObject } from '../../core/util/json';
import { findCell } from '../../core/notebook/naming';
import {
  outlineOf,
  type Cell,
  type CellType,
  type Notebook,
  type Output,
  type SavedOutline
} from '../../core/notebook/notebook';

export type NotebookChange =
  /** Cells were added, deleted, moved or changed in type. */
  | { readonly kind: 'cells' }
  | { readonly kind: 'source' | 'cell-metadata'; readonly key: string }
  | { readonly kind: 'metadata' };

interface Entry {
  readonly key: string;
  readonly model: ICellModel;
  index: number;
  /** Null until it is asked for, and again after an edit. */
  cell: Cell | null;
}

/**
 * A live notebook as the engine sees it. A cell's key is its id in the model,
 * which outlives a move although the cell's model and widget do not.
 */
export class LabNotebook implements Notebook {
  revision = 0;
  private _byKey = new Map<string, Entry>();
  private readonly _byModel = new WeakMap<ICellModel, Entry>();
  private _cells: Cell[] | null = null;
  /** A cell was cleared, or sent to the kernel. */
  readonly emptied = new Signal<this, void>(this);
  /** A cell was given an execution count, which may be the one that it had. */
  readonly counted = new Signal<this, ICodeCellModel>(this);
  private readonly _changed = new Signal<this, NotebookChange>(this);

  constructor(
    private readonly _context: {
      readonly path: string;
      readonly model: INotebookModel;
    }
  ) {
    const { model } = _context;
    this._index();
    model.cells.changed.connect(() => {
      this._index();
      this._note({ kind: 'cells' });
    });
    model.metadataChanged.connect(() => this._note({ kind: 'metadata' }));
  }

  /** Fires on every keystroke: keep listeners cheap. */
  get changed(): ISignal<this, NotebookChange> {
    return this._changed;
  }

  get path(): string {
    return this._context.path;
  }

  metadata(): JsonObject {
    return asObject(this._context.model.metadata);
  }

  cells(): readonly Cell[] {
    return (this._cells ??= Array.from(this._byKey.values(), entry =>
      this._read(entry)
    ));
  }

  cell(key: string): Cell | undefined {
    const entry = this._byKey.get(key);
    return entry && this._read(entry);
  }

  /** Undefined once the cell is deleted or the notebook closed. */
  model(key: string): ICellModel | undefined {
    const model = this._byKey.get(key)?.model;
    return model?.isDisposed ? undefined : model;
  }

  codeModel(key: string): ICodeCellModel | undefined {
    const model = this.model(key);
    return model?.type === 'code' ? (model as ICodeCellModel) : undefined;
  }

  keyOf(model: ICellModel): string | undefined {
    return this._byModel.get(model)?.key;
  }

  /** The cell that a request to the kernel came from. */
  keyOfSent(id: string, source: string): string | undefined {
    if (this.cell(id)?.source === source) {
      return id;
    }
    const twin = [...this._byKey.values()].find(
      entry => entry.model.id === id && this._read(entry).source === source
    );
    return twin?.key ?? this.cell(id)?.key;
  }

  /** -1 once the cell is deleted. */
  indexOf(key: string): number {
    return this._byKey.get(key)?.index ?? -1;
  }

  /** The cells with the ids that they have while open, even if the file has none. */
  withLiveIds(): readonly Cell[] {
    return this.cells().map(cell =>
      cell.id === null
        ? { ...cell, id: this.model(cell.key)?.id ?? null }
        : cell
    );
  }

  /** The key of the cell with this live id or `@N`. Throws `InputError`. */
  find(name: string): string {
    return this.cells()[findCell(this.withLiveIds(), name)].key;
  }

  setCellMetadata(key: string, name: string, value: unknown): void {
    this.model(key)?.setMetadata(name, value);
    // Inside another change, the model tells of this one only later.
    this._forget(key);
  }

  outputs(key: string): Output[] {
    return this.codeModel(key)?.outputs.toJSON() ?? [];
  }

  /** What the cell shows at this moment. Unlike `outputs`, a run never defers it. */
  savedOutline(key: string): SavedOutline {
    return outlineOf(this.codeModel(key)?.outputs.toJSON() ?? []);
  }

  appendOutput(key: string, output: Output): void {
    this.codeModel(key)?.outputs.add(output as IOutput);
  }

  private _read(entry: Entry): Cell {
    const { key, model } = entry;
    return (entry.cell ??= {
      key,
      id: this._context.model.nbformatMinor >= 5 ? model.id : null,
      type: model.type as CellType,
      source: model.sharedModel.getSource(),
      metadata: asObject(model.metadata)
    });
  }

  private _index(): void {
    const models = [...this._context.model.cells];
    const taken = new Set(models.map(model => this.keyOf(model)));
    this._byKey = new Map();
    for (const model of models) {
      const entry = this._byModel.get(model) ?? this._adopt(model, taken);
      entry.index = this._byKey.size;
      this._byKey.set(entry.key, entry);
    }
  }

  private _adopt(model: ICellModel, taken: Set<string | undefined>): Entry {
    let key = String(model.id);
    // A file may give one id to several cells.
    for (let copy = taken.size; taken.has(key); copy++) {
      key = `${model.id} ${copy}`;
    }
    taken.add(key);
    const entry = { key, model, index: -1, cell: null };
    this._byModel.set(model, entry);
    model.sharedModel.changed.connect((_, change) => {
      const { executionCountChange: count, executionStateChange: state } =
        change;
      if ((count && !count.newValue) || state?.newValue === 'running') {
        this.emptied.emit();
      }
      if (count?.newValue) {
        this.counted.emit(model as ICodeCellModel);
      }
      if (change.sourceChange || change.metadataChange) {
        this._forget(key);
        const kind = change.sourceChange ? 'source' : 'cell-metadata';
        this._note({ kind, key });
      }
    });
    return entry;
  }

  private _forget(key: string): void {
    const entry = this._byKey.get(key);
    if (entry) {
      entry.cell = null;
      this._cells = null;
    }
  }

  private _note(change: NotebookChange): void {
    if (change.kind === 'cells' || change.kind === 'source') {
      this.revision++;
      this._cells = null;
    }
    this._changed.emit(change);
  }
}
