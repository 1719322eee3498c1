// Knows which cells this page has sent, and of which it may have missed output.
import type { KernelMessage } from '@jupyterlab/services';
import { asObject } from '../../core/util/json';
import { ORDER_KEY, parentIdOf, stateOf } from '../../kernel/protocol';
import type { SavedSteps } from './host';
import type { Removal } from './removals';

export interface OwnRequest {
  readonly cell: string;
  readonly plan: string | undefined;
  readonly sentAt: number;
  /** Undefined while the kernel has yet to finish it. */
  endedAt?: number;
  hasGap: boolean;
  hasStarted?: true;
}

/** Its moments are counts of events, which only tell what came first. */
export class OwnRequests {
  readonly clients = new Set<string>();
  readonly plans = new Set<string>();
  /** The latest plan, and how many of its steps this page saw end. */
  latest: SavedSteps | undefined;
  /** Those that the kernel has yet to finish, or that the log has yet to fill in. */
  private readonly _pending = new Map<string, OwnRequest>();
  /** The cell of each. */
  private readonly _seen = new Map<string, string>();
  private readonly _lastOfCell = new Map<string, OwnRequest>();
  private _moment = 0;

  get isBusy(): boolean {
    return this._pending.size > 0;
  }

  now(): number {
    return ++this._moment;
  }

  /** Whether the kernel has steps of this page's run. */
  get hasSteps(): boolean {
    return [...this._pending.values()].some(({ plan }) => plan !== undefined);
  }

  /** Those that were open when the connection dropped. */
  withGaps(): Map<string, OwnRequest> {
    return new Map([...this._pending].filter(([, { hasGap }]) => hasGap));
  }

  /** Those whose whole output this page has had, and that are still in the log. */
  seen(): string[] {
    return [...this._seen.keys()];
  }

  noteReleased(ids: readonly string[]): void {
    ids.forEach(id => this._seen.delete(id));
  }

  /** The requests whose output these cells have shown, and for deleted cells would show. */
  removalsOf(cells: ReadonlySet<string>, isDeleted: boolean): Removal[] {
    const ended = [...this._seen].filter(([, cell]) => cells.has(cell));
    // A step that waits leaves its cell alone, and its run drops it with the cell.
    const open = [...this._pending].filter(
      ([, { cell, plan, hasStarted }]) =>
        cells.has(cell) && (hasStarted || (isDeleted && plan === undefined))
    );
    this.noteReleased(ended.map(([id]) => id));
    return [
      ...ended.map(([id]) => ({ id, goesOn: false })),
      ...open.map(([id]) => ({ id, goesOn: !isDeleted }))
    ];
  }

  /** Whether the cell was sent after this moment. */
  wasSentSince(cell: string, moment: number): boolean {
    return (this._lastOfCell.get(cell)?.sentAt ?? 0) > moment;
  }

  /** Whether a request of this page has had the cell at any time since this moment. */
  wasUsedSince(cell: string, moment: number): boolean {
    const last = this._lastOfCell.get(cell);
    return last !== undefined && (last.endedAt ?? Infinity) > moment;
  }

  onSent({ header, metadata }: KernelMessage.IMessage): void {
    const { cellId: cell } = metadata;
    if (header.msg_type !== 'execute_request' || typeof cell !== 'string') {
      return;
    }
    const { step } = asObject(metadata[ORDER_KEY]);
    const plan = asObject(step).plan as string | undefined;
    const request = { cell, plan, sentAt: this.now(), hasGap: false };
    this._pending.set(header.msg_id, request);
    if (plan === undefined) {
      this._lastOfCell.set(cell, request);
    } else if (!this.plans.has(plan)) {
      this.plans.add(plan);
      this.latest = { plan, count: 0 };
    }
  }

  /** False if the message is not about one of these requests. */
  onReceived(message: KernelMessage.IMessage): boolean {
    const id = parentIdOf(message) as string;
    const request = this._pending.get(id);
    if (!request) {
      return false;
    }
    const { cell, plan, sentAt, hasGap } = request;
    if (message.header.msg_type === 'execute_input') {
      request.hasStarted = true;
      if (!this.wasSentSince(cell, sentAt)) {
        this._lastOfCell.set(cell, request);
      }
    } else if (stateOf(message) === 'idle' && !hasGap) {
      this.settle(id);
      this._seen.set(id, cell);
      if (plan !== undefined && plan === this.latest?.plan) {
        this.latest = { plan, count: this.latest.count + 1 };
      }
    }
    return true;
  }

  onGap(): void {
    this._pending.forEach(request => (request.hasGap = true));
  }

  /** A run that hears of a death stops listening, though output may still be on its way to the cell. */
  onDeath(): void {
    this._pending.forEach(request => (request.hasGap ||= !!request.plan));
  }

  /** The step for this cell, if the page has yet to learn all of how it went. */
  pendingStep(plan: string, cell: string): OwnRequest | undefined {
    return [...this._pending.values()].find(
      request => request.plan === plan && request.cell === cell
    );
  }

  /** The page heard of it in time, so it has all the output that there was. */
  onRestart(): void {
    for (const [id, { cell, hasGap }] of this._pending) {
      if (!hasGap) {
        this.settle(id);
        this._seen.set(id, cell);
      }
    }
  }

  settle(id: string): void {
    const request = this._pending.get(id);
    if (request) {
      request.endedAt = this.now();
      this._pending.delete(id);
    }
  }
}
