import { readState } from './outside';
import type { Run } from './run';
import { STANDARD, SYSTEM } from './table';
import {
  ANYTHING,
  gather,
  type Heap,
  isForeign,
  isHeap,
  NOTHING,
  type Thing,
  union,
  type Value
} from './things';

/** Above this many objects behind one variable, they are merged into one. */
const CROWD = 32;
const FARTHEST = 500;

export function rootOf(path: string): string {
  const dot = path.indexOf('.');
  return dot < 0 ? path : path.slice(0, dot);
}

/** The value and all that it holds, at any depth. The insides of functions and classes stay out. */
export function reachable(run: Run, value: Value): Value {
  if (!value.some(thing => isHeap(thing) || thing.kind === 'bound')) {
    return value;
  }
  const found = new Set(value);
  for (const thing of found) {
    if (thing.kind === 'bound') {
      found.add(thing.owner);
    } else if (
      isHeap(thing) &&
      thing.kind !== 'function' &&
      thing.kind !== 'class'
    ) {
      run.get(thing.contents).forEach(part => found.add(part));
    }
    if (found.size > FARTHEST) {
      return ANYTHING;
    }
  }
  run.spend(found.size);
  return [...found];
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

/** Makes the cell depend on whatever changed the value, or anything that it holds. */
export function depend(run: Run, value: Value, name: string): Value {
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
    } else if (isHeap(thing) && thing.era !== run.era && !run.seen.has(thing)) {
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
        thing.kind === 'object'
      ) {
        plain.push(thing);
      }
      queue.push(...partsOf(run, thing));
    }
  }
  if (plain.length > CROWD) {
    run.crowds.push(plain);
  }
  return value;
}

/** Keeps the cost of a variable bounded however many cells add to it. The cell becomes the last to change them all. */
export function mergeCrowds(run: Run): void {
  for (const crowd of run.crowds) {
    const kind = crowd.some(thing => thing.kind === 'object')
      ? 'object'
      : 'data';
    // The oldest is met last. Merging into it keeps the way to it short.
    const into =
      [...crowd].reverse().find(thing => thing.kind === kind) ??
      run.top.at(crowd, kind, base => ({ kind, ...base }) as Heap);
    const members = new Set<Thing>(crowd);
    const rest = crowd.reduce(
      (all, thing) =>
        union(
          all,
          run.get(thing.contents).filter(part => !members.has(part))
        ),
      NOTHING
    );
    run.grow(into.contents, rest);
    run.trace.writes.set(into, true);
    crowd
      .filter(thing => thing !== into)
      .forEach(thing => run.trace.written.set(thing, [into]));
  }
}
