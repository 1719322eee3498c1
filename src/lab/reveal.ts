import type { JupyterFrontEnd } from '@jupyterlab/application';
import { NotebookActions, type NotebookPanel } from '@jupyterlab/notebook';

/** Brings a notebook to the front, and selects and shows one of its cells. */
export async function revealCell(
  shell: JupyterFrontEnd.IShell,
  panel: NotebookPanel,
  index: number
): Promise<void> {
  await panel.revealed;
  const notebook = panel.content;
  if (panel.isDisposed || !(index in notebook.widgets)) {
    return;
  }
  shell.activateById(panel.id);
  notebook.deselectAll();
  notebook.activeCellIndex = index;
  NotebookActions.expandParent(notebook.widgets[index], notebook);
  // It rejects if the person scrolls elsewhere first.
  await notebook.scrollToItem(index, 'center').catch(() => undefined);
}
