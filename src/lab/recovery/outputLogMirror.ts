// The page's copy of what the log holds for one notebook, without the output.
import { ServerConnection } from '@jupyterlab/services';
import {
  isOpen,
  type Listing,
  type OutputLogClient,
  type LoggedRequest
} from './outputLog';

const NO_OUTPUT_LOG: Listing = {
  requests: [],
  open: [],
  connected: [],
  processes: [],
  mayWrite: true
};

export class OutputLogMirror {
  /** In the order of their sending, each with the moment of the first read that had it. */
  readonly requests = new Map<
    string,
    { request: LoggedRequest; since: number }
  >();
  listing = NO_OUTPUT_LOG;
  /** The server refused the last list. */
  isRefused = false;
  private _cursor = 0;

  constructor(
    private readonly _record: OutputLogClient | null,
    private readonly _isShared: boolean,
    private readonly _onGone: (request: LoggedRequest) => void
  ) {}

  /** False until the server has given a list, and when it refuses to. */
  get isAvailable(): boolean {
    return this.listing !== NO_OUTPUT_LOG;
  }

  /** Makes the next read a whole one. Only that shows what has been dropped. */
  invalidate(): void {
    this._cursor = 0;
  }

  async read(client: string, moment: number): Promise<void> {
    const { requests } = this;
    const after = this._isShared ? 0 : this._cursor;
    const listing = await this._list(client, after);
    const open = new Set(listing.open);
    const listed = new Set(listing.requests.map(({ id }) => id));
    for (const [id, { request }] of requests) {
      if (listed.has(id) || (after && (open.has(id) || !isOpen(request)))) {
        continue;
      }
      if (after) {
        this.invalidate();
        return this.read(client, moment);
      }
      requests.delete(id);
      this._onGone(request);
    }
    this.listing = listing;
    this.isRefused = listing === NO_OUTPUT_LOG;
    for (const each of listing.requests) {
      // The server that took it has stopped since.
      const request: LoggedRequest =
        isOpen(each) && !open.has(each.id) ? { ...each, state: 'lost' } : each;
      const since = requests.get(each.id)?.since ?? moment;
      requests.set(each.id, { request, since });
      this._cursor = Math.max(this._cursor, each.version);
    }
  }

  private async _list(client: string, after: number): Promise<Listing> {
    try {
      return (
        (await this._record?.list(client, after, this._isShared)) ??
        NO_OUTPUT_LOG
      );
    } catch (error) {
      const isRefused =
        error instanceof ServerConnection.ResponseError &&
        [403, 404, 422].includes(error.response.status);
      return isRefused ? NO_OUTPUT_LOG : Promise.reject(error);
    }
  }
}
