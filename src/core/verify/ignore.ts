// The rules of `.nbignore`: which of them leaves a notebook out.

export const IGNORE_FILE = '.nbignore';

export const NEVER_ENTERED = [
  '.git',
  '.ipynb_checkpoints',
  '.quarto',
  '_site',
  'node_modules'
];
const BUILT_IN = [...NEVER_ENTERED, 'exset*', 'exercise*'];

export interface IgnoreFile {
  /** As people are shown it. */
  readonly name: string;
  readonly text: string;
  /** The way down from its folder to the scanned one; '' if there is none. */
  readonly wayDown: string;
}

export interface IgnoreRule {
  readonly pattern: string;
  /** Both are null for a built-in rule. Lines count from 1. */
  readonly file: string | null;
  readonly line: number | null;
}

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

/**
 * The rule that leaves a path out, if one does. Takes a path below the scanned
 * folder, with forward slashes. A folder's path ends in one.
 */
export type Ignores = (path: string) => IgnoreRule | null;

/** Only what lies below the scanned folder can match: whoever names a folder wants it verified. */
export function compile(
  line: string,
  wayDown: string
): (path: string) => boolean {
  const written = line.normalize('NFC').replaceAll('\\', '/');
  const namesFolder = written.endsWith('/');
  const pattern = written.replace(/\/+$/, '');
  const tokens = tokenise(pattern.replace(/^\.?\//, ''));
  const isLiteral = !/[*?[]/.test(pattern);
  const starts = wayDown ? ['', `${wayDown.normalize('NFC')}/`] : [''];
  const matches = (text: string): boolean => fnmatch(tokens, text);
  return path => {
    const names = path.split('/');
    const folders = names.slice(0, -1);
    if (!pattern.includes('/')) {
      return (namesFolder ? folders : names).some(matches);
    }
    return [
      ...(namesFolder ? [] : [path]),
      ...(namesFolder || isLiteral
        ? folders.map((_, at) => names.slice(0, at + 1).join('/'))
        : [])
    ].some(below => starts.some(start => matches(start + below)));
  };
}

/** The built-in rules, then the file's. The last that matches decides, and `!pattern` takes back. */
export function parseIgnore(file: IgnoreFile | null): Ignores {
  const written = (file?.text.split(/\r\n?|\n/) ?? [])
    .map((text, at) => ({
      pattern: text.trim(),
      file: file!.name,
      line: at + 1
    }))
    .filter(({ pattern }) => pattern && !pattern.startsWith('#'));
  const lastFirst = [
    ...BUILT_IN.map(pattern => ({ pattern, file: null, line: null })),
    ...written
  ]
    .map(rule => ({
      rule: rule.pattern.startsWith('!') ? null : rule,
      matches: compile(rule.pattern.replace(/^!\s*/, ''), file?.wayDown ?? '')
    }))
    .reverse();
  return path =>
    lastFirst.find(({ matches }) => matches(path.normalize('NFC')))?.rule ??
    null;
}
