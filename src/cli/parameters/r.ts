// Finds the names that an R cell assigns at its top level.
import { commentOn, type Declaration } from './declaration';
import { collectionOf, UNKNOWN, type Shape } from './shape';

/** A comment, a raw or quoted string, a word, or any other character but a space. */
const TOKEN =
  /#.*|[rR](["'])(-*)[([{][^]*?[)\]}]\2\1|(["'`])(?:\\[^]|(?!\3)[^\\])*\3|[\p{L}\d._]+|[^ \t\r]/gu;
/** A statement goes on in the next line after one of these. */
const OPERATOR = /^[-+*/^<>=&|~%$:!]$/;
const ASSIGNMENT = /^([\p{L}.][\p{L}\d._]*)\s*(?:<<?-|=(?!=))\s*(.+)$/su;
const LITERAL_TYPES: [string, RegExp][] = [
  ['character', /^("(\\.|[^"\\])*"|'(\\.|[^'\\])*')$/s],
  ['logical', /^(TRUE|FALSE)$/],
  ['integer', /^-?\d+L$/],
  ['numeric', /^-?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i]
];

const typeOf = (value: string): string | null =>
  LITERAL_TYPES.find(([, form]) => form.test(value))?.[0] ?? null;

function shapeOf(value: string): Shape {
  const items = /^(?:c|list)\((.*)\)$/s.exec(value)?.[1];
  if (items !== undefined) {
    const literals = (items.match(TOKEN) ?? []).filter(typeOf);
    return collectionOf(literals.map(shapeOf));
  }
  const type = typeOf(value);
  return type === null || type === 'logical'
    ? UNKNOWN
    : { kind: type === 'character' ? 'text' : 'number' };
}

function* statements(source: string): Iterable<[start: number, end: number]> {
  let start: number | null = null;
  let end = 0;
  let depth = 0;
  let goesOn = false;
  for (const { 0: token, index } of `${source}\n`.matchAll(TOKEN)) {
    if (token === '\n' || token === ';') {
      if (start !== null && !depth && !goesOn) {
        yield [start, end];
        start = null;
      }
    } else if (!token.startsWith('#')) {
      start ??= index;
      end = index + token.length;
      depth += Number('([{'.includes(token)) - Number(')]}'.includes(token));
      goesOn = OPERATOR.test(token);
    }
  }
}

export function readR(source: string): Declaration[] {
  return [...statements(source)].flatMap(([start, end]) => {
    const [, name, value] = ASSIGNMENT.exec(source.slice(start, end)) ?? [];
    return name
      ? {
          name,
          type: typeOf(value),
          default: value,
          help: commentOn(source, start, end),
          shape: shapeOf(value)
        }
      : [];
  });
}
