/** Reads and binds names by Python’s rules of scope. */
import { entry } from '../../util/collections';
import { CUSTOMARY, FAMILIES, KNOWN } from '../../libraries';
import { BUILTINS } from '../../libraries/builtins';
import { HISTORY } from '../../libraries/ipython';
import { isLoopTarget, noteAssignment } from './loops';
import type { Binding } from './heap';
import { loadInModule, starredMember, storeMember } from './modules';
import { type Pass, TooCostly } from './pass';
import { depend, rootOf } from './reach';
import {
  ANYTHING,
  ATOM,
  type Foreign,
  type Frame,
  gather,
  NOTHING,
  same,
  union,
  type Value
} from './values';

/** Set once a cell may have bound any name. */
export const LOST = ' lost';
export const STARS = ' stars';
export const UNKNOWN_BINDING: Binding = {
  value: ANYTHING,
  latest: ANYTHING,
  risks: [],
  certain: false,
  isDefault: false,
  stars: 0
};
const MOST_STARS = 100;
const LONGEST_PATH = 6;

/** The frame that holds the variable; null for a global. */
function ownerOf(name: string, from: Frame): Frame | null {
  for (let frame: Frame | null = from; frame; frame = frame.parent) {
    if (frame.kind === 'module') {
      return null;
    }
    if (frame.kind !== 'class' || frame === from) {
      if (frame.names.globals.has(name)) {
        return null;
      }
      if (frame.names.locals.has(name)) {
        return frame;
      }
    }
  }
  return null;
}

export function load(pass: Pass, from: Frame, name: string): Value {
  const frame = ownerOf(name, from);
  const global = () =>
    from.module
      ? loadInModule(pass, from.module, name)
      : loadGlobal(pass, name);
  if (!frame) {
    return global();
  }
  const slot = frame.slot(name);
  const value = pass.get(slot);
  if (frame.passId !== pass.passId) {
    pass.read(frame, name);
    depend(pass, value, name);
  }
  // A class body falls back on the global until it has bound the name itself.
  return frame.kind === 'class' && !pass.isSure(slot)
    ? union(value, global())
    : value;
}

function loadGlobal(pass: Pass, name: string): Value {
  const own = pass.assigned.get(name)?.value ?? NOTHING;
  const { assumed, assumedReads, earlyReads } = pass.trace;
  if (pass.isSure(name)) {
    if (assumed.has(name) && !isLoopTarget(pass, name)) {
      assumedReads.add(name);
    }
    return own;
  }
  if (!pass.assigned.has(name)) {
    earlyReads.add(name);
  }
  pass.read(name, name);
  const binding = pass.binding(name);
  const isBuiltin = BUILTINS.has(name);
  const stars = pass.marker(STARS)?.slice(binding?.stars) ?? NOTHING;
  let value = binding ? pass.current(binding.value) : NOTHING;
  if (binding && binding.latest !== binding.value) {
    depend(pass, pass.current(binding.latest), name);
    depend(pass, value, name, true);
  } else {
    depend(pass, value, name);
  }
  const bound = value;
  if (stars.length > 0) {
    pass.read(STARS, name);
    // Whatever a known library puts in place of a variable or a builtin, it keeps no state.
    const isOnlySource = !binding && !isBuiltin;
    value = union(
      value,
      gather(stars, star =>
        star.kind === 'namespace'
          ? starredMember(pass, star.frame, name)
          : star.kind !== 'library'
            ? isBuiltin && !unreadCodeDefines(pass, name)
              ? NOTHING
              : [star]
            : isOnlySource
              ? member(pass, star.path, name)
              : NOTHING
      )
    );
  }
  if (!binding?.certain) {
    if (isBuiltin) {
      // A binding that may have failed leaves the builtin in sight.
      value = union(value, [{ kind: 'library', path: `builtins.${name}` }]);
    } else if (HISTORY.test(name) || (!binding && pass.marker(LOST))) {
      value = union(value, ANYTHING);
    } else if (value.length === 0 && own.length === 0 && !binding) {
      // The kernel may have it from a cell that is gone.
      const path = CUSTOMARY.get(name);
      value =
        path && FAMILIES.has(rootOf(path))
          ? [{ kind: 'library', path }]
          : shared(pass, ` variable ${name}`, 'object');
    }
  }
  depend(
    pass,
    value.filter(obj => !bound.includes(obj)),
    name
  );
  return union(own, value);
}

/** Whether a module of the project that cannot be read seems to bind this name. */
function unreadCodeDefines(pass: Pass, name: string): boolean {
  const binds = new RegExp(`^(?:def|class) +${name}\\b|^${name} *=`, 'm');
  return pass
    .moduleNames()
    .some(one => !pass.moduleCode(one) && binds.test(pass.moduleSource(one)));
}

