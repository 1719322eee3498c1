// Reads parameter values from YAML or JSON, with the types that papermill gives them.
import { parseDocument, visit, type Document, type ScalarTag } from 'yaml';
import { InputError, messageOf } from '../../core/util/errors';
import { Unquoted, valueFor, type TypedValue } from './typedValue';
import { numberIn, textOf, type Value } from './values';

function tag(
  name: string,
  test: RegExp,
  resolve: (text: string) => Value
): ScalarTag {
  return { tag: `tag:yaml.org,2002:${name}`, default: true, test, resolve };
}

const unsigned = (text: string): string => text.replace(/^[+-]|_/g, '');

function integerIn(text: string): bigint {
  const size = unsigned(text)
    .replace(/^0(?=\d)/, '0o')
    .split(':')
    .reduce((sum, part) => sum * 60n + BigInt(part), 0n);
  return text.startsWith('-') ? -size : size;
}

function floatIn(text: string): number {
  const size = unsigned(text)
    .replace(/\.inf/i, 'Infinity')
    .split(':')
    .reduce((sum, part) => sum * 60 + Number(part), 0);
  return text.startsWith('-') ? -size : size;
}

/** YAML 1.1 as PyYAML has it, where `y` and `1e3` are text. Dates are text too. */
const YAML_TAGS = [
  tag('null', /^(~|null|Null|NULL|)$/, () => null),
  tag('bool', /^(yes|Yes|YES|true|True|TRUE|on|On|ON)$/, () => true),
  tag('bool', /^(no|No|NO|false|False|FALSE|off|Off|OFF)$/, () => false),
  tag(
    'int',
    /^[+-]?(0b[01_]+|0x[\da-fA-F_]+|0[0-7_]*|[1-9][\d_]*(:[0-5]?\d)*)$/,
    integerIn
  ),
  tag(
    'float',
    /^(([+-]?\d[\d_]*\.[\d_]*|\.\d[\d_]*)([eE][+-]\d+)?|[+-]?\d[\d_]*(:[0-5]?\d)+\.[\d_]*|[+-]?\.(inf|Inf|INF)|\.(nan|NaN|NAN))$/,
    floatIn
  )
];

const JSON_TAGS = [
  tag('null', /^null$/, () => null),
  tag('bool', /^(true|false)$/, text => text === 'true'),
  tag('float', /^(-?\d+(\.\d+)?([eE][+-]?\d+)?|NaN|-?Infinity)$/, text =>
    numberIn(text)!
  )
];

/** Keys become text. An alias that holds itself ends in a `RangeError`. */
function valueOf(parsed: unknown): TypedValue {
  if (parsed instanceof Map) {
    return new Map(
      [...parsed].map(([key, item]) => [
        textOf(valueFor(valueOf(key), { kind: 'text' })),
        valueOf(item)
      ])
    );
  }
  return Array.isArray(parsed) ? parsed.map(valueOf) : (parsed as TypedValue);
}

/** A tag such as `!!int` says what is meant, and so does JSON. */
function keepSpellings(document: Document): void {
  visit(document, {
    Scalar(place, node) {
      const { value, source, tag } = node;
      if (!tag && !['string', 'symbol'].includes(typeof value)) {
        const found = new Unquoted(source!, value as Value);
        // Keys are compared when mappings are merged.
        node.value =
          place === 'key' ? valueFor(found, { kind: 'text' }) : found;
      }
    }
  });
}

/** `name` says where the text is from. One that ends in `.json` has JSON's numbers. */
export function parseYaml(text: string, name: string): TypedValue {
  const isJson = /\.json$/i.test(name);
  try {
    const document = parseDocument(text.replace(/\r\n?/g, '\n'), {
      schema: 'failsafe',
      customTags: isJson ? JSON_TAGS : YAML_TAGS,
      merge: true
    });
    const [problem] = [...document.errors, ...document.warnings];
    if (problem) {
      throw problem;
    }
    if (!isJson) {
      keepSpellings(document);
    }
    return valueOf(document.toJS({ mapAsMap: true, maxAliasCount: 10_000 }));
  } catch (error) {
    const [cause] = messageOf(error).split(/:?\n|; please use/);
    throw new InputError(
      `${name} is not valid ${isJson ? 'JSON' : 'YAML'}: ${cause}.`
    );
  }
}
