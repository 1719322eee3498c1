// Conducts one run of one notebook.
import { ReasonError, reasonIn, type Reason } from './reasons';
import {
  clearFingerprint,
  clearStaleFingerprint,
  writeFingerprint
} from './fingerprint';
import { Gate, type Assessment, type Decision } from './gate';
import { grantsAnything } from '../safety/policy';
import { clearRecordedDuration, recordedDuration } from '../notebook/timings';
import type { Host, RunOptions } from './host';
import { ReportBuilder } from './reportBuilder';
import { mayRaise } from '../notebook/marks';
import { isRunnable, type Cell } from '../notebook/notebook';
import { plan, wantsNeeded, withNeeded } from './plan';
import { isFailure, type NotebookReport } from './report';
import type { Execution, LateBlock, Outcome, Phase } from './runner';
import { AnalysisCache } from './analysisCache';
import {
  closingOutput,
  resultOf,
  unfinishedWork,
  type CellResult,
  type Circumstances
} from './verdicts';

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

/** For a new kernel's start-up files and our own set-up, which no cell's limit counts. */
const SET_UP_SECONDS = 120;

/** Closing has work of its own, which a short cell limit must not fail. */
const LEAST_CLOSING_SECONDS = 5;

const FIT_TO_CLOSE: readonly Outcome['verdict']['kind'][] = [
  'ok',
  'exited',
  'error',
  'blocked',
  'timed-out'
];

