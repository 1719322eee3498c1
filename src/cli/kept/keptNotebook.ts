// One notebook's kept kernel: started at first use, and used by one run or snippet at a time.
import { isDeepStrictEqual } from 'node:util';
import { PromiseDelegate } from '@lumino/coreutils';
import pLimit from 'p-limit';
import { RunState } from '../../core/run/runState';
import { plan } from '../../core/run/plan';
import { reasonIn } from '../../core/run/reasons';
import { emptyReport } from '../../core/run/reportBuilder';
import { systemClock } from '../../core/util/clock';
import { kernelWish, type KernelWish } from '../../core/verify/kernelChoice';
import { KernelMonitor } from '../../kernel/monitor';
import { FileRun, type FileJob } from '../headless/fileRun';
import {
  describeKernel,
  landlockOfJob,
  startKernel,
  type FileReport,
  type KernelJob
} from '../headless/runFile';
import type { FreshKernel } from '../kernels/kernels';
import type { Landlock } from '../kernels/ruleset';
import type { Recording } from '../notebook/recording';
import { KeptLog } from './keptLog';
import { Results } from './results';

/** Why a notebook's kernel is a new one. */
export type Renewal =
  | 'first'
  | 'idle'
  | 'evicted'
  | 'restarted'
  | 'died'
  | 'stuck'
  | 'leftover'
  | 'landlock'
  | 'kernelspec';

const RENEWALS: Record<Renewal, string> = {
  first: 'it is the first for this notebook',
  idle: 'the last one was idle for too long',
  evicted: "the last one made room for another notebook's",
  restarted: 'the last one was restarted',
  died: 'the last one died',
  stuck: 'a cell of the last one ignored its interrupt',
  leftover:
    'the last one kept a setting or a module that no cell can take back',
  landlock: 'Landlock could not give the last one what has been approved since',
  kernelspec: 'the notebook now asks for another kernel'
};

export function describeRenewal(renewal: Renewal): string {
  return `The kernel is new, and started without variables: ${RENEWALS[renewal]}.`;
}

export interface KeptJob extends KernelJob {
  /** Called when a kernel has started for this job. */
  onRenewal?(renewal: Renewal): void;
}

/** Whoever keeps count of kernels. */
export interface Keeper {
  /** Throws `InputError` if there can be no further kernel now. */
  makeRoom(): void;
  /** Until a kernel that nobody uses is ended; null for never. */
  readonly idleSeconds: number | null;
}

/** Whether a kernel that runs under one ruleset can do all that another allows. */
function suffices(
  has: Landlock | undefined,
  needs: Landlock | undefined
): boolean {
  const { ruleset } = has ?? {};
  return (
    !ruleset ||
    ((ruleset.programs || !needs?.ruleset?.programs) &&
      (['write', 'delete'] as const).every(effect =>
        needs?.ruleset?.[effect].every(target =>
          ruleset[effect].includes(target)
        )
      ))
  );
}

export class KeptNotebook {
  readonly results = new Results();
  /** What the present kernel has run. */
  runState = new RunState();
  /** When its last turn began or ended. */
  lastUsed = 0;
  private _kernel: FreshKernel | null = null;
  private _log: KeptLog | null = null;
  private _wish: KernelWish | undefined;
  private _isStarting = false;
  private _renewal: Renewal = 'first';
  private _run: FileRun | null = null;
  private readonly _queue = pLimit(1);
  private _users = 0;
  private _idle: NodeJS.Timeout | undefined;

  constructor(private readonly _keeper?: Keeper) {}

  get hasKernel(): boolean {
    return this._kernel !== null || this._isStarting;
  }

  get isInUse(): boolean {
    return this._users > 0;
  }

  get landlock(): Landlock | undefined {
    return this._kernel?.landlock;
  }

  /** Does the work once all earlier work has ended. Rejects with the signal's reason if that comes first. */
  async exclusively<T>(
    signal: AbortSignal,
    work: () => Promise<T>
  ): Promise<T> {
    signal.throwIfAborted();
    const left = new PromiseDelegate<never>();
    const leave = (): void => left.reject(signal.reason);
    signal.addEventListener('abort', leave);
    const done = this._queue(() => {
      signal.removeEventListener('abort', leave);
      signal.throwIfAborted();
      return work();
    });
    this._users++;
    clearTimeout(this._idle);
    try {
      return await Promise.race([done, left.promise]);
    } finally {
      this.lastUsed = performance.now();
      const seconds = this._keeper?.idleSeconds;
      if (!--this._users && seconds && this._kernel) {
        this._idle = setTimeout(() => this.end('idle'), seconds * 1000).unref();
      }
    }
  }

