// Calls a Jupyter server's REST API, and says why a call failed.
import { setTimeout as sleep } from 'node:timers/promises';
import { InputError, messageOf } from '../../core/util/errors';
import { asObject, type JsonObject } from '../../core/util/json';
import { exchange, type Reply } from './http';

/** The server answered, and said no. */
export class Refusal extends InputError {
  constructor(
    readonly status: number,
    message: string
  ) {
    super(message);
  }
}

/** The server has as many kernels as it allows. */
export class Full extends Refusal {}

/** The server took too long to answer. */
export class Silence extends InputError {}

export function isGone(error: unknown): boolean {
  return error instanceof Refusal && error.status === 404;
}

export function isServerFault(error: unknown): boolean {
  return error instanceof Refusal && error.status === 500;
}

/** Whoever has a good token may ask for this. */
const OPEN_ROUTE = 'kernelspecs';
const USUAL_SECONDS = 20;
const SHUTDOWN_TRIES = 10;
const SHUTDOWN_PAUSE_MS = 500;

/** A Jupyter server's REST API. No message from here holds the token. */
export class ServerApi {
  /** Ends in a slash, and has no credentials. */
  readonly url: string;
  readonly token: string;

  /** Takes the address as a browser shows it too, with `/lab` and `?token=`. */
  constructor(address: string, token = process.env.JUPYTER_TOKEN?.trim()) {
    const url = URL.canParse(address) ? new URL(address) : null;
    if (!url || !/^https?:$/.test(url.protocol)) {
      throw new InputError(
        '--server takes an address that starts with http:// or https://.'
      );
    }
    const base = url.pathname.replace(/(?<!\/user)\/(lab|tree)(\/.*)?$/, '');
    this.url = `${url.origin}${base.replace(/\/*$/, '/')}`;
    this.token = token || (url.searchParams.get('token') ?? '');
    if (/[^ -~]/.test(this.token)) {
      throw new InputError(
        'JUPYTER_TOKEN holds a character that no token has.'
      );
    }
  }

  get headers(): Record<string, string> {
    return this.token ? { Authorization: `token ${this.token}` } : {};
  }

  /** Throws `Refusal`, or `InputError` if no Jupyter server answers. */
  async call(
    method: string,
    route: string,
    { body, seconds = USUAL_SECONDS }: { body?: unknown; seconds?: number } = {}
  ): Promise<unknown> {
    const signal = AbortSignal.timeout(seconds * 1000);
    const headers = { ...this.headers, 'User-Agent': 'nbwarden' };
    const reply = await exchange(
      `${this.url}api/${route}`,
      { method, headers, signal },
      JSON.stringify(body)
    ).catch(error => {
      const reason = messageOf(error) || asObject(error).code;
      throw signal.aborted
        ? new Silence(
            `The server ${this.url} did not answer within ${seconds}s.`
          )
        : new InputError(`Cannot reach the server ${this.url}: ${reason}.`);
    });
    const answer = parse(reply.text);
    if (reply.status >= 300 || answer === undefined) {
      throw await this._refusal(method, route, reply, asObject(answer));
    }
    return answer;
  }

  /** A server answers 500 while it restarts a kernel that crashed, so that is tried again. */
  async shutDown(id: string, tries = SHUTDOWN_TRIES): Promise<void> {
    try {
      await this.call('DELETE', `kernels/${id}`);
    } catch (error) {
      if (error instanceof Refusal && error.status >= 500 && tries > 1) {
        await sleep(SHUTDOWN_PAUSE_MS);
        await this.shutDown(id, tries - 1);
      } else if (!isGone(error)) {
        throw error;
      }
    }
  }

  private async _refusal(
    method: string,
    route: string,
    { status, location = '' }: Reply,
    { message, reason }: JsonObject
  ): Promise<Refusal> {
    const said = String(message || reason || '').replace(/\.$/, '');
    const detail = this.token ? said.replaceAll(this.token, '…') : said;
    const saying = (problem: string, kind = Refusal): Refusal =>
      new kind(status, `The server ${this.url} ${problem}.`);
    const isForbidden = status === 403 && /^(Forbidden)?$/.test(said);
    if (status === 403 && route === 'kernels' && /limit/i.test(said)) {
      return saying(
        `has as many kernels as it allows (${detail}). Shut one down, or raise its limit`,
        Full
      );
    }
    if (route !== OPEN_ROUTE && (isForbidden || status === 405)) {
      // This throws the cause if the token is bad, or a Hub answers for a stopped server.
      await this.call('GET', OPEN_ROUTE);
      return saying(
        method === 'GET' && route === 'sessions'
          ? 'does not list its kernels. A Kernel Gateway does so only with --JupyterWebsocketPersonality.list_kernels=True'
          : `does not allow ${method} api/${route}`
      );
    }
    if (status === 401 || isForbidden) {
      return saying(
        this.token
          ? 'refused the token in JUPYTER_TOKEN'
          : 'wants a token: set JUPYTER_TOKEN'
      );
    }
    if (status >= 300 && status < 400) {
      return saying(this._explainRedirect(location));
    }
    return saying(
      detail
        ? `answered ${status}: ${detail}`
        : `answered ${status}, and not as a Jupyter server does: check the address`
    );
  }

  /** A JupyterHub takes all that no running server does, and sends it on to its own pages. */
  private _explainRedirect(location: string): string {
    const [, hub, page] = /^([^?]*?\/hub\/)([^?]*)/.exec(location) ?? [];
    const start = URL.canParse(hub, this.url) && new URL(hub, this.url).href;
    if (page?.startsWith('user/')) {
      return `is not running. Start it at ${start}home, or check the user's name in the address`;
    }
    return page !== undefined && !/^(login|api\/oauth2)/.test(page)
      ? "is a JupyterHub. Give the address of a user's server, which ends in /user/NAME/"
      : 'answered with a redirect: check the address and JUPYTER_TOKEN';
  }
}

/** Undefined if it is no JSON. */
function parse(text: string): unknown {
  try {
    return JSON.parse(text || 'null');
  } catch {
    return undefined;
  }
}
