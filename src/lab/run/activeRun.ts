// The run that is under way in a notebook.
import type { Reason, Warning } from '../../core/run/reasons';
import { withWarnings } from '../../core/run/reportBuilder';
import { UUID } from '@lumino/coreutils';
import type { CellReport } from '../../core/run/report';
import type { Run } from '../../core/run/run';
import { readOptions } from '../../core/run/options';
import type { IRun, RunReport } from '../../api/tokens';
import type { launch } from './launch';
import type { NotebookRuns, RunRequest } from './notebookRuns';

/** Follows one run, and passes on what it does to the notebook's history and views. */
export class ActiveRun {
  readonly run: Run;
  readonly abandon: (reason: Reason) => void;
  /** What callers get. */
  readonly handle: IRun;
  /** The key of the cell that each report is about. */
  readonly keys = new Map<CellReport, string>();
  waiting = new Set<string>();
  /** The cell that was sent last, as it was then. */
  sent: { key: string; source: string } | null = null;
  private _turns: readonly string[] = [];
  /** A run that ends before its first turn leaves the marks of the last one. */
  private _hasBegun = false;

  constructor(
    private readonly _runs: NotebookRuns,
    readonly order: RunRequest,
    start: typeof launch,
    onEnd: () => void
  ) {
    const { run, abandon } = start(_runs, order, {
      onProgress: () => this.onProgress(),
      onCell: (key, report) => this._onCell(key, report),
      onWarning: warning => warnings.push(warning)
    });
    const runId = UUID.uuid4();
    const { contentsModel, path } = _runs.panel.context;
    const warnings: Warning[] =
      contentsModel?.writable === false ? [{ kind: 'read-only' }] : [];
    const report = (): RunReport => {
      // A cell's report gets its outputs when the cell is drawn.
      _runs.renderQueue.flush();
      const own = run.report();
      return { ...withWarnings(own, warnings, _runs.env.trans), runId };
    };
    this.run = run;
    this.abandon = abandon;
    this.handle = {
      id: runId,
      path,
      get progress() {
        return run.progress;
      },
      done: run.done
        .then(() => _runs.renderQueue.flush())
        .then(onEnd)
        .then(report),
      report,
      stop: () => run.stop(),
      stopAfterCell: () => run.stopAfterCell()
    };
  }

  onProgress(): void {
    const { notebook, lastRuns, renderQueue, marked, changed, events } =
      this._runs;
    const { turns, current } = this.run.progress;
    if (turns !== this._turns) {
      this._turns = turns;
      this.waiting = new Set(turns);
      marked.emit(null);
    }
    if (current !== null) {
      if (this.waiting.delete(current)) {
        const source = notebook.cell(current)?.source ?? '';
        this.sent = { key: current, source };
        this._runs.queued.delete(current);
        this._begin();
      }
    }
    lastRuns.noteRunning(current);
    renderQueue.add(() => {
      if (current !== null) {
        marked.emit(current);
      }
      changed.emit();
    });
    events.emit({ kind: 'progressed', run: this.handle });
  }

  private _begin(): void {
    if (!this._hasBegun && this.order.choice.kind !== 'cell') {
      this._runs.lastRuns.beginRun(
        this._turns,
        readOptions('resume', this.order)
      );
      this._runs.marked.emit(null);
    }
    this._hasBegun = true;
  }

  private _onCell(key: string, cell: CellReport): void {
    const { lastRuns, earlier, renderQueue, marked, events } = this._runs;
    if (cell.status !== 'not-run') {
      this._begin();
    }
    this.waiting.delete(key);
    this.keys.set(cell, key);
    if (this._hasBegun) {
      const source = this.sent?.key === key ? this.sent.source : undefined;
      lastRuns.ranInRun(key, cell, source);
      if (source !== undefined) {
        this._runs.results.ran(key, source, cell);
      }
    }
    if (this.sent?.key === key || cell.status === 'ok') {
      earlier.ended(key, cell.status === 'ok');
    }
    renderQueue.add(() => {
      marked.emit(key);
      // A listener may stop the run, which it cannot do while a cell is half sent.
      queueMicrotask(() =>
        events.emit({ kind: 'cell', run: this.handle, cell })
      );
    });
  }
}
