// Gathers the parameters that a caller gave.
import { InputError } from '../../core/util/errors';
import type { JsonObject } from '../../core/util/json';
import type { ParameterFlags } from '../flags/parameters';
import { SHORTEST_SECRET } from '../notebook/secrets';
import { absolute, readText } from '../system/files';
import { Unquoted, type TypedValue, type TypedValues } from './typedValue';
import { fromJson, typed, type Value, type Values } from './values';

export interface Given<V = Value> {
  readonly values: ReadonlyMap<string, V>;
  /** For each secret parameter, the environment variable that holds it. */
  readonly secrets: ReadonlyMap<string, string>;
}

export function namesIn({ values, secrets }: Given<unknown>): string[] {
  return [...values.keys(), ...secrets.keys()];
}

export function readParameterFile(file: string): string {
  const text = readText(absolute(file));
  if (text === null) {
    throw new InputError(`${file} does not exist.`);
  }
  return text;
}

async function valuesInYaml(text: string, name: string): Promise<TypedValues> {
  const { parseYaml } = await import('./yaml');
  const values = parseYaml(text, name);
  if (!(values instanceof Map)) {
    throw new InputError(
      `${name} must hold names with values, such as "region: north".`
    );
  }
  return values;
}

function variableFor(name: string): string {
  const { env } = process;
  const variable = [name, name.toUpperCase()].find(each => env[each]);
  if (variable === undefined) {
    // What was typed may be the secret itself, and so is not repeated.
    const isName = /^[\w.]+$/.test(name) && !Object.values(env).includes(name);
    throw new InputError(
      isName
        ? `The secret ${name} has no value. Set the environment variable ${[...new Set([name, name.toUpperCase()])].join(' or ')}.`
        : "Give a secret's name, not its value. The value is read from the environment variable of that name."
    );
  }
  if (env[variable]!.trim().length < SHORTEST_SECRET) {
    throw new InputError(
      `The secret ${name} is too short to be hidden in output: it needs ${SHORTEST_SECRET} characters or more.`
    );
  }
  return variable;
}

/** A secret takes the place of a value with its name. */
export function givenOf<V>(
  values: ReadonlyMap<string, V>,
  secrets: Given['secrets']
): Given<V> {
  return {
    values: new Map([...values].filter(([name]) => !secrets.has(name))),
    secrets
  };
}

const secretsNamed = (names: readonly string[] = []): Given['secrets'] =>
  new Map(names.map(name => [name, variableFor(name)]));

/** From weakest to strongest: `-f`, `-y`, `-p`, `-r`, `--secret`. */
export async function givenInFlags(
  flags: ParameterFlags
): Promise<Given<TypedValue>> {
  const pairs: (readonly [string, TypedValue])[][] = [];
  for (const file of flags.parametersFile ?? []) {
    pairs.push([...(await valuesInYaml(readParameterFile(file), file))]);
  }
  for (const text of flags.parametersYaml ?? []) {
    pairs.push([...(await valuesInYaml(text, 'The text after -y'))]);
  }
  pairs.push(
    (flags.parameters ?? []).map(([name, text]) => [
      name,
      new Unquoted(text, typed(text))
    ]),
    [...(flags.parametersRaw ?? [])]
  );
  return givenOf(new Map(pairs.flat()), secretsNamed(flags.secret));
}

export function givenAsJson(
  values: JsonObject = {},
  secrets?: readonly string[]
): Given {
  return givenOf(fromJson(values) as Values, secretsNamed(secrets));
}
