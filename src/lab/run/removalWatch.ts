// Notices when a cell's output is cleared, a cell is deleted, or the notebook is read anew from its file.
import type { ICodeCellModel } from '@jupyterlab/cells';
import type { LabNotebook } from '../common/labNotebook';

/** Gets the ids of the cells that no longer show what they did. */
type Listener = (
  cells: ReadonlySet<string>,
  how: 'cleared' | 'deleted'
) => void;

/** It watches the model, since no signal covers every way to clear, and none tells of a reload. */
export class RemovalWatch {
  /** The code cells at the last look, with their ids, which a disposed model cannot give. */
  private _known = new Map<ICodeCellModel, string>();
  /** Those of every type. */
  private _models = new Set<unknown>();
  private readonly _emptied = new Set<ICodeCellModel>();
  private _haveCellsChanged = false;
  private _isDue = false;

  constructor(
    private readonly _notebook: LabNotebook,
    private readonly _isSent: (key: string) => boolean,
    private readonly _isClosed: () => boolean,
    private readonly _tell: Listener
  ) {
    this._follow();
    _notebook.changed.connect((_, { kind }) => {
      if (kind === 'cells') {
        this._haveCellsChanged = true;
        this._lookSoon();
      }
    });
  }

  private _follow(): void {
    const { _notebook: notebook, _known: before } = this;
    const models = notebook
      .cells()
      .flatMap(({ key }) => notebook.codeModel(key) ?? []);
    for (const model of models.filter(each => !before.has(each))) {
      model.outputs.changed.connect(({ length }) => {
        if (!length) {
          this._emptied.add(model);
          this._lookSoon();
        }
      });
    }
    this._models = new Set(
      notebook.cells().map(({ key }) => notebook.model(key))
    );
    this._known = new Map(models.map(model => [model, model.id]));
  }

  /** After the whole change: a move is a deletion and an insertion. */
  private _lookSoon(): void {
    if (!this._isDue) {
      this._isDue = true;
      queueMicrotask(() => {
        this._isDue = false;
        if (!this._isClosed()) {
          this._look();
        }
      });
    }
  }

  /** Sending a cell clears it too, but leaves it running. */
  private _isBlank(model: ICodeCellModel): boolean {
    return (
      !model.isDisposed &&
      !model.outputs.length &&
      model.executionCount === null &&
      !this._isSent(this._notebook.keyOf(model) ?? '')
    );
  }

  private _look(): void {
    const cleared = [...this._emptied]
      .filter(model => this._isBlank(model))
      .map(({ id }) => id);
    this._emptied.clear();
    if (cleared.length) {
      this._tell(new Set(cleared), 'cleared');
    }
    if (this._haveCellsChanged) {
      this._haveCellsChanged = false;
      this._lookAtCells();
    }
  }

  private _lookAtCells(): void {
    const { _known: before, _models: models } = this;
    this._follow();
    // Only reading the file replaces every cell at once.
    const isReloaded = ![...this._models].some(model => models.has(model));
    const present = new Set(this._known.values());
    const gone = [...before.values()].filter(
      id => isReloaded || !present.has(id)
    );
    if (gone.length) {
      this._tell(new Set(gone), isReloaded ? 'cleared' : 'deleted');
    }
  }
}
