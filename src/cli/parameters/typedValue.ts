// A value as someone typed it, until the parameter that it is for decides what it means.
import { innerShape, type Shape } from './shape';
import { textOf, type Value } from './values';

/** Text without quotes, such as `010`, and what papermill reads in it. */
export class Unquoted {
  constructor(
    readonly text: string,
    readonly value: Value
  ) {}

  /** Whether the value is written as the text is, so that reading loses nothing. */
  get isFaithful(): boolean {
    const { text, value } = this;
    return value === null || typeof value === 'boolean'
      ? value === null || text.toLowerCase() === String(value)
      : textOf(value) === text;
  }
}

export type TypedValue =
  Value | Unquoted | readonly TypedValue[] | ReadonlyMap<string, TypedValue>;

export type TypedValues = ReadonlyMap<string, TypedValue>;

/** `read` gives the value of an unquoted text for a part of the parameter that is no text. */
export function valueFor(
  typed: TypedValue,
  shape: Shape,
  read: (found: Unquoted, shape: Shape) => Value = found => found.value
): Value {
  if (typed instanceof Unquoted) {
    // One item may be given in place of a list.
    const own = shape.kind === 'collection' ? shape.items : shape;
    if (own.kind !== 'text' || typed.value === null) {
      return read(typed, own);
    }
    return own.isAnnotated || !typed.isFaithful ? typed.text : typed.value;
  }
  if (Array.isArray(typed)) {
    return typed.map(item => valueFor(item, innerShape(shape), read));
  }
  if (typed instanceof Map) {
    return new Map(
      [...typed].map(([key, item]) => [
        key,
        valueFor(item, innerShape(shape, key), read)
      ])
    );
  }
  return typed as Value;
}
