/** Abstract values: the texts, numbers and collections that an expression may give. */
import { mapAll } from '../util/collections';
import { ANY_NAME, ANY_TEXT, generalize, SCRATCH } from './pathText';

export interface Collection {
  readonly kind: 'collection';
  readonly items: readonly Values[];
  /** Each item stands at its position, or only the first does. */
  readonly ordered: boolean | 'first';
  /** Those of a dictionary. */
  readonly keys?: readonly Values[];
}

/** A string stands for a string or a path, in the notation of `pathText.ts`. */
export type Value =
  | string
  | Collection
  /** A `handle` is an open file, a connection or the like, and its text says to where. */
  | { readonly kind: 'number' | 'handle' | 'none'; readonly text: string };

/** The value is one of these. */
export type Values = readonly Value[];

export const ANYTHING: Values = [ANY_TEXT];
export const ANY_NUMBER: Value = { kind: 'number', text: ANY_NAME };
export const NONE: Value = { kind: 'none', text: 'None' };

/** More values than this are widened to one. */
const MOST_VALUES = 16;
const LONGEST_TEXT = 4096;

export function isKind<Kind extends Exclude<Value, string>['kind']>(
  value: Value,
  kind: Kind
): value is Exclude<Value, string> & { kind: Kind } {
  return typeof value !== 'string' && value.kind === kind;
}

export function textOf(value: Value): string {
  return typeof value === 'string'
    ? value
    : 'text' in value
      ? value.text
      : ANY_TEXT;
}

export function union(values: Values): Values {
  const distinct = values.length < 2 ? values : [...new Set(values)];
  return distinct.length > MOST_VALUES ? [widen(distinct)] : distinct;
}

function widen(values: Values): Value {
  if (values.every(value => typeof value === 'string')) {
    return generalize(values);
  }
  if (values.every(value => isKind(value, 'number'))) {
    return ANY_NUMBER;
  }
  const [first] = values;
  const isRow = (value: Value) => isKind(value, 'collection') && !value.keys;
  return values.every(isRow) && isKind(first, 'collection')
    ? sequence(
        first.items.slice(0, MOST_VALUES).map((_, at) => itemOf(values, at))
      )
    : ANY_TEXT;
}

export function mapValues(
  values: Values,
  each: (value: Value) => Value | Values
): Values {
  return union(mapAll(values, each as (value: Value) => Value | Value[]));
}

/** `None` is left out: code that builds a path has tested for it, or fails. */
export function mapTexts(
  values: Values,
  each: (text: string) => Value | Values
): Values {
  return mapValues(values, value =>
    value === NONE ? [] : each(textOf(value))
  );
}

/** Combines each text on the left with each on the right. */
export function combine(
  left: Values,
  right: Values,
  each: (left: string, right: string) => string
): Values {
  return mapTexts(left, one =>
    mapTexts(right, other => {
      const text = each(one, other);
      return text.length > LONGEST_TEXT
        ? text.slice(0, LONGEST_TEXT) + ANY_TEXT
        : text;
    })
  );
}

export function concatenate(parts: readonly Values[]): Values {
  return parts.reduce(
    (left, right) => combine(left, right, (a, b) => a + b),
    ['']
  );
}

export function sequence(items: readonly Values[]): Collection {
  return { kind: 'collection', items, ordered: true };
}

/** A collection of any length, each item of which is one of these. */
export function collectionOf(items: Values): Collection {
  return { kind: 'collection', items: [items], ordered: false };
}

/** What a loop over it gives, or what stands at a position. */
export function itemOf(values: Values, position: number | null = null): Values {
  return mapValues(values, value => {
    if (!isKind(value, 'collection')) {
      // `mkstemp` returns a pair.
      return value === SCRATCH ? value : value === NONE ? [] : ANY_TEXT;
    }
    const items = value.keys ?? value.items;
    const isPlaced =
      value.ordered === true || (value.ordered === 'first' && position === 0);
    return position !== null && isPlaced
      ? (items.at(position) ?? ANYTHING)
      : items.flat();
  });
}

/** `values[index]`. */
export function subscript(values: Values, index: Values): Values {
  return mapValues(values, value =>
    mapValues(index, key => {
      const text = textOf(key);
      if (!isKind(value, 'collection') || !value.keys) {
        return itemOf([value], /^\d+$/.test(text) ? Number(text) : null);
      }
      const at = value.keys.findLastIndex(
        ([one, other]) => !other && one === key
      );
      return at >= 0 && key !== ANY_TEXT ? value.items[at] : value.items.flat();
    })
  );
}
