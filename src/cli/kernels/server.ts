// Kernels on a Jupyter Server, a JupyterHub or a Kernel Gateway.
import { spawn } from 'node:child_process';
import * as path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import type { Kernel } from '@jupyterlab/services';
import WebSocket from 'ws';
import { InputError, messageOf } from '../../core/util/errors';
import { asObject } from '../../core/util/json';
import type { Places } from '../../core/safety/policy';
import {
  chooseKernelspec,
  missingKernelWarnings,
  usualPython,
  type Kernelspecs
} from '../../core/verify/kernelChoice';
import type { Loss } from '../../kernel/monitor';
import { pathBelow } from '../files';
import { connect, deliver } from './connection';
import type { Chores } from './reaper';
import {
  namedKernelspec,
  type FreshKernel,
  type KernelRequest,
  type Kernels
} from './kernels';
import { isGone, ServerApi } from './serverApi';

const START_SECONDS = 120;
/** A connection can die without a word, so the server is asked this often. */
const CHECK_SECONDS = 15;
/** Failed checks in a row, a second apart, after which the server counts as lost. */
const MOST_FAILURES = 5;

/** Connects to a kernel on a server, ours or another's. */
export function connectTo(
  api: ServerApi,
  id: string
): Kernel.IKernelConnection {
  // The token goes in a header, where no log shows it.
  class Socket extends WebSocket {
    constructor(url: string, protocols: string[]) {
      super(url, protocols, { headers: api.headers, maxPayload: 0 });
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

/** Starts kernels on a Jupyter Server, a JupyterHub user's server or a Kernel Gateway. */
export class ServerKernels implements Kernels {
  readonly local = false;
  private readonly _running = new Set<string>();
  private readonly _work: Promise<unknown>[] = [];
  private readonly _warnings: string[] = [];
  private readonly _reaper = spawn(
    process.execPath,
    [fileURLToPath(new URL('reaper.mjs', import.meta.url))],
    { detached: true, stdio: ['pipe', 'ignore', 'ignore'], windowsHide: true }
  );

  private constructor(
    private readonly _api: ServerApi,
    private readonly _specs: Kernelspecs,
    private readonly _default: string,
    private readonly _named: string | undefined
  ) {
    this._reaper.stdin.on('error', () => undefined);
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
    const { folder, root } = await this._locate(request);
    const id = await this._create(name, folder, signal);
    const connection = connectTo(this._api, id);
    // Servers pass few variables on to a kernel, or none.
    if (wish.language === 'python' && Object.keys(env).length) {
      const code = `__import__('os').environ.update(${JSON.stringify(env)})`;
      connection.requestExecute({ code, silent: true, stop_on_error: false });
    }
    const from = (start: string, end: string): string =>
      path.posix.relative(path.resolve(start), path.resolve(end)) || '.';
    const places: Places = { root: from(folder, root), folder: '.' };
    return {
      connection,
      description: this._describe(name),
      places,
      warnings: this._named
        ? []
        : missingKernelWarnings(wish, chosen, this._describe(name)),
      lost: this._watch(connection),
      policyPath: given => (/^[/~]/.test(given) ? given : from(root, given)),
      stop: () => {
        connection.dispose();
        this._work.push(this._shutDown(id));
      }
    };
  }

  async close(): Promise<string[]> {
    while (this._work.length) {
      await this._work.pop();
    }
    this._reaper.stdin.end();
    this._reaper.unref();
    return this._warnings;
  }

  private _describe(name = 'python3'): string {
    return `the kernel ${name} at ${this._api.url}`;
  }

  /**
   * The working directory stands for the server's root. Where the server has
   * the notebook's folder the kernel starts there, and else in that root.
   */
  private async _locate({ notebook, root }: KernelRequest): Promise<Places> {
    const folder = pathBelow(process.cwd(), path.dirname(notebook));
    const route = folder?.split('/').map(encodeURIComponent).join('/');
    const exists =
      folder &&
      (await this._api.call('GET', `contents/${route}?content=0`).then(
        found => asObject(found).type === 'directory',
        () => false
      ));
    return exists
      ? { folder, root: pathBelow(process.cwd(), root) ?? '' }
      : { folder: '', root: '' };
  }

  /** A start that is given up still ends, and then that kernel has to go. */
  private _create(
    name: string,
    folder: string,
    signal: AbortSignal
  ): Promise<string> {
    signal.throwIfAborted();
    const created = this._api
      .call('POST', 'kernels', {
        body: { name, path: folder },
        seconds: START_SECONDS
      })
      .then(async model => {
        const id = String(asObject(model).id);
        this._running.add(id);
        this._tellReaper();
        if (signal.aborted) {
          await this._shutDown(id);
        }
        signal.throwIfAborted();
        return id;
      });
    this._work.push(created.catch(() => undefined));
    return created;
  }

  private async _shutDown(id: string): Promise<void> {
    await this._api
      .shutDown(id)
      .catch(error =>
        this._warnings.push(
          `Kernel ${id} may still be running. ${messageOf(error)}`
        )
      );
    this._running.delete(id);
    this._tellReaper();
  }

  private _tellReaper(): void {
    const { url, token } = this._api;
    const chores: Chores = { url, token, kernels: [...this._running] };
    this._reaper.stdin.write(`${JSON.stringify(chores)}\n`);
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
          return { kind: 'kernel-died', message: 'the kernel was shut down' };
        }
        if (++failures >= MOST_FAILURES) {
          const message = `the server was lost. ${messageOf(error)}`;
          return { kind: 'lost', message };
        }
      }
    }
    return { kind: 'kernel-died', message: 'the kernel was shut down' };
  }
}
