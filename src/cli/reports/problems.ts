import {
  decisiveCell,
  isFailure,
  type CellReport,
  type NotebookReport
} from '../../core/run/report';

export interface Problem {
  /** Absent if the notebook as a whole failed. */
  readonly cell?: CellReport;
  /** Such as `cell 7 in "Lists", error`; '' without a cell. */
  readonly where: string;
  readonly message: string;
}

/** Why a notebook did not pass: each failure, else the first cell that did not finish. */
export function problemsOf(report: NotebookReport): Problem[] {
  if (report.status === 'passed' || report.status === 'skipped') {
    return [];
  }
  const failures = report.cells.filter(cell => isFailure(cell.status));
  const decisive = decisiveCell(report);
  if (!decisive) {
    return [{ where: '', message: report.message }];
  }
  return (failures.length ? failures : [decisive]).map(cell => ({
    cell,
    where: `cell ${cell.index + 1}${cell.chapter ? ` in "${cell.chapter}"` : ''}, ${cell.status}`,
    message: cell.message
  }));
}
