// Runs several notebooks or rows in parallel, and gives one report.
import { setMaxListeners } from 'node:events';
import { combineReports, type CellReport } from '../../core/run/report';
import type { Progress } from '../../core/run/run';
import type { ProjectFile } from '../../core/safety/projectFile';
import { ignoredFields, type Ignored } from '../../core/verify/discovery';
import type { Times } from '../../core/verify/verification';
import { LastTimes } from '../cache/lastTimes';
import type { RunFlags } from '../flags/flags';
import type { FileReport } from '../headless/runFile';
import { jobsFor } from '../headless/verifyFiles';
import { openKernels, type Kernels } from '../kernels/kernels';
import { annotations } from '../reports/annotations';
import { printReport } from '../reports/json';
import { writeJunit } from '../reports/junitFile';
import { catchInterrupts } from '../system/interrupts';
import { terminalAdvice } from '../terminal/advice';
import { printCacheReasons } from '../terminal/cacheReasons';
import { projectGrantLines } from '../terminal/grants';
import { ignoredLines } from '../terminal/ignored';
import { VerifyProgress } from '../terminal/progress';
import { count, duration, inline, Screen } from '../terminal/screen';
import {
  printFlaky,
  printProblems,
  printRemedy,
  printWarnings,
  tally
} from '../terminal/summary';

export interface BatchFlags extends RunFlags {
  readonly jobs?: number;
  readonly json?: boolean;
  readonly verbose?: boolean;
  /** Each run has the terminal for itself. */
  readonly debug?: boolean;
  readonly lastFailed?: boolean;
}

/** Its path is what the terminal and JUnit call the run: a notebook's path, or a row's label. */
export interface BatchReport extends FileReport {
  saved?: string | null;
  backup?: string;
}

export interface BatchPool {
  /**
   * Those of the whole batch, however few of its runs are taken. Several jobs limit a kernel's
   * threads, and a saved result holds only under the limit with which it was computed.
   */
  readonly jobs: number;
  /** How many run side by side. */
  readonly atOnce: number;
  readonly signal: AbortSignal;
  readonly times: Times;
  onProgress(label: string, progress?: Progress): void;
  onFinished(report: BatchReport): void;
}

export interface PreparedBatch {
  /** By root. */
  readonly projects: ReadonlyMap<string, ProjectFile>;
  /** The first lines. `place` says with how many jobs, and on which kernels. */
  heading(place: string): string[];
  run(pool: BatchPool): Promise<BatchReport[]>;
}

export interface Batch {
  readonly size: number;
  /** With the runs that `--last-failed` leaves out. */
  readonly fullSize?: number;
  readonly ignored?: readonly Ignored[];
  /** The JUnit file to write. */
  readonly junit?: string;
  /** Said if some runs passed, and others did not. */
  readonly rerunHint?: string;
  prepare(kernels: Kernels): Promise<PreparedBatch>;
  /** What the JSON report says of a run in place of its label. */
  identify?(at: number): Partial<BatchReport>;
}

/** Memory should not grow with output that nobody will be shown. */
function forgetOutputs({ cells }: BatchReport): void {
  for (const cell of cells) {
    cell.stdout = cell.stderr = '';
    delete cell.outputs;
  }
}

/** The flags that allow its effects would not start it. */
const isUnapproved = ({ reason }: CellReport): boolean =>
  reason?.kind === 'refused' && reason.refusal === 'unapproved';

function printSummary(
  screen: Screen,
  reports: readonly BatchReport[],
  ignored: readonly Ignored[],
  seconds: number
): void {
  if (ignored.length) {
    screen.line(['', ...ignoredLines(ignored)].join('\n'));
  }
  printFlaky(screen, reports);
  printProblems(
    screen,
    reports.filter(
      ({ status, cells }) => status !== 'incomplete' || cells.length
    )
  );
  const counts = [
    ...tally(reports, ['passed', 'failed', 'incomplete', 'skipped']),
    ...(ignored.length ? [`${ignored.length} ignored`] : [])
  ];
  if (!counts.length) {
    return;
  }
  const passes = (['cached', 'flaky'] as const).flatMap(kind => {
    const found = reports.filter(report => report[kind]).length;
    return found ? `${found} ${kind}` : [];
  });
  if (passes.length) {
    counts[0] += ` (${passes.join(', ')})`;
  }
  screen.line();
  for (const { backup, saved } of reports.filter(report => report.backup)) {
    screen.line(inline(`${saved} as it was before is kept as ${backup}`));
  }
  const { status } = combineReports([...reports]);
  const saved = reports.filter(report => report.saved).length;
  screen.line(
    `${screen.status(status, counts.join(', '))} in ${duration(seconds)}${saved ? `. Saved ${count(saved, 'notebook')}.` : ''}`
  );
}

/** Returns the exit code. Nobody is asked anything, since several runs would ask at once. */
export async function runBatch(
  batch: Batch,
  flags: BatchFlags
): Promise<number> {
  const { size, junit, ignored = [] } = batch;
  const screen = Screen.beside(flags.json);
  const jobs = jobsFor(batch.fullSize ?? size, flags.jobs);
  const atOnce = flags.debug ? 1 : Math.min(jobs, size);
  const kernels = await openKernels(flags);
  if (size > 1) {
    kernels.expectSeveral?.();
  }
  const { signal, exitCode } = catchInterrupts();
  setMaxListeners(0, signal);
  try {
    const { projects, heading, run } = await batch.prepare(kernels);
    const pythons = new Set([...projects.keys()].map(r => kernels.describe(r)));
    const place = `with ${count(atOnce, 'job')} on ${[...pythons].join(', ')}`;
    heading(place).forEach(line => screen.line(inline(line)));
    for (const [root, file] of projects) {
      projectGrantLines(root, file).forEach(line => screen.line(line));
    }
    const progress = new VerifyProgress(screen, size, !flags.debug);
    const times = new LastTimes(size ? batch.identify?.(0).path : undefined);
    const labelled = await run({
      jobs,
      atOnce,
      signal,
      times,
      onProgress: (label, at) =>
        progress.running(label, at && ` ${at.position}/${at.turns.length}`),
      onFinished(report) {
        progress.finished(report);
        if (!flags.json && !junit) {
          forgetOutputs(report);
        }
      }
    });
    progress.end();
    times.save();
    const reports = labelled.map((report, at) => ({
      ...report,
      ...batch.identify?.(at)
    }));
    if (flags.verbose) {
      printCacheReasons(screen, labelled);
    }
    if (process.env.GITHUB_ACTIONS === 'true') {
      reports.flatMap(annotations).forEach(command => screen.line(command));
    }
    printSummary(screen, labelled, ignored, progress.seconds);
    printRemedy(screen, reports, kernels.local);
    if (reports.some(({ cells }) => cells.some(isUnapproved))) {
      screen.line(terminalAdvice(null)({ kind: 'approve' }));
    }
    const whole = combineReports(reports);
    const hasPass = reports.some(({ status }) => status === 'passed');
    if (batch.rerunHint && hasPass && whole.status !== 'passed') {
      screen.line(batch.rerunHint);
    }
    if (flags.json) {
      await printReport({
        ...whole,
        ...(batch.ignored && ignoredFields(ignored))
      });
    }
    const isWritten = !junit || writeJunit(junit, labelled, progress.seconds);
    return exitCode() ?? (isWritten && whole.status === 'passed' ? 0 : 1);
  } finally {
    printWarnings(new Screen(process.stderr), await kernels.close());
  }
}
