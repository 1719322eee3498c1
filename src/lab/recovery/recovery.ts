// Brings one open notebook up to date with what its cells did while this page was not listening.
import type { Kernel, KernelMessage } from '@jupyterlab/services';
import type { Cell } from '../../core/notebook/notebook';
import type { NotebookReport } from '../../core/run/report';
import { asObject } from '../../core/util/json';
import { ORDER_KEY, stateOf } from '../../kernel/protocol';
import type { PlanFollower } from '../../kernel/follow';
import { FollowedRun } from './followedRun';
import type { Outcome, RecoveryHost } from './host';
import { OwnRequests, type OwnRequest } from './ownRequests';
import { liveId } from './placement';
import { PlanWatch } from './planWatch';
import {
  isOpen,
  type RecordClient,
  type RecordedRequest,
  type Versions
} from './record';
import { RecordedOutput, type Offer } from './recordedOutput';
import { RecordMirror } from './recordMirror';
import { Removals } from './removals';
import { Repeater } from './repeater';
import { StallWatch } from './stallWatch';
import { stockOutcome } from './stockOutcome';

const FOLLOW_SECONDS = 0.5;
/** For another page's requests, which become ours if that page goes. */
const WATCH_SECONDS = 3;

/** The reasons with which a run ends that did not learn how its cells did. */
const OUT_OF_TOUCH = /^(left-to-kernel|connection-|no-reply)/;

const UNCONFIRMED = ['not-withdrawn', 'unreachable'];

export class Recovery {
  private readonly _own = new OwnRequests();
  private readonly _output: RecordedOutput;
  private readonly _mirror: RecordMirror;
  private readonly _passes: Repeater;
  private readonly _removals: Removals | null;
  /** What is not over or not marked yet, in order: runs by plan, and lone requests as null. */
  private readonly _followed = new Map<string, FollowedRun | null>();
  /** Plans and requests that are followed, or have been. */
  private readonly _adopted = new Set<string>();
  /** The cells as they were before any edit that a waiting step cannot know of. */
  private _unedited: readonly Cell[];
  /** Plans of another notebook on the same kernel. */
  private readonly _elsewhere = new Set<string>();
  private readonly _opening: Promise<unknown>;
  /** The cell at which this page's last run was cut short. */
  private _stopped: { plan: string; cell: string } | null = null;
  private _takesAll = true;
  /** Own requests that the last list should have had, and did not. */
  private _absent = new Set<string>();
  private _kernel: Kernel.IKernelConnection | null = null;
  private _plans: PlanWatch | null = null;
  private _stalls: StallWatch | null = null;
  private _isWatched = false;
  private _wasConnected = false;
  private _outcomes: Map<string, Outcome> | null = null;
  private _wasRunning = false;
  private _offersTold = 0;
  private _hasOwnRun = false;

  /** `record` is null without the server extension. The notebook must have loaded. */
  constructor(
    private readonly _host: RecoveryHost,
    private readonly _record: RecordClient | null
  ) {
    this._output = new RecordedOutput(_host, this._own);
    this._unedited = _host.notebook.cells();
    this._mirror = new RecordMirror(_record, _host.isShared, request =>
      this._onGone(request)
    );
    this._passes = new Repeater(_host.clock, () => this._pass());
    this._removals =
      _record && new Removals(_host.clock, _record, () => this._readAnew());
    this._opening = this._passes.now();
  }

  /** The run that is still going. */
  get run(): FollowedRun | null {
    return [...this._followed.values()].findLast(run => run?.kernel) ?? null;
  }

  /** Whether only the kernel or the record will know where Resume should begin. */
  isResumeInKernel(hasOwnRun: boolean): boolean {
    return (
      (hasOwnRun && this._own.hasSteps) ||
      [...this._followed].some(
        ([plan, run]) => run?.ownsResume || this._own.plans.has(plan)
      )
    );
  }

  /** Whether any output or mark is still to come. */
  get isBusy(): boolean {
    return this._own.isBusy || this._followed.size > 0;
  }

  get offers(): Offer[] {
    return this._output.offers;
  }

