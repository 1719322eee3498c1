import { call, resume } from './calls';
import {
  callSpecial,
  classAttribute,
  everyMethod,
  hasForeignBase,
  setters
} from './classes';
import { changeSetting } from './library';
import { changeState, plot, readFile, writeFile } from './outside';
import { reachable } from './reach';
import { type Here, make } from './run';
import { PLOTS, REFLECTIVE, RETURNS_ITERATOR } from './table';
import {
  ANYTHING,
  anyOf,
  ATOM,
  gather,
  isForeign,
  isHeap,
  NOTHING,
  type Thing,
  union,
  unionOf,
  type Value
} from './things';
import { member } from './variables';

/** What Python's basic operations do to things. */

/** The special methods that printing, comparing or computing may call. */
const PASSIVE =
  /^_repr_|^__(?!(?:init|new|post_init|init_subclass|call|del|a?iter|a?next|a?enter|a?exit|(?:set|del)(?:item|attr)?|i(?:add|sub|mul|or|and|xor|truediv|floordiv|mod|pow|matmul|[lr]shift))__)\w+__$/;

export function isCode({ kind }: Thing): boolean {
  return (
    kind === 'function' ||
    kind === 'class' ||
    kind === 'bound' ||
    kind === 'library'
  );
}

/** An array or a table holds these as they are, even in a copy. */
export function isOurs({ kind }: Thing): boolean {
  return kind === 'instance' || kind === 'generator' || kind === 'iterator';
}

/** What is in it, without using it up. */
export function inside(here: Here, thing: Thing): Value {
  if (!isHeap(thing)) {
    return thing.kind === 'atom' ? ATOM : [thing];
  }
  const contents = here.run.get(thing.contents);
  return isForeign(thing)
    ? union(
        [thing],
        contents.filter(part => isHeap(part) || part.kind === 'anything')
      )
    : contents;
}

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
    ({ kind }) => kind === 'object' || kind === 'module'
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
        return ATOM;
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

/** For a library that reads its arguments: only streams and iterators among them change. */
export function consume(here: Here, value: Value): Value {
  return iterate(
    here,
    reachable(here.run, value).filter(
      thing =>
        thing.kind === 'generator' ||
        thing.kind === 'iterator' ||
        ((thing.kind === 'object' || thing.kind === 'instance') &&
          value.includes(thing))
    )
  );
}

/** Marks each of the things as changed. */
function alter(here: Here, things: Value): void {
  const { run } = here;
  for (const thing of things) {
    if (thing.kind === 'file') {
      (thing.writes ? writeFile : readFile)(run, thing.path);
    } else if (thing.kind === 'anything') {
      run.loseTrack();
    } else if (thing.kind === 'generator' || thing.kind === 'iterator') {
      iterate(here, [thing]);
    } else if (isHeap(thing) && !isCode(thing)) {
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
  const pool = union(
    ATOM,
    things.filter(thing => !isCode(thing) && thing.kind !== 'file')
  );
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
        return thing.kind === 'data' && RETURNS_ITERATOR.test(name)
          ? make(here, 'object', [thing])
          : inside(here, thing);
    }
  });
}

export function subscript(
  here: Here,
  value: Value,
  index: Value,
  isSlice: boolean
): Value {
  const { run } = here;
  const special = look(here, union(value, index));
  return gather(value, thing => {
    if (thing.kind === 'defaults') {
      run.change(thing);
      run.grow(
        thing.contents,
        union(
          index,
          call(here, run.get(thing.contents).filter(isCode), anyOf(NOTHING))
        )
      );
    }
    if (thing.kind === 'class') {
      return [thing];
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
      return union(
        items,
        run.get(thing.contents).filter(part => part.kind === 'bound')
      );
    }
    return isSlice && thing.kind === 'container'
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
      changeSetting(run, thing.path);
      // The library may call it from any later cell.
      if (
        reachable(run, value).some(
          ({ kind }) => kind === 'function' || kind === 'instance'
        )
      ) {
        run.loseTrack();
      }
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
              part.kind === 'anything'
          )
        );
      } else if (thing.kind === 'instance') {
        setters(here, thing, name, value);
      }
      run.change(thing);
      run.grow(thing.contents, value);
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
