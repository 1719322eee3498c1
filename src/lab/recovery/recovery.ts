// Brings one open notebook up to date with what its cells did while this page was not listening.
// This file listens and times the passes. Each pass follows, restores, and tells the news.
import type { Kernel, KernelMessage } from '@jupyterlab/services';
import { liveId } from '../../core/notebook/identity';
import type { NotebookReport } from '../../core/run/report';
import { asObject } from '../../core/util/json';
import { ORDER_KEY, stateOf } from '../../kernel/protocol';
import type { FollowedRun } from './followedRun';
import { Following } from './following';
import type { RecoveryHost } from './host';
import { NewsQueue } from './news';
import { OwnRequests } from './ownRequests';
import { PlanWatch } from './planWatch';
import { isOpen, type OutputLogClient, type LoggedRequest } from './outputLog';
import { LoggedOutput, type Offer } from './loggedOutput';
import { OutputLogMirror } from './outputLogMirror';
import { Removals } from './removals';
import { Repeater } from './repeater';
import { Restoring } from './restoring';
import { StallWatch } from './stallWatch';

const FOLLOW_SECONDS = 0.5;
/** For another page's requests, which become ours if that page goes. */
const WATCH_SECONDS = 3;

export class Recovery {
  private readonly _own = new OwnRequests();
  private readonly _output: LoggedOutput;
  private readonly _mirror: OutputLogMirror;
  private readonly _passes: Repeater;
  private readonly _removals: Removals | null;
  private readonly _following: Following;
  private readonly _restoring: Restoring;
  private readonly _news: NewsQueue;
  private readonly _opening: Promise<unknown>;
  /** Whether the next pass also takes what other pages still see to. */
  private _takesAll = true;
  private _kernel: Kernel.IKernelConnection | null = null;
  private _stalls: StallWatch | null = null;
  private _isWatched = false;
  private _wasConnected = false;
  private _hasOwnRun = false;

  /** `record` is null without the server extension. The notebook must have loaded. */
  constructor(
    private readonly _host: RecoveryHost,
    private readonly _record: OutputLogClient | null
  ) {
    this._output = new LoggedOutput(_host, this._own);
    this._mirror = new OutputLogMirror(_record, _host.isShared, request =>
      this._onGone(request)
    );
    const sources = {
      host: _host,
      own: this._own,
      mirror: this._mirror,
      output: this._output,
      record: _record
    };
    this._news = new NewsQueue(_host, this._output);
    this._following = new Following(sources, this._news);
    this._restoring = new Restoring(sources, () => this._readAnew());
    this._passes = new Repeater(_host.clock, () => this._pass());
    this._removals =
      _record && new Removals(_host.clock, _record, () => this._readAnew());
    this._opening = this._passes.now();
  }

  /** The run that is still going. */
  get run(): FollowedRun | null {
    return this._following.run;
  }

  /** Whether only the kernel or the log will know where Resume should begin. */
  isResumeInKernel(hasOwnRun: boolean): boolean {
    return (hasOwnRun && this._own.hasSteps) || this._following.ownsResume;
  }

  /** Whether any output or mark is still to come. */
  get isBusy(): boolean {
    return this._own.isBusy || this._following.isBusy;
  }

