// A run that the kernel conducts alone, or for another page: its progress, its controls and its marks.
import { isRunnable, type Cell } from '../../core/notebook/notebook';
import { clearFingerprint, writeFingerprint } from '../../core/run/fingerprint';
import type { Reason } from '../../core/run/reasons';
import { isFailure } from '../../core/run/report';
import { scopeOfTurns } from '../../core/run/resume';
import type { Progress, Run } from '../../core/run/run';
import { remember } from '../../core/run/scheduler';
import type { CellResult } from '../../core/run/verdicts';
import { hashText } from '../../core/util/hash';
import { asObject } from '../../core/util/json';
import { resultOfStep, type PlanFollower } from '../../kernel/follow';
import type { Outcome, RecoveryHost, Terms } from './host';
import { outcomeOf } from './outcome';
import { Placement } from './placement';
import { PlanAccount } from './planAccount';
import { isOpen } from './record';
import { KERNEL_LOST } from './recordedOutput';

/** What views may do with a run, whoever conducts it. */
export type RunControls = Pick<
  Run,
  'progress' | 'stop' | 'stopAfterCell' | 'extend' | 'removeLimit'
>;

/** The kernel process that a run is on, if that is the notebook's present one. */
export interface LiveKernel {
  readonly id: string;
  readonly session: string | undefined;
}

/** All of a cell that decides whether it runs, what runs, and for how long. */
function termsOf(cell: Cell | undefined): string {
  const { tags, nbwarden } = cell?.metadata ?? {};
  const { timeout } = asObject(nbwarden);
  return JSON.stringify([cell?.type, cell?.source, tags ?? [], timeout]);
}

export class FollowedRun implements RunControls {
  readonly account: PlanAccount;
  /** By key. */
  readonly outcomes = new Map<string, Outcome>();
  follower: PlanFollower | null = null;
  /** Null if it has died, or is no longer the notebook's. */
  kernel: LiveKernel | null = null;
  /** Whether an edit is this page's to act on. */
  takesEdits = false;
  /** Whether Resume will go on from where it ends. */
  ownsResume = false;
  progress: Progress = {
    turns: [],
    position: 0,
    current: null,
    chapter: null,
    limit: null,
    phase: { kind: 'running', deadline: null },
    stopping: false
  };
  waiting = new Set<string>();
  /** By position. */
  private readonly _keys: (string | undefined)[] = [];
  private readonly _before: Map<string, Cell>;
  private _isPlaced = false;
  private _hasBegun = false;
  private _setAside: readonly string[] = [];
  /** The first step whose result is not in the marks. */
  private _next = 0;
  private _last: { position: number; result: CellResult } | null = null;
  private _ending: 'stop' | 'after-cell' | 'edit' | null = null;
  /** When the running cell started, and its limit. The kernel's word on it may be out of date. */
  private _timing: { position: number; since: number } | null = null;
  private _ownLimit: { position: number; limit: number | null } | null = null;

  /** An edit counts if it came after `before`. The notebook has the output of the first `_seen` steps. */
  constructor(
    private readonly _host: RecoveryHost,
    plan: string,
    before: readonly Cell[],
    private readonly _seen: number
  ) {
    this.account = new PlanAccount(plan);
    this._before = new Map(before.map(cell => [cell.key, cell]));
  }

  get terms(): Terms {
    const { ended, recorded } = this.account;
    const notes = [
      ...ended.map(({ note }) => note),
      ...[...recorded.values()].map(({ step }) => step!.note)
    ];
    return notes.find(note => note?.circumstances)?.circumstances?.terms ?? {};
  }

  /** Whether any of its cells is in this notebook. Several notebooks may share a kernel. */
  get isHere(): boolean {
    this._place();
    return this.account.recorded.size > 0 || this._turns().length > 0;
  }

  stop(): void {
    this._end('stop');
  }

  stopAfterCell(): void {
    this._end(this._ending === 'stop' ? 'stop' : 'after-cell');
  }

  extend(seconds: number): void {
    const { limit } = this.progress;
    if (limit !== null) {
      this._setLimit(limit + seconds);
    }
  }

  removeLimit(): void {
    this._setLimit(null);
  }

  /** Call it with each answer of the kernel. What it was told before may have been lost. */
  onState(follower: PlanFollower): void {
    const { running } = follower.state;
    this.follower = follower;
    this.account.takeState(follower.state);
    this._timing = running && {
      position: running.position,
      since: this._host.clock.now() - running.seconds
    };
    this._tell();
  }

