// Keeps a notebook that has no unsaved work the same as its file. jupyter-collaboration does that itself.
import type { NotebookPanel } from '@jupyterlab/notebook';
import type { INotebookRuns } from '../common/tokens';
import type { WardenServer } from '../safety/server';

type Context = NotebookPanel['context'];

const isClean = ({ model, isDisposed }: Context): boolean =>
  !isDisposed && !model.collaborative && !model.dirty;

/** Takes in what another tab saved, or an agent wrote while this page was cut off. */
export async function reloadIfBehind(
  runs: INotebookRuns,
  server: WardenServer
): Promise<void> {
  const { context } = runs.panel;
  const mayReload = (): boolean =>
    isClean(context) &&
    !runs.run &&
    runs.notebook
      .cells()
      .every(
        ({ key }) => runs.notebook.codeModel(key)?.executionState !== 'running'
      );
  const loaded = context.contentsModel?.hash;
  if (!loaded || !mayReload()) {
    return;
  }
  const saved = await server.hashOf(context.path);
  if (
    saved &&
    saved !== loaded &&
    context.contentsModel?.hash === loaded &&
    mayReload()
  ) {
    await context.revert();
  }
}

/** Makes a change, and saves it unless that would save a person's work unasked. */
export async function savingIfClean(
  context: Context,
  change: () => void
): Promise<void> {
  const { model } = context;
  const wasClean = isClean(context);
  change();
  if (!wasClean || !model.dirty) {
    return;
  }
  // Older versions of JupyterLab mark it as saved, whatever was typed meanwhile.
  let isOvertaken = false;
  const overtake = (): void => void (isOvertaken = true);
  model.contentChanged.connect(overtake);
  // The change stands even if the save fails, of which JupyterLab tells the person.
  await context.save().catch(console.warn);
  model.contentChanged.disconnect(overtake);
  if (isOvertaken && !context.isDisposed) {
    model.dirty = true;
  }
}
