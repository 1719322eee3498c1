// `--each`: runs one notebook for each row of a file, in parallel, and gives one report.
import { setMaxListeners } from 'node:events';
import { combineReports } from '../../core/run/report';
import { verifyAll } from '../../core/verify/verification';
import { noProjectFile, Project } from '../headless/project';
import type { FileReport } from '../headless/runFile';
import { jobsFor } from '../headless/verifyFiles';
import { openKernels, type Kernels } from '../kernels/kernels';
import type { ParameterFlags } from '../flags/parameters';
import { readNotebookFile } from '../notebook/file';
import { givenInFlags } from '../parameters/given';
import { runsOfRows, type RowRun } from '../parameters/rows';
import { annotations } from '../reports/annotations';
import { printReport } from '../reports/json';
import type { RunFlags } from '../flags/flags';
import { catchInterrupts } from '../system/interrupts';
import { projectGrantLines } from '../terminal/grants';
import { VerifyProgress } from '../terminal/progress';
import { count, duration, inline, Screen } from '../terminal/screen';
import {
  printProblems,
  printRemedy,
  printWarnings,
  tally
} from '../terminal/summary';

export interface EachFlags extends RunFlags, ParameterFlags {
  readonly each?: string;
  readonly jobs?: number;
  readonly json?: boolean;
}

interface RowReport extends FileReport {
  saved?: string | null;
  backup?: string;
}

type RunRow<Row> = (
  row: Row,
  pool: { readonly jobs: number; readonly signal: AbortSignal }
) => Promise<RowReport>;

/** What a command does with its rows. */
interface RowCommand<Row> {
  runner(kernels: Kernels): RunRow<Row> | Promise<RunRow<Row>>;
  /** Writes a further report, in which a row's label is its path. Returns whether that worked. */
  write?(reports: RowReport[], seconds: number): boolean;
}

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

function printSummary(
  screen: Screen,
  reports: readonly RowReport[],
  seconds: number
): void {
  printProblems(
    screen,
    reports.filter(
      ({ status, cells }) => status !== 'incomplete' || cells.length
    )
  );
  const saved = reports.filter(report => report.saved).length;
  const counts = tally(reports, [
    'passed',
    'failed',
    'incomplete',
    'skipped'
  ]).join(', ');
  screen.line();
  for (const { backup, saved } of reports.filter(report => report.backup)) {
    screen.line(inline(`${saved} as it was before is kept as ${backup}`));
  }
  screen.line(
    `${screen.status(combineReports([...reports]).status, counts)} in ${duration(seconds)}${saved ? `. Saved ${count(saved, 'notebook')}.` : ''}`
  );
}

/** Nobody is asked anything, since several runs would ask at once. */
export async function runEach<Row extends RowRun>(
  rows: readonly Row[],
  flags: EachFlags,
  command: RowCommand<Row>
): Promise<number> {
  const [{ file }] = rows;
  const byLabel = new Map(rows.map(row => [row.label, row]));
  const screen = Screen.beside(flags.json);
  const jobs = jobsFor(rows.length, flags.jobs);
  const kernels = await openKernels(flags);
  const { signal, exitCode } = catchInterrupts();
  setMaxListeners(0, signal);
  try {
    const run = await command.runner(kernels);
    const { root, file: approved } = new Project(
      file.path,
      false,
      flags.safe ? undefined : noProjectFile
    );
    screen.line(
      inline(
        `Running ${file.name} for ${count(rows.length, 'row')} with ${count(jobs, 'job')} on ${kernels.describe(root)}`
      )
    );
    projectGrantLines(root, approved).forEach(line => screen.line(line));
    const progress = new VerifyProgress(screen, rows.length);
    const labelled = await verifyAll([...byLabel.keys()], {
      jobs,
      signal,
      async verify(label) {
        progress.running(label);
        const report = await run(byLabel.get(label)!, { jobs, signal });
        if (!flags.json && !command.write) {
          // Memory should not grow with output that nobody will be shown.
          report.cells.forEach(cell => {
            cell.stdout = cell.stderr = '';
            delete cell.outputs;
          });
        }
        return { ...report, path: label };
      },
      onFinished: report => progress.finished(report)
    });
    progress.end();
    const reports = labelled.map((report, at) => ({
      ...report,
      path: file.name,
      row: at + 1,
      parameters: rows[at].file.injection?.values
    }));
    if (process.env.GITHUB_ACTIONS === 'true') {
      reports.flatMap(annotations).forEach(line => screen.line(line));
    }
    printSummary(screen, labelled, progress.seconds);
    printRemedy(screen, reports, kernels.local);
    const whole = combineReports(reports);
    if (flags.json) {
      await printReport(whole);
    }
    const isWritten = command.write?.(labelled, progress.seconds) ?? true;
    return exitCode() ?? (isWritten && whole.status === 'passed' ? 0 : 1);
  } finally {
    printWarnings(new Screen(process.stderr), await kernels.close());
  }
}
