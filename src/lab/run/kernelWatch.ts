// Notices Shift+Enter and restarts on a notebook's kernel.
import type { ISessionContext } from '@jupyterlab/apputils';
import { PageConfig } from '@jupyterlab/coreutils';
import type { Kernel, KernelMessage } from '@jupyterlab/services';
import { asObject } from '../../core/util/json';
import type { LabNotebook } from '../common/labNotebook';
import { ServerExecutions } from './serverExecutions';

/** A cell that someone ran without nbwarden, as with Shift+Enter. */
export interface StockExecution {
  readonly cellId: string;
  readonly source: string;
  readonly ending: 'ok' | 'error' | 'cancelled';
  /** Of the kernel's work on it, without the time at `input()`. */
  readonly seconds: number;
}

export interface KernelListener {
  onExecuted(execution: StockExecution): void;
  /** The notebook has connected to a kernel, or with null lost it. */
  onKernel(id: string | null): void;
  /** The kernel's variables are gone. */
  onRestart(): void;
}

interface Pending {
  readonly cellId: string;
  readonly source: string;
  busyAt?: string;
  askedAt?: number;
  waitedMs: number;
}

const GONE = ['restarting', 'autorestarting', 'dead'];

/** Listens to what else happens on a notebook's kernel. It sends nothing. */
export class KernelWatch {
  private readonly _pending = new Map<unknown, Pending>();
  /** Null where pages send their own cells. */
  private readonly _onServer: ServerExecutions | null;
  private _kernel: Kernel.IKernelConnection | null = null;

  constructor(
    session: ISessionContext,
    notebook: LabNotebook,
    private readonly _listener: KernelListener
  ) {
    this._onServer =
      PageConfig.getOption('serverSideExecution') === 'true'
        ? new ServerExecutions(notebook, ran => _listener.onExecuted(ran))
        : null;
    const follow = (): void => {
      if (!session.isDisposed) {
        this._follow(session.session?.kernel ?? null);
      }
    };
    follow();
    session.kernelChanged.connect(follow);
    session.statusChanged.connect((_, status) => {
      if (GONE.includes(status)) {
        this._restarted();
      }
    });
  }

  /** Leaves out a request that a run has just sent. */
  ignore(messageId: string): void {
    this._pending.delete(messageId);
  }

  private _follow(kernel: Kernel.IKernelConnection | null): void {
    const earlier = this._kernel;
    earlier?.anyMessage.disconnect(this._onMessage, this);
    kernel?.anyMessage.connect(this._onMessage, this);
    this._kernel = kernel;
    if (earlier?.id !== kernel?.id) {
      this._forget();
      this._listener.onKernel(kernel?.id ?? null);
    }
  }

  private _restarted(): void {
    this._forget();
    this._listener.onRestart();
  }

  private _forget(): void {
    this._pending.clear();
    this._onServer?.clear();
  }

  private _onMessage(_: unknown, { msg }: Kernel.IAnyMessageArgs): void {
    const type = msg.header.msg_type;
    const content = asObject(msg.content);
    const { cellId } = msg.metadata;
    if (type === 'execute_request' && typeof cellId === 'string') {
      const source = String(content.code);
      this._pending.set(msg.header.msg_id, { cellId, source, waitedMs: 0 });
      return;
    }
    const { msg_id: parent, session } = asObject(msg.parent_header);
    if (session !== this._kernel?.clientId) {
      this._onServer?.onMessage(msg);
    }
    const pending = this._pending.get(parent);
    if (!pending) {
      return;
    }
    if (content.execution_state === 'busy') {
      pending.busyAt = msg.header.date;
    } else if (type === 'input_request') {
      pending.askedAt = performance.now();
    } else if (type === 'input_reply') {
      pending.waitedMs += performance.now() - (pending.askedAt ?? 0);
    } else if (type === 'execute_reply') {
      this._pending.delete(parent);
      this._conclude(pending, msg);
    }
  }

  private _conclude(
    { cellId, source, busyAt, waitedMs }: Pending,
    reply: KernelMessage.IMessage
  ): void {
    const { status, ename } = asObject(reply.content);
    if (status !== 'ok' && status !== 'error') {
      return;
    }
    // The kernel's own clock: its messages are late when a cell holds the GIL.
    const started = Date.parse(String(reply.metadata.started ?? busyAt));
    const tookMs = Date.parse(reply.header.date) - started - waitedMs;
    this._listener.onExecuted({
      cellId,
      source,
      ending: ename === 'KeyboardInterrupt' ? 'cancelled' : status,
      seconds: tookMs / 1000 || 0
    });
  }
}
