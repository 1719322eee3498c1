// What arrays, tables, models and plots share with the objects that they were made from.
import { reachable } from './reach';
import { type Here, make, type Run } from './run';
import {
  gather,
  isHeap,
  NOTHING,
  type Thing,
  union,
  type Value
} from './things';

/** An array or a table holds these as they are, even in a copy. */
export function survivesCopy({ kind }: Thing): boolean {
  return (
    kind === 'instance' ||
    kind === 'generator' ||
    kind === 'iterator' ||
    kind === 'elements'
  );
}

/** What a copy of the value still shares with it. */
export function keptInCopy(run: Run, value: Value): Value {
  return reachable(run, value).filter(survivesCopy);
}

/** The value, with each array or table replaced by what a copy of it shares. */
export function copied(run: Run, value: Value): Value {
  return gather(value, one =>
    one.kind === 'data' ? keptInCopy(run, [one]) : [one]
  );
}

function isCollection({ kind }: Thing): boolean {
  return kind === 'container' || kind === 'defaults';
}

/** Data with this many dimensions copies that many levels of the lists that it is made from. Deeper ones become its elements. */
export function elementsOf(
  here: Here,
  value: Value,
  dimensions: number
): Value {
  const { run } = here;
  let level: Value = value.filter(isCollection);
  for (let depth = 0; depth < dimensions; depth++) {
    level = gather(level, thing =>
      isHeap(thing) ? run.get(thing.contents).filter(isCollection) : NOTHING
    );
  }
  return level.length > 0 ? make(here, 'elements', level) : NOTHING;
}

/** The value, with each list or dictionary replaced by what it holds. */
export function unpacked(run: Run, value: Value): Value {
  const found = new Set(value);
  for (const thing of found) {
    if (isHeap(thing) && isCollection(thing)) {
      run.get(thing.contents).forEach(part => found.add(part));
    }
  }
  return [...found].filter(
    thing => !isCollection(thing) && thing.kind !== 'atom'
  );
}

/** What a model or a plot keeps of the value: the parts that it may change, and a link to the rest. */
export function borrow(
  here: Here,
  value: Value,
  mayChange: (thing: Thing) => boolean
): Value {
  const rest = value.filter(thing => isHeap(thing) && !mayChange(thing));
  return union(
    value.filter(mayChange),
    rest.length > 0 ? make(here, 'borrowed', rest) : NOTHING
  );
}
