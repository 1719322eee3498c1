// Takes the person to a cell, also in a notebook that is still being drawn.
import type { JupyterFrontEnd } from '@jupyterlab/application';
import type { Cell } from '@jupyterlab/cells';
import {
  NotebookActions,
  type Notebook,
  type NotebookPanel
} from '@jupyterlab/notebook';

/** With these, the person takes over. */
const GESTURES = ['wheel', 'pointerdown', 'keydown'];
const CHECK_MS = 50;
/** The layout counts as settled once a cell has stayed put for this many checks. */
const STILL_CHECKS = 10;

/** One that is taller than half the view need only show that much of its top. */
function isInView(notebook: Notebook, cell: Cell): boolean {
  const view = notebook.node.getBoundingClientRect();
  const { top, height } = cell.node.getBoundingClientRect();
  return (
    height > 0 &&
    top >= view.top - 1 &&
    top + Math.min(height, view.height / 2) <= view.bottom
  );
}

/** Whether cells that decide its place have yet to be drawn. Full windowing draws only those in view. */
function isDrawing(notebook: Notebook, cell: Cell): boolean {
  const cells =
    notebook.notebookConfig.windowingMode === 'full'
      ? [cell]
      : notebook.widgets.slice(0, notebook.activeCellIndex + 1);
  return cells.some(each => each.isPlaceholder());
}

/**
 * A notebook that has just opened collapses its headings once it has parsed
 * them, and draws its cells in idle time. Both undo a single scroll.
 */
async function keepInView(notebook: Notebook, cell: Cell): Promise<void> {
  const gesture = new AbortController();
  for (const type of GESTURES) {
    const options = { capture: true, passive: true, signal: gesture.signal };
    document.addEventListener(type, () => gesture.abort(), options);
  }
  const isWanted = (): boolean =>
    !gesture.signal.aborted &&
    !notebook.isDisposed &&
    notebook.activeCell === cell;
  let lastTop = NaN;
  for (let still = 0; still < STILL_CHECKS && isWanted(); still++) {
    NotebookActions.expandParent(cell, notebook);
    const { top, height } = cell.node.getBoundingClientRect();
    if (notebook.isVisible) {
      if (!isInView(notebook, cell)) {
        const align = height > notebook.node.clientHeight ? 'start' : 'center';
        // It rejects if another scroll overtakes it.
        notebook
          .scrollToItem(notebook.activeCellIndex, align)
          .catch(() => undefined);
      }
      if (top !== lastTop || isDrawing(notebook, cell)) {
        still = 0;
      }
    }
    lastTop = top;
    await new Promise(resolve => setTimeout(resolve, CHECK_MS));
  }
  gesture.abort();
}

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
  if (notebook.notebookConfig.windowingMode !== 'full') {
    // Else it is drawn after all the cells above it, which takes long on a busy machine.
    notebook.renderCellOutputs(index);
  }
  void keepInView(notebook, notebook.widgets[index]);
}
