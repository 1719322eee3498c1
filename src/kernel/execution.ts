// Follows one execute request until its verdict.
import type { KernelMessage } from '@jupyterlab/services';
import { PromiseDelegate } from '@lumino/coreutils';
import type { Clock } from '../core/util/clock';
import { faultOf, type Reason } from '../core/run/reasons';
import {
  type Execution,
  type Outcome,
  type Verdict,
  type Wait
} from '../core/run/runner';
import { VERDICTS } from '../core/run/statuses';
import { Alarms } from './alarms';
import { Interrupter, STUCK_SECONDS } from './interrupter';
import { orderOf, sendOrder, type ExecuteJob, type Sent } from './job';
import {
  type KernelMonitor,
  type MonitorEvent,
  type Loss,
  RECONNECT_SECONDS
} from './monitor';
import { lossOf, type Prepared } from './preparation';
import {
  type Amendment,
  type RequestState,
  type EffectQuestion,
  QUESTION_TYPE,
  WAITING_TYPE,
  parentIdOf,
  payloadOf,
  stateOf
} from './protocol';
import { Questions } from './questions';
import { Stopwatch } from './stopwatch';
import { Transcript } from './transcript';
import { judge, outcomeOf, stoppedVerdict } from './verdict';

/** Past the limit, until the client checks that the kernel has acted. */
const CHECK_SECONDS = 0.25;
/** Between the reply and `idle`, until the other is looked for. */
const GRACE_SECONDS = 0.5;
/** Between two looks at a cell in the debugger, which lets go without a word when it is closed. */
const BREAKPOINT_SECONDS = 0.5;
/** For the last messages of a request that has ended. */
const SILENCE_SECONDS = 30;

type Stage =
  | 'unsent'
  | 'queued'
  | 'running'
  | 'input'
  | 'approval'
  | 'debugger'
  /** The kernel is done with it, and the last messages are on their way. */
  | 'closing'
  | 'over';

type Alarm =
  'busyLimit' | 'limit' | 'withdrawal' | 'grace' | 'silence' | 'connection';

/** One execute request, from before it is sent until its verdict. */
export class KernelExecution implements Execution {
  private readonly result = new PromiseDelegate<Outcome>();
  private readonly transcript = new Transcript();
  private readonly monitor: KernelMonitor;
  private readonly alarms: Alarms<Alarm>;
  private readonly stopwatch: Stopwatch;
  private readonly interrupter: Interrupter;
  private readonly questions: Questions;
  private readonly unwatch: () => void;
  private stage: Stage = 'unsent';
  private limit: number | null;
  private sent: Sent | undefined;
  private id = '';
  private hadGap = false;
  /** Set if the request was taken back while it waited in the queue. */
  private withdrawal: { reason: Reason; expires: boolean } | undefined;

  constructor(
    private readonly prepared: Prepared,
    private readonly clock: Clock,
    private job: ExecuteJob
  ) {
    this.monitor = prepared.monitor;
    this.limit = job.limit;
    this.alarms = new Alarms(clock);
    this.stopwatch = new Stopwatch(clock);
    this.interrupter = new Interrupter(prepared, clock, {
      ask: amend => this.ask(amend),
      onStopping: () => this.refresh(),
      onStuck: reason =>
        this.monitor.connected
          ? this.end(stoppedVerdict(reason, this.limit), 'stuck')
          : this.giveUp({ kind: 'unreachable' })
    });
    this.questions = new Questions({
      ask: (block, signal) => this.job.askEffect!(block, signal),
      tell: amend => this.ask(amend),
      onOpen: () => this.enter('approval'),
      onAnswered: () => this.stage === 'approval' && this.enter('running')
    });
    this.unwatch = this.monitor.watch(event => this.onEvent(event));
    const { queued } = job;
    if (queued) {
      this.follow(queued.sent);
      queued.messages.forEach(message => this.onOwnMessage(message));
    }
    const loss = lossOf(prepared);
    if (loss) {
      this.abandon(loss);
    } else if (queued && !queued.followsGap && this.monitor.connected) {
      this.refresh();
    } else {
      this.onConnection();
    }
  }

  get outcome(): Promise<Outcome> {
    return this.result.promise;
  }

