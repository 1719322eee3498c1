/** Operations on the text of a path or URL, of which parts may be unknown. */

// Characters for private use stand for what is not spelled out.
/** Any text. Within a path it is taken to hold no slash; at the start it may lead anywhere. */
export const ANY_TEXT = '\uE000';
/** Any text without a slash. */
export const ANY_NAME = '\uE001';
/** Any number of folders. */
export const ANY_DEPTH = '\uE002';
/** A buffer, or something that `tempfile` made. */
export const SCRATCH = '\uE003';
/** The folder in which the kernel started. */
export const START = '\uE004';
export const HOME = '\uE005';

const MARKS = /[\uE000-\uE005]/g;
const ROOTS = /[\uE003-\uE005]/g;
const ABSOLUTE = /^(?:[/\\\uE003-\uE005]|[a-z]:)/i;
const SCRATCH_NAMES = [
  ':memory:',
  '/dev/null',
  'sqlite://',
  'sqlite:///:memory:'
];

export function literal(text: string): string {
  return text.replace(MARKS, ANY_TEXT);
}

export function isExact(text: string): boolean {
  return text.search(MARKS) < 0;
}

export function isScratch(text: string): boolean {
  return text.startsWith(SCRATCH)
    ? !text.includes('..')
    : SCRATCH_NAMES.includes(text);
}

/** The scheme of a URL that leads off this machine. */
export function remoteScheme(text: string): string | null {
  const scheme = /^([a-z][\w+]+):\/\//i.exec(text)?.[1].toLowerCase();
  return scheme && !/^(?:file|sqlite|duckdb|memory)\b/.test(scheme)
    ? scheme
    : null;
}

export function join(left: string, right: string): string {
  return left === '' || ABSOLUTE.test(right)
    ? right
    : left + (left.endsWith('/') ? '' : '/') + right;
}

/** Where a path leads from a folder. */
export function resolve(folder: string, path: string): string {
  return path.startsWith(ANY_TEXT) ? path : join(folder, path);
}

export function expandUser(text: string): string {
  return text.replace(/^~(?=\/|$)/, HOME).replace(/^~/, ANY_TEXT);
}

export function basename(text: string): string {
  const name = text.slice(text.lastIndexOf('/') + 1);
  return name.replace(MARKS, ANY_NAME);
}

export function dirname(text: string): string {
  const slash = text.lastIndexOf('/');
  if (slash >= 0) {
    return text.slice(0, slash) || '/';
  }
  if (text.startsWith(ANY_TEXT)) {
    return ANY_TEXT;
  }
  return text.search(ROOTS) === 0 ? `${text}/..` : '';
}

/** A path without its extension, and the extension. */
export function splitExtension(text: string): [string, string] {
  const dot = text.lastIndexOf('.');
  if (dot > text.lastIndexOf('/') + 1 && !text.endsWith('..')) {
    return [text.slice(0, dot), text.slice(dot)];
  }
  return [text, isExact(text.slice(-1)) ? '' : ANY_NAME];
}

export function hasExtension(text: string): boolean {
  return /[^/]\.[a-z]\w*$/i.test(text);
}

/** What a pattern of `glob` may match. */
export function globbed(pattern: string): string {
  return pattern
    .replaceAll('**', ANY_DEPTH)
    .replace(/[*?]|\[[^[\]/]+\]/g, ANY_NAME);
}

/** One text that covers them all. */
export function generalize(texts: readonly string[]): string {
  const split = texts.map(text => text.split('/'));
  const isEven = split.every(({ length }) => length === split[0].length);
  const common: string[] = [];
  for (const [index, first] of split[0].entries()) {
    const names = split.map(segments => segments[index] ?? '');
    const leadsOut = names.some(
      name =>
        name === '..' ||
        (index === 0 && /^$|^[~\uE000\uE003-\uE005]/.test(name))
    );
    if (names.every(name => name === first)) {
      common.push(first);
    } else if (leadsOut || (!isEven && index === 0)) {
      return ANY_TEXT;
    } else if (isEven) {
      common.push(generalizeName(names));
    } else {
      break;
    }
  }
  return [...common, ...(isEven ? [] : [ANY_DEPTH])].join('/');
}

function generalizeName(names: readonly string[]): string {
  const [first] = names;
  const shortest = names.reduce(
    (least, name) => Math.min(least, name.length),
    Infinity
  );
  let [start, end] = [0, 0];
  while (
    start < shortest &&
    names.every(name => name[start] === first[start])
  ) {
    start++;
  }
  while (
    start + end < shortest &&
    names.every(name => name.at(-end - 1) === first.at(-end - 1))
  ) {
    end++;
  }
  return first.slice(0, start) + ANY_NAME + first.slice(first.length - end);
}

/**
 * A resolved path as a person reads it, if it is exact, and as the pattern of
 * a right. Both are null if it may lead anywhere.
 */
export function describePath(text: string): {
  target: string | null;
  pattern: string | null;
} {
  const [first, ...rest] = text.split('/');
  if (first !== START && first !== HOME && !isExact(first)) {
    return { target: null, pattern: null };
  }
  const segments: string[] = [];
  for (const name of rest) {
    if (name === '..' && segments.length > 0 && segments.at(-1) !== '..') {
      segments.pop();
    } else if (name !== '' && name !== '.') {
      segments.push(name.replace(ROOTS, ANY_DEPTH));
    }
  }
  const path =
    first === START
      ? segments.join('/').replace(/^~/, './~') || '.'
      : [first === HOME ? '~' : first, ...segments].join('/') || '/';
  return {
    target: isExact(path) ? path : null,
    pattern: path
      .replace(/[*?[]/g, '[$&]')
      .replace(/[\uE000-\uE002]+/g, marks =>
        marks.includes(ANY_DEPTH) ? '**' : '*'
      )
  };
}
