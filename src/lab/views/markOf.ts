// Decides which mark a cell gets.
import { nameBlocks } from '../../core/run/wording';
import { systemClock } from '../../core/util/clock';
import { fingerprintOf, isOutgrown } from '../../core/run/fingerprint';
import { formatSeconds } from '../../core/run/limits';
import { firstLine } from '../../core/notebook/naming';
import { skipMark } from '../../core/notebook/marks';
import type { Cell } from '../../core/notebook/notebook';
import type { CellReport } from '../../core/run/report';
import { describeUsage } from '../../core/run/usage';
import type { RunControls } from '../recovery/followedRun';
import { describeUnrecorded } from '../recovery/unrecorded';
import {
  allowError,
  hasTimeoutLine,
  limitInForce,
  savedLimit,
  setSkipped,
  skipsItself
} from '../run/cellOptions';
import type { NotebookRuns } from '../run/notebookRuns';
import {
  allow,
  answersTo,
  goTo,
  raiseLimit,
  restore,
  resume,
  retry,
  type Action
} from './remedies';
import { resultMark, withSaveOffer } from './resultMark';
import { capitalise, describeCellReason, describeWait } from './words';

/** What is drawn on a cell. */
export type Mark =
  /** A few words on the editor's edge, which take no room. */
  | {
      readonly shape: 'note';
      readonly kind: 'waiting' | 'not-run' | 'limit' | 'usage';
      readonly text: string;
      readonly actions?: readonly Action[];
    }
  | {
      readonly shape: 'bar';
      readonly kind:
        CellReport['status'] | 'running' | 'replaced' | 'recovery' | 'result';
      readonly title: string;
      readonly text: string;
      readonly actions: readonly Action[];
      /** How much of its limit a running cell has used, from 0 to 1. */
      readonly used?: number;
    };

type Bar = Extract<Mark, { shape: 'bar' }>;

const LEAST_EXTENSION = 30;

const bar = (
  kind: Bar['kind'],
  title: string,
  text: string,
  actions: Action[] = []
): Bar => ({ shape: 'bar', kind, title, text, actions });

function runningMark(runs: NotebookRuns, run: RunControls, cell: Cell): Mark {
  const { trans } = runs.env;
  const { phase, limit } = run.progress;
  if (phase.kind === 'waiting') {
    return bar('running', describeWait(trans, phase.on), '');
  }
  const title = trans.__('Running');
  if (phase.kind !== 'running' || phase.deadline === null || limit === null) {
    return bar('running', title, limit === null ? trans.__('No limit') : '');
  }
  const left = Math.max(0, phase.deadline - systemClock.now());
  const more = Math.max(limitInForce(runs, cell).seconds ?? 0, LEAST_EXTENSION);
  // A click that comes just too late must not change the next cell's limit.
  const ifCurrent = (act: () => void) => (): void =>
    run.progress.current === cell.key ? act() : undefined;
  const text = trans.__(
    '%1 left of %2',
    formatSeconds(Math.min(Math.ceil(left), limit)),
    formatSeconds(limit)
  );
  return {
    ...bar('running', title, text, [
      {
        label: trans.__('Extend'),
        caption: trans.__('Give it %1 more, this time', formatSeconds(more)),
        repeats: true,
        perform: ifCurrent(() => run.extend(more))
      },
      {
        label: trans.__('No Limit'),
        caption: trans.__('Let it run as long as it takes, this time'),
        perform: ifCurrent(() => run.removeLimit())
      }
    ]),
    used: 1 - left / limit
  };
}

function skippedMark(runs: NotebookRuns, cell: Cell): Mark | null {
  const { trans, settings } = runs.env;
  const why = skipMark(cell, settings.current.skipTags);
  if (!why) {
    return null;
  }
  const undo = {
    label: trans.__("Don't Skip"),
    perform: () => setSkipped(runs, runs.notebook.cell(cell.key) ?? cell, false)
  };
  const text = trans.__('Marked with %1', why);
  const actions = skipsItself(cell) ? [] : [undo];
  return bar('skipped', trans.__('Skipped'), text, actions);
}

function timedOutMark(runs: NotebookRuns, cell: Cell): Mark | null {
  const { trans } = runs.env;
  const fingerprint = fingerprintOf(cell);
  if (!fingerprint) {
    return null;
  }
  const { seconds } = fingerprint;
  const past =
    seconds === null ? trans.__('its limit') : formatSeconds(seconds);
  const text = isOutgrown(fingerprint, limitInForce(runs, cell).seconds)
    ? trans.__('It ran longer than %1. Its limit is higher now.', past)
    : trans.__(
        'It ran longer than %1. Runs skip it until its code or limit changes.',
        past
      );
  return bar('timed-out', trans.__('Timed out'), text, [
    retry(runs, cell.key),
    raiseLimit(runs, cell)
  ]);
}

