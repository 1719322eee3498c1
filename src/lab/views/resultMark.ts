// The mark of a cell whose result is saved, was restored, or is worth saving.
import { Time } from '@jupyterlab/coreutils';
import { asksToSave, savesResults } from '../../core/notebook/cacheLine';
import type { Cell } from '../../core/notebook/notebook';
import { formatDuration } from '../../core/run/limits';
import { showRefusal } from '../common/refusal';
import type { NotebookRuns } from '../run/notebookRuns';
import type { Mark } from './markOf';
import type { Action } from './remedies';
import { capitalise } from './words';

export function resultMark(runs: NotebookRuns, cell: Cell): Mark | null {
  const { trans } = runs.env;
  const { key } = cell;
  const state = runs.results.of(cell);
  // Once the line or the switch is taken away, no run restores the cell.
  const isWanted =
    asksToSave(cell.source) ??
    (savesResults(runs.notebook.metadata()) || state?.restored);
  if (!state || !isWanted) {
    return null;
  }
  const mark = (title: string, text: string, ...actions: Action[]): Mark => ({
    shape: 'bar',
    kind: 'result',
    title,
    text,
    actions
  });
  const recompute = (label: string): Action => ({
    label,
    caption: trans.__('Run this cell, and save its new result'),
    perform: () => runs.runAlone(key, { refresh: true })
  });
  const took = formatDuration(state.computedSeconds ?? state.seconds);
  const ranAgain = state.notRestoredBecause
    ? trans.__('It ran again because %1.', state.notRestoredBecause)
    : '';
  if (state.isSaving) {
    return mark(trans.__('Saving…'), '');
  }
  if (state.computedAt) {
    const when = Time.format(state.computedAt);
    return mark(
      trans.__('Restored'),
      trans.__('Computed %1, in %2', when, took),
      recompute(trans.__('Recompute'))
    );
  }
  if (state.resultSaved) {
    const text = trans.__('Runs restore it, in place of taking %1.', took);
    return mark(trans.__('Result saved'), `${text} ${ranAgain}`.trim());
  }
  if (state.notSavedBecause) {
    const text = `${capitalise(state.notSavedBecause)}. ${ranAgain}`.trim();
    return mark(trans.__('Result not saved'), text);
  }
  return state.needsRun
    ? mark(
        trans.__('Result not saved yet'),
        trans.__('Its inputs or its result may have changed since it ran.'),
        recompute(trans.__('Run and Save'))
      )
    : null;
}

/** The note of a slow cell, with the offer to save its result. */
export function withSaveOffer(
  runs: NotebookRuns,
  cell: Cell,
  note: Mark | null
): Mark | null {
  const { env, results } = runs;
  if (!results.offersToSave(cell)) {
    return note;
  }
  const save: Action = {
    label: env.trans.__('Save This Result'),
    caption: env.trans.__(
      'Add #| cache: true, so that runs restore this result after a restart'
    ),
    perform: () => results.save(cell.key).catch(showRefusal)
  };
  const text = note?.text ?? formatDuration(results.of(cell)!.seconds);
  return { shape: 'note', kind: 'usage', text, actions: [save] };
}
