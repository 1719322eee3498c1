import type { Cell as CellWidget } from '@jupyterlab/cells';
import type { NotebookPanel } from '@jupyterlab/notebook';
import { UUID } from '@lumino/coreutils';
import { Signal } from '@lumino/signaling';
import { InputError } from '../../core/errors';
import { clearStaleFingerprint } from '../../core/fingerprint';
import type { CellReport, NotebookReport } from '../../core/report';
import type { Run } from '../../core/run';
import type { IRun, IRunRequest, RunReport } from '../../tokens';
import type { Environment } from '../environment';
import { LabNotebook, type NotebookChange } from '../labNotebook';
import type { INotebookSafety } from '../safe/tokens';
import type { INotebookRuns } from '../tokens';
import { showRefusal } from '../views/refusal';
import { History, type Terms } from './history';
import { KernelWatch, type StockExecution } from './kernelWatch';
import type { Launched } from './launch';
import { announceRunEnded } from './stockSignals';
import { NotebookStore } from './store';

export interface Order extends Omit<IRunRequest, 'path'> {
  /** Runs a cell in spite of its fingerprint. */
  readonly retry?: boolean;
  /** Runs a cell in spite of a hold. */
  readonly anyway?: boolean;
}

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
    };

interface Active extends Launched {
  readonly handle: IRun;
  readonly order: Order;
  readonly keys: Map<CellReport, string>;
  turns: readonly string[];
  waiting: Set<string>;
  /** The cell that was sent last, as it was then. */
  sent?: { key: string; source: string };
  /** Whether a cell has had its turn. */
  hasBegun: boolean;
  kernelWasLost: boolean;
}

const NO_TERMS: Terms = {};
const READ_ONLY = 'the notebook is read-only, so these results cannot be saved';
/** In case the browser crashes, which it does without a word. */
const SAVE_EVERY_MS = 5000;

/** Starts one open notebook's runs, one at a time, and tells its views how they go. */
export class NotebookRuns implements INotebookRuns {
  readonly notebook: LabNotebook;
  readonly store: NotebookStore;
  readonly history: History;
  readonly kernelWatch: KernelWatch;
  readonly changed: Signal<this, void> = new Signal(this);
  readonly events = new Signal<this, RunEvent>(this);
  /** One cell's mark may have changed, or with null any cell's. */
  readonly marked = new Signal<this, string | null>(this);
  readonly widgetsChanged = new Signal<this, void>(this);
  lastReport: NotebookReport | null = null;
  private _panels: NotebookPanel[] = [];
  private _active: Active | null = null;
  private _lastTurns: readonly string[] = [];

  constructor(
    readonly env: Environment,
    panel: NotebookPanel
  ) {
    const { context } = panel;
    this.addView(panel);
    this.notebook = new LabNotebook(context);
    this.store = new NotebookStore(context.path);
    this.history = new History(this.notebook, this.store);
    this.kernelWatch = new KernelWatch(context.sessionContext, {
      onExecuted: execution => this._onStockExecution(execution),
      onRestart: () => this._onRestart()
    });
    this.notebook.changed.connect((_, change) => this._onEdit(change));
    context.pathChanged.connect((_, path) => this.store.renamed(path));
  }

  get panel(): NotebookPanel {
    return this._panels[0];
  }

  get run(): Run | null {
    return this._active?.run ?? null;
  }

  /** What the run under way was asked to do. */
  get order(): Order | null {
    return this._active?.order ?? null;
  }

