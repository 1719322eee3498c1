// Marks the cells that are out of date, in one view of a notebook.
import type { Cell as CellWidget } from '@jupyterlab/cells';
import type { NotebookPanel } from '@jupyterlab/notebook';
import { Signal } from '@lumino/signaling';
import type { StaleCell } from '../../core/stale/staleCells';
import { describeCause } from '../../core/stale/wording';
import { element, oncePerFrame, setText } from '../common/dom';
import { NearScreen } from '../common/nearScreen';
import type { StaleModel } from './staleModel';

/** A cell that is up to date costs no DOM, and one that is off the screen is drawn when it comes on. */
export class StaleMarks {
  private readonly _marks = new WeakMap<CellWidget, HTMLElement>();
  private readonly _drawSoon = oncePerFrame(() => this._draw());
  private readonly _screen: NearScreen;
  private _hasMarked = false;

  constructor(
    private readonly _model: StaleModel,
    private readonly _panel: NotebookPanel,
    /** Called when a mark names another cell by its number. */
    private readonly _onNumber: () => void
  ) {
    this._screen = new NearScreen(_panel, widget => this._drawCell(widget));
    _model.changed.connect(this._schedule, this);
    _model.runs.widgetsChanged.connect(this._schedule, this);
    _panel.content.cellInViewportChanged.connect(this._schedule, this);
    _panel.disposed.connect(() => Signal.clearData(this));
    this._schedule();
  }

  private readonly _schedule = (): void => {
    this._hasMarked ||= this._model.cells.size > 0;
    if (this._hasMarked) {
      this._drawSoon();
    }
  };

  private _draw(): void {
    const { content, isDisposed } = this._panel;
    for (const widget of isDisposed ? [] : content.widgets) {
      if (
        widget.inViewport &&
        (this._staleOf(widget) || this._marks.has(widget))
      ) {
        this._screen.draw(widget);
      }
    }
  }

  private _staleOf(widget: CellWidget): StaleCell | undefined {
    const { cells, runs } = this._model;
    return cells.get(runs.notebook.keyOf(widget.model) ?? '');
  }

  private _drawCell(widget: CellWidget): void {
    const { trans } = this._model.runs.env;
    const stale = this._staleOf(widget);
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
    const cause = stale.cause();
    setText(
      mark.firstElementChild as HTMLElement,
      trans.__('Out of date: %1', describeCause(trans, cause))
    );
    if ('index' in cause) {
      this._onNumber();
    }
  }
}
