// Fork servers that have imported libraries, so that the kernels which they fork need not.
import { isDeepStrictEqual } from 'node:util';
import type { Preloading } from '../../core/facts/facts';
import { unlessAborted } from '../../core/util/abort';
import {
  PreloadedInputs,
  type KernelPlaces,
  type Loaded
} from './preloadedInputs';
import type { Relay } from './relay';

/** They share most of their memory, since each is a fork of another. */
const MOST_SERVERS = 8;
/** Each attempt that fails rules out a library, or a server. */
const MOST_ATTEMPTS = 8;
/** A server ends itself after a minute of imports, but one that hangs may not get that far. */
const LONGEST_WAIT_MS = 70_000;

/** What must be the same for a server and its kernels. */
export interface Interpreter {
  readonly python: string;
  readonly env: Readonly<Record<string, string>>;
}

interface Server {
  readonly interpreter: Interpreter;
  readonly modules: ReadonlySet<string>;
  /** By which the relay knows it. */
  readonly number: number;
  /** Null if it has ended instead. */
  readonly inputs: Promise<PreloadedInputs | null>;
}

/** With no `refused`, it did not get as far as any one module. */
type Answer = Loaded | { readonly refused?: string | null };

const libraryOf = (module: string): string => module.split('.')[0];

export class PreloadedServers {
  /** The one that was last used is last. */
  private readonly _servers = new Set<Server>();
  /** The libraries that cannot be preloaded; null stands for all. */
  private readonly _refusals: {
    interpreter: Interpreter;
    library: string | null;
  }[] = [];

  constructor(readonly relay: Relay) {}

  /** The number of a server whose kernels this notebook cannot tell from plain ones, if there can be one. */
  async serverFor(
    interpreter: Interpreter,
    { modules, allowsOthers, packages }: Preloading,
    places: KernelPlaces,
    signal: AbortSignal
  ): Promise<number | undefined> {
    for (let attempt = 0; attempt < MOST_ATTEMPTS; attempt++) {
      const wanted = modules.filter(it => !this._isRefused(interpreter, it));
      if (!wanted.length) {
        break;
      }
      const server = this._serverWith(interpreter, wanted, allowsOthers);
      const inputs = await unlessAborted(server.inputs, signal);
      if (inputs && !inputs.haveChanged()) {
        return inputs.differIn(places, packages) ? undefined : server.number;
      }
      this._end(server);
    }
    return undefined;
  }

  private _isRefused(interpreter: Interpreter, module: string): boolean {
    return this._refusals.some(
      refusal =>
        isDeepStrictEqual(refusal.interpreter, interpreter) &&
        [null, libraryOf(module)].includes(refusal.library)
    );
  }

  /** The smallest that has these modules, or a new fork of the largest, so that nothing is imported twice. */
  private _serverWith(
    interpreter: Interpreter,
    wanted: readonly string[],
    allowsOthers: boolean
  ): Server {
    const usable = [...this._servers]
      .filter(
        server =>
          isDeepStrictEqual(server.interpreter, interpreter) &&
          (allowsOthers || [...server.modules].every(it => wanted.includes(it)))
      )
      .sort((a, b) => a.modules.size - b.modules.size);
    const server =
      usable.find(({ modules }) => wanted.every(it => modules.has(it))) ??
      this._start(interpreter, wanted, usable.at(-1));
    this._servers.delete(server);
    this._servers.add(server);
    if (this._servers.size > MOST_SERVERS) {
      this._end([...this._servers][0]);
    }
    return server;
  }

  private _start(
    interpreter: Interpreter,
    wanted: readonly string[],
    parent: Server | undefined
  ): Server {
    const modules = new Set([...(parent?.modules ?? []), ...wanted]);
    let hear: (answer: Answer) => void;
    const answer = new Promise<Answer>(resolve => (hear = resolve));
    const number = this.relay.listen({ onEvent: (_, it) => hear(it) });
    const load = async (): Promise<PreloadedInputs | null> => {
      if (parent && ((await parent.inputs)?.haveChanged() ?? true)) {
        this._end(parent);
        return null;
      }
      // With a parent that has gone, the relay forks its first server.
      this.relay.order(number, 'preload', {
        ...interpreter,
        parent: parent?.number,
        modules: [...modules]
      });
      const timer = setTimeout(() => hear({}), LONGEST_WAIT_MS).unref();
      const loaded = this.relay.alive ? await answer : {};
      clearTimeout(timer);
      if ('read' in loaded) {
        return new PreloadedInputs(loaded);
      }
      const library = loaded.refused ? libraryOf(loaded.refused) : null;
      this._refusals.push({ interpreter, library });
      return null;
    };
    const inputs = load().finally(() => this.relay.forget(number));
    return { interpreter, modules, number, inputs };
  }

  /** A kernel that is asked of it after all starts plain. */
  private _end(server: Server): void {
    if (this._servers.delete(server)) {
      void server.inputs.then(() => this.relay.order(server.number, 'unload'));
    }
  }
}
