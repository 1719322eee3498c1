// Makes an agent's edit in the live notebook, as one step that the person can undo, unless it clashes with their work.
import type { ICellModel } from '@jupyterlab/cells';
import type { CellEdit, SeenCell } from '../../core/agent/requests';
import { findSeen, spliceBetween } from '../../core/agent/seenCell';
import { InputError } from '../../core/util/errors';
import type { INotebookRuns } from '../common/tokens';

interface Undoable {
  readonly undoManager?: { stopCapturing(): void } | null;
}

/** Yjs would join it to whatever the person does within half a second. */
function asOneUndoStep(shared: object, change: () => void): void {
  const { undoManager } = shared as Undoable;
  undoManager?.stopCapturing();
  change();
  undoManager?.stopCapturing();
}

const refusal = (index: number, why: string): InputError =>
  new InputError(`Nothing was changed: cell ${index + 1} ${why}`);

export class CellEditor {
  /** The keys of the cells that the person has typed in since the notebook was saved. */
  private readonly _typedIn = new Set<string>();
  private _isApplying = false;

  constructor(private readonly _runs: INotebookRuns) {
    const { notebook, panel } = _runs;
    notebook.changed.connect((_, change) => {
      if (change.kind === 'source' && !this._isApplying) {
        this._typedIn.add(change.key);
      }
    });
    panel.context.model.stateChanged.connect((_, { name, newValue }) => {
      if (name === 'dirty' && !newValue) {
        this._typedIn.clear();
      }
    });
  }

  /** Throws `InputError`, and changes nothing, on a clash. */
  apply(edit: CellEdit): void {
    this._isApplying = true;
    try {
      this._apply(edit);
    } finally {
      this._isApplying = false;
    }
  }

  private _apply(edit: CellEdit): void {
    const { sharedModel } = this._runs.panel.context.model;
    switch (edit.kind) {
      case 'replace':
        return this._replace(this._unchanged(edit.cell), edit.source);
      case 'insert': {
        const { id, type, source, after } = edit;
        const index = this._placeAfter(after);
        // As any new cell: it has no output to distrust.
        const metadata = type === 'code' ? { trusted: true } : {};
        return asOneUndoStep(sharedModel, () =>
          sharedModel.insertCell(index, {
            id,
            cell_type: type,
            source,
            metadata
          })
        );
      }
      case 'delete': {
        const index = this._unchanged(edit.cell);
        this._checkDeletable(index);
        return asOneUndoStep(sharedModel, () => sharedModel.deleteCell(index));
      }
      case 'move': {
        const from = this._unchanged(edit.cell);
        const place = this._placeAfter(edit.after);
        this._checkNotInUse(from);
        return asOneUndoStep(sharedModel, () =>
          this._runs.panel.content.moveCell(
            from,
            place > from ? place - 1 : place
          )
        );
      }
    }
  }

  private _replace(index: number, source: string): void {
    const model = this._model(index);
    if (model.getMetadata('editable') === false) {
      throw refusal(index, 'is marked as not editable.');
    }
    const { sharedModel } = model;
    const { start, end, text } = spliceBetween(sharedModel.getSource(), source);
    asOneUndoStep(sharedModel, () =>
      sharedModel.updateSource(start, end, text)
    );
  }

  private _model(index: number): ICellModel {
    return this._runs.panel.context.model.cells.get(index);
  }

  private _find(seen: SeenCell): number {
    const index = findSeen(this._runs.notebook.cells(), seen);
    if (index < 0) {
      throw refusal(
        seen.index,
        'has just been edited or deleted in JupyterLab. Read the notebook again.'
      );
    }
    return index;
  }

  private _unchanged(seen: SeenCell): number {
    const index = this._find(seen);
    if (this._runs.notebook.cells()[index].source !== seen.source) {
      throw refusal(
        index,
        'has just been edited in JupyterLab. Read it again.'
      );
    }
    return index;
  }

  private _placeAfter(after: SeenCell | null): number {
    return after ? this._find(after) + 1 : 0;
  }

  private _checkDeletable(index: number): void {
    const { notebook, panel } = this._runs;
    if (this._model(index).getMetadata('deletable') === false) {
      throw refusal(index, 'is marked as not deletable.');
    }
    if (
      panel.context.model.dirty &&
      this._typedIn.has(notebook.cells()[index].key)
    ) {
      throw refusal(
        index,
        'holds unsaved work of your user. Ask them to save the notebook, or to delete the cell.'
      );
    }
    this._checkNotInUse(index);
  }

  /** Deleting or moving a cell ends its editor, so that typing would turn into shortcuts, and cuts off its output. */
  private _checkNotInUse(index: number): void {
    const { notebook, panel } = this._runs;
    const editor = panel.content.widgets[index].editor;
    if (document.hasFocus() && editor?.hasFocus()) {
      throw refusal(index, "has your user's cursor in it. Try again later.");
    }
    const model = notebook.codeModel(notebook.cells()[index].key);
    if (model?.executionState === 'running') {
      throw refusal(index, 'is running in JupyterLab. Try again later.');
    }
  }
}
