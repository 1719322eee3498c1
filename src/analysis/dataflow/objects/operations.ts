/** What attributes, items and operators do to objects. */
import { familyOf, KNOWN } from '../../libraries';
import {
  LEAVE_ARGUMENTS,
  PLOTS,
  RETURNS_ITERATOR,
  SHARING_KEYWORD
} from '../../libraries/conventions';
import { needFile } from '../state/files';
import { moduleStates } from '../state/heap';
import { everyMember, loadMember, setMember } from '../state/modules';
import { noteOptions } from '../state/options';
import { type Context, make } from '../state/pass';
import { reachable, rootOf } from '../state/reach';
import { mayChangeState, plot, readState, setOptions } from '../state/settings';
import {
  copied,
  elementsOf,
  likeContainer,
  keptInCopy
} from '../state/sharing';
import {
  type AbstractObject,
  anyOf,
  ANYTHING,
  ATOM,
  categoryOf,
  gather,
  isForeign,
  isHeapObject,
  isTable,
  isVisible,
  NOTHING,
  union,
  UNKNOWN_CODE,
  UNPICKLED,
  type ModuleFrame,
  positional,
  type Value,
  WORKS_IN_PLACE
} from '../state/values';
import { member } from '../state/variables';
import { classAttribute, hasForeignBase, setters } from './classes';
import { alter, look } from './uses';

export function isCode({ kind }: AbstractObject): boolean {
  return (
    kind === 'function' ||
    kind === 'class' ||
    kind === 'bound' ||
    kind === 'library'
  );
}

/** What is in it, without using it up. */
export function inside(ctx: Context, obj: AbstractObject): Value {
  if (!isHeapObject(obj)) {
    return obj.kind === 'atom' ? ATOM : [obj];
  }
  if (obj.kind === 'namespace') {
    return everyMember(ctx.pass, obj.frame);
  }
  const contents = ctx.pass.get(obj.contents);
  if (!isForeign(obj)) {
    return contents;
  }
  // A table stands for its own elements: a change to it reaches all that it holds.
  const parts =
    obj.kind === 'data'
      ? reachable(ctx.pass, [obj]).filter(
          part => !isForeign(part) && part.kind !== 'container'
        )
      : contents;
  return union(
    isTable(obj) ? [obj, ...make(ctx, 'data', NOTHING)] : [obj],
    parts.filter(
      part =>
        (isHeapObject(part) && isVisible(part)) || part.kind === 'anything'
    )
  );
}

function moduleAttribute(
  ctx: Context,
  module: ModuleFrame,
  name: string
): Value {
  const { pass } = ctx;
  if (name === '__dict__') {
    pass.loseTrack();
    return ANYTHING;
  }
  const value = loadMember(pass, module, name);
  if (value.length > 0) {
    return value;
  }
  if (module.packageName === module.name && !name.startsWith('__')) {
    // It may be a compiled part of the package.
    return union(
      pass.interpreter.loadModule(pass, `${module.name}.${name}`),
      missingAttribute(ctx, module)
    );
  }
  return union(ATOM, missingAttribute(ctx, module));
}

function missingAttribute(ctx: Context, module: ModuleFrame): Value {
  const hook = loadMember(ctx.pass, module, '__getattr__');
  return ctx.pass.interpreter.call(ctx, hook, positional(ATOM));
}

export function attribute(ctx: Context, value: Value, name: string): Value {
  const { pass } = ctx;
  if (KNOWN.reflective.has(name)) {
    return ANYTHING;
  }
  return gather(value, (obj): Value => {
    switch (obj.kind) {
      case 'library':
        return member(pass, obj.path, name);
      case 'namespace':
        return moduleAttribute(ctx, obj.frame, name);
      case 'instance':
      case 'class':
        return classAttribute(ctx, obj, name);
      case 'container':
      case 'iterator':
      case 'generator':
        return [{ kind: 'bound', owner: obj, name }];
      case 'function':
        return name === '__dict__' || name === '__wrapped__'
          ? [obj]
          : union(ATOM, inside(ctx, obj));
      case 'bound':
        return [obj];
      default:
        if (isForeign(obj) && PLOTS.test(name)) {
          plot(pass);
        }
        if (obj.kind === 'data' && name === 'style') {
          return make(ctx, 'figure', [obj]);
        }
        if (categoryOf(obj) === 'model' && name.endsWith('_')) {
          // What it has learnt, such as `coef_`.
          return make(ctx, 'data', [obj]);
        }
        if (categoryOf(obj) === 'model' && LEAVE_ARGUMENTS.test(name)) {
          // Such as `fit`: whoever is handed the method may change the model.
          return make(ctx, 'object', [obj]);
        }
        return obj.kind === 'data' && RETURNS_ITERATOR.test(name)
          ? make(ctx, 'object', [obj])
          : inside(ctx, obj);
    }
  });
}

/** An array cannot be a key, so what looks like one is a plain value out of it. */
export function keysAmong(value: Value): Value {
  return gather(value, obj => (obj.kind === 'data' ? ATOM : [obj]));
}