function notRun(runs: NotebookRuns, why: string): Mark {
  const text = runs.env.trans.__('Not run: %1', why);
  return { shape: 'note', kind: 'not-run', text };
}

function heldMark(runs: NotebookRuns, key: string, text: string): Mark {
  const { trans } = runs.env;
  const holder = runs.lastRuns.holder(key);
  const isNameLost = runs.outcomes.get(key)?.reason?.kind === 'undefined-name';
  if (holder === undefined && !isNameLost) {
    return bar(
      'not-run',
      trans.__('Not run'),
      trans.__('It was held, and is free to run now'),
      [
        {
          label: trans.__('Run This Cell'),
          caption: trans.__('Run this cell, under its limit'),
          perform: () => runs.runAlone(key, {})
        }
      ]
    );
  }
  return bar('held', trans.__('Held'), text, [
    ...(holder === undefined || isNameLost ? [] : [goTo(runs, holder)]),
    {
      label: trans.__('Run Anyway'),
      caption: trans.__('Run this cell on the values as they are now'),
      perform: () => runs.runAlone(key, { hold: false })
    }
  ]);
}

function savedErrorMark(runs: NotebookRuns, key: string): Mark {
  const { trans } = runs.env;
  const text = trans.__(
    'Its saved output showed the same error. If that is meant, the tag raises-exception lets runs go on.'
  );
  return bar('error', trans.__('Failed as before'), text, [
    { label: trans.__('Add the Tag'), perform: () => allowError(runs, key) }
  ]);
}

function outcomeMark(runs: NotebookRuns, cell: Cell): Mark | null {
  const { trans } = runs.env;
  const { key } = cell;
  const report = runs.outcomes.get(key);
  if (!report) {
    return null;
  }
  const { status } = report;
  const message = describeCellReason(trans, report);
  const text = capitalise(message);
  switch (status) {
    case 'held':
      return heldMark(runs, key, text);
    case 'blocked':
      return bar(status, trans.__('Blocked'), text, allow(runs, key, report));
    case 'refused': {
      if (report.declined) {
        return bar(
          'skipped',
          trans.__('Skipped'),
          trans.__('You chose not to run it'),
          allow(runs, key, report)
        );
      }
      const { reason } = report;
      const why =
        reason?.kind === 'refused' && reason.refusal === 'unapproved'
          ? [
              trans.__('Unapproved cell'),
              nameBlocks(trans, reason.blocks).join(', ')
            ]
              .filter(Boolean)
              .join(': ')
          : text;
      return bar(status, trans.__('Refused'), why, allow(runs, key, report));
    }
    case 'cancelled':
      return bar(
        status,
        trans.__('Unfinished'),
        text,
        runs.lastRuns.resumesAt === key ? resume(runs) : []
      );
    case 'kernel-died':
      return bar(status, trans.__('Kernel lost'), text);
    case 'skipped':
      return report.skipped === 'kept'
        ? bar(status, trans.__('Skipped'), text, [raiseLimit(runs, cell)])
        : null;
    case 'not-run': {
      // The cell at which the run ended has finished since.
      const isNext =
        report.reason?.kind === 'ended-at' && runs.lastRuns.resumesAt === key;
      const actions = isNext ? resume(runs) : [];
      return actions.length
        ? bar(status, trans.__('Not run'), text, actions)
        : notRun(runs, message);
    }
    case 'error':
      if (report.reason?.kind === 'out-of-memory') {
        return bar(status, trans.__('Out of memory'), text, [retry(runs, key)]);
      }
      return runs.lastRuns.runState.unfinished.get(key) === 'saved-error'
        ? savedErrorMark(runs, key)
        : null;
    // Its output or its fingerprint says it all.
    case 'ok':
    case 'timed-out':
      return null;
  }
}

