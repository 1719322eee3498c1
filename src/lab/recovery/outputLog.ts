// The client of the server's log of output: python/nbwarden/server/record.
import { URLExt } from '@jupyterlab/coreutils';
import { ServerConnection } from '@jupyterlab/services';
import type { CellPlace } from '../../core/notebook/identity';
import type { Ending } from '../../core/run/steps';
import type { PlanNote, Receipt, StepNote } from '../../kernel/protocol';

/** A request to run a cell, as the server saw it. */
export interface LoggedRequest {
  readonly id: string;
  /** Rises with each change. */
  readonly version: number;
  readonly client: string;
  readonly kernel: string;
  /** The server's name for the kernel's process. */
  readonly process: string;
  /** The kernel's own name for it. */
  readonly session?: string;
  /** The ids that the cell, and the notebook's first, had in the page that sent it. */
  readonly cell: string;
  readonly firstCell: string | null;
  /** In the saved file; null if the cell is not in it. */
  readonly index: number | null;
  /** Null once it is saved, discarded or replaced, and its output is gone. */
  readonly source: string | null;
  readonly state: 'waiting' | 'running' | 'ended' | 'lost';
  readonly started: boolean;
  /** In seconds on the server's clock. */
  readonly endedAt?: number;
  /** The page that sent it was still connected at its end. */
  readonly wasShown?: boolean;
  readonly count?: number;
  /** The name of the last error that it showed. */
  readonly error?: string;
  readonly step?: {
    readonly plan: string;
    readonly position: number;
    readonly goesOnAfter: readonly Ending[];
    readonly outline?: readonly CellPlace[];
    readonly start?: PlanNote;
    readonly note?: StepNote | null;
    readonly receipt?: Receipt;
  };
}

export interface Listing {
  /** In the order of their sending. */
  readonly requests: readonly LoggedRequest[];
  /** All that a kernel has yet to finish. */
  readonly open: readonly string[];
  /** The clients that have a WebSocket. */
  readonly connected: readonly string[];
  /** The kernel processes that are alive. */
  readonly processes: readonly string[];
  /** Of the pages that share a document, only one may. */
  readonly mayWrite: boolean;
}

export interface Chunk {
  readonly request: string;
  readonly version: number;
  /** The JSON of a list of `[type, content]`. */
  readonly messages: string;
}

/** By request; null for any version. */
export type Versions = Record<string, number | null>;

/** A request on a stalled connection would wait for ever. */
const TIMEOUT_MS = 60_000;

export const isOpen = ({ state }: LoggedRequest): boolean =>
  state === 'waiting' || state === 'running';

export class OutputLogClient {
  constructor(
    private readonly _settings: ServerConnection.ISettings,
    private readonly _path: () => string
  ) {}

  watch(
    client: string,
    body: { kernel: string; stock: boolean; cells: string[] }
  ): Promise<unknown> {
    return this._request('PUT', { client }, body);
  }

  list(client: string, after: number, isShared: boolean): Promise<Listing> {
    const shared = isShared ? { shared: 1 } : {};
    return this._request('GET', { client, after, ...shared });
  }

  /** The output of these requests after the versions given, oldest first. */
  chunks(after: Versions): Promise<{ chunks: Chunk[]; more: boolean }> {
    return this._request('POST', {}, after);
  }

  release(versions: Versions): Promise<unknown> {
    return this._request('PATCH', {}, versions);
  }

  /** Drops some requests whole, and of others the output that they have given so far. */
  remove(body: { whole: string[]; soFar: string[] }): Promise<unknown> {
    return this._request('POST', {}, body, 'remove');
  }

  /** Whether the client's WebSocket answers a ping from the server. */
  async answers(client: string): Promise<boolean> {
    type Reply = { answers: boolean };
    return (await this._request<Reply>('GET', { client }, undefined, 'ping'))
      .answers;
  }

  private async _request<T>(
    method: string,
    query: object,
    body?: object,
    endpoint = ''
  ): Promise<T> {
    const { _settings: settings } = this;
    const response = await ServerConnection.makeRequest(
      URLExt.join(settings.baseUrl, 'nbwarden/record', endpoint) +
        URLExt.objectToQueryString({ path: this._path(), ...query }),
      {
        method,
        body: body && JSON.stringify(body),
        signal: AbortSignal.timeout(TIMEOUT_MS)
      },
      settings
    );
    if (!response.ok) {
      throw await ServerConnection.ResponseError.create(response);
    }
    return response.json();
  }
}
