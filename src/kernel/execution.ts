import type { Kernel, KernelMessage } from '@jupyterlab/services';
import { type JSONObject, PromiseDelegate } from '@lumino/coreutils';
import type { Clock } from '../core/clock';
import { messageOf } from '../core/errors';
import { asObject, type JsonObject } from '../core/json';
import type {
  CellRequest,
  Execution,
  Outcome,
  Verdict,
  Wait
} from '../core/runner';
import { Alarms } from './alarms';
import {
  type Link,
  type LinkEvent,
  type Loss,
  RECONNECT_SECONDS
} from './link';
import { busyMessage, type Prepared } from './preparation';
import {
  type Amendment,
  type Answer,
  type Order,
  ORDER_KEY,
  parentIdOf,
  payloadOf,
  type Receipt,
  stateOf,
  type StopReason
} from './protocol';
import { Stopwatch } from './stopwatch';
import { Transcript } from './transcript';
import { judge, stoppedVerdict, wasAborted } from './verdict';

export interface Sent {
  future: Kernel.IShellFuture<
    KernelMessage.IExecuteRequestMsg,
    KernelMessage.IExecuteReplyMsg
  >;
  /** Puts the cell back as it was: the request never started. */
  undo(): void;
}

export interface Job
  extends
    Omit<CellRequest, 'cell'>,
    Pick<Order, 'budget' | 'stdin' | 'snippet'> {
  send(metadata: JSONObject): Sent;
}

/** After an interrupt, until the cell counts as stuck. */
const STUCK_SECONDS = 5;
/** Past the limit, until the client checks that the kernel has acted. */
const CHECK_SECONDS = 0.25;
/** A kernel that is silent for this long has its GIL held, and needs a real interrupt. */
const ANSWER_SECONDS = 1;
/** Between the reply and `idle`, until the other is looked for. */
const GRACE_SECONDS = 0.5;
/** Without a word from a kernel that owes one and is not known to be at work. */
const SILENCE_SECONDS = 30;

type Stage =
  | 'unsent'
  | 'queued'
  | 'running'
  | 'input'
  /** The kernel is done with it, and the last messages are on their way. */
  | 'closing'
  | 'over';

type Alarm =
  | 'patience'
  | 'limit'
  | 'interrupt'
  | 'stuck'
  | 'grace'
  | 'silence'
  | 'connection';

/** One execute request, from before it is sent until its verdict. */
export class KernelExecution implements Execution {
  private readonly result = new PromiseDelegate<Outcome>();
  private readonly transcript = new Transcript();
  private readonly link: Link;
  private readonly alarms: Alarms<Alarm>;
  private readonly stopwatch: Stopwatch;
  private readonly unwatch: () => void;
  /** What to do on the messages that answer our pings. */
  private readonly pings = new Map<
    unknown,
    (message: KernelMessage.IMessage) => void
  >();
  private stage: Stage = 'unsent';
  private limit: number | null;
  private sent: Sent | undefined;
  private id: string | undefined;
  private reply: JsonObject | undefined;
  private receipt: Receipt | undefined;
  private stopped: StopReason | undefined;
  /** A finished future is the host's: it may keep it for later display updates. */
  private isDelivered = false;
  /** Why the request was taken back while it waited in the queue. */
  private withdrawal: string | undefined;

  constructor(
    private readonly prepared: Prepared,
    private readonly clock: Clock,
    private readonly job: Job
  ) {
    this.link = prepared.link;
    this.limit = job.limit;
    this.alarms = new Alarms(clock);
    this.stopwatch = new Stopwatch(clock);
    this.unwatch = this.link.watch(event => this.onEvent(event));
    if (this.link.lastLoss && this.link.losses !== prepared.losses) {
      this.abandon(this.link.lastLoss);
    } else {
      this.onConnection();
    }
  }

  get outcome(): Promise<Outcome> {
    return this.result.promise;
  }

  stop(): void {
    if (this.stage === 'unsent' || this.stage === 'queued') {
      this.withdraw('it was stopped before it started');
    } else if (this.isAtWork()) {
      this.halt('stop');
    }
  }

