// `nbwarden exec`: runs one notebook, prints what happens, and saves the outputs.
import { DEFAULT_TIMEOUT } from '../../core/run/limits';
import { combineReports, isSettled } from '../../core/run/report';
import { choiceOf, type ChoiceFlags } from '../flags/choice';
import { runOptionsOf, type RunFlags } from '../flags/flags';
import { catchInterrupts } from '../system/interrupts';
import { openKernels } from '../kernels/kernels';
import { readNotebookFile } from '../notebook/file';
import { Recording } from '../notebook/recording';
import {
  Destination,
  wasRefused,
  withSaved,
  type Saved,
  type SavedReport
} from '../notebook/save';
import { Project } from '../headless/project';
import { printReport } from '../reports/json';
import { runFile } from '../headless/runFile';
import { askAtTerminal, askEffectAtTerminal, canAsk } from '../terminal/ask';
import { CellLog, type Verbosity } from '../terminal/cellLog';
import { projectGrantLines } from '../terminal/grants';
import { duration, inline, Screen } from '../terminal/screen';
import { printRemedy, printWarnings, tally } from '../terminal/summary';

export interface ExecFlags extends RunFlags, ChoiceFlags, Verbosity {
  readonly dest?: string;
  readonly checkOnly?: boolean;
  readonly stopOnError?: boolean;
  readonly retry?: boolean;
  readonly allowNew?: boolean;
  readonly json?: boolean;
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
      ? 'Nothing was written'
      : saved?.kind === 'unchanged'
        ? `${inline(report.saved)} is unchanged`
        : `Saved ${inline(report.saved)}`;
  screen.line(`${screen.status(status)}: ${what}. ${where}.`);
}

export async function exec(path: string, flags: ExecFlags): Promise<number> {
  const file = readNotebookFile(path);
  const destination = flags.checkOnly
    ? undefined
    : new Destination(file, flags.dest);
  const project = new Project(file.path, !flags.checkOnly);
  const recording = new Recording(file);
  const screen = Screen.beside(flags.json);
  const log = new CellLog(screen, recording, flags);
  const kernels = await openKernels(flags);
  const interrupts = catchInterrupts();
  try {
    const running = runFile(recording, {
      kernels,
      flags,
      project,
      options: {
        ...runOptionsOf(flags),
        choice: choiceOf(flags, file),
        defaultTimeout: DEFAULT_TIMEOUT,
        keepGoing: !flags.stopOnError,
        fingerprints: flags.retry ? 'retry' : 'honour',
        localImports: true,
        outputs: true
      },
      admission: flags.allowNew ? 'guarded' : 'approved',
      record: flags.allowNew,
      signal: interrupts.signal,
      ask: canAsk() ? askAtTerminal : undefined,
      askEffect: canAsk() ? askEffectAtTerminal : undefined,
      onKernel: kernel => {
        screen.line(inline(`Running ${file.name} on ${kernel}`));
        if (flags.safe) {
          projectGrantLines(project.root, project.file).forEach(line =>
            screen.line(line)
          );
        }
      },
      onProgress: ({ current }) => log.onCurrent(current),
      onCell: cell => log.onCell(cell)
    });
    const ran = await (destination?.saveDuring(recording, running) ?? running);
    const saved = destination?.save(recording, ran);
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
    return interrupts.exitCode() ?? (report.status === 'passed' ? 0 : 1);
  } finally {
    printWarnings(new Screen(process.stderr), await kernels.close());
  }
}
