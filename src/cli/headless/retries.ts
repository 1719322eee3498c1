// `--retries`: runs a notebook that failed again, and tells a flaky pass from a plain one.
import {
  isFailure,
  isSettled,
  type Attempt,
  type NotebookReport
} from '../../core/run/report';

interface Retrying {
  readonly retries?: number;
  readonly signal: AbortSignal;
  /** Called before each attempt but the first, with the number of the one that failed. */
  onRetry?(failed: number): void;
}

/** Safe mode would stop the next attempt too. A cancelled cell met the total limit, or lost its server. */
function mayPassNextTime({ cells }: NotebookReport): boolean {
  return (
    cells.some(({ status }) => isFailure(status) || status === 'cancelled') &&
    !cells.some(({ status }) => status === 'blocked' || status === 'refused')
  );
}

/** Without outputs, which would grow with each attempt. */
function attemptOf(report: NotebookReport): Attempt {
  const { status, seconds, message } = report;
  const cells = report.cells
    .filter(cell => !isSettled(cell) && cell.status !== 'not-run')
    .map(cell => ({ ...cell, outputs: undefined }));
  return { status, seconds, message, cells };
}

/** The last attempt's report. `attempt` gets a number from 1, and runs on a new kernel. */
export async function withRetries<R extends NotebookReport>(
  { retries = 0, signal, onRetry }: Retrying,
  attempt: (number: number) => Promise<R>
): Promise<R> {
  const failedAttempts: Attempt[] = [];
  let report = await attempt(1);
  while (
    failedAttempts.length < retries &&
    mayPassNextTime(report) &&
    !signal.aborted
  ) {
    failedAttempts.push(attemptOf(report));
    onRetry?.(failedAttempts.length);
    report = await attempt(failedAttempts.length + 1);
  }
  return failedAttempts.length
    ? {
        ...report,
        failedAttempts,
        ...(report.status === 'passed' && { flaky: true })
      }
    : report;
}
