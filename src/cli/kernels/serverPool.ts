// Starts and shuts down our kernels on a server, within the number that it allows.
import { spawn, type ChildProcessByStdio } from 'node:child_process';
import type { Writable } from 'node:stream';
import { fileURLToPath } from 'node:url';
import { PromiseDelegate } from '@lumino/coreutils';
import pLimit from 'p-limit';
import { messageOf } from '../../core/util/errors';
import { asObject } from '../../core/util/json';
import { runtimeFor } from '../system/runtime';
import type { Chores } from './reaper';
import { Full, isServerFault, type ServerApi } from './serverApi';

export const START_SECONDS = 120;

function startReaper(): ChildProcessByStdio<Writable, null, null> {
  const { args, env } = runtimeFor(
    fileURLToPath(new URL('reaper.mjs', import.meta.url))
  );
  return spawn(process.execPath, args, {
    env,
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
    windowsHide: true
  });
}

export class ServerPool {
  /** By id; each resolves when that kernel has gone. */
  private readonly _running = new Map<string, PromiseDelegate<void>>();
  /** Each ends when a kernel that we asked for has gone, or was refused. */
  private readonly _lifetimes = new Set<Promise<void>>();
  private readonly _shutdowns = new Map<string, Promise<void>>();
  private readonly _waiting = pLimit(1);
  private readonly _requests = pLimit(Infinity);
  private readonly _warnings: string[] = [];
  private readonly _reaper = startReaper();

  constructor(private readonly _api: ServerApi) {
    this._reaper.stdin.on('error', () => undefined);
  }

  /** Resolves to the kernel's id. If the server is full, it waits until one of our own has gone. */
  async start(
    name: string,
    path: string,
    signal: AbortSignal
  ): Promise<string> {
    const attempt = (): Promise<string> => this._create(name, path, signal);
    await Promise.all(this._shutdowns.values());
    return attempt().catch(error => {
      if (!(error instanceof Full)) {
        throw error;
      }
      return this._waiting(() => this._whenFree(attempt));
    });
  }

  shutDown(id: string): void {
    const done = this._api
      .shutDown(id)
      .catch(error => {
        this._warnings.push(
          `Kernel ${id} may still be running. ${messageOf(error)}`
        );
      })
      .then(() => {
        this._running.get(id)?.resolve();
        this._running.delete(id);
        this._shutdowns.delete(id);
        this._tellReaper();
      });
    this._shutdowns.set(id, done);
  }

  /** Waits until every kernel has gone. Resolves to warnings about any that may not have. */
  async close(): Promise<string[]> {
    [...this._running.keys()]
      .filter(id => !this._shutdowns.has(id))
      .forEach(id => this.shutDown(id));
    await Promise.all(this._lifetimes);
    this._reaper.stdin.end();
    this._reaper.unref();
    return this._warnings;
  }

  private async _whenFree(attempt: () => Promise<string>): Promise<string> {
    for (;;) {
      // One of ours may go, or come, while the server answers.
      const before = [...this._lifetimes];
      try {
        return await attempt();
      } catch (error) {
        const ours = [...before, ...this._lifetimes];
        if (!(error instanceof Full) || !ours.length) {
          throw error;
        }
        await Promise.race(ours);
      }
    }
  }

  /** A start that is given up still ends, and then that kernel has to go. */
  private async _create(
    name: string,
    path: string,
    signal: AbortSignal
  ): Promise<string> {
    signal.throwIfAborted();
    const gone = new PromiseDelegate<void>();
    const lifetime: Promise<void> = gone.promise.then(
      () => void this._lifetimes.delete(lifetime)
    );
    this._lifetimes.add(lifetime);
    const model = await this._request({ name, path }).catch(async error => {
      gone.resolve();
      await lifetime;
      throw error;
    });
    const id = String(asObject(model).id);
    this._running.set(id, gone);
    this._tellReaper();
    if (signal.aborted) {
      this.shutDown(id);
    }
    signal.throwIfAborted();
    return id;
  }

  /** A gateway with a limit can fail while it counts a kernel that is starting. It then gets one request at a time. */
  private async _request(body: object): Promise<unknown> {
    const isAlone = this._requests.concurrency === 1;
    try {
      return await this._requests(() =>
        this._api.call('POST', 'kernels', { body, seconds: START_SECONDS })
      );
    } catch (error) {
      if (isAlone || !isServerFault(error)) {
        throw error;
      }
      this._requests.concurrency = 1;
      return this._request(body);
    }
  }

  private _tellReaper(): void {
    const { url, token } = this._api;
    const chores: Chores = { url, token, kernels: [...this._running.keys()] };
    this._reaper.stdin.write(`${JSON.stringify(chores)}\n`);
  }
}
