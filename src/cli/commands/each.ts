// `--each`: the batch that runs one notebook for each row of a file.
import { verifyAll } from '../../core/verify/verification';
import type { ParameterFlags } from '../flags/parameters';
import { readProjects } from '../headless/project';
import type { Kernels } from '../kernels/kernels';
import { readNotebookFile } from '../notebook/file';
import { givenInFlags } from '../parameters/given';
import { runsOfRows, type RowRun } from '../parameters/rows';
import { count } from '../terminal/screen';
import type { Batch, BatchFlags, BatchPool, BatchReport } from './batch';

export interface EachFlags extends BatchFlags, ParameterFlags {
  readonly each?: string;
}

type RunRow<Row> = (row: Row, pool: BatchPool) => Promise<BatchReport>;

export async function openRows(
  path: string,
  flags: EachFlags
): Promise<RowRun[]> {
  return runsOfRows(
    readNotebookFile(path),
    flags.each!,
    await givenInFlags(flags)
  );
}

export function batchOfRows<Row extends RowRun>(
  rows: readonly Row[],
  flags: EachFlags,
  runnerOn: (kernels: Kernels) => RunRow<Row> | Promise<RunRow<Row>>
): Batch {
  const [{ file }] = rows;
  const byLabel = new Map(rows.map(row => [row.label, row]));
  return {
    size: rows.length,
    identify: at => ({
      path: file.name,
      row: at + 1,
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
          verifyAll([...byLabel.keys()], {
            ...pool,
            async verify(label) {
              pool.onProgress(label);
              const report = await runRow(byLabel.get(label)!, pool);
              return { ...report, path: label };
            }
          })
      };
    }
  };
}
