// The notice at the end of a run.
import { describeReason } from '../../core/run/wording';
import { Notification } from '@jupyterlab/apputils';
import { CodeCell } from '@jupyterlab/cells';
import { PathExt } from '@jupyterlab/coreutils';
import type { TranslationBundle } from '@jupyterlab/translation';
import { formatDuration } from '../../core/run/limits';
import { firstLine } from '../../core/notebook/naming';
import {
  decisiveCell,
  isFailure,
  isSettled,
  type CellReport
} from '../../core/run/report';
import { describeUnwatched } from '../../core/stale/wording';
import { plain } from '../../core/util/escapes';
import type { RunReport } from '../../api/tokens';
import { Command } from '../common/commandIds';
import type { News } from '../recovery/host';
import type { NotebookRuns, RunEvent } from '../run/notebookRuns';
import { notifyDesktop } from './desktop';
import { allow, goTo, restartKernel, resume, type Action } from './remedies';
import { capitalise, describeCellReason } from './words';

type Finished = Extract<RunEvent, { kind: 'finished' }>;

interface Notice {
  readonly type: Notification.TypeOptions;
  readonly text: string;
  readonly actions: readonly Action[];
  /** Its actions are offers that need no answer. */
  readonly closes?: true;
  /** Settles when the notice is no longer true. */
  readonly until?: Promise<unknown>;
}

/** JupyterLab cuts a notice after 140 characters. */
const NAME_WIDTH = 32;
/** A notice with nothing to click closes by itself, and stays in the status bar's list. */
const PASSED_MS = 4000;
const OTHER_MS = 10000;

function describeCell(trans: TranslationBundle, cell: CellReport): string {
  const number = cell.index + 1;
  const message = describeCellReason(trans, cell);
  switch (cell.status) {
    case 'error':
      return cell.reason?.kind === 'out-of-memory'
        ? trans.__('cell %1 ran out of memory. It %2', number, message)
        : trans.__('cell %1 failed with %2', number, message);
    case 'timed-out':
      return trans.__('cell %1 timed out. It %2', number, message);
    case 'held':
      return trans.__('cell %1 was held. It %2', number, message);
    case 'cancelled':
      return trans.__('cell %1 did not finish, as %2.', number, message);
    case 'skipped':
      return cell.skipped === 'kept'
        ? trans.__('cell %1 %2.', number, message)
        : trans.__('cell %1 was skipped, as it timed out before.', number);
    case 'not-run':
      return trans.__('ended before cell %1: %2', number, message);
    case 'ok':
    case 'blocked':
    case 'refused':
    case 'kernel-died':
      return trans.__('at cell %1, %2', number, message);
  }
}

function passedNotice(
  runs: NotebookRuns,
  report: RunReport,
  declined: number
): Notice {
  const { trans } = runs.env;
  // What ended an earlier run is mended, as after Raise Limit.
  const next = runs.lastRuns.resumesAt ?? '';
  const actions =
    !runs.panel.isDisposed && runs.outcomes.get(next)?.status === 'not-run'
      ? resume(runs)
      : [];
  const ran = report.cells.filter(cell => cell.status === 'ok').length;
  const skipped = report.cells.length - ran - declined;
  // The run's own time would count that spent in a dialog.
  const seconds = report.cells.reduce((sum, cell) => sum + cell.seconds, 0);
  const time = formatDuration(seconds);
  const [warning, ...others] = report.warnings;
  const sentences = [
    trans._n('ran %1 cell in %2.', 'ran %1 cells in %2.', ran, time),
    skipped && trans.__('%1 skipped.', skipped),
    declined && trans.__('%1 left out, as you chose.', declined),
    actions.length &&
      trans.__(
        'The earlier run can go on at cell %1.',
        runs.notebook.indexOf(next) + 1
      ),
    warning &&
      trans._n(
        'Warning: %2',
        '%1 warnings. The first: %2',
        others.length + 1,
        warning
      )
  ];
  const text = sentences.filter(Boolean).join(' ');
  return { type: declined ? 'info' : 'success', text, actions };
}

function withUnwatched(
  runs: NotebookRuns,
  { unwatched }: RunReport,
  notice: Notice
): Notice {
  const { trans, app } = runs.env;
  if (!unwatched) {
    return notice;
  }
  const args = { path: runs.notebook.path, rereadServers: true };
  const reread = {
    label: trans.__('Read Again'),
    caption: trans.__('Run these cells, and those that depend on them'),
    // The command has shown its refusal.
    perform: () =>
      app.commands.execute(Command.runChanged, args).catch(() => undefined)
  };
  return {
    type: 'info',
    text: `${notice.text} ${describeUnwatched(trans, unwatched)}`,
    actions: [reread],
    closes: true
  };
}