  /** Whether the server has turned down this page's wish to record, or cannot read its log. */
  get isRefused(): boolean {
    return this._mirror.isRefused || (!!this._kernel && !this._isWatched);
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
    this._following.plans = this._stalls = null;
    if (kernel) {
      const { _host: host, _record: record, _own: own } = this;
      own.clients.add(kernel.clientId);
      kernel.anyMessage.connect(this._onMessage, this);
      kernel.statusChanged.connect(this._onStatus, this);
      kernel.connectionStatusChanged.connect(this._onConnection, this);
      this._wasConnected = kernel.connectionStatus === 'connected';
      this._following.plans = new PlanWatch(kernel, host, () =>
        this._passes.within(0)
      );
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
      this._following.followStopped(true);
      if (!this._mirror.isAvailable) {
        await connect();
        await this._following.plans?.look();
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

  /** Resolves once the log has been read for the first time, or after this long. */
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
  onRunEnded(report: NotebookReport): void {
    this._hasOwnRun = false;
    this._following.onOwnRunEnded(report);
    if (this._following.isBusy || this._own.withGaps().size) {
      this._passes.within(0);
    }
  }

  /** With a key, only that cell has changed. */
  onEdit(key?: string): void {
    this.run?.noticeEdits(key === undefined ? key : [key]);
  }

  /** Call it as a save begins, and what it returns when the save has succeeded. */
  beginSave(): () => Promise<unknown> {
    const steps = this.run ? undefined : this._own.latest;
    const release = this._restoring.noteShown();
    return () => {
      this._host.savedSteps = steps ?? this._host.savedSteps;
      return release();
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
    return this._restoring.release(versions);
  }

  /** `isDiscarded` says that the person closed the notebook, having saved it or chosen not to. */
  close(isDiscarded: boolean): void {
    if (isDiscarded && !this.isBusy) {
      void this._restoring.noteShown()();
    }
    this._passes.stop();
    this._removals?.stop();
    this.setKernel(null);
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
        this._following.unedited = this._host.notebook.cells();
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
    } else if (state === 'idle' && this._following.isBusy) {
      this._onIdle(msg);
    } else if (!isOwn && msg.header.msg_type === 'execute_input') {
      const { session } = asObject(msg.parent_header);
      if (!own.clients.has(String(session)) && this._record) {
        this._passes.within(FOLLOW_SECONDS);
      }
    }
  }

  /** Another page may save, and so empty the log, before this one has read how a step ended. */
  private _onIdle({ metadata }: KernelMessage.IMessage): void {
    const step = asObject(metadata[ORDER_KEY]);
    this._following.runOf(String(step.plan))?.account.takeStep(step as never);
  }

  private _onStatus(_: unknown, status: KernelMessage.Status): void {
    if (['restarting', 'autorestarting', 'dead'].includes(status)) {
      this._own.onRestart();
      this._following.plans?.onRestart();
    }
  }

  private _onConnection(_: unknown, status: Kernel.ConnectionStatus): void {
    if (this._wasConnected && status !== 'connected' && this._record) {
      this._own.onGap();
      this._following.followStopped();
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
    const {
      _record: record,
      _own: own,
      _following: following,
      _restoring: restoring
    } = this;
    if (!this._isWatched) {
      await this.watch();
    }
    following.plans?.poll(this.run !== null);
    const takesAll = this._takesAll;
    const gaps = own.withGaps();
    // A plan that is found later may be newer than the list.
    const follower = following.plans?.follower;
    await this._mirror.read(this._kernel?.clientId ?? '', own.now());
    this._takesAll &&= !takesAll;
    following.adopt(takesAll, gaps, follower);
    const isWatching = restoring.choose(gaps, request =>
      following.isAdopted(request)
    );
    if (record) {
      await this._output.fetch(record);
    }
    if (this._passes.isStopped) {
      return;
    }
    restoring.show(gaps, this._wasConnected || !this._kernel);
    const resumed = await following.advance();
    this._host.onChange();
    if (resumed) {
      this._news.clear();
      this._host.resume(resumed.account.start.terms);
    } else {
      this._news.tell(following.isRunning);
    }
    if (following.isBusy || own.withGaps().size) {
      this._stalls?.start();
      this._passes.within(FOLLOW_SECONDS);
    } else if (isWatching) {
      this._passes.within(WATCH_SECONDS);
    }
  }

  private _onGone(request: LoggedRequest): void {
    const { id, step } = request;
    this._output.remove(id);
    if (step && isOpen(request)) {
      this._following.runOf(step.plan)?.account.recorded.delete(step.position);
    }
  }
}
