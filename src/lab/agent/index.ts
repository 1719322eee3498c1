// Lets an agent work in the notebooks that this page has open.
import type { JupyterFrontEndPlugin } from '@jupyterlab/application';
import { INotebookTracker, type NotebookPanel } from '@jupyterlab/notebook';
import { IRunRegistry } from '../common/tokens';
import { ISafeMode } from '../safety/tokens';
import { AgentChannel } from './channel';
import { SharedNotebook } from './sharedNotebook';

export const agentPlugin: JupyterFrontEndPlugin<void> = {
  id: 'nbwarden:agent',
  description: "Shows an agent's edits and outputs in the open notebook.",
  autoStart: true,
  requires: [IRunRegistry, ISafeMode, INotebookTracker],
  activate(
    app,
    registry: IRunRegistry,
    safeMode: ISafeMode,
    tracker: INotebookTracker
  ) {
    if (!safeMode.server.isEnabled) {
      return;
    }
    const channel = new AgentChannel(app.serviceManager.serverSettings);
    const known = new WeakSet<object>();
    const share = (panel: NotebookPanel): void => {
      if (!known.has(panel.context)) {
        known.add(panel.context);
        const runs = registry.forPanel(panel);
        channel.add(new SharedNotebook(runs, safeMode, app));
      }
    };
    tracker.forEach(share);
    tracker.widgetAdded.connect((_, panel) => share(panel));
  }
};
