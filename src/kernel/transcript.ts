// Collects the kernel's messages about one request.
import type { KernelMessage } from '@jupyterlab/services';
import {
  asObject,
  asObjects,
  asStrings,
  type JsonObject
} from '../core/util/json';
import type { Warning } from '../core/run/reasons';
import { plain } from '../core/util/escapes';
import { type CellError, receiptIn, type Receipt } from './protocol';

/** Characters kept from each end of a stream. */
const KEPT = 100_000;

const LONGEST_TRACEBACK = 10_000;

const RATE_LIMIT = /^IOPub (message|data) rate exceeded/;

/** The start and the end of a text of any length. */
class Excerpt {
  private head = '';
  private tail = '';
  private length = 0;

  add(text: string): void {
    const room = KEPT - this.head.length;
    this.length += text.length;
    this.head += text.slice(0, room);
    this.tail += text.slice(room);
    if (this.tail.length > 2 * KEPT) {
      this.tail = this.tail.slice(-KEPT);
    }
  }

  toString(): string {
    const missing = this.length - 2 * KEPT;
    return missing > 0
      ? `${this.head}\n[${missing} characters left out]\n${this.tail.slice(-KEPT)}`
      : this.head + this.tail;
  }
}

/** What the kernel's messages have said about one request. */
export class Transcript {
  readonly stdout = new Excerpt();
  readonly stderr = new Excerpt();
  readonly warnings: Warning[] = [];
  reply: JsonObject | undefined;
  receipt: Receipt | undefined;
  idle = false;
  /** Whether the kernel announced the code, as it does before it runs any. */
  announced = false;
  /** Whether the kernel will exit at this request's word. */
  askedToExit = false;
  /** The end of the last error's, without colours. */
  traceback = '';
  private shown: CellError | undefined;

  /** The last error output, else the error in the reply: either can come without the other. */
  get error(): CellError | undefined {
    const { shown, reply } = this;
    return (
      shown ??
      (reply?.status === 'error'
        ? { name: String(reply.ename ?? ''), value: String(reply.evalue ?? '') }
        : undefined)
    );
  }

  add(message: KernelMessage.IMessage): void {
    const content = asObject(message.content);
    this.receipt ??= receiptIn(message);
    switch (message.header.msg_type) {
      case 'execute_reply':
        this.reply = content;
        this.askedToExit = asObjects(content.payload).some(
          ({ source, keepkernel }) => source === 'ask_exit' && !keepkernel
        );
        break;
      case 'status':
        this.idle ||= content.execution_state === 'idle';
        break;
      case 'execute_input':
        this.announced = true;
        break;
      case 'stream':
        this.addStream(content.name === 'stderr', String(content.text));
        break;
      case 'error':
        this.shown = {
          name: String(content.ename),
          value: String(content.evalue)
        };
        this.traceback = plain(asStrings(content.traceback).join('\n')).slice(
          -LONGEST_TRACEBACK
        );
        break;
      default:
    }
  }

  private addStream(isStderr: boolean, text: string): void {
    (isStderr ? this.stderr : this.stdout).add(text);
    const kind = isStderr && RATE_LIMIT.exec(text)?.[1];
    if (kind) {
      this.warnings.push({ kind: 'rate-limit', limit: kind });
    }
  }
}
