import { Dialog } from '@jupyterlab/apputils';
import { Widget } from '@lumino/widgets';
import type { Graph } from '../../core/facts/facts';
import { isRunnable, type Cell } from '../../core/notebook/notebook';
import { opaqueAnalyzer } from '../../core/facts/opaque';
import { graphOfRun, withNeeded } from '../../core/run/plan';
import { loadAnalyzer } from '../analyzer';
import type { NotebookRuns } from '../run/notebookRuns';
import { gist } from '../safety/excerpts';
import { element } from './dom';

const MOST_NAMES = 3;

/** For each of these cells, the names that the others take from it. */
function namesTaken(cells: Cell[], graph: Graph): Map<string, Set<string>> {
  const taken = new Map(cells.map(cell => [cell.key, new Set<string>()]));
  for (const cell of cells) {
    for (const { key, name } of graph.dependencies(cell.key)) {
      if (name !== null) {
        taken.get(key)?.add(name);
      }
    }
  }
  return taken;
}

/** Lists the cells that Run What This Cell Needs comes to. True if the person wants them run. */
export async function previewNeeded(
  { env, notebook, panel }: NotebookRuns,
  chosen: readonly string[],
  signal: AbortSignal
): Promise<boolean> {
  const { trans, settings } = env;
  const language =
    (await panel.sessionContext.session?.kernel?.spec)?.language ??
    panel.context.model.defaultKernelLanguage;
  const isPython = ['python', ''].includes(language.toLowerCase());
  const analyzer = isPython ? await loadAnalyzer() : opaqueAnalyzer;
  const cells = notebook.cells();
  const graph = await graphOfRun(analyzer, cells, settings.current.skipTags);
  const needed = withNeeded(cells, graph, chosen);
  const taken = namesTaken(needed, graph);
  const end = notebook.indexOf(chosen[0]);
  const above = cells.slice(0, end).filter(isRunnable).length;

  const role = (key: string): string => {
    const names = [...(taken.get(key) ?? [])];
    if (chosen.includes(key)) {
      return trans.__('this cell');
    }
    const more = names.length > MOST_NAMES ? ['…'] : [];
    return names.length
      ? trans.__('for %1', [...names.slice(0, MOST_NAMES), ...more].join(', '))
      : trans.__('may be needed');
  };
  const rows = needed.map(({ key, source }) =>
    element(
      'li',
      'nbwarden-Row',
      element('span', 'nbwarden-Row-number', `${notebook.indexOf(key) + 1}`),
      element('code', 'nbwarden-Row-text', gist(source, 100)),
      element('span', 'nbwarden-Row-detail', role(key))
    )
  );
  const summary =
    needed.length > 1
      ? trans._n(
          'Cell %2 needs the code cell above it.',
          'Cell %2 needs %3 of the %1 code cells above it.',
          above,
          end + 1,
          needed.length - 1
        )
      : trans.__('Cell %1 needs no other cell.', end + 1);
  const list = element('ol', 'nbwarden-List', ...rows);
  const dialog = new Dialog({
    title: trans.__('Run What This Cell Needs'),
    body: new Widget({
      node: element('div', 'nbwarden-Preview', element('p', '', summary), list)
    }),
    buttons: [
      Dialog.cancelButton(),
      Dialog.okButton({
        label: trans._n('Run %1 Cell', 'Run %1 Cells', needed.length)
      })
    ]
  });
  if (signal.aborted) {
    dialog.dispose();
    return false;
  }
  signal.addEventListener('abort', () => dialog.isDisposed || dialog.reject());
  return (await dialog.launch()).button.accept;
}
