// What became of the saved results of an open notebook's cells on its present kernel.
import { Signal } from '@lumino/signaling';
import { asksToSave, cacheLineEdit } from '../../core/notebook/cacheLine';
import type { Cell } from '../../core/notebook/notebook';
import type { CellReport } from '../../core/run/report';
import { resultReport, type ResultReport } from '../../core/run/resultWording';
import { isSameSource } from '../../core/stale/executionLog';
import type { Observed } from '../../core/stale/inputs';
import { InputError } from '../../core/util/errors';
import type { NotebookRuns } from './notebookRuns';

/** A cell that took this long offers to be saved. */
const OFFER_SECONDS = 5;

export interface CellResultState extends ResultReport {
  /** That of its last execution, which succeeded. */
  readonly source: string;
  readonly seconds: number;
  readonly isSaving?: true;
  /** The kernel could not save it afterwards. */
  readonly needsRun?: boolean;
}

export class CellResults {
  /** The store may have other entries. */
  readonly stored = new Signal<this, void>(this);
  private readonly _states = new Map<string, CellResultState>();
  /** What the kernel's log tells, also of cells that ran before this page opened. */
  private readonly _logged = new WeakMap<Observed, CellResultState | null>();

  constructor(private readonly _runs: NotebookRuns) {}

  /** Undefined while the cell has other code than what ran. */
  of({ key, source }: Cell): CellResultState | undefined {
    const own = this._states.get(key);
    const seen = this._observed(key);
    // An execution that was only recovered has no time, and no word of its result.
    const state = own?.seconds
      ? own
      : ((seen && this._logged.get(seen)) ?? own);
    return state && isSameSource(state.source, source) ? state : undefined;
  }

  /** The kernel's log has been read. */
  readLog(): void {
    const { notebook, lastRuns, logSync, store, env, marked } = this._runs;
    let durationOf: ReturnType<typeof store.durations> | undefined;
    for (const { key } of notebook.cells()) {
      const last = lastRuns.runState.executionLog.latest(key);
      if (!last?.observed || this._logged.has(last.observed)) {
        continue;
      }
      const { source, ending, observed } = last;
      const receipt = logSync.entryOf(last)?.result;
      const seconds = (durationOf ??= store.durations())(source) ?? 0;
      const report =
        receipt && resultReport(env.trans, receipt, source, seconds);
      const isTold = ending === 'ok' && (report || seconds >= OFFER_SECONDS);
      this._logged.set(
        observed,
        isTold ? { source, seconds, ...report } : null
      );
      if (isTold && !this._states.get(key)?.seconds) {
        marked.emit(key);
      }
    }
  }

  /** Whether it was slow, and neither opts out nor lacks a place for the line. */
  offersToSave(cell: Cell): boolean {
    const { sessionContext, context } = this._runs.panel;
    return (
      (this.of(cell)?.seconds ?? 0) >= OFFER_SECONDS &&
      asksToSave(cell.source) !== false &&
      cacheLineEdit(cell.source, true) !== null &&
      !sessionContext.hasNoKernel &&
      ['python', ''].includes(context.model.defaultKernelLanguage.toLowerCase())
    );
  }

  /** `source` is what the kernel started. */
  ran(
    key: string,
    source: string,
    report: ResultReport & Pick<CellReport, 'status' | 'seconds'>
  ): void {
    if (report.status === 'ok') {
      this._states.set(key, { ...report, source });
    } else {
      this._states.delete(key);
    }
  }

  restarted(): void {
    this._states.clear();
  }

  /** Entries have been removed, so no cell is known to be saved. */
  cleared(): void {
    this._states.forEach((state, key) =>
      this._states.set(key, { ...state, resultSaved: undefined })
    );
    for (const { key } of this._runs.notebook.cells()) {
      const seen = this._observed(key);
      const state = seen && this._logged.get(seen);
      if (state) {
        this._logged.set(seen, { ...state, resultSaved: undefined });
      }
    }
    this._runs.marked.emit(null);
    this.stored.emit();
  }

  /** Adds the cell's line, and saves at once if the kernel still holds the result. Resolves to whether it is saved. */
  async save(key: string): Promise<boolean> {
    const { notebook, env } = this._runs;
    const before = notebook.cell(key);
    const edit = before && cacheLineEdit(before.source, true);
    if (before?.type !== 'code' || !(edit || asksToSave(before.source))) {
      throw new InputError(
        env.trans.__('This cell has no place for a #| cache: true line.')
      );
    }
    if (edit && !asksToSave(before.source)) {
      const { start, end, text } = edit;
      notebook.model(key)?.sharedModel.updateSource(start, end, text);
    }
    const state = this.of(before);
    if (!state || state.isSaving || state.restored || state.resultSaved) {
      return Boolean(state?.restored || state?.resultSaved);
    }
    const saving: CellResultState = { ...state, isSaving: true };
    this._show(key, saving);
    let report: ResultReport = {};
    try {
      const { saveHeldResult } = await import('./heldResult');
      report = await saveHeldResult(this._runs, key, state.seconds);
    } finally {
      if (this._states.get(key) === saving) {
        const { source, seconds } = state;
        const needsRun = !report.resultSaved && !report.notSavedBecause;
        this._show(key, { source, seconds, needsRun, ...report });
      }
      this.stored.emit();
    }
    return Boolean(report.resultSaved);
  }

  private _observed(key: string): Observed | undefined {
    return this._runs.lastRuns.runState.executionLog.latest(key)?.observed;
  }

  private _show(key: string, state: CellResultState): void {
    this._states.set(key, state);
    this._runs.marked.emit(key);
  }
}
