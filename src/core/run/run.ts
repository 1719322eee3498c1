// Conducts one run of one notebook.
import { isRunnable, type Cell } from '../notebook/notebook';
import { grantsAnything } from '../safety/policy';
import { describeCause } from '../stale/wording';
import { ENGLISH } from '../util/translator';
import { PLAIN_START, type RunStart, type StepEnd } from './account';
import { AnalysisCache } from './analysisCache';
import { Gate } from './gate';
import type { Host, RunOptions } from './host';
import type { RunScope } from './runState';
import { OneAtATime } from './oneAtATime';
import { readOptions } from './options';
import { plan } from './plan';
import { widen } from './widen';
import { ReasonError, reasonIn, type Reason } from './reasons';
import type { NotebookReport } from './report';
import { messageFor, ReportBuilder } from './reportBuilder';
import { scopeOf } from './resume';
import type { Execution, Outcome, Phase } from './runner';
import { Scheduler } from './scheduler';
import { faultTraits, VERDICTS } from './statuses';
import type { Step, StepQueue } from './steps';
import { appendClosingOutput, updateTimingMetadata } from './cellNotes';
import { unfinishedWork, type CellResult } from './verdicts';

export interface Progress {
  /** The keys of the chosen cells, in the order of their turns. */
  readonly turns: readonly string[];
  /** How many have had their turn. */
  readonly position: number;
  /** The cell that has been sent, if any. */
  readonly current: string | null;
  readonly chapter: string | null;
  /** Why the current cell runs, if nobody chose it. */
  readonly ranBecause?: string;
  /** The current cell's limit, extensions included. */
  readonly limit: number | null;
  readonly phase: Phase | { readonly kind: 'reviewing' | 'asking' | 'done' };
  readonly stopping: boolean;
}

/** Closing has work of its own, which a short cell limit must not fail. */
const LEAST_CLOSING_SECONDS = 5;

const STOPPED: Reason = { kind: 'stopped' };

/** One run of one notebook. It starts when it is made. */
export class Run {
  /** Never rejects. */
  readonly done: Promise<NotebookReport>;
  /** Whether the run ended because a cell would not stop. The kernel is then still busy. */
  stuck = false;

