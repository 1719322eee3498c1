// Watches a kernel connection for restarts, deaths and other people's work.
import { type Kernel, KernelMessage } from '@jupyterlab/services';
import { type JSONObject, UUID } from '@lumino/coreutils';
import type { Clock } from '../core/util/clock';
import { asObject } from '../core/util/json';
import type { Reason } from '../core/run/reasons';
import { Alarms } from './alarms';
import {
  type Amendment,
  type RequestState,
  ORDER_KEY,
  QUERY_KEY,
  stateOf
} from './protocol';

/** The kernel that a run started on is no more, or is out of reach for good. */
export interface Loss {
  readonly kind: 'kernel-died' | 'lost';
  readonly reason: Reason;
}

export type MonitorEvent =
  | { readonly kind: 'message'; readonly message: KernelMessage.IMessage }
  /** `final` is false if a new kernel will take this one's place. */
  | { readonly kind: 'loss'; readonly loss: Loss; readonly final: boolean }
  | { readonly kind: 'connection' };

type Channel = 'shell' | 'control';
type Ping = Pick<Kernel.IShellFuture | Kernel.IControlFuture, 'msg' | 'done'>;

/** How long a dropped connection may stay down. */
export const RECONNECT_SECONDS = 60;
/** Not every busy kernel answers on the control channel. */
const GREETING_SECONDS = 3;

/** A short request ends by itself, and an interrupt would hit the next one. */
const DISOWNED_SECONDS = 0.25;

/** After one restart. A shell that was mended can go deaf again. */
const MOST_MENDS = 3;

const RESTARTED: Reason = { kind: 'kernel-restarted' };

/** Stands for a request that began before this connection did. */
const UNSEEN = Symbol();

const monitors = new WeakMap<Kernel.IKernelConnection, KernelMonitor>();

/** What is known about the kernel behind one connection, between runs too. */
export class KernelMonitor {
  readonly nonce = UUID.uuid4();
  /** The kernel's description of itself, once it has given one. */
  info: KernelMessage.IInfoReply | undefined;
  /** The session that an IPython kernel signs with; another one means a restart. */
  session: string | undefined;
  /** Oldest first. One restart may show in several ways. */
  readonly losses: Loss[] = [];
  /** After a drop, true only once a restart in the meantime would have shown. */
  connected: boolean;
  private busyWith: unknown;
  private inCallback = false;
  /** See `mendShell`. An early reply proves nothing: the old socket may yet come back. */
  private shell: 'sound' | 'suspect' | 'mended' = 'sound';
  private mendsLeft = 0;
  private readonly listeners = new Set<(event: MonitorEvent) => void>();
  private readonly askers = new Map<unknown, (answer: unknown) => void>();
  private readonly disowned = new Set<unknown>();
  private readonly alarms: Alarms<'greeting' | 'disowned'>;

  static of(kernel: Kernel.IKernelConnection, clock: Clock): KernelMonitor {
    const monitor = monitors.get(kernel) ?? new KernelMonitor(kernel, clock);
    monitors.set(kernel, monitor);
    return monitor;
  }

  private constructor(
    readonly kernel: Kernel.IKernelConnection,
    clock: Clock
  ) {
    this.alarms = new Alarms(clock);
    this.connected = kernel.connectionStatus === 'connected';
    this.busyWith = kernel.status === 'busy' ? UNSEEN : undefined;
    // Unlike `iopubMessage`, this signal neither waits for renderers nor drops messages.
    kernel.anyMessage.connect((_, { msg, direction }) => {
      const isReply = direction === 'recv' && msg.channel === 'shell';
      if (isReply && this.shell === 'mended') {
        this.shell = --this.mendsLeft > 0 ? 'suspect' : 'sound';
      }
      this.onMessage(msg);
    });
    kernel.statusChanged.connect((_, status) => this.onStatus(status));
    kernel.connectionStatusChanged.connect(() => this.onConnection());
    kernel.disposed.connect(() => {
      this.alarms.clearAll();
      if (kernel.status !== 'dead') {
        this.lose('lost', { kind: 'connection-closed' }, true);
      }
    });
  }

