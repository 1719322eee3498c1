// Turns the keys of `[tool.nbwarden]` into values of the commands' own options.
import * as fs from 'node:fs';
import * as path from 'node:path';
import type { Command, Option } from 'commander';
import { PROJECT_FILE } from '../../core/safety/projectFile';
import { InputError, messageOf } from '../../core/util/errors';
import { isObject, type JsonObject } from '../../core/util/json';
import { nearest } from '../../core/util/nearest';
import { parseList } from '../flags/flags';
import { pathBelow } from '../system/files';
import type { Pyproject } from './pyproject';

export interface Setting {
  /** As the file spells it. */
  readonly key: string;
  readonly option: Option;
  readonly value: unknown;
}

/** Any other option under "Safe mode" is refused, so that a new one is refused too. */
const GRANTING_NOTHING = [
  'blockMagics',
  'replayHttp',
  'cacheHttpx2',
  'cacheDir',
  'cacheDomains'
];
const APPROVING = ['allowNew', 'approve', 'revoke'];

/** Why a file that any tool may edit cannot set this option; null if it can. */
function whyRefused(option: Option): string | null {
  const name = option.attributeName();
  const instead = `Give ${option.long} on the command line.`;
  if (name === 'safe') {
    return `cannot be set here: no file turns safe mode off. ${instead}`;
  }
  if (name === 'server') {
    return `cannot be set here, since your token would be sent there. ${instead}`;
  }
  if (name === 'root') {
    return `cannot be set here: no file chooses what an agent may reach. ${instead}`;
  }
  const grants =
    APPROVING.includes(name) ||
    (option.helpGroupHeading === 'Safe mode:' &&
      !GRANTING_NOTHING.includes(name));
  return grants
    ? `cannot be set here: grants and approvals belong in ${PROJECT_FILE}, or on the command line.`
    : null;
}

/** The options that a key can name. `--no-hold` answers to `hold` and to `no-hold`. */
function optionsByKey(command: Command): Map<string, Option> {
  return new Map(
    command.options
      .filter(option => !option.hidden && option.attributeName() !== 'config')
      .flatMap(option => {
        const name = option.name().replace(/^no-/, '');
        const keys = option.required ? [name] : [name, `no-${name}`];
        return keys.map(key => [key, option] as const);
      })
  );
}

const fold = (key: string): string =>
  key.trim().toLowerCase().replaceAll('_', '-').replace(/^--/, '');

/** Paths count from the file, so that they mean the same from any folder. */
function located(option: Option, text: string, folder: string): string {
  if (!/<(file|dir|folder)>/.test(option.flags) || /^\s*$|^~/.test(text)) {
    return text;
  }
  const file = path.resolve(folder, text);
  const isCommand =
    option.name() === 'python' && !text.includes('/') && !fs.existsSync(file);
  return isCommand ? text : file;
}

/** Throws an error whose message says what to give. */
function valueOf(
  option: Option,
  key: string,
  given: unknown,
  folder: string
): unknown {
  if (!option.required && !option.optional) {
    if (typeof given !== 'boolean') {
      throw new Error('Give true or false, without quotes.');
    }
    return given !== key.startsWith('no-');
  }
  if (option.optional && typeof given === 'boolean') {
    return given;
  }
  const items = [given].flat();
  if (items.some(item => ['boolean', 'object'].includes(typeof item))) {
    throw new Error(`Give what ${option.flags} takes, as text or a number.`);
  }
  const texts = items.map(item => located(option, String(item), folder));
  // An item of a TOML list may hold a comma.
  if (Array.isArray(given) && option.parseArg === parseList) {
    return parseList(JSON.stringify(texts));
  }
  const value = texts.reduce<unknown>(
    (earlier, text) =>
      option.parseArg ? option.parseArg(text, earlier) : text,
    undefined
  );
  if (texts.length > 1 && !Array.isArray(value)) {
    throw new Error('Give one value, not a list.');
  }
  return value;
}

/** For each of these commands, the settings in one table that it has an option for. */
function readTable(
  { name, folder }: Pyproject,
  title: string,
  table: JsonObject,
  commands: readonly Command[],
  otherKeys: readonly string[] = []
): Map<Command, Setting[]> {
  const known = commands.map(each => [each, optionsByKey(each)] as const);
  const settings = new Map(commands.map(each => [each, [] as Setting[]]));
  for (const [key, given] of Object.entries(table)) {
    const fault = (text: string): InputError =>
      new InputError(`${name}: "${key}" in [${title}] ${text}`);
    const takers = known.filter(([, options]) => options.has(fold(key)));
    if (!takers.length) {
      const keys = known.flatMap(([, options]) => [...options.keys()]);
      const meant = nearest(fold(key), [...keys, ...otherKeys]);
      const help = `nbwarden ${commands.length > 1 ? 'COMMAND' : commands[0].name()} --help`;
      throw fault(
        `is unknown. ${meant ? `Did you mean "${meant}"?` : `The keys are the flags that \`${help}\` lists.`}`
      );
    }
    for (const [command, options] of takers) {
      const option = options.get(fold(key))!;
      const refusal = whyRefused(option);
      if (refusal) {
        throw fault(refusal);
      }
      const list = settings.get(command)!;
      const twin = list.find(other => other.option === option);
      if (twin) {
        throw fault(`is the same flag as "${twin.key}". Remove one.`);
      }
      try {
        const value = valueOf(option, fold(key), given, folder);
        // Approvals name files from the kernel's folder, so this could move them anywhere.
        if (
          option.name() === 'cwd' &&
          pathBelow(fs.realpathSync(folder), String(value)) === null
        ) {
          throw new Error('Give a folder in the project, or use --cwd.');
        }
        list.push({ key, option, value });
      } catch (error) {
        throw fault(`has a wrong value. ${messageOf(error)}`);
      }
    }
  }
  return settings;
}

/** The settings of this command's own table, then those of the shared one. Throws `InputError` for a fault in any table. */
export function settingsFor(
  pyproject: Pyproject,
  command: Command,
  commands: readonly Command[]
): Setting[][] {
  const shared: JsonObject = Object.create(null);
  const own: Setting[][] = [];
  for (const [key, value] of Object.entries(pyproject.table)) {
    const named = commands.find(each => each.name() === fold(key));
    if (named && isObject(value)) {
      const title = `tool.nbwarden.${key}`;
      own.push(readTable(pyproject, title, value, [named]).get(command) ?? []);
    } else {
      shared[key] = value;
    }
  }
  const names = commands.map(each => each.name());
  const all = readTable(pyproject, 'tool.nbwarden', shared, commands, names);
  return [...own, all.get(command)!];
}
