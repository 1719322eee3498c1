// The options of a run, each declared once. Flags, tool inputs and command arguments are made from this table.
import { InputError } from '../util/errors';
import { asObject, asStrings } from '../util/json';
import { readMemorySize, SIZE_HINT, type MemorySize } from './memoryLimits';

/**
 * Where an option can be given:
 * - `exec`, `verify`, `mcp`: as that command's flag, and so in pyproject.toml and in Python;
 * - `tool`: to the MCP tools that run cells, and to `verify_folder` if `verify` takes it too;
 * - `command`: to JupyterLab's run commands, and to `INbwarden.run`;
 * - `settings`: as the JupyterLab setting of the same name, in schema/plugin.json;
 * - `resume`: by the unfinished run, to Resume and Retry.
 */
export type Place =
  'exec' | 'verify' | 'mcp' | 'tool' | 'command' | 'settings' | 'resume';

interface Values {
  switch: boolean;
  seconds: number;
  size: MemorySize;
  tags: readonly string[];
}

export type OptionType = keyof Values;

export interface OptionDeclaration {
  readonly type: OptionType;
  readonly default?: Values[OptionType];
  /** For a switch whose flag is `--no-…`, since it is on by default, what that flag does. */
  readonly help: string;
  readonly places: readonly Place[];
  /** Default: its name with dashes. */
  readonly flag?: string;
}

const OPTIONS = {
  /** Without it, the host's `defaultTimeout` applies. */
  timeout: {
    type: 'seconds',
    help: "Seconds for each cell that has no limit of its own or its notebook's; 0 means none",
    places: ['exec', 'verify', 'command', 'resume']
  },
  /** It counts from when the kernel is ready. */
  totalTimeout: {
    type: 'seconds',
    help: 'Seconds for each notebook',
    places: ['exec', 'verify', 'mcp']
  },
  /** Without it, the host's `defaultMemoryLimit` applies. */
  memoryLimit: {
    type: 'size',
    help: 'Memory for a cell without a #| memory: line, such as 2GB; auto for just under what is free, or 0 for no limit',
    places: ['exec', 'verify', 'mcp', 'command', 'resume']
  },
  keepGoing: {
    type: 'switch',
    default: false,
    help: 'Go on after a cell fails',
    places: ['verify', 'tool', 'command', 'settings', 'resume']
  },
  skipTags: {
    type: 'tags',
    default: [],
    flag: 'skip-tag',
    help: 'Also skip cells with this tag',
    places: ['exec', 'verify', 'mcp', 'settings']
  },
  hold: {
    type: 'switch',
    default: true,
    help: 'Run cells that depend on an unfinished one',
    places: ['exec', 'verify', 'mcp']
  },
  retry: {
    type: 'switch',
    default: false,
    help: 'Also run cells that timed out before',
    places: ['exec', 'tool']
  },
  saveResults: {
    type: 'switch',
    default: false,
    help: 'Save and restore the result of every slow cell, not only of those with #| cache: true',
    places: ['exec', 'mcp', 'command', 'resume']
  },
  refresh: {
    type: 'switch',
    default: false,
    help: 'Run the cells that have a saved result, and replace it',
    places: ['exec', 'tool', 'command']
  },
  showVariables: {
    type: 'switch',
    default: true,
    help: 'Leave out the variables on a failing line, to keep data out of a log',
    places: ['exec', 'verify', 'mcp']
  },
  localImports: {
    type: 'switch',
    default: true,
    help: 'Let cells import from the project',
    places: ['verify', 'settings']
  }
} as const satisfies Record<string, OptionDeclaration>;

type Table = typeof OPTIONS;
export type OptionName = keyof Table;

/** The options that a caller gave, at any of these places. */
export type Options<At extends Place = Place> = {
  readonly [
    Name in OptionName as Table[Name]['places'][number] & At extends never
      ? never
      : Name
  ]?: Values[Table[Name]['type']];
};

/** As a program writes them, before `readOptions`. */
export type WrittenOptions<At extends Place> = {
  readonly [Name in keyof Options<At>]: MemorySize extends Options<At>[Name]
    ? string | number
    : Options<At>[Name];
};

export type Defaults = {
  readonly [
    Name in OptionName as 'default' extends keyof Table[Name] ? Name : never
  ]: Values[Table[Name]['type']];
};

const DECLARED = Object.entries(OPTIONS) as [OptionName, OptionDeclaration][];

export const DEFAULT_OPTIONS = Object.fromEntries(
  DECLARED.filter(([, option]) => 'default' in option).map(([name, option]) => [
    name,
    option.default
  ])
) as Defaults;

/** Where those of `verify` differ. */
export const VERIFY_DEFAULTS = { timeout: 120, localImports: false };

export const declaredAt = (place: Place): typeof DECLARED =>
  DECLARED.filter(([, { places }]) => places.includes(place));

/** `keepGoing` as `keep-going` or `keep_going`. */
export const spelled = (name: string, separator: '-' | '_'): string =>
  name.replace(/[A-Z]/g, letter => separator + letter.toLowerCase());

const READERS: { [Type in OptionType]: (value: unknown) => unknown } = {
  switch: value => (typeof value === 'boolean' ? value : undefined),
  seconds: value => (typeof value === 'number' ? value : undefined),
  size: readMemorySize,
  tags: value => (Array.isArray(value) ? asStrings(value) : undefined)
};

/** The options of one place that an object holds. It leaves out a value that does not fit, as stored data may. */
export function readOptions<At extends Place>(
  place: At,
  source: unknown
): Options<At> {
  const read = declaredAt(place).map(([name, { type }]) => [
    name,
    READERS[type](asObject(source)[name])
  ]);
  return Object.fromEntries(read.filter(([, value]) => value !== undefined));
}

/** For what a caller has just given. Throws `InputError` for a value that does not fit. */
export function requireOptions<At extends Place>(
  place: At,
  source: object
): Options<At> {
  const options = readOptions(place, source);
  for (const [name, { type }] of declaredAt(place)) {
    const value = asObject(source)[name] ?? undefined;
    if (value !== undefined && !(name in options)) {
      const wrong = `cannot be ${JSON.stringify(value)}.`;
      throw new InputError(
        type === 'size'
          ? `The memory limit ${wrong} ${SIZE_HINT}`
          : `The option ${name} ${wrong}`
      );
    }
  }
  return options;
}
