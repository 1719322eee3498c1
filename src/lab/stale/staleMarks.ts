// Marks the cells that are out of date, in one view of a notebook.
import type { Cell as CellWidget } from '@jupyterlab/cells';
import type { NotebookPanel } from '@jupyterlab/notebook';
import { Signal } from '@lumino/signaling';
import { describeCause } from '../../core/stale/wording';
import { element, oncePerFrame, setText } from '../common/dom';
import type { StaleModel } from './staleModel';

/** Only cells in view are drawn, and a cell that is up to date costs no DOM. */
export class StaleMarks {
  private readonly _marks = new WeakMap<CellWidget, HTMLElement>();
  private readonly _schedule = oncePerFrame(() => this._draw());
  private _hasMarked = false;

  constructor(
    private readonly _model: StaleModel,
    private readonly _panel: NotebookPanel,
    /** Called when a mark names another cell by its number. */
    private readonly _onNumber: () => void
  ) {
    const redraw = (): void => {
      this._hasMarked ||= _model.cells.size > 0;
      if (this._hasMarked) {
        this._schedule();
      }
    };
    _model.changed.connect(redraw, this);
    _model.runs.widgetsChanged.connect(redraw, this);
    _panel.content.cellInViewportChanged.connect(redraw, this);
    _panel.disposed.connect(() => Signal.clearData(this));
    redraw();
  }

  private _draw(): void {
    for (const widget of this._panel.isDisposed
      ? []
      : this._panel.content.widgets) {
      if (widget.inViewport) {
        this._drawCell(widget);
      }
    }
  }

  private _drawCell(widget: CellWidget): void {
    const { cells, runs } = this._model;
    const { trans } = runs.env;
    const stale = cells.get(runs.notebook.keyOf(widget.model) ?? '');
    let mark = this._marks.get(widget);
    if (!stale) {
      mark?.remove();
      this._marks.delete(widget);
      return;
    }
    if (widget.isPlaceholder()) {
      return void widget.ready.then(this._schedule);
    }
    if (!mark) {
      mark = element(
        'div',
        'nbwarden-Stale',
        element('span', 'nbwarden-Stale-cause')
      );
      mark.setAttribute('role', 'note');
      // JupyterLab detaches and attaches this row as a whole when the cell scrolls out and in.
      widget.node.querySelector('.jp-Cell-inputWrapper')?.prepend(mark);
      this._marks.set(widget, mark);
    }
    if (mark.dataset.reason !== stale.reason) {
      mark.dataset.reason = stale.reason;
    }
    setText(
      mark.firstElementChild as HTMLElement,
      trans.__('Out of date: %1', describeCause(trans, stale.cause))
    );
    if ('index' in stale.cause) {
      this._onNumber();
    }
  }
}
