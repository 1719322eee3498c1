/** Calls on the objects of libraries, judged by the method’s name alone. */
import { KNOWN, OUTPUT_POSITIONS, RULES } from '../../libraries';
import { ADDERS, EXTENDERS } from '../../libraries/builtins';
import {
  DETACHED,
  DRAWS,
  LEAVE_ARGUMENTS,
  MAY_CHANGE_ELSEWHERE,
  OUTPUT_KEYWORDS,
  PLOTS,
  READS_FILES,
  RETURNS_ITERATOR,
  RUNS_MODEL,
  SETTER,
  SHARING_KEYWORD,
  STARTS_PATCH
} from '../../libraries/conventions';
import { LOGS } from '../../libraries/logging';
import { KEEPS_TABLE } from '../../libraries/tables';
import { inside, isCode } from '../objects/operations';
import { alter, callBack, consume, mutate } from '../objects/uses';
import { applyRules, isOpen, readFile, touchNamedFiles } from '../state/files';
import { noteModuleCall } from '../state/options';
import { type Context, make, makeIterator } from '../state/pass';
import { reachable } from '../state/reach';
import {
  changeState,
  draw,
  PATCHED,
  plot,
  runUnknownCode
} from '../state/settings';
import { borrow, copied, elementsOf, keptInCopy } from '../state/sharing';
import {
  type AbstractObject,
  allOf,
  type Arguments,
  ATOM,
  categoryOf,
  gather,
  type HeapObject,
  isHeapObject,
  isTable,
  isVisible,
  NOTHING,
  PATCHES,
  textOf,
  union,
  unionOf,
  UNKNOWN_CODE,
  UNPICKLED,
  UNREAD_OWN_CODE,
  UNSEEDED,
  type Value,
  WORKS_IN_PLACE
} from '../state/values';
import { log } from './logging';
import { runUnpickled } from './pickles';
import { generate, methodDraws } from './random';

/** Of a file or a database that is open. */
const USES_FILE =
  /^(?:read|write|seek|flush|close|execute|fetch|cursor|commit)/;
const READS_CONTENTS = /^read(?:lines?)?$/;

/** Lists and dictionaries, nested to any depth. */
export function plainData(ctx: Context, items: Value = NOTHING): Value {
  const itself = make(ctx, 'container', NOTHING);
  return union(ATOM, make(ctx, 'non-list', unionOf([ATOM, itself, items])));
}

/** Changes what `out=` or the like names, and returns it. */
export function fillOutputs(
  ctx: Context,
  callee: string,
  args: Arguments
): Value {
  const outputs = union(
    gather(OUTPUT_KEYWORDS, keyword => args.keywords.get(keyword) ?? NOTHING),
    args.positional[Number(OUTPUT_POSITIONS.get(callee))] ?? NOTHING
  );
  mutate(ctx, outputs);
  return outputs.filter(isHeapObject);
}

/** Calls a method, or with an empty name the object itself, on each of them. Those of a kind go together. */
export function callForeign(
  ctx: Context,
  owners: readonly HeapObject[],
  name: string,
  args: Arguments
): Value {
  return gather(new Set(owners.map(categoryOf)), kind => {
    const alike = owners.filter(owner => categoryOf(owner) === kind);
    if (kind === 'random' && name !== '') {
      return generate(ctx, alike, name, args);
    }
    const held = reachable(ctx.pass, alike);
    const known = [...new Set([...held, ...reachable(ctx.pass, allOf(args))])];
    const use = { owners: alike, held, name, args };
    const onlyReads = isReadOnly(use);
    touchOutside(ctx, use, known, onlyReads);
    if (kind === 'object' && LOGS.has(name)) {
      log(ctx, alike);
    }
    if (held.includes(UNPICKLED) && RUNS_MODEL.test(name)) {
      runUnpickled(ctx);
    }
    const results = callBack(ctx, known).filter(isHeapObject);
    const value = (onlyReads ? read : change)(ctx, use, results);
    // What an open file gives is text or an array, and no part of the file.
    return READS_CONTENTS.test(name) && isOpen(ctx.pass, alike)
      ? name === 'readlines'
        ? make(ctx, 'container', ATOM)
        : union(ATOM, make(ctx, 'data', NOTHING))
      : value;
  });
}

