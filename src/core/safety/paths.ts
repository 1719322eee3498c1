// Paths and path patterns, compared by their spelling. Links are the guard's to resolve.
import type { Places } from './policy';

const ABSOLUTE = /^(?:[/\\~]|[a-z]:)/i;
const SYMBOLS = /\[[*?[]\]|\*\*|[^]/gu;
/** Stand-ins for wildcards, which no file name holds. */
const WILDCARDS: Record<string, string> = {
  '?': '\x01',
  '*': '\x02',
  '**': '\x03'
};
const MATCHERS: Record<string, string> = {
  '?': '[^/\x02\x03]',
  '*': '[^/\x03]*',
  '**': '[^]*'
};

/** The pattern that matches this path and no other. */
export const escapePath = (path: string): string =>
  path.replace(/[*?[]/g, '[$&]');

/** The one path that a pattern matches; null if it has a wildcard. */
export function exactPath(pattern: string): string | null {
  const symbols = pattern.match(SYMBOLS) ?? [];
  return symbols.some(symbol => symbol in WILDCARDS)
    ? null
    : symbols.map(literal).join('');
}

const literal = (symbol: string): string =>
  symbol.length === 3 ? symbol[1] : symbol;

/** The pattern without a last `**`, which stands for all that is inside. */
export const withoutContents = (pattern: string): string =>
  pattern === '**' ? '.' : pattern.replace(/\/\*\*$/, '') || '/';

export const withContents = (pattern: string): string =>
  `${pattern.replace(/\/(\*\*)?$/, '')}/**`;

/** A pattern that no longer depends on the working directory. `..` stays, since it may follow a link. */
export function anchored(folder: string, pattern: string): string {
  return ABSOLUTE.test(pattern) ? pattern : `${escapePath(folder)}/${pattern}`;
}

/** The parts of a pattern that counts from a folder. The first is `/`, or `.` if it is still relative. */
export function segments(folder: string, pattern: string): string[] {
  const whole = anchored(folder, pattern);
  const parts = [ABSOLUTE.test(whole) ? '/' : '.'];
  for (const part of whole.split(/[/\\]/)) {
    if (part === '..' && parts.length > 1 && parts.at(-1) !== '..') {
      parts.pop();
    } else if (part && part !== '.') {
      parts.push(part);
    }
  }
  return parts;
}

/** Whether the parts start with a drive letter. There, case makes no difference. */
const isOnDrive = (path: string[]): boolean =>
  path[0] === '/' && /^[a-z]:$/i.test(path[1] ?? '');

/** The parts in the form in which they are compared. */
const folded = (path: string[]): string[] =>
  isOnDrive(path) ? path.map(part => part.toLowerCase()) : path;

export function liesIn(path: string[], folder: string[]): boolean {
  const parts = folded(path);
  return (
    folded(folder).every((part, at) => parts[at] === part) &&
    path[folder.length] !== '..'
  );
}

/** Whether `wide` matches every path that `narrow` does. */
export function includesPattern(wide: string[], narrow: string[]): boolean {
  const spell = (part: string, write: (symbol: string) => string): string =>
    `/${part.match(SYMBOLS)!.map(write).join('')}`;
  const matcher = folded(wide).map(part =>
    part === '**'
      ? '(?:/[^]*)?'
      : spell(
          part,
          symbol =>
            MATCHERS[symbol] ??
            literal(symbol).replace(/[$()*+.?[\\\]^{|}]/, '\\$&')
        )
  );
  const text = folded(narrow).map(part =>
    spell(part, symbol => WILDCARDS[symbol] ?? literal(symbol))
  );
  // No wildcard stands for a step out of the folder.
  return (
    wide.lastIndexOf('..') === narrow.lastIndexOf('..') &&
    new RegExp(`^${matcher.join('')}$`, 'u').test(text.join(''))
  );
}

/** A pattern from the project root; null if it lies outside. */
export function withinRoot(pattern: string, places: Places): string | null {
  const path = segments(places.folder, pattern);
  const root = segments(places.root, '.');
  return liesIn(path, root) ? path.slice(root.length).join('/') || '.' : null;
}

/** A pattern inside the project as the notebook would spell it, which holds on any machine. */
export function fromNotebook(pattern: string, places: Places): string {
  if (!ABSOLUTE.test(pattern) || withinRoot(pattern, places) === null) {
    return pattern;
  }
  const path = segments(places.folder, pattern);
  const folder = segments(places.folder, '.');
  const ways = [];
  for (; folder.length && !liesIn(path, folder); folder.pop()) {
    ways.push('..');
  }
  return [...ways, ...path.slice(folder.length)].join('/') || '.';
}
