/** Object reuse: after an edit, a cell keeps the abstract objects that it made before. */
import { entry } from '../../util/collections';
import { type Binding, moduleStates, type Trace } from './heap';
import type { Pass } from './pass';
import {
  type AbstractObject,
  categoryOf,
  type HeapObject,
  isForeign,
  isHeapObject,
  isTable,
  isVisible,
  same,
  type Value
} from './values';

/** How many objects of one cell are compared before the rest count as new. */
const MOST_COMPARED = 1000;

function valueIn(written: Binding | Value): Value {
  return 'value' in written ? written.value : written;
}

/** Apart from their contents. Objects that carry code never are. */
function isAlike(a: HeapObject, b: HeapObject): boolean {
  return a.kind === 'iterator'
    ? b.kind === 'iterator' && a.yieldsTuples === b.yieldsTuples
    : categoryOf(a) === categoryOf(b) &&
        isTable(a) === isTable(b) &&
        (a.kind === 'container' || isForeign(a) || !isVisible(a));
}

/** For each object that the pass made, the one just like it that an earlier pass left in the same place. */
function findMatches(
  pass: Pass,
  earlier: Trace
): Map<AbstractObject, HeapObject> {
  const matches = new Map<AbstractObject, HeapObject>();
  const taken = new Set<AbstractObject>();
  let compared = 0;
  const match = (a: Value, b: Value, paired: HeapObject[]): boolean =>
    a.length === b.length &&
    a.every((obj, index) => {
      const old = b[index];
      if (!isHeapObject(obj) || obj.passId !== pass.passId) {
        return same(obj, old);
      }
      if (matches.has(obj) || taken.has(old)) {
        return matches.get(obj) === old;
      }
      if (
        !isHeapObject(old) ||
        !earlier.passIds.includes(old.passId) ||
        !isAlike(obj, old) ||
        moduleStates.has(obj) ||
        moduleStates.has(old) ||
        ++compared > MOST_COMPARED
      ) {
        return false;
      }
      matches.set(obj, old);
      taken.add(old);
      paired.push(obj);
      return match(obj.contents.value, old.contents.value, paired);
    });
  pass.trace.written.forEach((now, key) => {
    const before = earlier.written.get(key);
    const paired: HeapObject[] = [];
    if (before && !match(valueIn(now), valueIn(before), paired)) {
      for (const obj of paired) {
        taken.delete(matches.get(obj)!);
        matches.delete(obj);
      }
    }
  });
  return matches;
}

/**
 * Lets a cell that was read again keep the objects of its earlier pass, where
 * they are the same as the new ones. The traces of the cells that use them then still hold.
 */
export function reuseObjects(pass: Pass, earlier: Trace): void {
  const { written, writes, passIds } = pass.trace;
  const hasMerged = [...written.keys()].some(
    key => typeof key !== 'string' && key.passId === pass.passId
  );
  const matches = hasMerged ? null : findMatches(pass, earlier);
  if (!matches?.size) {
    return;
  }
  const replace = (obj: AbstractObject): AbstractObject =>
    obj.kind === 'bound'
      ? { ...obj, owner: replace(obj.owner) }
      : (matches.get(obj) ?? obj);
  // A binding's two values must stay one array if they were.
  const values = new Map<Value, Value>();
  const replaceIn = (value: Value) =>
    entry(values, value, () =>
      value.some(obj => replace(obj) !== obj) ? value.map(replace) : value
    );

  pass.top.rewrite(replaceIn);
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
  pass.trace.keyed.forEach(({ sets }) =>
    sets.forEach(set => (set.held = replaceIn(set.held)))
  );
  matches.forEach((old, obj) => {
    const how = writes.get(obj as HeapObject);
    if (how) {
      writes.delete(obj as HeapObject);
      writes.set(old, how);
    }
    if (!passIds.includes(old.passId)) {
      passIds.push(old.passId);
    }
  });
}