interface Use {
  /** All of one kind. */
  readonly owners: readonly HeapObject[];
  readonly held: Value;
  readonly name: string;
  readonly args: Arguments;
}

type Kind = ReturnType<typeof categoryOf>;

export function mayShare({ keywords }: Arguments): boolean {
  return [...keywords.keys()].some(key => SHARING_KEYWORD.test(key));
}

/** Whether the call may change the data that it is given, and return that same data. */
function worksInPlace({ owners, held, name, args }: Use): boolean {
  return (
    (owners[0].kind !== 'data' && mayShare(args)) ||
    (held.includes(WORKS_IN_PLACE) && RUNS_MODEL.test(name))
  );
}

function isView(kind: Kind, name: string, { keywords }: Arguments): boolean {
  return kind === 'data'
    ? KNOWN.views.has(name) ||
        keywords.has('copy') ||
        (name === 'copy' && keywords.has('deep'))
    : KNOWN.views.has(name) && name !== 'get';
}

function isReadOnly(use: Use): boolean {
  const { owners, held, name, args } = use;
  const kind = categoryOf(owners[0]);
  const { keywords } = args;
  if (
    kind === 'module' ||
    keywords.has('inplace') ||
    (args.spread.length > 0 && KNOWN.takeInplace.has(name)) ||
    worksInPlace(use) ||
    (kind !== 'data' && held.includes(UNREAD_OWN_CODE)) ||
    (kind !== 'data' &&
      held.includes(UNKNOWN_CODE) &&
      MAY_CHANGE_ELSEWHERE.has(name))
  ) {
    return false;
  }
  if (kind === 'figure') {
    return RULES.has(`.${name}`);
  }
  return (
    isView(kind, name, args) ||
    KNOWN.readOnly.has(name) ||
    RULES.has(`.${name}`) ||
    (kind === 'data' &&
      (KNOWN.readOnlyOnData.has(name) ||
        KNOWN.plots.has(name) ||
        RETURNS_ITERATOR.test(name)))
  );
}

/** `known` is all that the object and the arguments hold. */
function touchOutside(
  ctx: Context,
  { owners, held, name, args }: Use,
  known: Value,
  onlyReads: boolean
): void {
  const { pass } = ctx;
  const kind = categoryOf(owners[0]);
  const mayAct = !onlyReads && kind !== 'data' && kind !== 'figure';
  const rules = RULES.get(`.${name}`);
  applyRules(pass, rules, name, ATOM, args);
  if (READS_FILES.test(name)) {
    args.positional.slice(0, 1).forEach(path => readFile(pass, textOf(path)));
  } else if (mayAct && !LEAVE_ARGUMENTS.test(name) && !LOGS.has(name)) {
    touchNamedFiles(pass, args);
  }
  if (kind === 'module' || PLOTS.test(name)) {
    plot(pass);
  }
  if (kind === 'module') {
    noteModuleCall(ctx, owners);
  }
  if (
    (mayAct && held.includes(UNKNOWN_CODE)) ||
    (kind === 'module' && SETTER.test(name))
  ) {
    runUnknownCode(pass);
  } else if (
    (mayAct || DRAWS.test(name)) &&
    !(USES_FILE.test(name) && isOpen(pass, owners)) &&
    methodDraws(owners, known, args)
  ) {
    draw(pass);
  }
  if (STARTS_PATCH.test(name) && known.includes(PATCHES)) {
    pass.mark(PATCHED, ATOM);
    pass.loseTrack();
  } else if (KNOWN.startWork.has(name)) {
    changeState(pass, 'background', known.filter(isVisible));
  }
}

