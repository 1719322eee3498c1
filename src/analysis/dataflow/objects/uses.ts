/** What showing objects, iterating them or handing them to a library does to them. */
import { readFile, writeFile } from '../state/files';
import { type Context, make } from '../state/pass';
import { reachable } from '../state/reach';
import {
  type AbstractObject,
  anyOf,
  ANYTHING,
  ATOM,
  categoryOf,
  gather,
  isHeapObject,
  isVisible,
  type Namespace,
  NOTHING,
  union,
  unionOf,
  type Value
} from '../state/values';
import { callSpecial, everyMethod, hasForeignBase } from './classes';
import { inside, isCode } from './operations';

/** The special methods that printing, comparing or computing may call. */
const PASSIVE =
  /^_repr_|^__(?!(?:init|new|post_init|init_subclass|call|del|a?iter|a?next|a?enter|a?exit|(?:set|del)(?:item|attr)?|i(?:add|sub|mul|or|and|xor|truediv|floordiv|mod|pow|matmul|[lr]shift))__)\w+__$/;

/** Runs the special methods of the notebook's classes, for an operation that changes nothing itself. */
export function look(ctx: Context, value: Value): Value {
  return ctx.pass.hasInstances
    ? gather(reachable(ctx.pass, value), obj =>
        obj.kind === 'instance'
          ? callSpecial(ctx, obj, PASSIVE, union(value, ATOM))
          : NOTHING
      )
    : NOTHING;
}

/** The items of the value. An iterator is the worse for it. */
export function iterate(ctx: Context, value: Value): Value {
  const { pass } = ctx;
  const streams = value.filter(
    obj =>
      obj.kind === 'module' ||
      (obj.kind === 'object' && obj.category !== 'model')
  );
  const streamed = streams.length > 0 ? advance(ctx, streams) : NOTHING;
  return gather(value, obj => {
    switch (obj.kind) {
      case 'generator':
        pass.change(obj);
        return pass.interpreter.resume(pass, obj);
      case 'iterator':
      case 'instance': {
        const items = pass.top.slot(obj);
        pass.activate(obj, () => {
          if (obj.kind === 'instance') {
            const next = callSpecial(
              ctx,
              obj,
              /^__(?:a?next|getitem)__$/,
              ATOM
            );
            const inner = iterate(
              ctx,
              callSpecial(ctx, obj, /^__(?:a?iter|await)__$/, NOTHING)
            );
            const own =
              next.length + inner.length === 0 || hasForeignBase(pass, obj);
            pass.grow(
              items,
              unionOf([next, inner, own ? inside(ctx, obj) : NOTHING])
            );
            return;
          }
          pass.change(obj);
          const sources = pass.get(obj.contents);
          const drawn = union(
            ATOM,
            iterate(
              ctx,
              sources.filter(source => !isCode(source))
            )
          );
          const results = pass.interpreter.call(
            ctx,
            sources.filter(isCode),
            anyOf(drawn)
          );
          const isFlat =
            !obj.yieldsTuples || drawn.every(({ kind }) => kind === 'atom');
          pass.grow(
            items,
            isFlat
              ? union(drawn, results)
              : make({ ...ctx, site: obj }, 'container', drawn)
          );
        });
        return items.value;
      }
      case 'object':
      case 'module':
        return union(inside(ctx, obj), streamed);
      case 'anything':
        pass.loseTrack();
        return ANYTHING;
      case 'class':
        // The members of an enumeration.
        return union(ATOM, inside(ctx, obj));
      default:
        return inside(ctx, obj);
    }
  });
}

/** Uses a library's objects as streams: they move on, and so do the streams behind them. */
function advance(ctx: Context, streams: Value): Value {
  const parts = reachable(ctx.pass, streams);
  alter(
    ctx,
    parts.filter(({ kind }) => kind !== 'container' && kind !== 'data')
  );
  return callBack(ctx, parts);
}

/** For a library that reads its arguments: only streams, iterators and random generators among them change. */
export function consume(ctx: Context, value: Value): Value {
  const hasModel = value.some(obj => categoryOf(obj) === 'model');
  return iterate(
    ctx,
    reachable(ctx.pass, value).filter(obj => {
      switch (categoryOf(obj)) {
        case 'generator':
        case 'iterator':
          return true;
        case 'random':
          return hasModel || value.includes(obj);
        case 'object':
        case 'figure':
        case 'instance':
          return value.includes(obj);
        default:
          return false;
      }
    })
  );
}

/** Marks each of the objects as changed. */
export function alter(ctx: Context, objects: Value): void {
  const { pass } = ctx;
  for (const obj of objects) {
    if (obj.kind === 'file') {
      (obj.writes ? writeFile : readFile)(pass, obj.path);
    } else if (obj.kind === 'anything') {
      pass.loseTrack();
    } else if (obj.kind === 'generator' || obj.kind === 'iterator') {
      iterate(ctx, [obj]);
    } else if (isHeapObject(obj) && !isCode(obj) && obj.kind !== 'borrowed') {
      pass.change(obj);
    }
  }
}

/** Changes the value and all that it holds. */
export function mutate(ctx: Context, value: Value): void {
  alter(ctx, reachable(ctx.pass, value));
}

/** For a module in the hands of code that may do anything with it. */
function useAllOf(ctx: Context, module: Namespace, pool: Value): Value {
  const members = inside(ctx, module).filter(({ kind }) => kind !== 'library');
  mutate(ctx, union([module], members));
  return union(members, callBack(ctx, union(members, pool)));
}

/** Calls the code among these objects as a library might, with any of them. */
export function callBack(ctx: Context, objects: Value): Value {
  const { pass } = ctx;
  // Code may find itself again among what it is given.
  const keyOf = (obj: AbstractObject) =>
    obj.kind === 'library' ? obj.path : obj;
  const code = objects.filter(
    obj =>
      (isCode(obj) || obj.kind === 'instance' || obj.kind === 'namespace') &&
      !pass.callingBack.has(keyOf(obj))
  );
  if (code.length === 0) {
    return NOTHING;
  }
  const pool = [
    ...ATOM,
    ...objects.filter(
      obj => !isCode(obj) && isVisible(obj) && obj.kind !== 'atom'
    )
  ];
  pass.spend(pool.length);
  return gather(code, obj => {
    if (obj.kind === 'instance') {
      return everyMethod(ctx, obj, pool);
    }
    if (obj.kind !== 'function') {
      pass.callingBack.add(keyOf(obj));
    }
    const results =
      obj.kind === 'namespace'
        ? useAllOf(ctx, obj, pool)
        : pass.interpreter.call(ctx, [obj], anyOf(pool));
    pass.callingBack.delete(keyOf(obj));
    // It may go on to run a generator, or the methods of an instance.
    iterate(
      ctx,
      results.filter(({ kind }) => kind === 'generator')
    );
    results.forEach(
      one =>
        obj.kind === 'class' &&
        one.kind === 'instance' &&
        everyMethod(ctx, one, pool)
    );
    pass.weigh(pool);
    return results;
  });
}
