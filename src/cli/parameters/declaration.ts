// What a notebook's code says of a parameter.
import type { Shape } from './shape';

export interface Declaration {
  readonly name: string;
  /** Its annotation, else the type of a default that is a literal, else null. */
  readonly type: string | null;
  /** As it is written; null if there is none of its own. */
  readonly default: string | null;
  /** The comment after it, else the one above it. */
  readonly help: string;
  readonly shape: Shape;
}

/** Gives the names that a cell assigns, in order; null if the cell cannot be parsed. */
export type ReadDeclarations = (source: string) => Declaration[] | null;

/** The comment for the statement at this place. */
export function commentOn(source: string, start: number, end: number): string {
  const after = /[ \t;]*#(.*)/y;
  after.lastIndex = end;
  const trailing = after.exec(source)?.[1];
  if (trailing !== undefined) {
    return trailing.trim();
  }
  const above: string[] = [];
  for (let at = source.lastIndexOf('\n', start); at > 0;) {
    const line = source.slice(source.lastIndexOf('\n', at - 1) + 1, at);
    // `#|` starts an option of the cell.
    const comment = /^\s*#(?!\s*\|)(.*)/.exec(line);
    if (!comment) {
      break;
    }
    above.unshift(comment[1].trim());
    at -= line.length + 1;
  }
  return above.join(' ').trim();
}
