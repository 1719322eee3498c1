import { call, callFunction } from './calls';
import { callForeign } from './foreign';
import { inside, isCode } from './objects';
import { type Here, origin, type Run } from './run';
import { PLAIN_BASES } from './table';
import {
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
  type Thing,
  union,
  unionOf,
  type Value
} from './things';
import { mutate } from './uses';

/** The notebook's own classes and their instances. */

type Owner = Instance | Class;

/** Its classes and all their bases, those of libraries too. */
function lineage(run: Run, owner: Owner): Thing[] {
  const found = new Set(
    owner.kind === 'class' ? [owner] : run.get(owner.classes)
  );
  for (const one of found) {
    if (one.kind === 'class') {
      run.get(one.bases).forEach(base => found.add(base));
    }
  }
  run.spend(found.size);
  return [...found];
}

export function hasForeignBase(run: Run, owner: Owner): boolean {
  return lineage(run, owner).some(base =>
    base.kind === 'library'
      ? !PLAIN_BASES.test(base.path)
      : base.kind !== 'class' && base.kind !== 'atom'
  );
}

/** What its classes define under the name, overridden or not, or under any name that matches. */
function members(run: Run, owner: Owner, name: string | RegExp): Value {
  return gather(lineage(run, owner), one => {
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
    const later = run.get(one.contents);
    return union(
      gather(names, own => run.get(one.frame.slot(own))),
      typeof name === 'string' ? later : later.filter(isCode)
    );
  });
}

function invoke(
  here: Here,
  owner: Owner,
  method: Closure,
  args: Arguments
): Value {
  const { run } = here;
  const classes = owner.kind === 'class' ? [owner] : run.get(owner.classes);
  const first =
    method.flavour === 'class'
      ? [classes]
      : method.flavour === 'static' || owner.kind === 'class'
        ? []
        : [[owner]];
  return callFunction(run, method, {
    ...args,
    positional: [...first, ...args.positional]
  });
}

function invokeAll(
  here: Here,
  owner: Owner,
  found: Value,
  args: Arguments
): Value {
  return gather(found, thing => {
    if (thing.kind === 'function') {
      return invoke(here, owner, thing, args);
    }
    // A decorator's wrapper, which may or may not be given the instance.
    return thing.kind === 'atom'
      ? NOTHING
      : call(here, [thing], anyOf(union([owner], allOf(args))));
  });
}

export function callSpecial(
  here: Here,
  instance: Instance,
  names: RegExp,
  argument: Value
): Value {
  const found = members(here.run, instance, names).filter(
    ({ kind }) => kind === 'function' || kind === 'object'
  );
  return invokeAll(here, instance, found, anyOf(argument));
}

/** For an instance in the hands of a library. */
export function everyMethod(
  here: Here,
  instance: Instance,
  pool: Value
): Value {
  const results = here.run.top.slot(instance.classes);
  here.run.activate(instance.classes, () =>
    here.run.grow(
      results,
      callSpecial(here, instance, /^(?!__(?:init|new|post_init)__)/, pool)
    )
  );
  return results.value;
}

/** Runs what an assignment to an item or an attribute of the instance may run. */
export function setters(
  here: Here,
  instance: Instance,
  name: string | null,
  value: Value
): void {
  callSpecial(
    here,
    instance,
    name === null ? /^__(?:set|del)item__$/ : /^__(?:set|del)attr__$/,
    union(value, ATOM)
  );
  for (const thing of name === null
    ? NOTHING
    : members(here.run, instance, name)) {
    if (thing.kind === 'function' && thing.flavour === 'setter') {
      invoke(here, instance, thing, positional(value));
    } else if (thing.kind === 'instance') {
      callSpecial(
        here,
        thing,
        /^__(?:set|delete)__$/,
        union(value, [instance])
      );
    } else if (thing.kind === 'object') {
      call(here, [thing], anyOf(union(value, [instance])));
    }
  }
}

export function classAttribute(here: Here, owner: Owner, name: string): Value {
  const { run } = here;
  if (name === '__class__' && owner.kind === 'instance') {
    return run.get(owner.classes);
  }
  const found = members(run, owner, name);
  const fromClass = gather(found, (thing): Value => {
    if (thing.kind === 'function') {
      if (
        owner.kind === 'class' ||
        !/getter|cached|setter/.test(thing.flavour)
      ) {
        return [{ kind: 'bound', owner, name }];
      }
      if (thing.flavour === 'setter') {
        return NOTHING;
      }
      const value = invoke(here, owner, thing, positional());
      if (thing.flavour === 'cached') {
        run.change(owner);
        run.grow(owner.contents, value);
      }
      return value;
    }
    if (thing.kind === 'instance') {
      return union([thing], callSpecial(here, thing, /^__get__$/, [owner]));
    }
    const isDescriptor =
      thing.kind === 'object' &&
      run.get(thing.contents).some(({ kind }) => kind === 'function');
    return isDescriptor ? call(here, [thing], anyOf([owner])) : [thing];
  });
  const isWhole =
    name === '__dict__' || (found.length === 0 && hasForeignBase(run, owner));
  return unionOf([
    fromClass,
    inside(here, owner),
    isWhole ? [owner] : found.length === 0 ? ATOM : NOTHING,
    owner.kind === 'instance'
      ? callSpecial(here, owner, /^__getattr(?:ibute)?__$/, ATOM)
      : NOTHING
  ]);
}