const STOPPED: Reason = { kind: 'stopped' };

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
  private _stopCause: Reason | null = null;
  /** The last cell that started, while the kernel is fit to finish what it left behind. */
  private _lastStarted: Cell | null = null;
  private _hasGranted = false;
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
      this._stopCause ??= reason;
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
    let ending: Reason | null = null;
    try {
      if (this._progress.turns.length) {
        ending = (await this._prepare()) ?? (await this._takeTurns());
      }
    } catch (error) {
      ending = reasonIn(error);
    }
    this._final = this._reports.close(this._progress.turns, ending);
    this._update({ current: null, phase: { kind: 'done' } });
    return this._final;
  }

  /** Readies kernel, analysis and approvals. Returns why no cell can run, if none can. */
  private async _prepare(): Promise<Reason | null> {
    const { runner, memory, notebook } = this._host;
    const { signal } = this._abort;
    // The parser loads while the kernel starts.
    const analyzer = this._host.analyzer();
    analyzer.catch(() => undefined);
    const kernel = await runner.prepare({
      busyLimit: this._busyLimit(this._waiting()[0]),
      signal,
      onPhase: phase => this._update({ phase })
    });
    if (kernel.kind !== 'ready') {
      return kernel.kind === 'cancelled' ? this._stopCause : kernel.reason;
    }
    const sameKernel = memory.enter(kernel.incarnation);
    if (!sameKernel && this._options.choice.kind === 'resume') {
      return { kind: 'restarted-since' };
    }
    this._gate.guardable = kernel.guardable;
    this._update({ phase: { kind: 'reviewing' } });
    if (kernel.language === 'python') {
      this._analysis.analyseWith(await this._unlessStopped(analyzer));
      const facts = this._analysis.now().facts();
      await this._unlessStopped(this._host.onAnalysed?.(facts));
    }
    for (const { name, place } of this._analysis.now().facts().unused) {
      this._reports.warn({ kind: 'unused-function', name }, place.cellKey);
    }
    if (wantsNeeded(this._options.choice)) {
      const chosen = new Set(this._progress.turns);
      const graph = await this._analysis.now().graph();
      const turns = withNeeded(notebook.cells(), graph, chosen).map(c => c.key);
      this._supporting = new Set(turns.filter(key => !chosen.has(key)));
      this._update({ turns });
    }
    return this._host.ask ? this._ask() : this._refuseAtStart();
  }

  private async _refuseAtStart(): Promise<Reason | null> {
    const waiting = this._waiting();
    const refusals = await this._gate.refusalsAtStart(waiting);
    for (const cell of waiting.filter(({ key }) => refusals.has(key))) {
      this._reports.enter(cell, refusals.get(cell.key)!.report);
    }
    return refusals.size ? { kind: 'others-refused' } : this._stopCause;
  }

  private async _ask(): Promise<Reason | null> {
    const { signal } = this._abort;
    const question =
      !signal.aborted && (await this._gate.question(this._waiting()));
    if (question) {
      this._update({ phase: { kind: 'asking' } });
      const answer = await this._unlessStopped(
        this._host.ask!(question, signal)
      );
      if (answer === 'cancel') {
        return this._stopCause ?? { kind: 'declined' };
      }
    }
    return this._stopCause;
  }

  /** Stop ends a run even while it waits for something that never comes. */
  private _unlessStopped<T>(work: Promise<T> | T): Promise<T> {
    const { signal } = this._abort;
    return new Promise((resolve, reject) => {
      const stop = (): void =>
        reject(new ReasonError(this._stopCause ?? STOPPED));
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

  private _busyLimit(cell: Cell | undefined): number | null {
    const seconds = cell && this._gate.limit(cell).seconds;
    if (this._host.ask || !seconds) {
      return null;
    }
    return this._host.ownsKernel ? Math.max(seconds, SET_UP_SECONDS) : seconds;
  }

  /** Returns why the run ended early, if no cell's report says. */
  private async _takeTurns(): Promise<Reason | null> {
    const { turns } = this._progress;
    const { totalTimeout: total, choice } = this._options;
    const cancelTotal =
      total && total > 0
        ? this._host.clock.after(total, () =>
            this.stop({ kind: 'total-limit', seconds: total })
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
        const result = await this._takeTurn(key, position);
        if (result?.next === 'skip-rest') {
          this._skipAfter(position);
          break;
        }
        if (result ? this._endsRun(key, result) : this._stopCause) {
          return this._stopCause;
        }
      }
      advance(turns.length);
      return null;
    } finally {
      await this._closeKernel();
      cancelTotal?.();
    }
  }

  private _skipAfter(position: number): void {
    const [key, ...rest] = this._progress.turns.slice(position);
    const reason = {
      kind: 'exited',
      index: this._analysis.index(key)
    } as const;
    const later = new Set(rest);
    const skipped = this._waiting().filter(cell => later.has(cell.key));
    for (const cell of skipped) {
      this._reports.enter(cell, {
        status: 'skipped',
        skipped: 'author',
        reason
      });
    }
    if (skipped.length) {
      this._reports.warn({ kind: 'called-exit' }, key);
    }
  }

  /** Lets threads and exit hooks finish under the last cell's limit, so that their fate is in the report. */
  private async _closeKernel(): Promise<void> {
    const { _lastStarted: cell, _host: host } = this;
    if (
      !host.ownsKernel ||
      host.keepsKernel ||
      !this._gate.guardable ||
      !cell ||
      this._stopCause
    ) {
      return;
    }
    const { seconds } = this._gate.limit(cell);
    const limit = seconds && Math.max(seconds, LEAST_CLOSING_SECONDS);
    this._execution = host.runner.close!({
      limit,
      busyLimit: this._busyLimit(cell),
      guard: this._gate.closingOrder(),
      waitsForThreads: this._hasGranted,
      onPhase: () => undefined
    });
    const { verdict, warnings, stuck, late } = await this._execution.outcome;
    this._execution = null;
    this.stuck = stuck;
    warnings.forEach(warning => this._reports.warn(warning));
    const own = verdict.kind === 'blocked' ? verdict.blocks : [];
    this._noteLate([...late, ...own.map(block => ({ key: cell.key, block }))]);
    this._reports.unfinished = unfinishedWork(verdict, this._stopCause);
  }

  /** A block that comes after its cell fails that cell, or else is a warning. */
  private _noteLate(late: readonly LateBlock[]): void {
    for (const key of new Set(late.map(each => each.key))) {
      const blocks = late.flatMap(each => (each.key === key ? each.block : []));
      const cell = key === null ? undefined : this._host.notebook.cell(key);
      if (cell && this._reports.statusOf(cell.key) === 'ok') {
        const reason = { kind: 'blocked', blocks, afterCell: true } as const;
        this._reports.enter(cell, { status: 'blocked', reason, blocks });
        this._host.memory.noteUnfinished(cell.key, 'blocked');
      } else {
        blocks.forEach(block =>
          this._reports.warn({ kind: 'late-block', block })
        );
      }
    }
  }

  private _endsRun(key: string, { report, next }: CellResult): boolean {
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
  ): Promise<CellResult | null> {
    const { notebook, memory } = this._host;
    let assessment: Assessment | undefined;
    let revision: number;
    do {
      revision = notebook.revision;
      const waiting = notebook.cell(key);
      assessment = waiting && (await this._gate.assess(waiting));
    } while (revision !== notebook.revision);

    // Nothing is awaited from here until the cell is sent, so the source that is judged is the one that runs.
    const cell = notebook.cell(key);
    if (this._stopCause || !cell || !assessment || !isRunnable(cell)) {
      return null;
    }
    const index = this._analysis.index(key);
    const decision = this._gate.decide(cell, assessment);
    const result =
      decision.kind === 'run'
        ? await this._execute(cell, decision, position)
        : decision.result;
    if (result.unfinishedAs) {
      memory.noteUnfinished(key, result.unfinishedAs);
    } else if (result.report.status === 'ok') {
      memory.finished(cell, !result.report.reason);
    }
    this._reports.enter(cell, result.report, index);
    this._update({ position: position + 1, current: null });
    return result;
  }

  private async _execute(
    cell: Cell,
    { limit, guard, staleInput }: Extract<Decision, { kind: 'run' }>,
    position: number
  ): Promise<CellResult> {
    const { notebook, runner, places, askEffect } = this._host;
    const { key } = cell;
    const snapshot = this._analysis.now();
    const circumstances: Circumstances = {
      limit,
      mayRaise: mayRaise(cell, notebook.metadata()),
      savedErrors: notebook.savedOutline(key).errors,
      staleInput
    };
    this._hasGranted ||= !guard || grantsAnything(guard);
    limit.unreadable.forEach(each =>
      this._reports.warn({ kind: 'unreadable-limit', ...each })
    );
    this._progress = {
      ...this._progress,
      position,
      current: key,
      chapter: snapshot.chapter(key),
      limit: limit.seconds
    };
    this._execution = runner.run({
      cell,
      limit: limit.seconds,
      busyLimit: this._busyLimit(cell),
      guard,
      imports: this._options.localImports ? places : null,
      askEffect:
        askEffect && !staleInput
          ? (block, signal) => {
              this._hasGranted = true;
              return this._host.askEffect!(cell, block, signal);
            }
          : undefined,
      onPhase: phase => this._update({ phase })
    });
    this._host.onProgress?.();
    const { verdict, warnings, stuck, late, ...measured } =
      await this._execution.outcome;
    this._execution = null;
    this.stuck = stuck;
    warnings.forEach(warning => this._reports.warn(warning, key));
    if (stuck) {
      this._reports.warn({ kind: 'ignored-interrupt' }, key);
    }
    this._noteLate(late);
    const result = resultOf(verdict, circumstances, this._stopCause);
    const isFit = !stuck && FIT_TO_CLOSE.includes(verdict.kind);
    this._lastStarted = isFit ? cell : null;
    if (verdict.kind === 'not-started' || !notebook.cell(key)) {
      return { ...result, report: { ...result.report, ...measured } };
    }
    const closing = closingOutput(
      {
        status: result.report.status,
        message: this._reports.message(
          result.report.reason,
          snapshot.index(key)
        )
      },
      () => notebook.outputs(key)
    );
    if (closing) {
      notebook.appendOutput(key, closing);
    }
    if (this._options.fingerprints !== 'ignore') {
      if (verdict.kind === 'timed-out') {
        await writeFingerprint(notebook, cell, verdict.limit, snapshot);
      } else if (verdict.kind === 'ok' || verdict.kind === 'error') {
        clearFingerprint(notebook, key);
      }
      clearStaleFingerprint(notebook, key);
      // The timing is of an older source or another machine, and would stop the cell next time.
      if (
        verdict.kind === 'ok' &&
        (recordedDuration(cell) ?? 0) >
          Math.max(limit.seconds ?? Infinity, measured.seconds)
      ) {
        clearRecordedDuration(notebook, key);
      }
    }
    const outputs = this._options.outputs && { outputs: notebook.outputs(key) };
    return { ...result, report: { ...result.report, ...measured, ...outputs } };
  }
}