  get outcomes(): ReadonlyMap<string, CellReport> {
    return this.history.outcomes;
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
      } else if (this._active) {
        this.save();
        this._active.abandon('the notebook was closed');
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

  isWaiting(key: string): boolean {
    return this._active?.waiting.has(key) ?? false;
  }

  /** Keeps what Resume and holds need after a reload. */
  save(): void {
    if (this.panel.context.isReady) {
      this.history.save(this.run?.progress.current);
    }
  }

  /** Rejects with `InputError`, before anything runs, if the order cannot be met. */
  async start(asked: Order): Promise<IRun> {
    const { launch } = await import('./launch');
    await this.panel.context.ready;
    this._checkIdle();
    const { history } = this;
    const { memory } = history;
    const inherited = asked.choice.kind === 'resume' ? history.terms : NO_TERMS;
    const order = {
      ...asked,
      timeout: asked.timeout ?? inherited.timeout,
      keepGoing: asked.keepGoing ?? inherited.keepGoing
    };
    const launched = launch(this, order, {
      memory,
      onProgress: () => this._onProgress(active),
      onCell: (key, report) => this._onCell(active, key, report)
    });
    const { run } = launched;
    const { notebook } = this;
    const runId = UUID.uuid4();
    const warnings =
      this.panel.context.contentsModel?.writable === false ? [READ_ONLY] : [];
    const report = (): RunReport => {
      const own = run.report();
      return { ...own, warnings: [...warnings, ...own.warnings], runId };
    };
    const saver = setInterval(() => this.save(), SAVE_EVERY_MS);
    const handle: IRun = {
      id: runId,
      path: notebook.path,
      get progress() {
        return run.progress;
      },
      done: run.done.then(() => {
        clearInterval(saver);
        this._finish(active);
        return report();
      }),
      report,
      stop: () => run.stop(),
      stopAfterCell: () => run.stopAfterCell()
    };
    const active: Active = {
      ...launched,
      handle,
      order,
      keys: new Map(),
      turns: [],
      waiting: new Set(),
      hasBegun: false,
      kernelWasLost: false
    };
    this._active = active;
    this.events.emit({ kind: 'started', run: handle });
    this._onProgress(active);
    return handle;
  }

  retry(key: string): Promise<void> {
    return this.runAlone(key, { retry: true });
  }

  /** Runs one cell, on the terms of the run that left it unfinished. */
  runAlone(key: string, how: Pick<Order, 'retry' | 'anyway'>): Promise<void> {
    const cell = `@${this.notebook.indexOf(key) + 1}`;
    const { timeout } = this.outcomes.has(key) ? this.history.terms : NO_TERMS;
    return this.attempt({ ...how, timeout, choice: { kind: 'cell', cell } });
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
    const position = this._lastTurns.indexOf(key);
    if (position < 0) {
      return this.runAlone(key, {});
    }
    this.history.memory.advance(this._lastTurns, position);
    return this.attempt({ choice: { kind: 'resume' } });
  }

  /** For a click: a refusal is shown, not thrown. */
  async attempt(order: Order): Promise<void> {
    try {
      await (
        await this.start(order)
      ).done;
    } catch (error) {
      showRefusal(error);
    }
  }

  restoreEarlier(key: string): void {
    this.history.restoreEarlier(key);
    this.marked.emit(key);
  }

  private _checkIdle(): void {
    const { trans } = this.env;
    const { path } = this.notebook;
    if (this.panel.isDisposed) {
      throw new InputError(trans.__('%1 was closed.', path));
    }
    if (this._active) {
      throw new InputError(
        trans.__('%1 is already running. Stop that run, or wait for it.', path)
      );
    }
  }

  private _begin(active: Active): void {
    const { choice, timeout, keepGoing } = active.order;
    if (!active.hasBegun && choice.kind !== 'cell') {
      this.history.beginRun({ timeout, keepGoing });
      this._lastTurns = active.turns;
      this.marked.emit(null);
    }
    active.hasBegun = true;
  }

  private _onProgress(active: Active): void {
    const { turns, current } = active.run.progress;
    if (turns !== active.turns) {
      active.turns = turns;
      active.waiting = new Set(turns);
      this.marked.emit(null);
    }
    if (current !== null && active.waiting.delete(current)) {
      const source = this.notebook.cell(current)?.source ?? '';
      active.sent = { key: current, source };
      this._begin(active);
    }
    if (current !== null) {
      this.marked.emit(current);
    }
    this.changed.emit();
    this.events.emit({ kind: 'progressed', run: active.handle });
  }

  private _onCell(active: Active, key: string, cell: CellReport): void {
    const { sent, keys } = active;
    if (cell.status !== 'not-run') {
      this._begin(active);
    }
    active.waiting.delete(key);
    keys.set(cell, key);
    // A run that ends before its first turn leaves the marks of the last one.
    if (active.hasBegun) {
      const source = sent?.key === key ? sent.source : undefined;
      this.history.ranInRun(key, cell, source);
    }
    this.marked.emit(key);
    this.events.emit({ kind: 'cell', run: active.handle, cell });
  }

  private _finish(active: Active): void {
    const { handle, keys, run, sent } = active;
    this._active = null;
    this.lastReport = handle.report();
    if (active.kernelWasLost) {
      this._onRestart();
    }
    const lastCell = sent && this.widget(sent.key);
    if (lastCell) {
      announceRunEnded(this.panel.content, lastCell);
    }
    if (!this.panel.isDisposed) {
      this.save();
    }
    this._redraw();
    this.events.emit({ kind: 'finished', run: handle, keys, stuck: run.stuck });
  }

  private _onEdit(change: NotebookChange): void {
    if (change.kind === 'cells') {
      this.widgetsChanged.emit();
    } else if (change.kind !== 'metadata') {
      if (change.kind === 'source') {
        clearStaleFingerprint(this.notebook, change.key);
        if (this.history.outcomes.delete(change.key)) {
          this.changed.emit();
        }
      }
      this.marked.emit(change.key);
    }
  }

  private _onStockExecution(execution: StockExecution): void {
    const key = this.notebook.keyOfSent(execution.cellId, execution.source);
    if (key === undefined) {
      return;
    }
    const { memory, outcomes } = this.history;
    const mattered = outcomes.size > 0 || memory.canResume;
    const { version } = memory;
    this.history.ranOutside(key, execution);
    if (mattered || version !== memory.version) {
      this.save();
      this._redraw();
    }
  }

  private _onRestart(): void {
    if (this.panel.isDisposed || !this.panel.context.isReady) {
      return;
    }
    if (this._active?.sent) {
      // The run has yet to note its last cell, which the new kernel knows nothing of.
      this._active.kernelWasLost = true;
    }
    this._lastTurns = [];
    this.history.memory.restarted();
    this.save();
    this._redraw();
  }

  private _redraw(): void {
    this.marked.emit(null);
    this.changed.emit();
  }
}
