// Brings recorded output to the cell and source that made it. It always replaces, so nothing shows twice.
import { JSONExt, type JSONArray } from '@lumino/coreutils';
import { CellFinder, liveId } from '../../core/notebook/identity';
import type { Cell, Output } from '../../core/notebook/notebook';
import { OutputArea } from '../../core/notebook/outputArea';
import { OutputRouter } from '../../core/notebook/outputMessages';
import { messageFor } from '../../core/run/reportBuilder';
import { closingOutput, type CellResult } from '../../core/run/verdicts';
import { hashText } from '../../core/util/hash';
import { asObject, type JsonObject } from '../../core/util/json';
import { resultOfStep } from '../../kernel/follow';
import type { Recovered, RecoveryHost } from './host';
import type { OwnRequests } from './ownRequests';
import {
  isOpen,
  type Chunk,
  type OutputLogClient,
  type LoggedRequest,
  type Versions
} from './outputLog';
import type { Removal } from './removals';

/** Output that is shown only if the person asks for it. */
export interface Offer {
  readonly id: string;
  /** Its source is not in the notebook, or the file was saved later with other output. */
  readonly cause: 'source' | 'newer-file';
  /** Undefined if the cell itself is not in the notebook. */
  readonly key: string | undefined;
  /** The cell after which it would stand as a new one. */
  readonly after: string | undefined;
  readonly source: string;
  /** The name of the error that it raised, if no run's report has that. */
  readonly error?: string;
}

interface Entry {
  request: LoggedRequest;
  /** When this page sent it, or first asked for a list that had it. */
  readonly since: number;
  readonly isOwn: boolean;
  area: OutputArea;
  /** The versions of the last chunk in `area`, and of the request when that was read. */
  cursor: number;
  fetched: number;
  isDirty: boolean;
  isBusy: boolean;
  /** Set once its cell is decided on. */
  key?: string;
  /** The cell that it was sent from, even if that has another source now. */
  sender?: { readonly key: string; readonly id: string };
  offer?: Offer;
  /** Replaced by a later request, or discarded. */
  isDropped: boolean;
}

export const KERNEL_LOST: CellResult = {
  report: { status: 'kernel-died', reason: { kind: 'kernel-gone' } },
  next: 'end'
};

const isSame = (a: Output[], b: Output[]): boolean =>
  JSONExt.deepEqual(a as JSONArray, b as JSONArray);

const senderOf = (cell: Cell | undefined): Entry['sender'] =>
  cell && { key: cell.key, id: liveId(cell) };

function messagesOf({ messages }: Chunk): [string, JsonObject][] {
  try {
    return JSON.parse(messages);
  } catch {
    // JupyterLab, too, drops what a kernel sends that is not JSON.
    return [];
  }
}

export class LoggedOutput {
  /** The cells that were changed, until someone empties this. */
  readonly restored = new Set<string>();
  /** In the order of their sending. */
  private readonly _entries = new Map<string, Entry>();
  private readonly _router = new OutputRouter();
  private readonly _byDisplay = new Map<unknown, Set<Entry>>();

  constructor(
    private readonly _host: RecoveryHost,
    private readonly _own: OwnRequests
  ) {}

  get offers(): Offer[] {
    return [...this._entries.values()].flatMap(
      ({ offer, request: { step, error } }) =>
        offer &&
        offer.key === undefined &&
        !step &&
        error !== 'KeyboardInterrupt'
          ? { ...offer, error }
          : (offer ?? [])
    );
  }

  has(id: string): boolean {
    return this._entries.has(id);
  }

  /** The cell that shows this request. */
  keyOf(id: string): string | undefined {
    const entry = this._entries.get(id);
    return entry?.isDropped ? undefined : entry?.key;
  }

  /** The cell to mark with how it ended, unless that has run again or the file has a later result. */
  senderOf(id: string): string | undefined {
    const entry = this._entries.get(id);
    return !entry?.sender ||
      entry.isDropped ||
      (this._isFileNewer(entry, entry.sender.key) && entry.key === undefined) ||
      (!entry.isOwn && this._own.wasUsedSince(entry.sender.id, entry.since))
      ? undefined
      : entry.sender.key;
  }

  /** The text of the last error that it showed. */
  errorValueOf(id: string): string {
    const outputs = this._entries.get(id)?.area.outputs() ?? [];
    return String(outputs.findLast(each => 'evalue' in each)?.evalue ?? '');
  }