  /** The kernel has the waiting cells as they were, so the rest is run anew. */
  noticeEdits(keys: Iterable<string> = this.waiting): void {
    const { notebook } = this._host;
    const isEdited = (key: string): boolean =>
      this.waiting.has(key) &&
      termsOf(this._before.get(key)) !== termsOf(notebook.cell(key));
    if (this.takesEdits && !this._ending && [...keys].some(isEdited)) {
      this._end('edit');
    }
  }

  /** Marks the steps that have ended, in order. */
  async advance(): Promise<void> {
    const { ended, recorded, places } = this.account;
    this._place();
    this._begin();
    for (let position = this._next; position < places.length; position++) {
      const request = recorded.get(position);
      if (request && isOpen(request)) {
        break;
      }
      const step = ended[position];
      const result = step
        ? resultOfStep(step.note, step.receipt, ended)
        : request?.started && KERNEL_LOST;
      if (step || result) {
        await this._conclude(position, result || null);
      } else if (!recorded.size) {
        break;
      }
    }
    this._showProgress();
    this.noticeEdits();
  }

  /** Marks what the run did not come to. True if it was ended only so that an edit would count. */
  async finish(): Promise<boolean> {
    const { places, running } = this.account;
    if (running && !this.kernel && running.position >= this._next) {
      await this._conclude(running.position, KERNEL_LOST);
    }
    const last = this._last;
    const isExit = last?.result.next === 'skip-rest';
    const hasFailed = last !== null && !isExit && this._endsRun(last);
    const index = this._host.indexOf(this._keys[last?.position ?? 0] ?? '');
    const reason: Reason =
      hasFailed || isExit
        ? { kind: isExit ? 'exited' : 'ended-at', index: Math.max(index, 0) }
        : { kind: this.kernel ? 'stopped' : 'kernel-gone' };
    for (let position = this._next; position < places.length; position++) {
      const cell = this._cellAt(position);
      if (cell && isRunnable(cell)) {
        this._enter(
          cell,
          isExit
            ? { status: 'skipped', skipped: 'author', reason }
            : { status: 'not-run', reason }
        );
      }
    }
    const next = isExit
      ? places.length
      : hasFailed
        ? last.position
        : this._next;
    if (this.ownsResume && this.kernel) {
      this._resumeAt(next);
    }
    this.waiting = new Set();
    const isLeft = this.kernel !== null && this._turns(next).length > 0;
    return this._ending === 'edit' && !hasFailed && isLeft;
  }

  private _end(how: NonNullable<FollowedRun['_ending']>): void {
    this._ending = how;
    this._tell();
    this._showProgress();
    this._host.onChange();
  }

  private _setLimit(limit: number | null): void {
    const { running } = this.account;
    if (running) {
      this._ownLimit = { position: running.position, limit };
      this._tell();
      this._showProgress();
      this._host.onChange();
    }
  }

  private _tell(): void {
    const { follower, _ending: ending, _ownLimit: own } = this;
    const running = follower?.state.running;
    if (ending === 'stop') {
      follower?.stop();
    } else if (ending) {
      follower?.stopAfterCell();
    }
    if (own && running && running.position >= own.position) {
      if (running.position === own.position && running.limit !== own.limit) {
        follower!.setLimit(own.limit);
      } else {
        this._ownLimit = null;
      }
    }
  }

  private _place(): void {
    const { places, hasOutline } = this.account;
    if (this._isPlaced) {
      return;
    }
    this._isPlaced = hasOutline;
    const placement = new Placement([...this._before.values()]);
    const hasSameIds = placement.sharesIds(
      places.map(({ id, key }) => id ?? key)
    );
    places.forEach(({ id, key, index, hash }, position) => {
      this._keys[position] = placement.find(
        { id: id ?? key, index, hash },
        hasSameIds
      )?.key;
    });
    this.progress = { ...this.progress, turns: this._turns() };
  }

  private _turns(from = 0): string[] {
    return this._keys.slice(from).filter(key => key !== undefined);
  }

  private _cellAt(position: number): Cell | undefined {
    return this._host.notebook.cell(this._keys[position] ?? '');
  }

  private _begin(): void {
    const { _host: host, kernel, account } = this;
    if (this._hasBegun || !kernel) {
      return;
    }
    this._hasBegun = true;
    host.onKernel(kernel.id);
    const memory = host.memory();
    if (kernel.session) {
      memory.enter(kernel.session);
    }
    this._setAside = memory.canResume ? memory.leftToResume() : [];
    // Retrying one cell leaves the run that it belongs to open for Resume.
    this.ownsResume =
      account.hasOutline && (account.places.length > 1 || !memory.canResume);
    if (this.ownsResume) {
      host.onRun(this.progress.turns, this.terms);
    }
  }

