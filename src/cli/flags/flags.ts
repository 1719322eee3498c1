// The flags that several commands share, and how their values are read.
import { realpathSync } from 'node:fs';
import { InvalidArgumentError, Option, type Command } from 'commander';
import { EFFECTS, isEffect, type Effect } from '../../core/facts/facts';
import {
  readMemorySize,
  SIZE_HINT,
  type MemorySize
} from '../../core/run/memoryLimits';
import {
  declaredAt,
  spelled,
  type Options,
  type OptionType
} from '../../core/run/options';
import type { Right } from '../../core/safety/policy';
import type { KernelFlags } from '../kernels/kernels';
import { absolute, isFolder } from '../system/files';

export interface SafeFlags {
  readonly safe: boolean;
  readonly blockMagics?: boolean;
  readonly allow?: readonly string[];
  readonly okWrites?: readonly string[];
  readonly okDests?: readonly string[];
  readonly okHosts?: readonly string[];
  readonly okEffects?: readonly Effect[];
  readonly replayHttp?: boolean;
  readonly cacheDir?: string;
  readonly cacheDomains?: readonly string[];
}

/** What `exec`, `verify` and `mcp` share. */
export type RunFlags = SafeFlags &
  KernelFlags &
  Options & { readonly retries?: number };

export function parseSeconds(text: string): number {
  const match = /^\s*(-?(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?)\s*s?\s*$/i.exec(
    text
  );
  if (!match) {
    throw new InvalidArgumentError('Give a number of seconds; 0 means none.');
  }
  return Number(match[1]);
}

function parseSize(text: string): MemorySize {
  const size = readMemorySize(text);
  if (size === undefined) {
    throw new InvalidArgumentError(SIZE_HINT);
  }
  return size;
}

export function parseCount(text: string): number {
  if (!/^\s*0*[1-9]\d*\s*$/.test(text)) {
    throw new InvalidArgumentError('Give a whole number from 1 up.');
  }
  return Number(text);
}

function parseRetries(text: string): number {
  if (!/^\s*\d+\s*$/.test(text)) {
    throw new InvalidArgumentError('Give a whole number from 0 up.');
  }
  return Number(text);
}

function parseFolder(text: string): string {
  if (!isFolder(parseName(text))) {
    throw new InvalidArgumentError('There is no such folder.');
  }
  return realpathSync(absolute(text));
}

/** An unset shell variable must not pass for a flag that was left out. */
export function parseName(text: string): string {
  if (!text.trim()) {
    throw new InvalidArgumentError('It is empty.');
  }
  return text;
}

/** `a,b` or a JSON list of strings. A repeated flag adds to the list. */
export function parseList(
  text: string,
  earlier: readonly string[] = []
): string[] {
  if (!/^\s*\[\s*("|\]\s*$)/.test(text)) {
    const items = text.split(',').map(item => item.trim());
    return [...earlier, ...items.filter(Boolean)];
  }
  try {
    const items: string[] = JSON.parse(text);
    return [...earlier, ...items.filter(item => item.trim())];
  } catch {
    throw new InvalidArgumentError('Give A,B or a JSON list of strings.');
  }
}

export function parseEffects(
  text: string,
  earlier: readonly Effect[] = []
): Effect[] {
  const effects = parseList(text).map(effect => effect.toLowerCase());
  if (!effects.every(isEffect)) {
    throw new InvalidArgumentError(`The effects are ${EFFECTS.join(', ')}.`);
  }
  return [...new Set([...earlier, ...effects])];
}

/** A cell or function to approve, with the rights that were named for it. */
export interface Decision {
  readonly name: string;
  /** A null target stands for those that review finds. Absent for all that review finds. */
  readonly rights?: readonly Right[];
}

/** `NAME`, or `NAME:` with a list of `EFFECT` and `EFFECT=TARGET`. */
export function parseDecision(
  text: string,
  earlier: readonly Decision[] = []
): Decision[] {
  const [, name, list] = /^([^:]*)(?::(.*))?$/s.exec(parseName(text))!;
  const rights = parseList(list ?? '').map(item => {
    const [, kind, target] = /^([^=]*)(?:=(.*))?$/s.exec(item)!;
    const [effect] = parseEffects(parseName(kind));
    return {
      effect,
      target: target === undefined ? null : parseName(target).trim()
    };
  });
  return [...earlier, list === undefined ? { name } : { name, rights }];
}

export function withSafeFlags(command: Command): Command {
  return command
    .optionsGroup('Safe mode:')
    .option('--no-safe', 'run without review or guard')
    .option('--block-magics', 'refuse cells that use any IPython magic')
    .option('--allow <a,b>', 'callables inside which anything goes', parseList)
    .option(
      '--ok-writes <a,b>',
      'files, folders or globs open to write, never to delete',
      parseList
    )
    .option('--ok-dests <a,b>', 'folders open to write and delete', parseList)
    .option('--ok-hosts <a,b>', 'hosts open to connections', parseList)
    .option(
      '--ok-effects <a,b>',
      `kinds allowed anywhere: ${EFFECTS.join(', ')}`,
      parseEffects
    )
    .option('--replay-http', 'answer HTTP calls from cachy.jsonl')
    .addOption(
      new Option('--cache-httpx2', 'the same as --replay-http').implies({
        replayHttp: true
      })
    )
    .option(
      '--cache-dir <dir>',
      'its folder (default: the project root)',
      parseName
    )
    .option('--cache-domains <a,b>', 'the hosts that it answers for', parseList)
    .optionsGroup('Options:');
}

const VALUES: Record<OptionType, [string, Option['parseArg']?]> = {
  switch: [''],
  seconds: [' <s>', parseSeconds as Option['parseArg']],
  size: [' <size>', parseSize as Option['parseArg']],
  tags: [' <tag>', parseList as Option['parseArg']]
};

/** `usual` names the defaults that are the command's own. */
export function withRunFlags(
  command: Command,
  place: 'exec' | 'verify' | 'mcp',
  usual: Options = {}
): Command {
  command.optionsGroup('Running:');
  for (const [name, declared] of declaredAt(place)) {
    const { type, help, flag = spelled(name, '-') } = declared;
    const [value, parseArg] = VALUES[type];
    const note = value && name in usual ? ` (default: ${usual[name]})` : '';
    const option = new Option(
      `--${(usual[name] ?? declared.default) === true ? 'no-' : ''}${flag}${value}`,
      help[0].toLowerCase() + help.slice(1) + note
    );
    command.addOption(
      Object.assign(option, { parseArg, attributeName: () => name })
    );
  }
  if (place !== 'mcp') {
    command
      .option(
        '--retries <n>',
        'run a failed notebook again, up to n times; a pass is then flaky',
        parseRetries
      )
      .option(
        '--cwd <dir>',
        "the kernel's working folder (default: the notebook's)",
        parseFolder
      );
  }
  command
    .option('--kernel <name>', 'the kernelspec to use', parseName)
    .addOption(
      new Option('--python <file>', 'the Python to use')
        .argParser(parseName)
        .conflicts(['kernel', 'server'])
    )
    .option(
      '--no-preload',
      'let each kernel import its libraries itself, in place of forking from a process that has'
    )
    .option(
      '--server <url>',
      'run kernels there; the token is JUPYTER_TOKEN',
      parseName
    );
  return withSafeFlags(command);
}
