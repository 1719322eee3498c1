import { messageOf } from '../util/errors';
import {
  clearFingerprint,
  clearStaleFingerprint,
  writeFingerprint
} from './fingerprint';
import { Gate, type Decision, type Ruling } from './gate';
import type { Hold } from './holds';
import type { Host, RunOptions } from './host';
import { ReportBuilder } from './reportBuilder';
import { formatSeconds } from './limits';
import { mayRaise } from '../notebook/marks';
import { RESTARTED } from './memory';
import { isRunnable, type Cell } from '../notebook/notebook';
import { plan, wantsNeeded, withNeeded } from './plan';
import { isFailure, type NotebookReport } from './report';
import type { Execution, Phase } from './runner';
import { AnalysisCache } from './analysisCache';
import { closingOutput, ruleOn } from './verdicts';

export interface Progress {
  /** The keys of the chosen cells, in the order of their turns. */
  readonly turns: readonly string[];
  /** How many have had their turn. */
  readonly position: number;
  /** The cell that has been sent, if any. */
  readonly current: string | null;
  readonly chapter: string | null;
  /** The current cell's limit, extensions included. */
  readonly limit: number | null;
  readonly phase: Phase | { readonly kind: 'reviewing' | 'asking' | 'done' };
  readonly stopping: boolean;
}

const STOPPED = 'the run was stopped';
export const DECLINED = 'the run was cancelled before it began';

/** One run of one notebook, one cell at a time. It starts when it is made. */
export class Run {
  /** Never rejects. */
  readonly done: Promise<NotebookReport>;
  /** Whether the run ended because a cell would not stop. The kernel is then still busy. */
  stuck = false;

  private readonly _analysis: AnalysisCache;
  private readonly _gate: Gate;
  private readonly _reports: ReportBuilder;
  private readonly _abort = new AbortController();
  /** Cells that run only because a chosen one needs them. */
  private _supporting = new Set<string>();
  private _progress: Progress;
  private _execution: Execution | null = null;
  private _stopReason: string | null = null;
  private _final: NotebookReport | null = null;

  /** Throws `InputError`, before anything runs, for a choice that cannot be met. */
  constructor(
    private readonly _host: Host,
    private readonly _options: RunOptions
  ) {
    const cells = plan(_host.notebook.cells(), _options.choice, _host.memory);
    this._analysis = new AnalysisCache(_host, _options);
    this._gate = new Gate(_host, _options, this._analysis);
    this._reports = new ReportBuilder(_host, this._analysis, _options.outputs);
    this._progress = {
      turns: cells.map(cell => cell.key),
      position: 0,
      current: null,
      chapter: null,
      limit: null,
      phase: { kind: 'reviewing' },
      stopping: false
    };
    // The host's callbacks may refer to this run, so none is called before it exists.
    this.done = Promise.resolve().then(() => this._conduct());
  }

  get progress(): Progress {
    return this._progress;
  }

  report(): NotebookReport {
    const { turns, current } = this._progress;
    return this._final ?? this._reports.interim(turns, current);
  }

  /** Interrupts the running cell and sends nothing more. */
  stop(reason = STOPPED): void {
    this.stopAfterCell(reason);
    this._execution?.stop();
  }

  stopAfterCell(reason = STOPPED): void {
    if (!this._final) {
      this._stopReason ??= reason;
      this._abort.abort();
      this._update({ stopping: true });
    }
  }

  /** Gives the running cell this many seconds more. */
  extend(seconds: number): void {
    const { limit } = this._progress;
    if (limit !== null) {
      this._setLimit(limit + seconds);
    }
  }

  removeLimit(): void {
    this._setLimit(null);
  }

  private _setLimit(limit: number | null): void {
    if (this._execution) {
      this._update({ limit });
      this._execution.setLimit(limit);
    }
  }

  private _update(changes: Partial<Progress>): void {
    this._progress = { ...this._progress, ...changes };
    this._host.onProgress?.();
  }

