// The dialogs that list the cells which a cell or a chapter needs.
import { Dialog, showDialog } from '@jupyterlab/apputils';
import { Widget } from '@lumino/widgets';
import { findChapter } from '../../core/notebook/chapters';
import { isRunnable } from '../../core/notebook/notebook';
import { opaqueAnalyzer } from '../../core/facts/opaque';
import { graphOfRun, needsAmong, plan, withNeeded } from '../../core/run/plan';
import { loadAnalyzer } from '../common/analyzer';
import type { NotebookRuns } from './notebookRuns';
import { gist } from '../safety/excerpts';
import { element } from '../common/dom';

const MOST_NAMES = 3;

/** The chosen cells with all that they need, and a row for each. */
async function findNeeded(
  { env: { trans, settings }, notebook, panel }: NotebookRuns,
  chosen: readonly string[]
): Promise<{ key: string; row: HTMLElement }[]> {
  const language =
    (await panel.sessionContext.session?.kernel?.spec)?.language ??
    panel.context.model.defaultKernelLanguage;
  const isPython = ['python', ''].includes(language.toLowerCase());
  const analyzer = isPython ? await loadAnalyzer() : opaqueAnalyzer;
  const cells = notebook.cells();
  const graph = await graphOfRun(analyzer, cells, settings.current.skipTags);
  const needed = withNeeded(cells, graph, chosen);
  const taken = needsAmong(needed, graph);
  const own = new Set(chosen);

  const role = (key: string): string => {
    const names = [
      ...new Set(taken.get(key)?.flatMap(({ name }) => name ?? []))
    ];
    if (own.has(key)) {
      return trans.__('this cell');
    }
    const more = names.length > MOST_NAMES ? ['…'] : [];
    return names.length
      ? trans.__('for %1', [...names.slice(0, MOST_NAMES), ...more].join(', '))
      : trans.__('may be needed');
  };
  return needed.map(({ key, source }) => ({
    key,
    row: element(
      'li',
      'nbwarden-Row',
      element('span', 'nbwarden-Row-number', `${notebook.indexOf(key) + 1}`),
      element('code', 'nbwarden-Row-text', gist(source, 100)),
      element('span', 'nbwarden-Row-detail', role(key))
    )
  }));
}

function listing(summary: string, cells: { row: HTMLElement }[]): Widget {
  const list = element('ol', 'nbwarden-List', ...cells.map(({ row }) => row));
  return new Widget({
    node: element('div', 'nbwarden-Preview', element('p', '', summary), list)
  });
}

/** Lists the cells that Run What This Cell Needs comes to. True if the person wants them run. */
export async function previewNeeded(
  runs: NotebookRuns,
  chosen: readonly string[],
  signal: AbortSignal
): Promise<boolean> {
  const {
    notebook,
    env: { trans }
  } = runs;
  const needed = await findNeeded(runs, chosen);
  const end = notebook.indexOf(chosen[0]);
  const above = notebook.cells().slice(0, end).filter(isRunnable).length;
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
  const dialog = new Dialog({
    title: trans.__('Run What This Cell Needs'),
    body: listing(summary, needed),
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

/**
 * Whether a chapter runs with the cells above it that it needs. The person is
 * asked only if the kernel has not run one of those. Null if they cancel.
 */
export async function offerNeeded(
  runs: NotebookRuns,
  chapter: string
): Promise<boolean | null> {
  const {
    notebook,
    history,
    env: { trans }
  } = runs;
  const { ref } = findChapter(notebook.withLiveIds(), chapter);
  const own = new Set(
    plan(notebook.cells(), {
      kind: 'chapter',
      chapter: ref,
      withNeeded: false
    }).map(cell => cell.key)
  );
  const above = (await findNeeded(runs, [...own])).filter(
    ({ key }) => !own.has(key)
  );
  const missing = above.filter(({ key }) => !history.memory.record.latest(key));
  if (!missing.length) {
    return false;
  }
  const summary = trans._n(
    'This chapter needs a cell above it, which has not run on this kernel.',
    'This chapter needs %1 cells above it, and not all have run on this kernel.',
    above.length
  );
  const { button } = await showDialog({
    title: trans.__('Run Only This Chapter'),
    body: listing(summary, above),
    buttons: [
      Dialog.cancelButton(),
      Dialog.createButton({
        label: trans.__('Run the Chapter Alone'),
        className: 'nbwarden-secondary',
        actions: ['alone']
      }),
      Dialog.okButton({
        label: trans._n(
          'Run That Cell First',
          'Run Those Cells First',
          above.length
        )
      })
    ]
  });
  return button.accept ? !button.actions.includes('alone') : null;
}
