// Decides on a run's cells ahead of time, as if each that starts will succeed, and again when that proves wrong.
import pLimit from 'p-limit';
import { mayRaise } from '../notebook/marks';
import { isRunnable, type Cell } from '../notebook/notebook';
import { endsRun, remember, type RunStart } from './account';
import type { AnalysisCache, Snapshot } from './analysisCache';
import type { Gate } from './gate';
import type { Host, RunOptions } from './host';
import type { RunState } from './runState';
import { memoryLimitOf } from './memoryLimits';
import type { Fallback, Step, StepQueue } from './steps';
import { endingsOf, type CellResult } from './verdicts';

interface Forecast {
  readonly revision: number;
  readonly safety: unknown;
  /** What the run will remember once the steps before `next` are done. */
  readonly runState: RunState;
  next: number;
  hasEnded: boolean;
}

export interface Schedule {
  /** The chosen cells, as they were at the start. */
  readonly cells: readonly Cell[];
  readonly start: RunStart;
  /** Those that run only because a chosen one needs them. */
  readonly supporting: ReadonlySet<string>;
  /** How many steps wait behind the current one. */
  readonly ahead: number;
}

export class Scheduler {
  /** The first step whose result is not in the host's memory yet. */
  position = 0;
  private _forecast: Forecast | null = null;
  private readonly _updates = pLimit(1);
  private readonly _positions: Map<string, number>;
  private readonly _needs = new WeakMap<Snapshot, Map<string, number[]>>();

  constructor(
    private readonly _host: Host,
    private readonly _options: RunOptions,
    private readonly _analysis: AnalysisCache,
    private readonly _gate: Gate,
    private readonly _schedule: Schedule,
    private readonly _queue: StepQueue
  ) {
    this._positions = new Map(_schedule.cells.map(({ key }, at) => [key, at]));
  }

  invalidate(): void {
    this._forecast = null;
  }

  isWaiting(key: string): boolean {
    const position = this._positions.get(key) ?? -1;
    return position >= this.position && !this._queue.hasBegun(position);
  }

  /** Resolves once the queue has present terms for the steps within reach. */
  update(): Promise<void> {
    return this._updates(() => this._fill());
  }

  private _current(): Forecast {
    const { notebook, runState } = this._host;
    const { revision } = notebook;
    const known = this._forecast;
    return known?.revision === revision
      ? known
      : (this._forecast = {
          revision,
          safety: this._host.safety(),
          runState: this._schedule.ahead ? runState.copy() : runState,
          next: this.position,
          hasEnded: false
        });
  }

  private async _fill(): Promise<void> {
    const { _queue: queue, _schedule: schedule } = this;
    if (this._forecast?.safety !== this._host.safety()) {
      this.invalidate();
    }
    for (;;) {
      const forecast = this._current();
      const { next } = forecast;
      const isWanted = forecast.hasEnded
        ? queue.step(next)
        : next < schedule.cells.length &&
          next <= this.position + schedule.ahead;
      if (!isWanted) {
        return queue.flush();
      }
      const step = queue.hasBegun(next)
        ? queue.step(next)!
        : await this._decide(schedule.cells[next], forecast);
      if (forecast === this._current()) {
        queue.put(forecast.next++, step);
        this._assume(step, forecast);
      }
    }
  }

  private _assume(step: Step, forecast: Forecast): void {
    if (step.kind === 'run' || step.kind === 'withhold') {
      const result: CellResult =
        step.kind === 'run' ? { report: { status: 'ok' } } : step.result;
      forecast.hasEnded = endsRun(result, step.goesOnAfter);
      if (forecast.runState !== this._host.runState) {
        remember(forecast.runState, step.cell, result);
      }
    }
  }

  private async _decide(chosen: Cell, forecast: Forecast): Promise<Step> {
    const { _host: host, _gate: gate } = this;
    const { notebook } = host;
    const snapshot = this._analysis.now();
    const cell = notebook.cell(chosen.key);
    const { start, supporting } = this._schedule;
    if (forecast.hasEnded || !cell || !isRunnable(cell)) {
      const kind = forecast.hasEnded ? 'unreached' : 'leave-out';
      return { kind, cell: chosen, snapshot, start, goesOnAfter: [] };
    }
    const decision = gate.decide(
      cell,
      await gate.assess(cell, forecast.runState)
    );
    const errors = {
      mayRaise: mayRaise(cell, notebook.metadata()),
      savedErrors: notebook.savedOutline(cell.key).errors
    };
    const { forgiven, goesOnAfter } = endingsOf(
      errors,
      this._options.keepGoing,
      supporting.has(cell.key)
    );
    const common = { cell, snapshot, start, goesOnAfter };
    if (decision.kind === 'withhold') {
      return { ...decision, ...common };
    }
    const { limit, guard, staleInput } = decision;
    const circumstances = {
      limit,
      memoryLimit: memoryLimitOf(cell, this._options),
      ...errors,
      staleInput
    };
    return {
      kind: 'run',
      ...common,
      circumstances,
      fallback: { forgiven, needs: await this._holders(cell, snapshot) },
      request: {
        cell,
        limit: limit.seconds,
        memoryLimit: circumstances.memoryLimit.size,
        busyLimit: gate.busyLimit(cell),
        guard,
        unbind: gate.widened.unbind.get(cell.key),
        renew: gate.widened.renew,
        showVariables: this._options.showVariables && !errors.mayRaise,
        result: gate.guardable
          ? await gate.results.terms(cell, forecast.runState)
          : undefined,
        imports: this._options.localImports ? host.places : null,
        askEffect:
          host.askEffect && !staleInput
            ? (block, signal) => host.askEffect!(cell, block, signal)
            : undefined
      }
    };
  }

  private async _holders(
    cell: Cell,
    snapshot: Snapshot
  ): Promise<Fallback['needs']> {
    const { keepGoing, hold } = this._options;
    const { supporting } = this._schedule;
    const mayHold = this._host.queue?.alone && (keepGoing || supporting.size);
    return !hold ? [] : mayHold ? this._needsOf(cell, snapshot) : null;
  }

  /** The nearest steps that a cell depends on, also by way of cells that this run leaves alone. */
  private async _needsOf(cell: Cell, snapshot: Snapshot): Promise<number[]> {
    const graph = await snapshot.graph();
    let needs = this._needs.get(snapshot);
    if (!needs) {
      const found = (needs = new Map<string, number[]>());
      for (const { key } of snapshot.cells) {
        const steps = graph
          .dependencies(key)
          .flatMap(
            each => this._positions.get(each.key) ?? found.get(each.key) ?? []
          );
        found.set(key, [...new Set(steps)]);
      }
      this._needs.set(snapshot, found);
    }
    return needs.get(cell.key) ?? [];
  }
}
