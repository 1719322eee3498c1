// Takes out of the server's log what the person has taken out of the notebook.
import type { Clock } from '../../core/util/clock';
import type { OutputLogClient } from './outputLog';
import { Repeater } from './repeater';

export interface Removal {
  readonly id: string;
  /** It may still print into its cell, and that later output is to be recorded. */
  readonly goesOn: boolean;
}

export class Removals {
  private _waiting: Removal[] = [];
  private readonly _sender: Repeater;

  constructor(
    clock: Clock,
    private readonly _record: OutputLogClient,
    private readonly _onDone: () => void
  ) {
    this._sender = new Repeater(clock, () => this._send());
  }

  add(removals: readonly Removal[]): void {
    if (removals.length) {
      this._waiting = [...this._waiting, ...removals];
      void this._sender.now();
    }
  }

  stop(): void {
    this._sender.stop();
  }

  private async _send(): Promise<void> {
    const sent = this._waiting;
    const ended = sent.filter(({ goesOn }) => !goesOn);
    if (!sent.length) {
      return;
    }
    this._waiting = [];
    try {
      await this._record.remove({
        whole: ended.map(({ id }) => id),
        soFar: sent.filter(({ goesOn }) => goesOn).map(({ id }) => id)
      });
    } catch (error) {
      // By the next try, the others may have output that no page has shown.
      this._waiting = [...ended, ...this._waiting];
      throw error;
    }
    this._onDone();
  }
}
