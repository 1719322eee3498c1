// Decides which runs and lone requests this page follows, and takes each through its phases.
import { liveId } from '../../core/notebook/identity';
import type { Cell } from '../../core/notebook/notebook';
import type { NotebookReport } from '../../core/run/report';
import { faultTraits } from '../../core/run/statuses';
import type { PlanFollower } from '../../kernel/follow';
import { FollowedRun } from './followedRun';
import type { NewsQueue } from './news';
import type { PlanWatch } from './planWatch';
import { isOpen, type LoggedRequest } from './outputLog';
import type { Gaps, Sources } from './restoring';
import { stockOutcome } from './stockOutcome';

/** Of a plan, or of a request that is no step of one. Phases only go forward. */
type Phase =
  /** Its own page, this or another, sees to it. */
  | 'unclaimed'
  /** It is not over, or not marked yet. */
  | 'followed'
  | 'marked'
  /** It is saved already, or is of another notebook on the same kernel. */
  | 'elsewhere';

const nameOf = ({ id, step }: LoggedRequest): string => step?.plan ?? id;

export class Following {
  /** Null without a kernel. */
  plans: PlanWatch | null = null;
  /** The cells as they were before any edit that a waiting step cannot know of. */
  unedited: readonly Cell[];
  private readonly _phases = new Map<string, Phase>();
  /** Those whose phase is `followed`, in order; null for a lone request. */
  private readonly _followed = new Map<string, FollowedRun | null>();
  /** The cell at which this page's last run was cut short. */
  private _stopped: { plan: string; cell: string } | null = null;

  constructor(
    private readonly _sources: Sources,
    private readonly _news: NewsQueue
  ) {
    this.unedited = _sources.host.notebook.cells();
  }

  /** The run that is still going. */
  get run(): FollowedRun | null {
    return [...this._followed.values()].findLast(run => run?.kernel) ?? null;
  }

  get isBusy(): boolean {
    return this._followed.size > 0;
  }

  /** Whether anything goes on but this page's own lone requests. */
  get isRunning(): boolean {
    const { own, mirror } = this._sources;
    return [...this._followed].some(
      ([name, run]) =>
        run || !own.clients.has(mirror.requests.get(name)?.request.client ?? '')
    );
  }

  get ownsResume(): boolean {
    const { plans } = this._sources.own;
    return [...this._followed].some(
      ([plan, run]) => run?.ownsResume || plans.has(plan)
    );
  }

  runOf(plan: string): FollowedRun | null {
    return this._followed.get(plan) ?? null;
  }

  isAdopted(request: LoggedRequest): boolean {
    return this._phase(nameOf(request)) !== 'unclaimed';
  }

  /** Goes on with a run of this page that did not learn how it ended. */
  onOwnRunEnded({ cells }: NotebookReport): void {
    const { host, own } = this._sources;
    const plan = own.latest?.plan;
    const unknown = cells.map(({ reason }) => faultTraits(reason).unknown);
    const cut = cells.find(
      ({ status }, at) => status === 'cancelled' || unknown[at] === 'stop'
    );
    const cell = cut && host.notebook.cells()[cut.index];
    if (plan && unknown.includes('results')) {
      this._follow(plan);
      this.plans?.forget();
    } else if (plan && cell) {
      this._stopped = { plan, cell: liveId(cell) };
      this.followStopped();
    }
  }

  /** A Stop that went into a stalled connection stopped nothing, and its cell may have finished. */
  followStopped(evenWithoutGap = false): void {
    const { own, record } = this._sources;
    const { _stopped: stopped } = this;
    const step = stopped && own.pendingStep(stopped.plan, stopped.cell);
    if (step && record && (step.hasGap || evenWithoutGap)) {
      this._stopped = null;
      own.onGap();
      this._follow(stopped.plan)?.stop();
      this.plans?.forget();
    }
  }

