import type { Approvals } from './approvals';
import type { NotebookFacts } from './facts';
import type { Cell } from './notebook';
import { projectCellApprovals, syncProjectCells } from './projectCells';
import type { ProjectFile } from './projectFile';
import {
  projectFunctionApprovals,
  syncProjectFunctions
} from './projectFunctions';

/**
 * Brings one notebook's entries up to date and leaves all others alone.
 * `notebook` is its path from the project root, with forward slashes.
 */
export function syncProject(
  file: ProjectFile,
  notebook: string,
  cells: readonly Cell[],
  facts: NotebookFacts
): ProjectFile {
  const synced = syncProjectFunctions(file, notebook, cells, facts);
  return syncProjectCells(synced, notebook, cells, facts);
}

/** Sync first, if only in memory: an entry that is bound to no source counts for nothing. */
export function projectApprovals(
  file: ProjectFile,
  notebook: string
): Approvals {
  return {
    origin: 'project',
    cells: projectCellApprovals(file, notebook),
    functions: projectFunctionApprovals(file, notebook)
  };
}