  private async _conduct(): Promise<NotebookReport> {
    let ending: string | null = null;
    try {
      if (this._progress.turns.length) {
        ending = (await this._prepare()) ?? (await this._takeTurns());
      }
    } catch (error) {
      ending = messageOf(error);
    }
    this._final = this._reports.close(this._progress.turns, ending);
    this._update({ current: null, phase: { kind: 'done' } });
    return this._final;
  }

  /** Readies kernel, analysis and approvals. Returns why no cell can run, if none can. */
  private async _prepare(): Promise<string | null> {
    const { runner, memory, notebook } = this._host;
    const { signal } = this._abort;
    // The parser loads while the kernel starts.
    const analyzer = this._host.analyzer();
    analyzer.catch(() => undefined);
    const kernel = await runner.prepare({
      patience: this._patience(this._waiting()[0]),
      signal,
      onPhase: phase => this._update({ phase })
    });
    if (kernel.kind !== 'ready') {
      return kernel.kind === 'cancelled' ? this._stopReason : kernel.message;
    }
    const sameKernel = memory.enter(kernel.incarnation);
    if (!sameKernel && this._options.choice.kind === 'resume') {
      return RESTARTED;
    }
    this._gate.guardable = kernel.guardable;
    this._update({ phase: { kind: 'reviewing' } });
    if (kernel.language === 'python') {
      this._analysis.analyseWith(await this._unlessStopped(analyzer));
      await this._unlessStopped(
        this._host.onAnalysed?.(this._analysis.facts())
      );
    }
    for (const { name, place } of this._analysis.facts().unused) {
      this._warn(place.cellKey, `function ${name} is defined but never used`);
    }
    if (wantsNeeded(this._options.choice)) {
      const chosen = new Set(this._progress.turns);
      const graph = await this._analysis.graph();
      const turns = withNeeded(notebook.cells(), graph, chosen).map(c => c.key);
      this._supporting = new Set(turns.filter(key => !chosen.has(key)));
      this._update({ turns });
    }
    return this._ask();
  }

  private async _ask(): Promise<string | null> {
    const { signal } = this._abort;
    const question =
      this._host.ask && !signal.aborted && this._gate.question(this._waiting());
    if (question) {
      this._update({ phase: { kind: 'asking' } });
      const answer = await this._unlessStopped(
        this._host.ask!(question, signal)
      );
      if (answer === 'cancel') {
        return this._stopReason ?? DECLINED;
      }
    }
    return this._stopReason;
  }

  /** Stop ends a run even while it waits for something that never comes. */
  private _unlessStopped<T>(work: Promise<T> | T): Promise<T> {
    const { signal } = this._abort;
    return new Promise((resolve, reject) => {
      const stop = (): void => reject(new Error(this._stopReason ?? STOPPED));
      signal.addEventListener('abort', stop);
      Promise.resolve(work).then(resolve, reject);
      if (signal.aborted) {
        stop();
      }
    });
  }

  private _waiting(): Cell[] {
    return this._progress.turns
      .flatMap(key => this._host.notebook.cell(key) ?? [])
      .filter(isRunnable);
  }

  private _patience(cell: Cell | undefined): number | null {
    return this._host.ask || !cell ? null : this._gate.limit(cell).seconds;
  }

  private _warn(key: string, text: string): void {
    this._reports.warnings.add(
      `cell ${this._analysis.index(key) + 1}: ${text}`
    );
  }

  /** Returns why the run ended early, if no cell's report says. */
  private async _takeTurns(): Promise<string | null> {
    const { turns } = this._progress;
    const { totalTimeout: total, choice } = this._options;
    const cancelTotal =
      total && total > 0
        ? this._host.clock.after(total, () =>
            this.stop(
              `the run took longer than its total limit of ${formatSeconds(total)}`
            )
          )
        : undefined;
    // Retrying one cell leaves the run that it belongs to open for Resume.
    const advance = (next: number): void =>
      choice.kind === 'cell'
        ? undefined
        : this._host.memory.advance(turns, next);
    try {
      for (const [position, key] of turns.entries()) {
        advance(position);
        const ruling = await this._takeTurn(key, position);
        if (ruling && this._endsRun(key, ruling)) {
          return this._stopReason;
        }
        if (this._stopReason && !ruling) {
          return this._stopReason;
        }
      }
      advance(turns.length);
      return null;
    } finally {
      cancelTotal?.();
    }
  }

