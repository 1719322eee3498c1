// What a cell that ran is left with beside its own output: a closing error, and its fingerprint.
import type { Cell, Notebook } from '../notebook/notebook';
import { clearRecordedDuration, recordedDuration } from '../notebook/timings';
import type { Snapshot } from './analysisCache';
import {
  clearFingerprint,
  clearStaleFingerprint,
  writeFingerprint
} from './fingerprint';
import type { CellReport } from './report';
import { closingOutput } from './verdicts';

export function appendClosingOutput(
  notebook: Notebook,
  key: string,
  report: Pick<CellReport, 'status' | 'message' | 'reason'>
): void {
  const closing = closingOutput(report, () => notebook.outputs(key));
  if (closing) {
    notebook.appendOutput(key, closing);
  }
}

/** `cell` is as it was when it was sent. */
export async function updateTimingMetadata(
  notebook: Notebook,
  cell: Cell,
  snapshot: () => Snapshot | Promise<Snapshot>,
  { status, reason, seconds = 0 }: Partial<CellReport>,
  limit: number | null
): Promise<void> {
  if (reason?.kind === 'timed-out') {
    await writeFingerprint(notebook, cell, reason.seconds, await snapshot());
  } else if (status === 'ok' || status === 'error') {
    clearFingerprint(notebook, cell.key);
  }
  clearStaleFingerprint(notebook, cell.key);
  // Such a timing is of an older source or another machine, and would stop the cell next time.
  const recorded = recordedDuration(cell) ?? 0;
  if (status === 'ok' && recorded > Math.max(limit ?? Infinity, seconds)) {
    clearRecordedDuration(notebook, cell.key);
  }
}
