import { firstLine } from '../../core/naming';

const MOST_LINES = 12;
const STRINGS_AND_COMMENTS = /(["'])(?:\\.|(?!\1)[^\\])*(?:\1|$)|#.*/g;

export const linesOf = (source: string): string[] => source.split(/\r\n?|\n/);

/** The first line of code, by which a person knows a cell. */
export function gist(source: string, width: number): string {
  return firstLine(source.replace(/^[ \t]*#.*/gm, '').trim() || source, width);
}

/**
 * The statement that starts at a line (from 1), without its indent: a call up
 * to its closing bracket, a cell magic with its body. A long one ends in "…".
 */
export function statementAt(lines: readonly string[], line: number): string[] {
  const [first = '', ...rest] = lines.slice(line - 1, line + MOST_LINES);
  const indent = new RegExp(`^\\s{0,${first.search(/\S|$/)}}`);
  const isCellMagic = /^\s*%%/.test(first);
  const statement: string[] = [];
  let depth = 0;
  for (const text of [first, ...rest]) {
    statement.push(text.replace(indent, ''));
    const code = text.replace(STRINGS_AND_COMMENTS, '');
    depth += code.split(/[([{]/).length - code.split(/[)\]}]/).length;
    if (!isCellMagic && depth <= 0 && !text.endsWith('\\')) {
      break;
    }
  }
  return statement.map((text, at) => (at < MOST_LINES ? text : '…'));
}