  setKernel(kernel: Kernel.IKernelConnection | null): void {
    if (kernel === this._kernel) {
      return;
    }
    this._kernel?.anyMessage.disconnect(this._onMessage, this);
    this._kernel?.statusChanged.disconnect(this._onStatus, this);
    this._kernel?.connectionStatusChanged.disconnect(this._onConnection, this);
    this._stalls?.dispose();
    this._own.onRestart();
    this._kernel = kernel;
    this._plans = this._stalls = null;
    if (kernel) {
      const { _host: host, _record: record, _own: own } = this;
      own.clients.add(kernel.clientId);
      kernel.anyMessage.connect(this._onMessage, this);
      kernel.statusChanged.connect(this._onStatus, this);
      kernel.connectionStatusChanged.connect(this._onConnection, this);
      this._wasConnected = kernel.connectionStatus === 'connected';
      this._plans = new PlanWatch(kernel, host, () => this._passes.within(0));
      this._stalls =
        record &&
        new StallWatch(
          kernel,
          record,
          host.clock,
          () => this.isBusy || this._hasOwnRun
        );
      void this.watch();
    }
    this._passes.within(0);
  }

  /** Tells the server what to record. Call it again when the path, the saved cells or the setting change. */
  async watch(): Promise<void> {
    const { _kernel: kernel, _host: host } = this;
    this._isWatched = true;
    await (kernel &&
      this._record
        ?.watch(kernel.clientId, {
          kernel: kernel.id,
          stock: host.recordsStock(),
          cells: host.notebook.cells().map(liveId)
        })
        .catch(() => (this._isWatched = false)));
  }

  /**
   * Takes in all that other pages have run. False if the server or the kernel
   * has not said in time how far a run came, so that Resume might repeat a cell.
   */
  catchUp(seconds: number, connect: () => Promise<void>): Promise<boolean> {
    const work = async (): Promise<boolean> => {
      this._followStopped(true);
      if (!this._mirror.isAvailable) {
        await connect();
        await this._plans?.look();
      }
      this._takesAll = true;
      return this._passes.now();
    };
    return new Promise(resolve => {
      const cancel = this._host.clock.after(seconds, () => resolve(false));
      void work()
        .then(resolve, () => resolve(false))
        .finally(cancel);
    });
  }

  /** Resolves once the record has been read for the first time, or after this long. */
  opened(seconds: number): Promise<unknown> {
    return new Promise(resolve => {
      const cancel = this._host.clock.after(seconds, () => resolve(false));
      void this._opening.then(resolve).finally(cancel);
    });
  }

  /** A run waits for the kernel before it sends any cell. */
  onRunStarted(): void {
    this._hasOwnRun = true;
    this._stalls?.start();
  }

  /** Call it when a run of this page has ended. */
  onRunEnded({ cells }: NotebookReport): void {
    const plan = this._own.latest?.plan;
    const kinds = cells.map(({ reason }) => reason?.kind ?? '');
    const cut = cells.find(
      ({ status }, at) =>
        status === 'cancelled' || UNCONFIRMED.includes(kinds[at])
    );
    const cell = cut && this._host.notebook.cells()[cut.index];
    this._hasOwnRun = false;
    if (plan && kinds.some(kind => OUT_OF_TOUCH.test(kind))) {
      this._follow(plan);
      this._plans?.forget();
    } else if (plan && cell) {
      this._stopped = { plan, cell: liveId(cell) };
      this._followStopped();
    }
    if (this._followed.size || this._own.withGaps().size) {
      this._passes.within(0);
    }
  }

  /** With a key, only that cell has changed. */
  onEdit(key?: string): void {
    this.run?.noticeEdits(key === undefined ? key : [key]);
  }

  /** Call it as a save begins, and what it returns when the save has succeeded. */
  beginSave(): () => Promise<unknown> {
    const { _own: own, run } = this;
    const seen = own.seen();
    const steps = run ? undefined : own.latest;
    const versions = {
      ...Object.fromEntries(seen.map(id => [id, null])),
      ...this._output.shown()
    };
    return async () => {
      this._host.savedSteps = steps ?? this._host.savedSteps;
      if (await this._release(versions)) {
        own.noteReleased(seen);
      }
    };
  }

