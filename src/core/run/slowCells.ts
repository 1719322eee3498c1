// Finds the cells that are known to outlast their limit, and says whether the kernel still holds their results.
import type { RunState } from './runState';
import type { Cell } from '../notebook/notebook';
import { recordedDuration } from '../notebook/timings';
import { Comparison } from '../stale/comparison';
import { hasChanges } from '../stale/inputs';
import type { AnalysisCache } from './analysisCache';
import type { Host, RunOptions, SlowCell } from './host';
import type { Limit } from './limits';
import type { SavedResults } from './savedResults';

export class SlowCells {
  constructor(
    private readonly _host: Host,
    private readonly _options: RunOptions,
    private readonly _analysis: AnalysisCache,
    private readonly _results: SavedResults
  ) {}

  /** `before` has the cells that are yet to run ahead of this one. */
  async find(
    cell: Cell,
    limit: Limit,
    runState: RunState,
    before: () => readonly Cell[] = () => []
  ): Promise<SlowCell | null> {
    const seconds = this._host.lastDuration?.(cell) ?? this._recorded(cell);
    if (
      seconds === undefined ||
      seconds <= (limit.seconds ?? Infinity) ||
      (await this._results.isLikelyRestored(cell))
    ) {
      return null;
    }
    const index = this._analysis.index(cell.key);
    const canKeep = await this._isHeldByKernel(cell, runState, before());
    return { cell, index, seconds, limit, canKeep };
  }

  /** A timing in the file may be of an older source, so it stops a cell unasked only to save its output. */
  private _recorded(cell: Cell): number | undefined {
    const { runState, notebook, ask } = this._host;
    const seconds = recordedDuration(cell);
    const counts =
      seconds !== undefined &&
      this._options.fingerprints === 'honour' &&
      !this._options.retry &&
      !runState.result(cell) &&
      (ask || notebook.savedOutline(cell.key).hasOutput);
    return counts ? seconds : undefined;
  }

  private async _hasChangedFile(among: readonly Cell[]): Promise<boolean> {
    const { notebook, runState } = this._host;
    const { executionLog } = runState;
    if (!hasChanges(executionLog.disk)) {
      return false;
    }
    const { cells, analyzer } = this._analysis.now();
    const { skipTags } = this._options;
    const metadata = notebook.metadata();
    const comparison = await Comparison.of({
      cells,
      metadata,
      skipTags,
      analyzer,
      executionLog
    });
    return among.some(({ key }) =>
      comparison.changedInput(comparison.run.positions.get(key) ?? -1)
    );
  }

  private async _isHeldByKernel(
    cell: Cell,
    runState: RunState,
    before: readonly Cell[]
  ): Promise<boolean> {
    const result = runState.result(cell);
    if (!result) {
      return false;
    }
    const snapshot = this._analysis.now();
    const inputs = await snapshot.inputs(cell.key);
    if (await this._hasChangedFile([cell, ...inputs])) {
      return false;
    }
    const inputsStand = inputs.every(
      input => (runState.ranSince(input) ?? Infinity) < result
    );
    const waiting = new Set(before.map(({ key }) => key));
    return (
      inputsStand &&
      (await snapshot.graph())
        .overwriters(cell.key)
        .every(
          key =>
            !waiting.has(key) &&
            (runState.executionLog.latest(key)?.serial ?? 0) < result
        )
    );
  }
}
