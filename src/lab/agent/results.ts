// Shows the outputs of an agent's run. No script in them may run in the page, where it could approve things.
import type { IOutput } from '@jupyterlab/nbformat';
import type { ShownResult } from '../../core/agent/requests';
import { findSeen } from '../../core/agent/seenCell';
import type { Output } from '../../core/notebook/notebook';
import { asObject } from '../../core/util/json';
import type { INotebookRuns } from '../common/tokens';

const INERT_TYPE = /^(text\/(plain|latex)|image\/(png|jpeg|gif|webp))$/;

const isInert = ({ data }: Output): boolean =>
  Object.keys(asObject(data)).every(type => INERT_TYPE.test(type));

function inertPart(output: Output): Output {
  const kept = Object.entries(asObject(output.data)).filter(([type]) =>
    INERT_TYPE.test(type)
  );
  return output.data ? { ...output, data: Object.fromEntries(kept) } : output;
}

/** Leaves alone a cell that the person has edited since, or is running. */
export function showResults(
  { notebook, panel }: INotebookRuns,
  results: readonly ShownResult[]
): void {
  const cells = notebook.cells();
  for (const result of results) {
    const cell = cells[findSeen(cells, result.cell)];
    const model =
      cell?.source === result.cell.source && notebook.codeModel(cell.key);
    if (!model || model.executionState === 'running') {
      continue;
    }
    // Each collaborator's page has its own trust in a cell, which cannot be taken back from here.
    const outputs = panel.context.model.collaborative
      ? result.outputs.map(inertPart)
      : result.outputs;
    model.clearExecution();
    if (!outputs.every(isInert)) {
      model.trusted = false;
      model.deleteMetadata('trusted');
    }
    model.outputs.fromJSON(outputs as IOutput[]);
    model.executionCount = result.executionCount;
  }
}