  /** A run that reached its end gives Resume back to the unfinished one before it. */
  private _resumeAt(position: number): void {
    const { turns } = this.progress;
    const left = this._turns(position).length;
    const done = new Set(turns);
    const earlier = this._setAside.findIndex(key => !done.has(key));
    if (!left && earlier >= 0) {
      this._host.memory().advance(this._setAside, earlier);
    } else {
      const scope = scopeOfTurns([...this._before.values()], turns);
      this._host.memory().advance(turns, turns.length - left, scope);
    }
  }

  private _endsRun({
    position,
    result
  }: NonNullable<FollowedRun['_last']>): boolean {
    const { status } = result.report;
    const goesOnAfter = this.account.recorded.get(position)?.step!.goesOnAfter;
    return result.next
      ? result.next !== 'go-on'
      : isFailure(status) &&
          !goesOnAfter?.includes(status === 'error' ? 'error' : 'failure');
  }

  private async _conclude(
    position: number,
    result: CellResult | null
  ): Promise<void> {
    const { _host: host, account } = this;
    const step = account.ended[position];
    const request = account.recorded.get(position);
    const cell = this._cellAt(position);
    this._next = position + 1;
    if (!result) {
      return;
    }
    this._last = { position, result };
    this._noteLateBlocks(position);
    if (!cell) {
      return;
    }
    const { report } = result;
    const isSame = hashText(cell.source) === account.places[position].hash;
    const hasRun = !step?.receipt.refusal;
    if (this.kernel) {
      const source = isSame ? cell.source : (request?.source ?? '');
      remember(host.memory(), { ...cell, source }, result);
    }
    // Once a step is saved, so is its fingerprint.
    if (isSame && request?.source !== null) {
      if (report.reason?.kind === 'timed-out') {
        const { seconds } = report.reason;
        await writeFingerprint(
          host.notebook,
          cell,
          seconds,
          await host.snapshot()
        );
      } else if (report.status === 'ok' || report.status === 'error') {
        clearFingerprint(host.notebook, cell.key);
      }
    }
    const isMissing = hasRun && !request && position >= this._seen;
    this._enter(
      cell,
      { ...report, ...(isMissing && { outputMissing: true }) },
      isSame || !hasRun
    );
  }

  /** A block in work that outlasted its cell fails that cell. */
  private _noteLateBlocks(position: number): void {
    const { ended, recorded } = this.account;
    for (const block of ended[position]?.receipt.late ?? []) {
      const request = [...recorded.values()].find(
        ({ id }) => id === block.request
      );
      const cell = request && this._cellAt(request.step!.position);
      if (cell && this.outcomes.get(cell.key)?.status === 'ok') {
        const blocks = [block];
        const reason = { kind: 'blocked', blocks, afterCell: true } as const;
        this._enter(cell, { status: 'blocked', reason, blocks });
        if (this.kernel) {
          this._host.memory().noteUnfinished(cell.key, 'blocked');
        }
      }
    }
  }

  private _enter(
    cell: Cell,
    report: CellResult['report'] & Partial<Outcome>,
    isMarked = true
  ): void {
    const { _host: host } = this;
    const outcome = outcomeOf(host, cell, report);
    this.outcomes.set(cell.key, outcome);
    host.onCell(cell.key, isMarked ? outcome : null);
  }

  private _showProgress(): void {
    const { running, state } = this.account;
    const { _timing: timing, _ownLimit: own } = this;
    const at = running?.position;
    const told = state?.running?.position === at ? state?.running : null;
    const limit =
      own && own.position === at
        ? own.limit
        : told
          ? told.limit
          : (running?.note?.circumstances?.limit.seconds ?? null);
    const deadline =
      timing && timing.position === at && limit !== null
        ? timing.since + limit
        : null;
    const { turns } = this.progress;
    const isStopping = this._ending === 'stop' || this._ending === 'after-cell';
    this.waiting = new Set(this._turns(at === undefined ? this._next : at + 1));
    this.progress = {
      ...this.progress,
      position: turns.length - this._turns(at ?? this._next).length,
      current: this._keys[at ?? -1] ?? null,
      limit,
      phase: { kind: 'running', deadline },
      stopping: isStopping
    };
  }
}
