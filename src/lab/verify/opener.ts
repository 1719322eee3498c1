// Opens a notebook at the cell that decided its report.
import type { JupyterFrontEnd } from '@jupyterlab/application';
import { URLExt } from '@jupyterlab/coreutils';
import { NotebookPanel, type INotebookTracker } from '@jupyterlab/notebook';
import { decisiveCell, type NotebookReport } from '../../core/run/report';
import { revealCell } from '../common/reveal';

/** Shows a report's notebook, at the cell that decided it. */
export type Opener = (report: NotebookReport) => Promise<void>;

/** Counts from 1. JupyterLab's own `#cell-id=` is no use for a file without ids. */
const CELL_PARAMETER = 'nbwarden-cell';

async function revealFailure(
  { shell }: JupyterFrontEnd,
  panel: NotebookPanel,
  report: NotebookReport
): Promise<void> {
  const cell = decisiveCell(report);
  if (cell) {
    await panel.context.ready;
    // The open notebook may have been edited since it was saved.
    const ids = panel.content.widgets.map(widget => widget.model.id);
    const moved = ids[cell.index] === cell.id ? -1 : ids.indexOf(cell.id ?? '');
    await revealCell(shell, panel, moved < 0 ? cell.index : moved);
  }
}

export function inThisPage(app: JupyterFrontEnd): Opener {
  return async report => {
    const panel = await app.commands.execute('docmanager:open', {
      path: report.path,
      factory: 'Notebook'
    });
    if (panel instanceof NotebookPanel) {
      await revealFailure(app, panel, report);
    }
  };
}

/** Notebook 7 has a page for each notebook, and that page's address names the cell. */
export function inOwnPage(
  app: JupyterFrontEnd,
  tracker: INotebookTracker
): Opener {
  const linked = new URLSearchParams(location.search).get(CELL_PARAMETER);
  if (linked) {
    tracker.widgetAdded.connect(function reveal(_, panel) {
      tracker.widgetAdded.disconnect(reveal);
      void app.restored.then(() =>
        revealCell(app.shell, panel, Number(linked) - 1)
      );
    });
  }
  return async report => {
    const panel = tracker.find(({ context }) => context.path === report.path);
    if (panel) {
      return revealFailure(app, panel, report);
    }
    const { baseUrl } = app.serviceManager.serverSettings;
    const cell = decisiveCell(report);
    window.open(
      URLExt.join(baseUrl, 'notebooks', URLExt.encodeParts(report.path)) +
        (cell ? `?${CELL_PARAMETER}=${cell.index + 1}` : '')
    );
  };
}