  setLimit(seconds: number | null): void {
    if (this.stopped || this.stage === 'closing' || this.stage === 'over') {
      return;
    }
    this.limit = seconds;
    this.ask({ limit: seconds });
    this.refresh();
  }

  abandon({ kind, message }: Loss): void {
    const neverStarted =
      this.stage === 'unsent' ||
      (this.stage === 'queued' &&
        kind === 'kernel-died' &&
        this.link.isBusyBeside(this.id));
    if (neverStarted) {
      this.end({ kind: 'not-started', message });
    } else if (this.reply) {
      this.conclude();
    } else {
      // Nobody is left to see a cell that runs on, or starts later.
      if (kind === 'lost') {
        this.ask({ stop: true });
      }
      this.end({ kind, message });
    }
  }

  private isAtWork(): boolean {
    return this.stage === 'running' || this.stage === 'input';
  }

  private send(): void {
    const { patience, guard, imports, budget, stdin, snippet } = this.job;
    const kernelNow = this.clock.now() + this.prepared.clockOffset;
    const order: Order = {
      nonce: this.link.nonce,
      limit: this.limit,
      expires: patience === null ? null : kernelNow + patience,
      guard,
      imports,
      budget,
      stdin,
      snippet
    };
    try {
      this.sent = this.job.send({
        [ORDER_KEY]: this.prepared.guardable
          ? (order as unknown as JSONObject)
          : null
      });
    } catch (error) {
      this.end({ kind: 'not-started', message: messageOf(error) });
      return;
    }
    this.id = this.sent.future.msg.header.msg_id;
    this.stage = 'queued';
    // Only now has the host handled every output. A disposed future shows in other ways.
    this.sent.future.done.then(
      () => {
        this.isDelivered = true;
        this.conclude();
      },
      () => undefined
    );
  }

  private onEvent(event: LinkEvent): void {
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
    const parent = parentIdOf(message);
    const state = stateOf(message);
    const type = message.header.msg_type;
    if (parent === undefined) {
      return;
    }
    if (type === 'input_reply' && this.stage === 'input') {
      this.enter('running');
    } else if (parent !== this.id) {
      this.pings.get(parent)?.(message);
      if (state && this.stage === 'queued') {
        this.refresh();
      }
    } else if (type === 'execute_reply') {
      this.onReply(message);
    } else if (state === 'idle') {
      this.enter('closing');
    } else if (type === 'input_request' && this.stage !== 'closing') {
      this.enter(this.job.stdin ? 'input' : 'running');
    } else {
      this.transcript.add(message);
      if (this.stage === 'queued') {
        this.enter('running');
      } else if (this.stage === 'closing') {
        this.alarms.clear('silence');
        this.refresh();
      }
    }
  }

  private onReply(message: KernelMessage.IMessage): void {
    const payload = this.prepared.guardable ? payloadOf(message) : undefined;
    if (payload) {
      this.receipt = payload.receipt;
      this.prepared.clockOffset = Math.max(
        this.prepared.clockOffset,
        payload.clock - this.clock.now()
      );
    }
    this.reply = asObject(message.content);
    this.enter('closing');
  }

  private onConnection(): void {
    if (!this.link.connected) {
      this.alarms.clearAll();
      this.alarms.set('connection', RECONNECT_SECONDS, () =>
        this.abandon({
          kind: 'lost',
          message: 'the connection to the kernel was lost'
        })
      );
    } else if (this.stage === 'unsent') {
      this.alarms.clear('connection');
      this.send();
    } else {
      this.alarms.clear('connection');
      this.catchUp();
    }
    this.refresh();
  }

  /** Any message may have been lost, in either direction. */
  private catchUp(): void {
    this.transcript.warnings.add(
      'the connection to the kernel dropped, so some output may be missing'
    );
    this.ask({ limit: this.limit });
    if (this.withdrawal !== undefined && this.stage === 'queued') {
      this.withdraw(this.withdrawal);
    } else if (this.stopped && this.isAtWork()) {
      this.halt(this.stopped);
    }
    // This waits in the same queue, so its reply means that our request is out of it.
    this.pings.set(this.link.ping('shell'), message => {
      if (message.channel === 'shell') {
        this.enter('closing');
      }
    });
  }

