// Keeps the blocks of an agent's runs in the approvals panel across a reload.
import type { Block } from '../../core/safety/policy';
import { hashCode } from '../../core/notebook/cacheLine';
import { asObject } from '../../core/util/json';
import type { INotebookRuns } from '../common/tokens';
import { NotebookStore } from '../run/store';
import type { NotebookSafety } from '../safety/notebookSafety';

/** Call it once the notebook has loaded. Cells are known by their source, as approvals know them. */
export function keepWaitingBlocks(
  { notebook }: INotebookRuns,
  safety: NotebookSafety
): void {
  const store = (): NotebookStore => new NotebookStore(notebook.path);
  const stored = asObject(store().agentBlocks);
  for (const cell of Object.keys(stored).length ? notebook.cells() : []) {
    const blocks = stored[hashCode(cell.source)];
    if (Array.isArray(blocks)) {
      safety.noteAgentBlocks(cell, blocks as Block[]);
    }
  }
  safety.agentBlocksChanged.connect(() => {
    const waiting = notebook
      .cells()
      .filter(cell => safety.agentBlocks(cell).length)
      .map(cell => [hashCode(cell.source), safety.agentBlocks(cell)]);
    store().agentBlocks = Object.fromEntries(waiting);
  });
}
