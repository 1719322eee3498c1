// Fresh kernels on this machine.
import { PromiseDelegate } from '@lumino/coreutils';
import { InputError } from '../../core/util/errors';
import {
  chooseKernelspec,
  missingKernelWarnings,
  type Kernelspecs,
  type KernelWish
} from '../../core/verify/kernelChoice';
import type { Loss } from '../../kernel/monitor';
import { absolute } from '../system/files';
import { connect, deliver, V1_PROTOCOL } from './connection';
import { namedPython, projectPython } from './interpreter';
import {
  namedKernelspec,
  type FreshKernel,
  type KernelFlags,
  type KernelLaunch,
  type KernelRequest,
  type Kernels,
  type Tracing
} from './kernels';
import { PreloadedServers } from './preloadedServers';
import { ownPython, Relay } from './relay';
import type { SystemCalls } from './systemCalls';

const RELAY_LOST = "nbwarden's kernel relay ended unexpectedly";

/** `preloaded` is the number of the fork server to use. */
type Launch = { python: string; preloaded?: number } | { kernelspec: string };

/** Starts kernels on this machine, through the relay. */
export class LocalKernels implements Kernels {
  readonly local = true;
  readonly tracing: Tracing = {
    obstacle: async () => (await this._ask('tracing')).obstacle,
    launchOf: (wish, root) => this._launchOf(wish, root)
  };
  private readonly _launches = new Map<string, Promise<KernelLaunch>>();
  private _relay: Relay | undefined;
  private _specs: Promise<Kernelspecs> | undefined;
  private _kernelspec: string | undefined;
  private _python: string | undefined;
  private _preloaded: PreloadedServers | undefined;
  private _mayPreload = false;
  private _startsSeveral = false;

  static async open({
    kernel,
    python,
    preload
  }: KernelFlags): Promise<LocalKernels> {
    const kernels = new LocalKernels();
    kernels._mayPreload = preload !== false && process.platform === 'linux';
    try {
      kernels._python = python && namedPython(python);
      kernels._kernelspec =
        kernel && namedKernelspec(kernel, await kernels._kernelspecs());
      return kernels;
    } catch (error) {
      await kernels.close();
      throw error;
    }
  }

  describe(root: string): string {
    return this._kernelspec
      ? `the kernel ${this._kernelspec}`
      : this._pythonFor(root);
  }

  async landlockObstacle(): Promise<string | null> {
    return (await this._ask('landlock')).obstacle;
  }

  expectSeveral(): void {
    this._startsSeveral = true;
  }

  async start(request: KernelRequest): Promise<FreshKernel> {
    const launch = await this._choose(request);
    // The cache must see every file and variable that an import reads.
    if ('python' in launch && this._startsSeveral && !request.traced) {
      launch.preloaded = await this._serverFor(launch.python, request);
    }
    this.expectSeveral();
    request.signal.throwIfAborted();
    const kernel = await startKernel(this._liveRelay(), launch, request);
    const chosen = 'kernelspec' in launch ? launch.kernelspec : null;
    const warnings = this._overrides(request.wish)
      ? []
      : missingKernelWarnings(request.wish, chosen, kernel.description);
    // The first line of `verify` comes too early to know of this.
    const off = request.landlock?.ruleset && kernel.landlock?.off;
    if (off && !(await this.landlockObstacle())) {
      warnings.push({ kind: 'fault', text: `Landlock is off: ${off}` });
    }
    return { ...kernel, warnings };
  }

  async close(): Promise<string[]> {
    await this._relay?.close();
    return [];
  }

  private _liveRelay(): Relay {
    return (this._relay = this._relay?.alive ? this._relay : new Relay());
  }

  private async _serverFor(
    python: string,
    request: KernelRequest
  ): Promise<number | undefined> {
    const { preloading, env, signal } = request;
    const wanted = this._mayPreload && (await preloading?.());
    if (!wanted) {
      return undefined;
    }
    const relay = this._liveRelay();
    if (this._preloaded?.relay !== relay) {
      this._preloaded = new PreloadedServers(relay);
    }
    return this._preloaded.serverFor({ python, env }, wanted, request, signal);
  }

  /** Looked up each time: a project may gain its `.venv` while `mcp` serves it. */
  private _pythonFor(root: string): string {
    return this._python ?? projectPython(root) ?? ownPython();
  }

