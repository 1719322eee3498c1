import { entry } from '../collections';
import { CUSTOMARY } from '../libraries';
import type { Import } from '../syntax/ast';
import type { Binding } from './memory';
import { changeState, needFile, runUnknownCode } from './outside';
import { depend, rootOf } from './reach';
import { GiveUp, type Run } from './run';
import {
  BUILTINS,
  CONSTANTS,
  FAMILIES,
  HISTORY,
  PATCHERS,
  PLUGIN,
  prefixIn,
  REFLECTIVE,
  REGISTER_ON_IMPORT,
  STANDARD
} from './table';
import {
  ANYTHING,
  ATOM,
  PATCHES,
  UNKNOWN_CODE,
  type Foreign,
  type Frame,
  gather,
  NOTHING,
  same,
  union,
  type Value
} from './things';

/** Set once a cell may have bound any name. */
export const LOST = ' lost';
export const STARS = ' stars';
export const UNKNOWN_BINDING: Binding = {
  value: ANYTHING,
  latest: ANYTHING,
  risks: [],
  certain: false,
  stars: 0
};
const MOST_STARS = 100;
const LONGEST_PATH = 6;

/** The frame that holds the variable; null for a global. */
function ownerOf(name: string, from: Frame): Frame | null {
  for (let frame: Frame | null = from; frame; frame = frame.parent) {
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

export function load(run: Run, from: Frame, name: string): Value {
  const frame = ownerOf(name, from);
  if (!frame) {
    return loadGlobal(run, name);
  }
  const slot = frame.slot(name);
  const value = run.get(slot);
  if (frame.era !== run.era) {
    run.read(frame, name);
    depend(run, value, name);
  }
  // A class body falls back on the global until it has bound the name itself.
  return frame.kind === 'class' && !run.isSure(slot)
    ? union(value, loadGlobal(run, name))
    : value;
}

function loadGlobal(run: Run, name: string): Value {
  const own = run.assigned.get(name)?.value ?? NOTHING;
  if (run.isSure(name)) {
    return own;
  }
  run.read(name, name);
  const binding = run.binding(name);
  const isBuiltin = BUILTINS.has(name);
  const stars = run.marker(STARS)?.slice(binding?.stars) ?? NOTHING;
  let value = binding ? run.current(binding.value) : NOTHING;
  if (binding && binding.latest !== binding.value) {
    depend(run, run.current(binding.latest), name);
    depend(run, value, name, true);
  } else {
    depend(run, value, name);
  }
  const bound = value;
  if (stars.length > 0) {
    run.read(STARS, name);
    // Whatever a known library puts in place of a variable or a builtin, it keeps no state.
    const isOnlySource = !binding && !isBuiltin;
    value = union(
      value,
      gather(stars, star =>
        star.kind !== 'library'
          ? isBuiltin
            ? NOTHING
            : [star]
          : isOnlySource
            ? member(run, star.path, name)
            : NOTHING
      )
    );
  }
  if (!binding?.certain) {
    if (isBuiltin) {
      // A binding that may have failed leaves the builtin in sight.
      value = union(value, [{ kind: 'library', path: `builtins.${name}` }]);
    } else if (HISTORY.test(name) || (!binding && run.marker(LOST))) {
      value = union(value, ANYTHING);
    } else if (value.length === 0 && own.length === 0 && !binding) {
      // The kernel may have it from a cell that is gone.
      const path = CUSTOMARY.get(name);
      value = path
        ? [{ kind: 'library', path }]
        : shared(run, ` variable ${name}`, 'object');
    }
  }
  depend(
    run,
    value.filter(thing => !bound.includes(thing)),
    name
  );
  return union(own, value);
}

export function store(run: Run, from: Frame, name: string, value: Value): void {
  const frame = ownerOf(name, from);
  if (frame) {
    run.change(frame, name);
    run.grow(frame.slot(name), value);
    if (frame.kind === 'class') {
      run.ensure(frame.slot(name));
    }
    return;
  }
  run.grow(
    entry(run.assigned, name, () => run.top.newSlot()),
    value
  );
  run.ensure(name);
  if (run.unbroken || run.settled.has(name)) {
    run.settled.set(name, run.unbroken);
  }
}

/** Whether reading the global here cannot raise. */
export function isCertain(run: Run, name: string): boolean {
  return (
    run.settled.get(name) ??
    (BUILTINS.has(name) || run.binding(name)?.certain === true)
  );
}

/** Records the cell's globals for the cells below. */
export function publish(run: Run): void {
  const { written, writes, forgets } = run.trace;
  const stars = run.marker(STARS)?.length ?? 0;
  for (const [name, { value }] of run.assigned) {
    const isImport = value.length === 1 && value[0].kind === 'library';
    const settled = run.settled.get(name);
    const risks = (isImport && run.importRisks.get(name)) || [];
    const old =
      settled !== undefined && !isImport ? undefined : run.binding(name);
    const isRepeat =
      isImport &&
      old?.stars === stars &&
      old.value.length === 1 &&
      same(old.value[0], value[0]);
    if (isRepeat && old.certain && settled) {
      continue;
    }
    // If a repeated import fails, the earlier one failed too.
    const isSure =
      settled !== undefined ||
      (isRepeat &&
        risks.length > 0 &&
        risks.every(risk => old.risks.includes(risk)));
    const unknown = !isImport && run.marker(LOST) ? ANYTHING : NOTHING;
    const before = isSure ? NOTHING : run.current(old?.value ?? unknown);
    const replaces = isSure || run.isSure(name);
    const all =
      forgets === 'nothing' || isImport ? union(before, value) : ANYTHING;
    written.set(name, {
      value: all,
      latest: replaces
        ? value
        : old
          ? union(run.current(old.latest), value)
          : all,
      risks:
        isSure || !old ? risks : risks.filter(risk => old.risks.includes(risk)),
      certain: settled === true,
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
  run: Run,
  key: string,
  kind: Foreign['kind'],
  traits = NOTHING
): Value {
  const known = run.marker(key);
  if (known) {
    return run.current(known);
  }
  const thing = run.top.at({}, kind, base => ({ kind, ...base }));
  if (kind === 'module') {
    thing.contents.value = [
      { kind: 'file', path: null, writes: true },
      ...traits
    ];
  }
  run.mark(key, [thing]);
  // Later cells find it by its key, so no variable leads them to this one.
  run.trace.writes.set(thing, 'replaces');
  return [thing];
}

/** An attribute of a known library. */
export function member(run: Run, owner: string, name: string): Value {
  const path = `${owner}.${name}`;
  if (REFLECTIVE.has(path)) {
    return ANYTHING;
  }
  if (owner.startsWith('builtins.') && owner.split('.').length > 2) {
    // A variable with a builtin's name may be the builtin, which has nothing this deep.
    return ATOM;
  }
  if (CONSTANTS.has(path)) {
    return ATOM;
  }
  run.read(` import ${path}`, path);
  return [
    {
      kind: 'library',
      path: path.split('.').length > LONGEST_PATH ? owner : path
    }
  ];
}

export function importModule(
  run: Run,
  frame: Frame,
  { name, path, module }: Import
): void {
  const root = rootOf(module);
  const isStandard = STANDARD.has(root);
  if (root === '__future__') {
    changeState(run, 'interpreter');
  } else if (!isStandard) {
    needFile(run, module.replaceAll('.', '/'));
  }
  let value: Value;
  if (REFLECTIVE.has(root) || REFLECTIVE.has(path)) {
    value = ANYTHING;
  } else if (FAMILIES.has(root)) {
    value = [{ kind: 'library', path }];
    register(run, name, path.length > module.length ? path : module);
    // `import a.b` is what makes `a.b` work, however `a` was bound.
    const parts = (path.length > module.length ? path : module).split('.');
    for (let count = 2; count <= parts.length; count++) {
      if (
        count <= module.split('.').length ||
        (!isStandard && /^[a-z]/.test(parts[count - 1]))
      ) {
        run.contribute(` import ${parts.slice(0, count).join('.')}`);
      }
    }
  } else {
    const traits = [
      ...(isStandard ? [] : [UNKNOWN_CODE]),
      ...(PATCHERS.has(root) ? [PATCHES] : [])
    ];
    value = depend(run, shared(run, ` module ${root}`, 'module', traits), root);
    if (!isStandard) {
      runUnknownCode(run);
    } else if (module !== root) {
      value.forEach(thing => 'era' in thing && run.change(thing));
    }
  }
  if (name === '*') {
    importAll(run, value);
  } else {
    store(run, frame, name, value);
  }
}

/** Some imports add something to a library, the first time: an estimator, a colour map, a file format. */
function register(run: Run, name: string, path: string): void {
  const key = ` registered ${prefixIn(REGISTER_ON_IMPORT, path) ?? path}`;
  if (
    (prefixIn(REGISTER_ON_IMPORT, path) || PLUGIN.test(path)) &&
    !run.marker(key)
  ) {
    changeState(run, 'libraries');
    if (run.importRisks.has(name)) {
      run.mark(key, ATOM);
    }
  }
}

export function importAll(run: Run, module: Value): void {
  const stars = run.marker(STARS) ?? NOTHING;
  if (stars.length > MOST_STARS) {
    throw new GiveUp();
  }
  run.mark(STARS, [...stars, ...module]);
  run.contribute(STARS);
  run.doubtAll();
}
