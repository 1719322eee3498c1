// Keeps the marks on a notebook's cells up to date.
import type { Cell as CellWidget } from '@jupyterlab/cells';
import type { NotebookPanel } from '@jupyterlab/notebook';
import { Signal } from '@lumino/signaling';
import type { NotebookRuns } from '../run/notebookRuns';
import { oncePerFrame } from '../common/dom';
import { NearScreen } from '../common/nearScreen';
import { markOf } from './markOf';
import { MarkView } from './markView';

const TICK_MS = 250;
const LINGER_MS = 400;

/** Draws the marks of one view of a notebook. A cell that has none costs no DOM. */
export class CellMarks {
  private readonly _views = new WeakMap<CellWidget, MarkView>();
  private readonly _stale = new Set<CellWidget>();
  private readonly _schedule = oncePerFrame(() => this._draw());
  private readonly _screen: NearScreen;
  private _allAreStale = true;
  /** Marks and notices name cells by number, so the numbers come with the first of those. */
  private _showsNumbers = false;
  private _current: { key: string | null; since: number } | null = null;
  private _ticker: number | undefined;

  constructor(
    private readonly _runs: NotebookRuns,
    private readonly _panel: NotebookPanel
  ) {
    this._screen = new NearScreen(_panel, widget => this._drawCell(widget));
    _runs.marked.connect((_, key) => this._touch(key), this);
    _runs.changed.connect(this._followRun, this);
    _runs.widgetsChanged.connect(() => this._touch(null), this);
    _runs.env.settings.changed.connect(() => this._touch(null), this);
    _panel.content.cellInViewportChanged.connect((_, widget) => {
      if (widget.inViewport) {
        this._touchWidget(widget);
      }
    }, this);
    _panel.disposed.connect(() => {
      clearInterval(this._ticker);
      Signal.clearData(this);
    });
    this._followRun();
    this._schedule();
  }

  showNumbers(): void {
    if (!this._showsNumbers) {
      this._showsNumbers = true;
      this._touch(null);
    }
  }

  private _touch(key: string | null): void {
    const widget =
      key !== null &&
      this._panel.content.widgets[this._runs.notebook.indexOf(key)];
    if (widget) {
      this._stale.add(widget);
    }
    this._allAreStale ||= key === null;
    this._schedule();
  }

  private _touchWidget(widget: CellWidget): void {
    this._stale.add(widget);
    this._schedule();
  }

  private _followRun(): void {
    const { run } = this._runs;
    if (!run) {
      clearInterval(this._ticker);
      this._current = null;
      return;
    }
    if (!this._current) {
      this._ticker = window.setInterval(() => {
        const key = this._current?.key;
        if (key) {
          this._touch(key);
        }
      }, TICK_MS);
    }
    if (this._current?.key !== run.progress.current) {
      this._current = { key: run.progress.current, since: performance.now() };
    }
  }

  private _draw(): void {
    if (this._panel.isDisposed || !this._panel.context.isReady) {
      return;
    }
    const { widgets } = this._panel.content;
    const { run, lastReport, outcomes } = this._runs;
    if (!this._showsNumbers && (run || lastReport || outcomes.size)) {
      this._showsNumbers = this._allAreStale = true;
    }
    for (const widget of this._allAreStale ? widgets : this._stale) {
      if (widget.inViewport && !widget.isDisposed) {
        this._screen.draw(widget);
      }
    }
    this._allAreStale = false;
    this._stale.clear();
  }

  private _drawCell(widget: CellWidget): void {
    if (widget.isPlaceholder()) {
      // A cell can count as in view before it has an editor to put a mark on.
      return void widget.ready.then(() => this._touchWidget(widget));
    }
    const { notebook } = this._runs;
    const cell =
      widget.model.type === 'code' &&
      notebook.cell(notebook.keyOf(widget.model) ?? '');
    if (cell && this._showsNumbers) {
      const number = String(notebook.indexOf(cell.key) + 1);
      if (widget.node.dataset.nbwardenNumber !== number) {
        widget.node.dataset.nbwardenNumber = number;
      }
    }
    const since = this._current?.since ?? Infinity;
    const mark =
      cell && markOf(this._runs, cell, performance.now() - since > LINGER_MS);
    let view = this._views.get(widget);
    if (!mark) {
      view?.remove();
      this._views.delete(widget);
      return;
    }
    if (!view) {
      const row = widget.node.querySelector('.jp-Cell-inputWrapper');
      if (!(row instanceof HTMLElement)) {
        return;
      }
      view = new MarkView(row);
      this._views.set(widget, view);
    }
    view.show(mark);
  }
}