export function subscript(
  ctx: Context,
  value: Value,
  index: Value,
  how: 'item' | 'slice' | 'selection'
): Value {
  const { pass } = ctx;
  const special = look(ctx, union(value, index));
  return gather(value, obj => {
    if (obj.kind === 'defaults') {
      pass.change(obj);
      pass.grow(
        obj.contents,
        union(
          keysAmong(index),
          pass.interpreter.call(
            ctx,
            pass.get(obj.contents).filter(isCode),
            anyOf(NOTHING)
          )
        )
      );
    }
    if (obj.kind === 'class') {
      return [obj];
    }
    if (how === 'selection' && obj.kind === 'data') {
      return make(
        ctx,
        isTable(obj) ? 'table' : 'data',
        keptInCopy(pass, [obj])
      );
    }
    const items = inside(ctx, obj);
    if (obj.kind === 'instance') {
      if (hasForeignBase(pass, obj)) {
        // It may be a dictionary that fills itself in.
        pass.change(obj);
      }
      return union(items, special);
    }
    if (isForeign(obj)) {
      const held = obj.kind === 'data' ? NOTHING : reachable(pass, [obj]);
      if (
        how === 'item' &&
        (held.includes(UNKNOWN_CODE) || held.includes(UNPICKLED))
      ) {
        // It may fill itself in, as a `defaultdict` or a worksheet does.
        alter(
          ctx,
          held.filter(({ kind }) => kind === 'object' || kind === 'module')
        );
      }
      return union(
        items,
        pass.get(obj.contents).filter(part => part.kind === 'bound')
      );
    }
    return how === 'slice' && obj.kind === 'container'
      ? make(ctx, 'container', items)
      : items;
  });
}

function isTarget(site: object): boolean {
  return (
    'kind' in site && (site.kind === 'attribute' || site.kind === 'subscript')
  );
}

/** Sets or deletes an item, or the attribute of that name. `setter` is the library's function that does it. */
export function setPart(
  ctx: Context,
  owner: Value,
  name: string | null,
  value: Value,
  setter?: string
): void {
  const { pass } = ctx;
  for (const obj of owner) {
    if (obj.kind === 'library') {
      const code = reachable(pass, value).filter(
        ({ kind }) =>
          kind === 'function' || kind === 'instance' || kind === 'class'
      );
      changeSetting(ctx, obj.path, setter ?? obj.path, code);
    } else if (obj.kind === 'namespace' && name) {
      setMember(ctx, obj.frame, name, value);
    } else if (obj.kind === 'anything' || obj.kind === 'namespace') {
      pass.loseTrack();
    } else if (isHeapObject(obj)) {
      if (obj.kind === 'data' && (name === 'name' || name === 'names')) {
        // Tables that share no data may still share an index.
        mayChangeState(pass, 'libraries');
      }
      if (isForeign(obj) && obj.kind !== 'defaults') {
        alter(
          ctx,
          reachable(pass, [obj]).filter(
            part =>
              isForeign(part) ||
              part.kind === 'container' ||
              part.kind === 'elements' ||
              (part.kind === 'file' && part.writes) ||
              part.kind === 'anything'
          )
        );
      } else if (obj.kind === 'instance') {
        setters(ctx, obj, name, value);
      }
      const state =
        obj.kind === 'module'
          ? obj
          : !ctx.frame.module && moduleStates.get(obj);
      if (state && isTarget(ctx.site)) {
        noteOptions(ctx, state, '');
      }
      pass.change(obj);
      // A table copies the one that is assigned to its items. A list may be a column, or one element.
      pass.grow(
        obj.contents,
        obj.kind === 'data' && name === null
          ? union(copied(pass, value), elementsOf(ctx, value, 1))
          : value
      );
      if (categoryOf(obj) === 'model' && SHARING_KEYWORD.test(name ?? '')) {
        pass.grow(obj.contents, [WORKS_IN_PLACE]);
      }
    }
  }
}

/** The result of an operator. */
export function compute(ctx: Context, operands: Value): Value {
  const results = gather(operands, obj => {
    switch (obj.kind) {
      case 'container':
      case 'defaults':
        return make(ctx, likeContainer(obj), inside(ctx, obj));
      case 'data':
        return make(ctx, 'data', NOTHING);
      case 'library':
        return obj.path.startsWith('builtins.')
          ? ATOM
          : make(ctx, 'data', NOTHING);
      case 'object':
      case 'module':
        // The result may be lazy, and keep its operands.
        return obj.kind === 'object' &&
          operands.filter(isHeapObject).length === 1
          ? [obj]
          : make(ctx, 'object', operands.filter(isHeapObject));
      case 'instance':
        return hasForeignBase(ctx.pass, obj)
          ? make(ctx, 'object', [obj])
          : ATOM;
      case 'anything':
        return ANYTHING;
      default:
        return ATOM;
    }
  });
  return union(results, look(ctx, operands));
}

/** `hooks` is the notebook's code that the library keeps, and may call from any later cell. */
function changeSetting(
  ctx: Context,
  path: string,
  setter: string,
  hooks: Value
): void {
  const { pass } = ctx;
  const family = familyOf(path);
  if (path.startsWith('sys.path') || path === 'os.chdir') {
    // From now on, the files in another folder go by shorter names.
    needFile(pass, null);
  }
  // Such as `time.tzset`, which reads the environment.
  readState(pass, 'libraries');
  if (rootOf(path) === 'builtins') {
    pass.loseTrack();
  } else if (family === 'plot') {
    setOptions(ctx, 'plots', setter, hooks);
  } else {
    const isPervasive =
      family === 'value' ||
      (KNOWN.feltEverywhere.has(rootOf(path)) && !path.startsWith('sys.path'));
    setOptions(ctx, isPervasive ? 'interpreter' : 'libraries', setter, hooks);
  }
}