  stop(): void {
    if (this.stage === 'unsent' || this.stage === 'queued') {
      this.withdraw({ kind: 'stopped-before-start' }, false);
    } else if (this.isAtWork()) {
      this.interrupter.apply('stop');
    }
  }

  setLimit(seconds: number | null): void {
    if (!this.interrupter.reason && !this.hasEnded()) {
      this.limit = seconds;
      this.interrupter.relax();
      this.ask({ limit: seconds });
      this.refresh();
    }
  }

  abandon({ kind, reason }: Loss): void {
    if (this.stage === 'unsent') {
      this.end({ kind: 'not-started', reason });
    } else if (
      this.stage === 'over' ||
      this.transcript.reply ||
      this.transcript.receipt
    ) {
      this.conclude();
    } else if (kind === 'lost') {
      // A running cell keeps its work and its limit. One that waits must not start unwatched.
      if (this.stage === 'queued' && !this.job.queued?.alone) {
        this.ask({ stop: true });
      }
      this.end({ kind, reason });
    } else if (this.stage === 'queued') {
      // A cell can end its kernel before `busy` gets out.
      const innocent = this.monitor.isBusyBeside(this.id);
      this.monitor.disown(this.id);
      this.end({ kind: innocent ? 'not-started' : kind, reason });
    } else {
      this.end({ kind, reason });
    }
  }

  private isAtWork(): boolean {
    return ['running', 'input', 'approval', 'debugger'].includes(this.stage);
  }

  private hasEnded(): boolean {
    return this.stage === 'closing' || this.stage === 'over';
  }

  private send(): void {
    const job = { ...this.job, limit: this.limit };
    try {
      this.follow(
        sendOrder(
          job,
          this.prepared,
          orderOf(job, this.prepared, this.clock.now())
        )
      );
    } catch (error) {
      this.end({ kind: 'not-started', reason: faultOf(error) });
    }
  }

  private follow(sent: Sent): void {
    this.sent = sent;
    this.id = this.sent.future.msg.header.msg_id;
    this.stage = 'queued';
    // Only then has the host handled every output. Without it, `lookForEnd` takes over.
    this.sent.future.done.then(
      () => this.conclude(),
      () => undefined
    );
  }

  private onEvent(event: MonitorEvent): void {
    switch (event.kind) {
      case 'message':
        return this.onMessage(event.message);
      case 'connection':
        return this.onConnection();
      case 'loss':
        return this.abandon(event.loss);
    }
  }

  private onMessage(message: KernelMessage.IMessage): void {
    const type = message.header.msg_type;
    if (type === 'input_reply' && this.stage === 'input') {
      this.enter('running');
    } else if (type === 'debug_event') {
      this.onDebugEvent(message as KernelMessage.IDebugEventMsg);
    } else if (parentIdOf(message) === this.id) {
      this.onOwnMessage(message);
    } else if (this.stage === 'queued' && stateOf(message)) {
      this.refresh();
    }
  }

  private onDebugEvent({ content }: KernelMessage.IDebugEventMsg): void {
    if (content.event === 'stopped' && this.stage === 'running') {
      this.enter('debugger');
    } else if (
      ['continued', 'terminated'].includes(content.event) &&
      this.stage === 'debugger'
    ) {
      this.enter('running');
    }
  }

  private onOwnMessage(message: KernelMessage.IMessage): void {
    const { prepared, transcript } = this;
    const type = message.header.msg_type;
    transcript.add(message);
    if (type === 'execute_reply') {
      const offset = (payloadOf(message)?.clock ?? NaN) - this.clock.now();
      if (offset > prepared.clockOffset) {
        prepared.clockOffset = offset;
      }
    }
    if (transcript.reply || transcript.idle || this.stage === 'closing') {
      this.enter('closing');
    } else if (type === 'input_request' && this.job.stdin) {
      this.enter('input');
    } else if ((type as string) === QUESTION_TYPE) {
      this.questions.onQuestion(message.content as unknown as EffectQuestion);
    } else if (this.stage === 'queued') {
      // A step is `busy` while the kernel waits for its terms, too.
      if (
        !this.job.queued ||
        (type !== 'status' && (type as string) !== WAITING_TYPE)
      ) {
        this.enter('running');
      }
    } else {
      this.interrupter.onOutput();
    }
  }