  private enter(stage: 'running' | 'input' | 'closing'): void {
    if (this.stage === 'over') {
      return;
    }
    const before = this.stage;
    this.stage = stage;
    if (stage === 'running') {
      this.stopwatch.start();
    } else {
      this.stopwatch.pause();
    }
    if (before === 'queued' || stage === 'closing') {
      this.alarms.clear('patience', 'silence', 'interrupt', 'stuck');
    }
    if (before === 'input' && stage === 'closing') {
      this.link.kernel.removeInputGuard();
    }
    if (before === 'queued' && this.isAtWork() && this.withdrawal) {
      this.halt('stop');
    }
    this.refresh();
  }

  /** Sets the timers that the present stage needs, and tells the engine. */
  private refresh(): void {
    const wait = (on: Wait): void => this.job.onPhase({ kind: 'waiting', on });
    this.alarms.clear('limit');
    if (this.stage === 'over') {
      return;
    }
    if (!this.link.connected) {
      wait('connection');
    } else if (this.stage === 'closing') {
      this.alarms.ensure('grace', GRACE_SECONDS, () => this.lookForEnd());
      this.alarms.ensure('silence', SILENCE_SECONDS, () => this.conclude());
    } else if (this.stage === 'queued') {
      this.timeQueue(wait);
    } else if (this.stopped) {
      wait('interrupt');
    } else if (this.stage === 'input') {
      wait('input');
    } else if (this.limit === null) {
      this.job.onPhase({ kind: 'running', deadline: null });
    } else {
      const left = this.limit - this.stopwatch.seconds;
      if (this.prepared.guardable) {
        this.alarms.set('limit', Math.max(left, 0) + CHECK_SECONDS, () =>
          this.insist('limit', {})
        );
      } else {
        this.alarms.set('limit', left, () => this.halt('limit'));
      }
      this.job.onPhase({ kind: 'running', deadline: this.clock.now() + left });
    }
  }

  private timeQueue(wait: (on: Wait) => void): void {
    const { patience } = this.job;
    const showBusy = (): void => {
      if (patience !== null) {
        this.alarms.ensure('patience', patience, () =>
          this.withdraw(busyMessage(patience))
        );
      }
      wait('kernel-busy');
    };
    if (this.link.isBusyBeside(this.id)) {
      showBusy();
    }
    // A widget's callback or a background task holds the kernel up unannounced.
    this.alarms.ensure('silence', STUCK_SECONDS, showBusy);
  }

  /** Tells the kernel-side code about a change, and learns how the request stands. */
  private ask(amend: Amendment, then?: (answer: Answer) => void): void {
    if (!this.prepared.guardable || !this.id || !this.link.connected) {
      return;
    }
    const query = { nonce: this.link.nonce, request: this.id, amend };
    const ping = this.link.ping('control', { [ORDER_KEY]: query as never });
    this.pings.set(ping, message => {
      const answer = message.metadata[ORDER_KEY] as Answer | undefined;
      if (message.channel === 'control' && answer) {
        this.onAnswer(answer);
        then?.(answer);
      }
    });
  }

  private onAnswer(answer: Answer): void {
    if (answer.state === 'ended') {
      this.receipt = answer.receipt;
      this.enter('closing');
    } else if (answer.state === 'running' && this.stage !== 'closing') {
      this.stopwatch.seconds = answer.seconds;
      if (!answer.needsHelp) {
        this.alarms.clear('interrupt');
      }
      this.enter(this.stage === 'input' ? 'input' : 'running');
      if (answer.stopped) {
        this.awaitStop(answer.stopped);
      }
    }
  }