  /** Follows what no page sees to, or with `takesAll` all that other pages have sent. */
  adopt(takesAll: boolean, gaps: Gaps, follower?: PlanFollower | null): void {
    const { own, mirror } = this._sources;
    const connected = new Set(mirror.listing.connected);
    const plan = follower?.state.id ?? '';
    const isNew =
      follower && !own.plans.has(plan) && this._phase(plan) === 'unclaimed';
    const found = isNew ? this._follow(plan) : null;
    found?.onState(follower!);
    for (const [id, { request }] of mirror.requests) {
      const { client, step } = request;
      if (
        own.clients.has(client)
          ? gaps.has(id) && !step
          : takesAll || !connected.has(client)
      ) {
        this._follow(nameOf(request), !step);
      }
      this.runOf(nameOf(request))?.account.takeRequest(request);
    }
    const isSettled =
      mirror.isAvailable &&
      follower?.state.hasEnded &&
      !found?.account.recorded.size;
    if (found && (isSettled || !found.isHere)) {
      this._leave(plan, 'elsewhere');
    }
  }

  /** Marks what has ended. Returns the run that should now be resumed, if any. */
  async advance(): Promise<FollowedRun | null> {
    let resumed = null;
    for (const [name, run] of this._followed) {
      if (!run) {
        this._advanceLone(name);
      } else if (await this._advanceRun(run)) {
        this._leave(name, 'marked');
        this._news.addRun(await run.finish(), run.outcomes);
        resumed = run.wasEndedForEdit ? run : null;
      }
    }
    if (this._phase(this.plans?.follower?.state.id ?? '') === 'marked') {
      this.plans!.dismiss();
    }
    return resumed;
  }

  private _phase(name: string): Phase {
    return this._phases.get(name) ?? 'unclaimed';
  }

  private _follow(name: string, isLone = false): FollowedRun | null {
    if (this._phase(name) === 'unclaimed') {
      const { host, own } = this._sources;
      const isEarly = own.plans.has(name) || !this.plans?.hasSettled;
      const cells = isEarly ? this.unedited : host.notebook.cells();
      const seen = [own.latest, host.savedSteps].find(
        steps => steps?.plan === name
      );
      this._phases.set(name, 'followed');
      this._followed.set(
        name,
        isLone ? null : new FollowedRun(host, name, cells, seen?.count ?? 0)
      );
    }
    return this.runOf(name);
  }

  private _leave(name: string, phase: 'marked' | 'elsewhere'): void {
    this._phases.set(name, phase);
    this._followed.delete(name);
  }

  private _isLive({ kernel, process }: LoggedRequest): boolean {
    return (
      this._sources.mirror.listing.processes.includes(process) &&
      (this.plans?.kernelId ?? kernel) === kernel
    );
  }

  private _advanceLone(id: string): void {
    const { host, mirror, output } = this._sources;
    const request = mirror.requests.get(id)?.request;
    if (request && (isOpen(request) || !output.isDone(id))) {
      return;
    }
    this._leave(id, 'marked');
    const key = output.keyOf(id);
    if (key !== undefined && request?.started && this._isLive(request)) {
      const { error, kernel, source } = request;
      const ending =
        error === 'KeyboardInterrupt' ? 'cancelled' : error ? 'error' : 'ok';
      host.onKernel(kernel);
      host.onExecuted(key, source ?? '', ending);
    }
    const cell = host.notebook.cell(output.senderOf(id) ?? '');
    const outcome =
      cell &&
      request &&
      stockOutcome(host, cell, request, mirror, output.errorValueOf(id));
    if (outcome) {
      this._news.addCell(cell.key, outcome);
      host.onCell(cell.key, outcome);
    }
  }

  /** True once it is over. */
  private async _advanceRun(run: FollowedRun): Promise<boolean> {
    const { host, own, mirror } = this._sources;
    const { plans } = this;
    const { listing } = mirror;
    const { account } = run;
    if (plans?.follower?.state.id === account.id) {
      run.onState(plans.follower);
    }
    const requests = [...account.recorded.values()];
    const [request] = requests;
    const isAttended = request
      ? listing.connected.includes(request.client) &&
        !own.clients.has(request.client)
      : Boolean(account.state?.isAttended);
    if (request) {
      run.kernel = this._isLive(request)
        ? { id: request.kernel, session: request.session }
        : null;
    } else {
      run.kernel = plans?.kernelOf(account.id) ?? null;
    }
    run.takesEdits = !host.isShared || (!isAttended && listing.mayWrite);
    await run.advance();
    if (request) {
      // A page that is still there may have more steps to send.
      const mayGrow =
        isAttended &&
        run.kernel !== null &&
        requests.length < account.places.length &&
        !plans?.isOver(account.id);
      return !account.hasOpenRequests && !mayGrow;
    }
    return !plans || plans.isOver(account.id);
  }
}
