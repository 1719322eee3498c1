// The plugin behind Verify Notebooks: its command, and a view for each folder.
import { ILabShell, type JupyterFrontEndPlugin } from '@jupyterlab/application';
import { ICommandPalette } from '@jupyterlab/apputils';
import { PathExt } from '@jupyterlab/coreutils';
import { IFileBrowserFactory } from '@jupyterlab/filebrowser';
import { INotebookTracker, type NotebookPanel } from '@jupyterlab/notebook';
import { ITranslator, nullTranslator } from '@jupyterlab/translation';
import { InputError } from '../../core/util/errors';
import { checkArguments, type Properties } from '../commands/arguments';
import { wardenIcon } from '../common/icons';
import { ISafeMode } from '../safety/tokens';
import { inOwnPage, inThisPage } from './opener';
import type { VerifyView } from './verifyView';

const COMMAND = 'nbwarden:verify-folder';

const ARGUMENTS = {
  path: {
    type: 'string',
    description:
      "The folder's path on the server. By default, the one that the file browser shows; in Notebook 7, that of the open document."
  },
  from: {
    type: 'string',
    enum: ['folder'],
    description: 'Set by the context menu, to act on the clicked folder.'
  }
} satisfies Properties;

export const verifyPlugin: JupyterFrontEndPlugin<void> = {
  id: 'nbwarden:verify',
  description: 'Runs every notebook in a folder on fresh kernels.',
  autoStart: true,
  requires: [ISafeMode, INotebookTracker],
  optional: [ILabShell, IFileBrowserFactory, ITranslator, ICommandPalette],
  activate(
    app,
    safeMode: ISafeMode,
    tracker: INotebookTracker,
    labShell: ILabShell | null,
    browsers: IFileBrowserFactory | null,
    translator: ITranslator | null,
    palette: ICommandPalette | null
  ) {
    const trans = (translator ?? nullTranslator).load('nbwarden');
    const opener = labShell ? inThisPage(app) : inOwnPage(app, tracker);
    const views = new Map<string, VerifyView>();

    function browsedFolder(clicked: boolean): string {
      const browser = browsers?.tracker.currentWidget;
      const node = app.contextMenuHitTest(({ dataset }) => 'isdir' in dataset);
      const name = clicked
        ? node?.querySelector('.jp-DirListing-itemText')?.textContent
        : undefined;
      const item = [...(browser?.selectedItems() ?? [])].find(
        each => each.name === name
      );
      return item?.path ?? browser?.model.path ?? '';
    }

    /** Notebook 7 shows a file browser on one page only; elsewhere it has one out of sight, at the root. */
    function currentFolder(clicked: boolean): string {
      if (labShell || browsers?.tracker.currentWidget?.isAttached) {
        return browsedFolder(clicked);
      }
      const { context } = (app.shell.currentWidget ??
        {}) as Partial<NotebookPanel>;
      if (!context) {
        throw new InputError(
          trans.__(
            'This page has no folder. Verify from a notebook or from the file browser.'
          )
        );
      }
      return PathExt.dirname(context.path);
    }

    async function viewOf(folder: string): Promise<VerifyView> {
      const { VerifyView } = await import('./verifyView');
      if (!views.has(folder)) {
        const view = new VerifyView(
          folder,
          app.serviceManager,
          opener,
          safeMode,
          trans
        );
        views.set(folder, view);
        view.disposed.connect(() => views.delete(folder));
        app.shell.add(view, 'main');
        // Notebook 7's main area holds one widget only.
        if (!view.parent) {
          view.endsWhenHidden = true;
          app.shell.add(view, 'right');
        }
      }
      return views.get(folder)!;
    }

    app.commands.addCommand(COMMAND, {
      label: ({ from }) =>
        from === 'folder'
          ? trans.__('Verify Notebooks')
          : trans.__('Verify Notebooks in Current Folder'),
      caption: trans.__('Run each notebook on a fresh kernel, and change none'),
      icon: ({ from }) =>
        from === 'folder'
          ? wardenIcon.bindprops({ stylesheet: 'menuItem' })
          : undefined,
      describedBy: { args: { type: 'object', properties: ARGUMENTS } },
      async execute(args) {
        const { path, from } = checkArguments(args, ARGUMENTS, []);
        const view = await viewOf(
          path === undefined
            ? currentFolder(from !== undefined)
            : app.serviceManager.contents
                .normalize(path)
                .replace(/^\.$|\/+$/, '')
        );
        app.shell.activateById(view.id);
        return view.verify();
      }
    });
    palette?.addItem({ command: COMMAND, category: 'nbwarden' });
  }
};