  /** Forgets what it has put in these cells. An offer was never in one, and stays. */
  removalsOf(cells: ReadonlySet<string>, isDeleted: boolean): Removal[] {
    const removals: Removal[] = [];
    for (const [id, entry] of this._entries) {
      const { request, sender, key, isDropped } = entry;
      const isWaiting = !request.started && isOpen(request);
      if (
        key !== undefined &&
        !isDropped &&
        cells.has(sender?.id ?? '') &&
        (isDeleted || !isWaiting)
      ) {
        const goesOn = isOpen(request) && !isDeleted;
        removals.push({ id, goesOn });
        if (goesOn) {
          entry.area = new OutputArea();
        } else {
          this._drop(entry);
        }
      }
    }
    return removals;
  }

  /** Whether nothing is left to do for it, as far as the last list says. */
  isDone(id: string): boolean {
    const entry = this._entries.get(id);
    return (
      !entry ||
      (!isOpen(entry.request) &&
        (!this._isWanted(entry) || this._isUpToDate(entry)))
    );
  }

  update(request: LoggedRequest, since: number): void {
    const entry = this._entries.get(request.id);
    if (entry) {
      entry.isDirty ||= entry.request.state !== request.state;
      entry.request = request;
      if (request.source === null) {
        this._drop(entry);
      }
      return;
    }
    this._entries.set(request.id, {
      request,
      since,
      isOwn: this._own.clients.has(request.client),
      area: new OutputArea(),
      cursor: 0,
      fetched: 0,
      isDirty: true,
      isBusy: false,
      isDropped: request.source === null
    });
  }

  /** For a request that is no longer in the log. */
  remove(id: string): void {
    const entry = this._entries.get(id);
    if (entry) {
      this._drop(entry);
      this._entries.delete(id);
    }
  }

  async fetch(record: OutputLogClient): Promise<void> {
    const behind = [...this._entries.values()].filter(
      entry => this._isDue(entry) && entry.fetched < entry.request.version
    );
    for (let more = behind.length > 0; more;) {
      const reply = await record.chunks(
        Object.fromEntries(behind.map(each => [each.request.id, each.cursor]))
      );
      reply.chunks.forEach(chunk => this._apply(chunk));
      more = reply.more;
    }
    behind.forEach(entry => (entry.fetched = entry.request.version));
  }

  show(): void {
    const latest = new Map<string, Entry>();
    let finder: CellFinder | undefined;
    let after: string | undefined;
    for (const entry of this._entries.values()) {
      if (!entry.isDropped && entry.key === undefined && !entry.offer) {
        finder ??= new CellFinder(this._host.notebook.cells());
        this._place(entry, finder, after);
      }
      after = entry.key ?? entry.offer?.key ?? after;
      if (entry.key !== undefined && this._isWanted(entry)) {
        const earlier = latest.get(entry.key);
        if (earlier) {
          this._drop(earlier);
        }
        latest.set(entry.key, entry);
      }
    }
    for (const entry of this._entries.values()) {
      if (entry.key !== undefined && !entry.isDropped) {
        this._show(entry, entry.key);
      }
    }
  }

  /** Shows an offer in a cell that now has its source. */
  accept(id: string, key: string): void {
    const entry = this._entries.get(id);
    if (entry?.offer) {
      entry.offer = undefined;
      entry.key = key;
      entry.sender = senderOf(this._host.notebook.cell(key));
      entry.isDirty = false;
      entry.isBusy = isOpen(entry.request);
      this._host.show(key, this._resultOf(entry), false);
    }
  }

  /** Returns what the server may then drop. */
  discard(ids: Iterable<string> = this._entries.keys()): Versions {
    const entries = [...ids].flatMap(id => this._entries.get(id) ?? []);
    entries.forEach(entry => this._drop(entry));
    return Object.fromEntries(entries.map(({ request }) => [request.id, null]));
  }

  /** What a save at this moment makes needless. An offer waits for the person's answer. */
  shown(): Versions {
    return Object.fromEntries(
      [...this._entries]
        .filter(([id, entry]) => this.isDone(id) && !entry.offer)
        .map(([id, { request }]) => [id, request.version])
    );
  }

  private _isWanted({ isDropped, request }: Entry): boolean {
    return !isDropped && request.started;
  }

  /** This page's own request goes on live, and its gap is filled at the end. */
  private _isDue(entry: Entry): boolean {
    return this._isWanted(entry) && !(entry.isOwn && isOpen(entry.request));
  }

  private _isUpToDate(entry: Entry): boolean {
    const { fetched, request, isDirty, offer } = entry;
    return fetched === request.version && (!isDirty || offer !== undefined);
  }

