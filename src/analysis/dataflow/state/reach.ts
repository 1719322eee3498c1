/** Follows a value to all that it holds. */
import { KNOWN } from '../../libraries';
import { moduleStates } from './heap';
import type { Pass } from './pass';
import { readState } from './settings';
import {
  type AbstractObject,
  ANYTHING,
  gather,
  type HeapObject,
  isForeign,
  isHeapObject,
  isVisible,
  union,
  type Value
} from './values';

/** Above this many objects behind one variable, those of a kind are merged into one. */
const WIDEN_ABOVE = 32;
const FARTHEST = 500;

export function rootOf(path: string): string {
  const dot = path.indexOf('.');
  return dot < 0 ? path : path.slice(0, dot);
}

/** The value and all that it holds, at any depth. What is borrowed, and the insides of functions and classes, stay out. */
export function reachable(pass: Pass, value: Value): Value {
  if (!value.some(obj => isHeapObject(obj) || obj.kind === 'bound')) {
    return value;
  }
  const known = value.length === 1 && pass.reaches.get(value[0]);
  if (known && known.growth === pass.growth) {
    return known.all;
  }
  const found = new Set(value);
  for (const obj of found) {
    if (obj.kind === 'bound') {
      found.add(pass.current([obj.owner])[0]);
    } else if (
      isHeapObject(obj) &&
      obj.kind !== 'function' &&
      obj.kind !== 'class' &&
      obj.kind !== 'borrowed'
    ) {
      pass.get(obj.contents).forEach(part => found.add(part));
    }
    if (found.size > FARTHEST) {
      return ANYTHING;
    }
  }
  const all = [...found];
  pass.spend(all.length);
  if (value.length === 1) {
    pass.reaches.set(value[0], { growth: pass.growth, all });
  }
  return all;
}

/** A module and its functions keep nothing themselves. */
function isModuleCode(pass: Pass, obj: HeapObject): boolean {
  return (
    obj.kind === 'namespace' ||
    (obj.kind === 'function' &&
      moduleStates.has(obj) &&
      pass.get(obj.contents).length === 0)
  );
}

/** Whoever holds a module's function or class may show its signature or its text. An import only hands it on. */
export function useDefinition(pass: Pass, obj: AbstractObject): void {
  if (
    (obj.kind === 'function' || obj.kind === 'class') &&
    obj.frame.module &&
    pass.loading.length === 0
  ) {
    const { member } = obj.kind === 'class' ? obj.frame : obj;
    pass.useModule(obj.frame.module.name, member);
  }
}

function partsOf(pass: Pass, obj: HeapObject): Value {
  const contents = pass.get(obj.contents);
  if (obj.kind === 'instance') {
    return union(contents, pass.get(obj.classes));
  }
  if (obj.kind !== 'class') {
    return contents;
  }
  const { frame } = obj;
  const variables = gather(frame.names.locals, name =>
    pass.get(frame.slot(name)).filter(({ kind }) => kind !== 'function')
  );
  return [...contents, ...pass.get(obj.bases), ...variables];
}

/**
 * Makes the cell depend on whatever changed the value, or anything that it holds.
 * A leftover is what the variable still holds if its last rebinding failed.
 */
export function depend(
  pass: Pass,
  value: Value,
  name: string,
  isLeftover = false
): Value {
  if (value.every(({ kind }) => kind === 'atom')) {
    return value;
  }
  const { leftovers } = pass.trace;
  const queue: AbstractObject[] = [...value];
  const plain: HeapObject[] = [];
  for (const obj of queue) {
    if (obj.kind === 'anything' || queue.length > FARTHEST * 4) {
      pass.trace.needsAll = true;
      break;
    }
    if (obj.kind === 'bound') {
      queue.push(...pass.current([obj.owner]));
    } else if (obj.kind === 'library') {
      const root = rootOf(obj.path);
      if (!KNOWN.standard.has(root) || KNOWN.feelEnvironment.has(root)) {
        readState(pass, 'libraries');
      }
    } else if (isHeapObject(obj) && obj.passId !== pass.passId) {
      if (pass.seen.has(obj)) {
        if (
          leftovers.get(obj) !== (isLeftover ? name : undefined) &&
          leftovers.delete(obj)
        ) {
          queue.push(...partsOf(pass, obj));
        }
        continue;
      }
      if (isLeftover) {
        leftovers.set(obj, name);
      }
      pass.seen.add(obj);
      if (!isModuleCode(pass, obj)) {
        pass.read(obj, name);
      }
      useDefinition(pass, obj);
      pass.hasInstances ||= obj.kind === 'instance';
      if (isForeign(obj)) {
        readState(pass, 'libraries');
      }
      if (obj.kind === 'object' || obj.kind === 'module') {
        readState(pass, 'plots');
      }
      if (
        (obj.kind === 'container' ||
          obj.kind === 'data' ||
          obj.kind === 'object' ||
          !isVisible(obj)) &&
        !moduleStates.has(obj)
      ) {
        plain.push(obj);
      }
      queue.push(...partsOf(pass, obj));
    }
  }
  if (plain.length > (isLeftover ? WIDEN_ABOVE / 4 : WIDEN_ABOVE)) {
    pass.toWiden.push(plain);
  }
  return value;
}
