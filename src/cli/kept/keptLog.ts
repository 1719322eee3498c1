// Keeps the log of a kept kernel equal to the kernel's own.
import { PromiseDelegate } from '@lumino/coreutils';
import type { ExecutionLog } from '../../core/stale/executionLog';
import { systemClock } from '../../core/util/clock';
import { type KernelLog, readLog, untilCompared } from '../../kernel/kernelLog';
import { KernelMonitor } from '../../kernel/monitor';
import type { FreshKernel } from '../kernels/kernels';

export class KeptLog {
  /** Our own snippets that only look at the variables. */
  readonly readOnly = new Set<string>();
  private _kernelLog: KernelLog | undefined;
  private readonly _lost = new AbortController();

  constructor(
    private readonly _kernel: FreshKernel,
    private readonly _executionLog: ExecutionLog
  ) {
    void _kernel.lost.then(() => this._lost.abort());
  }

  /** With the files as they are now. Not during a run, which notes its own cells. */
  async sync(signal: AbortSignal): Promise<void> {
    const { _executionLog: executionLog } = this;
    const { version } = executionLog;
    const before = this._kernelLog;
    if (!version || signal.aborted) {
      return;
    }
    await untilCompared(systemClock, () => this._read(signal), signal);
    const kernelLog = this._kernelLog;
    if (!kernelLog || signal.aborted || executionLog.version !== version) {
      return;
    }
    const isNoted = executionLog.executions.at(-1)?.observed !== undefined;
    if (kernelLog.entries !== before?.entries || !isNoted) {
      executionLog.replace(
        kernelLog.entries
          .filter(({ id, source }) => id || !this.readOnly.has(source))
          .map(entry => ({
            ...entry,
            key: entry.id,
            ending: entry.ending ?? 'ok'
          }))
      );
    }
    executionLog.disk = kernelLog.disk;
  }

  /** Undefined once the signal or the kernel's end has come first. */
  private async _read(signal: AbortSignal): Promise<KernelLog | undefined> {
    const { connection } = this._kernel;
    const monitor = KernelMonitor.of(connection, systemClock);
    const stops = [signal, this._lost.signal];
    if (
      monitor.info?.implementation !== 'ipython' ||
      stops.some(stop => stop.aborted)
    ) {
      return undefined;
    }
    const ended = new PromiseDelegate<undefined>();
    const end = (): void => ended.resolve(undefined);
    const unwatch = monitor.watch(({ kind }) => kind !== 'message' && end());
    stops.forEach(stop => stop.addEventListener('abort', end));
    connection.disposed.connect(end);
    try {
      const kernelLog = await Promise.race([
        readLog(connection, systemClock, this._kernelLog),
        ended.promise
      ]);
      this._kernelLog = kernelLog ?? this._kernelLog;
      return kernelLog;
    } finally {
      unwatch();
      stops.forEach(stop => stop.removeEventListener('abort', end));
      connection.disposed.disconnect(end);
    }
  }
}