export function callMember(
  here: Here,
  owner: Owner,
  name: string,
  args: Arguments
): Value {
  const { run } = here;
  const found = members(run, owner, name);
  const isMethod = (thing: Thing) =>
    thing.kind === 'object' ||
    (thing.kind === 'function' && /plain|static|class/.test(thing.flavour));
  if (found.length > 0 && found.every(isMethod)) {
    return invokeAll(here, owner, found, args);
  }
  if (owner.kind === 'class' && name === 'register') {
    // An abstract class keeps its virtual subclasses.
    run.change(owner);
  }
  const others = classAttribute(here, owner, name).filter(
    thing =>
      thing !== owner &&
      thing.kind !== 'atom' &&
      !(thing.kind === 'bound' && thing.owner === owner && thing.name === name)
  );
  const results = union(
    invokeAll(here, owner, found.filter(isMethod), args),
    call(here, others, args)
  );
  // Such as `_replace` of a named tuple, or `update` of its `__dict__`.
  return found.length === 0
    ? union(results, callForeign(here, [owner], name, args))
    : results;
}

/** `super().name(...)`, where `self` is the first argument of the method around it. */
export function callInherited(
  here: Here,
  self: Value,
  name: string,
  args: Arguments
): Value {
  const { run } = here;
  return gather(self, owner => {
    if (owner.kind !== 'instance' && owner.kind !== 'class') {
      return NOTHING;
    }
    const results = invokeAll(here, owner, members(run, owner, name), args);
    if (
      name === '__new__' ||
      (owner.kind === 'instance' && /^__(?:init|set\w+)__$/.test(name))
    ) {
      if (owner.kind === 'instance') {
        run.change(owner);
        run.grow(owner.contents, allOf(args));
      }
      return union(results, ATOM);
    }
    return hasForeignBase(run, owner)
      ? union(results, callForeign(here, [owner], name, args))
      : results;
  });
}

export function instantiate(here: Here, of: Class, args: Arguments): Value {
  const { run, frame, site } = origin(here, of);
  const instance = frame.at(site, 'instance', base => ({
    kind: 'instance' as const,
    classes: frame.newSlot(),
    ...base
  }));
  run.hasInstances = true;
  run.grow(instance.classes, [of]);
  const made = invokeAll(here, of, members(run, of, '__new__').filter(isCode), {
    ...args,
    positional: [[of], ...args.positional]
  });
  const initializers = members(run, instance, '__init__').filter(isCode);
  invokeAll(here, instance, initializers, args);
  if (initializers.length === 0 || hasForeignBase(run, of)) {
    const given = allOf(args);
    run.grow(instance.contents, given);
    mutate(
      here,
      given.filter(({ kind }) => kind === 'generator' || kind === 'iterator')
    );
    // The instance may share state with the module that its base came from.
    run.grow(
      instance.contents,
      lineage(run, of).filter(
        ({ kind }) => kind === 'module' || kind === 'anything'
      )
    );
    // A field may have a function that makes its default.
    const factories = gather(members(run, instance, /^/), field =>
      field.kind === 'object' ? run.get(field.contents).filter(isCode) : NOTHING
    );
    run.grow(instance.contents, call(here, factories, positional()));
    callSpecial(here, instance, /^__post_init__$/, given);
  }
  return union(
    [instance],
    made.filter(({ kind }) => kind !== 'atom')
  );
}

/** Lets the bases of a new class take note of it. */
export function subclass(here: Here, made: Class): void {
  const { run } = here;
  for (const base of lineage(run, made).slice(1)) {
    if (base.kind === 'class') {
      const hooks = base.frame.names.locals.has('__init_subclass__')
        ? run.get(base.frame.slot('__init_subclass__'))
        : NOTHING;
      hooks.forEach(
        hook =>
          hook.kind === 'function' && callFunction(run, hook, anyOf([made]))
      );
    } else if (base.kind === 'library' && base.path.startsWith('enum.')) {
      run.grow(made.contents, instantiate(here, made, anyOf(ATOM)));
    } else if (base.kind === 'module') {
      run.change(base);
    } else if (
      base.kind === 'anything' ||
      (base.kind === 'library' && base.path === 'builtins.type')
    ) {
      run.loseTrack();
    }
  }
}