  /** The cells with these ids no longer show what they did, so no later page should bring that back. */
  onRemoved(cells: ReadonlySet<string>, how: 'cleared' | 'deleted'): void {
    this._removals?.add([
      ...this._own.removalsOf(cells, how === 'deleted'),
      ...this._output.removalsOf(cells, how === 'deleted')
    ]);
  }

  accept(offer: Offer, key: string): void {
    this._output.accept(offer.id, key);
    this._host.onChange();
  }

  /** Drops these offers, or without any all that was recovered. */
  discard(offers?: readonly Offer[]): Promise<unknown> {
    const versions = this._output.discard(offers?.map(({ id }) => id));
    this._host.onChange();
    return this._release(versions);
  }

  /** `isDiscarded` says that the person closed the notebook, having saved it or chosen not to. */
  close(isDiscarded: boolean): void {
    if (isDiscarded && !this.isBusy) {
      const seen = this._own.seen().map(id => [id, null]);
      void this._release({
        ...Object.fromEntries(seen),
        ...this._output.shown()
      });
    }
    this._passes.stop();
    this._removals?.stop();
    this.setKernel(null);
  }

  /** A Stop that went into a stalled connection stopped nothing, and its cell may have finished. */
  private _followStopped(evenWithoutGap = false): void {
    const { _stopped: stopped, _own: own } = this;
    const step = stopped && own.pendingStep(stopped.plan, stopped.cell);
    if (step && this._record && (step.hasGap || evenWithoutGap)) {
      this._stopped = null;
      own.onGap();
      this._follow(stopped.plan)?.stop();
      this._plans?.forget();
    }
  }

  private async _release(versions: Versions): Promise<boolean> {
    const ids = Object.keys(versions);
    try {
      await (ids.length && this._record?.release(versions));
    } catch {
      // It stays in the record until the next save.
      return false;
    }
    if (ids.length) {
      this._readAnew();
    }
    return true;
  }

  private _readAnew(): void {
    this._mirror.invalidate();
    this._passes.within(0);
  }

  private _onMessage(
    _: unknown,
    { msg, direction }: Kernel.IAnyMessageArgs
  ): void {
    const { _own: own } = this;
    if (direction === 'send') {
      const plans = own.plans.size;
      own.onSent(msg);
      if (own.plans.size > plans) {
        this._unedited = this._host.notebook.cells();
      }
      if (own.isBusy) {
        this._stalls?.start();
      }
      return;
    }
    this._stalls?.hear();
    const isOwn = own.onReceived(msg);
    const state = stateOf(msg);
    if (state === 'restarting' || state === 'dead') {
      if (this._record) {
        own.onDeath();
        this._passes.within(FOLLOW_SECONDS);
      }
      this._onStatus(null, state);
    } else if (state === 'idle' && this._followed.size) {
      this._onIdle(msg);
    } else if (!isOwn && msg.header.msg_type === 'execute_input') {
      const { session } = asObject(msg.parent_header);
      if (!own.clients.has(String(session)) && this._record) {
        this._passes.within(FOLLOW_SECONDS);
      }
    }
  }

  /** Another page may save, and so empty the record, before this one has read how a step ended. */
  private _onIdle({ metadata }: KernelMessage.IMessage): void {
    const step = asObject(metadata[ORDER_KEY]);
    this._followed.get(String(step.plan))?.account.takeStep(step as never);
  }

  private _onStatus(_: unknown, status: KernelMessage.Status): void {
    if (['restarting', 'autorestarting', 'dead'].includes(status)) {
      this._own.onRestart();
      this._plans?.onRestart();
    }
  }

  private _onConnection(_: unknown, status: Kernel.ConnectionStatus): void {
    if (this._wasConnected && status !== 'connected' && this._record) {
      this._own.onGap();
      this._followStopped();
      this._stalls?.hear();
      this._passes.within(WATCH_SECONDS);
    }
    this._wasConnected = status === 'connected';
    if (this._wasConnected) {
      this._stalls?.hear();
      this._passes.within(0);
    }
  }

