import { call } from './calls';
import { classAttribute, hasForeignBase, setters } from './classes';
import { changeSetting } from './library';
import { changeState, plot } from './outside';
import { reachable } from './reach';
import { type Here, make } from './run';
import { copied, elementsOf, keptInCopy } from './sharing';
import { SHARING_KEYWORD, PLOTS, REFLECTIVE, RETURNS_ITERATOR } from './table';
import {
  anyOf,
  ANYTHING,
  ATOM,
  gather,
  isForeign,
  isHeap,
  isVisible,
  sortOf,
  UNKNOWN_CODE,
  UNPICKLED,
  WORKS_IN_PLACE,
  NOTHING,
  type Thing,
  union,
  type Value
} from './things';
import { alter, look } from './uses';
import { member } from './variables';

/** What Python's basic operations do to things. */

export function isCode({ kind }: Thing): boolean {
  return (
    kind === 'function' ||
    kind === 'class' ||
    kind === 'bound' ||
    kind === 'library'
  );
}

/** What is in it, without using it up. */
export function inside(here: Here, thing: Thing): Value {
  if (!isHeap(thing)) {
    return thing.kind === 'atom' ? ATOM : [thing];
  }
  const contents = here.run.get(thing.contents);
  if (!isForeign(thing)) {
    return contents;
  }
  // A table stands for its own elements: a change to it reaches all that it holds.
  const parts =
    thing.kind === 'data'
      ? reachable(here.run, [thing]).filter(
          part => !isForeign(part) && part.kind !== 'container'
        )
      : contents;
  return union(
    [thing],
    parts.filter(
      part => (isHeap(part) && isVisible(part)) || part.kind === 'anything'
    )
  );
}

export function attribute(here: Here, value: Value, name: string): Value {
  const { run } = here;
  if (REFLECTIVE.has(name)) {
    return ANYTHING;
  }
  return gather(value, (thing): Value => {
    switch (thing.kind) {
      case 'library':
        return member(run, thing.path, name);
      case 'instance':
      case 'class':
        return classAttribute(here, thing, name);
      case 'container':
      case 'iterator':
      case 'generator':
        return [{ kind: 'bound', owner: thing, name }];
      case 'function':
        return name === '__dict__' || name === '__wrapped__'
          ? [thing]
          : union(ATOM, inside(here, thing));
      case 'bound':
        return [thing];
      default:
        if (isForeign(thing) && PLOTS.test(name)) {
          plot(run);
        }
        if (thing.kind === 'data' && name === 'style') {
          return make(here, 'figure', [thing]);
        }
        if (sortOf(thing) === 'model' && name.endsWith('_')) {
          // What it has learnt, such as `coef_`.
          return make(here, 'data', [thing]);
        }
        return thing.kind === 'data' && RETURNS_ITERATOR.test(name)
          ? make(here, 'object', [thing])
          : inside(here, thing);
    }
  });
}

/** An array cannot be a key, so what looks like one is a plain value out of it. */
export function keysAmong(value: Value): Value {
  return gather(value, thing => (thing.kind === 'data' ? ATOM : [thing]));
}

export function subscript(
  here: Here,
  value: Value,
  index: Value,
  how: 'item' | 'slice' | 'selection'
): Value {
  const { run } = here;
  const special = look(here, union(value, index));
  return gather(value, thing => {
    if (thing.kind === 'defaults') {
      run.change(thing);
      run.grow(
        thing.contents,
        union(
          keysAmong(index),
          call(here, run.get(thing.contents).filter(isCode), anyOf(NOTHING))
        )
      );
    }
    if (thing.kind === 'class') {
      return [thing];
    }
    if (how === 'selection' && thing.kind === 'data') {
      return make(here, 'data', keptInCopy(run, [thing]));
    }
    const items = inside(here, thing);
    if (thing.kind === 'instance') {
      if (hasForeignBase(run, thing)) {
        // It may be a dictionary that fills itself in.
        run.change(thing);
      }
      return union(items, special);
    }
    if (isForeign(thing)) {
      const held = thing.kind === 'data' ? NOTHING : reachable(run, [thing]);
      if (
        how === 'item' &&
        (held.includes(UNKNOWN_CODE) || held.includes(UNPICKLED))
      ) {
        // It may fill itself in, as a `defaultdict` or a worksheet does.
        alter(
          here,
          held.filter(({ kind }) => kind === 'object' || kind === 'module')
        );
      }
      return union(
        items,
        run.get(thing.contents).filter(part => part.kind === 'bound')
      );
    }
    return how === 'slice' && thing.kind === 'container'
      ? make(here, 'container', items)
      : items;
  });
}

/** Sets or deletes an item, or the attribute of that name. */
export function setPart(
  here: Here,
  owner: Value,
  name: string | null,
  value: Value
): void {
  const { run } = here;
  for (const thing of owner) {
    if (thing.kind === 'library') {
      const code = reachable(run, value).filter(
        ({ kind }) =>
          kind === 'function' || kind === 'instance' || kind === 'class'
      );
      changeSetting(run, thing.path, code);
    } else if (thing.kind === 'anything') {
      run.loseTrack();
    } else if (isHeap(thing)) {
      if (thing.kind === 'data' && (name === 'name' || name === 'names')) {
        // Tables that share no data may still share an index.
        changeState(run, 'libraries');
      }
      if (isForeign(thing) && thing.kind !== 'defaults') {
        alter(
          here,
          reachable(run, [thing]).filter(
            part =>
              isForeign(part) ||
              part.kind === 'container' ||
              part.kind === 'elements' ||
              (part.kind === 'file' && part.writes) ||
              part.kind === 'anything'
          )
        );
      } else if (thing.kind === 'instance') {
        setters(here, thing, name, value);
      }
      run.change(thing);
      // A table copies the one that is assigned to its items. A list may be a column, or one element.
      run.grow(
        thing.contents,
        thing.kind === 'data' && name === null
          ? union(copied(run, value), elementsOf(here, value, 1))
          : value
      );
      if (sortOf(thing) === 'model' && SHARING_KEYWORD.test(name ?? '')) {
        run.grow(thing.contents, [WORKS_IN_PLACE]);
      }
    }
  }
}

/** The result of an operator. */
export function compute(here: Here, operands: Value): Value {
  const results = gather(operands, thing => {
    switch (thing.kind) {
      case 'container':
      case 'defaults':
        return make(here, 'container', inside(here, thing));
      case 'data':
        return make(here, 'data', NOTHING);
      case 'library':
        return thing.path.startsWith('builtins.')
          ? ATOM
          : make(here, 'data', NOTHING);
      case 'object':
      case 'module':
        // The result may be lazy, and keep its operands.
        return thing.kind === 'object' && operands.filter(isHeap).length === 1
          ? [thing]
          : make(here, 'object', operands.filter(isHeap));
      case 'instance':
        return hasForeignBase(here.run, thing)
          ? make(here, 'object', [thing])
          : ATOM;
      case 'anything':
        return ANYTHING;
      default:
        return ATOM;
    }
  });
  return union(results, look(here, operands));
}
