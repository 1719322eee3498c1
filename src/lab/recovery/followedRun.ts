// A run that the kernel conducts alone, or for another page: its progress, its controls and its marks.
import { CellFinder, liveId } from '../../core/notebook/identity';
import type { Cell } from '../../core/notebook/notebook';
import type { StepEnd } from '../../core/run/account';
import { AnalysisCache } from '../../core/run/analysisCache';
import { RunState, type RunScope } from '../../core/run/runState';
import type { NotebookReport } from '../../core/run/report';
import { ReportBuilder } from '../../core/run/reportBuilder';
import type { Progress, Run } from '../../core/run/run';
import { silentOutcome } from '../../core/run/runner';
import { updateTimingMetadata } from '../../core/run/cellNotes';
import { hashText } from '../../core/util/hash';
import { asObject } from '../../core/util/json';
import { endOf, type PlanFollower } from '../../kernel/follow';
import type { LastReport, RecoveryHost } from './host';
import { KnownPlan } from './knownPlan';
import { isOpen } from './outputLog';
import { KERNEL_LOST } from './loggedOutput';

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

const NO_RECEIPT = {
  outcome: silentOutcome({
    kind: 'kernel-died',
    reason: { kind: 'kernel-gone' }
  }),
  stopCause: null
};

/** All of a cell that decides whether it runs, what runs, and for how long. */
function termsOf(cell: Cell | undefined): string {
  const { tags, nbwarden } = cell?.metadata ?? {};
  const { timeout } = asObject(nbwarden);
  return JSON.stringify([cell?.type, cell?.source, tags ?? [], timeout]);
}

