import type { KernelMessage } from '@jupyterlab/services';
import type { Sent } from '../../kernel/runner';
import { overlay } from './overlay';

type Future = Sent['future'];
type Hook = Parameters<Future['registerMessageHook']>[0];

/** Keeps a request's messages until an output area is there to take them. */
export class Loan {
  /**
   * The future as an output area gets it. An area disposes of its future when its
   * cell is moved or deleted, and the run must still learn how that cell ends.
   */
  readonly lent: Future;
  private readonly _kept: KernelMessage.IMessage[] = [];
  private readonly _hooks: Hook[] = [];

  /** `onStdin` is called when the request cannot go on without an output area. */
  constructor(
    private readonly _future: Future,
    onStdin: () => void
  ) {
    const keep = (message: KernelMessage.IMessage): void =>
      void this._kept.push(message);
    _future.onIOPub = _future.onReply = keep;
    _future.onStdin = message => {
      keep(message);
      onStdin();
    };
    let isOver = false;
    const end = (): void => void (isOver = true);
    _future.done.then(end, end);
    this.lent = overlay(_future, {
      dispose: () => (isOver ? _future.dispose() : this.discard()),
      registerMessageHook: hook => {
        this._hooks.push(hook);
        if (!_future.isDisposed) {
          _future.registerMessageHook(hook);
        }
      }
    });
  }

  /** Call it once an output area has the future. */
  handOver(): void {
    const { _future: future } = this;
    for (const message of this._kept.splice(0)) {
      if (message.channel === 'iopub') {
        const published = message as KernelMessage.IIOPubMessage;
        this._hooks.forEach(hook => void hook(published));
        void future.onIOPub(published);
      } else if (message.channel === 'stdin') {
        void future.onStdin(message as KernelMessage.IStdinMessage);
      } else {
        void future.onReply(message as KernelMessage.IExecuteReplyMsg);
      }
    }
  }

  /** No output area wants the messages. */
  discard(): void {
    const { _future: future } = this;
    this._kept.length = 0;
    future.onIOPub = future.onReply = future.onStdin = () => undefined;
  }
}
