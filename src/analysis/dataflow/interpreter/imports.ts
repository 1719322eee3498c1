/** Follows imports: of a known library, of a module of the project, or of code that cannot be read. */
import { FAMILIES, KNOWN, prefixIn } from '../../libraries';
import { PLUGIN, REACHES_THE_NOTEBOOK } from '../../libraries/conventions';
import type { Import } from '../../syntax/ast';
import type { ModuleCode } from '../../syntax/moduleCode';
import {
  absoluteName,
  importedMember,
  withPackages
} from '../../syntax/project';
import { needFile } from '../state/files';
import { moduleStates, type Store } from '../state/heap';
import {
  adoptObjects,
  loadMember,
  peekMember,
  STARRED
} from '../state/modules';
import type { Context, Pass } from '../state/pass';
import { depend, rootOf } from '../state/reach';
import { scopeOf } from '../state/scopes';
import { mayChangeState, runUnknownCode, setOptions } from '../state/settings';
import {
  ANYTHING,
  type Arguments,
  ATOM,
  type Frame,
  gather,
  ModuleFrame,
  type Namespace,
  PATCHES,
  textOf,
  union,
  UNKNOWN_CODE,
  UNREAD_OWN_CODE,
  type Value
} from '../state/values';
import { importAll, shared, store } from '../state/variables';
import { execute } from './statements';

const ANY_LOADED = ' any module loaded';

/**
 * Whether the cell had better take the project's modules for unknown code than lose track of the
 * whole notebook. That is sound only while none is loaded, and none reaches into the notebook.
 */
export function mayLeaveModulesUnread(pass: Pass, above: Store): boolean {
  if (!pass.wasLostInImport && pass.loading.length === 0) {
    return false;
  }
  pass.trace.observed.set(ANY_LOADED, above.get(ANY_LOADED));
  return (
    !above.has(ANY_LOADED) &&
    !pass
      .moduleNames()
      .some(name => REACHES_THE_NOTEBOOK.test(pass.moduleSource(name)))
  );
}

export function importModule(
  pass: Pass,
  frame: Frame,
  statement: Import
): void {
  const { name } = statement;
  const module = frame.module
    ? absoluteName(statement.module, frame.module.packageName)
    : statement.module;
  const member = importedMember(statement);
  const root = rootOf(module);
  const path = member ? `${module}.${member}` : statement.path;
  let value: Value;
  if (pass.moduleCode(root) !== undefined) {
    const isSure = isSureToRun(pass, frame, statement);
    const chain = withPackages(module).map(one =>
      loadModule(pass, one, isSure)
    );
    const bound = chain[path === root ? 0 : chain.length - 1];
    value = member ? importFrom(pass, bound, member, isSure) : bound;
  } else {
    value = importInstalled(pass, frame, { ...statement, path, module });
  }
  if (name !== '*') {
    store(pass, frame, name, value);
  } else if (frame.module) {
    pass.grow(frame.module.slot(STARRED), value);
  } else {
    importAll(pass, value);
  }
  for (const obj of name === '*' ? value : []) {
    if (obj.kind === 'namespace') {
      pass.useModule(obj.frame.name, STARRED);
    }
  }
}

/** Only after an import that has surely run does a later one run nothing. */
function isSureToRun(pass: Pass, frame: Frame, statement: Import): boolean {
  return frame instanceof ModuleFrame
    ? pass.surelyLoading.has(frame) && frame.code.body.includes(statement)
    : pass.body.includes(statement) &&
        (pass.finishes ||
          (!pass.hasFailed && pass.importRisks.has(statement.name)));
}

function importFrom(
  pass: Pass,
  owners: Value,
  name: string,
  isSure: boolean
): Value {
  return gather(owners, owner => {
    if (owner.kind !== 'namespace') {
      return [owner];
    }
    const { frame } = owner;
    const own = peekMember(pass, frame, name);
    const code = pass.moduleCode(frame.name)!;
    const submodule = `${frame.name}.${name}`;
    if (own.length === 0 && pass.moduleCode(submodule) !== undefined) {
      return loadModule(pass, submodule, isSure);
    }
    const isCode =
      code.definitions.has(name) ||
      (code.imported.has(name) &&
        own.every(({ kind }) => kind === 'function' || kind === 'class'));
    if (own.length > 0 && isCode) {
      return own;
    }
    const value = loadMember(pass, frame, name);
    // It may be a compiled part of the package.
    return value.length > 0
      ? value
      : frame.packageName === frame.name
        ? loadModule(pass, submodule)
        : ATOM;
  });
}

/** Whether the kernel would have dropped the module, since new code for its functions is not enough. */
function isOutdated(pass: Pass, { uses }: ModuleFrame): boolean {
  return [...uses].some(([name, { code, members }]) => {
    const now = pass.moduleCode(name);
    return (
      now !== code &&
      (!now ||
        !code ||
        !members ||
        now.shape() !== code.shape() ||
        [...members].some(
          one => now.definitions.get(one) !== code.definitions.get(one)
        ))
    );
  });
}

