import { Notification } from '@jupyterlab/apputils';
import { CodeCell } from '@jupyterlab/cells';
import { PathExt } from '@jupyterlab/coreutils';
import type { TranslationBundle } from '@jupyterlab/translation';
import { formatSeconds } from '../../core/run/limits';
import { firstLine } from '../../core/notebook/naming';
import {
  decisiveCell,
  isFailure,
  type CellReport
} from '../../core/run/report';
import type { RunReport } from '../../tokens';
import { withoutAdvice } from '../run/advice';
import type { NotebookRuns, RunEvent } from '../run/notebookRuns';
import { allow, goTo, restartKernel, resume, type Action } from './remedies';

type Finished = Extract<RunEvent, { kind: 'finished' }>;

interface Notice {
  readonly type: Notification.TypeOptions;
  readonly text: string;
  readonly actions: readonly Action[];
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
  const message = withoutAdvice(cell.message);
  switch (cell.status) {
    case 'error':
      return trans.__('cell %1 failed with %2', number, message);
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
  { env: { trans } }: NotebookRuns,
  report: RunReport
): Notice {
  const ran = report.cells.filter(cell => cell.status === 'ok').length;
  const skipped = report.cells.length - ran;
  // The run's own time would count that spent in a dialog.
  const seconds = report.cells.reduce((sum, cell) => sum + cell.seconds, 0);
  const time = formatSeconds(Number(seconds.toFixed(1)) || seconds);
  const [warning, ...others] = report.warnings;
  const sentences = [
    trans._n('ran %1 cell in %2.', 'ran %1 cells in %2.', ran, time),
    skipped && trans.__('%1 skipped.', skipped),
    warning &&
      trans._n(
        'Warning: %2',
        '%1 warnings. The first: %2',
        others.length + 1,
        warning
      )
  ];
  const text = sentences.filter(Boolean).join(' ');
  return { type: 'success', text, actions: [] };
}

function noticeOf(runs: NotebookRuns, { run, keys, stuck }: Finished): Notice {
  const { trans } = runs.env;
  const report = run.report();
  const cell = stuck
    ? report.cells.findLast(({ status }) => status !== 'not-run')
    : decisiveCell(report);
  if (!cell) {
    return passedNotice(runs, report);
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
  const type = report.status === 'failed' ? 'error' : 'warning';
  if (cell.status === 'not-run' && cell === report.cells[0]) {
    const why = withoutAdvice(cell.message);
    return { type, text: trans.__('nothing ran: %1', why), actions: [] };
  }
  const failures = report.cells.filter(({ status }) => isFailure(status));
  const count =
    failures.length > 1 ? trans.__('%1 cells failed; ', failures.length) : '';
  const remedies = allow(runs, key, cell);
  if (!remedies.length && runs.history.memory.canResume) {
    remedies.push(resume(runs));
  }
  return {
    type,
    text: count + describeCell(trans, cell),
    actions: isOpen ? [...jump, ...remedies] : []
  };
}

/** Shows how each run of a notebook ended, in place of the notice before. */
export function showNotices(runs: NotebookRuns): void {
  let shown: string | undefined;
  const dismiss = (): void => {
    if (shown) {
      Notification.dismiss(shown);
    }
    shown = undefined;
  };
  runs.panel.context.disposed.connect(() => runs.run || dismiss());
  runs.events.connect((_, event) => {
    if (event.kind === 'started') {
      dismiss();
    } else if (event.kind === 'finished') {
      const { type, text, actions, until } = noticeOf(runs, event);
      const name = firstLine(PathExt.basename(runs.notebook.path), NAME_WIDTH);
      const readMs = type === 'success' ? PASSED_MS : OTHER_MS;
      const id = Notification.emit(`${name}: ${text}`, type, {
        autoClose: actions.length ? false : readMs,
        actions: actions.map(({ label, caption, perform }, index) => ({
          label,
          caption,
          displayType: index || event.stuck ? 'default' : 'accent',
          callback: () => void perform()
        }))
      });
      shown = id;
      const withdraw = (): void => Notification.dismiss(id);
      until?.then(withdraw, withdraw);
    }
  });
}
