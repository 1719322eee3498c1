// How `verify` runs notebooks on either host: its options, what it skips, and its job pool.
import { emptyReport } from '../run/reportBuilder';
import { reasonIn } from '../run/reasons';
import pLimit from 'p-limit';
import type { RunOptions } from '../run/host';
import { DEFAULT_OPTIONS, VERIFY_DEFAULTS } from '../run/options';
import { skipsExec } from '../notebook/marks';
import type { Notebook } from '../notebook/notebook';
import { type NotebookReport } from '../run/report';

/** How `verify` runs a notebook unless it is told otherwise. Its admission is `guarded`. */
export const VERIFY_OPTIONS: RunOptions = {
  ...DEFAULT_OPTIONS,
  choice: { kind: 'all' },
  defaultTimeout: VERIFY_DEFAULTS.timeout,
  localImports: VERIFY_DEFAULTS.localImports,
  fingerprints: 'ignore',
  outputs: false
};

/** The report of a notebook that `verify` does not run at all; null if it runs. */
export function skippedByVerify(notebook: Notebook): NotebookReport | null {
  return skipsExec(notebook.cells())
    ? emptyReport(notebook.path, 'skipped', { kind: 'skip-exec' })
    : null;
}

export interface Pool {
  /** How many notebooks run at once. */
  readonly jobs: number;
  /** Once it is aborted no notebook starts, and its reason is what their reports say. */
  readonly signal: AbortSignal;
  /** Runs one notebook on a fresh kernel. If it rejects, that notebook fails alone. */
  verify(path: string): Promise<NotebookReport>;
  /** Called for each notebook that started. */
  onFinished?(report: NotebookReport): void;
}

/** The reports are in the order of `paths`. */
export function verifyAll(
  paths: readonly string[],
  pool: Pool
): Promise<NotebookReport[]> {
  const limit = pLimit(Math.max(1, pool.jobs));
  const verifyOne = async (path: string): Promise<NotebookReport> => {
    if (pool.signal.aborted) {
      return emptyReport(path, 'incomplete', reasonIn(pool.signal.reason));
    }
    const report = await pool
      .verify(path)
      .catch(error => emptyReport(path, 'failed', reasonIn(error)));
    pool.onFinished?.(report);
    return report;
  };
  return Promise.all(paths.map(path => limit(verifyOne, path)));
}
