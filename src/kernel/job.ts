// Sends an execute request with its order.
import type { Kernel, KernelMessage } from '@jupyterlab/services';
import type { JSONObject } from '@lumino/coreutils';
import { asObject } from '../core/util/json';
import type { Cell } from '../core/notebook/notebook';
import type { CellRequest } from '../core/run/runner';
import type { Prepared } from './preparation';
import { type Order, type Receipt, ORDER_KEY, SEAL } from './protocol';

export interface Sent {
  future: Kernel.IShellFuture<
    KernelMessage.IExecuteRequestMsg,
    KernelMessage.IExecuteReplyMsg
  >;
  /** The kernel has started this source. Until then the cell must stay as it is. */
  begin?(cell: Cell): void;
  /** Puts the cell back as it was: the request never started. */
  undo(): void;
}

/** One request to send, and its terms. */
export interface ExecuteJob
  extends
    Omit<CellRequest, 'cell'>,
    Pick<Order, 'budget' | 'stdin' | 'snippet' | 'closes' | 'closing'> {
  /** The same for all the cells of one run; null for a snippet. */
  readonly run: string | null;
  /** The key of the cell that an earlier request ran. */
  keyOf(request: string): string | null;
  send(metadata: JSONObject): Sent;
  /** Set if it is a step that has been sent already. */
  readonly queued?: {
    readonly sent: Sent;
    /** Those that have come so far. */
    readonly messages: readonly KernelMessage.IMessage[];
    /** The connection has dropped since it was sent. */
    readonly followsGap: boolean;
    /** It dropped while this step ran. */
    mayLackOutput(): boolean;
    /** It goes on without this client. */
    readonly alone: boolean;
    /** Its terms can change until it starts. */
    present(): ExecuteJob;
    onReceipt(receipt: Receipt): void;
  };
}

/** With null for `now`, the request never expires. */
export function orderOf(
  job: ExecuteJob,
  prepared: Prepared,
  now: number | null
): Order {
  const { limit, busyLimit, guard, imports, budget, stdin, snippet } = job;
  const { closes, closing } = job;
  return {
    nonce: prepared.monitor.nonce,
    expires:
      busyLimit === null || now === null
        ? null
        : now + prepared.clockOffset + busyLimit,
    seal: guard ? SEAL : '',
    limit,
    memory: job.memoryLimit,
    guard,
    imports,
    unbind: job.unbind,
    variables: job.showVariables,
    result: job.result,
    save: job.save,
    run: job.run === null ? null : { id: job.run, renew: job.renew ?? [] },
    budget,
    stdin,
    snippet,
    asks: Boolean(job.askEffect),
    closes,
    closing
  };
}

export function sendOrder(
  job: ExecuteJob,
  prepared: Prepared,
  order: Order
): Sent {
  if (!prepared.guardable) {
    return job.send({});
  }
  const send = (): Sent =>
    job.send({ [ORDER_KEY]: order as unknown as JSONObject });
  return order.seal ? sealed(prepared.monitor.kernel, send) : send();
}

/**
 * A server hands a request for a kernel that has just died to the next one,
 * where no guard is. JupyterLab builds the request itself, so the seal is put
 * on as it passes through the connection.
 */
function sealed(kernel: Kernel.IKernelConnection, send: () => Sent): Sent {
  const { sendShellMessage } = kernel;
  kernel.sendShellMessage = (message, ...rest) => {
    const content = asObject(message.content);
    if (message.metadata[ORDER_KEY]) {
      content.code = SEAL + content.code;
    }
    return sendShellMessage.call(kernel, message, ...rest) as never;
  };
  try {
    return send();
  } finally {
    kernel.sendShellMessage = sendShellMessage;
  }
}