  private async _pass(): Promise<void> {
    const { _record: record, _own: own, _output: output } = this;
    if (!this._isWatched) {
      await this.watch();
    }
    this._plans?.poll(this.run !== null);
    const takesAll = this._takesAll;
    const gaps = own.withGaps();
    // A plan that is found later may be newer than the list.
    const follower = this._plans?.follower;
    await this._mirror.read(this._kernel?.clientId ?? '', own.now());
    this._takesAll &&= !takesAll;
    const isWatching = this._adopt(takesAll, gaps, follower);
    if (record) {
      await output.fetch(record);
    }
    if (this._passes.isStopped) {
      return;
    }
    output.show();
    this._settleGaps(gaps);
    const resumed = await this._advance();
    this._host.onChange();
    if (resumed) {
      this._outcomes = null;
      this._wasRunning = false;
      output.restored.clear();
      this._host.resume(resumed.terms);
    } else {
      this._tellNews();
    }
    if (this._followed.size || own.withGaps().size) {
      this._stalls?.start();
      this._passes.within(FOLLOW_SECONDS);
    } else if (isWatching) {
      this._passes.within(WATCH_SECONDS);
    }
  }

  private _onGone(request: RecordedRequest): void {
    const { id, step } = request;
    this._output.remove(id);
    if (step && isOpen(request)) {
      this._followed.get(step.plan)?.account.recorded.delete(step.position);
    }
  }

  /** Decides what this page shows. True if more may fall to it. */
  private _adopt(
    takesAll: boolean,
    gaps: Map<string, OwnRequest>,
    follower?: PlanFollower | null
  ): boolean {
    const { _own: own, _host: host, _adopted: adopted } = this;
    const connected = new Set(this._mirror.listing.connected);
    const plan = follower?.state.id ?? '';
    const isNew = follower && !own.plans.has(plan) && !adopted.has(plan);
    const found = isNew ? this._follow(plan) : null;
    found?.onState(follower!);
    let isWatching = false;
    for (const [id, { request, since }] of this._mirror.requests) {
      const { client, step } = request;
      const isOwn = own.clients.has(client);
      const isAttended = !isOwn && connected.has(client);
      const name = step?.plan ?? id;
      const isTaken = isOwn ? gaps.has(id) && !step : takesAll || !isAttended;
      if (isTaken && !adopted.has(name)) {
        this._follow(name, !step);
      }
      if (step) {
        this._followed.get(name)?.account.takeRequest(request);
      }
      const isWanted = isOwn
        ? gaps.has(id) || this._output.has(id)
        : adopted.has(name);
      // In a shared document, output arrives through the page that sent the cell.
      const isOurs =
        !host.isShared || (!isAttended && this._mirror.listing.mayWrite);
      if (isWanted && isOurs) {
        this._output.update(request, gaps.get(id)?.sentAt ?? since);
      } else {
        isWatching ||= isWanted || (!isOwn && isOpen(request));
        this._output.remove(id);
      }
    }
    // One that is over and not in the record is saved already, or is another notebook's.
    const isSettled =
      this._mirror.isAvailable &&
      follower?.state.hasEnded &&
      !found?.account.recorded.size;
    if (found && (isSettled || !found.isHere)) {
      this._followed.delete(found.account.id);
      this._elsewhere.add(found.account.id);
    }
    return isWatching;
  }

  private _follow(name: string, isLone = false): FollowedRun | null {
    if (this._adopted.has(name)) {
      return this._followed.get(name) ?? null;
    }
    const { _host: host } = this;
    const isEarly = this._own.plans.has(name) || !this._plans?.hasSettled;
    const cells = isEarly ? this._unedited : host.notebook.cells();
    const seen = [this._own.latest, host.savedSteps].find(
      steps => steps?.plan === name
    );
    const run = isLone
      ? null
      : new FollowedRun(host, name, cells, seen?.count ?? 0);
    this._adopted.add(name);
    this._followed.set(name, run);
    return run;
  }

