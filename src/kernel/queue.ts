// Keeps a run's steps in the kernel's own queue, and amends them over the control channel.
import type { KernelMessage } from '@jupyterlab/services';
import { UUID, type JSONObject } from '@lumino/coreutils';
import { CellFinder, type CellPlace } from '../core/notebook/identity';
import { isRunnable, type Cell } from '../core/notebook/notebook';
import type { Snapshot } from '../core/run/analysisCache';
import { faultOf, type Reason } from '../core/run/reasons';
import { endedExecution, type Execution, type Phase } from '../core/run/runner';
import type { Step, StepQueue } from '../core/run/steps';
import type { Clock } from '../core/util/clock';
import { hashText } from '../core/util/hash';
import { asObject } from '../core/util/json';
import { orderOf, sendOrder, type ExecuteJob, type Sent } from './job';
import type { MonitorEvent } from './monitor';
import { lossOf, type Prepared } from './preparation';
import {
  type CommContent,
  type Order,
  ORDER_KEY,
  parentIdOf,
  type PlanWord,
  receiptIn,
  SEAL,
  stateOf,
  type StepNote,
  type StepTerms,
  WAITING_TYPE
} from './protocol';

export interface QueueOptions {
  readonly prepared: Prepared;
  readonly clock: Clock;
  /** The kernel goes on if this client does not answer. */
  readonly alone: boolean;
  readonly cells: readonly Cell[];
  /** What every request of this runner has in common. */
  readonly common: Pick<
    ExecuteJob,
    'budget' | 'stdin' | 'closes' | 'keyOf' | 'run'
  >;
  send(cell: Cell, metadata: JSONObject): Sent;
  start(job: ExecuteJob): Execution;
  takeComms?(): CommContent[];
}

interface Entry {
  readonly position: number;
  readonly sent: Sent;
  /** Every version that the kernel was told of. */
  readonly steps: Step[];
  /** Of the latest; null if the kernel may not have it. */
  order: Order | null;
  /** The version that the kernel took, once that is known. */
  taken?: number;
  hasBegun: boolean;
  /** What has come before the run got to this step. */
  messages: KernelMessage.IMessage[] | null;
  isAwaited: boolean;
  /** How often the connection had changed when it was sent, when its `busy` came, and its `idle`. */
  readonly changesAt: { sent: number; busy?: number; idle?: number };
}

const finders = new WeakMap<Snapshot, CellFinder>();

function placeOf(cell: Cell, snapshot: Snapshot): CellPlace {
  const { key, id, source } = cell;
  const index = snapshot.position(key);
  if (snapshot.cells[index]?.source !== source) {
    return { key, id, index, hash: hashText(source) };
  }
  const finder = finders.get(snapshot) ?? new CellFinder(snapshot.cells);
  finders.set(snapshot, finder);
  return finder.placeAt(index);
}

/** What a page that comes later needs of the whole plan. */
function outlineOf(
  cells: readonly Cell[],
  { start, snapshot }: Step
): Pick<StepTerms, 'outline' | 'start'> {
  const own = new Set(cells.map(({ key }) => key));
  const { scope } = start;
  const others = snapshot.cells.filter(
    cell =>
      scope &&
      !own.has(cell.key) &&
      (isRunnable(cell) || cell.key === scope.endsBefore)
  );
  const place = (cell: Cell): CellPlace => placeOf(cell, snapshot);
  return {
    outline: cells.map(place),
    start: { ...start, others: others.map(place) }
  };
}

function noteOf(step: Step): StepNote {
  return {
    ...placeOf(step.cell, step.snapshot),
    goesOnAfter: step.goesOnAfter,
    ...(step.kind === 'run' && { circumstances: step.circumstances }),
    ...(step.kind === 'withhold' && { result: step.result })
  };
}

