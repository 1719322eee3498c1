// Tells a person's unsaved work from changes that nobody made, which JupyterLab also calls dirty.
import type { ICodeCellModel } from '@jupyterlab/cells';
import type { INotebookModel, NotebookPanel } from '@jupyterlab/notebook';

/** The same, item by item, for as long as nobody edits or runs anything. */
export type Contents = readonly unknown[];

/**
 * An output counts by its model, which a run replaces. A chart's renderer keeps
 * the model when it stores a picture or a zoom in it, as plotly's and Vega's do.
 */
export function contentsOf(model: INotebookModel): Contents {
  // The kernel writes `language_info` when it starts.
  const metadata = { ...model.metadata, language_info: undefined };
  const cells = Array.from(model.cells, cell => {
    const own = [cell, cell.sharedModel.source, JSON.stringify(cell.metadata)];
    if (cell.type !== 'code') {
      return own;
    }
    const { executionCount, outputs } = cell as ICodeCellModel;
    const shown = Array.from({ length: outputs.length }, (_, at) =>
      outputs.get(at)
    );
    return [...own, executionCount, ...shown];
  });
  return [JSON.stringify(metadata), ...cells.flat()];
}

export function isUnchanged(model: INotebookModel, since: Contents): boolean {
  const now = contentsOf(model);
  return (
    now.length === since.length && now.every((item, at) => item === since[at])
  );
}

export class UnsavedWork {
  private _saved: Contents = [];
  private readonly _model: INotebookModel;

  constructor(context: NotebookPanel['context']) {
    const model = (this._model = context.model);
    const noteIfClean = (): void => {
      if (context.isReady && !context.isDisposed && !model.dirty) {
        this.noteSaved(contentsOf(model));
      }
    };
    void context.ready.then(noteIfClean);
    context.fileChanged.connect(noteIfClean);
    model.stateChanged.connect((_, { name }) => {
      if (name === 'dirty') {
        noteIfClean();
      }
    });
  }

  get exists(): boolean {
    return this._model.dirty && !isUnchanged(this._model, this._saved);
  }

  noteSaved(contents: Contents): void {
    this._saved = contents;
  }
}
