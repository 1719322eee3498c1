// The calls under way, and those that answered `running` and can be awaited or stopped.
import { InputError } from '../../core/util/errors';
import type { JsonObject } from '../../core/util/json';
import type { Call } from './call';

/** Answers that nobody has fetched are dropped beyond this many. */
const MOST_ENDED = 16;

export class Calls {
  private readonly _underWay = new Set<Call>();
  private readonly _named = new Map<string, Call>();
  private _count = 0;

  add(call: Call): void {
    this._underWay.add(call);
    void call.ended.then(() => this._underWay.delete(call));
  }

  /** The call's answer, or `running` if that takes longer than these seconds. */
  async answerOf(call: Call, seconds: number): Promise<JsonObject> {
    let timer: NodeJS.Timeout | undefined;
    const hasEnded = await Promise.race([
      call.ended.then(() => true),
      new Promise(
        resolve => (timer = setTimeout(resolve, seconds * 1000, false))
      )
    ]);
    clearTimeout(timer);
    return hasEnded
      ? call.answer
      : {
          status: 'running',
          run: this._nameOf(call),
          ...call.soFar(),
          next: 'It goes on. Call await_run for its result, or stop_run.'
        };
  }

  /** Default: the latest that answered `running`. */
  find(name = [...this._named.keys()].at(-1)): Call {
    const call = this._named.get(name ?? '');
    if (!call) {
      const known = [...this._named.keys()].join(', ');
      throw new InputError(
        known
          ? `There is no run "${name}". The runs are ${known}.`
          : 'No call has answered "running", so there is nothing to await or stop.'
      );
    }
    return call;
  }

  /** Resolves when all have ended. */
  cancelAll(): Promise<unknown> {
    this._underWay.forEach(call => call.cancel());
    return Promise.all([...this._underWay].map(call => call.ended));
  }

  private _nameOf(call: Call): string {
    const named = [...this._named];
    named
      .filter(([, each]) => !this._underWay.has(each))
      .slice(0, -MOST_ENDED)
      .forEach(([name]) => this._named.delete(name));
    const name =
      named.find(([, each]) => each === call)?.[0] ?? `run-${++this._count}`;
    this._named.set(name, call);
    return name;
  }
}
