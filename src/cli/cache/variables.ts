// The environment variables that a verdict depends on.
import type { Observations } from '../kernels/systemCalls';
import { digestOf, slowDigestOf, wordsIn } from './digests';
import type { Places } from './places';
import type { Input } from './states';

/** They differ between shells and jobs, and their names occur everywhere. They count if Python reads them, or the notebook names them. */
const OF_THE_SHELL = ['_', 'HOSTNAME', 'OLDPWD', 'PATH', 'PWD', 'SHLVL'];
const QUOTED: [string, string] = [`['"$\\{]`, '\\b'];

export interface Variables {
  /** A digest for each one that may have been read; null if it was not set. */
  readonly read: Record<string, string | null>;
  /** The names of the others that were set. */
  readonly unread: readonly string[];
  /** Of the names that start with one of these, it matters which are set. */
  readonly prefixes: readonly string[];
}

export interface Surroundings {
  readonly environment: ReadonlyMap<string, string>;
  readonly places: Places;
  /** The notebook's. */
  readonly code: string;
}

const searches = new Map<string, Promise<string[]>>();

/** Nobody sees compiled code read a variable, but it must hold the variable's name. */
async function namedIn(
  inputs: readonly Input[],
  names: readonly string[],
  { code, places }: Surroundings
): Promise<Set<string>> {
  const wanted = names.filter(name => name && !OF_THE_SHELL.includes(name));
  const words = new Set(code.match(/_*[^\W_]\w*/g));
  const found = new Set(names.filter(name => words.has(name)));
  if (!wanted.length) {
    return found;
  }
  // Deno lists the environment in another order each time.
  const question = digestOf(wanted.sort().join());
  for (const { path, state, isOpaque } of inputs) {
    if (isOpaque) {
      const key = `${question} ${state}`;
      if (!searches.has(key)) {
        const bounds = path.endsWith('.py') ? QUOTED : undefined;
        searches.set(key, wordsIn(places.actualPath(path), wanted, bounds));
      }
      (await searches.get(key)!).forEach(name => found.add(name));
    }
  }
  return found;
}

function digestOfVariable(
  name: string,
  { environment, places }: Surroundings
): string | null {
  const value = environment.get(name);
  return value === undefined
    ? null
    : slowDigestOf(name, places.portable(value));
}

/** `also` names those that count whatever the kernel says. */
export async function variablesOf(
  { variables, prefixes }: Observations,
  inputs: readonly Input[],
  also: readonly string[],
  surroundings: Surroundings
): Promise<Variables> {
  const set = [...surroundings.environment.keys()];
  const unseen = variables
    ? await namedIn(inputs, set, surroundings)
    : [
        ...set.filter(name => !OF_THE_SHELL.includes(name)),
        ...(await namedIn([], set, surroundings))
      ];
  const read = new Set([...(variables ?? []), ...unseen, ...also].sort());
  return {
    read: Object.fromEntries(
      [...read].map(name => [name, digestOfVariable(name, surroundings)])
    ),
    unread: set.filter(name => !read.has(name)).sort(),
    prefixes: variables ? prefixes : ['']
  };
}

/** The name of one that differs. The inputs must be known to be unchanged. */
export async function changedVariable(
  { read, unread, prefixes }: Variables,
  inputs: readonly Input[],
  surroundings: Surroundings
): Promise<string | undefined> {
  const { environment } = surroundings;
  const changed = Object.keys(read).find(
    name => read[name] !== digestOfVariable(name, surroundings)
  );
  const known = new Set([...unread, ...Object.keys(read)]);
  const added = [...environment.keys()].filter(name => !known.has(name));
  const listed = [
    ...added,
    ...unread.filter(name => !environment.has(name))
  ].find(name => prefixes.some(prefix => name.startsWith(prefix)));
  return (
    changed ?? listed ?? [...(await namedIn(inputs, added, surroundings))][0]
  );
}
