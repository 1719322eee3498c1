// The values that a parameter can have, and how text on a command line becomes one.
import { RawJson } from '../notebook/jsonBytes';

/** A `bigint` is an integer and a `number` a float, so that `1` and `1.0` stay apart. */
export type Value =
  | null
  | boolean
  | bigint
  | number
  | string
  | readonly Value[]
  | ReadonlyMap<string, Value>;

export type Values = ReadonlyMap<string, Value>;

const DIGITS = String.raw`\d+(?:_\d+)*`;
const INTEGER = new RegExp(`^[+-]?${DIGITS}$`);
const FLOAT = new RegExp(
  `^[+-]?(?:${DIGITS}\\.?|(?:${DIGITS})?\\.${DIGITS})(?:e[+-]?${DIGITS})?$`,
  'i'
);
const CONSTANTS = new Map<string, Value>([
  ['True', true],
  ['False', false],
  ['None', null]
]);

export const isList = (value: Value): value is readonly Value[] =>
  Array.isArray(value);

export const isMapping = (value: Value): value is Values =>
  value instanceof Map;

/** What Python's `int` or else its `float` makes of the text, if either takes it. */
export function numberIn(given: string): bigint | number | undefined {
  const text = given.trim();
  if (INTEGER.test(text)) {
    return BigInt(text.replaceAll('_', ''));
  }
  if (FLOAT.test(text)) {
    return Number(text.replaceAll('_', ''));
  }
  if (/^[+-]?inf(inity)?$/i.test(text)) {
    return text.startsWith('-') ? -Infinity : Infinity;
  }
  return /^[+-]?nan$/i.test(text) ? NaN : undefined;
}

/** As papermill reads `-p`: a constant, a number, or else the text. */
export function typed(text: string): Value {
  return CONSTANTS.has(text) ? CONSTANTS.get(text)! : (numberIn(text) ?? text);
}

/** Python's `repr`. */
function floatText(value: number): string {
  if (!Number.isFinite(value)) {
    return Number.isNaN(value) ? 'nan' : value < 0 ? '-inf' : 'inf';
  }
  const [digits, exponent] = value.toExponential().split('e');
  if (Number(exponent) < -4 || Number(exponent) >= 16) {
    return `${digits}e${exponent[0]}${exponent.slice(1).padStart(2, '0')}`;
  }
  const text = Object.is(value, -0) ? '-0' : String(value);
  return Number.isInteger(value) ? `${text}.0` : text;
}

/** Python's `str`, and JSON for a list or a mapping. */
export function textOf(value: Value): string {
  if (value === null || typeof value === 'boolean') {
    return value === null ? 'None' : value ? 'True' : 'False';
  }
  if (typeof value === 'object') {
    return JSON.stringify(toJson(value));
  }
  return typeof value === 'number' ? floatText(value) : String(value);
}

/** As a notebook's metadata stores it. */
export function toJson(value: Value): unknown {
  if (isList(value)) {
    return value.map(toJson);
  }
  if (isMapping(value)) {
    return Object.fromEntries(
      [...value].map(([key, item]) => [key, toJson(item)])
    );
  }
  if (typeof value === 'number' || typeof value === 'bigint') {
    const isJson = typeof value === 'bigint' || Number.isFinite(value);
    return new RawJson(isJson ? textOf(value) : String(value));
  }
  return value;
}

/** From what `JSON.parse` gave, in which a whole number can only be taken for an integer. */
export function fromJson(json: unknown): Value {
  if (Array.isArray(json)) {
    return json.map(fromJson);
  }
  if (typeof json === 'object' && json !== null) {
    return new Map(
      Object.entries(json).map(([key, item]) => [key, fromJson(item)])
    );
  }
  return Number.isSafeInteger(json) ? BigInt(json as number) : (json as Value);
}
