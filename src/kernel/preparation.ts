// Waits for a kernel, and puts the kernel-side code into it.
import type { KernelMessage } from '@jupyterlab/services';
import { PromiseDelegate } from '@lumino/coreutils';
import type { Clock } from '../core/util/clock';
import { messageOf } from '../core/util/errors';
import { asObject } from '../core/util/json';
import type { Preparation, PrepareRequest, Wait } from '../core/run/runner';
import type { Reason } from '../core/run/reasons';
import { Alarms } from './alarms';
import {
  type KernelMonitor,
  type Loss,
  type MonitorEvent,
  RECONNECT_SECONDS
} from './monitor';
import {
  INSTALL_CODE,
  INSTALL_KEY,
  parentIdOf,
  payloadOf,
  stateOf
} from './protocol';

/** One kernel process, made ready for cells. */
export interface Prepared {
  readonly kind: 'ready';
  readonly monitor: KernelMonitor;
  /** The length of `KernelMonitor.losses` at the time: the next one is this process. */
  readonly losses: number;
  readonly incarnation: string;
  readonly language: string;
  /** Whether the kernel-side code is in it. */
  readonly guardable: boolean;
  /** The least by which the kernel's clock is ahead of ours. */
  clockOffset: number;
}

/** How that process was lost; undefined while it lives. */
export function lossOf({ monitor, losses }: Prepared): Loss | undefined {
  return monitor.losses.at(losses);
}

export type Readiness = Prepared | Exclude<Preparation, { kind: 'ready' }>;

const START_SECONDS = 120;
/** For the second of a request's reply and `idle`, before it is sent again. */
const REPEAT_SECONDS = 0.5;
/** Of silence, before asking whether the kernel is starting or at work. */
const SILENCE_SECONDS = 1;

/** Of silence from a restarted kernel's shell, while its control channel answers. */
const MEND_SECONDS = 3;

interface Attempt {
  readonly installs: boolean;
  reply?: KernelMessage.IMessage;
  idle?: KernelMessage.IMessage;
}

/**
 * Gets one harmless request through the kernel's queue, and back on both
 * channels. For IPython, that request installs the kernel-side code.
 */
export class Preparing {
  private readonly result = new PromiseDelegate<Readiness>();
  private readonly attempts = new Map<unknown, Attempt>();
  private readonly alarms: Alarms<
    'repeat' | 'silence' | 'queued' | 'mend' | 'give-up'
  >;
  private readonly unwatch: () => void;
  private readonly cancel = (): void => this.end({ kind: 'cancelled' });
  private sources: Record<string, string> | undefined;
  private wait: Wait | undefined;
  /** The kernel is up, and has not got to our request. */
  private queued = false;
  /** The kernel is at work on our request. */
  private started = false;
  private restarting = false;
  private ended = false;

  constructor(
    private readonly monitor: KernelMonitor,
    private readonly clock: Clock,
    private readonly request: PrepareRequest
  ) {
    this.alarms = new Alarms(clock);
    this.unwatch = monitor.watch(event => this.onEvent(event));
    request.signal.addEventListener('abort', this.cancel);
    this.showWait();
    import('./sources.generated').then(
      ({ SOURCES }) => {
        this.sources = SOURCES;
        this.send();
      },
      error => this.fail({ kind: 'install-failed', error: messageOf(error) })
    );
  }

  get readiness(): Promise<Readiness> {
    return this.result.promise;
  }

  fail(reason: Reason): void {
    this.end({ kind: 'unavailable', reason });
  }

  private send(): void {
    const { monitor, sources } = this;
    if (this.ended || !sources || !monitor.connected) {
      return;
    }
    this.probe(SILENCE_SECONDS);
    if (monitor.info?.implementation !== 'ipython') {
      const ping = monitor.ping('shell');
      if (ping) {
        this.attempts.set(ping.msg.header.msg_id, { installs: false });
      }
      return;
    }
    const future = monitor.kernel.requestExecute(
      {
        code: INSTALL_CODE,
        silent: true,
        store_history: false,
        allow_stdin: false
      },
      true,
      { [INSTALL_KEY]: { nonce: monitor.nonce, sources } }
    );
    this.attempts.set(future.msg.header.msg_id, { installs: true });
    future.dispose();
  }

  /** A kernel on its way out swallows messages, and its successor's `starting` can be lost. */
  private probe(seconds: number): void {
    this.alarms.ensure('silence', seconds, () => {
      this.monitor.ping('control');
      if (!this.queued) {
        this.probe(seconds + SILENCE_SECONDS);
      }
    });
  }