  private onConnection(): void {
    this.alarms.clear('connection');
    if (!this.monitor.connected) {
      this.alarms.clear('busyLimit', 'grace', 'silence');
      this.interrupter.relax();
      this.alarms.set('connection', RECONNECT_SECONDS, () =>
        this.abandon({
          kind: 'lost',
          reason: { kind: 'connection-lost' }
        })
      );
    } else if (this.stage === 'unsent') {
      this.send();
    } else {
      this.catchUp();
    }
    this.refresh();
  }

  /** Any message may have been lost, in either direction. */
  private catchUp(): void {
    this.hadGap = true;
    // A waiting step's limit may have been amended since.
    this.ask(
      this.job.queued && this.limit === this.job.limit
        ? {}
        : { limit: this.limit }
    );
    if (this.withdrawal || this.interrupter.reason === 'stop') {
      this.stop();
    }
    // This waits in the same queue, so once it is through, our request is out of it.
    void this.monitor.drain('shell').then(() => this.enter('closing'));
  }

  private enter(stage: Exclude<Stage, 'unsent' | 'queued' | 'over'>): void {
    const before = this.stage;
    if (before === 'over') {
      return;
    }
    if (before === 'queued') {
      this.takePresentTerms();
    }
    this.stage = stage;
    this.alarms.clear('busyLimit', 'withdrawal', 'silence');
    if (stage === 'running') {
      this.stopwatch.start();
    } else {
      this.stopwatch.pause();
    }
    if (stage === 'closing') {
      this.interrupter.release();
      this.questions.close();
      if (before === 'input') {
        this.monitor.kernel.removeInputGuard();
      }
    } else if (before === 'queued' && this.withdrawal) {
      this.interrupter.apply('stop');
    }
    this.refresh();
  }

  private takePresentTerms(): void {
    const { queued, onPhase, limit } = this.job;
    if (queued) {
      this.job = { ...queued.present(), queued, onPhase };
      this.limit = this.limit === limit ? this.job.limit : this.limit;
    }
  }

  /** Sets the timers that the present stage needs, and tells the engine. */
  private refresh(): void {
    this.alarms.clear('limit');
    if (this.stage === 'over') {
      return;
    }
    if (!this.monitor.connected) {
      this.wait('connection');
    } else if (this.stage === 'closing') {
      this.alarms.ensure('grace', GRACE_SECONDS, () => this.lookForEnd());
      this.alarms.ensure('silence', SILENCE_SECONDS, () => this.conclude());
    } else if (this.stage === 'queued') {
      // A widget's callback or a background task holds the kernel up unannounced.
      this.alarms.ensure('silence', STUCK_SECONDS, () => {
        this.waitInQueue();
        this.monitor.mendShell();
      });
      if (this.monitor.isBusyBeside(this.id)) {
        this.waitInQueue();
      }
    } else if (this.interrupter.reason) {
      this.wait('interrupt');
    } else if (this.stage === 'input' || this.stage === 'approval') {
      this.wait(this.stage);
    } else if (this.stage === 'debugger') {
      this.alarms.set('limit', BREAKPOINT_SECONDS, () => this.ask({}));
      this.wait('debugger');
    } else if (this.limit === null) {
      this.job.onPhase({ kind: 'running', deadline: null });
    } else {
      const left = this.limit - this.stopwatch.seconds;
      const lag = this.prepared.guardable ? CHECK_SECONDS : 0;
      this.alarms.set('limit', Math.max(left, 0) + lag, () =>
        this.interrupter.apply('limit')
      );
      this.job.onPhase({ kind: 'running', deadline: this.clock.now() + left });
    }
  }

  private wait(on: Wait): void {
    this.job.onPhase({ kind: 'waiting', on });
  }

  private waitInQueue(): void {
    const { busyLimit } = this.job;
    if (busyLimit !== null && !this.withdrawal) {
      this.alarms.ensure('busyLimit', busyLimit, () =>
        this.withdraw(
          { kind: 'kernel-busy', seconds: busyLimit },
          this.prepared.guardable
        )
      );
    }
    this.wait('kernel-busy');
  }