  /** Brings `memory.record` up to date with the kernel and its files, unless a run is under way. */
  async syncLog(signal: AbortSignal): Promise<void> {
    if (!this._run) {
      await this._log?.sync(signal);
    }
  }

  leaveOutOfLog(snippet: string): void {
    this._log?.readOnly.add(snippet);
  }

  /** Like `runFile`, on the kernel that stays. Call it in turn. */
  async run(recording: Recording, job: FileJob & KeptJob): Promise<FileReport> {
    if (!plan(recording.cells(), job.options.choice).length) {
      return emptyReport(recording.path, 'passed');
    }
    const wasWarm = this.hasKernel;
    const report = await this._runOnce(recording, job);
    if (
      report.reason?.kind !== 'leftover-setting' ||
      !wasWarm ||
      job.signal.aborted
    ) {
      return report;
    }
    this.end('leftover');
    return this._runOnce(recording, job);
  }

  private async _runOnce(
    recording: Recording,
    job: FileJob & KeptJob
  ): Promise<FileReport> {
    const report = await this.use(recording, job, async kernel => {
      await this.syncLog(job.signal);
      const notebook = this.results.begin(recording);
      const { storedKey } = notebook;
      const run = new FileRun(recording, kernel, job, {
        runState: this.runState,
        notebook,
        storedKey
      });
      this._run = run;
      const { report, stuck } = await run.finish();
      this._run = null;
      this.results.end(report.cells);
      if (stuck) {
        this.end('stuck');
      }
      return { ...report, kernel: kernel.description };
    });
    return (
      report ??
      emptyReport(recording.path, 'incomplete', reasonIn(job.signal.reason))
    );
  }

  /** Lends the kernel, started or replaced as the job needs. Null if the job was stopped first. Call it in turn. */
  async use<T>(
    recording: Recording,
    job: KeptJob,
    work: (kernel: FreshKernel) => Promise<T>
  ): Promise<T | null> {
    const landlock = await landlockOfJob(recording, job);
    const wish = kernelWish(recording.metadata());
    this._endIfUnfit();
    if (!suffices(this.landlock, landlock)) {
      this.end('landlock');
    } else if (!isDeepStrictEqual(wish, this._wish)) {
      this.end('kernelspec');
    }
    this._wish = wish;
    const kernel =
      this._kernel ?? (await this._start(recording, job, landlock));
    try {
      return kernel && (await work(kernel));
    } finally {
      this._endIfUnfit();
    }
  }

  /** Lends the kernel as it is. Null if there is none. Call it in turn. */
  async useRunning<T>(
    work: (kernel: FreshKernel) => Promise<T>
  ): Promise<T | null> {
    this._endIfUnfit();
    try {
      return this._kernel && (await work(this._kernel));
    } finally {
      this._endIfUnfit();
    }
  }

  /** Ends the kernel, and with it any run. False if there is none. */
  end(why: Renewal): boolean {
    const kernel = this._kernel;
    if (!kernel) {
      return false;
    }
    const isBusy = this._monitor()!.isBusyBeside();
    this._kernel = this._log = null;
    this._renewal = why;
    this.runState = new RunState();
    clearTimeout(this._idle);
    this._run?.abandon({
      kind: 'kernel-died',
      reason: { kind: 'kernel-shut-down' }
    });
    kernel.stop(!isBusy);
    // Work that is under way has yet to save them.
    if (!this.isInUse) {
      this.results.clear();
    }
    return true;
  }

  private _monitor(): KernelMonitor | null {
    return (
      this._kernel && KernelMonitor.of(this._kernel.connection, systemClock)
    );
  }

  /** A server replaces a dead kernel by itself, with one that is not ours. */
  private _endIfUnfit(): void {
    const monitor = this._monitor();
    // A kernel's own first `starting` looks like a loss, but a run then learns its session.
    if (monitor?.losses.length && !monitor.session) {
      this.end('died');
    }
  }

  private async _start(
    recording: Recording,
    job: KeptJob,
    landlock: Landlock | undefined
  ): Promise<FreshKernel | null> {
    this._keeper?.makeRoom();
    this._isStarting = true;
    job.kernels.expectSeveral?.();
    const kernel = await startKernel(recording, job, landlock, {
      isKept: true
    }).finally(() => (this._isStarting = false));
    if (kernel) {
      this._kernel = kernel;
      this._log = new KeptLog(kernel, this.runState.executionLog);
      this.results.clear();
      void kernel.lost.then(loss => {
        if (this._kernel === kernel) {
          this._run?.abandon(loss);
          this._run = null;
          this.end('died');
        }
      });
      job.onKernel?.(describeKernel(kernel));
      job.onRenewal?.(this._renewal);
    }
    return kernel;
  }
}