/** `results` is what the notebook's code gave back to the library. */
function read(
  ctx: Context,
  { owners, held, name, args }: Use,
  results: Value
): Value {
  const { pass } = ctx;
  const [{ kind }] = owners;
  const outputs = fillOutputs(ctx, `.${name}`, args);
  consume(ctx, allOf(args));
  // It may be a cursor or a collection that reads from outside.
  held.forEach(obj => obj.kind === 'file' && readFile(ctx.pass, obj.path));
  if (kind === 'data' && KNOWN.plots.has(name)) {
    return union(
      make(
        ctx,
        'figure',
        borrow(ctx, owners, () => false)
      ),
      outputs
    );
  }
  if (kind === 'object' && name === 'split' && allOf(args).some(isHeapObject)) {
    // Not a text but one of scikit-learn's splitters, which shuffles as it is consumed.
    return makeIterator(ctx, [
      ...owners,
      { kind: 'library', path: 'numpy.random.permutation' }
    ]);
  }
  if (isView(kind, name, args)) {
    return gather(owners, owner => inside(ctx, owner));
  }
  const kept =
    kind === 'data' ? keptInCopy(pass, union(owners, allOf(args))) : NOTHING;
  if (KNOWN.toPlain.has(name)) {
    const items = kept.length > 0 ? make(ctx, 'data', kept) : NOTHING;
    return plainData(ctx, union(items, kept.filter(isVisible)));
  }
  if (kind === 'data' && RETURNS_ITERATOR.test(name)) {
    return makeIterator(ctx, owners);
  }
  if (kind === 'data' || DETACHED.test(name)) {
    const contents = unionOf([
      kept,
      name === 'pipe' || kind !== 'data' ? results : copied(pass, results),
      elementsOf(ctx, results, 0),
      KNOWN.takeColumns.has(name) ? elementsOf(ctx, allOf(args), 1) : NOTHING,
      KNOWN.holdLists.has(name) ? make(ctx, 'elements', NOTHING) : NOTHING
    ]);
    const givesTable =
      name === 'reset_index' && allOf(args).length === 0
        ? kind === 'data'
        : KEEPS_TABLE.has(name) && owners.every(isTable);
    return union(make(ctx, givesTable ? 'table' : 'data', contents), outputs);
  }
  // The result may be a part of the object.
  const isSame = kind === 'object' && results.length === 0;
  return union(
    isSame ? owners : make(ctx, 'object', union(owners, results)),
    outputs
  );
}

/** A plot or a model that is given one of these may go on to change it. */
export function isStateful(obj: AbstractObject): boolean {
  return (
    obj.kind === 'instance' ||
    (obj.kind === 'object' && obj.category !== 'model')
  );
}

function change(ctx: Context, use: Use, results: Value): Value {
  const { owners, held, name, args } = use;
  const isInPlace = worksInPlace(use);
  const [{ kind }] = owners;
  const given = allOf(args);
  const goesByName = kind !== 'module' && !held.includes(UNREAD_OWN_CODE);
  const adds = goesByName && (ADDERS.has(name) || EXTENDERS.has(name));
  const isFigure = categoryOf(owners[0]) === 'figure';
  const leaves =
    isFigure || (goesByName && !isInPlace && LEAVE_ARGUMENTS.test(name));
  alter(
    ctx,
    isFigure
      ? held.filter(obj => obj.kind !== 'data' && obj.kind !== 'container')
      : held
  );
  if (adds || leaves) {
    consume(ctx, leaves ? given : given.filter(obj => obj.kind !== 'object'));
  } else {
    mutate(ctx, given);
  }
  const isKept = (obj: AbstractObject) =>
    isCode(obj)
      ? kind !== 'data' || adds
      : leaves
        ? isStateful(obj) || (!isFigure && categoryOf(obj) === 'model')
        : obj.kind !== 'atom';
  const kept = unionOf([
    results,
    borrow({ ...ctx, frame: ctx.pass.top, site: owners[0] }, given, isKept),
    name === 'set_params' ? [UNSEEDED] : NOTHING,
    name === 'set_params' && isInPlace ? [WORKS_IN_PLACE] : NOTHING
  ]);
  owners.forEach(owner => ctx.pass.grow(owner.contents, kept));
  if (goesByName && (name === 'fit_transform' || name === 'fit_predict')) {
    return make(ctx, 'data', isInPlace ? given.filter(isHeapObject) : NOTHING);
  }
  if (categoryOf(owners[0]) === 'model' && RETURNS_ITERATOR.test(name)) {
    return make(
      ctx,
      'object',
      borrow(ctx, owners, () => false)
    );
  }
  if (isFigure) {
    return held.filter(({ kind }) => kind === 'object' || kind === 'anything');
  }
  return kind === 'data' || kind === 'object'
    ? gather(owners, owner => inside(ctx, owner))
    : make(ctx, 'object', owners);
}
