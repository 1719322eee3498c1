// What other extensions get through the token.
import { Signal } from '@lumino/signaling';
import { asObject } from '../../core/util/json';
import { StoredNotebook } from '../../core/notebook/storedNotebook';
import { requireOptions } from '../../core/run/options';
import type {
  CellReport,
  ChapterSummary,
  Evaluation,
  ICodeRequest,
  INbwarden,
  IRun,
  IRunRequest
} from '../../api/tokens';
import { findPanel, openPanel, readNotebook, requirePanel } from './lookup';
import type { NotebookRuns, RunEvent } from './notebookRuns';
import type { RunRegistry } from './registry';

/** Their reports hold outputs, which may be large. */
const MOST_FINISHED_RUNS = 20;

export class Nbwarden implements INbwarden {
  readonly runStarted: Signal<this, IRun> = new Signal(this);
  readonly progressed: Signal<this, IRun> = new Signal(this);
  readonly cellFinished: Signal<this, { run: IRun; cell: CellReport }> =
    new Signal(this);
  readonly runFinished: Signal<this, IRun> = new Signal(this);
  private readonly _running = new Set<IRun>();
  private _finished: IRun[] = [];

  constructor(private readonly _registry: RunRegistry) {
    const follow = (runs: NotebookRuns): void =>
      void runs.events.connect((_, event) => this._relay(event));
    _registry.all().forEach(follow);
    _registry.added.connect((_, runs) => follow(runs));
  }

  async run(request: IRunRequest): Promise<IRun> {
    const { path, choice, interactive, preview } = request;
    const options = requireOptions('command', request);
    const panel = await openPanel(this._registry.env, path);
    return this._registry
      .forPanel(panel)
      .start({ ...options, choice, interactive, preview });
  }

  getRun(id: string): IRun | undefined {
    return [...this._running, ...this._finished].find(run => run.id === id);
  }

  async listChapters(path?: string): Promise<ChapterSummary[]> {
    const { env } = this._registry;
    const { summariseChapters } = await import('../../core/notebook/chapters');
    if (path !== undefined && !findPanel(env, path)) {
      const content = asObject((await readNotebook(env, path)).content);
      return summariseChapters(new StoredNotebook(path, content).cells());
    }
    const panel = requirePanel(env, path);
    await panel.context.ready;
    return summariseChapters(this._registry.forPanel(panel).notebook.cells());
  }

  async executeCode(request: ICodeRequest): Promise<Evaluation> {
    const { executeCode } = await import('./snippet');
    return executeCode(this._registry, request);
  }

  private _relay(event: RunEvent): void {
    const { run } = event;
    switch (event.kind) {
      case 'started':
        this._running.add(run);
        return this.runStarted.emit(run);
      case 'progressed':
        return this.progressed.emit(run);
      case 'cell':
        return this.cellFinished.emit({ run, cell: event.cell });
      case 'finished':
        this._running.delete(run);
        this._finished = [...this._finished, run].slice(-MOST_FINISHED_RUNS);
        return this.runFinished.emit(run);
    }
  }
}
