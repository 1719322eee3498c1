// The flags that give a notebook's parameters their values, as papermill spells them.
import { InvalidArgumentError, type Command } from 'commander';
import { parseList, parseName } from './flags';

type Pair = readonly [name: string, text: string];

export interface ParameterFlags {
  readonly parameters?: readonly Pair[];
  readonly parametersRaw?: readonly Pair[];
  readonly parametersYaml?: readonly string[];
  readonly parametersFile?: readonly string[];
  readonly secret?: readonly string[];
}

const TAKES_A_PAIR = /^(-[pr]|--parameters(-raw)?)$/;

function parsePair(text: string, earlier: readonly Pair[] = []): Pair[] {
  const [, name, value] = /^([^=]+)=(.*)$/s.exec(text) ?? [];
  if (!name) {
    throw new InvalidArgumentError('Give a name and then its value.');
  }
  return [...earlier, [name.trim(), value]];
}

export const parseRepeated = (
  text: string,
  earlier: readonly string[] = []
): string[] => [...earlier, parseName(text)];

/** Commander gives an option one argument, so `-p NAME VALUE` becomes `-p NAME=VALUE`. */
function withPairsJoined(command: Command, given: readonly string[]): string[] {
  const rest = [...given];
  const joined: string[] = [];
  while (rest.length && rest[0] !== '--') {
    const flag = rest.shift()!.replace(/^--parameters_/, '--parameters-');
    const option = command.options.find(
      ({ short, long }) => flag === short || flag === long
    );
    const isSplit = TAKES_A_PAIR.test(flag) && !rest[0]?.includes('=');
    const taken = rest.splice(0, isSplit ? 2 : option?.required ? 1 : 0);
    joined.push(flag, ...(taken.length ? [taken.join('=')] : []));
  }
  return [...joined, ...rest];
}

export function withParameterFlags(command: Command): Command {
  const parseOptions = command.parseOptions.bind(command);
  command.parseOptions = given => parseOptions(withPairsJoined(command, given));
  return command
    .optionsGroup('Parameters:')
    .option(
      '-p, --parameters <name value>',
      'True, False, None, a number, or else text',
      parsePair
    )
    .option('-r, --parameters-raw <name value>', 'always text', parsePair)
    .option('-y, --parameters-yaml <yaml>', 'names and values', parseRepeated)
    .option(
      '-f, --parameters-file <file>',
      'names and values, in YAML or JSON',
      parseRepeated
    )
    .option(
      '--secret <name>',
      'take its value from the environment, and hide it in all output',
      parseList
    )
    .optionsGroup('Options:');
}
