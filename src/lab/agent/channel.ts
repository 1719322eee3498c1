// The WebSocket on which the server passes on an agent's requests. It is silent while nothing changes.
import { URLExt } from '@jupyterlab/coreutils';
import type { ServerConnection } from '@jupyterlab/services';
import type { PageReply, PageRequest } from '../../core/agent/requests';
import { messageOf } from '../../core/util/errors';
import type { SharedNotebook } from './sharedNotebook';

const FIRST_PAUSE_MS = 500;
const LONGEST_PAUSE_MS = 30_000;

interface Envelope {
  /** Null if no reply is wanted. */
  readonly number: number | null;
  readonly path: string;
  readonly request: PageRequest;
}

export class AgentChannel {
  private readonly _notebooks = new Set<SharedNotebook>();
  private _socket: WebSocket | null = null;
  private _pause = FIRST_PAUSE_MS;
  private _timer?: number;

  constructor(private readonly _settings: ServerConnection.ISettings) {
    window.addEventListener('focus', () => this._announce());
    window.addEventListener('online', () => this._announce());
  }

  add(notebook: SharedNotebook): void {
    const { context } = notebook;
    this._notebooks.add(notebook);
    context.pathChanged.connect(() => this._announce());
    context.model.stateChanged.connect((_, { name }) => {
      if (name === 'dirty') {
        this._announce();
      }
    });
    context.disposed.connect(() => {
      this._notebooks.delete(notebook);
      this._announce();
    });
    this._announce();
  }

  /** Tells the server what is open, and connects first if need be. */
  private _announce(): void {
    if (!this._socket && this._notebooks.size) {
      this._connect();
    }
    const notebooks = [...this._notebooks].flatMap(({ path, context }) =>
      path === null ? [] : [[path, context.model.dirty]]
    );
    send(this._socket, {
      notebooks: Object.fromEntries(notebooks),
      focused: document.hasFocus()
    });
  }

  private _connect(): void {
    const { wsUrl, token, appendToken } = this._settings;
    const url =
      URLExt.join(wsUrl, 'api/nbwarden/agent/page') +
      (appendToken && token ? URLExt.objectToQueryString({ token }) : '');
    const socket = (this._socket = new this._settings.WebSocket(url));
    clearTimeout(this._timer);
    socket.onopen = () => {
      this._pause = FIRST_PAUSE_MS;
      this._announce();
      this._notebooks.forEach(notebook => notebook.catchUp());
    };
    socket.onmessage = async ({ data }) => {
      const { number, path, request }: Envelope = JSON.parse(data);
      const reply = await this._reply(path, request);
      if (number !== null) {
        send(socket, { number, reply });
      }
    };
    socket.onclose = () => {
      this._socket = null;
      this._timer = window.setTimeout(() => this._announce(), this._pause);
      this._pause = Math.min(2 * this._pause, LONGEST_PAUSE_MS);
    };
  }

  private async _reply(path: string, request: PageRequest): Promise<PageReply> {
    const notebook = [...this._notebooks].find(each => each.path === path);
    try {
      return notebook
        ? { value: await notebook.serve(request) }
        : { refusal: `${path} has just been closed in JupyterLab. Try again.` };
    } catch (error) {
      return { refusal: messageOf(error) };
    }
  }
}

function send(socket: WebSocket | null, message: object): void {
  if (socket?.readyState === WebSocket.OPEN) {
    socket.send(JSON.stringify(message));
  }
}