export class KernelQueue implements StepQueue {
  readonly isInKernel = true;
  private readonly id = UUID.uuid4();
  private readonly entries: Entry[] = [];
  private readonly byRequest = new Map<unknown, Entry>();
  private readonly amendments = new Map<number, Order>();
  private readonly unwatch: () => void;
  /** The step that could not be sent. None after it is. */
  private unsent: { step: Step; reason: Reason } | undefined;
  private followed: { entry: Entry; confirm(): Promise<void> } | undefined;
  private ending: PlanWord = {};
  private connectionChanges = 0;

  constructor(private readonly options: QueueOptions) {
    this.unwatch = options.prepared.monitor.watch(event => this.onEvent(event));
  }

  put(position: number, step: Step): void {
    const entry = this.entries[position];
    if (!entry) {
      return this.unsent ? undefined : this.send(position, step);
    }
    if (entry.hasBegun) {
      return;
    }
    const order = this.order(position, step);
    if (
      step.cell.source === entry.steps.at(-1)!.cell.source &&
      JSON.stringify(order) === JSON.stringify(entry.order)
    ) {
      entry.steps[entry.steps.length - 1] = step;
      return;
    }
    entry.order = order;
    const version = entry.steps.push(step) - 1;
    const terms = { ...order.step!, version, code: step.cell.source };
    this.amendments.set(position, { ...order, step: terms });
  }

  flush(): void {
    if (this.amendments.size) {
      this.tell({ steps: [...this.amendments.values()] });
      this.amendments.clear();
    }
  }

  step(position: number): Step | undefined {
    const entry = this.entries[position];
    return entry
      ? entry.steps.at(entry.taken ?? -1)
      : position === this.entries.length
        ? this.unsent?.step
        : undefined;
  }

  hasBegun(position: number): boolean {
    return this.entries[position]?.hasBegun ?? false;
  }

  wasAmendedLate(position: number): boolean {
    return this.step(position) !== this.entries[position]?.steps.at(-1);
  }

  follow(
    position: number,
    onPhase: (phase: Phase) => void,
    confirm: () => Promise<void>
  ): Execution {
    const entry = this.entries[position];
    if (!entry) {
      return endedExecution({
        kind: 'not-started',
        reason: this.unsent!.reason
      });
    }
    this.followed = { entry, confirm };
    const { messages, changesAt } = entry;
    const followsGap = (): boolean => changesAt.sent < this.connectionChanges;
    entry.messages = null;
    if (entry.isAwaited) {
      this.release();
    }
    const job = (): ExecuteJob => this.job(this.step(position)!);
    return this.options.start({
      ...job(),
      onPhase,
      queued: {
        sent: entry.sent,
        messages: messages ?? [],
        followsGap: followsGap(),
        mayLackOutput: () =>
          followsGap() &&
          (changesAt.busy ?? -1) !== (changesAt.idle ?? this.connectionChanges),
        alone: this.options.alone,
        present: job,
        onReceipt: ({ version, refusal }) =>
          this.onTaken(entry, version, !refusal)
      }
    });
  }

  end(interrupt: boolean): void {
    this.ending = { ...this.ending, [interrupt ? 'stop' : 'end']: true };
    this.tell({});
  }

  leave(): void {
    this.ending = { ...this.ending, leave: true };
    this.tell({});
  }

  close(): void {
    if (!this.ending.leave) {
      this.tell({ dismiss: true });
    }
    this.unwatch();
    for (const { sent, messages } of this.entries) {
      if (messages) {
        sent.future.dispose();
      }
    }
  }

  private job(step: Step): ExecuteJob {
    const none = { limit: null, busyLimit: null, guard: null, imports: null };
    return {
      ...this.options.common,
      ...(step.kind === 'run' ? step.request : none),
      snippet: null,
      closing: null,
      onPhase: () => undefined,
      send: metadata =>
        this.options.send(
          step.kind === 'run' ? step.cell : { ...step.cell, source: '' },
          metadata
        )
    };
  }

