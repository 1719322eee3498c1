// The model of one open notebook's runs.
import type { Cell as CellWidget } from '@jupyterlab/cells';
import type { NotebookPanel } from '@jupyterlab/notebook';
import { Signal } from '@lumino/signaling';
import { InputError } from '../../core/util/errors';
import { clearStaleFingerprint } from '../../core/run/fingerprint';
import { isRunnable } from '../../core/notebook/notebook';
import type { CellReport, NotebookReport } from '../../core/run/report';
import type { Options } from '../../core/run/options';
import type { IRun, IRunRequest } from '../../api/tokens';
import type { Environment } from './environment';
import { LabNotebook, type NotebookChange } from '../common/labNotebook';
import type { INotebookSafety } from '../safety/tokens';
import type { INotebookRuns } from '../common/tokens';
import { showRefusal } from '../common/refusal';
import { ActiveRun } from './activeRun';
import { CellResults } from './cellResults';
import { EarlierOutputs } from './earlierOutputs';
import { ExecutionLogSync } from './logSync';
import { RenderQueue } from './renderQueue';
import type { RunControls } from '../recovery/followedRun';
import type { News, LastReport } from '../recovery/host';
import { LastRuns, type CellExecution } from './lastRuns';
import { NotebookRecovery } from './notebookRecovery';
import { connectSession } from './session';
import { KernelWatch, type StockExecution } from './kernelWatch';
import { announceRunEnded } from './stockSignals';
import { NotebookStore } from './store';

export type RunRequest = Options &
  Pick<IRunRequest, 'choice' | 'interactive' | 'preview'>;

export type RunEvent =
  | { readonly kind: 'started' | 'progressed'; readonly run: IRun }
  | { readonly kind: 'cell'; readonly run: IRun; readonly cell: CellReport }
  | {
      readonly kind: 'finished';
      readonly run: IRun;
      /** The key of the cell that each of its reports is about. */
      readonly keys: ReadonlyMap<CellReport, string>;
      /** A cell ignored the interrupt, and the kernel is still busy with it. */
      readonly stuck: boolean;
      /** The kernel goes on with it. */
      readonly isLeft: boolean;
    };

/** How long a new run waits to learn what happened while the page was away. */
const CATCH_UP_SECONDS = 10;

/** Starts one open notebook's runs, one at a time, and tells its views how they go. */
export class NotebookRuns implements INotebookRuns {
  readonly notebook: LabNotebook;
  readonly store: NotebookStore;
  readonly lastRuns: LastRuns;
  readonly earlier: EarlierOutputs;
  readonly kernelWatch: KernelWatch;
  readonly logSync: ExecutionLogSync;
  readonly results: CellResults = new CellResults(this);
  readonly renderQueue = new RenderQueue();
  readonly changed: Signal<this, void> = new Signal(this);
  readonly events = new Signal<this, RunEvent>(this);
  /** One cell's mark may have changed, or with null any cell's. */
  readonly marked = new Signal<this, string | null>(this);
  readonly widgetsChanged = new Signal<this, void>(this);
  /** Tells what happened while this page was not listening. */
  readonly recovered = new Signal<this, News>(this);
  /** Null until the notebook has loaded. */
  recovery: NotebookRecovery | null = null;
  /** Cells that were told to run during a run, and wait for its end. */
  readonly queued = new Map<string, Options>();
  lastReport: NotebookReport | null = null;
  private _panels: NotebookPanel[] = [];
  private _active: ActiveRun | null = null;
  private _lostInRun = false;

  constructor(
    readonly env: Environment,
    panel: NotebookPanel
  ) {
    const { context } = panel;
    this.addView(panel);
    this.notebook = new LabNotebook(context);
    this.store = new NotebookStore(context.path);
    this.lastRuns = new LastRuns(this.notebook, this.store, () => {
      const order = this._active?.order;
      const hasOwnRun = order !== undefined && order.choice.kind !== 'cell';
      return this.recovery?.core.isResumeInKernel(hasOwnRun) ?? false;
    });
    this.earlier = new EarlierOutputs(
      context,
      this.notebook,
      env.safeMode.server,
      key => this.marked.emit(key)
    );
    this.logSync = new ExecutionLogSync(context, {
      notebook: this.notebook,
      executionLog: () => this.lastRuns.runState.executionLog,
      isRunning: () => this.run !== null
    });
    this.logSync.changed.connect(() => this.results.readLog());
    // A run that another page began ends without an event.
    this.changed.connect(() => this.run || this.logSync.syncSoon());
    this.kernelWatch = new KernelWatch(context.sessionContext, this.notebook, {
      onExecuted: execution => this._onStockExecution(execution),
      onKernel: id => this.lastRuns.enterKernel(id) || this._onRestart(),
      onRestart: () => this._onRestart()
    });
    this.notebook.changed.connect((_, change) => this._onEdit(change));
    this.safety().changed.connect(
      () => void this._clearLiftedRefusals().catch(console.warn)
    );
    void context.ready.then(() => {
      if (!context.isDisposed) {
        this.recovery = new NotebookRecovery(this, news =>
          this._onRecovered(news)
        );
        this._redraw();
      }
    });
    context.pathChanged.connect((_, path) => this.store.renamed(path));
  }

