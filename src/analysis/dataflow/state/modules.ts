/** The variables of the project's modules, and the account of which of them a cell uses. */
import { BUILTINS } from '../../libraries/builtins';
import { type Heap, moduleStates } from './heap';
import { noteOptions } from './options';
import type { Context, Pass } from './pass';
import { depend } from './reach';
import { setOptions } from './settings';
import {
  type AbstractObject,
  ATOM,
  type Closure,
  Frame,
  gather,
  type HeapObject,
  isHeapObject,
  type ModuleFrame,
  NOTHING,
  union,
  type Value
} from './values';
import { member } from './variables';

/** The slot of a module's frame for the modules that it imports `*` from. */
export const STARRED = '*';

function isDefinition({ kind }: AbstractObject): boolean {
  return kind === 'function' || kind === 'class';
}

/** The cell may do anything with any module of the project. */
export function useEveryModule(heap: Heap): void {
  heap.moduleNames().forEach(name => heap.useModule(name, null));
}

/** What a name is bound to in the module, with no trace of the look. */
export function peekMember(
  pass: Pass,
  module: ModuleFrame,
  name: string
): Value {
  const value = pass.get(module.slot(name));
  const code = pass.moduleCode(module.name);
  const added =
    value.length === 0 &&
    !module.code.definitions.has(name) &&
    code?.functionNamed(name);
  if (!added) {
    return value;
  }
  // The kernel adds a new function to a module that it has loaded.
  const closure = module.at(added.code, 'function', (base): Closure => ({
    kind: 'function',
    name,
    member: name,
    code: added.code,
    methodKind: 'plain',
    async: added.async,
    frame: module,
    ...base
  }));
  moduleStates.set(closure, module.state);
  return [closure];
}

/** Reads a top-level name of the module. Empty if it has none such. */
export function loadMember(
  pass: Pass,
  module: ModuleFrame,
  name: string,
  visited = new Set<ModuleFrame>()
): Value {
  visited.add(module);
  const own = peekMember(pass, module, name);
  const { definitions, imported } = module.code;
  // An import only hands functions on, and they get new code in place.
  if (!pass.loading.length || !own.length || !own.every(isDefinition)) {
    pass.useModule(module.name, name);
  }
  const isFixed =
    own.length === 0
      ? BUILTINS.has(name)
      : own.every(isDefinition)
        ? pass.moduleCode(module.name)?.definitions.has(name) ||
          definitions.has(name) ||
          imported.has(name)
        : imported.has(name) && own.every(({ kind }) => kind !== 'atom');
  if (!isFixed) {
    pass.read(module.state, `${module.name}.${name}`);
  }
  const isOpen = own.length === 0 && !BUILTINS.has(name);
  const starred = gather(pass.get(module.slot(STARRED)), star => {
    if (star.kind === 'namespace') {
      return visited.has(star.frame)
        ? NOTHING
        : starredMember(pass, star.frame, name, visited);
    }
    if (star.kind === 'library') {
      return isOpen ? member(pass, star.path, name) : NOTHING;
    }
    return BUILTINS.has(name) ? NOTHING : [star];
  });
  const submodule = `${module.name}.${name}`;
  if (own.length === 0 && pass.moduleCode(submodule) !== undefined) {
    return union(starred, pass.interpreter.loadModule(pass, submodule));
  }
  return depend(pass, union(own, starred), name);
}

/** What `from module import *` may have bound the name to. */
export function starredMember(
  pass: Pass,
  module: ModuleFrame,
  name: string,
  visited?: Set<ModuleFrame>
): Value {
  const mayHave =
    peekMember(pass, module, name).length > 0 ||
    pass.get(module.slot(STARRED)).length > 0 ||
    pass.moduleCode(`${module.name}.${name}`) !== undefined;
  pass.useModule(module.name, name);
  return mayHave ? loadMember(pass, module, name, visited) : NOTHING;
}

/** A global, as the module's own code sees it. */
export function loadInModule(
  pass: Pass,
  module: ModuleFrame,
  name: string
): Value {
  const value = loadMember(pass, module, name);
  return BUILTINS.has(name) &&
    (value.length === 0 || !module.code.definitions.has(name))
    ? union(value, [{ kind: 'library', path: `builtins.${name}` }])
    : value.length > 0
      ? value
      : ATOM;
}

/** All that the module has. */
export function everyMember(pass: Pass, module: ModuleFrame): Value {
  pass.useModule(module.name, null);
  pass.read(module.state, module.name);
  const names = new Set([
    ...module.variables(),
    ...(pass.moduleCode(module.name)?.definitions.keys() ?? [])
  ]);
  const all = gather(names, name => peekMember(pass, module, name));
  const submodules = gather(pass.moduleNames(), name =>
    name.startsWith(`${module.name}.`)
      ? pass.interpreter.loadModule(pass, name)
      : NOTHING
  );
  return union(ATOM, depend(pass, union(all, submodules), module.name));
}

export function storeMember(
  pass: Pass,
  module: ModuleFrame,
  name: string,
  value: Value
): void {
  if (!pass.loading.includes(module)) {
    pass.change(module.state, `${module.name}.${name}`);
  }
  pass.grow(module.slot(name), value);
}

/** For `helper.name = value`. */
export function setMember(
  ctx: Context,
  module: ModuleFrame,
  name: string,
  value: Value
): void {
  const { definitions, imported } = module.code;
  ctx.pass.useModule(module.name, name);
  storeMember(ctx.pass, module, name, value);
  if (definitions.has(name) || imported.has(name)) {
    // Those who call it read no state of the module.
    setOptions(ctx, 'interpreter', module.name);
  } else if (!ctx.frame.module) {
    noteOptions(ctx, module.state, '');
  }
}

/** Makes all that the module's top-level code has left in it part of its state. */
export function adoptObjects(pass: Pass, module: ModuleFrame): void {
  const found = new Set<HeapObject | Frame>([module]);
  const add = (one: AbstractObject | Frame | null): void => {
    if (!one) {
      return;
    }
    if (one.kind === 'bound') {
      return add(one.owner);
    }
    const isShared =
      one.kind === 'cell' || pass.trace.writes.has(one as HeapObject | Frame);
    if (
      (one instanceof Frame || isHeapObject(one)) &&
      !isShared &&
      (moduleStates.get(one) ?? module.state) === module.state &&
      (one.passId === pass.passId || moduleStates.has(one))
    ) {
      found.add(one);
    }
  };
  for (const one of found) {
    moduleStates.set(one, module.state);
    if (one instanceof Frame) {
      one.variables().forEach(name => pass.get(one.slot(name)).forEach(add));
      one.products().forEach(made => found.add(made));
      add(one.parent);
    } else {
      pass.get(one.contents).forEach(add);
      add('frame' in one ? one.frame : null);
      if (one.kind === 'class' || one.kind === 'instance') {
        pass.get(one.kind === 'class' ? one.bases : one.classes).forEach(add);
      }
    }
  }
}
