// Gives the flags that were not typed their values from pyproject.toml.
import { Option, type Command } from 'commander';
import { InputError } from '../../core/util/errors';
import { readPyproject } from './pyproject';
import type { Setting } from './settings';

/** What `conflicts` and `implies` keep, which commander's types leave out. */
interface Relations {
  readonly conflictsWith: string[];
  readonly implied?: Record<string, unknown>;
}

const relationsOf = (option: Option): Relations =>
  option as unknown as Relations;

/** Taken over from commander, for which even `--no-watch` conflicts with `--each`. */
const RIVALS = new WeakMap<Option, readonly string[]>();

const excludes = (a: Option, b: Option): boolean =>
  RIVALS.get(a)?.includes(b.attributeName()) ?? false;

const conflict = (a: Option, b: Option): boolean =>
  excludes(a, b) || excludes(b, a);

const isOn = (command: Command, option: Option): boolean =>
  command.getOptionValue(option.attributeName()) !== false;

const optionsGiven = (command: Command): Option[] =>
  command.options.filter(
    option =>
      (command.getOptionValueSource(option.attributeName()) ?? 'default') !==
      'default'
  );

function checkConflicts(command: Command): void {
  const on = optionsGiven(command).filter(option => isOn(command, option));
  for (const option of on) {
    const rival = on.find(other => excludes(option, other));
    if (rival) {
      throw new InputError(
        `option '${option.flags}' cannot be used with option '${rival.flags}'`
      );
    }
  }
}

/** Several flags can name one parameter, and a default must not beat a value that was typed. */
function givesParameters(option: Option): boolean {
  return option.name().startsWith('parameters');
}

function overrides(stronger: Option, weaker: Option): boolean {
  return (
    stronger.attributeName() === weaker.attributeName() ||
    (givesParameters(stronger) && givesParameters(weaker))
  );
}

/** Applies one table's settings where nothing stronger has spoken. */
function apply(
  command: Command,
  settings: readonly Setting[],
  file: string
): void {
  const stronger = optionsGiven(command);
  const open = settings.filter(
    ({ option }) =>
      !stronger.some(
        other =>
          overrides(other, option) ||
          (isOn(command, other) && conflict(other, option))
      )
  );
  for (const { option, value } of open) {
    const implied = value === false ? {} : relationsOf(option).implied;
    const values = { ...implied, [option.attributeName()]: value };
    for (const [name, each] of Object.entries(values)) {
      if (!stronger.some(other => other.attributeName() === name)) {
        command.setOptionValueWithSource(name, each, 'config');
      }
    }
  }
  const on = open.filter(({ option }) => isOn(command, option));
  for (const { key, option } of on) {
    const rival = on.find(other => conflict(option, other.option));
    if (rival) {
      throw new InputError(
        `${file}: "${key}" cannot be used with "${rival.key}". Remove one.`
      );
    }
  }
}

/** Each switch gets its opposite, with which a command line can take back a default. */
function addOpposites(command: Command): void {
  const names = command.options.map(option => option.name());
  for (const option of [...command.options]) {
    const name = option.name();
    const opposite = option.negate ? name.slice('no-'.length) : `no-${name}`;
    const isAlias = relationsOf(option).implied !== undefined;
    if (
      !option.required &&
      !option.hidden &&
      !isAlias &&
      !names.includes(opposite)
    ) {
      command.addOption(new Option(`--${opposite}`).hideHelp());
    }
  }
}

/** Call it once the commands have all their options. */
export function withProjectDefaults(
  program: Command,
  commands: readonly Command[]
): void {
  for (const command of commands) {
    for (const option of command.options) {
      RIVALS.set(option, relationsOf(option).conflictsWith.splice(0));
    }
    addOpposites(command);
    command.option('--no-config', 'take no defaults from pyproject.toml');
  }
  program.hook('preAction', async (_, command) => {
    checkConflicts(command);
    const pyproject = command.opts().config && (await readPyproject());
    if (pyproject) {
      const { settingsFor } = await import('./settings');
      for (const settings of settingsFor(pyproject, command, commands)) {
        apply(command, settings, pyproject.name);
      }
    }
  });
}
