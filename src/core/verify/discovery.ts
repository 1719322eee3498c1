// Finds the notebooks below a folder, through a host's own way to list one.
import { InputError, messageOf } from '../util/errors';
import {
  IGNORE_FILE,
  NEVER_ENTERED,
  type IgnoreRule,
  type Ignores
} from './ignore';

const MARKS_OF_AN_ENVIRONMENT = new Set(['pyvenv.cfg', 'conda-meta']);

/** `._name` is macOS's record of a file, and `.~name` is a save of Jupyter's in progress. */
function isLeftover(name: string): boolean {
  return /^\.[_~]/.test(name);
}

export interface FolderEntry {
  readonly name: string;
  readonly isFolder: boolean;
}

export interface Ignored {
  readonly path: string;
  readonly rule: IgnoreRule;
}

/** Sorted by path. */
export interface Discovery {
  readonly found: string[];
  readonly ignored: Ignored[];
}

/** `list` gets '' for the scanned folder, and paths such as `a/b` for those below it. `includes` adds files of other kinds. */
export async function discover(
  list: (folder: string) => Promise<readonly FolderEntry[]>,
  ignores: Ignores,
  includes?: (path: string) => boolean
): Promise<Discovery> {
  const notebooks: string[] = [];
  // An array's iterator also visits what is pushed on the way.
  const prefixes = [''];
  for (const prefix of prefixes) {
    const entries = await list(prefix.slice(0, -1)).catch(error => {
      if (prefix && ignores(prefix)) {
        return [];
      }
      const remedy = prefix && ` To leave it out, add it to ${IGNORE_FILE}.`;
      throw new InputError(
        `Cannot look for notebooks in ${prefix || 'the folder'}: ${messageOf(error)}.${remedy}`
      );
    });
    if (prefix && entries.some(e => MARKS_OF_AN_ENVIRONMENT.has(e.name))) {
      continue;
    }
    for (const { name, isFolder } of entries) {
      if (isFolder && !NEVER_ENTERED.includes(name)) {
        prefixes.push(`${prefix}${name}/`);
      } else if (
        !isFolder &&
        !isLeftover(name) &&
        (/\.ipynb$/i.test(name) || includes?.(prefix + name))
      ) {
        notebooks.push(prefix + name);
      }
    }
  }
  return sortOut(notebooks, ignores);
}

/** Parts the notebooks to verify from those that a rule leaves out. */
export function sortOut(paths: Iterable<string>, ignores: Ignores): Discovery {
  const found: string[] = [];
  const ignored: Ignored[] = [];
  for (const path of [...paths].sort()) {
    const rule = ignores(path);
    if (rule) {
      ignored.push({ path, rule });
    } else {
      found.push(path);
    }
  }
  return { found, ignored };
}

/** The paths that each rule left out. */
export function byRule(
  ignored: readonly Ignored[]
): { rule: IgnoreRule; paths: string[] }[] {
  const groups = new Map<string, { rule: IgnoreRule; paths: string[] }>();
  for (const { path, rule } of ignored) {
    const key = JSON.stringify(rule);
    const group = groups.get(key) ?? { rule, paths: [] };
    group.paths.push(path);
    groups.set(key, group);
  }
  return [...groups.values()];
}

/** What a report says of the notebooks that were left out. */
export interface IgnoredFields {
  readonly ignored: string[];
  readonly ignoredBy: Record<string, IgnoreRule>;
}

export function ignoredFields(ignored: readonly Ignored[]): IgnoredFields {
  return {
    ignored: ignored.map(({ path }) => path),
    ignoredBy: Object.fromEntries(ignored.map(({ path, rule }) => [path, rule]))
  };
}
