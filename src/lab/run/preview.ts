// The dialogs that list the cells which a cell or a chapter needs, or Run Changed runs.
import { Dialog, showDialog } from '@jupyterlab/apputils';
import { Widget } from '@lumino/widgets';
import { savesResults } from '../../core/notebook/cacheLine';
import { findChapter } from '../../core/notebook/chapters';
import { isRunnable } from '../../core/notebook/notebook';
import { recordedDuration } from '../../core/notebook/timings';
import { formatDuration } from '../../core/run/limits';
import { graphOfRun, needsAmong, plan, withNeeded } from '../../core/run/plan';
import { withSavedResult } from '../../core/run/savedResults';
import { describeCause } from '../../core/stale/wording';
import { systemClock } from '../../core/util/clock';
import { askStore } from '../../kernel/results';
import type { NotebookRuns } from './notebookRuns';
import { planChanged, subjectOf } from './notebookWithLog';
import { gist } from '../safety/excerpts';
import { element } from '../common/dom';

/** A cell that took this long is worth a look before it runs again. */
const SLOW_SECONDS = 1;
/** Another client may keep the kernel from listing its store. */
const PATIENCE_SECONDS = 10;

function rowOf(
  { notebook }: NotebookRuns,
  key: string,
  ...details: HTMLElement[]
): HTMLElement {
  return element(
    'li',
    'nbwarden-Row',
    element('span', 'nbwarden-Row-number', `${notebook.indexOf(key) + 1}`),
    element(
      'code',
      'nbwarden-Row-text',
      gist(notebook.cell(key)?.source ?? '', 100)
    ),
    ...details
  );
}

function detail(text: string): HTMLElement {
  const node = element('span', 'nbwarden-Row-detail', text);
  node.title = text;
  return node;
}

/** Gives the note for a cell that may be restored. A busy kernel is not waited for. */
async function savedNotes(
  runs: NotebookRuns,
  keys: readonly string[]
): Promise<(key: string) => HTMLElement[]> {
  const { notebook, env } = runs;
  const kernel = runs.panel.sessionContext.session?.kernel;
  const saved = await withSavedResult(
    keys.flatMap(key => notebook.cell(key) ?? []),
    savesResults(notebook.metadata()),
    async query =>
      kernel && !notebook.cells().some(({ key }) => runs.isSent(key))
        ? Promise.race([
            askStore(kernel, systemClock, query).catch(() => null),
            new Promise<null>(done =>
              systemClock.after(PATIENCE_SECONDS, () => done(null))
            )
          ])
        : null
  );
  return key => {
    const note = element('span', 'nbwarden-Row-time', env.trans.__('saved'));
    note.title = env.trans.__(
      'It is restored, if its inputs are as when it was saved'
    );
    return saved.has(key) ? [note] : [];
  };
}

/** The chosen cells with all that they need, and a row for each. */
async function findNeeded(
  runs: NotebookRuns,
  chosen: readonly string[]
): Promise<{ key: string; row: HTMLElement }[]> {
  const { trans } = runs.env;
  const { analyzer, cells, skipTags } = await subjectOf(runs);
  const seeing = analyzer.findModules
    ? await runs.safety().analyzer()
    : analyzer;
  const graph = await graphOfRun(seeing, cells, skipTags);
  const needed = withNeeded(cells, graph, chosen);
  const taken = needsAmong(needed, graph);
  const own = new Set(chosen);

  const role = (key: string): string => {
    const names = [
      ...new Set(taken.get(key)?.flatMap(({ name }) => name ?? []))
    ];
    return own.has(key)
      ? trans.__('this cell')
      : describeCause(trans, { kind: 'needed', names });
  };
  return needed.map(({ key }) => ({
    key,
    row: rowOf(runs, key, detail(role(key)))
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
 * asked only if the kernel has not run one of those. Null if they cancel,
 * and undefined if they were not asked.
 */
export async function offerNeeded(
  runs: NotebookRuns,
  chapter: string
): Promise<boolean | null | undefined> {
  const {
    notebook,
    lastRuns,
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
  const missing = above.filter(
    ({ key }) => !lastRuns.runState.executionLog.latest(key)
  );
  if (!missing.length) {
    return undefined;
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

/**
 * Lists the cells that Run Changed comes to, slow ones first. Unless `always`,
 * it does so only if there is a slow one. True if the run is to go ahead.
 */
export async function previewChanged(
  runs: NotebookRuns,
  target: string | undefined,
  always: boolean,
  withRemote: boolean
): Promise<boolean> {
  const {
    notebook,
    lastRuns,
    env: { trans }
  } = runs;
  await runs.logSync.sync();
  const targets = target === undefined ? undefined : [target];
  const { cells } = await planChanged(runs, targets, withRemote);
  const durationOf = runs.store.durations();
  // A cell that reads a server is taken only to read it again.
  const saved = await savedNotes(
    runs,
    cells.flatMap(({ key, cause }) => (cause.kind === 'remote' ? [] : key))
  );
  const planned = cells.map(({ key, cause }) => {
    const cell = notebook.cell(key);
    // An edited cell most likely takes as long as it did before.
    const seconds =
      (cell && durationOf(cell.source)) ??
      durationOf(lastRuns.runState.executionLog.latest(key)?.source ?? '') ??
      (cell && recordedDuration(cell)) ??
      0;
    const isSlow = seconds >= SLOW_SECONDS;
    const took = trans.__('took %1', formatDuration(seconds));
    const time = isSlow ? [element('span', 'nbwarden-Row-time', took)] : [];
    const notes = saved(key);
    const why = detail(describeCause(trans, cause));
    const row = rowOf(runs, key, ...time, ...notes, why);
    return { row, weight: isSlow ? seconds : 0, isSaved: notes.length > 0 };
  });
  const slow = planned.filter(({ weight }) => weight > 0).length;
  const saving = planned.filter(({ isSaved }) => isSaved).length;
  if (!planned.length || !(always || slow)) {
    return true;
  }
  const summary = [
    trans._n(
      '%1 cell must run.',
      '%1 cells must run, in the order of the notebook.',
      planned.length
    ),
    slow > 0 &&
      planned.length > 1 &&
      trans._n(
        'The slow one is listed first.',
        'The slow ones are listed first.',
        slow
      ),
    saving > 0 &&
      trans._n(
        'The saved one is restored, if its inputs are as when it was saved.',
        'The saved ones are restored, if their inputs are as when they were saved.',
        saving
      )
  ];
  const { button } = await showDialog({
    title: trans.__('Run Changed'),
    body: listing(
      summary.filter(Boolean).join(' '),
      planned.sort((a, b) => b.weight - a.weight)
    ),
    buttons: [
      Dialog.cancelButton(),
      Dialog.okButton({
        label: trans._n('Run %1 Cell', 'Run %1 Cells', planned.length)
      })
    ]
  });
  return button.accept;
}
