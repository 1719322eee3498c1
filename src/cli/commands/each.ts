// `--each`: the batch that runs one notebook for each row of a file.
import { combineReports } from '../../core/run/report';
import { verifyAll } from '../../core/verify/verification';
import { PassedRows } from '../cache/passedRows';
import type { ParameterFlags } from '../flags/parameters';
import { readProjects } from '../headless/project';
import type { Kernels } from '../kernels/kernels';
import { readNotebookFile } from '../notebook/file';
import { givenInFlags } from '../parameters/given';
import { runsOfRows, type RowRun } from '../parameters/rows';
import { count } from '../terminal/screen';
import type { Batch, BatchFlags, BatchPool, BatchReport } from './batch';
import { failedOrAll } from './lastFailed';

export interface EachFlags extends BatchFlags, ParameterFlags {
  readonly each?: string;
}

type RunRow<Row> = (row: Row, pool: BatchPool) => Promise<BatchReport>;

/** `rows` are those to run. */
export async function openRows(
  path: string,
  flags: EachFlags,
  command: 'exec' | 'verify'
): Promise<{ all: RowRun[]; rows: RowRun[]; passed: PassedRows }> {
  const all = await runsOfRows(
    readNotebookFile(path),
    flags.each!,
    await givenInFlags(flags)
  );
  const passed = new PassedRows(command, all, flags);
  const rows = flags.lastFailed
    ? failedOrAll(passed.others(all), all, 'row')
    : all;
  return { all, rows, passed };
}

export function batchOfRows<Row extends RowRun>(
  rows: readonly Row[],
  passed: PassedRows,
  flags: EachFlags,
  runnerOn: (kernels: Kernels) => RunRow<Row> | Promise<RunRow<Row>>
): Batch {
  const [{ file }] = rows;
  const byLabel = new Map(rows.map(row => [row.label, row]));
  return {
    size: rows.length,
    fullSize: passed.rowCount,
    rerunHint: flags.lastFailed
      ? undefined
      : 'To run only the rows that did not pass, add --last-failed.',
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
        async run(pool) {
          passed.forget(rows);
          const reports = await verifyAll([...byLabel.keys()], {
            ...pool,
            jobs: flags.debug ? 1 : pool.jobs,
            async verify(label) {
              pool.onProgress(label);
              const row = byLabel.get(label)!;
              const report = await runRow(row, pool);
              if (report.status === 'passed') {
                passed.add(row);
              }
              return { ...report, path: label };
            }
          });
          if (combineReports(reports).status === 'passed') {
            passed.clear();
          }
          return reports;
        }
      };
    }
  };
}
