// Writes the cell that sets parameters, in Python or in R.
import { isList, isMapping, textOf, type Value, type Values } from './values';

export type Language = 'python' | 'r';

interface Syntax {
  scalar(value: null | boolean | bigint | number): string;
  /** The escape for a character that is not printable ASCII, from its code in hexadecimal. */
  escape(hex: string): string;
  list(items: string[]): string;
  mapping(pairs: [key: string, value: string][]): string;
  /** Reads the environment variable with this quoted name. */
  variable(name: string): string;
}

const unicodeEscape = (hex: string): string =>
  hex.length > 4 ? `\\U${hex.padStart(8, '0')}` : `\\u${hex.padStart(4, '0')}`;

const R_WORDS = new Map([
  ['None', 'NULL'],
  ['True', 'TRUE'],
  ['False', 'FALSE'],
  ['nan', 'NaN'],
  ['inf', 'Inf'],
  ['-inf', '-Inf']
]);

const SYNTAX: Record<Language, Syntax> = {
  python: {
    scalar: value =>
      typeof value === 'number' && !Number.isFinite(value)
        ? `float('${textOf(value)}')`
        : textOf(value),
    escape: hex =>
      hex.length > 2 ? unicodeEscape(hex) : `\\x${hex.padStart(2, '0')}`,
    list: items => `[${items.join(', ')}]`,
    mapping: pairs => `{${pairs.map(pair => pair.join(': ')).join(', ')}}`,
    variable: name => `__import__("os").environ[${name}]`
  },
  r: {
    scalar: value => R_WORDS.get(textOf(value)) ?? textOf(value),
    // In R, `\xe9` is a byte and not a character.
    escape: unicodeEscape,
    list: items => `list(${items.join(', ')})`,
    mapping: pairs => `list(${pairs.map(pair => pair.join(' = ')).join(', ')})`,
    variable: name => `Sys.getenv(${name})`
  }
};

const SHORT_ESCAPES = new Map([
  ['\\', '\\\\'],
  ['"', '\\"'],
  ['\n', '\\n'],
  ['\r', '\\r'],
  ['\t', '\\t']
]);

function literal(value: Value, syntax: Syntax): string {
  if (typeof value === 'string') {
    const escaped = value.replace(
      /[\\"]|[^ -~]/gu,
      found =>
        SHORT_ESCAPES.get(found) ??
        syntax.escape(found.codePointAt(0)!.toString(16))
    );
    return `"${escaped}"`;
  }
  if (isList(value)) {
    return syntax.list(value.map(item => literal(item, syntax)));
  }
  if (isMapping(value)) {
    return syntax.mapping(
      [...value].map(([key, item]) => [
        literal(key, syntax),
        literal(item, syntax)
      ])
    );
  }
  return syntax.scalar(value);
}

/**
 * `variables` gives, for each secret parameter, the environment variable that holds it.
 * The names must be ones that the notebook's own code has, since they are written as they are.
 */
export function injectedSource(
  language: Language,
  values: Values,
  variables: ReadonlyMap<string, string>
): string {
  const syntax = SYNTAX[language];
  const lines = [
    ...[...values].map(
      ([name, value]) => `${name} = ${literal(value, syntax)}`
    ),
    ...[...variables].map(
      ([name, variable]) =>
        `${name} = ${syntax.variable(literal(variable, syntax))}`
    )
  ];
  return ['# Parameters', ...lines, ''].join('\n');
}
