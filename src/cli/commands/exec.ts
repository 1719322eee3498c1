// `nbwarden exec`: runs one notebook, prints what happens, and saves the outputs.
import { isInjectedKey } from '../../core/notebook/injected';
import { DEFAULT_TIMEOUT } from '../../core/run/limits';
import {
  combineReports,
  decisiveCell,
  isSettled,
  type NotebookReport
} from '../../core/run/report';
import { DEFAULT_OPTIONS, readOptions } from '../../core/run/options';
import { choiceOf, type ChoiceFlags } from '../flags/choice';
import type { RunFlags } from '../flags/flags';
import type { ParameterFlags } from '../flags/parameters';
import { destFor } from '../parameters/destName';
import { givenInFlags } from '../parameters/given';
import { applyParameters } from '../parameters/inject';
import { catchInterrupts } from '../system/interrupts';
import { kernelFolder, openKernels, type Kernels } from '../kernels/kernels';
import { readNotebookFile, type NotebookFile } from '../notebook/file';
import { hiddenIn } from '../notebook/reported';
import { Recording } from '../notebook/recording';
import {
  checkDest,
  Destination,
  wasRefused,
  whyOnlyToDest,
  withSaved,
  type Saved,
  type SavedReport
} from '../notebook/save';
import { Project } from '../headless/project';
import { withRetries } from '../headless/retries';
import { describeFlakiness } from '../reports/problems';
import { printReport } from '../reports/json';
import { runFile, type FileJob } from '../headless/runFile';
import { askAtTerminal, askEffectAtTerminal, canAsk } from '../terminal/ask';
import { CellLog, type Verbosity } from '../terminal/cellLog';
import { projectGrantLines } from '../terminal/grants';
import { duration, inline, Screen } from '../terminal/screen';
import {
  printForeseen,
  printRemedy,
  printWarnings,
  tally
} from '../terminal/summary';

export interface ExecFlags
  extends RunFlags, ChoiceFlags, ParameterFlags, Verbosity {
  readonly each?: string;
  readonly jobs?: number;
  readonly watch?: boolean;
  readonly dryRun?: boolean;
  readonly dest?: string;
  readonly checkOnly?: boolean;
  readonly stopOnError?: boolean;
  readonly allowNew?: boolean;
  readonly json?: boolean;
  readonly lastFailed?: boolean;
  readonly debug?: boolean;
  /** What `--debug` does at a terminal. */
  readonly postMortem?: FileJob['postMortem'];
}

function printEnding(screen: Screen, report: SavedReport, saved?: Saved): void {
  const { status, cells, seconds, backup, message } = report;
  printWarnings(screen, report.warnings);
  // No cell's line says why a run whose cells all passed did not.
  if (
    status !== 'passed' &&
    cells.length &&
    cells.every(isSettled) &&
    !report.warnings.includes(message)
  ) {
    screen.line(inline(message));
  }
  if (backup) {
    screen.line(
      `The file as it was before this run is kept as ${inline(backup)}`
    );
  }
  const counts = tally(cells, [...new Set(cells.map(cell => cell.status))]);
  const what = counts.length
    ? `${counts.join(', ')} in ${duration(seconds)}`
    : message || 'no code to run';
  const where =
    report.saved === null
      ? saved?.kind === 'shown'
        ? 'Shown in JupyterLab, and not saved yet'
        : 'Nothing was written'
      : saved?.kind === 'unchanged'
        ? `${inline(report.saved)} is unchanged`
        : `Saved ${inline(report.saved)}`;
  const { index = 0, savedIndex } = decisiveCell(report) ?? {};
  const there =
    savedIndex === undefined
      ? ''
      : `, where cell ${index + 1} is cell ${savedIndex + 1}`;
  const verdict = report.flaky
    ? `${screen.paint('yellow', 'flaky')}, ${describeFlakiness(report)}`
    : screen.status(status);
  screen.line(`${verdict}: ${what}. ${where}${there}.`);
}

/** The notebook with its parameters, and `--dest` with their values. */
export async function openSource(
  path: string,
  flags: ExecFlags
): Promise<{ file: NotebookFile; dest?: string }> {
  const typed = await givenInFlags(flags);
  const { file, given } = await applyParameters(readNotebookFile(path), typed);
  return { file, dest: flags.dest && destFor(flags.dest, given) };
}

/** Undefined if nothing is to be saved. */
export function destinationOf(
  file: NotebookFile,
  dest: string | undefined,
  { checkOnly }: ExecFlags
): Destination | undefined {
  return checkOnly || (dest === undefined && whyOnlyToDest(file))
    ? undefined
    : new Destination(file, dest);
}

/** Said before the run, which may be long. */
export function warnIfUnsaved(file: NotebookFile, flags: ExecFlags): void {
  const why = !flags.checkOnly && !flags.dest && whyOnlyToDest(file);
  printWarnings(Screen.beside(flags.json), why ? [`${why}.`] : []);
}