/** A cell that the person chose to skip has not failed, nor have the cells that it holds. */
function withoutDeclined(cells: readonly CellReport[]): CellReport[] {
  const leftOut = new Set<number | undefined>();
  return cells.filter(({ index, declined, heldBy }) => {
    if (declined || leftOut.has(heldBy)) {
      leftOut.add(index);
    }
    return !leftOut.has(index);
  });
}

function noticeOf(
  runs: NotebookRuns,
  { run, keys, stuck, isLeft }: Finished
): Notice {
  const { trans } = runs.env;
  const report = run.report();
  const cells = withoutDeclined(report.cells);
  const cell = stuck
    ? cells.findLast(({ status }) => status !== 'not-run')
    : decisiveCell({ ...report, cells });
  if (isLeft) {
    const text = runs.panel.isDisposed
      ? trans.__(
          'the notebook was closed, and the kernel goes on with the run. Open it to see how far it is.'
        )
      : trans.__(
          'the connection is lost, and the kernel goes on with the run.'
        );
    return { type: 'info', text, actions: [] };
  }
  if (!cell && report.reason?.kind === 'leftover-setting') {
    const text = describeReason(trans, report.reason);
    return { type: 'warning', text, actions: [restartKernel(runs)] };
  }
  if (!report.cells.length && report.status === 'passed') {
    const text = trans.__('nothing had to run.');
    return withUnwatched(runs, report, { type: 'success', text, actions: [] });
  }
  if (!cell) {
    const declined = report.cells.length - cells.length;
    return withUnwatched(runs, report, passedNotice(runs, report, declined));
  }
  const key = keys.get(cell) ?? '';
  const isOpen = !runs.panel.isDisposed;
  const jump = isOpen && runs.notebook.model(key) ? [goTo(runs, key)] : [];
  if (stuck) {
    const wait = { label: trans.__('Keep Waiting'), perform: () => undefined };
    const widget = runs.widget(key);
    return {
      until:
        widget instanceof CodeCell ? widget.outputArea.future?.done : undefined,
      type: 'error',
      text: trans.__(
        'cell %1 ignores the interrupt, and the kernel is still busy with it.',
        cell.index + 1
      ),
      actions: [restartKernel(runs), wait, ...jump]
    };
  }
  const failures = cells.filter(({ status }) => isFailure(status));
  const type = failures.length ? 'error' : 'warning';
  if (cell.status === 'not-run' && cell === report.cells[0]) {
    const why = describeCellReason(trans, cell);
    return { type, text: trans.__('nothing ran: %1', why), actions: [] };
  }
  const count =
    failures.length > 1 ? trans.__('%1 cells failed; ', failures.length) : '';
  const remedies = allow(runs, key, cell);
  // Resume may belong to an earlier run than this one.
  if (
    !remedies.length &&
    [...keys.values()].includes(runs.lastRuns.resumesAt ?? '')
  ) {
    remedies.push(...resume(runs));
  }
  return {
    type,
    text: count + describeCell(trans, cell),
    actions: isOpen ? [...jump, ...remedies] : []
  };
}

