import { setTimeout as sleep } from 'node:timers/promises';
import { InputError, messageOf } from '../../core/util/errors';
import { asObject, type JsonObject } from '../../core/util/json';

/** The server answered, and said no. */
export class Refusal extends InputError {
  constructor(
    readonly status: number,
    message: string
  ) {
    super(message);
  }
}

/** The server took too long to answer. */
export class Silence extends InputError {}

export function isGone(error: unknown): boolean {
  return error instanceof Refusal && error.status === 404;
}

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
    let response: Response;
    let text: string;
    try {
      response = await fetch(`${this.url}api/${route}`, {
        method,
        headers: this.headers,
        body: JSON.stringify(body),
        redirect: 'manual',
        signal: AbortSignal.timeout(seconds * 1000)
      });
      text = await response.text();
    } catch (error) {
      if ((error as Error).name === 'TimeoutError') {
        throw new Silence(
          `The server ${this.url} did not answer within ${seconds}s.`
        );
      }
      const { cause = error } = error as Error;
      const reason = messageOf(cause) || asObject(cause).code;
      throw new InputError(`Cannot reach the server ${this.url}: ${reason}.`);
    }
    const answer = parse(text);
    if (!response.ok || answer === undefined) {
      const problem = this._explain(response.status, asObject(answer));
      throw new Refusal(response.status, `The server ${this.url} ${problem}.`);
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

  private _explain(status: number, { message, reason }: JsonObject): string {
    const said = String(message || reason || '');
    const detail = this.token ? said.replaceAll(this.token, '…') : said;
    if (status === 401 || (status === 403 && /^(Forbidden)?$/.test(said))) {
      return this.token
        ? 'refused the token in JUPYTER_TOKEN'
        : 'wants a token: set JUPYTER_TOKEN';
    }
    if (status >= 300 && status < 400) {
      return 'answered with a redirect: check the address and JUPYTER_TOKEN';
    }
    return detail
      ? `answered ${status}: ${detail.replace(/\.$/, '')}`
      : `answered ${status}, and not as a Jupyter server does: check the address`;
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