/** Imports one module of the project, but not the packages that it is in. */
export function loadModule(pass: Pass, name: string, isSure = false): Value {
  const code = pass.moduleCode(name);
  needFile(pass, name.replaceAll('.', '/'));
  if (!code) {
    return importUnread(pass, name);
  }
  const key = ` loaded ${name}`;
  const [known, hasRun] = (pass.marker(key) ?? []) as [Namespace?, unknown?];
  const isFollowed = known && pass.followed.has(known.frame);
  const isKept = known && (isFollowed || !isOutdated(pass, known.frame));
  const namespace = isKept ? known : newNamespace(pass, name, code);
  const isDone = isKept && hasRun !== undefined;
  pass.mark(key, isSure || isDone ? [namespace, ...ATOM] : [namespace]);
  pass.read(` import ${name}`, name);
  if (isDone || isFollowed) {
    pass.noteLoaded(namespace.frame);
  } else {
    pass.contribute(` import ${name}`);
    runTopLevel(pass, namespace.frame, isSure);
  }
  return [namespace];
}

function newNamespace(pass: Pass, name: string, code: ModuleCode): Namespace {
  const frame = new ModuleFrame(
    pass.passId,
    scopeOf(code.body),
    name,
    pass.project.packageOf(name),
    code
  );
  const namespace: Namespace = {
    kind: 'namespace',
    frame,
    passId: pass.passId,
    contents: frame.newSlot()
  };
  moduleStates.set(frame, frame.state).set(namespace, frame.state);
  pass.change(frame.state, name);
  pass.mark(ANY_LOADED, ATOM);
  return namespace;
}

function runTopLevel(pass: Pass, frame: ModuleFrame, isSure: boolean): void {
  pass.followed.add(frame);
  if (isSure) {
    pass.surelyLoading.add(frame);
  }
  pass.loading.push(frame);
  pass.useModule(frame.name);
  const wasLost = pass.trace.needsAll;
  execute(pass, frame, (pass.moduleCode(frame.name) ?? frame.code).body);
  pass.wasLostInImport ||= pass.trace.needsAll && !wasLost;
  pass.loading.pop();
  adoptObjects(pass, frame);
}

/** For `importlib.reload` and `import_module`; undefined if the call concerns no module of the project. */
export function importByCall(
  { pass }: Context,
  callee: string,
  args: Arguments
): Value | undefined {
  const [first = args.keywords.get('name') ?? args.spread] = args.positional;
  if (callee === 'reload' && first.some(({ kind }) => kind === 'namespace')) {
    for (const obj of first) {
      if (obj.kind === 'namespace' && !pass.loading.includes(obj.frame)) {
        needFile(pass, obj.frame.name.replaceAll('.', '/'));
        pass.change(obj.frame.state, obj.frame.name);
        runTopLevel(pass, obj.frame, false);
      }
    }
    return first;
  }
  if (callee !== 'import_module' || pass.moduleNames().length === 0) {
    return undefined;
  }
  const name = textOf(first);
  if (name === null || name.startsWith('.')) {
    pass.loseTrack();
    return ANYTHING;
  }
  return pass.moduleCode(rootOf(name)) === undefined
    ? undefined
    : withPackages(name)
        .map(one => loadModule(pass, one))
        .at(-1);
}

/** A module of the project whose code is not at hand. All of a package is one object. */
function importUnread(pass: Pass, name: string): Value {
  const top = withPackages(name).find(one => !pass.moduleCode(one))!;
  const value = depend(
    pass,
    shared(pass, ` module ${top}`, 'module', [UNKNOWN_CODE, UNREAD_OWN_CODE]),
    top
  );
  pass.useModule(name, null);
  runUnknownCode(pass);
  return REACHES_THE_NOTEBOOK.test(pass.moduleSource(name))
    ? union(value, ANYTHING)
    : value;
}

function importInstalled(
  pass: Pass,
  frame: Frame,
  { name, path, module }: Import
): Value {
  const root = rootOf(module);
  const isStandard = KNOWN.standard.has(root);
  if (root === '__future__') {
    // In a module it holds for that file alone.
    if (!frame.module) {
      setOptions({ pass, frame, site: pass }, 'interpreter', path);
    }
  } else if (!isStandard) {
    needFile(pass, module.replaceAll('.', '/'));
  }
  if (KNOWN.reflective.has(root) || KNOWN.reflective.has(path)) {
    return ANYTHING;
  }
  if (FAMILIES.has(root)) {
    const deepest = path.length > module.length ? path : module;
    register(pass, name, deepest);
    // `import a.b` is what makes `a.b` work, however `a` was bound.
    const parts = deepest.split('.');
    for (let count = 2; count <= parts.length; count++) {
      if (
        count <= module.split('.').length ||
        (!isStandard && /^[a-z]/.test(parts[count - 1]))
      ) {
        pass.contribute(` import ${parts.slice(0, count).join('.')}`);
      }
    }
    return [{ kind: 'library', path }];
  }
  const traits = [
    ...(isStandard ? [] : [UNKNOWN_CODE]),
    ...(KNOWN.patchers.has(root) ? [PATCHES] : [])
  ];
  const value = depend(
    pass,
    shared(pass, ` module ${root}`, 'module', traits),
    root
  );
  if (!isStandard) {
    withPackages(module).forEach(one => pass.useModule(one, null));
    runUnknownCode(pass);
  } else if (module !== root) {
    value.forEach(obj => 'passId' in obj && pass.change(obj));
  }
  return value;
}

/** Some imports add something to a library, the first time: an estimator, a colour map, a file format. */
function register(pass: Pass, name: string, path: string): void {
  const key = ` registered ${prefixIn(KNOWN.registerOnImport, path) ?? path}`;
  if (
    (prefixIn(KNOWN.registerOnImport, path) || PLUGIN.test(path)) &&
    !pass.marker(key)
  ) {
    mayChangeState(pass, 'libraries');
    if (pass.importRisks.has(name)) {
      pass.mark(key, ATOM);
    }
  }
}
