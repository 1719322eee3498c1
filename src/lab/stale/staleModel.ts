// Knows which of an open notebook's cells are out of date.
import { Signal } from '@lumino/signaling';
import { isSameSource } from '../../core/stale/executionLog';
import type { StaleCell } from '../../core/stale/staleCells';
import type { NotebookChange } from '../common/labNotebook';
import type { NotebookRuns, RunEvent } from '../run/notebookRuns';
import { findStale, planChanged } from '../run/notebookWithLog';

/** A shorter gap between two keys is no pause in typing. */
const PAUSE_MS = 150;
/** Longer than most gaps between keys, so that typing on does not analyse the notebook at each. */
const REST_MS = 500;

/** Planning costs several times what the marks do, so in a large notebook it waits for a longer pause. */
const PLAN_DELAY_RATIO = 10;

const models = new WeakMap<NotebookRuns, StaleModel>();

export class StaleModel {
  readonly changed = new Signal<this, void>(this);
  private _cells = new Map<string, StaleCell>();
  private _count = 0;
  private _timer: number | undefined;
  private _countTimer: number | undefined;
  private _isUpdating = false;
  private _isDue = false;

  static of(runs: NotebookRuns): StaleModel {
    const model = models.get(runs) ?? new StaleModel(runs);
    models.set(runs, model);
    return model;
  }

  private constructor(readonly runs: NotebookRuns) {
    const { context } = runs.panel;
    runs.notebook.changed.connect(
      (_, change) =>
        this._updateIn(this._isTypingOn(change) ? REST_MS : PAUSE_MS),
      this
    );
    runs.logSync.changed.connect(() => this._updateIn(0), this);
    runs.notebook.emptied.connect(() => this._updateIn(PAUSE_MS), this);
    runs.env.settings.changed.connect(() => this._updateIn(0), this);
    runs.events.connect((_, event) => this._followRun(event), this);
    context.disposed.connect(() => {
      clearTimeout(this._timer);
      clearTimeout(this._countTimer);
      Signal.clearData(this);
    });
  }

  /** By key. Empty if the setting is off. */
  get cells(): ReadonlyMap<string, StaleCell> {
    return this._cells;
  }

  /** How many cells Run Changed would run. */
  get count(): number {
    return this._count;
  }

  /** During a run nothing is analysed: a cell just loses its mark when it starts. */
  private _followRun({ kind, run }: RunEvent): void {
    if (kind === 'finished') {
      this._updateIn(0);
    } else if (this._cells.delete(run.progress.current ?? '')) {
      this.changed.emit();
    }
  }

  /** The cell is marked as edited and stays so, and most marks with it. */
  private _isTypingOn(change: NotebookChange): boolean {
    const { notebook, lastRuns } = this.runs;
    return (
      change.kind === 'source' &&
      this._cells.get(change.key)?.reason === 'edited' &&
      !isSameSource(
        lastRuns.runState.executionLog.latest(change.key)?.source ?? '',
        notebook.cell(change.key)?.source ?? ''
      )
    );
  }

  private _updateIn(milliseconds: number): void {
    clearTimeout(this._timer);
    clearTimeout(this._countTimer);
    this._timer = window.setTimeout(() => void this._update(), milliseconds);
  }

  private async _updateCount(): Promise<void> {
    const { runs, _countTimer: timer } = this;
    const { executionLog } = runs.lastRuns.runState;
    const hasRun =
      runs.env.settings.current.staleMarks &&
      runs.notebook.cells().some(({ key }) => executionLog.latest(key));
    if (runs.run) {
      return;
    }
    const planned = hasRun ? (await planChanged(runs)).cells : [];
    const { length } = planned.filter(({ key }) => !runs.isSent(key));
    if (timer === this._countTimer && length !== this._count) {
      this._count = length;
      this.changed.emit();
    }
  }

  private async _update(): Promise<void> {
    const { runs } = this;
    this._isDue = this._isUpdating;
    if (this._isUpdating || runs.run || !runs.panel.context.isReady) {
      return;
    }
    this._isUpdating = true;
    try {
      const start = performance.now();
      const stale = runs.env.settings.current.staleMarks
        ? (await findStale(runs)).filter(({ key }) => !runs.isSent(key))
        : [];
      if (stale.length || this._cells.size) {
        this._cells = new Map(stale.map(cell => [cell.key, cell]));
        this.changed.emit();
      }
      clearTimeout(this._countTimer);
      this._countTimer = window.setTimeout(
        () => void this._updateCount().catch(console.warn),
        Math.min(REST_MS, (performance.now() - start) * PLAN_DELAY_RATIO)
      );
    } catch (error) {
      console.warn('nbwarden cannot tell which cells are out of date.', error);
    }
    this._isUpdating = false;
    if (this._isDue) {
      this._updateIn(0);
    }
  }
}