  private order(position: number, step: Step): Order {
    const { prepared, alone } = this.options;
    const terms: StepTerms = {
      plan: this.id,
      position,
      version: 0,
      alone,
      runs: step.kind === 'run',
      // Only a page that comes later reads a note.
      note: step.kind === 'unreached' ? null : alone ? noteOf(step) : {},
      goesOnAfter: step.goesOnAfter,
      ...(step.kind === 'run' ? step.fallback : { forgiven: [], needs: [] })
    };
    return {
      ...orderOf(this.job(step), prepared, null),
      seal: SEAL,
      step: terms
    };
  }

  private send(position: number, step: Step): void {
    const { prepared, clock, alone, cells } = this.options;
    const job = this.job(step);
    const order = this.order(position, step);
    let whole = order;
    if (position === 0) {
      // The others wait for their own run, however long that takes.
      const { expires } = orderOf(job, prepared, clock.now());
      const outline = alone && outlineOf(cells, step);
      whole = { ...order, expires, step: { ...order.step!, ...outline } };
    }
    try {
      const sent = sendOrder(job, prepared, whole);
      const entry: Entry = {
        position,
        sent,
        steps: [step],
        order,
        hasBegun: false,
        messages: [],
        isAwaited: false,
        changesAt: { sent: this.connectionChanges }
      };
      this.entries.push(entry);
      this.byRequest.set(sent.future.msg.header.msg_id, entry);
      sent.future.done.catch(() => undefined);
    } catch (error) {
      this.unsent = { step, reason: faultOf(error) };
    }
  }

  private tell(word: PlanWord): void {
    if (!lossOf(this.options.prepared)) {
      void this.options.prepared.monitor.query('plan', {
        plan: this.id,
        isOwner: true,
        ...this.ending,
        ...word
      });
    }
  }

  private onEvent(event: MonitorEvent): void {
    if (event.kind === 'message') {
      const entry = this.byRequest.get(parentIdOf(event.message));
      if (entry) {
        this.onMessage(entry, event.message);
      }
    } else if (event.kind === 'connection' && !lossOf(this.options.prepared)) {
      // Reconnecting to the next kernel loses nothing that this one sent.
      this.connectionChanges++;
      if (this.options.prepared.monitor.connected) {
        this.repeatAmendments();
      }
    }
  }

  /** Any of them may have been lost, as may the word to end. */
  private repeatAmendments(): void {
    for (const entry of this.entries) {
      if (entry.steps.length > 1 && entry.taken === undefined) {
        entry.order = null;
        this.put(entry.position, entry.steps.at(-1)!);
      }
    }
    this.flush();
    this.tell({});
  }

  private onMessage(entry: Entry, message: KernelMessage.IMessage): void {
    const type: string = message.header.msg_type;
    const receipt = receiptIn(message);
    if (type === WAITING_TYPE) {
      entry.isAwaited ||= 'position' in message.content;
      this.tell({});
      if ('position' in message.content && entry === this.followed?.entry) {
        this.release();
      }
      return;
    }
    const state = stateOf(message);
    if (state === 'busy' || state === 'idle') {
      entry.changesAt[state] = this.connectionChanges;
    }
    if (receipt) {
      this.onTaken(entry, receipt.version, !receipt.refusal);
    } else if (type !== 'status') {
      const { version } = asObject(message.metadata[ORDER_KEY]);
      this.onTaken(
        entry,
        version as number | undefined,
        message.channel !== 'shell'
      );
    }
    entry.messages?.push(message);
  }

  private onTaken(
    entry: Entry,
    version: number | undefined,
    runs: boolean
  ): void {
    entry.taken ??= version;
    if (runs && !entry.hasBegun) {
      entry.hasBegun = true;
      entry.sent.begin?.(this.step(entry.position)!.cell);
    }
  }

  private release(): void {
    const { entry, confirm } = this.followed!;
    // If the steps cannot be brought up to date, the run ends for that reason.
    confirm().then(
      () =>
        this.tell({
          release: entry.position,
          comms: this.options.takeComms?.()
        }),
      () => this.end(false)
    );
  }
}