  private async _launchOf(
    wish: KernelWish,
    root: string
  ): Promise<KernelLaunch> {
    const launch = await this._choose({ wish, root });
    if ('python' in launch) {
      return { executable: launch.python };
    }
    if (!this._launches.has(launch.kernelspec)) {
      const described = this._ask('launch', launch).then(kernelspec => ({
        executable: kernelspec.argv?.[0] ?? '',
        kernelspec
      }));
      this._launches.set(launch.kernelspec, described);
    }
    return this._launches.get(launch.kernelspec)!;
  }

  private async _choose({
    wish,
    root
  }: Pick<KernelRequest, 'wish' | 'root'>): Promise<Launch> {
    const kernelspec = this._overrides(wish)
      ? this._kernelspec
      : await chooseKernelspec(wish, () => this._kernelspecs());
    return kernelspec ? { kernelspec } : { python: this._pythonFor(root) };
  }

  /** Whether a flag names the kernel for such a notebook. */
  private _overrides({ language }: KernelWish): boolean {
    return Boolean(this._kernelspec || (this._python && language === 'python'));
  }

  private _kernelspecs(): Promise<Kernelspecs> {
    return (this._specs ??= this._ask('kernelspecs').then(
      languages => new Map(Object.entries(languages))
    ));
  }

  private _ask(
    question: string,
    details?: unknown
  ): Promise<Record<string, string>> {
    return new Promise((resolve, reject) => {
      const relay = this._liveRelay();
      const number = relay.listen({
        onEvent(name, answer) {
          relay.forget(number);
          return name === 'lost'
            ? reject(new InputError(`${RELAY_LOST}.`))
            : resolve(answer);
        }
      });
      relay.order(number, question, details);
    });
  }
}

/** Stands in for a WebSocket to one kernel. */
class RelaySocket {
  readonly protocol = V1_PROTOCOL;
  onopen?: () => void;
  onmessage?: (event: { data: ArrayBuffer }) => void;

  constructor(readonly send: (data: ArrayBuffer) => void) {}

  close(): void {}
}

async function startKernel(
  relay: Relay,
  launch: Launch,
  { notebook, folder, root, env, landlock, traced, signal }: KernelRequest
): Promise<Omit<FreshKernel, 'warnings'>> {
  const name = 'python' in launch ? launch.python : launch.kernelspec;
  const ready = new PromiseDelegate<Record<string, string>>();
  const lost = new PromiseDelegate<Loss>();
  const trace = new PromiseDelegate<SystemCalls | null>();
  const socket = new RelaySocket(data => relay.send(number, Buffer.from(data)));
  let isStopped = false;
  const number = relay.listen({
    onMessage: data => isStopped || deliver(() => socket.onmessage?.({ data })),
    onEvent(event, details) {
      if (event === 'ready') {
        return ready.resolve(details);
      }
      relay.forget(number);
      trace.resolve((details as { trace?: SystemCalls }).trace ?? null);
      if (isStopped) {
        return;
      }
      const { ending = RELAY_LOST, log = '' } = details;
      const lastWords = log.trim().split('\n').slice(-5).join('\n');
      ready.reject(
        new InputError(
          `The kernel ${name} did not start (${ending}).${lastWords && `\n${lastWords}`}`
        )
      );
      lost.resolve({
        kind: 'kernel-died',
        reason: { kind: 'kernel-died', ending }
      });
    }
  });
  const stop = (gently: boolean): void => {
    isStopped = true;
    if (!traced) {
      relay.forget(number);
    }
    relay.order(number, 'stop', { gently });
  };
  const abort = (): void => ready.reject(signal.reason);
  signal.addEventListener('abort', abort);
  relay.order(number, 'start', {
    ...launch,
    cwd: folder,
    ruleset: landlock?.ruleset,
    trace: traced && { root },
    env: { ...env, JPY_SESSION_NAME: notebook }
  });
  const { executable, obstacle } = await ready.promise
    .catch(error => {
      stop(false);
      throw error;
    })
    .finally(() => signal.removeEventListener('abort', abort));
  const connection = connect(
    String(number),
    'ws://relay',
    function () {
      return socket;
    },
    {
      interrupt: async () => relay.order(number, 'interrupt'),
      getModel: async () => undefined
    }
  );
  socket.onopen?.();
  return {
    connection,
    description: 'python' in launch ? name : `${executable} (kernel ${name})`,
    places: { root, folder },
    landlock: obstacle ? { off: obstacle } : landlock,
    lost: lost.promise,
    trace: traced ? trace.promise : undefined,
    policyPath: absolute,
    stop(gently) {
      connection.dispose();
      stop(gently);
    }
  };
}
