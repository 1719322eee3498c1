// Declares each command's flags. Its code is loaded only when it runs.
import { Command, InvalidArgumentError, Option } from 'commander';
import { DEFAULT_TIMEOUT } from '../../core/run/limits';
import { VERIFY_DEFAULTS } from '../../core/run/options';
import { withCompareFlags } from '../compare/flags';
import { parseTags } from '../flags/choice';
import {
  parseCount,
  parseDecision,
  parseList,
  parseName,
  parseSeconds,
  withRunFlags,
  withSafeFlags
} from '../flags/flags';
import { parseRepeated, withParameterFlags } from '../flags/parameters';
import { enterRoot } from '../mcp/root';
import { InputError } from '../../core/util/errors';
import { execInItsMode } from './execModes';
import type { VerifyFlags } from './verify';

const JSON_HELP = 'print a JSON report, and all else on standard error';
const EACH_HELP = 'run once for each row of values in this CSV or YAML file';
const JOBS_HELP = 'kernels at once (default: the cores)';
const LAST_FAILED_HELP =
  'take only the notebooks, or rows of --each, that did not pass last time';
const DRY_RUN_HELP = 'list the cells that would run and why, and run none';

function choiceOptions(): Option[] {
  const options = [
    new Option('--to-cell <cell>', 'through this cell: its id, or @N'),
    new Option('--first <n>', 'the first n cells of any type').argParser(
      parseCount
    ),
    new Option('--chapter <name>', 'from the top to the end of this chapter'),
    new Option('--only <name>', 'this chapter, and the cells that it needs'),
    new Option('--needed <cell>', 'this cell, and the cells that it needs'),
    new Option(
      '--tag <a,b>',
      'the cells with a tag, and the cells that they need'
    ).argParser(parseTags),
    new Option('--up2id <n|cell>', '--first for a count, else --to-cell')
  ];
  const names = options.map(option => option.attributeName());
  return options.map(option =>
    option
      .argParser<unknown>(option.parseArg ?? parseName)
      .conflicts(names.filter(name => name !== option.attributeName()))
      .helpGroup('Choosing cells (default: all):')
  );
}

function parseShard(text: string): VerifyFlags['shard'] {
  const [index, total] = (/^\s*(\d+)\s*\/\s*(\d+)\s*$/.exec(text) ?? [])
    .slice(1)
    .map(Number);
  if (!(index >= 1 && index <= total)) {
    throw new InvalidArgumentError('Give I/N, with I from 1 to N.');
  }
  return { index, total };
}

function withDiscoveryFlags(command: Command): void {
  command
    .option(
      '--include <glob>',
      'in folders, also text notebooks that match, such as "*.qmd"',
      parseRepeated
    )
    .option(
      '--ignore-file <file>',
      'in place of the nearest .nbignore',
      parseName
    )
    .option('--force-ignore', 'ignore notebooks that are named, too');
}

/** The names are alike, and a CI job would then keep a folder that stays empty. */
function checkCacheDir(flags: VerifyFlags, command: Command): void {
  const isTyped = command.getOptionValueSource('cacheDir') === 'cli';
  if (flags.cache && isTyped && !flags.replayHttp) {
    throw new InputError(
      '--cache-dir names the folder of --replay-http, not of --cache. What --cache remembers is always in .nbwarden_cache, in the project root.'
    );
  }
}

export function execCommand(): Command {
  const command = new Command('exec')
    .description('Run notebooks, or parts of them, and save their outputs.')
    .argument('<path...>', 'a notebook, or several notebooks and folders')
    .addOption(
      new Option(
        '--dest <file>',
        'save there, not in place; {name} is a parameter'
      )
        .argParser(parseName)
        .conflicts('checkOnly')
    )
    .option('--each <file>', EACH_HELP, parseName)
    .option('-j, --jobs <n>', JOBS_HELP, parseCount)
    .addOption(
      new Option(
        '--watch',
        'keep the kernel, and run what changed at each save'
      ).conflicts([
        'each',
        'dryRun',
        'retries',
        ...choiceOptions()
          .map(option => option.attributeName())
          .filter(name => name !== 'needed')
      ])
    )
    .option('--last-failed', LAST_FAILED_HELP)
    .addOption(
      new Option(
        '--debug',
        'at a terminal, stop at the first failure and open the debugger there'
      ).conflicts(['watch', 'retries'])
    )
    .option('--check-only', 'write no notebook and no project file')
    .option('--stop-on-error', 'stop at the first failure')
    .addOption(
      new Option('--exc-stop', 'the same as --stop-on-error').implies({
        stopOnError: true
      })
    )
    .option('--allow-new', 'run unapproved cells under the guard')
    .option('--no-show-output', "do not print cells' output")
    .option('--verbose', 'name every cell, and print output as it comes')
    .option('--dry-run', DRY_RUN_HELP)
    .option('--json', JSON_HELP);
  withDiscoveryFlags(command);
  choiceOptions().forEach(option => command.addOption(option));
  withParameterFlags(command);
  return withRunFlags(command, 'exec', { timeout: DEFAULT_TIMEOUT }).action(
    async (paths, flags) => {
      process.exitCode = await execInItsMode(paths, flags, command);
    }
  );
}