  private withdraw(reason: string): void {
    const notStarted: Verdict = { kind: 'not-started', message: reason };
    if (this.stage === 'unsent') {
      this.end(notStarted);
      return;
    }
    this.withdrawal ??= reason;
    this.ask({ stop: true }, answer => {
      if (answer.state === 'queued') {
        this.end(notStarted);
      }
    });
    this.alarms.ensure('stuck', STUCK_SECONDS, () => {
      const expired = this.prepared.guardable && reason.includes('busy');
      const message = `${reason}, but the kernel could not take it back: it may still run`;
      this.end(expired ? notStarted : { kind: 'lost', message }, !expired);
    });
  }

  private halt(reason: StopReason): void {
    this.awaitStop(reason);
    if (this.prepared.guardable) {
      this.insist(reason, reason === 'stop' ? { stop: true } : {});
    } else {
      this.interrupt(reason);
    }
  }

  /** Leaves the stop to the kernel, which cannot miss, unless it stays silent. */
  private insist(reason: StopReason, amend: Amendment): void {
    this.ask(amend);
    this.alarms.ensure('interrupt', ANSWER_SECONDS, () => {
      const extended = this.stopwatch.seconds < (this.limit ?? Infinity);
      if (this.stopped || !extended) {
        this.interrupt(reason);
      }
    });
  }

  private interrupt(reason: StopReason): void {
    if (this.link.connected) {
      this.link.interrupt();
      // A cell at top-level `await` notices an interrupt only when a message comes.
      this.link.ping('shell');
    }
    this.awaitStop(reason);
  }

  private awaitStop(reason: StopReason): void {
    const stopped = (this.stopped ??= reason);
    this.alarms.ensure('stuck', STUCK_SECONDS, () =>
      this.end(
        this.link.connected
          ? stoppedVerdict(stopped, this.limit)
          : { kind: 'lost', message: 'the kernel could not be told to stop' },
        true
      )
    );
    this.refresh();
  }

  /** The reply or `idle` is missing. A ping's `idle` comes after all that is still on its way. */
  private lookForEnd(): void {
    const settle = (): void => {
      const channel = this.prepared.guardable ? 'control' : 'shell';
      const awaited = new Set([channel, 'iopub']);
      this.pings.set(this.link.ping(channel), message => {
        awaited.delete(message.channel);
        if (awaited.size === 0) {
          this.alarms.set('grace', GRACE_SECONDS, () => this.conclude());
        }
      });
    };
    this.alarms.set('grace', SILENCE_SECONDS, () => this.lookForEnd());
    if (this.receipt || this.reply || !this.prepared.guardable) {
      settle();
      return;
    }
    this.ask({ stop: true }, answer => {
      if (answer.state === 'queued' && !this.transcript.announced) {
        const message = 'the request never reached the kernel';
        this.end({ kind: 'not-started', message });
      } else {
        settle();
      }
    });
  }

  private conclude(): void {
    const { reply, receipt, transcript, stopped, limit } = this;
    const wantsGuard = this.job.guard !== null;
    const refused = receipt?.refusal || wasAborted({ reply, transcript });
    this.end(
      refused && this.withdrawal !== undefined
        ? { kind: 'not-started', message: this.withdrawal }
        : judge({ reply, receipt, transcript, stopped, limit, wantsGuard })
    );
  }

  /** A stuck cell keeps its future, so that its later output is still shown. */
  private end(verdict: Verdict, stuck = false): void {
    if (this.stage === 'over') {
      return;
    }
    this.stage = 'over';
    this.alarms.clearAll();
    this.unwatch();
    const { sent, receipt, transcript } = this;
    if (sent && !stuck && !this.isDelivered) {
      sent.future.dispose();
    }
    if (verdict.kind === 'not-started') {
      sent?.undo();
    }
    const unreported = verdict.kind === 'blocked' ? [] : receipt?.blocks;
    this.result.resolve({
      verdict,
      seconds: receipt?.seconds ?? this.stopwatch.seconds,
      stdout: transcript.stdout.toString(),
      stderr: transcript.stderr.toString(),
      warnings: [
        ...(receipt?.warnings ?? []),
        ...(unreported ?? []).map(block => block.message),
        ...transcript.warnings
      ],
      stuck
    });
  }
}
