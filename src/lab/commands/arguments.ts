// Checks the arguments of commands.
import {
  declaredAt,
  type OptionType,
  type WrittenOptions
} from '../../core/run/options';
import { InputError } from '../../core/util/errors';
import type { JsonObject } from '../../core/util/json';

/** Every argument of every command, once it has been checked. */
export interface Arguments extends Omit<WrittenOptions<'command'>, 'timeout'> {
  path?: string;
  timeout?: number | null;
  interactive?: boolean;
  wait?: boolean;
  cellId?: string;
  chapter?: string;
  tag?: string;
  count?: number;
  preview?: boolean;
  rereadServers?: boolean;
  withNeeded?: boolean;
  runId?: string;
  code?: string;
  from?: 'cell' | 'heading' | 'toc';
}

type JsonType = 'string' | 'number' | 'integer' | 'boolean' | 'array' | 'null';

export type Property = {
  type: JsonType | JsonType[];
  description: string;
  enum?: string[];
};

export type Properties = { [Name in keyof Arguments]?: Property };

export const PATH: Properties = {
  path: {
    type: 'string',
    description:
      "The notebook's path on the server. By default, the current notebook."
  }
};

const FROM: Properties = {
  from: {
    type: 'string',
    enum: ['cell', 'heading', 'toc'],
    description: 'Set by context menus, to act on what was clicked.'
  }
};

export const CELL: Properties = {
  ...PATH,
  ...FROM,
  cellId: {
    type: 'string',
    description:
      "A cell's id, or @N for the Nth cell. By default, the clicked or active cell."
  }
};

export const CHAPTER: Properties = {
  ...FROM,
  chapter: {
    type: 'string',
    description:
      'A title, Parent/Child, or a cell in the chapter. By default, the chapter at the active cell.'
  }
};

const OPTION_TYPES: Record<OptionType, Property['type']> = {
  switch: 'boolean',
  seconds: 'number',
  size: ['string', 'number'],
  tags: 'array'
};

export const RUN: Properties = {
  ...PATH,
  ...Object.fromEntries(
    declaredAt('command').map(([name, { type, help }]) => [
      name,
      { type: OPTION_TYPES[type], description: `${help}.` }
    ])
  ),
  interactive: {
    type: 'boolean',
    description:
      'False if there is nobody to ask: no dialog opens, unapproved cells are refused, and input() fails.'
  },
  wait: {
    type: 'boolean',
    description:
      'False to return at once, with a runId for nbwarden:get-run. By default, the final report is awaited.'
  }
};

/** What JupyterLab itself adds when a shortcut, toolbar or palette executes a command. */
const ADDED = ['_luminoEvent', 'toolbar', 'isPalette', 'isMenu'];

const TYPES: Record<JsonType, [string, (value: unknown) => boolean]> = {
  string: ['a string', value => typeof value === 'string'],
  number: ['a number', Number.isFinite],
  integer: ['a whole number', Number.isInteger],
  boolean: ['true or false', value => typeof value === 'boolean'],
  array: ['a list', Array.isArray],
  null: ['null', value => value === null]
};

/** A misspelt name is an error too: leaving it out would run other cells than were meant. */
export function checkArguments(
  args: Readonly<JsonObject>,
  properties: Properties,
  required: readonly string[]
): Arguments {
  const known = new Map(Object.entries(properties));
  const given = Object.entries(args).filter(
    ([name, value]) => value !== undefined && !ADDED.includes(name)
  );
  for (const [name, value] of given) {
    const property = known.get(name);
    if (!property) {
      const names = [...known.keys()].join(', ') || 'none';
      throw new InputError(`Unknown argument "${name}". It takes: ${names}.`);
    }
    const types = [property.type].flat().map(type => TYPES[type]);
    const fits = property.enum
      ? property.enum.includes(value as string)
      : types.some(([, test]) => test(value));
    if (!fits) {
      const wanted = property.enum ?? types.map(([words]) => words);
      throw new InputError(
        `The argument "${name}" must be ${wanted.join(' or ')}, not ${JSON.stringify(value)}.`
      );
    }
  }
  const missing = required.find(name => args[name] === undefined);
  if (missing) {
    throw new InputError(`The argument "${missing}" is missing.`);
  }
  return Object.fromEntries(given);
}
