import { call, resume } from './calls';
import { callSpecial, everyMethod, hasForeignBase } from './classes';
import { inside, isCode } from './objects';
import { readFile, writeFile } from './outside';
import { reachable } from './reach';
import { type Here, make } from './run';
import {
  anyOf,
  ANYTHING,
  ATOM,
  gather,
  isHeap,
  isVisible,
  NOTHING,
  sortOf,
  type Thing,
  union,
  unionOf,
  type Value
} from './things';

/** What looking at things, iterating them or handing them to a library does to them. */

/** The special methods that printing, comparing or computing may call. */
const PASSIVE =
  /^_repr_|^__(?!(?:init|new|post_init|init_subclass|call|del|a?iter|a?next|a?enter|a?exit|(?:set|del)(?:item|attr)?|i(?:add|sub|mul|or|and|xor|truediv|floordiv|mod|pow|matmul|[lr]shift))__)\w+__$/;

/** Runs the special methods of the notebook's classes, for an operation that changes nothing itself. */
export function look(here: Here, value: Value): Value {
  return here.run.hasInstances
    ? gather(reachable(here.run, value), thing =>
        thing.kind === 'instance'
          ? callSpecial(here, thing, PASSIVE, union(value, ATOM))
          : NOTHING
      )
    : NOTHING;
}

/** The items of the value. An iterator is the worse for it. */
export function iterate(here: Here, value: Value): Value {
  const { run } = here;
  const streams = value.filter(
    thing =>
      thing.kind === 'module' ||
      (thing.kind === 'object' && thing.sort !== 'model')
  );
  const streamed = streams.length > 0 ? advance(here, streams) : NOTHING;
  return gather(value, thing => {
    switch (thing.kind) {
      case 'generator':
        run.change(thing);
        return resume(run, thing);
      case 'iterator':
      case 'instance': {
        const items = run.top.slot(thing);
        run.activate(thing, () => {
          if (thing.kind === 'instance') {
            const next = callSpecial(
              here,
              thing,
              /^__(?:a?next|getitem)__$/,
              ATOM
            );
            const inner = iterate(
              here,
              callSpecial(here, thing, /^__(?:a?iter|await)__$/, NOTHING)
            );
            const own =
              next.length + inner.length === 0 || hasForeignBase(run, thing);
            run.grow(
              items,
              unionOf([next, inner, own ? inside(here, thing) : NOTHING])
            );
            return;
          }
          run.change(thing);
          const sources = run.get(thing.contents);
          const drawn = union(
            ATOM,
            iterate(
              here,
              sources.filter(source => !isCode(source))
            )
          );
          const results = call(here, sources.filter(isCode), anyOf(drawn));
          const isFlat =
            !thing.yieldsTuples || drawn.every(({ kind }) => kind === 'atom');
          run.grow(
            items,
            isFlat
              ? union(drawn, results)
              : make({ ...here, site: thing }, 'container', drawn)
          );
        });
        return items.value;
      }
      case 'object':
      case 'module':
        return union(inside(here, thing), streamed);
      case 'anything':
        run.loseTrack();
        return ANYTHING;
      case 'class':
        // The members of an enumeration.
        return union(ATOM, inside(here, thing));
      default:
        return inside(here, thing);
    }
  });
}

/** Uses a library's objects as streams: they move on, and so do the streams behind them. */
function advance(here: Here, streams: Value): Value {
  const parts = reachable(here.run, streams);
  alter(
    here,
    parts.filter(({ kind }) => kind !== 'container' && kind !== 'data')
  );
  return callBack(here, parts);
}

/** For a library that reads its arguments: only streams, iterators and random generators among them change. */
export function consume(here: Here, value: Value): Value {
  const hasModel = value.some(thing => sortOf(thing) === 'model');
  return iterate(
    here,
    reachable(here.run, value).filter(thing => {
      switch (sortOf(thing)) {
        case 'generator':
        case 'iterator':
          return true;
        case 'random':
          return hasModel || value.includes(thing);
        case 'object':
        case 'figure':
        case 'instance':
          return value.includes(thing);
        default:
          return false;
      }
    })
  );
}

/** Marks each of the things as changed. */
export function alter(here: Here, things: Value): void {
  const { run } = here;
  for (const thing of things) {
    if (thing.kind === 'file') {
      (thing.writes ? writeFile : readFile)(run, thing.path);
    } else if (thing.kind === 'anything') {
      run.loseTrack();
    } else if (thing.kind === 'generator' || thing.kind === 'iterator') {
      iterate(here, [thing]);
    } else if (isHeap(thing) && !isCode(thing) && thing.kind !== 'borrowed') {
      run.change(thing);
    }
  }
}

/** Changes the value and all that it holds. */
export function mutate(here: Here, value: Value): void {
  alter(here, reachable(here.run, value));
}

/** Calls the code among these things as a library might, with any of them. */
export function callBack(here: Here, things: Value): Value {
  const { run } = here;
  // Code may find itself again among what it is given.
  const keyOf = (thing: Thing) =>
    thing.kind === 'library' ? thing.path : thing;
  const code = things.filter(
    thing =>
      (isCode(thing) || thing.kind === 'instance') &&
      !run.callingBack.has(keyOf(thing))
  );
  if (code.length === 0) {
    return NOTHING;
  }
  const pool = [
    ...ATOM,
    ...things.filter(
      thing => !isCode(thing) && isVisible(thing) && thing.kind !== 'atom'
    )
  ];
  run.spend(pool.length);
  return gather(code, thing => {
    if (thing.kind === 'instance') {
      return everyMethod(here, thing, pool);
    }
    if (thing.kind !== 'function') {
      run.callingBack.add(keyOf(thing));
    }
    const results = call(here, [thing], anyOf(pool));
    run.callingBack.delete(keyOf(thing));
    // It may go on to run a generator, or the methods of an instance.
    iterate(
      here,
      results.filter(({ kind }) => kind === 'generator')
    );
    results.forEach(
      one =>
        thing.kind === 'class' &&
        one.kind === 'instance' &&
        everyMethod(here, one, pool)
    );
    run.weigh(pool);
    return results;
  });
}
