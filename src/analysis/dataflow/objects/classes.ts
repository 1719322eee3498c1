/** The notebook’s own classes and their instances. */
import { PLAIN_BASES } from '../../libraries/builtins';
import { type Context, origin, type Pass } from '../state/pass';
import {
  type AbstractObject,
  allOf,
  anyOf,
  type Arguments,
  ATOM,
  type Class,
  type Closure,
  gather,
  type Instance,
  NOTHING,
  positional,
  union,
  unionOf,
  type Value
} from '../state/values';
import { inside, isCode } from './operations';
import { mutate } from './uses';

type Owner = Instance | Class;

/** Its classes and all their bases, those of libraries too. */
function lineage(pass: Pass, owner: Owner): AbstractObject[] {
  const found = new Set(
    owner.kind === 'class' ? [owner] : pass.get(owner.classes)
  );
  for (const one of found) {
    if (one.kind === 'class') {
      pass.get(one.bases).forEach(base => found.add(base));
    }
  }
  pass.spend(found.size);
  return [...found];
}

export function hasForeignBase(pass: Pass, owner: Owner): boolean {
  return lineage(pass, owner).some(base =>
    base.kind === 'library'
      ? !PLAIN_BASES.test(base.path)
      : base.kind !== 'class' && base.kind !== 'atom'
  );
}

/** What its classes define under the name, overridden or not, or under any name that matches. */
function members(pass: Pass, owner: Owner, name: string | RegExp): Value {
  return gather(lineage(pass, owner), one => {
    if (one.kind !== 'class') {
      return NOTHING;
    }
    const { locals } = one.frame.names;
    const names =
      typeof name === 'string'
        ? locals.has(name)
          ? [name]
          : []
        : [...locals].filter(own => name.test(own));
    // What was assigned to the class later is kept without its name.
    const later = pass.get(one.contents);
    return union(
      gather(names, own => pass.get(one.frame.slot(own))),
      typeof name === 'string' ? later : later.filter(isCode)
    );
  });
}

function invoke(
  ctx: Context,
  owner: Owner,
  method: Closure,
  args: Arguments
): Value {
  const { pass } = ctx;
  const classes = owner.kind === 'class' ? [owner] : pass.get(owner.classes);
  const first =
    method.methodKind === 'class'
      ? [classes]
      : method.methodKind === 'static' || owner.kind === 'class'
        ? []
        : [[owner]];
  return pass.interpreter.callFunction(pass, method, {
    ...args,
    positional: [...first, ...args.positional]
  });
}

function invokeAll(
  ctx: Context,
  owner: Owner,
  found: Value,
  args: Arguments
): Value {
  return gather(found, obj => {
    if (obj.kind === 'function') {
      return invoke(ctx, owner, obj, args);
    }
    // A decorator's wrapper, which may or may not be given the instance.
    return obj.kind === 'atom'
      ? NOTHING
      : ctx.pass.interpreter.call(
          ctx,
          [obj],
          anyOf(union([owner], allOf(args)))
        );
  });
}

export function callSpecial(
  ctx: Context,
  instance: Instance,
  names: RegExp,
  argument: Value
): Value {
  const found = members(ctx.pass, instance, names).filter(
    ({ kind }) => kind === 'function' || kind === 'object'
  );
  return invokeAll(ctx, instance, found, anyOf(argument));
}

/** For an instance in the hands of a library. */
export function everyMethod(
  ctx: Context,
  instance: Instance,
  pool: Value
): Value {
  const results = ctx.pass.top.slot(instance.classes);
  ctx.pass.activate(instance.classes, () =>
    ctx.pass.grow(
      results,
      callSpecial(ctx, instance, /^(?!__(?:init|new|post_init)__)/, pool)
    )
  );
  return results.value;
}

/** Runs what an assignment to an item or an attribute of the instance may run. */
export function setters(
  ctx: Context,
  instance: Instance,
  name: string | null,
  value: Value
): void {
  callSpecial(
    ctx,
    instance,
    name === null ? /^__(?:set|del)item__$/ : /^__(?:set|del)attr__$/,
    union(value, ATOM)
  );
  for (const obj of name === null
    ? NOTHING
    : members(ctx.pass, instance, name)) {
    if (obj.kind === 'function' && obj.methodKind === 'setter') {
      invoke(ctx, instance, obj, positional(value));
    } else if (obj.kind === 'instance') {
      callSpecial(ctx, obj, /^__(?:set|delete)__$/, union(value, [instance]));
    } else if (obj.kind === 'object') {
      ctx.pass.interpreter.call(ctx, [obj], anyOf(union(value, [instance])));
    }
  }
}

