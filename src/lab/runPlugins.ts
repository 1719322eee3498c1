// The plugins for runs: commands, toolbar, marks and the token.
import {
  ILabShell,
  ILabStatus,
  type JupyterFrontEndPlugin
} from '@jupyterlab/application';
import {
  ICommandPalette,
  ISessionContextDialogs,
  IToolbarWidgetRegistry
} from '@jupyterlab/apputils';
import { IDocumentManager } from '@jupyterlab/docmanager';
import {
  INotebookTools,
  INotebookTracker,
  type NotebookPanel
} from '@jupyterlab/notebook';
import { ITableOfContentsTracker } from '@jupyterlab/toc';
import { ITranslator, nullTranslator } from '@jupyterlab/translation';
import { INbwarden } from '../api/tokens';
import { Command } from './common/commandIds';
import { addOptionCommands } from './commands/optionCommands';
import { addProgramCommands } from './commands/programCommands';
import { addResultCommands } from './commands/resultCommands';
import { addRunCommands } from './commands/runCommands';
import { Targets } from './commands/targets';
import { Nbwarden } from './run/api';
import { RunRegistry } from './run/registry';
import { ISafeMode } from './safety/tokens';
import { ILiveSettings } from './common/settings';
import { IRunRegistry } from './common/tokens';
import { ChangedButton } from './stale/changedButton';
import { StaleMarks } from './stale/staleMarks';
import { StaleModel } from './stale/staleModel';
import { CellMarks } from './views/cellMarks';
import { addNotificationCommand, notifyOfQuestions } from './views/desktop';
import { CellOptionsTool } from './views/inspector';
import { showNotices } from './views/notice';
import { ProgressView } from './views/progress';
import { RunButton } from './views/toolbar';

const registryPlugin: JupyterFrontEndPlugin<IRunRegistry> = {
  id: 'nbwarden:runs',
  description: 'Keeps the runs of each open notebook, and marks its cells.',
  autoStart: true,
  provides: IRunRegistry,
  requires: [INotebookTracker, ILiveSettings, ISafeMode],
  optional: [ITranslator, ILabShell, IDocumentManager, ISessionContextDialogs],
  activate(
    app,
    tracker: INotebookTracker,
    settings: ILiveSettings,
    safeMode: ISafeMode,
    translator: ITranslator | null,
    labShell: ILabShell | null,
    documents: IDocumentManager | null,
    sessionDialogs: ISessionContextDialogs | null
  ) {
    const registry = new RunRegistry({
      app,
      tracker,
      settings,
      safeMode,
      sessionDialogs,
      documents: labShell && documents,
      trans: (translator ?? nullTranslator).load('nbwarden')
    });
    registry.added.connect((_, runs) => {
      showNotices(runs);
      notifyOfQuestions(runs);
    });
    const decorate = (panel: NotebookPanel): void => {
      const runs = registry.forPanel(panel);
      const marks = new CellMarks(runs, panel);
      new StaleMarks(StaleModel.of(runs), panel, () => marks.showNumbers());
    };
    tracker.forEach(decorate);
    tracker.widgetAdded.connect((_, panel) => decorate(panel));
    return registry;
  }
};

const apiPlugin: JupyterFrontEndPlugin<INbwarden> = {
  id: 'nbwarden:api',
  description: 'Lets other extensions start and follow runs.',
  autoStart: true,
  provides: INbwarden,
  requires: [IRunRegistry],
  activate: (_, registry: RunRegistry) => new Nbwarden(registry)
};

const busyPlugin: JupyterFrontEndPlugin<void> = {
  id: 'nbwarden:busy',
  description: 'Shows the browser tab as busy for the whole of a run.',
  autoStart: true,
  requires: [INbwarden],
  optional: [ILabStatus],
  activate(_, api: INbwarden, status: ILabStatus | null) {
    // Else the tab's icon would be replaced twice for each cell.
    api.runStarted.connect((_, run) => {
      const busy = status?.setBusy();
      void run.done.finally(() => busy?.dispose());
    });
  }
};

const FOR_PROGRAMS: string[] = [
  Command.runTag,
  Command.getRun,
  Command.listChapters,
  Command.listStale,
  Command.executeCode
];

const commandsPlugin: JupyterFrontEndPlugin<void> = {
  id: 'nbwarden:commands',
  description: "Adds nbwarden's run commands.",
  autoStart: true,
  requires: [IRunRegistry, INbwarden],
  optional: [ITableOfContentsTracker, ICommandPalette],
  activate(
    _,
    registry: RunRegistry,
    api: INbwarden,
    contents: ITableOfContentsTracker | null,
    palette: ICommandPalette | null
  ) {
    const targets = new Targets(registry, contents);
    addRunCommands(registry, targets);
    addOptionCommands(registry.env, targets);
    addResultCommands(registry.env, targets);
    addNotificationCommand(registry.env);
    addProgramCommands(registry.env, api);
    Object.values(Command)
      .filter(command => !FOR_PROGRAMS.includes(command))
      .forEach(command => palette?.addItem({ command, category: 'nbwarden' }));
  }
};

const toolbarPlugin: JupyterFrontEndPlugin<void> = {
  id: 'nbwarden:toolbar',
  description: 'Adds the run button and the progress to the notebook toolbar.',
  autoStart: true,
  requires: [IRunRegistry, IToolbarWidgetRegistry],
  activate(_, registry: RunRegistry, toolbars: IToolbarWidgetRegistry) {
    toolbars.addFactory<NotebookPanel>(
      'Notebook',
      'nbwarden-changed',
      panel => new ChangedButton(StaleModel.of(registry.forPanel(panel)))
    );
    toolbars.addFactory<NotebookPanel>(
      'Notebook',
      'nbwarden-run',
      panel => new RunButton(registry.forPanel(panel), panel)
    );
    toolbars.addFactory<NotebookPanel>(
      'Notebook',
      'nbwarden-progress',
      panel => new ProgressView(registry.forPanel(panel))
    );
  }
};

const inspectorPlugin: JupyterFrontEndPlugin<void> = {
  id: 'nbwarden:inspector',
  description: "Adds a cell's skip mark and limit to the property inspector.",
  autoStart: true,
  requires: [IRunRegistry],
  optional: [INotebookTools],
  activate(app, registry: RunRegistry, tools: INotebookTools | null) {
    const section = 'nbwarden';
    const label = registry.env.trans.__('Run Options');
    // By then the common tools are there, and this goes below them.
    void app.restored.then(() => {
      tools?.addSection({ sectionName: section, label });
      tools?.addItem({ section, tool: new CellOptionsTool(registry) });
    });
  }
};

export const runPlugins: JupyterFrontEndPlugin<unknown>[] = [
  registryPlugin,
  apiPlugin,
  busyPlugin,
  commandsPlugin,
  toolbarPlugin,
  inspectorPlugin
];
