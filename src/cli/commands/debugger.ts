// `exec --debug`: the post-mortem debugger's prompt.
import * as path from 'node:path';
import { createInterface } from 'node:readline';
import { asObject } from '../../core/util/json';
import type { Evaluation } from '../../kernel/evaluate';
import { KernelMonitor } from '../../kernel/monitor';
import { SOURCES } from '../../kernel/sources.generated';
import { evaluateSnippet } from '../headless/evaluateLive';
import type { FailedRun } from '../headless/fileRun';
import { kernelFolder } from '../kernels/kernels';
import { hiddenIn } from '../notebook/reported';
import { limitClock } from '../system/clock';
import { terminalAdvice } from '../terminal/advice';
import { visibleText } from '../terminal/cellLog';
import { inline, Screen } from '../terminal/screen';
import { printWarnings } from '../terminal/summary';

const ENDED_TYPE = 'application/vnd.nbwarden.debugger-ended';
/** Not sent, since the kernel may still be busy with a command that ignored Ctrl+C. */
const QUIT = /^\s*(q|quit|exit)\s*$/;

/** A null line opens the debugger. A person is waiting, so there is no time limit. */
function send(
  { file, kernel, job }: FailedRun,
  line: string | null,
  signal: AbortSignal
): Promise<Evaluation> {
  const [source, argument] = [SOURCES.postmortem, JSON.stringify(line)].map(
    text => JSON.stringify(text)
  );
  return evaluateSnippet(
    {
      code: `__import__('builtins').exec(${source}, {'__name__': 'nbwarden_postmortem', 'line': ${argument}})`,
      timeout: 0,
      flags: job.flags,
      signal,
      advice: folder => (remedy, cell) =>
        terminalAdvice(folder)(hiddenIn(file, remedy), cell)
    },
    {
      ...kernel,
      project: job.project,
      folder: job.kernels.local ? kernelFolder(file.path, job.flags) : null,
      kept: { confined: Boolean(kernel.landlock?.ruleset) }
    }
  );
}

/** Returns whether the debugger is still open. */
function show(screen: Screen, run: FailedRun, evaluation: Evaluation): boolean {
  if (run.kernel.connection.isDisposed) {
    screen.line('The kernel has died.');
    return false;
  }
  const { status, outputs, error } = evaluation;
  const shown = outputs.filter(({ data }) => !(ENDED_TYPE in asObject(data)));
  screen.write(hiddenIn(run.file, shown.map(visibleText).join('')));
  if (!['ok', 'error', 'cancelled'].includes(status)) {
    screen.line(hiddenIn(run.file, error));
  }
  printWarnings(screen, hiddenIn(run.file, evaluation.warnings));
  return (
    shown.length === outputs.length &&
    !['kernel-died', 'not-run'].includes(status)
  );
}

/** Resolves when the person leaves, or the job is stopped. */
export async function debugAtTerminal(run: FailedRun): Promise<void> {
  const { file, cell, kernel, job } = run;
  // Else a command would wait for a kernel that has died.
  void kernel.lost.then(() => kernel.connection.dispose());
  const screen = new Screen(process.stderr);
  screen.line(
    inline(
      `Debugging cell ${cell.index + 1} of ${path.basename(file.path)}: ${cell.message}`
    )
  );
  const opened = await send(run, null, job.signal);
  if (!show(screen, run, opened) || opened.status !== 'ok') {
    return;
  }
  screen.line(
    screen.paint(
      'dim',
      'Type an expression, u or d for another frame, h for help, or q to leave.'
    )
  );
  const lines = createInterface({
    input: process.stdin,
    output: process.stderr,
    prompt: 'ipdb> ',
    signal: job.signal
  });
  let command: AbortController | undefined;
  let isOpen = true;
  lines.on('close', () => (isOpen = false));
  lines.on('SIGINT', () => {
    if (command) {
      return command.abort();
    }
    // At the prompt it drops what was typed, as in pdb.
    lines.write(null, { ctrl: true, name: 'e' });
    lines.write(null, { ctrl: true, name: 'u' });
  });
  lines.prompt();
  for await (const line of lines) {
    if (QUIT.test(line)) {
      break;
    }
    command = new AbortController();
    const signal = AbortSignal.any([job.signal, command.signal]);
    const evaluation = await send(run, line, signal);
    command = undefined;
    if (!show(screen, run, evaluation) && !signal.aborted) {
      break;
    }
    if (isOpen) {
      screen.endLine();
      lines.prompt();
    }
  }
  if (!isOpen) {
    screen.write('\n');
  }
  lines.close();
  if (KernelMonitor.of(kernel.connection, limitClock).isBusyBeside()) {
    kernel.stop(false);
  }
}
