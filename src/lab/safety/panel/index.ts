// Adds the approvals panel to the sidebar.
import {
  ILayoutRestorer,
  type JupyterFrontEndPlugin
} from '@jupyterlab/application';
import { ICommandPalette } from '@jupyterlab/apputils';
import { INotebookTracker } from '@jupyterlab/notebook';
import { ITranslator, nullTranslator } from '@jupyterlab/translation';
import { Panel } from '@lumino/widgets';
import { wardenIcon } from '../../common/icons';
import { IRunRegistry } from '../../common/tokens';
import { ISafeMode } from '../tokens';
import type { PanelServices } from './approvalsView';

export const OPEN_PANEL = 'nbwarden:open-panel';

/** Fetches its content when it is first shown. */
class ApprovalsPanel extends Panel {
  constructor(private readonly _services: PanelServices) {
    super();
    this.id = 'nbwarden-panel';
    this.title.icon = wardenIcon;
    this.title.caption = _services.trans.__('Approvals');
    this.node.tabIndex = -1;
    this.node.setAttribute('role', 'region');
    this.node.setAttribute('aria-label', this.title.caption);
  }

  protected override onActivateRequest(): void {
    this.node.focus();
  }

  protected override onAfterShow(): void {
    void import('./approvalsView').then(({ ApprovalsView }) => {
      if (!this.widgets.length) {
        this.addWidget(new ApprovalsView(this._services));
      }
    });
  }
}

export const panelPlugin: JupyterFrontEndPlugin<void> = {
  id: 'nbwarden:panel',
  description: 'A side panel with the approvals of the current notebook.',
  autoStart: true,
  requires: [ISafeMode, IRunRegistry, INotebookTracker],
  optional: [ITranslator, ILayoutRestorer, ICommandPalette],
  activate(
    app,
    safeMode: ISafeMode,
    registry: IRunRegistry,
    tracker: INotebookTracker,
    translator: ITranslator | null,
    restorer: ILayoutRestorer | null,
    palette: ICommandPalette | null
  ) {
    const trans = (translator ?? nullTranslator).load('nbwarden');
    const panel = new ApprovalsPanel({
      app,
      tracker,
      registry,
      safeMode,
      trans
    });
    app.shell.add(panel, 'right', { rank: 500, type: 'Approvals' });
    restorer?.add(panel, panel.id);
    app.commands.addCommand(OPEN_PANEL, {
      label: trans.__('Show Approvals'),
      describedBy: { args: { type: 'object', properties: {} } },
      execute: () => app.shell.activateById(panel.id)
    });
    palette?.addItem({ command: OPEN_PANEL, category: 'nbwarden' });
  }
};