export function store(
  pass: Pass,
  from: Frame,
  name: string,
  value: Value
): void {
  const frame = ownerOf(name, from);
  if (!frame && from.module) {
    return storeMember(pass, from.module, name, value);
  }
  pass.definitions.set(name, null);
  if (frame) {
    pass.change(frame, name);
    pass.grow(frame.slot(name), value);
    if (frame.kind === 'class') {
      pass.ensure(frame.slot(name));
    }
    return;
  }
  pass.grow(
    entry(pass.assigned, name, () => pass.top.newSlot()),
    value
  );
  pass.ensure(name);
  noteAssignment(pass, name);
  if (pass.safeSoFar || pass.settled.has(name)) {
    pass.settled.set(name, pass.safeSoFar);
  }
}

/** Whether reading the global here cannot raise. */
export function isCertain(pass: Pass, name: string): boolean {
  return (
    pass.settled.get(name) ??
    (BUILTINS.has(name) || pass.binding(name)?.certain === true)
  );
}

/** Records the cell's globals for the cells below. */
export function publish(pass: Pass): void {
  const { written, writes, forgets } = pass.trace;
  const stars = pass.marker(STARS)?.length ?? 0;
  for (const [name, { value }] of pass.assigned) {
    const isImport = value.length === 1 && value[0].kind === 'library';
    const settled = pass.settled.get(name);
    const risks = (isImport && pass.importRisks.get(name)) || [];
    const isFinal =
      settled !== undefined || (pass.finishes && pass.isSure(name));
    const old = isFinal && !isImport ? undefined : pass.binding(name);
    const isRepeat =
      isImport &&
      old?.stars === stars &&
      old.value.length === 1 &&
      same(old.value[0], value[0]);
    if (isRepeat && old.certain && settled && !pass.finishes) {
      continue;
    }
    // If a repeated import fails, the earlier one failed too.
    const isSure =
      isFinal ||
      (isRepeat &&
        risks.length > 0 &&
        risks.every(risk => old.risks.includes(risk)));
    const unknown = !isImport && pass.marker(LOST) ? ANYTHING : NOTHING;
    const before = isSure ? NOTHING : pass.current(old?.value ?? unknown);
    const replaces = isSure || pass.isSure(name);
    const all =
      forgets === 'nothing' || isImport ? union(before, value) : ANYTHING;
    written.set(name, {
      value: all,
      latest: replaces
        ? value
        : old
          ? union(pass.current(old.latest), value)
          : all,
      risks:
        isSure || !old ? risks : risks.filter(risk => old.risks.includes(risk)),
      certain: settled === true,
      isDefault:
        pass.finishes && isSure
          ? !pass.trace.assumed.has(name)
          : (old?.isDefault ?? false),
      stars: isSure && !writes.has(STARS) ? stars : (old?.stars ?? 0)
    });
    writes.set(
      name,
      isSure ? 'replaces' : replaces ? 'replaces unless it fails' : 'adds'
    );
  }
}

/** The one object that every cell gets for this key. */
export function shared(
  pass: Pass,
  key: string,
  kind: Foreign['kind'],
  traits = NOTHING
): Value {
  const known = pass.marker(key);
  if (known) {
    return pass.current(known);
  }
  const obj = pass.top.at({}, kind, base => ({ kind, ...base }));
  if (kind === 'module') {
    obj.contents.value = [
      { kind: 'file', path: null, writes: true },
      ...traits
    ];
  }
  pass.mark(key, [obj]);
  // Later cells find it by its key, so no variable leads them to this one.
  pass.trace.writes.set(obj, 'replaces');
  return [obj];
}

/** An attribute of a known library. */
export function member(pass: Pass, owner: string, name: string): Value {
  const path = `${owner}.${name}`;
  if (KNOWN.reflective.has(path)) {
    return ANYTHING;
  }
  if (owner.startsWith('builtins.') && owner.split('.').length > 2) {
    // A variable with a builtin's name may be the builtin, which has nothing this deep.
    return ATOM;
  }
  if (KNOWN.constants.has(path)) {
    return ATOM;
  }
  pass.read(` import ${path}`, path);
  return [
    {
      kind: 'library',
      path: path.split('.').length > LONGEST_PATH ? owner : path
    }
  ];
}

export function importAll(pass: Pass, module: Value): void {
  const stars = pass.marker(STARS) ?? NOTHING;
  if (stars.length > MOST_STARS) {
    throw new TooCostly();
  }
  pass.mark(STARS, [...stars, ...module]);
  pass.contribute(STARS);
  pass.retractAll();
}
