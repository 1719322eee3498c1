// Kernels on a Jupyter Server, a JupyterHub or a Kernel Gateway.
import { faultOf } from '../../core/run/reasons';
import { describeReason } from '../../core/run/wording';
import { unlessAborted } from '../../core/util/abort';
import { ENGLISH } from '../../core/util/translator';
import { globalAgent } from 'node:https';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Kernel } from '@jupyterlab/services';
import WebSocket from 'ws';
import { InputError, messageOf } from '../../core/util/errors';
import { asObject } from '../../core/util/json';
import {
  chooseKernelspec,
  missingKernelWarnings,
  usualPython,
  type Kernelspecs
} from '../../core/verify/kernelChoice';
import type { Loss } from '../../kernel/monitor';
import { connect, deliver } from './connection';
import {
  namedKernelspec,
  type FreshKernel,
  type KernelRequest,
  type Kernels
} from './kernels';
import { isGone, ServerApi } from './serverApi';
import { serverFolder, serverPaths } from './serverPaths';
import { ServerPool, START_SECONDS } from './serverPool';

/** A connection can die without a word, so the server is asked this often. */
const CHECK_SECONDS = 15;
/** Failed checks in a row, a second apart, after which the server counts as lost. */
const MOST_FAILURES = 5;

/** Connects to a kernel on a server, ours or another's. */
export function connectTo(
  api: ServerApi,
  id: string
): Kernel.IKernelConnection {
  // Without the agent, Deno would not trust the certificates that it does for our other calls.
  const agent = api.url.startsWith('https:') ? globalAgent : undefined;
  // The token goes in a header, where no log shows it.
  class Socket extends WebSocket {
    constructor(url: string, protocols: string[]) {
      super(url, protocols, { agent, headers: api.headers, maxPayload: 0 });
      this.on('error', () => undefined);
    }

    override emit(event: string, ...details: unknown[]): boolean {
      deliver(() => super.emit(event, ...details));
      return true;
    }
  }
  const model = { id, name: '' };
  return connect(id, api.url.replace(/^http/, 'ws'), Socket, {
    interrupt: async () =>
      void (await api.call('POST', `kernels/${id}/interrupt`)),
    getModel: () =>
      api.call('GET', `kernels/${id}`).then(
        () => model,
        error => (isGone(error) ? { ...model, execution_state: 'dead' } : model)
      )
  });
}

/** Moves a new Python kernel into a folder, as if it had started there. False if there is no such folder. */
async function enter(
  connection: Kernel.IKernelConnection,
  folder: string,
  lost: Promise<Loss>
): Promise<boolean> {
  const code = `__import__('os').chdir(${JSON.stringify(folder)})
get_ipython().starting_dir = __import__('os').getcwd()`;
  const reply = await Promise.race([
    connection
      .requestExecute({ code, silent: true, stop_on_error: false })
      .done.catch(() => 'it died'),
    lost.then(({ reason }) => describeReason(ENGLISH, reason)),
    sleep(START_SECONDS * 1000, 'it does not answer', { ref: false })
  ]);
  if (typeof reply === 'string') {
    throw new InputError(`The kernel on the server did not start: ${reply}.`);
  }
  const { ename } = asObject(reply.content);
  return !/^(FileNotFound|NotADirectory|Permission)Error$/.test(String(ename));
}

/** Starts kernels on a Jupyter Server, a JupyterHub user's server or a Kernel Gateway. */
export class ServerKernels implements Kernels {
  readonly local = false;
  private readonly _pool: ServerPool;

  private constructor(
    private readonly _api: ServerApi,
    private readonly _specs: Kernelspecs,
    private readonly _default: string,
    private readonly _named: string | undefined
  ) {
    this._pool = new ServerPool(_api);
  }

  static async open(address: string, kernel?: string): Promise<ServerKernels> {
    const api = new ServerApi(address);
    const answer = asObject(await api.call('GET', 'kernelspecs'));
    const specs = new Map(
      Object.entries(asObject(answer.kernelspecs)).map(([name, found]) => [
        name,
        String(asObject(asObject(found).spec).language).toLowerCase()
      ])
    );
    const named = kernel && namedKernelspec(kernel, specs);
    return new ServerKernels(api, specs, String(answer.default), named);
  }

  describe(): string {
    return this._describe(
      this._named ?? usualPython('python3', this._default, this._specs)
    );
  }

  async start(request: KernelRequest): Promise<FreshKernel> {
    const { signal, env, wish } = request;
    const chosen =
      this._named ?? (await chooseKernelspec(wish, async () => this._specs));
    const name = chosen ?? usualPython(wish.name, this._default, this._specs);
    if (!name) {
      throw new InputError(`The server ${this._api.url} has no Python kernel.`);
    }
    const isPython = wish.language === 'python';
    const folder = serverFolder(request.folder);
    // A gateway does not list its folders, so there the kernel has to try.
    const mustTry = folder && isPython && !(await this._lists(folder));
    const id = await unlessAborted(
      this._pool.start(name, mustTry ? '' : (folder ?? ''), signal),
      signal
    );
    const connection = connectTo(this._api, id);
    const lost = this._watch(connection);
    const stop = (): void => {
      connection.dispose();
      this._pool.shutDown(id);
    };
    // Servers pass few variables on to a kernel, or none.
    if (isPython && Object.keys(env).length) {
      const code = `__import__('os').environ.update(${JSON.stringify(env)})`;
      connection.requestExecute({ code, silent: true, stop_on_error: false });
    }
    const isThere = mustTry
      ? await unlessAborted(enter(connection, folder, lost), signal).catch(
          error => {
            stop();
            throw error;
          }
        )
      : folder !== null;
    const description = this._describe(name);
    return {
      connection,
      description,
      ...serverPaths(isThere ? folder! : '', request.root),
      warnings: [
        ...(this._named
          ? []
          : missingKernelWarnings(wish, chosen, description)),
        ...(isThere
          ? []
          : [
              faultOf(
                "the server does not have this notebook's folder, so it ran in the server's root"
              )
            ])
      ],
      lost,
      stop
    };
  }

  close(): Promise<string[]> {
    return this._pool.close();
  }

  private _describe(name = 'python3'): string {
    return `the kernel ${name} at ${this._api.url}`;
  }

  private _lists(folder: string): Promise<boolean> {
    const route = folder.split('/').map(encodeURIComponent).join('/');
    return this._api.call('GET', `contents/${route}?content=0`).then(
      found => asObject(found).type === 'directory',
      () => false
    );
  }

  private async _watch(connection: Kernel.IKernelConnection): Promise<Loss> {
    let failures = 0;
    for (let second = 1; !connection.isDisposed; second++) {
      await sleep(1000, undefined, { ref: false });
      const isUp = connection.connectionStatus === 'connected';
      if (
        connection.isDisposed ||
        (isUp && !failures && second % CHECK_SECONDS)
      ) {
        continue;
      }
      try {
        await this._api.call('GET', `kernels/${connection.id}`, {
          seconds: 10
        });
        failures = 0;
      } catch (error) {
        if (isGone(error)) {
          return { kind: 'kernel-died', reason: { kind: 'kernel-shut-down' } };
        }
        if (++failures >= MOST_FAILURES) {
          const message = `the server was lost. ${messageOf(error)}`;
          return { kind: 'lost', reason: faultOf(message) };
        }
      }
    }
    return { kind: 'kernel-died', reason: { kind: 'kernel-shut-down' } };
  }
}