function recoveryNotice(runs: NotebookRuns, news: News): Notice | null {
  const {
    env: { trans },
    recovery
  } = runs;
  const { restored, isRunning } = news;
  const offers = recovery?.offers ?? [];
  const outcomes = [...(news.outcomes ?? [])];
  const cells = withoutDeclined(outcomes.map(([, outcome]) => outcome));
  const failure = cells.find(({ status }) => isFailure(status));
  const cell = failure ?? cells.find(each => !isSettled(each));
  const unsavedError = offers.find(({ error }) => error)?.error;
  const missing = outcomes.filter(([, each]) => each.outputMissing).length;
  const ran = cells.filter(({ status }) => status === 'ok').length;
  const doubt = cell ? undefined : news.report?.reason;
  const isDoubted = doubt?.kind === 'leftover-setting';
  const unwatched = news.report?.unwatched;
  const sentences = [
    isRunning && trans.__('still running.'),
    !cell &&
      !isDoubted &&
      cells.length &&
      trans._n(
        'the run ended, and its %1 cell passed.',
        'the run ended, and its %1 cells passed.',
        ran
      ),
    // The doubt needs all the room.
    restored &&
      !isDoubted &&
      trans._n(
        'the output of %1 cell is back.',
        'the output of %1 cells is back.',
        restored
      ),
    missing &&
      trans._n(
        'the output of %1 cell is missing.',
        'the output of %1 cells is missing.',
        missing
      ),
    offers.length &&
      trans._n(
        '%1 cell ran that was not saved.',
        '%1 cells ran that were not saved.',
        offers.length
      ),
    !failure &&
      unsavedError &&
      trans.__('unsaved code failed with %1.', unsavedError),
    // Last, since JupyterLab cuts a long notice.
    cell && describeCell(trans, cell),
    isDoubted && describeReason(trans, doubt),
    unwatched && describeUnwatched(trans, unwatched)
  ].filter(sentence => typeof sentence === 'string');
  if (!sentences.length) {
    return null;
  }
  const actions = isDoubted ? [restartKernel(runs)] : [];
  const [key] = outcomes.find(([, each]) => each === cell) ?? [];
  if (cell && key !== undefined && runs.notebook.model(key)) {
    const remedies = allow(runs, key, cell);
    // A notice has room for two buttons.
    const resumes = news.outcomes?.has(runs.lastRuns.resumesAt ?? '');
    const next = offers.length
      ? []
      : remedies.length || !resumes
        ? remedies
        : resume(runs);
    actions.push(goTo(runs, key), ...next);
  }
  if (offers.length) {
    actions.push({
      label: trans._n('Add as New Cell', 'Add as New Cells', offers.length),
      caption: trans.__('Add the code that ran, with its output'),
      perform: () => recovery?.addAsCells(recovery.offers)
    });
  }
  if (
    !isRunning &&
    actions.length < 2 &&
    (offers.length || (restored && recovery?.canUndo))
  ) {
    actions.push({
      label: trans.__('Discard'),
      caption: trans.__(
        'Go back to the saved output, and delete its copy on the server'
      ),
      isRisky: true,
      perform: () => recovery?.undo()
    });
  }
  const isAmiss = cell || isDoubted || missing || offers.length;
  return {
    type:
      failure || unsavedError
        ? 'error'
        : isAmiss
          ? 'warning'
          : isRunning || unwatched
            ? 'info'
            : 'success',
    text: sentences.map((each, at) => (at ? capitalise(each) : each)).join(' '),
    actions
  };
}

function buttonsOf(actions: readonly Action[]): Notification.IAction[] {
  return actions.map(({ label, caption, perform, isRisky }, index) => ({
    label,
    caption,
    displayType: index || isRisky ? 'default' : 'accent',
    callback: () => void perform()
  }));
}

/** Shows how each run of a notebook ended, or what happened while the page was away, in place of the notice before. */
export function showNotices(runs: NotebookRuns): void {
  let shown: string | undefined;
  let refresh: (() => void) | undefined;
  const dismiss = (): void => {
    if (shown) {
      Notification.dismiss(shown);
    }
    shown = refresh = undefined;
  };
  const show = (compose: () => Notice | null, hasEnded: boolean): void => {
    dismiss();
    const notice = compose();
    if (!notice) {
      return;
    }
    const { type, text, actions, until } = notice;
    const name = firstLine(PathExt.basename(runs.notebook.path), NAME_WIDTH);
    const readMs = type === 'success' ? PASSED_MS : OTHER_MS;
    const id = Notification.emit(plain(`${name}: ${text}`), type, {
      autoClose: actions.length && !notice.closes ? false : readMs,
      actions: buttonsOf(actions)
    });
    if (hasEnded) {
      notifyDesktop(runs, capitalise(plain(text)));
    }
    shown = id;
    let count = actions.length;
    refresh = () => {
      const now = count ? (compose()?.actions ?? []) : [];
      if (now.length < count) {
        count = now.length;
        Notification.update({
          id,
          actions: buttonsOf(now),
          ...(!count && { autoClose: readMs })
        });
      }
    };
    const withdraw = (): void => Notification.dismiss(id);
    until?.then(withdraw, withdraw);
  };
  // A restart or an edit can take away what a button would do.
  runs.changed.connect(() => refresh?.());
  runs.panel.context.disposed.connect(() => runs.order || dismiss());
  runs.recovered.connect((_, news) => {
    if (!runs.order) {
      show(() => recoveryNotice(runs, news), news.outcomes !== null);
    }
  });
  runs.events.connect((_, event) => {
    if (event.kind === 'started') {
      dismiss();
    } else if (event.kind === 'finished') {
      show(() => noticeOf(runs, event), true);
    }
  });
}