  private _apply(chunk: Chunk): void {
    const entry = this._entries.get(chunk.request)!;
    entry.cursor = chunk.version;
    entry.isDirty = true;
    for (const [type, content] of messagesOf(chunk)) {
      this._router.apply(type, content, entry.area);
      const { display_id: display } = asObject(content.transient);
      if (display) {
        const showing = this._byDisplay.get(display) ?? new Set<Entry>();
        this._byDisplay.set(display, showing.add(entry));
        showing.forEach(each => (each.isDirty = true));
      }
    }
  }

  private _place(entry: Entry, finder: CellFinder, after?: string): void {
    const { id, cell: cellId, index, firstCell, step } = entry.request;
    if (step && !entry.request.started) {
      // Which source it runs is not known yet.
      return;
    }
    const source = entry.request.source!;
    const [found] = finder.find([
      {
        ...step?.note,
        key: cellId,
        id: null,
        index: finder.hasId(firstCell) && !finder.hasId(cellId) ? null : index,
        hash: step?.note?.hash ?? hashText(source)
      }
    ]);
    const cell = found?.type === 'code' ? found : undefined;
    const { notebook } = this._host;
    const key = cell?.key;
    entry.sender = senderOf(cell);
    if (entry.isOwn) {
      // As with any live output, an edit since the start makes no difference.
      entry.key = key;
      entry.isDropped = !cell;
    } else if (cell?.source !== source) {
      if (entry.request.started) {
        entry.offer = { id, cause: 'source', key, after: key ?? after, source };
      }
    } else if (!this._isFileNewer(entry, cell.key)) {
      entry.key = key;
    } else if (!entry.request.started) {
      entry.isDropped = true;
    } else if (
      isSame(notebook.outputs(cell.key), this._resultOf(entry).outputs)
    ) {
      entry.key = key;
    } else {
      entry.offer = { id, cause: 'newer-file', key, after: key, source };
    }
  }

  /** A file without a result for the cell counts only if the person had seen the output, as before a `git checkout`. */
  private _isFileNewer({ request }: Entry, key: string): boolean {
    const { endedAt = Infinity, wasShown = false } = request;
    return (
      this._host.savedAt > endedAt &&
      (wasShown || this._host.countOf(key) !== null)
    );
  }

  private _show(entry: Entry, key: string): void {
    const { _host: host, _own: own } = this;
    const { request, isOwn, since } = entry;
    const cell = host.notebook.cell(key);
    const isReplaced =
      !cell ||
      (isOwn
        ? own.wasSentSince(liveId(cell), since)
        : own.wasUsedSince(liveId(cell), since));
    if (isReplaced) {
      entry.isBusy = false;
      return this._drop(entry);
    }
    if (!request.started) {
      const isBusy = isOpen(request);
      if (isBusy !== entry.isBusy || (isOwn && !isBusy && entry.isDirty)) {
        entry.isDirty = false;
        host.showBusy(key, (entry.isBusy = isBusy));
      }
      return;
    }
    if (
      !entry.isDirty ||
      !this._isDue(entry) ||
      (isOwn && request.step && host.isInOwnRun(key))
    ) {
      return;
    }
    const result = this._resultOf(entry);
    entry.isDirty = false;
    entry.isBusy = result.isRunning;
    const isShown =
      host.countOf(key) === result.count &&
      isSame(host.notebook.outputs(key), result.outputs);
    if (isShown && !isOwn) {
      return host.showBusy(key, result.isRunning);
    }
    // A run of this page gives its own notice.
    if (!isShown && !(isOwn && request.step)) {
      this.restored.add(key);
    }
    host.show(key, result, !isOwn && request.step !== undefined);
  }

  private _resultOf({ request, area }: Entry): Recovered {
    const { state, step, count = null } = request;
    const outputs = area.outputs();
    const result =
      state === 'lost'
        ? KERNEL_LOST
        : step?.receipt && resultOfStep(step.note ?? null, step.receipt);
    if (result) {
      const { status, reason } = result.report;
      const message = messageFor(this._host, reason, step?.note?.index ?? -1);
      const closing = closingOutput({ status, message, reason }, () => outputs);
      outputs.push(...(closing ? [closing] : []));
    }
    return {
      outputs,
      count: state === 'ended' ? count : null,
      isRunning: isOpen(request)
    };
  }

  private _drop(entry: Entry): void {
    const { key, isBusy, since } = entry;
    const cell = key === undefined ? key : this._host.notebook.cell(key);
    if (cell && isBusy && !this._own.wasUsedSince(liveId(cell), since)) {
      this._host.showBusy(cell.key, false);
    }
    entry.isDropped = true;
    entry.isBusy = false;
    entry.offer = undefined;
    entry.area = new OutputArea();
  }
}