  private _endsRun(key: string, { report, next }: Ruling): boolean {
    if (this.stuck || next) {
      return this.stuck || next === 'end';
    }
    const forgiven =
      this._options.keepGoing ||
      (report.status === 'error' && this._supporting.has(key));
    return isFailure(report.status) && !forgiven;
  }

  /** Null if the cell is gone, or the run was stopped before it. */
  private async _takeTurn(
    key: string,
    position: number
  ): Promise<Ruling | null> {
    const { notebook, memory } = this._host;
    let hold: Hold | undefined;
    let revision: number;
    do {
      revision = notebook.revision;
      const waiting = notebook.cell(key);
      hold = waiting && (await this._gate.hold(waiting));
    } while (revision !== notebook.revision);

    // Nothing is awaited from here until the cell is sent, so the source that is judged is the one that runs.
    const cell = notebook.cell(key);
    if (this._stopReason || !cell || !isRunnable(cell)) {
      return null;
    }
    const index = this._analysis.index(key);
    const decision = this._gate.decide(cell, hold);
    const ruling =
      decision.kind === 'run'
        ? await this._execute(cell, decision, position)
        : decision.ruling;
    if (ruling.setback) {
      memory.setBack(key, ruling.setback);
    } else if (ruling.report.status === 'ok') {
      memory.finished(key, !ruling.report.message);
    }
    this._reports.enter(cell, ruling.report, index);
    this._update({ position: position + 1, current: null });
    return ruling;
  }

  private async _execute(
    cell: Cell,
    { limit, guard, restraint }: Extract<Decision, { kind: 'run' }>,
    position: number
  ): Promise<Ruling> {
    const { notebook, runner, places, advice } = this._host;
    const { key } = cell;
    const facts = this._analysis.facts();
    limit.unreadable.forEach(text => this._reports.warnings.add(text));
    this._progress = {
      ...this._progress,
      position,
      current: key,
      chapter: this._analysis.chapter(key),
      limit: limit.seconds
    };
    this._execution = runner.run({
      cell,
      limit: limit.seconds,
      patience: this._patience(cell),
      guard,
      imports: this._options.localImports ? places : null,
      onPhase: phase => this._update({ phase })
    });
    this._host.onProgress?.();
    const { verdict, warnings, stuck, ...measured } =
      await this._execution.outcome;
    this._execution = null;
    this.stuck = stuck;
    warnings.forEach(text => this._warn(key, text));
    if (stuck) {
      this._warn(key, 'it ignored the interrupt, so no further cell was sent');
    }
    const ruling = ruleOn(verdict, {
      limit,
      mayRaise: mayRaise(cell, notebook.metadata()),
      stopReason: this._stopReason,
      restraint,
      advice,
      where: { notebook: notebook.path, index: this._analysis.index(key) }
    });
    if (verdict.kind === 'not-started' || !notebook.cell(key)) {
      return { ...ruling, report: { ...ruling.report, ...measured } };
    }
    const closing = closingOutput(ruling.report, () => notebook.outputs(key));
    if (closing) {
      notebook.appendOutput(key, closing);
    }
    if (this._options.fingerprints !== 'ignore') {
      if (verdict.kind === 'timed-out') {
        writeFingerprint(notebook, cell, verdict.limit, facts);
      } else if (verdict.kind === 'ok' || verdict.kind === 'error') {
        clearFingerprint(notebook, key);
      }
      clearStaleFingerprint(notebook, key);
    }
    const outputs = this._options.outputs && { outputs: notebook.outputs(key) };
    return { ...ruling, report: { ...ruling.report, ...measured, ...outputs } };
  }
}