export function termsOf(
  file: NotebookFile,
  flags: ExecFlags
): Pick<
  FileJob,
  'project' | 'options' | 'admission' | 'record' | 'postMortem'
> {
  return {
    project: new Project(file.path, !flags.checkOnly),
    options: {
      ...DEFAULT_OPTIONS,
      ...readOptions('exec', flags),
      choice: choiceOf(flags, file),
      defaultTimeout: DEFAULT_TIMEOUT,
      keepGoing: !flags.stopOnError,
      // Every row would pay for the same block.
      stopsAhead: Boolean(flags.stopOnError || flags.each),
      fingerprints: 'honour',
      usesResults: true,
      outputs: true
    },
    admission: flags.allowNew ? 'guarded' : 'approved',
    record: flags.allowNew,
    postMortem: flags.postMortem
  };
}

/** One run of `exec`, as a person at a terminal sees it. */
export interface ExecRun {
  readonly recording: Recording;
  readonly flags: ExecFlags;
  readonly kernels: Kernels;
  readonly screen: Screen;
  readonly log: CellLog;
}

/** A right whose target holds a secret is not shown whole, and never stored. */
function askEffectAbout(file: NotebookFile): FileJob['askEffect'] {
  return async (cell, block, offers, signal) => {
    const shown = hiddenIn(file, block);
    // A wider offer is cut from the target, and may hold a part of the secret.
    const exact = hiddenIn(file, offers.exact);
    const isSecret = shown.target !== block.target;
    const reach = await askEffectAtTerminal(
      cell,
      shown,
      isSecret ? { exact, wider: null } : offers,
      signal
    );
    return reach && isSecret ? 'once' : reach;
  };
}

export function execJob(
  { recording: { file }, flags, kernels, screen, log }: ExecRun,
  signal: AbortSignal
): FileJob {
  const terms = termsOf(file, flags);
  const { project } = terms;
  return {
    ...terms,
    kernels,
    flags,
    signal,
    ask: canAsk() ? askAtTerminal : undefined,
    askEffect: canAsk() ? askEffectAbout(file) : undefined,
    onKernel: kernel => {
      screen.line(inline(`Running ${file.name} on ${kernel}`));
      if (flags.safe) {
        projectGrantLines(project.root, project.file).forEach(line =>
          screen.line(line)
        );
      }
    },
    onProgress: ({ current, ranBecause }) =>
      log.onCurrent(isInjectedKey(current) ? null : current, ranBecause),
    onForeseen: cells =>
      printForeseen(
        screen,
        file.name,
        cells,
        kernels.local ? kernelFolder(file.path, flags) : null
      ),
    onCell: cell => log.onCell(cell)
  };
}

export async function printOutcome(
  { recording, flags, kernels, screen, log }: ExecRun,
  ran: NotebookReport,
  saved: Saved | undefined
): Promise<SavedReport> {
  const report = withSaved(ran, saved);
  const refused = ran.cells.filter(cell => cell.status === 'refused').length;
  const isRefusal = wasRefused(recording, ran);
  if (isRefusal) {
    log.flushRefusal();
    printWarnings(screen, report.warnings);
    screen.line(
      `${screen.status(report.status)}: no cell was run. Nothing was written.`
    );
  } else {
    log.flush();
    printEnding(screen, report, saved);
  }
  // Flags alone approve no new cell, and a single refusal has named its own.
  if (!refused || (flags.allowNew && !(isRefusal && refused === 1))) {
    printRemedy(screen, [report], kernels.local);
  }
  if (flags.json) {
    await printReport(combineReports([report]));
  }
  return report;
}

export async function exec(path: string, flags: ExecFlags): Promise<number> {
  const { file, dest } = await openSource(path, flags);
  if (flags.dryRun) {
    if (dest) {
      checkDest(file, dest);
    }
    return (await import('./dryRun')).dryRunExec(file, flags);
  }
  const destination = destinationOf(file, dest, flags);
  const screen = Screen.beside(flags.json);
  const kernels = await openKernels(flags);
  const interrupts = catchInterrupts();
  try {
    const { signal } = interrupts;
    let run!: ExecRun;
    const onRetry = (failed: number): void => {
      run.log.flush();
      screen.line(`Attempt ${failed} of ${flags.retries! + 1} failed.`);
    };
    warnIfUnsaved(file, flags);
    const ran = await withRetries(
      { retries: flags.retries, signal, onRetry },
      () => {
        const recording = new Recording(file);
        const log = new CellLog(screen, recording, flags);
        run = { recording, flags, kernels, screen, log };
        const running = runFile(recording, execJob(run, signal));
        return destination?.saveDuring(recording, running) ?? running;
      }
    );
    const report = await printOutcome(
      run,
      ran,
      destination?.save(run.recording, ran)
    );
    return interrupts.exitCode() ?? (report.status === 'passed' ? 0 : 1);
  } finally {
    printWarnings(new Screen(process.stderr), await kernels.close());
  }
}