  /** `expires` says that the kernel will refuse the request even if it does not hear of this. */
  private withdraw(reason: Reason, expires: boolean): void {
    const withdrawal = (this.withdrawal ??= { reason, expires });
    const notStarted = (): void =>
      this.end({ kind: 'not-started', reason: withdrawal.reason });
    if (this.stage === 'unsent') {
      notStarted();
      return;
    }
    this.ask({ stop: true }, ({ state }) => state === 'queued' && notStarted());
    this.alarms.ensure('withdrawal', STUCK_SECONDS, () => {
      if (withdrawal.expires && this.monitor.connected) {
        notStarted();
      } else {
        this.monitor.disown(this.id);
        this.giveUp({ kind: 'not-withdrawn', cause: withdrawal.reason });
      }
    });
  }

  /** Tells the kernel-side code about a change, and learns how the request stands. */
  private ask(
    amend: Amendment,
    then?: (answer: RequestState) => unknown
  ): void {
    if (this.prepared.guardable && this.sent) {
      this.monitor.ask(this.id, amend, answer => {
        if (this.stage !== 'over') {
          this.onAnswer(answer);
          then?.(answer);
        }
      });
    }
  }

  private onAnswer(answer: RequestState): void {
    if (answer.state === 'ended') {
      this.transcript.receipt = answer.receipt;
      this.job.queued?.onReceipt(answer.receipt);
      this.enter('closing');
    } else if (answer.state === 'running' && !this.hasEnded()) {
      this.stopwatch.seconds = answer.seconds;
      this.interrupter.onAnswer(answer);
      this.enter(
        this.stage === 'input' || this.stage === 'approval'
          ? this.stage
          : answer.atBreakpoint
            ? 'debugger'
            : 'running'
      );
    }
  }

  /** The reply or `idle` is missing, or the host is still busy with the output. */
  private lookForEnd(): void {
    const { transcript, monitor, prepared } = this;
    const settle = (): void =>
      void monitor.drain(prepared.guardable ? 'control' : 'shell').then(() => {
        // The reply travels on a channel of its own, and may be just behind.
        if (this.stage === 'closing') {
          const grace = transcript.reply ? 0 : GRACE_SECONDS;
          this.alarms.set('grace', grace, () => this.conclude());
        }
      });
    this.alarms.set('grace', SILENCE_SECONDS, () => this.lookForEnd());
    if (transcript.receipt || transcript.reply || !prepared.guardable) {
      settle();
      return;
    }
    this.ask({ stop: true }, ({ state }) => {
      if (state === 'queued') {
        this.end({ kind: 'not-started', reason: { kind: 'request-lost' } });
      } else {
        settle();
      }
    });
  }

  private conclude(): void {
    this.takePresentTerms();
    const verdict = judge(this.transcript, {
      stopped: this.interrupter.reason,
      limit: this.limit,
      wantsGuard: this.job.guard !== null
    });
    this.end(
      verdict.kind === 'not-started' && this.withdrawal
        ? { ...verdict, reason: this.withdrawal.reason }
        : verdict
    );
  }

  private giveUp(reason: Reason): void {
    this.end({ kind: 'lost', reason }, 'unknown');
  }

  /** A cell that may go on keeps its future, so that its later output is still shown. */
  private end(
    verdict: Verdict,
    cell: 'done' | 'stuck' | 'unknown' = 'done'
  ): void {
    if (this.stage === 'over') {
      return;
    }
    this.stage = 'over';
    this.questions.close();
    this.alarms.clearAll();
    this.interrupter.release();
    this.unwatch();
    const { sent, transcript } = this;
    // A future that finishes is the host's, which may keep it for later display updates.
    if (this.job.queued?.mayLackOutput() ?? this.hadGap) {
      transcript.warnings.push({ kind: 'connection-gap' });
    }
    const hasRun = VERDICTS[verdict.kind].ran;
    if (cell === 'done' && !(hasRun && transcript.reply && transcript.idle)) {
      sent?.future.dispose();
    }
    if (!hasRun) {
      sent?.undo();
    }
    const late = (transcript.receipt?.late ?? []).map(
      ({ request, ...block }) => ({ key: this.job.keyOf(request), block })
    );
    this.result.resolve({
      ...outcomeOf(verdict, transcript, this.stopwatch.seconds),
      late,
      stuck: cell === 'stuck'
    });
  }
}
