// Runs a command, and turns its end into an exit code.
import { once } from 'node:events';
import { CommanderError, type Command } from 'commander';
import { InputError } from '../../core/util/errors';
import { withProjectDefaults } from '../config/defaults';
import { watchStandardOutput } from '../system/standardOutput';
import { prepareStandardStreams } from '../system/standardStreams';
import { Screen } from '../terminal/screen';

const BAD_INPUT = 2;
/** What `KernelConnection` rejects with, unheard, when it is disposed or its kernel restarts while it connects. */
const DISPOSAL =
  /Kernel connection (disconnected|is disposed)|Canceled future for kernel_info_request/;

function quieten(): void {
  // @jupyterlab/services logs its every step, and to standard output.
  for (const level of ['debug', 'log', 'info', 'warn', 'error'] as const) {
    console[level] = () => undefined;
  }
  process.stderr.on('error', () => undefined);
  process.on('unhandledRejection', error => {
    if (!DISPOSAL.test(String(error))) {
      throw error;
    }
  });
}

function exitCodeFor(error: unknown): number {
  if (error instanceof CommanderError) {
    return error.exitCode && BAD_INPUT;
  }
  const isInput = error instanceof InputError;
  const text = isInput ? error.message : ((error as Error).stack ?? error);
  new Screen(process.stderr).line(`nbwarden: ${text}`);
  return isInput ? BAD_INPUT : 1;
}

/** When nothing is left that could finish a command, the runtime would end with the code of success. */
async function stalled(): Promise<never> {
  await once(process, 'beforeExit');
  throw new Error('The command ended before its work was done.');
}

/** Runs the command that the arguments name, then ends the process. A command may set `process.exitCode`. */
export async function runProgram(
  program: Command,
  commands: readonly Command[]
): Promise<never> {
  prepareStandardStreams();
  quieten();
  const flushOutput = watchStandardOutput();
  program.exitOverride().configureOutput({
    // The address in a mistyped flag may hold a token.
    outputError: (text, write) =>
      write(text.replace(/^error/, 'nbwarden').replace(/(?<=token=)\w+/g, '…'))
  });
  for (const command of commands) {
    program.addCommand(command.copyInheritedSettings(program));
  }
  withProjectDefaults(program, commands);
  await Promise.race([program.parseAsync(), stalled()]).catch(error => {
    process.exitCode = exitCodeFor(error);
  });
  const failure = await flushOutput();
  if (failure) {
    new Screen(process.stderr).line(
      `nbwarden: Cannot write to standard output: ${failure}.`
    );
    process.exitCode ||= 1;
  }
  await new Promise(resolve => process.stderr.write('', resolve));
  process.exit();
}
