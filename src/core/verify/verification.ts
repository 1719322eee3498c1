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

/** How many seconds each notebook took when it last ran. */
export interface Times {
  get(path: string): number | undefined;
  set(path: string, seconds: number): void;
}

export interface Pool {
  /** How many notebooks run at once. */
  readonly jobs: number;
  /** Once it is aborted no notebook starts, and its reason is what their reports say. */
  readonly signal: AbortSignal;
  readonly times?: Times;
  /** Runs one notebook on a fresh kernel. If it rejects, that notebook fails alone. */
  verify(path: string): Promise<NotebookReport>;
  /** Called for each notebook that started. */
  onFinished?(report: NotebookReport): void;
}

/**
 * The slowest first, so that it does not run alone at the end. One that has no time may be the
 * slowest. Those of about the same time keep their order, as all do when they run one by one.
 */
function startingOrder(
  paths: readonly string[],
  { jobs, times }: Pool
): number[] {
  const matters = jobs > 1 && paths.length > jobs;
  const seconds = paths.map(path =>
    Math.round((matters ? times?.get(path) : 0) ?? Number.MAX_VALUE)
  );
  return [...paths.keys()].sort((a, b) => seconds[b] - seconds[a]);
}

/** A run that ended early says only that the whole takes longer. */
function noteTime(path: string, report: NotebookReport, times: Times): void {
  const { status, seconds, cached } = report;
  const isWhole = status === 'passed' || status === 'skipped';
  if (!cached && (isWhole || seconds > (times.get(path) ?? Infinity))) {
    times.set(path, seconds);
  }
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
    if (pool.times) {
      noteTime(path, report, pool.times);
    }
    pool.onFinished?.(report);
    return report;
  };
  const reports: Promise<NotebookReport>[] = [];
  for (const at of startingOrder(paths, pool)) {
    reports[at] = limit(verifyOne, paths[at]);
  }
  return Promise.all(reports);
}
