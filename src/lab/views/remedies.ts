// The buttons on marks and notices.
import { fingerprintOf } from '../../core/run/fingerprint';
import { formatSeconds } from '../../core/run/limits';
import type { Cell } from '../../core/notebook/notebook';
import type { CellReport } from '../../core/run/report';
import { CELL_STATUSES } from '../../core/run/statuses';
import { revealCell } from '../common/reveal';
import type { Offer } from '../recovery/loggedOutput';
import {
  hasTimeoutLine,
  limitInForce,
  rewriteCellLimit
} from '../run/cellOptions';
import type { NotebookRuns } from '../run/notebookRuns';
import { askNumber } from './numberDialog';
import { showRefusal } from '../common/refusal';

/** A button on a cell's mark or on a notice. */
export interface Action {
  readonly label: string;
  readonly caption?: string;
  /** Whether each of several quick clicks counts. */
  readonly repeats?: boolean;
  /** It loses something, so it is never the first choice. */
  readonly isRisky?: boolean;
  perform(): unknown;
}

const RAISE_FACTOR = 10;

export function goTo(runs: NotebookRuns, key: string): Action {
  const { env, notebook } = runs;
  return {
    label: env.trans.__('Go to Cell %1', notebook.indexOf(key) + 1),
    perform: () => revealCell(env.app.shell, runs.panel, notebook.indexOf(key))
  };
}

export function retry(runs: NotebookRuns, key: string): Action {
  const { trans } = runs.env;
  return {
    label: trans.__('Retry'),
    caption: trans.__('Run this cell again, under its present limit'),
    perform: () => runs.retry(key)
  };
}

export function raiseLimit(runs: NotebookRuns, cell: Cell): Action {
  const { trans } = runs.env;
  return {
    label: trans.__('Raise Limit'),
    caption: trans.__('Give this cell a limit of its own, and run it again'),
    async perform() {
      const tooShort =
        fingerprintOf(cell)?.seconds ?? limitInForce(runs, cell).seconds ?? 0;
      const answer = await askNumber({
        kind: 'seconds',
        required: true,
        title: trans.__('Raise Limit'),
        label: trans.__('Seconds for this cell'),
        hint: [
          trans.__(
            'It needs more than %1. 0 means no limit.',
            formatSeconds(tooShort)
          ),
          hasTimeoutLine(cell)
            ? trans.__("The limit is written in the cell's #| timeout line.")
            : trans.__('The limit is saved in the cell.'),
          runs.run && trans.__('The cell runs when the present run has ended.')
        ]
          .filter(Boolean)
          .join(' '),
        accept: trans.__('Save and Run'),
        value: Math.ceil(tooShort * RAISE_FACTOR)
      });
      if (answer?.value === undefined || !runs.notebook.model(cell.key)) {
        return;
      }
      rewriteCellLimit(runs, cell.key, answer.value);
      const { run } = runs;
      if (run?.progress.current !== cell.key) {
        return runs.retry(cell.key);
      }
      // Its turn came while the dialog was open.
      return answer.value > 0
        ? run.extend(Math.max(0, answer.value - (run.progress.limit ?? 0)))
        : run.removeLimit();
    }
  };
}

/** Nothing, if no approval would help. */
export function allow(
  runs: NotebookRuns,
  key: string,
  { blocks = [] }: CellReport
): Action[] {
  const { trans } = runs.env;
  const action = {
    label: trans.__('Review and Allow'),
    caption: trans.__('See what was stopped, allow it and run again from here'),
    perform: () => runs.allow(key)
  };
  return blocks.some(block => block.grantable) ? [action] : [];
}

/** Nothing, if Resume would be refused or end at once where the run did. */
export function resume(runs: NotebookRuns): Action[] {
  const { trans } = runs.env;
  const key = runs.run ? undefined : runs.lastRuns.resumesAt;
  const status = runs.outcomes.get(key ?? '')?.status ?? 'not-run';
  const action = {
    label: trans.__('Resume'),
    caption: trans.__('Go on from the cell where the run ended'),
    perform: () => runs.attempt({ choice: { kind: 'resume' } })
  };
  return key === undefined || !CELL_STATUSES[status].resumable ? [] : [action];
}

export function restore(runs: NotebookRuns, key: string): Action[] {
  const { trans } = runs.env;
  const action = {
    label: trans.__('Restore Earlier Output'),
    caption: trans.__('Bring back what the cell showed before it failed'),
    perform: () => runs.restoreEarlier(key)
  };
  return runs.earlier.canRestore(key) ? [action] : [];
}

export function answersTo(
  { env: { trans }, recovery }: NotebookRuns,
  offer: Offer
): Action[] {
  return [
    {
      label:
        offer.cause === 'source'
          ? trans.__('Restore Code and Output')
          : trans.__('Restore Output'),
      caption: trans.__('Put it in this cell, in place of what is there'),
      perform: () => recovery?.restore(offer)
    },
    {
      label: trans.__('Add Below'),
      caption: trans.__(
        'Keep this cell, and add the code that ran with its output'
      ),
      perform: () => recovery?.addAsCells([offer])
    },
    {
      label: trans.__('Discard'),
      caption: trans.__('Delete that code and output from the server'),
      perform: () => recovery?.core.discard([offer])
    }
  ];
}

export function restartKernel({ env, panel }: NotebookRuns): Action {
  return {
    label: env.trans.__('Restart Kernel'),
    caption: env.trans.__('All variables will be lost'),
    isRisky: true,
    perform: () => panel.sessionContext.restartKernel().catch(showRefusal)
  };
}
