// Decides which recorded output this page shows, and when the server may drop it.
import type { RecoveryHost } from './host';
import type { OwnRequest, OwnRequests } from './ownRequests';
import {
  isOpen,
  type OutputLogClient,
  type LoggedRequest,
  type Versions
} from './outputLog';
import type { LoggedOutput } from './loggedOutput';
import type { OutputLogMirror } from './outputLogMirror';

/** This page's requests whose output may have a hole, by id. */
export type Gaps = ReadonlyMap<string, OwnRequest>;

/** What following and restoring both work from. */
export interface Sources {
  readonly host: RecoveryHost;
  readonly own: OwnRequests;
  readonly mirror: OutputLogMirror;
  readonly output: LoggedOutput;
  /** Null without the server extension. */
  readonly record: OutputLogClient | null;
}

export class Restoring {
  /** Own requests that the last list should have had, and did not. */
  private _absent = new Set<string>();

  constructor(
    private readonly _sources: Sources,
    private readonly _onReleased: () => void
  ) {}

  /** Picks the requests to show. True if more may fall to this page. */
  choose(gaps: Gaps, isAdopted: (request: LoggedRequest) => boolean): boolean {
    const { host, own, mirror, output } = this._sources;
    const { connected, mayWrite } = mirror.listing;
    let isWatching = false;
    for (const [id, { request, since }] of mirror.requests) {
      const isOwn = own.clients.has(request.client);
      const isWanted = isOwn
        ? gaps.has(id) || output.has(id)
        : isAdopted(request);
      // In a shared document, output arrives through the page that sent the cell.
      const isOurs =
        !host.isShared ||
        (mayWrite && (isOwn || !connected.includes(request.client)));
      if (isWanted && isOurs) {
        output.update(request, gaps.get(id)?.sentAt ?? since);
      } else {
        isWatching ||= isWanted || (!isOwn && isOpen(request));
        output.remove(id);
      }
    }
    return isWatching;
  }

  /** `hasAllArrived` says that the server has had its chance to get what this page sent. */
  show(gaps: Gaps, hasAllArrived: boolean): void {
    const { host, own, mirror, output } = this._sources;
    const absent = new Set<string>();
    output.show();
    for (const [id, { cell, plan, sentAt }] of gaps) {
      const request = mirror.requests.get(id)?.request;
      if (request) {
        if (!isOpen(request) && output.has(id) && output.isDone(id)) {
          own.settle(id);
        }
      } else if (this._absent.has(id)) {
        // It never reached the server, the kernel passed over it, or it is not recorded.
        own.settle(id);
        if (!plan && host.recordsStock() && !own.wasSentSince(cell, sentAt)) {
          host.showBusy(cell, false);
        }
      } else if (hasAllArrived) {
        absent.add(id);
      }
    }
    this._absent = absent;
  }

  /** Notes all that the page shows now. What it returns drops that from the log. */
  noteShown(): () => Promise<void> {
    const { own, output } = this._sources;
    const seen = own.seen();
    const versions = {
      ...Object.fromEntries(seen.map(id => [id, null])),
      ...output.shown()
    };
    return async () => {
      if (await this.release(versions)) {
        own.noteReleased(seen);
      }
    };
  }

  async release(versions: Versions): Promise<boolean> {
    if (Object.keys(versions).length) {
      try {
        await this._sources.record?.release(versions);
      } catch {
        // It stays in the log until the next save.
        return false;
      }
      this._onReleased();
    }
    return true;
  }
}
