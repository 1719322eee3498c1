import { readState } from './outside';
import type { Run } from './run';
import { STANDARD, SYSTEM } from './table';
import {
  ANYTHING,
  gather,
  type Heap,
  isForeign,
  isHeap,
  isVisible,
  type Thing,
  union,
  type Value
} from './things';

/** Above this many objects behind one variable, those of a kind are merged into one. */
const CROWD = 32;
const FARTHEST = 500;

export function rootOf(path: string): string {
  const dot = path.indexOf('.');
  return dot < 0 ? path : path.slice(0, dot);
}

/** The value and all that it holds, at any depth. What is borrowed, and the insides of functions and classes, stay out. */
export function reachable(run: Run, value: Value): Value {
  if (!value.some(thing => isHeap(thing) || thing.kind === 'bound')) {
    return value;
  }
  const known = value.length === 1 && run.reaches.get(value[0]);
  if (known && known.growth === run.growth) {
    return known.all;
  }
  const found = new Set(value);
  for (const thing of found) {
    if (thing.kind === 'bound') {
      found.add(run.current([thing.owner])[0]);
    } else if (
      isHeap(thing) &&
      thing.kind !== 'function' &&
      thing.kind !== 'class' &&
      thing.kind !== 'borrowed'
    ) {
      run.get(thing.contents).forEach(part => found.add(part));
    }
    if (found.size > FARTHEST) {
      return ANYTHING;
    }
  }
  const all = [...found];
  run.spend(all.length);
  if (value.length === 1) {
    run.reaches.set(value[0], { growth: run.growth, all });
  }
  return all;
}

function partsOf(run: Run, thing: Heap): Value {
  const contents = run.get(thing.contents);
  if (thing.kind === 'instance') {
    return union(contents, run.get(thing.classes));
  }
  if (thing.kind !== 'class') {
    return contents;
  }
  const { frame } = thing;
  const variables = gather(frame.names.locals, name =>
    run.get(frame.slot(name)).filter(({ kind }) => kind !== 'function')
  );
  return [...contents, ...run.get(thing.bases), ...variables];
}

/**
 * Makes the cell depend on whatever changed the value, or anything that it holds.
 * A leftover is what the variable still holds if its last rebinding failed.
 */
export function depend(
  run: Run,
  value: Value,
  name: string,
  isLeftover = false
): Value {
  if (value.every(({ kind }) => kind === 'atom')) {
    return value;
  }
  const { leftovers } = run.trace;
  const queue: Thing[] = [...value];
  const plain: Heap[] = [];
  for (const thing of queue) {
    if (thing.kind === 'anything' || queue.length > FARTHEST * 4) {
      run.trace.needsAll = true;
      break;
    }
    if (thing.kind === 'bound') {
      queue.push(...run.current([thing.owner]));
    } else if (thing.kind === 'library') {
      const root = rootOf(thing.path);
      if (!STANDARD.has(root) || SYSTEM.has(root)) {
        readState(run, 'libraries');
      }
    } else if (isHeap(thing) && thing.era !== run.era) {
      if (run.seen.has(thing)) {
        if (
          leftovers.get(thing) !== (isLeftover ? name : undefined) &&
          leftovers.delete(thing)
        ) {
          queue.push(...partsOf(run, thing));
        }
        continue;
      }
      if (isLeftover) {
        leftovers.set(thing, name);
      }
      run.seen.add(thing);
      run.read(thing, name);
      run.hasInstances ||= thing.kind === 'instance';
      if (isForeign(thing)) {
        readState(run, 'libraries');
      }
      if (thing.kind === 'object' || thing.kind === 'module') {
        readState(run, 'plots');
      }
      if (
        thing.kind === 'container' ||
        thing.kind === 'data' ||
        thing.kind === 'object' ||
        !isVisible(thing)
      ) {
        plain.push(thing);
      }
      queue.push(...partsOf(run, thing));
    }
  }
  if (plain.length > (isLeftover ? CROWD / 4 : CROWD)) {
    run.crowds.push(plain);
  }
  return value;
}