  private _settleGaps(gaps: Map<string, OwnRequest>): void {
    const absent = new Set<string>();
    for (const [id, { cell, plan, sentAt }] of gaps) {
      if (this._mirror.requests.has(id)) {
        const { request } = this._mirror.requests.get(id)!;
        if (
          !isOpen(request) &&
          this._output.has(id) &&
          this._output.isDone(id)
        ) {
          this._own.settle(id);
        }
      } else if (this._absent.has(id)) {
        // It never reached the server, the kernel passed over it, or it is not recorded.
        this._own.settle(id);
        if (
          !plan &&
          this._host.recordsStock() &&
          !this._own.wasSentSince(cell, sentAt)
        ) {
          this._host.showBusy(cell, false);
        }
      } else if (this._wasConnected || !this._kernel) {
        absent.add(id);
      }
    }
    this._absent = absent;
  }

  private _isLive({ kernel, process }: RecordedRequest): boolean {
    return (
      this._mirror.listing.processes.includes(process) &&
      (this._kernel?.id ?? kernel) === kernel
    );
  }

  /** Marks what has ended. Returns the run that should now be resumed, if any. */
  private async _advance(): Promise<FollowedRun | null> {
    let resumed = null;
    for (const [name, run] of this._followed) {
      if (!run) {
        this._advanceLone(name);
      } else if (await this._advanceRun(run)) {
        this._followed.delete(name);
        this._outcomes = new Map(run.outcomes);
        resumed = (await run.finish()) ? run : null;
      }
    }
    const follower = this._plans?.follower;
    const plan = follower?.state.id ?? '';
    if (
      this._adopted.has(plan) &&
      !this._followed.has(plan) &&
      !this._elsewhere.has(plan)
    ) {
      this._plans!.dismiss();
    }
    return resumed;
  }

  private _advanceLone(id: string): void {
    const request = this._mirror.requests.get(id)?.request;
    if (request && (isOpen(request) || !this._output.isDone(id))) {
      return;
    }
    this._followed.delete(id);
    const key = this._output.keyOf(id);
    if (key !== undefined && request?.started && this._isLive(request)) {
      const { error, kernel, source } = request;
      const ending =
        error === 'KeyboardInterrupt' ? 'cancelled' : error ? 'error' : 'ok';
      this._host.onKernel(kernel);
      this._host.onExecuted(key, source ?? '', ending);
    }
    const { _host: host, _output: output } = this;
    const cell = host.notebook.cell(output.senderOf(id) ?? '');
    const outcome =
      cell &&
      request &&
      stockOutcome(host, cell, request, this._mirror, output.errorValueOf(id));
    if (outcome) {
      (this._outcomes ??= new Map()).set(cell.key, outcome);
      host.onCell(cell.key, outcome);
    }
  }

  /** True once it is over. */
  private async _advanceRun(run: FollowedRun): Promise<boolean> {
    const { _plans: plans } = this;
    const { listing } = this._mirror;
    const { account } = run;
    const follower = plans?.follower?.state.id === account.id && plans.follower;
    if (follower) {
      run.onState(follower);
    }
    const requests = [...account.recorded.values()];
    const [request] = requests;
    const isAttended = request
      ? listing.connected.includes(request.client) &&
        !this._own.clients.has(request.client)
      : Boolean(account.state?.isAttended);
    if (request) {
      run.kernel = this._isLive(request)
        ? { id: request.kernel, session: request.session }
        : null;
    } else {
      run.kernel = plans?.kernelOf(account.id) ?? null;
    }
    run.takesEdits = !this._host.isShared || (!isAttended && listing.mayWrite);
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

  private _tellNews(): void {
    const { restored, offers } = this._output;
    const isRunning = [...this._followed].some(
      ([name, run]) =>
        run ||
        !this._own.clients.has(
          this._mirror.requests.get(name)?.request.client ?? ''
        )
    );
    const count = restored.size;
    const hasNews = isRunning
      ? !this._wasRunning
      : this._wasRunning ||
        count > 0 ||
        this._outcomes !== null ||
        offers.length > this._offersTold;
    if (hasNews) {
      const outcomes = isRunning ? null : this._outcomes;
      this._host.onNews({ restored: count, isRunning, outcomes });
      this._offersTold = offers.length;
    }
    this._wasRunning = isRunning;
    if (!isRunning) {
      restored.clear();
      this._outcomes = null;
    }
  }
}
