import { InputError, messageOf } from '../util/errors';

export const IGNORE_FILE = '.nbignore';

const ALWAYS_IGNORED = ['exset*', 'exercise*'];
const NEVER_ENTERED = new Set([
  '.git',
  '.ipynb_checkpoints',
  '.quarto',
  '_site',
  'node_modules'
]);
const MARKS_OF_AN_ENVIRONMENT = new Set(['pyvenv.cfg', 'conda-meta']);

/** Tests one character; null stands for `*`. */
type Token = ((character: string) => boolean) | null;

const TOKEN = /\[(!?)((?<=\[!?)\][^\]]*|(?<=\[!)[^\]]+|[^!\]][^\]]*)\]|./gsu;

function tokenise(pattern: string): Token[] {
  return Array.from(pattern.matchAll(TOKEN), ([text, negated, set]): Token => {
    if (set === undefined) {
      return text === '*' ? null : found => text === '?' || found === text;
    }
    const ranges = [...set.matchAll(/(.)(?:-(.))?/gsu)];
    return found =>
      ranges.some(([, low, high = low]) => low <= found && found <= high) !==
      Boolean(negated);
  });
}

/** Python's `fnmatchcase`. Only the last `*` is ever retried, so no pattern takes long. */
function fnmatch(tokens: readonly Token[], text: string): boolean {
  const characters = [...text];
  let retry: { token: number; at: number } | null = null;
  let token = 0;
  let at = 0;
  while (at < characters.length) {
    if (tokens[token] === null) {
      retry = { token: ++token, at };
    } else if (tokens[token]?.(characters[at])) {
      token++;
      at++;
    } else if (retry) {
      token = retry.token;
      at = ++retry.at;
    } else {
      return false;
    }
  }
  return tokens.slice(token).every(rest => rest === null);
}

/** Takes a path below the scanned folder, with forward slashes. A folder's path ends in one. */
export type Ignores = (path: string) => boolean;

function compile(line: string): Ignores {
  const written = line.normalize('NFC').replaceAll('\\', '/');
  const namesFolder = written.endsWith('/');
  const pattern = written.replace(/\/+$/, '');
  const tokens = tokenise(pattern.replace(/^\.?\//, ''));
  const isLiteral = !/[*?[]/.test(pattern);
  return path => {
    const names = path.split('/');
    const folders = names.slice(0, -1);
    const candidates = pattern.includes('/')
      ? [
          ...(namesFolder ? [] : [path]),
          ...(namesFolder || isLiteral
            ? folders.map((_, at) => names.slice(0, at + 1).join('/'))
            : [])
        ]
      : namesFolder
        ? folders
        : names;
    return candidates.some(candidate => fnmatch(tokens, candidate));
  };
}

/** The rules of an ignore file, with those that always apply. Give '' if there is no file. */
export function parseIgnore(text: string): Ignores {
  const lines = text
    .split(/\r\n?|\n/)
    .map(line => line.trim())
    .filter(line => line && !line.startsWith('#'));
  const rules = [...ALWAYS_IGNORED, ...lines].map(compile);
  return path =>
    path.split('/').some(name => NEVER_ENTERED.has(name)) ||
    rules.some(rule => rule(path.normalize('NFC')));
}

/** `._name` is macOS's record of a file, and `.~name` is a save of Jupyter's in progress. */
function isNotebookName(name: string): boolean {
  return /\.ipynb$/i.test(name) && !/^\.[_~]/.test(name);
}

export interface FolderEntry {
  readonly name: string;
  readonly isFolder: boolean;
}

/** Sorted paths below the scanned folder. */
export interface Discovery {
  readonly found: string[];
  readonly ignored: string[];
}

/** `list` gets '' for the scanned folder, and paths such as `a/b` for those below it. */
export async function discover(
  list: (folder: string) => Promise<readonly FolderEntry[]>,
  ignores: Ignores
): Promise<Discovery> {
  const found: string[] = [];
  const ignored: string[] = [];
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
      if (isFolder && !NEVER_ENTERED.has(name)) {
        prefixes.push(`${prefix}${name}/`);
      } else if (!isFolder && isNotebookName(name)) {
        (ignores(prefix + name) ? ignored : found).push(prefix + name);
      }
    }
  }
  return { found: found.sort(), ignored: ignored.sort() };
}
