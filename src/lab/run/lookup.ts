// Finds or opens a notebook by its path.
import { PathExt } from '@jupyterlab/coreutils';
import { NotebookPanel } from '@jupyterlab/notebook';
import type { Contents } from '@jupyterlab/services';
import { InputError, messageOf } from '../../core/util/errors';
import type { Environment } from './environment';

/** The open notebook at this path, or without one the current notebook. */
export function findPanel(
  { tracker }: Environment,
  path?: string
): NotebookPanel | undefined {
  const fits = (panel: NotebookPanel): boolean =>
    path === undefined || panel.context.path === PathExt.normalize(path);
  const current = tracker.currentWidget;
  return current && fits(current) ? current : tracker.find(fits);
}

export function requirePanel(env: Environment, path?: string): NotebookPanel {
  const panel = findPanel(env, path);
  if (!panel) {
    throw new InputError(
      path === undefined
        ? env.trans.__('No notebook is open.')
        : env.trans.__('%1 is not open.', path)
    );
  }
  return panel;
}

export async function readNotebook(
  { app, trans }: Environment,
  path: string
): Promise<Contents.IModel> {
  const file = await app.serviceManager.contents
    .get(PathExt.normalize(path), { content: true })
    .catch(error => {
      const reason = messageOf(error);
      throw new InputError(trans.__('Cannot read %1: %2', path, reason));
    });
  if (file.type !== 'notebook') {
    throw new InputError(trans.__('%1 is not a notebook.', path));
  }
  return file;
}

/** Opens the notebook, behind the current tab, if it is not open. */
export async function openPanel(
  env: Environment,
  path?: string
): Promise<NotebookPanel> {
  const { documents } = env;
  if (path === undefined || findPanel(env, path) || !documents) {
    return requirePanel(env, path);
  }
  // A file that JupyterLab cannot load would get a dialog, and never be ready.
  const file = await readNotebook(env, path);
  const opened =
    findPanel(env, path) ??
    documents.open(file.path, 'Notebook', undefined, { activate: false });
  return opened instanceof NotebookPanel ? opened : requirePanel(env, path);
}
