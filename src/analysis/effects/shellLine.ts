/**
 * Reads the programs and redirections of a shell line, as the guard's
 * `rules/shell.py` does. `tests/analysis/fixtures/shellLines.json` holds the two together.
 */
import { wordSet } from '../util/words';

const TOKEN = new RegExp(
  [
    /(?<blank>[ \t\r]+|\\\n|#[^\n]*|\d*[<>]&(?:\d+|-)(?![^\s;&|()<>]))/,
    /(?<redirection>\d*(?:<<<|<>|>[>|&]?|<(?!<))|&>>?)/,
    /(?<separator>[;&|()\n])/,
    /(?<word>(?:[^ \t\r\n;&|()<>'"\\]|\\[^]|'[^']*'|"(?:[^"\\]|\\[^])*")+)/
  ]
    .map(({ source }) => source)
    .join('|'),
  'y'
);
const QUOTED = /\\([^])|'([^']*)'|"((?:[^"\\]|\\[^])*)"/g;
const ASSIGNMENT = /^[A-Za-z_]\w*=/;
/** These are the shell's grammar, or run their arguments as further commands. */
const KEYWORDS = wordSet(
  '! . alias builtin case command coproc eval exec for function if select source time trap until while'
);

export interface Line {
  /** By their base names. */
  readonly programs: string[];
  /** The files that it redirects to. */
  readonly outputs: string[];
}

/** What a right calls a line that cannot be read. */
export const exactLine = (line: string): string => `!${line.trim()}`;

const unquoted = (word: string): string =>
  word.replace(
    QUOTED,
    (_, escaped?: string, single?: string, double = '') =>
      escaped ?? single ?? double.replace(/\\([$`"\\])/g, '$1')
  );

/** Without what quotes and backslashes keep from the shell. */
const expanded = (word: string): string =>
  word.replace(QUOTED, (_, _escaped, _single, double = '') =>
    double.replace(/\\[^]|[*?[{]/g, '')
  );

/** Null if only running it would tell. */
export function readLine(line: string): Line | null {
  const [programs, outputs] = [new Set<string>(), new Set<string>()];
  let pending = '';
  let hasProgram = false;
  for (TOKEN.lastIndex = 0; TOKEN.lastIndex < line.length;) {
    const token = TOKEN.exec(line)?.groups;
    if (!token || (pending && (token.redirection || token.separator))) {
      return null;
    }
    if (token.redirection) {
      pending = token.redirection;
    } else if (token.separator) {
      if (token.separator === '(' && hasProgram) {
        return null;
      }
      hasProgram = false;
    } else if (token.word) {
      const [word, open] = [unquoted(token.word), expanded(token.word)];
      if (/`|\$\(/.test(open)) {
        return null;
      }
      const isLiteral = !/[$*?[{]/.test(open);
      if (pending.includes('>')) {
        const hasMoved = ['cd', 'pushd', 'popd'].some(one => programs.has(one));
        if (!isLiteral || (hasMoved && !/^[/~]/.test(word))) {
          return null;
        }
        const isQuotedTilde = word[0] === '~' && token.word[0] !== '~';
        outputs.add(isQuotedTilde ? `./${word}` : word);
      } else if (!pending && !hasProgram && !ASSIGNMENT.test(token.word)) {
        const name = word.split('/').pop();
        if (!isLiteral || !name || KEYWORDS.has(word)) {
          return null;
        }
        programs.add(name);
        hasProgram = true;
      }
      pending = '';
    }
  }
  return pending
    ? null
    : {
        programs: programs.size ? [...programs] : ['sh'],
        outputs: [...outputs]
      };
}