export function verifyCommand(): Command {
  const command = new Command('verify')
    .description('Check that notebooks run, each on a fresh kernel.')
    .argument('[path...]', 'notebooks and folders (default: this folder)')
    .option('-j, --jobs <n>', JOBS_HELP, parseCount)
    .option('--list-only', 'list the notebooks, and run none')
    .addOption(
      new Option('--each <file>', EACH_HELP)
        .argParser(parseName)
        .conflicts(['shard', 'cache', 'serve'])
    )
    .option('--shard <i/n>', 'take the i-th of n shares', parseShard)
    .option('--cache', 'skip a notebook that passed, if nothing has changed')
    .option('--last-failed', LAST_FAILED_HELP)
    .option('--verbose', 'with --cache, say why each notebook ran')
    .option('--junit <file>', 'write JUnit XML', parseName)
    .option('--dry-run', DRY_RUN_HELP)
    .option('--json', JSON_HELP)
    .addOption(new Option('--serve').hideHelp());
  withDiscoveryFlags(command);
  choiceOptions().forEach(option => command.addOption(option));
  withCompareFlags(command);
  withParameterFlags(command);
  return withRunFlags(command, 'verify', VERIFY_DEFAULTS).action(
    async (paths, flags) => {
      checkCacheDir(flags, command);
      const verify = flags.serve
        ? (await import('./serve')).serve
        : (await import('./verify')).verify;
      process.exitCode = await verify(paths, flags);
    }
  );
}

export function chaptersCommand(): Command {
  return new Command('chapters')
    .description("List a notebook's chapters.")
    .argument('<notebook>')
    .option('--json', 'print JSON')
    .action(async (notebook, flags) =>
      (await import('./chapters')).chapters(notebook, flags)
    );
}

export function parametersCommand(): Command {
  return new Command('parameters')
    .description("List a notebook's parameters, with their types and defaults.")
    .argument('<notebook>')
    .option('--json', 'print JSON')
    .action(async (notebook, flags) =>
      (await import('./parameters')).parameters(notebook, flags)
    );
}

export function approvalsCommand(): Command {
  return withParameterFlags(new Command('approvals'))
    .description('Show or change what the project file approves.')
    .argument(
      '[paths...]',
      'notebooks or folders (default: all that the project file names)'
    )
    .option(
      '--approve <cell|function[:effect[=target],...]>',
      'approve it, with these effects and targets, or those that review finds',
      parseDecision
    )
    .option(
      '--approve-all',
      'approve every cell that waits, for the targets that review finds'
    )
    .option('--revoke <cell|function>', 'take its approval back', parseList)
    .option('--json', 'print JSON')
    .action(async (paths, flags) => {
      process.exitCode = await (
        await import('./approvals')
      ).approvals(paths, flags);
    });
}

export function resultsCommand(): Command {
  return new Command('results')
    .description(
      'List or clear the cell results that are saved on this machine.'
    )
    .argument('[paths...]', 'notebooks or folders (default: all)')
    .option('--clear', 'remove them')
    .option('--json', 'print JSON')
    .action(async (paths, flags) =>
      (await import('./results')).results(paths, flags)
    );
}

export function evalCommand(): Command {
  const command = new Command('eval')
    .description(
      'Run code in the kernel of an open notebook or of `exec --watch`, and print the result as JSON.'
    )
    .argument('<code>', 'Python, or - to read it from standard input')
    .option(
      '--notebook <file>',
      'whose kernel (default: the only one running)',
      parseName
    )
    .option(
      '--server <url>',
      'look there; the token is JUPYTER_TOKEN',
      parseName
    )
    .addOption(
      new Option(
        '--in-watch',
        "take the watch's kernel, even if Jupyter has one too"
      ).conflicts('server')
    )
    .option(
      '--timeout <s>',
      'limit for the code, and for waiting on a busy kernel (default: 30)',
      parseSeconds
    );
  return withSafeFlags(command).action(async (code, flags) => {
    process.exitCode = await (await import('./eval')).evalCode(code, flags);
  });
}

export function mcpCommand(): Command {
  return withRunFlags(
    new Command('mcp')
      .description(
        'Serve the notebooks in this folder to an agent, over MCP on standard input.'
      )
      .option(
        '--root <dir>',
        'serve this folder, as if started there (default: the working directory)',
        parseName
      )
      // At once, since the defaults are then read from that folder's pyproject.toml.
      .on('option:root', enterRoot)
      .option(
        '--edit',
        'add the tools that edit, insert, delete and move cells'
      )
      .option(
        '--max-kernels <n>',
        'kept kernels at once (default: 4)',
        parseCount
      )
      .option(
        '--idle-timeout <s>',
        'end a kept kernel that is unused for this long (default: 1800)',
        parseSeconds
      )
      .option(
        '--timeout <s>',
        'the highest limit that a call or cell can have (default: 600)',
        parseSeconds
      ),
    'mcp'
  ).action(async flags => {
    process.exitCode = await (await import('../mcp/server')).serve(flags);
  });
}
