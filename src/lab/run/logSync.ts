// Keeps a notebook's log of executions equal to the one in its kernel.
import type { NotebookPanel } from '@jupyterlab/notebook';
import type { Kernel } from '@jupyterlab/services';
import { Signal } from '@lumino/signaling';
import pLimit from 'p-limit';
import type { Execution, ExecutionLog } from '../../core/stale/executionLog';
import { systemClock } from '../../core/util/clock';
import { asObject } from '../../core/util/json';
import { restAfter } from '../../core/util/polling';
import {
  type KernelLog,
  type LogEntry,
  readLog,
  startLog,
  untilCompared
} from '../../kernel/kernelLog';
import type { LabNotebook } from '../common/labNotebook';
import { Attribution } from './attribution';

export interface LogOwner {
  readonly notebook: LabNotebook;
  executionLog(): ExecutionLog;
  /** A run notes its own cells, and the kernel is asked when it has ended. */
  isRunning(): boolean;
}

/** Of quiet, so that no question comes between cells that are sent in a row. */
const QUIET_MS = 50;
/** A cell in compiled code can keep the kernel from answering. */
const PATIENCE_MS = 3000;
/** A run rests on the answer, and a network disk can be slow to give it. */
const RUN_PATIENCE_MS = 120_000;
/** A page that goes on noting cells is asked again when it is quiet. */
const MOST_TRIES = 3;
/** Between two questions about the files that the kernel has read. */
const POLL_MS = 800;

function isSame(a: readonly Execution[], b: readonly Execution[]): boolean {
  return (
    a.length === b.length &&
    a.every(
      ({ key, source, ending, bindings, observed }, at) =>
        key === b[at].key &&
        source === b[at].source &&
        ending === b[at].ending &&
        bindings === b[at].bindings &&
        observed === b[at].observed
    )
  );
}

/** A kernel that is not IPython keeps no record, and the page goes by what it has seen. */
export class ExecutionLogSync {
  readonly changed = new Signal<this, void>(this);
  private readonly _attribution: Attribution;
  private _kernelLog: KernelLog | undefined;
  /** The kernel may have run something since it was last asked. */
  private _isBehind = true;
  /** A kernel in which it does not work is not asked over and over. */
  private _wasStarted = false;
  /** Kept, so that the log can start ahead of the cells that follow a restart. */
  private _sources: Record<string, string> | undefined;
  private _announced: readonly unknown[] = [];
  private _timer: number | undefined;
  private readonly _queue = pLimit(1);

  constructor(
    private readonly _context: NotebookPanel['context'],
    private readonly _owner: LogOwner
  ) {
    this._attribution = new Attribution(_owner.notebook);
    const { sessionContext: session } = _context;
    void _context.ready.then(() => this.syncSoon());
    session.iopubMessage.connect((_, { content, parent_header: parent }) => {
      if (
        asObject(content).execution_state === 'idle' &&
        asObject(parent).msg_type === 'execute_request'
      ) {
        this._fallBehind();
      }
    });
    session.statusChanged.connect(() => this._isBehind && this.syncSoon());
    session.connectionStatusChanged.connect((_, status) => {
      if (status === 'connected') {
        this._startEarly();
      }
      this._fallBehind();
    });
    session.kernelChanged.connect(
      () => void this._meet().catch(() => undefined)
    );
    this._poll(POLL_MS);
  }

  /** The kernel's own entry for an execution in the log. */
  entryOf({ observed }: Execution): LogEntry | undefined {
    const { entries = [], total = 0 } = this._kernelLog ?? {};
    return observed && entries[observed.number - total + entries.length];
  }

  /** The kernel is gone, or is another one. */
  forget(): void {
    this._kernelLog = undefined;
    this._wasStarted = false;
    this._fallBehind();
    this.changed.emit();
  }

  /** The page has noted an execution by itself. */
  noted(): void {
    this._fallBehind();
    if (!this._kernelLog) {
      this.changed.emit();
    }
  }

  /** Also for when cells have come or gone, since an execution may then belong to another. */
  syncSoon(): void {
    clearTimeout(this._timer);
    this._timer = window.setTimeout(() => {
      if (this._isQuiet) {
        void this._catchUp();
      }
    }, QUIET_MS);
  }

