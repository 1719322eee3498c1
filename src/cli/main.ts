// Puts the commands together.
import { Command } from 'commander';
import { version } from '../../package.json';
import {
  approvalsCommand,
  chaptersCommand,
  evalCommand,
  execCommand,
  mcpCommand,
  parametersCommand,
  resultsCommand,
  verifyCommand
} from './commands';
import { runProgram } from './commands/program';

const program = new Command('nbwarden')
  .description(
    'Run notebooks with time limits and a guard against unapproved effects.'
  )
  .version(version);

void runProgram(program, [
  execCommand(),
  verifyCommand(),
  mcpCommand(),
  chaptersCommand(),
  parametersCommand(),
  approvalsCommand(),
  resultsCommand(),
  evalCommand()
]);