export class FollowedRun implements RunControls {
  readonly account: KnownPlan;
  /** By key. A cell that is not in this notebook has a key that no other has. */
  readonly outcomes = new Map<string, LastReport>();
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
  private _keys: (string | undefined)[] = [];
  private readonly _reports: ReportBuilder;
  /** The cells that have another source than the kernel ran. */
  private readonly _edited = new Set<string>();
  private _scope: RunScope | null = null;
  private readonly _before: Map<string, Cell>;
  private _isPlaced = false;
  private _hasBegun = false;
  /** The first step whose result is not in the marks. */
  private _next = 0;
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
    this.account = new KnownPlan(plan);
    this._before = new Map(before.map(cell => [cell.key, cell]));
    const { notebook, clock, trans, advice } = _host;
    const runState = (): RunState =>
      this.kernel ? _host.runState() : new RunState();
    const host = {
      notebook,
      clock,
      trans,
      advice,
      get runState() {
        return runState();
      },
      onCell: (key: string, outcome: LastReport) => this._mark(key, outcome)
    };
    // It only numbers cells and names their chapters.
    const analysis = new AnalysisCache(
      { notebook, places: { root: '', folder: '' }, safety: () => null },
      { skipTags: [] }
    );
    this._reports = new ReportBuilder(host, analysis, false);
  }

  /** Whether cells are left only because it was ended so that an edit would count. */
  get wasEndedForEdit(): boolean {
    const { end, resumesAt } = this._reports.account;
    return (
      this._ending === 'edit' &&
      !end &&
      this.kernel !== null &&
      this._turns(resumesAt).length > 0
    );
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
      if (ended[position] || request?.started) {
        await this._conclude(position);
      } else if (!recorded.size) {
        break;
      }
    }
    this._showProgress();
    this.noticeEdits();
  }

  /** Marks what the run did not come to. */
  async finish(): Promise<NotebookReport> {
    const { _host: host, _reports: reports, kernel } = this;
    const { places, running, ended } = this.account;
    if (running && !kernel && running.position >= this._next) {
      await this._conclude(running.position);
    }
    const { end, resumesAt } = reports.account;
    const wasStopped = !end || ended[end.position]?.receipt.stopped === 'stop';
    const report = reports.close(
      [...places.keys()].map(position => this._keyAt(position)),
      wasStopped ? { kind: kernel ? 'stopped' : 'kernel-gone' } : null
    );
    if (this.ownsResume && kernel) {
      const { turns } = this.progress;
      const next = turns.length - this._turns(resumesAt).length;
      host.runState().advance(turns, next, this._scope);
      host.onRunEnded(turns);
    }
    this.waiting = new Set();
    return report;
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

  /** Finds its cells in this notebook, and puts what it knew at its start in terms of those. */
  private _place(): void {
    const { places, hasOutline, start } = this.account;
    if (this._isPlaced) {
      return;
    }
    this._isPlaced = hasOutline;
    const finder = new CellFinder([...this._before.values()]);
    // Until the outline comes, some positions have no place.
    const all = [...places.filter(Boolean), ...start.others];
    const hasSameIds = all.some(place => finder.hasId(liveId(place)));
    const keys = finder.keysNow(
      hasSameIds ? all.map(place => ({ ...place, index: null })) : all
    );
    const here = <T>(
      entries: readonly (readonly [string, T])[]
    ): [string, T][] =>
      entries.flatMap(([key, value]) =>
        keys.has(key) ? [[keys.get(key)!, value]] : []
      );
    const isCode = (key = ''): boolean =>
      this._before.get(key)?.type === 'code';
    this._keys = places.map(({ key }) =>
      isCode(keys.get(key)) ? keys.get(key) : undefined
    );
    this.progress = { ...this.progress, turns: this._turns() };
    const endsBefore = start.scope?.endsBefore;
    this._scope = start.scope && {
      known: new Set(keys.values()),
      endsBefore: endsBefore && keys.get(endsBefore)
    };
    this._reports.begin({
      ...start,
      causes: here(start.causes),
      mustBind: here(start.mustBind),
      unwatched: start.unwatched.flatMap(key => keys.get(key) ?? [])
    });
  }

  private _turns(from = 0): string[] {
    return this._keys.slice(from).filter(key => key !== undefined);
  }

  private _keyAt(position: number): string {
    return this._keys[position] ?? `${this.account.id} ${position}`;
  }

  private _begin(): void {
    const { _host: host, kernel, account } = this;
    if (this._hasBegun || !kernel) {
      return;
    }
    this._hasBegun = true;
    host.onKernel(kernel.id);
    if (kernel.session) {
      host.runState().enter(kernel.session);
    }
    this.ownsResume = this._scope !== null;
    if (this.ownsResume) {
      host.onRun(this.progress.turns, account.start.terms);
    }
  }

  /** For a step that has ended, or was lost with its kernel. */
  private async _conclude(position: number): Promise<void> {
    const { _host: host, _reports: reports } = this;
    const { ended, recorded, places } = this.account;
    const { note, receipt } = ended[position] ?? {};
    const request = recorded.get(position);
    const key = this._keyAt(position);
    const here = host.notebook.cell(key);
    const { id = null, index = null, hash = '' } = places[position] ?? {};
    const isSame = here !== undefined && hashText(here.source) === hash;
    const source = isSame ? here.source : (request?.source ?? '');
    const keyOf = (sender: string): string | null =>
      this._keys[
        [...recorded].find(([, each]) => each.id === sender)?.[0] ?? -1
      ] ?? null;
    const step: StepEnd = {
      position,
      cell: { key, id, type: 'code', metadata: {}, ...here, source },
      index: index ?? -1,
      basis: { goesOnAfter: request?.step!.goesOnAfter, ...note },
      ...(receipt ? endOf(receipt, keyOf) : NO_RECEIPT)
    };
    const result = receipt ? reports.resultOf(step) : KERNEL_LOST;
    const hasRun = !receipt?.refusal;
    this._next = position + 1;
    if (hasRun && !isSame) {
      this._edited.add(key);
    }
    // Once a step is saved, so is its fingerprint.
    if (result && hasRun && isSame && request?.source !== null) {
      await updateTimingMetadata(
        host.notebook,
        here,
        () => host.snapshot(),
        result.report,
        receipt?.limit ?? null
      );
    }
    const missing = here &&
      hasRun &&
      !request &&
      position >= this._seen && { outputMissing: true };
    reports.enterStep(
      step,
      result && { ...result, report: { ...result.report, ...missing } }
    );
  }

  private _mark(key: string, outcome: LastReport): void {
    this.outcomes.set(key, outcome);
    if (this._host.notebook.cell(key)) {
      this._host.onCell(key, this._edited.has(key) ? null : outcome);
    }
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
      ranBecause: this._reports.causeOf(this._keys[at ?? -1] ?? ''),
      limit,
      phase: { kind: 'running', deadline },
      stopping: isStopping
    };
  }
}
