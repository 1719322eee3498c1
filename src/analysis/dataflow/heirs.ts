import { entry } from '../collections';
import type { Binding, Trace } from './memory';
import type { Run } from './run';
import {
  type Heap,
  isForeign,
  isHeap,
  isVisible,
  same,
  sortOf,
  type Thing,
  type Value
} from './things';

/** How many objects of one cell are compared before the rest count as new. */
const MOST_COMPARED = 1000;

function valueIn(written: Binding | Value): Value {
  return 'value' in written ? written.value : written;
}

/** Apart from their contents. Things that carry code never are. */
function isAlike(a: Heap, b: Heap): boolean {
  return a.kind === 'iterator'
    ? b.kind === 'iterator' && a.yieldsTuples === b.yieldsTuples
    : sortOf(a) === sortOf(b) &&
        (a.kind === 'container' || isForeign(a) || !isVisible(a));
}

/** For each object that the run made, the one just like it that an earlier reading left in the same place. */
function findTwins(run: Run, earlier: Trace): Map<Thing, Heap> {
  const twins = new Map<Thing, Heap>();
  const taken = new Set<Thing>();
  let compared = 0;
  const match = (a: Value, b: Value, paired: Heap[]): boolean =>
    a.length === b.length &&
    a.every((thing, index) => {
      const old = b[index];
      if (!isHeap(thing) || thing.era !== run.era) {
        return same(thing, old);
      }
      if (twins.has(thing) || taken.has(old)) {
        return twins.get(thing) === old;
      }
      if (
        !isHeap(old) ||
        !earlier.eras.includes(old.era) ||
        !isAlike(thing, old) ||
        ++compared > MOST_COMPARED
      ) {
        return false;
      }
      twins.set(thing, old);
      taken.add(old);
      paired.push(thing);
      return match(thing.contents.value, old.contents.value, paired);
    });
  run.trace.written.forEach((now, key) => {
    const before = earlier.written.get(key);
    const paired: Heap[] = [];
    if (before && !match(valueIn(now), valueIn(before), paired)) {
      for (const thing of paired) {
        taken.delete(twins.get(thing)!);
        twins.delete(thing);
      }
    }
  });
  return twins;
}

/**
 * Lets a cell that was read again keep the objects of its earlier reading, where
 * they are the same as the new ones. The traces of the cells that use them then still hold.
 */
export function inherit(run: Run, earlier: Trace): void {
  const { written, writes, eras } = run.trace;
  const hasMerged = [...written.keys()].some(
    key => typeof key !== 'string' && key.era === run.era
  );
  const twins = hasMerged ? null : findTwins(run, earlier);
  if (!twins?.size) {
    return;
  }
  const replace = (thing: Thing): Thing =>
    thing.kind === 'bound'
      ? { ...thing, owner: replace(thing.owner) }
      : (twins.get(thing) ?? thing);
  // A binding's two values must stay one array if they were.
  const values = new Map<Value, Value>();
  const replaceIn = (value: Value) =>
    entry(values, value, () =>
      value.some(thing => replace(thing) !== thing) ? value.map(replace) : value
    );

  run.top.rewrite(replaceIn);
  written.forEach((known, key) =>
    written.set(
      key,
      'value' in known
        ? {
            ...known,
            value: replaceIn(known.value),
            latest: replaceIn(known.latest)
          }
        : replaceIn(known)
    )
  );
  twins.forEach((old, thing) => {
    const how = writes.get(thing as Heap);
    if (how) {
      writes.delete(thing as Heap);
      writes.set(old, how);
    }
    if (!eras.includes(old.era)) {
      eras.push(old.era);
    }
  });
}
