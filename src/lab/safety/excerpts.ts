// The parts of a source by which a person knows it.
import { firstLine } from '../../core/notebook/naming';

const MOST_LINES = 12;
const COMMENT_LINES = /^[ \t]*#.*/gm;
const IMPORT_LINES = /^(?:from [\w.]+ )?import [\w.,* ]+$/gm;
const STRINGS_AND_COMMENTS = /(["'])(?:\\.|(?!\1)[^\\])*(?:\1|$)|#.*/g;

export const linesOf = (source: string): string[] => source.split(/\r\n?|\n/);

/** The line by which a person knows a cell: the first that is no comment and, if it has one, no import. */
export function gist(source: string, width: number): string {
  const code = source.replace(COMMENT_LINES, '').trim() || source;
  return firstLine(code.replace(IMPORT_LINES, '').trim() || code, width);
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
