// One tool call: its answer, its cancellation and its progress. It may outlast its request.
import type { RequestHandlerExtra } from '@modelcontextprotocol/sdk/shared/protocol.js';
import type {
  ServerNotification,
  ServerRequest
} from '@modelcontextprotocol/sdk/types.js';
import { ReasonError } from '../../core/run/reasons';
import type { JsonObject } from '../../core/util/json';
import { Digest } from './digest';

export type Extra = RequestHandlerExtra<ServerRequest, ServerNotification>;

/** Many clients give up on a call that stays silent, however long its cell may take. */
const HEARTBEAT_MS = 1000;

export class Call {
  readonly digest = new Digest();
  readonly answer: Promise<JsonObject>;
  /** Never rejects. */
  readonly ended: Promise<unknown>;
  hasEnded = false;
  /** What an answer of `running` says, beside the progress. */
  status?: () => JsonObject;
  private readonly _abort = new AbortController();
  private readonly _startedAt = performance.now();
  private _step = { done: 0, total: 1, message: 'starting' };

  constructor(work: (call: Call) => Promise<JsonObject>) {
    this.answer = Promise.resolve(this)
      .then(work)
      .finally(() => (this.hasEnded = true));
    this.ended = this.answer.catch(() => undefined);
  }

  get signal(): AbortSignal {
    return this._abort.signal;
  }

  /** `done` may never go down. */
  progress(done: number, total: number, message: string): void {
    this._step = { done, total, message };
  }

  soFar(): JsonObject {
    const seconds = Math.round((performance.now() - this._startedAt) / 1000);
    return { seconds, progress: this._step.message, ...this.status?.() };
  }

  cancel(): void {
    this._abort.abort(new ReasonError({ kind: 'call-cancelled' }));
  }

  /** Lets a request cancel this call and hear of its progress, until the returned function is called. */
  attach({ signal, _meta, sendNotification }: Extra): () => void {
    const cancel = (): void => this.cancel();
    signal.addEventListener('abort', cancel);
    if (signal.aborted) {
      cancel();
    }
    let last = { done: 0, beats: 0 };
    const heartbeat = setInterval(() => {
      const progressToken = _meta?.progressToken;
      const { done, total, message } = this._step;
      if (progressToken === undefined || done >= total) {
        return;
      }
      last = { done, beats: done > last.done ? 1 : last.beats + 1 };
      // The protocol wants each value above the last, so a long step creeps towards its end.
      const progress = done + 1 - 1 / (last.beats + 1);
      sendNotification({
        method: 'notifications/progress',
        params: { progressToken, progress, total, message }
      }).catch(() => undefined);
    }, HEARTBEAT_MS);
    return () => {
      clearInterval(heartbeat);
      signal.removeEventListener('abort', cancel);
    };
  }
}