  watch(listener: (event: MonitorEvent) => void): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }

  /** For a new connection, which has not seen the work begin that its server knows of. */
  presumeBusy(): void {
    this.busyWith ??= UNSEEN;
  }

  /** Whether the kernel is known to be working on something but these requests. */
  isBusyBeside(...own: unknown[]): boolean {
    return this.busyWith !== undefined && !own.includes(this.busyWith);
  }

  /**
   * Sends a kernel_info_request; null if it cannot be sent, which an event also says.
   * On the control channel it passes the queue, and on the shell channel it waits in it.
   */
  ping(channel: Channel, metadata: JSONObject = {}): Ping | null {
    const message = KernelMessage.createMessage({
      msgType: 'kernel_info_request',
      channel: 'shell',
      session: this.kernel.clientId,
      username: this.kernel.username,
      content: {},
      metadata
    });
    try {
      // The library's types know this request on the shell channel only.
      const future =
        channel === 'shell'
          ? this.kernel.sendShellMessage(message, true)
          : this.kernel.sendControlMessage(
              { ...message, channel } as never,
              true
            );
      future.done.catch(() => undefined);
      return future;
    } catch {
      return null;
    }
  }

  /** Resolves once the host has handled all that the kernel sent before a ping's `idle`, or never. */
  drain(channel: Channel): Promise<unknown> {
    return new Promise(resolve =>
      this.ping(channel)?.done.then(resolve, () => undefined)
    );
  }

  /** Asks the kernel-side code about a request. No answer may come. */
  ask(
    request: string,
    amend: Amendment,
    then: (answer: RequestState) => void
  ): void {
    const query = { nonce: this.nonce, request, amend: amend as JSONObject };
    const ping = this.ping('control', { [ORDER_KEY]: query });
    if (ping) {
      this.askers.set(
        ping.msg.header.msg_id,
        answer => answer && then(answer as RequestState)
      );
    }
  }

  /** Asks one of the kernel-side modules. Undefined if the kernel has none of our code; no answer may come. */
  query(topic: string, args: object = {}): Promise<unknown> {
    const metadata = { [QUERY_KEY]: { topic, args: args as JSONObject } };
    const ping = this.ping('control', metadata);
    return new Promise(resolve =>
      ping
        ? this.askers.set(ping.msg.header.msg_id, resolve)
        : resolve(undefined)
    );
  }

  /** Whether it worked shows in the kernel's messages. */
  interrupt(): void {
    if (this.connected) {
      // A cell at top-level `await` notices an interrupt only when a message follows.
      this.kernel.interrupt().then(
        () => this.ping('shell'),
        () => undefined
      );
    }
  }

  /**
   * After a restart with several clients, a server's old socket can linger and
   * take this client's name, and the kernel then ignores the new one for good.
   * For a request that an idle kernel has not taken up.
   */
  mendShell(): void {
    const isIdle = !this.isBusyBeside() && !this.inCallback;
    if (this.shell !== 'sound' && this.connected && isIdle) {
      this.shell = 'mended';
      this.kernel.reconnect().catch(() => undefined);
    }
  }

  /** Nobody watches this request any more. Should it start after all, it may not run on. */
  disown(request: string): void {
    this.disowned.add(request);
  }

  private onMessage(message: KernelMessage.IMessage): void {
    const type = message.header.msg_type;
    const state = stateOf(message);
    const parent = asObject(message.parent_header);
    const fromKernel =
      parent.msg_id && (state === 'busy' || type === 'kernel_info_reply');
    if (fromKernel && this.session && message.header.session !== this.session) {
      this.lose('kernel-died', RESTARTED, false);
    }
    if (state === 'restarting') {
      this.lose('kernel-died', { kind: 'kernel-died' }, false);
    } else if (state === 'starting') {
      this.lose('kernel-died', RESTARTED, false);
    } else if (type === ('shutdown_reply' as string)) {
      const again = asObject(message.content).restart === true;
      const reason: Reason = again ? RESTARTED : { kind: 'kernel-shut-down' };
      this.lose('kernel-died', reason, !again);
    } else if (state && isWork(parent)) {
      this.onWork(state === 'busy' ? parent.msg_id : undefined);
    } else if (state && parent.msg_type === 'comm_msg') {
      this.inCallback = state === 'busy';
    } else if (type === 'kernel_info_reply') {
      this.info ??= message.content as KernelMessage.IInfoReply;
      if (message.channel === 'shell' && this.busyWith === UNSEEN) {
        this.busyWith = undefined;
      }
      this.setConnected(true);
      this.askers.get(parent.msg_id)?.(message.metadata[ORDER_KEY]);
      this.askers.delete(parent.msg_id);
    }
    this.emit({ kind: 'message', message });
  }

  private onWork(request: unknown): void {
    this.busyWith = request;
    this.alarms.clear('disowned');
    if (this.disowned.delete(request)) {
      this.alarms.set('disowned', DISOWNED_SECONDS, () => this.interrupt());
    }
  }

  private onStatus(status: KernelMessage.Status): void {
    if (status === 'dead') {
      this.lose('kernel-died', { kind: 'kernel-gone' }, true);
    } else if (status === 'restarting') {
      this.lose('kernel-died', RESTARTED, false);
    }
  }

  private onConnection(): void {
    if (this.kernel.connectionStatus !== 'connected') {
      this.setConnected(false);
    } else if (this.session) {
      this.ping('control');
      this.alarms.set('greeting', GREETING_SECONDS, () =>
        this.setConnected(true)
      );
    } else {
      this.setConnected(true);
    }
  }

  private setConnected(connected: boolean): void {
    this.alarms.clear('greeting');
    if (connected !== this.connected) {
      this.connected = connected;
      this.emit({ kind: 'connection' });
    }
  }

  private lose(kind: Loss['kind'], reason: Reason, final: boolean): void {
    this.session = undefined;
    this.shell = 'suspect';
    this.mendsLeft = MOST_MENDS;
    this.inCallback = false;
    const loss = { kind, reason };
    this.losses.push(loss);
    // Listeners still need to know whose work the kernel died of.
    this.emit({ kind: 'loss', loss, final });
    this.busyWith = undefined;
  }

  private emit(event: MonitorEvent): void {
    for (const listener of [...this.listeners]) {
      listener(event);
    }
  }
}

/** Whether this request holds up the main shell. Control requests also say busy and idle. */
function isWork({ msg_type, subshell_id }: Record<string, unknown>): boolean {
  return msg_type === 'execute_request' && !subshell_id;
}