  get panel(): NotebookPanel {
    return this._panels[0];
  }

  /** This page's own, or one that the kernel has gone on with. */
  get run(): RunControls | null {
    return this._active?.run ?? this.recovery?.core.run ?? null;
  }

  /** What the run under way was asked to do. */
  get order(): RunRequest | null {
    return this._active?.order ?? null;
  }

  get outcomes(): ReadonlyMap<string, LastReport> {
    return this.panel.context.isReady ? this.lastRuns.outcomes : new Map();
  }

  addView(panel: NotebookPanel): void {
    if (panel.isDisposed || this._panels.includes(panel)) {
      return;
    }
    this._panels.push(panel);
    panel.disposed.connect(() => {
      if (this._panels.length > 1) {
        this._panels = this._panels.filter(other => other !== panel);
        this.widgetsChanged.emit();
      } else {
        this.lastRuns.close();
        this.recovery?.core.close(!this._active);
        this._active?.abandon({ kind: 'notebook-closed' });
      }
    });
  }

  safety(): INotebookSafety {
    return this.env.safeMode.forNotebook(this.panel, this.notebook);
  }

  widget(key: string): CellWidget | undefined {
    return this.panel.isDisposed
      ? undefined
      : this.panel.content.widgets[this.notebook.indexOf(key)];
  }

  /** It runs, or waits in the kernel's queue. JupyterLab 4.2 shows that only in the prompt. */
  isSent(key: string): boolean {
    const state = this.notebook.codeModel(key)?.executionState;
    return state ? state === 'running' : this.widget(key)?.['prompt'] === '*';
  }

  isWaiting(key: string): boolean {
    return (this._active ?? this.recovery?.core.run)?.waiting.has(key) ?? false;
  }

  isInOwnRun(key: string): boolean {
    const { _active: active } = this;
    return (
      active !== null &&
      (active.waiting.has(key) || active.run.progress.current === key)
    );
  }

  /** Rejects with `InputError`, before anything runs, if the order cannot be met. */
  async start(asked: RunRequest): Promise<IRun> {
    const { launch } = await import('./launch');
    await this.panel.context.ready;
    this._checkIdle();
    await this._catchUp(asked);
    this._checkIdle();
    const isResume = asked.choice.kind === 'resume';
    const order = { ...(isResume && this.lastRuns.terms), ...asked };
    const active: ActiveRun = new ActiveRun(this, order, launch, () =>
      this._finish(active)
    );
    this._active = active;
    this.recovery?.core.onRunStarted();
    this.events.emit({ kind: 'started', run: active.handle });
    active.onProgress();
    return active.handle;
  }

  retry(key: string): Promise<void> {
    return this.runAlone(key, { retry: true });
  }

  /** Runs one cell, on the terms of the run that left it unfinished. During a run, it follows that run. */
  async runAlone(key: string, how: Options): Promise<void> {
    if (this.run) {
      if (this.run.progress.current !== key) {
        this.queued.set(key, how);
        this.marked.emit(key);
      }
      return;
    }
    const cell = `@${this.notebook.indexOf(key) + 1}`;
    return this.attempt({
      ...(this.outcomes.has(key) && this.lastRuns.terms),
      ...how,
      choice: { kind: 'cell', cell }
    });
  }

  /** Offers to allow what stopped a cell, and then runs again from there. */
  async allow(key: string): Promise<void> {
    const blocks = this.outcomes.get(key)?.blocks ?? [];
    try {
      this._checkIdle();
      if (!(await this.safety().offerToAllow(key, blocks))) {
        return;
      }
      this._checkIdle();
    } catch (error) {
      return showRefusal(error);
    }
    return this.lastRuns.rewindTo(key)
      ? this.attempt({ choice: { kind: 'resume' } })
      : this.runAlone(key, {});
  }

  /** For a click: a refusal is shown, not thrown. */
  async attempt(order: RunRequest): Promise<void> {
    try {
      const run = await this.start(order);
      await run.done;
    } catch (error) {
      showRefusal(error);
    }
  }

