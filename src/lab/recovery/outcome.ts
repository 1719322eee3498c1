// The report of a cell that this page did not see run.
import type { Cell } from '../../core/notebook/notebook';
import type { Outcome, RecoveryHost } from './host';

export function outcomeOf(
  host: RecoveryHost,
  cell: Cell,
  report: Pick<Outcome, 'status'> & Partial<Outcome>
): Outcome {
  return {
    index: host.indexOf(cell.key),
    id: cell.id,
    seconds: 0,
    stdout: '',
    stderr: '',
    chapter: null,
    ...report,
    message: report.reason ? host.describe(report.reason) : ''
  };
}