  private readonly _analysis: AnalysisCache;
  private readonly _gate: Gate;
  private readonly _scope: RunScope;
  private readonly _reports: ReportBuilder;
  private readonly _abort = new AbortController();
  private _progress: Progress;
  private _start = PLAIN_START;
  private _queue: StepQueue | null = null;
  private _scheduler: Scheduler | null = null;
  private _isLeft = false;
  private _isInterrupted = false;
  private _isExtended = false;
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
    const cells = plan(_host.notebook.cells(), _options.choice, _host.runState);
    this._scope = scopeOf(
      _host.notebook.cells(),
      _options.choice,
      _host.runState
    );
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
    this._isInterrupted = true;
    this.stopAfterCell(reason);
    this._execution?.stop();
  }

  stopAfterCell(reason = STOPPED): void {
    if (!this._final) {
      this._stopCause ??= reason;
      this._abort.abort();
      this._queue?.end(this._isInterrupted);
      this._update({ stopping: true });
    }
  }

  /** Whether the kernel goes on with it alone. */
  get isLeft(): boolean {
    return this._isLeft;
  }

  /** The host is going away. Where the kernel has the remaining cells, it goes on with them. */
  leave(reason: Reason): void {
    if (this._stopCause || !this._leaveToKernel()) {
      this.stopAfterCell(reason);
    }
  }

  /** Something that the waiting cells' terms rest on has changed: a source, metadata, a setting or a grant. `key` is the only cell that it concerns, if so. */
  reconsider(key?: string): void {
    if (key !== undefined && !this._scheduler?.isWaiting(key)) {
      return;
    }
    this._scheduler?.invalidate();
    if (this._queue?.isInKernel) {
      // The loop meets the same failure, and reports it.
      this._scheduler?.update().catch(() => undefined);
    }
  }

  private _leaveToKernel(): boolean {
    const { _queue: queue } = this;
    if (this._host.queue?.alone && queue?.isInKernel) {
      this._isLeft = true;
      queue.leave();
    }
    return this._isLeft;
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
      this._isExtended = true;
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
        ending = (await this._prepare()) ?? (await this._runCells());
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
    const { runner, runState } = this._host;
    const { signal } = this._abort;
    // The parser loads while the kernel starts.
    const analyzer = this._host.analyzer();
    analyzer.catch(() => undefined);
    const kernel = await runner.prepare({
      busyLimit: this._gate.busyLimit(this._waiting()[0]),
      signal,
      onPhase: phase => this._update({ phase })
    });
    if (kernel.kind !== 'ready') {
      return kernel.kind === 'cancelled' ? this._stopCause : kernel.reason;
    }
    const sameKernel = runState.enter(kernel.incarnation);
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
    const widened = await this._unlessStopped(
      widen(
        this._options,
        this._progress.turns,
        this._analysis.now(),
        this._host
      )
    );
    if (widened) {
      this._gate.widened = widened;
    }
    this._start = this._describeStart();
    this._reports.begin(this._start);
    if (widened) {
      const isFutile = widened.doubt && this._host.keepsKernel;
      this._update({ turns: isFutile ? [] : widened.turns });
    }
    return this._host.ask ? this._ask() : this._refuseAtStart();
  }

  private _describeStart(): RunStart {
    const { choice } = this._options;
    const { doubt, causes, mustBind, unwatched } = this._gate.widened;
    const { trans = ENGLISH } = this._host;
    const snapshot = this._analysis.now();
    return {
      terms: readOptions('resume', this._options),
      // Retrying one cell leaves the run that it belongs to open for Resume.
      scope:
        choice.kind === 'cell' ? null : { endsBefore: this._scope.endsBefore },
      doubt,
      warnings: snapshot.facts().unused.map(({ name, place }) => ({
        kind: 'unused-function',
        name,
        index: snapshot.index(place.cellKey)
      })),
      causes: [...causes].map(([key, cause]) => [
        key,
        describeCause(trans, cause)
      ]),
      mustBind: [...mustBind],
      unwatched
    };
  }

  private async _refuseAtStart(): Promise<Reason | null> {
    const waiting = this._waiting();
    const refusals = await this._gate.refusalsAtStart(waiting);
    for (const cell of waiting.filter(({ key }) => refusals.has(key))) {
      this._reports.enter(cell, refusals.get(cell.key)!.report);
    }
    const isRefused = refusals.size > 0 || (await this._stopsAhead(waiting));
    return isRefused ? { kind: 'others-refused' } : this._stopCause;
  }

  /** Reports all that safe mode will stop, so that one command can allow it. */
  private async _stopsAhead(cells: readonly Cell[]): Promise<boolean> {
    const { keepGoing, stopsAhead = !keepGoing } = this._options;
    const foreseen = await this._unlessStopped(this._gate.foresee(cells));
    const isCertain = foreseen.some(each => each.isCertain);
    for (const each of foreseen) {
      if (isCertain && stopsAhead) {
        this._reports.enter(each.review.cell, this._gate.stoppedAhead(each));
      } else {
        this._reports.foreseen.set(each.review.cell.key, each.blocks);
      }
    }
    if (isCertain && !stopsAhead) {
      this._host.onForeseen?.(
        foreseen.map(({ review, blocks }) => ({
          index: this._analysis.index(review.cell.key),
          blocks
        }))
      );
    }
    return isCertain && stopsAhead;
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

  /** Returns why the run ended early, if no cell's report says. */
  private async _runCells(): Promise<Reason | null> {
    const { _host: host, _options: options } = this;
    const { totalTimeout: total } = options;
    const cancelTotal =
      total && total > 0
        ? host.clock.after(total, () =>
            this.stop({ kind: 'total-limit', seconds: total })
          )
        : undefined;
    const cells = this._progress.turns.map(
      (key): Cell =>
        host.notebook.cell(key) ?? {
          key,
          id: null,
          type: 'code',
          source: '',
          metadata: {}
        }
    );
    const queued =
      host.queue && (host.queue.alone || cells.length > 1)
        ? host.runner.queue?.(cells, host.queue.alone)
        : null;
    const queue = (this._queue = queued ?? new OneAtATime(host.runner));
    const schedule = {
      cells,
      start: this._start,
      supporting: this._gate.widened.supporting,
      ahead: queued ? host.queue!.ahead : 0
    };
    this._scheduler = new Scheduler(
      host,
      options,
      this._analysis,
      this._gate,
      schedule,
      queue
    );
    try {
      await this._followSteps(queue, this._scheduler);
      return this._isLeft ? { kind: 'left-to-kernel' } : this._stopCause;
    } finally {
      queue.close();
      this._queue = this._scheduler = null;
      if (host.beforeClosing && this._lastStarted && !this._stopCause) {
        await host.beforeClosing(this._lastStarted.key);
      }
      await this._closeKernel();
      cancelTotal?.();
    }
  }

  /** Once the run has ended, this goes on for as long as the kernel says that it had started more. */
  private async _followSteps(
    queue: StepQueue,
    scheduler: Scheduler
  ): Promise<void> {
    const { _reports: reports } = this;
    const { turns } = this._progress;
    const advance = (): void => {
      const { end, resumesAt } = reports.account;
      if (this._start.scope && (!end || end.isExit)) {
        this._host.runState.advance(turns, resumesAt, this._scope);
      }
    };
    for (let position = 0; position < turns.length; position++) {
      const hasEnded = reports.account.end !== null;
      advance();
      if (!hasEnded && !this._stopCause) {
        await scheduler.update();
      }
      if (!queue.step(position)) {
        return;
      }
      const isWanted = !hasEnded && !this._stopCause;
      const { step, outcome, isFit } = await this._follow(
        queue,
        scheduler,
        position,
        isWanted
      );
      const { kind } = outcome.verdict;
      if (
        kind === 'unreached' ||
        (!isWanted && !isFit && !queue.hasBegun(position))
      ) {
        return;
      }
      const { cell, snapshot } = step;
      const ended: StepEnd = {
        position,
        cell,
        index: snapshot.index(cell.key),
        basis: step,
        outcome,
        stopCause: this._stopCause
      };
      const result = await this._leaveTraces(
        step,
        outcome,
        reports.resultOf(ended)
      );
      // A callback may ask for new terms, which must start behind this step.
      scheduler.position = position + 1;
      const wasForeseen =
        step.kind !== 'run' || (kind === 'ok' && !outcome.late.length);
      if (!wasForeseen || queue.wasAmendedLate(position)) {
        scheduler.invalidate();
      }
      reports.enterStep(ended, result);
      this._update({ position: position + 1, current: null });
      const { end } = reports.account;
      if (end?.isExit) {
        break;
      }
      if (!isFit) {
        return;
      }
      if (end && !hasEnded) {
        queue.end(false);
      }
    }
    advance();
  }

  private async _follow(
    queue: StepQueue,
    scheduler: Scheduler,
    position: number,
    isWanted: boolean
  ): Promise<{ step: Step; outcome: Outcome; isFit: boolean }> {
    const show = (phase: Progress['phase']): void => {
      const step = queue.step(position)!;
      if (step.kind === 'run' && (isWanted || queue.hasBegun(position))) {
        const { key } = step.cell;
        const limit = this._isExtended
          ? this._progress.limit
          : step.request.limit;
        this._progress = {
          ...this._progress,
          position,
          current: key,
          chapter: step.snapshot.chapter(key),
          ranBecause: this._reports.causeOf(key),
          limit
        };
      }
      this._progress = { ...this._progress, phase };
    };
    let isSent = false;
    this._isExtended = false;
    show(this._progress.phase);
    this._execution = queue.follow(
      position,
      phase => {
        show(phase);
        if (isSent) {
          this._host.onProgress?.();
        }
      },
      () => scheduler.update()
    );
    isSent = true;
    if (this._isInterrupted) {
      this._execution.stop();
    }
    this._host.onProgress?.();
    const outcome = await this._execution.outcome;
    this._execution = null;
    const { verdict, stuck } = outcome;
    this.stuck = stuck;
    // Even a Stop is only on its way then, so what the kernel does next is unknown.
    if (verdict.kind === 'lost' && faultTraits(verdict.reason).outOfReach) {
      this._leaveToKernel();
    }
    const step = queue.step(position)!;
    const isFit = !stuck && VERDICTS[verdict.kind].leavesKernelFit;
    if (VERDICTS[verdict.kind].ran || verdict.kind === 'not-started') {
      this._lastStarted = isFit ? step.cell : null;
    }
    return { step, outcome, isFit };
  }

  /** Gives a cell that ran its closing output and its fingerprint. Returns the result with its outputs. */
  private async _leaveTraces(
    step: Step,
    { verdict }: Outcome,
    result: CellResult | null
  ): Promise<CellResult | null> {
    if (step.kind !== 'run' || !result || !VERDICTS[verdict.kind].ran) {
      return result;
    }
    const { notebook } = this._host;
    const { cell, snapshot, request } = step;
    const { key } = cell;
    const { report } = result;
    // A question may have been answered with yes.
    this._hasGranted ||=
      !request.guard ||
      grantsAnything(request.guard) ||
      Boolean(request.askEffect);
    if (!notebook.cell(key)) {
      return result;
    }
    const message = messageFor(this._host, report.reason, snapshot.index(key));
    appendClosingOutput(notebook, key, { ...report, message });
    if (this._options.fingerprints !== 'ignore') {
      await updateTimingMetadata(
        notebook,
        cell,
        () => snapshot,
        report,
        request.limit
      );
    }
    const outputs = this._options.outputs && { outputs: notebook.outputs(key) };
    return { ...result, report: { ...report, ...outputs } };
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
      busyLimit: this._gate.busyLimit(cell),
      guard: this._gate.closingOrder(),
      waitsForThreads: this._hasGranted,
      onPhase: () => undefined
    });
    const { verdict, warnings, stuck, late } = await this._execution.outcome;
    this._execution = null;
    this.stuck = stuck;
    warnings.forEach(warning => this._reports.warn(warning));
    const own = verdict.kind === 'blocked' ? verdict.blocks : [];
    const blocks = own.map(block => ({ key: cell.key, block }));
    this._reports.enterLateBlocks([...late, ...blocks]);
    this._reports.doubt(unfinishedWork(verdict, this._stopCause));
  }
}
