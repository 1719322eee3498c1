// Keeps the record of a kept kernel equal to the kernel's own.
import { PromiseDelegate } from '@lumino/coreutils';
import type { KernelRecord } from '../../core/stale/record';
import { systemClock } from '../../core/util/clock';
import {
  type KernelHistory,
  readHistory,
  untilCompared
} from '../../kernel/history';
import { KernelMonitor } from '../../kernel/monitor';
import type { FreshKernel } from '../kernels/kernels';

export class KeptRecord {
  /** Our own snippets that only look at the variables. */
  readonly readOnly = new Set<string>();
  private _history: KernelHistory | undefined;

  constructor(
    private readonly _kernel: FreshKernel,
    private readonly _record: KernelRecord
  ) {}

  /** With the files as they are now. Not during a run, which notes its own cells. */
  async sync(signal: AbortSignal): Promise<void> {
    const { _record: record } = this;
    const { version } = record;
    const before = this._history;
    if (!version || signal.aborted) {
      return;
    }
    await untilCompared(systemClock, () => this._read(signal), signal);
    const history = this._history;
    if (!history || signal.aborted || record.version !== version) {
      return;
    }
    const isNoted = record.turns.at(-1)?.observed !== undefined;
    if (history.entries !== before?.entries || !isNoted) {
      record.replace(
        history.entries
          .filter(({ id, source }) => id || !this.readOnly.has(source))
          .map(entry => ({
            ...entry,
            key: entry.id,
            ending: entry.ending ?? 'ok'
          }))
      );
    }
    record.disk = history.disk;
  }

  /** Undefined once the signal or the kernel's end has come first. */
  private async _read(signal: AbortSignal): Promise<KernelHistory | undefined> {
    const { connection } = this._kernel;
    const monitor = KernelMonitor.of(connection, systemClock);
    if (monitor.info?.implementation !== 'ipython') {
      return undefined;
    }
    const ended = new PromiseDelegate<undefined>();
    const end = (): void => ended.resolve(undefined);
    const unwatch = monitor.watch(({ kind }) => kind !== 'message' && end());
    signal.addEventListener('abort', end);
    connection.disposed.connect(end);
    void this._kernel.lost.then(end);
    try {
      const history = await Promise.race([
        readHistory(connection, systemClock, this._history),
        ended.promise
      ]);
      this._history = history ?? this._history;
      return history;
    } finally {
      unwatch();
      signal.removeEventListener('abort', end);
      connection.disposed.disconnect(end);
    }
  }
}
