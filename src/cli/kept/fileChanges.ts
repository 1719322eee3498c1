// Says when a change to a file or a module calls for a run on a kept kernel.
import { hasChanges, type DiskState } from '../../core/stale/inputs';
import type { RunFlags } from '../flags/flags';
import type { Recording } from '../notebook/recording';
import type { KeptNotebook } from './keptNotebook';
import { staleNow } from './staleness';

/** A notebook that changes its own input in a way that nobody sees would run for good. */
const MOST_RUNS_IN_A_ROW = 3;

export class FileChanges {
  private _seen: DiskState | undefined;
  /** The executions that were out of date as the last run began. */
  private _known = new Set<number>();
  private _runsInARow = 0;

  constructor(
    private readonly _kept: KeptNotebook,
    private readonly _flags: RunFlags
  ) {}

  /** Whether a file has changed since the last call, and has outdated a cell. */
  async hasChanged(
    recording: Recording,
    signal: AbortSignal
  ): Promise<boolean> {
    await this._kept.syncLog(signal);
    const { disk } = this._kept.runState.executionLog;
    if (disk === this._seen) {
      return false;
    }
    const isAfterRun = this._seen === undefined;
    this._seen = disk;
    const outdated = await this._outdated(recording);
    if (!isAfterRun) {
      this._runsInARow = 0;
      return outdated.length > 0;
    }
    // It changed while the run was under way.
    const isMissed = outdated.some(
      ({ number, isFailedImport }) =>
        !isFailedImport && !this._known.has(number)
    );
    this._runsInARow = isMissed ? this._runsInARow + 1 : 0;
    return isMissed && this._runsInARow < MOST_RUNS_IN_A_ROW;
  }

  async beforeRun(recording: Recording): Promise<void> {
    const outdated = await this._outdated(recording);
    this._known = new Set(outdated.map(({ number }) => number));
    this._seen = undefined;
  }

  private async _outdated(
    recording: Recording
  ): Promise<{ number: number; isFailedImport: boolean }[]> {
    const { executionLog } = this._kept.runState;
    if (!hasChanges(executionLog.disk)) {
      return [];
    }
    const stale = await staleNow(
      this._kept,
      recording,
      this._flags,
      executionLog
    );
    return stale.flatMap(cell => {
      const cause = cell.cause();
      const last = executionLog.latest(cell.key);
      return cause.kind === 'file' && last?.observed
        ? {
            number: last.observed.number,
            isFailedImport: last.ending !== 'ok' && cause.module === 'obsolete'
          }
        : [];
    });
  }
}
