// What kept a notebook from passing, in the words that all reports share.
import {
  decisiveCell,
  isFailure,
  type Attempt,
  type CellReport,
  type NotebookReport
} from '../../core/run/report';
import { nameInCopy } from '../notebook/savedNumbers';
import { variableLines } from './variables';

export interface Problem {
  /** Absent if the notebook as a whole failed. */
  readonly cell?: CellReport;
  /** Such as `cell 7 in "Lists", error`; '' without a cell. */
  readonly where: string;
  readonly message: string;
}

/** Such as `line 3: x = 1 / 0`; '' if that is not known. */
export function failingLine(cell: CellReport | undefined): string {
  const { line, source = '' } = cell?.failure ?? {};
  const where = cell?.included
    ? `${cell.included.path}, line ${cell.included.line}`
    : `line ${cell?.fileLine ?? line}`;
  return line && source.trim() ? `${where}: ${source.trim()}` : '';
}

/** What to do about an error that its author may have meant; '' for any other. */
export function hintFor(cell: CellReport | undefined): string {
  return cell?.wasSaved
    ? 'Its saved output shows the same error. If that is meant, tag the cell raises-exception.'
    : '';
}

/** The lines that follow a problem's message. */
export function detailsOf(cell: CellReport | undefined): string[] {
  return (
    cell?.diff?.split('\n') ??
    [
      failingLine(cell),
      ...variableLines(cell?.failure).map(line => `  ${line}`),
      hintFor(cell)
    ].filter(Boolean)
  );
}

/** What to do about outputs that differ; '' if none does. */
export function differenceHint(reports: readonly NotebookReport[]): string {
  return reports.some(({ cells }) => cells.some(cell => cell.diff))
    ? 'If a new output is right, save it with `nbwarden exec`. If it varies, add the line # NBVAL_IGNORE_OUTPUT to its cell, or use --sanitize-with.'
    : '';
}

/** Of a notebook that passed on a retry. */
export function describeFlakiness({
  failedAttempts = []
}: NotebookReport): string {
  return `passed at attempt ${failedAttempts.length + 1}`;
}

/** Every problem in full, with its traceback, as a test report gives it. */
export function describeProblems(report: Attempt): string {
  return problemsOf(report)
    .map(({ cell, where, message }) =>
      [
        where ? `${where}: ${message}` : message,
        ...detailsOf(cell),
        cell?.failure?.traceback
      ]
        .filter(Boolean)
        .join('\n')
    )
    .join('\n\n');
}

/** Why a notebook did not pass: each failure and held cell, else the first cell that did not finish. */
export function problemsOf(
  report: Attempt & { saved?: string | null }
): Problem[] {
  if (report.status === 'passed' || report.status === 'skipped') {
    return [];
  }
  const failures = report.cells.filter(
    ({ status }) => isFailure(status) || status === 'held'
  );
  const decisive = decisiveCell(report);
  if (!decisive) {
    return [{ where: '', message: report.message }];
  }
  const cells = failures.includes(decisive)
    ? failures
    : [decisive, ...failures];
  return cells.map(cell => {
    const { index, chapter, savedIndex, status, message } = cell;
    const title = chapter ? ` in "${chapter}"` : '';
    const copy =
      report.saved && savedIndex !== undefined && isFailure(status)
        ? ` (${nameInCopy(savedIndex, report.saved)})`
        : '';
    return {
      cell,
      where: `cell ${index + 1}${title}${copy}, ${status}`,
      message
    };
  });
}