  private onEvent(event: MonitorEvent): void {
    switch (event.kind) {
      case 'message':
        this.onMessage(event.message);
        break;
      case 'connection':
        this.send();
        break;
      case 'loss':
        if (event.final) {
          this.fail(event.loss.reason);
          return;
        }
        this.restarting = true;
        this.queued = this.started = false;
        this.alarms.clear('queued');
        this.attempts.clear();
        this.repeat();
        break;
    }
    this.showWait();
  }

  private onMessage(message: KernelMessage.IMessage): void {
    const attempt = this.attempts.get(parentIdOf(message));
    if (message.header.msg_type === 'kernel_info_reply') {
      this.restarting = false;
      if (message.channel === 'control') {
        this.alarms.ensure('queued', REPEAT_SECONDS, () => this.onQueued());
      }
    }
    if (!attempt) {
      return;
    }
    this.queued = false;
    this.started = stateOf(message) === 'busy';
    this.alarms.clear('queued');
    if (message.channel === 'shell') {
      attempt.reply = message;
    } else if (stateOf(message) === 'idle') {
      attempt.idle = message;
    } else {
      return;
    }
    const isIPython = this.monitor.info?.implementation === 'ipython';
    if (isIPython && !attempt.installs) {
      this.attempts.clear();
      this.alarms.clear('repeat');
      this.send();
    } else if (attempt.reply && attempt.idle) {
      this.conclude(attempt.installs, attempt.reply, attempt.idle);
    } else {
      this.repeat();
    }
  }

  private onQueued(): void {
    if (!this.queued) {
      this.queued = true;
      // Unless the request was lost in a restart that nothing announced.
      this.send();
      this.showWait();
    }
    this.alarms.ensure('mend', MEND_SECONDS, () => this.monitor.mendShell());
  }

  private repeat(): void {
    this.alarms.set('repeat', REPEAT_SECONDS, () => this.send());
  }

  private conclude(
    installs: boolean,
    reply: KernelMessage.IMessage,
    idle: KernelMessage.IMessage
  ): void {
    const { monitor } = this;
    const { status, ename, evalue } = asObject(reply.content);
    const payload = payloadOf(reply);
    if (installs && !payload) {
      // Someone's failed cell empties the queue, and someone's interrupt can hit us.
      if (status === 'aborted' || ename === 'KeyboardInterrupt') {
        this.repeat();
      } else {
        this.fail({ kind: 'install-failed', error: `${ename}: ${evalue}` });
      }
      return;
    }
    const { session } = reply.header;
    // Some kernels sign with the client's session, or with a new one each time.
    const isOwn =
      session === idle.header.session && session !== monitor.kernel.clientId;
    monitor.session = installs ? session : undefined;
    this.end({
      kind: 'ready',
      monitor,
      losses: monitor.losses.length,
      incarnation: isOwn
        ? session
        : `${monitor.kernel.id}:${monitor.losses.length}`,
      language: (monitor.info?.language_info?.name ?? '').toLowerCase(),
      guardable: installs,
      clockOffset: (payload?.clock ?? 0) - this.clock.now()
    });
  }

  private currentWait(): Wait {
    const { monitor } = this;
    if (!monitor.connected) {
      return monitor.session ? 'connection' : 'kernel-start';
    }
    if (this.restarting) {
      return 'kernel-start';
    }
    // Our own set-up can be slow on a busy machine, and is nobody else's work.
    const isQueued = this.queued && !this.started;
    return isQueued || monitor.isBusyBeside(...this.attempts.keys())
      ? 'kernel-busy'
      : 'kernel-start';
  }

  private showWait(): void {
    const wait = this.currentWait();
    if (this.ended || wait === this.wait) {
      return;
    }
    this.wait = wait;
    const { busyLimit } = this.request;
    const giveUp = (seconds: number, reason: Reason): void =>
      this.alarms.set('give-up', seconds, () => this.fail(reason));
    if (wait === 'connection') {
      giveUp(RECONNECT_SECONDS, { kind: 'connection-down' });
    } else if (wait === 'kernel-start') {
      giveUp(START_SECONDS, { kind: 'kernel-silent', seconds: START_SECONDS });
    } else if (busyLimit === null) {
      this.alarms.clear('give-up');
    } else {
      giveUp(busyLimit, { kind: 'kernel-busy', seconds: busyLimit });
    }
    // An idle kernel answers within moments, and is not starting.
    if (wait !== 'kernel-start' || this.monitor.kernel.status !== 'idle') {
      this.request.onPhase({ kind: 'waiting', on: wait });
    }
  }

  private end(readiness: Readiness): void {
    this.ended = true;
    this.alarms.clearAll();
    this.unwatch();
    this.request.signal.removeEventListener('abort', this.cancel);
    this.result.resolve(readiness);
  }
}
