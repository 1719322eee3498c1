/** What arrays, tables, models and plots share with the objects that they were made from. */
import { type Context, make, type Pass } from './pass';
import { reachable } from './reach';
import {
  type AbstractObject,
  categoryOf,
  gather,
  isHeapObject,
  NOTHING,
  union,
  type Value
} from './values';

/** An array or a table holds these as they are, even in a copy. */
export function survivesCopy({ kind }: AbstractObject): boolean {
  return (
    kind === 'instance' ||
    kind === 'generator' ||
    kind === 'iterator' ||
    kind === 'elements'
  );
}

/** What a copy of the value still shares with it. */
export function keptInCopy(pass: Pass, value: Value): Value {
  return reachable(pass, value).filter(survivesCopy);
}

/** The value, with each array or table replaced by what a copy of it shares. */
export function copied(pass: Pass, value: Value): Value {
  return gather(value, one =>
    one.kind === 'data' ? keptInCopy(pass, [one]) : [one]
  );
}

function isCollection({ kind }: AbstractObject): boolean {
  return kind === 'container' || kind === 'defaults';
}

/** The kind of a new container that is made from this one. */
export function likeContainer(obj: AbstractObject): 'container' | 'non-list' {
  return categoryOf(obj) === 'container' ? 'container' : 'non-list';
}

/** Data with this many dimensions copies that many levels of the lists that it is made from. Deeper ones become its elements, as do the objects of libraries in them. */
export function elementsOf(
  ctx: Context,
  value: Value,
  dimensions: number,
  keepsDictionaries = false
): Value {
  const { pass } = ctx;
  let level = value;
  let objects = NOTHING;
  for (let depth = 0; depth < dimensions; depth++) {
    if (keepsDictionaries) {
      objects = union(
        objects,
        level.filter(
          obj => isCollection(obj) && likeContainer(obj) === 'non-list'
        )
      );
    }
    level = gather(level, obj =>
      isHeapObject(obj) && isCollection(obj) ? pass.get(obj.contents) : NOTHING
    );
    objects = union(
      objects,
      level.filter(({ kind }) => kind === 'object')
    );
  }
  const elements = union(
    objects,
    level.filter(obj => isCollection(obj) || obj.kind === 'object')
  );
  return elements.length > 0 ? make(ctx, 'elements', elements) : NOTHING;
}

/** The value, with each list or dictionary replaced by what it holds. */
export function unpacked(pass: Pass, value: Value): Value {
  const found = new Set(value);
  for (const obj of found) {
    if (isHeapObject(obj) && isCollection(obj)) {
      pass.get(obj.contents).forEach(part => found.add(part));
    }
  }
  return [...found].filter(obj => !isCollection(obj) && obj.kind !== 'atom');
}

/** What a model or a plot keeps of the value: the parts that it may change, and a link to the rest. */
export function borrow(
  ctx: Context,
  value: Value,
  mayChange: (obj: AbstractObject) => boolean
): Value {
  const rest = value.filter(obj => isHeapObject(obj) && !mayChange(obj));
  return union(
    value.filter(mayChange),
    rest.length > 0 ? make(ctx, 'borrowed', rest) : NOTHING
  );
}
