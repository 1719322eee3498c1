// `--each`: the batch that runs one notebook for each row of a file.
import { PassedRuns } from '../cache/passedRuns';
import type { ParameterFlags } from '../flags/parameters';
import { readProjects } from '../headless/project';
import type { Kernels } from '../kernels/kernels';
import { readNotebookFile } from '../notebook/file';
import { givenInFlags } from '../parameters/given';
import { runsOfRows, type RowRun } from '../parameters/rows';
import { count } from '../terminal/screen';
import type { Batch, BatchFlags, BatchPool, BatchReport } from './batch';
import { failedOrAll, rerunHint, runNotingPasses } from './lastFailed';

export interface EachFlags extends BatchFlags, ParameterFlags {
  readonly each?: string;
}

type RunRow<Row> = (row: Row, pool: BatchPool) => Promise<BatchReport>;

/** A row is known by its values. */
export async function openRows(
  path: string,
  flags: EachFlags,
  command: 'exec' | 'verify'
): Promise<{ all: RowRun[]; passed: PassedRuns }> {
  const all = await runsOfRows(
    readNotebookFile(path),
    flags.each!,
    await givenInFlags(flags)
  );
  const runs = all.map(
    ({ label, file }) => [label, file.injection?.source ?? ''] as const
  );
  return { all, passed: new PassedRuns(command, [path], runs, flags) };
}

/** `isLost` says whether the result of a row's pass has gone since. */
export function dueRows(
  all: RowRun[],
  passed: PassedRuns,
  flags: EachFlags,
  isLost: (row: RowRun) => boolean = () => false
): RowRun[] {
  if (!flags.lastFailed) {
    return all;
  }
  const done = passed.labels();
  return failedOrAll(all, row => !done.has(row.label) || isLost(row), 'row');
}

export function batchOfRows<Row extends RowRun>(
  rows: readonly Row[],
  passed: PassedRuns,
  flags: EachFlags,
  runnerOn: (kernels: Kernels) => RunRow<Row> | Promise<RunRow<Row>>
): Batch {
  const [{ file }] = rows;
  const byLabel = new Map(rows.map(row => [row.label, row]));
  return {
    size: rows.length,
    fullSize: passed.runCount,
    rerunHint: rerunHint(flags, 'row'),
    identify: at => ({
      path: file.name,
      row: rows[at].number,
      parameters: rows[at].file.injection?.values
    }),
    async prepare(kernels) {
      const runRow = await runnerOn(kernels);
      return {
        projects: readProjects([file.path], flags),
        heading: place => [
          `Running ${file.name} for ${count(rows.length, 'row')} ${place}`
        ],
        run: pool =>
          runNotingPasses([...byLabel.keys()], passed, pool, label =>
            runRow(byLabel.get(label)!, pool)
          )
      };
    }
  };
}
