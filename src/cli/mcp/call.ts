// Cancellation and progress for one tool call.
import { ReasonError } from '../../core/run/reasons';
import type { RequestHandlerExtra } from '@modelcontextprotocol/sdk/shared/protocol.js';
import type {
  ServerNotification,
  ServerRequest
} from '@modelcontextprotocol/sdk/types.js';

export type Extra = RequestHandlerExtra<ServerRequest, ServerNotification>;

/** Many clients give up on a call that stays silent, however long its cell may take. */
const HEARTBEAT_MS = 1000;

/** One tool call: its cancellation, and the progress that it sends. */
export class Call {
  private readonly _abort = new AbortController();
  private readonly _heartbeat: NodeJS.Timeout;
  private _step = { done: 0, total: 1, message: 'starting' };
  private _beats = 0;

  constructor(private readonly _extra: Extra) {
    this._heartbeat = setInterval(() => this._beat(), HEARTBEAT_MS);
    _extra.signal.addEventListener('abort', () => this.cancel());
    if (_extra.signal.aborted) {
      this.cancel();
    }
  }

  get signal(): AbortSignal {
    return this._abort.signal;
  }

  /** `done` may never go down. */
  progress(done: number, total: number, message: string): void {
    if (done > this._step.done) {
      this._beats = 0;
    }
    this._step = { done, total, message };
  }

  cancel(): void {
    this._abort.abort(new ReasonError({ kind: 'call-cancelled' }));
  }

  end(): void {
    clearInterval(this._heartbeat);
  }

  private _beat(): void {
    const progressToken = this._extra._meta?.progressToken;
    const { done, total, message } = this._step;
    if (progressToken === undefined || done >= total) {
      return;
    }
    // The protocol wants each value above the last, so a long step creeps towards its end.
    const progress = done + 1 - 1 / (++this._beats + 1);
    this._extra
      .sendNotification({
        method: 'notifications/progress',
        params: { progressToken, progress, total, message }
      })
      .catch(() => undefined);
  }
}
