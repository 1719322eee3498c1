// Holds a request's messages until its cell is drawn.
import type { KernelMessage } from '@jupyterlab/services';
import { WIDGET_VIEW } from '../../core/notebook/outputMessages';
import { asObject } from '../../core/util/json';
import type { Sent } from '../../kernel/runner';
import { overlay } from './overlay';

type Future = Sent['future'];
type Hook = Parameters<Future['registerMessageHook']>[0];

/** What a terminal sends for Ctrl+D. */
const END_OF_INPUT = '\x04';

/** A prompt holds the kernel up, and a widget must be shown before it is closed. */
function isUrgent({ channel, content }: KernelMessage.IMessage): boolean {
  return channel === 'stdin' || WIDGET_VIEW in asObject(asObject(content).data);
}

/** Keeps a request's messages until an output area is there to take them. */
export class BufferedFuture {
  /**
   * The future as an output area gets it. An area disposes of its future when its
   * cell is moved or deleted, and the run must still learn how that cell ends.
   */
  readonly proxy: Future;
  private readonly _kept: KernelMessage.IMessage[] = [];
  private readonly _hooks: Hook[] = [];

  /** `onUrgent` is called when a message cannot wait for an output area. */
  constructor(
    private readonly _future: Future,
    onUrgent: () => void
  ) {
    const keep = (message: KernelMessage.IMessage): void => {
      this._kept.push(message);
      if (isUrgent(message)) {
        onUrgent();
      }
    };
    _future.onIOPub = _future.onReply = _future.onStdin = keep;
    let isOver = false;
    const end = (): void => void (isOver = true);
    _future.done.then(end, end);
    this.proxy = overlay(_future, {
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
    future.onIOPub = future.onReply = () => undefined;
    // Nobody would see a prompt, so the cell would wait for good.
    future.onStdin = ({ header }) =>
      future.sendInputReply(
        { status: 'ok', value: END_OF_INPUT },
        header as KernelMessage.IInputRequestMsg['header']
      );
    this._hooks.length = 0;
    this.handOver();
  }
}