  /** With the files as they are now. Never rejects. Call it in a run only before its first cell. */
  sync(signal?: AbortSignal): Promise<void> {
    return untilCompared(
      systemClock,
      async () => {
        this._isBehind ||= Boolean(this._kernelLog?.isWatching);
        await this._catchUp(signal ? RUN_PATIENCE_MS : PATIENCE_MS);
        return this._isBehind ? undefined : this._kernelLog;
      },
      signal
    );
  }

  private _poll(milliseconds: number): void {
    window.setTimeout(async () => {
      const start = performance.now();
      if (this._kernelLog?.isWatching && !document.hidden && this._isQuiet) {
        await this.sync();
      }
      if (!this._context.isDisposed) {
        this._poll(restAfter(performance.now() - start, POLL_MS));
      }
    }, milliseconds);
  }

  private get _isQuiet(): boolean {
    return this._kernel?.status === 'idle' && !this._owner.isRunning();
  }

  /** Cells can wait for a kernel that is still starting, so its kernelspec must say what it is. */
  private async _meet(): Promise<void> {
    this._sources = undefined;
    const kernel = this._context.sessionContext.session?.kernel;
    const spec = await kernel?.spec;
    if (spec?.argv.some(word => /^ipykernel(_launcher)?$/.test(word))) {
      const { SOURCES } = await import('../../kernel/sources.generated');
      if (kernel === this._kernel && kernel?.status !== 'idle') {
        this._sources = SOURCES;
        this._startEarly();
      }
    }
  }

  /** Restart and Run All leaves the kernel no idle moment. */
  private _startEarly(): void {
    const { _kernel: kernel, _sources: sources } = this;
    if (kernel && sources && !this._kernelLog && kernel.status !== 'dead') {
      startLog(kernel, sources).catch(() => undefined);
    }
  }

  private _catchUp(patience = PATIENCE_MS): Promise<void> {
    const giveUp = () =>
      new Promise<never>((_, reject) => setTimeout(reject, patience));
    return this._queue(() => Promise.race([this._read(), giveUp()])).catch(
      () => void (this._isBehind = true)
    );
  }

  private _fallBehind(): void {
    this._isBehind = true;
    this.syncSoon();
  }

  private get _kernel(): Kernel.IKernelConnection | null {
    const { isReady, isDisposed, sessionContext } = this._context;
    return isReady && !isDisposed
      ? (sessionContext.session?.kernel ?? null)
      : null;
  }

  private async _read(triesLeft = MOST_TRIES): Promise<void> {
    const { _kernel: kernel } = this;
    if (!kernel || (await kernel.info).implementation !== 'ipython') {
      return;
    }
    const executionLog = this._owner.executionLog();
    const { version } = executionLog;
    if (this._isBehind) {
      const { SOURCES } = await import('../../kernel/sources.generated');
      this._sources = SOURCES;
      this._isBehind = false;
      let kernelLog = await readLog(kernel, systemClock, this._kernelLog);
      if (!kernelLog && !this._wasStarted) {
        this._wasStarted = true;
        await startLog(kernel, SOURCES);
        kernelLog = await readLog(kernel, systemClock);
      }
      // The answer may be older than what the page has noted meanwhile.
      if (kernel !== this._kernel || executionLog.version !== version) {
        this._fallBehind();
        return triesLeft > 1 ? this._read(triesLeft - 1) : undefined;
      }
      this._kernelLog = kernelLog;
      this._wasStarted &&= !kernelLog;
    }
    if (this._kernelLog) {
      const { entries, disk, isPending } = this._kernelLog;
      const executions = this._attribution.of(entries);
      if (!isSame(executions, executionLog.executions)) {
        executionLog.replace(executions, disk);
      } else if (isPending && executionLog.disk.versions === disk.versions) {
        // Marks would come and go for a file that was only touched.
        return;
      }
      executionLog.disk = disk;
    }
    const state = [executionLog.version, executionLog.disk];
    if (state.some((part, at) => part !== this._announced[at])) {
      this._announced = state;
      this.changed.emit();
    }
  }
}