export function classAttribute(
  ctx: Context,
  owner: Owner,
  name: string
): Value {
  const { pass } = ctx;
  if (name === '__class__' && owner.kind === 'instance') {
    return pass.get(owner.classes);
  }
  const found = members(pass, owner, name);
  const fromClass = gather(found, (obj): Value => {
    if (obj.kind === 'function') {
      if (
        owner.kind === 'class' ||
        !/getter|cached|setter/.test(obj.methodKind)
      ) {
        return [{ kind: 'bound', owner, name }];
      }
      if (obj.methodKind === 'setter') {
        return NOTHING;
      }
      const value = invoke(ctx, owner, obj, positional());
      if (obj.methodKind === 'cached') {
        pass.change(owner);
        pass.grow(owner.contents, value);
      }
      return value;
    }
    if (obj.kind === 'instance') {
      return union([obj], callSpecial(ctx, obj, /^__get__$/, [owner]));
    }
    const isDescriptor =
      obj.kind === 'object' &&
      pass.get(obj.contents).some(({ kind }) => kind === 'function');
    return isDescriptor
      ? pass.interpreter.call(ctx, [obj], anyOf([owner]))
      : [obj];
  });
  const isWhole =
    name === '__dict__' || (found.length === 0 && hasForeignBase(pass, owner));
  return unionOf([
    fromClass,
    inside(ctx, owner),
    isWhole ? [owner] : found.length === 0 ? ATOM : NOTHING,
    owner.kind === 'instance'
      ? callSpecial(ctx, owner, /^__getattr(?:ibute)?__$/, ATOM)
      : NOTHING
  ]);
}

export function callMember(
  ctx: Context,
  owner: Owner,
  name: string,
  args: Arguments
): Value {
  const { pass } = ctx;
  const found = members(pass, owner, name);
  const isMethod = (obj: AbstractObject) =>
    obj.kind === 'object' ||
    (obj.kind === 'function' && /plain|static|class/.test(obj.methodKind));
  if (found.length > 0 && found.every(isMethod)) {
    return invokeAll(ctx, owner, found, args);
  }
  if (owner.kind === 'class' && name === 'register') {
    // An abstract class keeps its virtual subclasses.
    pass.change(owner);
  }
  const others = classAttribute(ctx, owner, name).filter(
    obj =>
      obj !== owner &&
      obj.kind !== 'atom' &&
      !(obj.kind === 'bound' && obj.owner === owner && obj.name === name)
  );
  const results = union(
    invokeAll(ctx, owner, found.filter(isMethod), args),
    pass.interpreter.call(ctx, others, args)
  );
  // Such as `_replace` of a named tuple, or `update` of its `__dict__`.
  return found.length === 0
    ? union(results, pass.interpreter.callForeign(ctx, [owner], name, args))
    : results;
}

/** `super().name(...)`, where `self` is the first argument of the method around it. */
export function callInherited(
  ctx: Context,
  self: Value,
  name: string,
  args: Arguments
): Value {
  const { pass } = ctx;
  return gather(self, owner => {
    if (owner.kind !== 'instance' && owner.kind !== 'class') {
      return NOTHING;
    }
    const results = invokeAll(ctx, owner, members(pass, owner, name), args);
    if (
      name === '__new__' ||
      (owner.kind === 'instance' && /^__(?:init|set\w+)__$/.test(name))
    ) {
      if (owner.kind === 'instance') {
        pass.change(owner);
        pass.grow(owner.contents, allOf(args));
      }
      return union(results, ATOM);
    }
    return hasForeignBase(pass, owner)
      ? union(results, pass.interpreter.callForeign(ctx, [owner], name, args))
      : results;
  });
}

export function instantiate(ctx: Context, of: Class, args: Arguments): Value {
  const { pass, frame, site } = origin(ctx, of);
  const instance = frame.at(site, 'instance', base => ({
    kind: 'instance' as const,
    classes: frame.newSlot(),
    ...base
  }));
  pass.hasInstances = true;
  pass.grow(instance.classes, [of]);
  const made = invokeAll(ctx, of, members(pass, of, '__new__').filter(isCode), {
    ...args,
    positional: [[of], ...args.positional]
  });
  const initializers = members(pass, instance, '__init__').filter(isCode);
  invokeAll(ctx, instance, initializers, args);
  if (initializers.length === 0 || hasForeignBase(pass, of)) {
    const given = allOf(args);
    pass.grow(instance.contents, given);
    mutate(
      ctx,
      given.filter(({ kind }) => kind === 'generator' || kind === 'iterator')
    );
    // The instance may share state with the module that its base came from.
    pass.grow(
      instance.contents,
      lineage(pass, of).filter(
        ({ kind }) => kind === 'module' || kind === 'anything'
      )
    );
    // A field may have a function that makes its default.
    const factories = gather(members(pass, instance, /^/), field =>
      field.kind === 'object'
        ? pass.get(field.contents).filter(isCode)
        : NOTHING
    );
    pass.grow(
      instance.contents,
      pass.interpreter.call(ctx, factories, positional())
    );
    callSpecial(ctx, instance, /^__post_init__$/, given);
  }
  return union(
    [instance],
    made.filter(({ kind }) => kind !== 'atom')
  );
}

/** Lets the bases of a new class take note of it. */
export function subclass(ctx: Context, made: Class): void {
  const { pass } = ctx;
  for (const base of lineage(pass, made).slice(1)) {
    if (base.kind === 'class') {
      const hooks = base.frame.names.locals.has('__init_subclass__')
        ? pass.get(base.frame.slot('__init_subclass__'))
        : NOTHING;
      hooks.forEach(
        hook =>
          hook.kind === 'function' &&
          pass.interpreter.callFunction(pass, hook, anyOf([made]))
      );
    } else if (base.kind === 'library' && base.path.startsWith('enum.')) {
      pass.grow(made.contents, instantiate(ctx, made, anyOf(ATOM)));
    } else if (base.kind === 'module') {
      pass.change(base);
    } else if (
      base.kind === 'anything' ||
      (base.kind === 'library' && base.path === 'builtins.type')
    ) {
      pass.loseTrack();
    }
  }
}