  restoreEarlier(key: string): void {
    this.earlier.restore(key);
    this.recovery?.onRemoved(new Set([key]), 'cleared');
    this.marked.emit(key);
  }

  /** For a cell that ended outside any run of nbwarden's. */
  noteExecution(key: string, execution: CellExecution): void {
    const { runState, outcomes } = this.lastRuns;
    const { version } = runState;
    const hadOutcome = outcomes.has(key);
    const { source, ending, seconds = 0 } = execution;
    this.lastRuns.ranOutside(key, execution);
    this.results.ran(key, source, { status: ending, seconds });
    this.earlier.ended(key, ending === 'ok');
    // A hold on any cell may have ended.
    this.marked.emit(version === runState.version ? key : null);
    if (hadOutcome) {
      this.changed.emit();
    }
  }

  private async _catchUp({
    choice,
    interactive = true
  }: RunRequest): Promise<void> {
    const { env, panel, recovery } = this;
    const connect = (): Promise<void> =>
      connectSession(env, panel, interactive);
    if (choice.kind !== 'resume') {
      await recovery?.core.opened(CATCH_UP_SECONDS);
    } else if (!(await recovery?.core.catchUp(CATCH_UP_SECONDS, connect))) {
      throw new InputError(
        env.trans.__(
          'The kernel or the server has not said how far the last run came. Try Resume again when it answers.'
        )
      );
    }
  }

  private _onRecovered(news: News): void {
    this._redraw();
    this.recovered.emit(news);
    if (!this.run) {
      this._runNextQueued();
    }
  }

  private _checkIdle(): void {
    const { trans } = this.env;
    const { path } = this.notebook;
    if (this.panel.isDisposed) {
      throw new InputError(trans.__('%1 was closed.', path));
    }
    if (this.run) {
      throw new InputError(
        trans.__('%1 is already running. Stop that run, or wait for it.', path)
      );
    }
  }

  private _finish(active: ActiveRun): void {
    const { handle, keys, run, sent } = active;
    this._active = null;
    this.lastReport = handle.report();
    this.recovery?.core.onRunEnded(this.lastReport);
    if (this._lostInRun) {
      this._onRestart();
    }
    this.lastRuns.endRun(run.progress.turns);
    this.logSync.noted();
    this.earlier.settle();
    if (run.progress.stopping) {
      this.queued.clear();
    }
    const lastCell = sent && this.widget(sent.key);
    if (lastCell) {
      announceRunEnded(this.panel.content, lastCell);
    }
    this._redraw();
    const { stuck, isLeft } = run;
    this.events.emit({ kind: 'finished', run: handle, keys, stuck, isLeft });
    this._runNextQueued();
  }

  private _runNextQueued(): void {
    for (const [key, how] of this.queued) {
      this.queued.delete(key);
      const cell = this.notebook.cell(key);
      if (cell && isRunnable(cell)) {
        return void this.runAlone(key, how);
      }
    }
  }

  /** A refusal without blocks is of the whole kernel, which no approval changes. */
  private async _clearLiftedRefusals(): Promise<void> {
    for (const [key, report] of [...this.outcomes]) {
      if (
        report.status === 'refused' &&
        report.blocks &&
        !(await this.safety().stillRefuses(key)) &&
        this.outcomes.get(key) === report
      ) {
        this.lastRuns.clearOutcome(key);
        this._redraw();
      }
    }
  }

  private _onEdit(change: NotebookChange): void {
    this.recovery?.core.onEdit('key' in change ? change.key : undefined);
    if (change.kind === 'cells') {
      if (!this._active) {
        this.lastRuns.rematch();
      }
      this.logSync.syncSoon();
      this.widgetsChanged.emit();
    } else if (change.kind !== 'metadata') {
      if (change.kind === 'source') {
        clearStaleFingerprint(this.notebook, change.key);
        if (
          this.panel.context.isReady &&
          this.lastRuns.clearOutcome(change.key)
        ) {
          this.changed.emit();
        }
      }
      this.marked.emit(change.key);
    }
  }

  private _onStockExecution(execution: StockExecution): void {
    const key = this.notebook.keyOfSent(execution.cellId, execution.source);
    if (key !== undefined) {
      this.noteExecution(key, execution);
      this.logSync.noted();
    }
  }

  private _onRestart(): void {
    if (this.panel.isDisposed || !this.panel.context.isReady) {
      return;
    }
    // A run has yet to note its last cell, which the new kernel knows nothing of.
    this._lostInRun = Boolean(this._active?.sent);
    this.lastRuns.restarted();
    this.results.restarted();
    this.logSync.forget();
    this._redraw();
  }

  private _redraw(): void {
    this.marked.emit(null);
    this.changed.emit();
  }
}