/** What the notebook lacks of a cell's last execution. */
function recoveryMark(runs: NotebookRuns, { key }: Cell): Mark | null {
  const { trans } = runs.env;
  const offer = runs.recovery?.offers.findLast(each => each.key === key);
  if (offer) {
    const [title, text] =
      offer.cause === 'source'
        ? [
            trans.__('Unsaved code ran'),
            trans.__(
              'Another version of this cell ran: %1',
              firstLine(offer.source, 60)
            )
          ]
        : [
            trans.__('Unsaved output'),
            trans.__(
              'This cell ran, and the file was then saved with other output.'
            )
          ];
    return bar('recovery', title, text, answersTo(runs, offer));
  }
  const outcome = runs.outcomes.get(key);
  if (!outcome?.outputMissing) {
    return null;
  }
  const cause = runs.recovery?.unrecorded;
  const text = [
    outcome.status === 'ok'
      ? trans.__('It ran while this page was away')
      : capitalise(describeCellReason(trans, outcome)),
    cause
      ? trans.__(
          'Its output was not recorded, because %1.',
          describeUnrecorded(trans, cause)
        )
      : trans.__('Its output was not recorded.')
  ].join('. ');
  const actions = [...allow(runs, key, outcome), retry(runs, key)];
  return bar('recovery', trans.__('Output missing'), text, actions);
}

function limitMark({ env: { trans } }: NotebookRuns, cell: Cell): Mark | null {
  const seconds = savedLimit(cell.metadata.nbwarden);
  if (seconds === undefined) {
    return null;
  }
  const text =
    seconds > 0
      ? trans.__('Limit: %1', formatSeconds(seconds))
      : trans.__('No limit');
  return {
    shape: 'note',
    kind: 'limit',
    text: hasTimeoutLine(cell)
      ? trans.__('%1, in place of the #| timeout line', text)
      : text
  };
}

/** It shares the one place for a note with the cell's own limit. */
function usageMark(runs: NotebookRuns, cell: Cell): Mark | null {
  const usage = runs.lastRuns.usage.get(cell.key);
  const limit = limitMark(runs, cell);
  if (!usage) {
    return limit;
  }
  const parts = [describeUsage(runs.env.trans, usage), limit?.text];
  return {
    shape: 'note',
    kind: 'usage',
    text: parts.filter(Boolean).join(' · ')
  };
}

function missingBackupMark(runs: NotebookRuns, key: string): Mark | null {
  const { trans } = runs.env;
  const name = runs.earlier.missingBackup(key);
  if (name === undefined) {
    return null;
  }
  const text = trans.__(
    'Its earlier output was kept as .ipynb_checkpoints/%1, in the folder where this notebook ran. That copy cannot be found from here.',
    name
  );
  return bar('replaced', trans.__('Output replaced'), text, [
    {
      label: trans.__('Dismiss'),
      caption: trans.__('Forget that copy'),
      perform: () => runs.earlier.forget(key)
    }
  ]);
}

/** Earlier output is offered whatever else has become of the cell since. */
function withRestore(
  runs: NotebookRuns,
  key: string,
  mark: Mark | null
): Mark | null {
  const { trans } = runs.env;
  const actions = restore(runs, key);
  if (!actions.length) {
    const missing = missingBackupMark(runs, key);
    return mark?.shape === 'bar' && missing?.shape === 'bar'
      ? {
          ...mark,
          text: [mark.text.replace(/\.$/, ''), missing.text].join('. '),
          actions: [...mark.actions, ...missing.actions]
        }
      : (missing ?? mark);
  }
  return mark?.shape === 'bar'
    ? { ...mark, actions: [...mark.actions, ...actions] }
    : bar(
        'replaced',
        trans.__('Output replaced'),
        trans.__(
          'A run that did not succeed replaced this output. The earlier one is kept.'
        ),
        actions
      );
}

/** A cell gets its countdown only once it `lingers`, so that quick cells move nothing on the page. */
export function markOf(
  runs: NotebookRuns,
  cell: Cell,
  lingers: boolean
): Mark | null {
  const { run, env } = runs;
  if (cell.type !== 'code') {
    return null;
  }
  if (run?.progress.current === cell.key) {
    return lingers ? runningMark(runs, run, cell) : null;
  }
  const waiting: Mark = {
    shape: 'note',
    kind: 'waiting',
    text: env.trans.__('Waiting')
  };
  if (runs.queued.has(cell.key)) {
    return waiting;
  }
  const lasting = skippedMark(runs, cell) ?? timedOutMark(runs, cell);
  return !lasting && runs.isWaiting(cell.key)
    ? waiting
    : withRestore(
        runs,
        cell.key,
        recoveryMark(runs, cell) ??
          lasting ??
          outcomeMark(runs, cell) ??
          resultMark(runs, cell) ??
          withSaveOffer(runs, cell, usageMark(runs, cell))
      );
}
