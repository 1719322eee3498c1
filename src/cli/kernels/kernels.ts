// What a source of fresh kernels offers, and the choice between local ones and a server's.
import { dirname } from 'node:path';
import type { Warning } from '../../core/run/reasons';
import type { Kernel } from '@jupyterlab/services';
import type { Preloading } from '../../core/facts/facts';
import { withCandidates } from '../../core/notebook/naming';
import type { Places } from '../../core/safety/policy';
import {
  matchKernelspec,
  type Kernelspecs,
  type KernelWish
} from '../../core/verify/kernelChoice';
import type { Loss } from '../../kernel/monitor';
import type { Landlock } from './ruleset';
import type { SystemCalls } from './systemCalls';

/** At most one of `kernel` and `python`; `python` never with `server`. */
export interface KernelFlags {
  readonly kernel?: string;
  readonly python?: string;
  readonly server?: string;
  readonly preload?: boolean;
  /** Absolute, and without links. */
  readonly cwd?: string;
}

/** Where the kernel of the notebook at this absolute path starts. */
export function kernelFolder(notebook: string, { cwd }: KernelFlags): string {
  return cwd ?? dirname(notebook);
}

export interface KernelRequest {
  /** The notebook's absolute path on this machine. */
  readonly notebook: string;
  /** Where the kernel starts, as this machine names it. */
  readonly folder: string;
  readonly root: string;
  readonly wish: KernelWish;
  readonly env: Readonly<Record<string, string>>;
  /** Only for a kernel on this machine, in a run in which nobody is asked. */
  readonly landlock?: Landlock;
  /** Only if the kernels have `tracing`. */
  readonly traced?: boolean;
  /** Asked only if the kernel could be forked with libraries loaded. */
  preloading?(): Promise<Preloading | null>;
  readonly signal: AbortSignal;
}

export interface FreshKernel {
  readonly connection: Kernel.IKernelConnection;
  /** Names the interpreter. */
  readonly description: string;
  readonly places: Places;
  /** How it differs from what the notebook asks for. */
  readonly warnings: readonly Warning[];
  /** What became of the request's. */
  readonly landlock?: Landlock;
  /** Resolves if the kernel goes before it is stopped, and its connection cannot tell. */
  readonly lost: Promise<Loss>;
  /** If it was asked for. Resolves once the kernel has gone; to null if it could not be traced. */
  readonly trace?: Promise<SystemCalls | null>;
  /** A path from a flag, as a policy holds it for this kernel. */
  policyPath(path: string): string;
  /** Returns at once. `gently` gives it a grace to flush files and run exit hooks. */
  stop(gently: boolean): void;
}

/** How a kernel would be started. */
export interface KernelLaunch {
  readonly executable: string;
  /** Its command and variables, if it comes from one. */
  readonly kernelspec?: unknown;
}

/** What it takes to know the inputs of a run. */
export interface Tracing {
  /** Why this system cannot trace a kernel, if it cannot. */
  obstacle(): Promise<string | null>;
  /** Starts none. Throws `InputError` if there is no such kernel. */
  launchOf(wish: KernelWish, root: string): Promise<KernelLaunch>;
}

/** Where fresh kernels come from. */
export interface Kernels {
  /** Whether paths that a kernel uses are this machine's. */
  readonly local: boolean;
  /** What a Python notebook in this project runs on, unless it gets a kernelspec that it names. */
  describe(root: string): string;
  /** Why this system has no Landlock for its kernels, if it has none. Absent unless `local`. */
  landlockObstacle?(): Promise<string | null>;
  /** Absent unless `local`. */
  readonly tracing?: Tracing;
  /** Says that the first kernel will not be the last, so that its imports are worth sharing too. */
  expectSeveral?(): void;
  /** Throws `InputError` if the kernel is missing or does not start, or the signal's reason. */
  start(request: KernelRequest): Promise<FreshKernel>;
  /** Waits until every kernel has gone. Resolves to warnings about any that may not have. */
  close(): Promise<string[]>;
}

/** Throws `InputError` for a kernel, an interpreter or a server that is not there. */
export async function openKernels(flags: KernelFlags): Promise<Kernels> {
  if (flags.server !== undefined) {
    const { ServerKernels } = await import('./server');
    return ServerKernels.open(flags.server, flags.kernel);
  }
  const { LocalKernels } = await import('./local');
  return LocalKernels.open(flags);
}

/** The kernelspec that `--kernel` names. */
export function namedKernelspec(name: string, specs: Kernelspecs): string {
  const wish = { name: name.trim().toLowerCase(), language: null };
  const found = matchKernelspec(wish, specs);
  if (found === null) {
    throw withCandidates(`There is no kernel "${name}". The kernels are:`, [
      ...specs.keys()
    ]);
  }
  return found;
}
