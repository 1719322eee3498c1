// Copies a cell's outputs and count, and puts them back.
import type { ICodeCellModel } from '@jupyterlab/cells';
import type { IOutput } from '@jupyterlab/nbformat';

/** All that running a cell overwrites. */
export interface SavedResult {
  readonly outputs: IOutput[];
  readonly count: number | null;
  readonly trusted: boolean;
  readonly timing: unknown;
}

export function saveResult(model: ICodeCellModel): SavedResult {
  return {
    outputs: model.outputs.toJSON(),
    count: model.executionCount,
    trusted: model.trusted,
    timing: model.getMetadata('execution')
  };
}

export function restoreResult(model: ICodeCellModel, saved: SavedResult): void {
  model.clearExecution();
  // Running made the cell trusted, which must not extend to what came with the file.
  model.trusted = saved.trusted;
  model.setMetadata('trusted', saved.trusted);
  model.outputs.fromJSON(saved.outputs);
  model.executionCount = saved.count;
  model.setMetadata('execution', saved.timing);
}
