// `--last-failed`: chooses the notebooks or rows to run, and notes those that pass.
import { combineReports } from '../../core/run/report';
import { verifyAll } from '../../core/verify/verification';
import type { PassedRuns } from '../cache/passedRuns';
import { count, Screen } from '../terminal/screen';
import type { BatchFlags, BatchPool, BatchReport } from './batch';

/** As in pytest, all run if none failed. */
export function failedOrAll<T>(
  all: T[],
  isDue: (run: T) => boolean,
  noun: string
): T[] {
  const due = all.filter(isDue);
  new Screen(process.stderr).line(
    due.length
      ? `--last-failed takes ${due.length} of ${count(all.length, noun)}.`
      : `No ${noun} failed last time, so --last-failed takes them all.`
  );
  return due.length ? due : all;
}

export const rerunHint = (
  flags: BatchFlags,
  noun: string
): string | undefined =>
  flags.lastFailed
    ? undefined
    : `To run only the ${noun}s that did not pass, add --last-failed.`;

export async function runNotingPasses(
  labels: readonly string[],
  passed: PassedRuns,
  pool: BatchPool,
  run: (label: string) => Promise<BatchReport>
): Promise<BatchReport[]> {
  passed.forget(labels);
  const reports = await verifyAll(labels, {
    ...pool,
    jobs: pool.atOnce,
    async verify(label) {
      pool.onProgress(label);
      const report = await run(label);
      if (report.status === 'passed' || report.status === 'skipped') {
        passed.add(label);
      }
      return { ...report, path: label };
    }
  });
  if (combineReports(reports).status === 'passed') {
    passed.clear();
  }
  return reports;
}
