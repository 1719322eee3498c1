// Keeps one notebook's entries in the project file up to date, and reads them.
import type { Approvals } from './approvals';
import type { NotebookFacts } from '../facts/facts';
import type { Cell } from '../notebook/notebook';
import {
  bindProjectCells,
  boundCells,
  projectCellApprovals,
  pruneProjectCells
} from './projectCells';
import type { ProjectFile } from './projectFile';
import {
  bindProjectFunctions,
  boundFunctions,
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
  return bindProject(
    pruneProjectCells(synced, notebook, cells),
    notebook,
    cells,
    facts
  );
}

/**
 * The part of a sync that takes nothing away, and so is safe on unsaved edits:
 * binds each entry that lacks a source or targets to the present ones.
 */
export function bindProject(
  file: ProjectFile,
  notebook: string,
  cells: readonly Cell[],
  facts: NotebookFacts
): ProjectFile {
  const bound = bindProjectFunctions(file, notebook, cells, facts);
  return bindProjectCells(bound, notebook, cells, facts);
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

/** Without the entries that a later sync would bind to whatever source it then finds. */
export function boundEntries(file: ProjectFile): ProjectFile {
  return boundCells(boundFunctions(file));
}
