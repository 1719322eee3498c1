import { RULES } from '../libraries';
import { log } from './logging';
import { inside, isCode } from './objects';
import {
  applyRules,
  changeState,
  draw,
  plot,
  readFile,
  PATCHED,
  runUnknownCode,
  touchNamedFiles
} from './outside';
import { runUnpickled } from './pickles';
import { generate, methodDraws } from './random';
import { borrow, copied, elementsOf, keptInCopy } from './sharing';
import { reachable } from './reach';
import { type Here, make, makeIterator } from './run';
import * as table from './table';
import {
  allOf,
  type Arguments,
  ATOM,
  gather,
  type Heap,
  isHeap,
  isVisible,
  PATCHES,
  UNKNOWN_CODE,
  UNPICKLED,
  UNSEEDED,
  WORKS_IN_PLACE,
  NOTHING,
  sortOf,
  textOf,
  type Thing,
  union,
  unionOf,
  type Value
} from './things';
import { alter, callBack, consume, mutate } from './uses';

/** Calls on the objects of libraries, judged by the method's name alone. */

/** Lists and dictionaries, nested to any depth. */
export function plainData(here: Here, items: Value = NOTHING): Value {
  const itself = make(here, 'container', NOTHING);
  return union(ATOM, make(here, 'container', unionOf([ATOM, itself, items])));
}

/** Changes what `out=` or the like names, and returns it. */
export function fillOutputs(
  here: Here,
  callee: string,
  args: Arguments
): Value {
  const outputs = union(
    gather(
      table.OUTPUT_KEYWORDS,
      keyword => args.keywords.get(keyword) ?? NOTHING
    ),
    args.positional[Number(table.OUTPUT_POSITIONS.get(callee))] ?? NOTHING
  );
  mutate(here, outputs);
  return outputs.filter(isHeap);
}

/** Calls a method, or with an empty name the object itself, on each of them. Those of a kind go together. */
export function callForeign(
  here: Here,
  owners: readonly Heap[],
  name: string,
  args: Arguments
): Value {
  return gather(new Set(owners.map(sortOf)), kind => {
    const alike = owners.filter(owner => sortOf(owner) === kind);
    if (kind === 'random' && name !== '') {
      return generate(here, alike, name, args);
    }
    const held = reachable(here.run, alike);
    const known = [...new Set([...held, ...reachable(here.run, allOf(args))])];
    const use = { owners: alike, held, name, args };
    const onlyReads = isReadOnly(use);
    touchOutside(here, use, known, onlyReads);
    if (kind === 'object' && table.LOGS.has(name)) {
      log(here, alike);
    }
    if (held.includes(UNPICKLED) && table.RUNS_MODEL.test(name)) {
      runUnpickled(here);
    }
    const results = callBack(here, known).filter(isHeap);
    return (onlyReads ? read : change)(here, use, results);
  });
}

interface Use {
  /** All of one kind. */
  readonly owners: readonly Heap[];
  readonly held: Value;
  readonly name: string;
  readonly args: Arguments;
}

type Kind = ReturnType<typeof sortOf>;

export function mayShare({ keywords }: Arguments): boolean {
  return [...keywords.keys()].some(key => table.SHARING_KEYWORD.test(key));
}

/** Whether the call may change the data that it is given, and return that same data. */
function worksInPlace({ owners, held, name, args }: Use): boolean {
  return (
    (owners[0].kind !== 'data' && mayShare(args)) ||
    (held.includes(WORKS_IN_PLACE) && table.RUNS_MODEL.test(name))
  );
}

function isView(kind: Kind, name: string, { keywords }: Arguments): boolean {
  return kind === 'data'
    ? table.VIEWS.has(name) ||
        keywords.has('copy') ||
        (name === 'copy' && keywords.has('deep'))
    : table.VIEWS.has(name) && name !== 'get';
}

function isReadOnly(use: Use): boolean {
  const { owners, held, name, args } = use;
  const kind = sortOf(owners[0]);
  const { keywords } = args;
  if (
    kind === 'module' ||
    keywords.has('inplace') ||
    (args.spread.length > 0 && table.TAKE_INPLACE.has(name)) ||
    worksInPlace(use) ||
    (kind !== 'data' &&
      held.includes(UNKNOWN_CODE) &&
      table.MAY_CHANGE_ELSEWHERE.has(name))
  ) {
    return false;
  }
  if (kind === 'figure') {
    return RULES.has(`.${name}`);
  }
  return (
    isView(kind, name, args) ||
    table.READ_ONLY.has(name) ||
    RULES.has(`.${name}`) ||
    (kind === 'data' &&
      (table.READ_ONLY_ON_DATA.has(name) ||
        table.PLOTS_OF_DATA.has(name) ||
        table.RETURNS_ITERATOR.test(name)))
  );
}

/** `known` is all that the object and the arguments hold. */
function touchOutside(
  { run }: Here,
  { owners, held, name, args }: Use,
  known: Value,
  onlyReads: boolean
): void {
  const kind = sortOf(owners[0]);
  const mayAct = !onlyReads && kind !== 'data' && kind !== 'figure';
  const rules = RULES.get(`.${name}`);
  applyRules(run, rules, name, ATOM, args);
  if (table.READS_FILES.test(name)) {
    args.positional.slice(0, 1).forEach(path => readFile(run, textOf(path)));
  } else if (
    mayAct &&
    !table.LEAVE_ARGUMENTS.test(name) &&
    !table.LOGS.has(name)
  ) {
    touchNamedFiles(run, args);
  }
  if (kind === 'module' || table.PLOTS.test(name)) {
    plot(run);
  }
  if (
    (mayAct && held.includes(UNKNOWN_CODE)) ||
    (kind === 'module' && table.SETTER.test(name))
  ) {
    runUnknownCode(run);
  } else if (
    (mayAct || table.DRAWS.test(name)) &&
    methodDraws(owners, known, args)
  ) {
    draw(run);
  }
  if (table.STARTS_PATCH.test(name) && known.includes(PATCHES)) {
    run.mark(PATCHED, ATOM);
    run.loseTrack();
  } else if (table.STARTS_WORK.has(name)) {
    changeState(run, 'background', known.filter(isVisible));
  }
}

/** `results` is what the notebook's code gave back to the library. */
function read(
  here: Here,
  { owners, held, name, args }: Use,
  results: Value
): Value {
  const { run } = here;
  const [{ kind }] = owners;
  const outputs = fillOutputs(here, `.${name}`, args);
  consume(here, allOf(args));
  // It may be a cursor or a collection that reads from outside.
  held.forEach(
    thing => thing.kind === 'file' && readFile(here.run, thing.path)
  );
  if (kind === 'data' && table.PLOTS_OF_DATA.has(name)) {
    return union(
      make(
        here,
        'figure',
        borrow(here, owners, () => false)
      ),
      outputs
    );
  }
  if (kind === 'object' && name === 'split' && allOf(args).some(isHeap)) {
    // Not a text but one of scikit-learn's splitters, which shuffles as it is consumed.
    return makeIterator(here, [
      ...owners,
      { kind: 'library', path: 'numpy.random.permutation' }
    ]);
  }
  if (isView(kind, name, args)) {
    return gather(owners, owner => inside(here, owner));
  }
  const kept =
    kind === 'data' ? keptInCopy(run, union(owners, allOf(args))) : NOTHING;
  if (table.TO_PLAIN.has(name)) {
    const items = kept.length > 0 ? make(here, 'data', kept) : NOTHING;
    return plainData(here, union(items, kept.filter(isVisible)));
  }
  if (kind === 'data' && table.RETURNS_ITERATOR.test(name)) {
    return makeIterator(here, owners);
  }
  if (kind === 'data' || table.DETACHED.test(name)) {
    const contents = unionOf([
      kept,
      name === 'pipe' || kind !== 'data' ? results : copied(run, results),
      elementsOf(here, results, 0),
      table.TAKE_COLUMNS.has(name) ? elementsOf(here, allOf(args), 1) : NOTHING,
      table.HOLD_LISTS.has(name) ? make(here, 'elements', NOTHING) : NOTHING
    ]);
    return union(make(here, 'data', contents), outputs);
  }
  // The result may be a part of the object.
  const isSame = kind === 'object' && results.length === 0;
  return union(
    isSame ? owners : make(here, 'object', union(owners, results)),
    outputs
  );
}

/** A plot or a model that is given one of these may go on to change it. */
export function isStateful(thing: Thing): boolean {
  return (
    thing.kind === 'instance' ||
    (thing.kind === 'object' && thing.sort !== 'model')
  );
}

function change(here: Here, use: Use, results: Value): Value {
  const { owners, held, name, args } = use;
  const isInPlace = worksInPlace(use);
  const [{ kind }] = owners;
  const given = allOf(args);
  const adds =
    kind !== 'module' && (table.ADDERS.has(name) || table.EXTENDERS.has(name));
  const isFigure = sortOf(owners[0]) === 'figure';
  const leaves =
    isFigure ||
    (kind !== 'module' && !isInPlace && table.LEAVE_ARGUMENTS.test(name));
  alter(
    here,
    isFigure
      ? held.filter(
          thing => thing.kind !== 'data' && thing.kind !== 'container'
        )
      : held
  );
  if (adds || leaves) {
    consume(
      here,
      leaves ? given : given.filter(thing => thing.kind !== 'object')
    );
  } else {
    mutate(here, given);
  }
  const isKept = (thing: Thing) =>
    isCode(thing)
      ? kind !== 'data' || adds
      : leaves
        ? isStateful(thing) || (!isFigure && sortOf(thing) === 'model')
        : thing.kind !== 'atom';
  const kept = unionOf([
    results,
    borrow({ ...here, frame: here.run.top, site: owners[0] }, given, isKept),
    name === 'set_params' ? [UNSEEDED] : NOTHING,
    name === 'set_params' && isInPlace ? [WORKS_IN_PLACE] : NOTHING
  ]);
  owners.forEach(owner => here.run.grow(owner.contents, kept));
  if (name === 'fit_transform' || name === 'fit_predict') {
    return make(here, 'data', isInPlace ? given.filter(isHeap) : NOTHING);
  }
  if (sortOf(owners[0]) === 'model' && table.RETURNS_ITERATOR.test(name)) {
    return make(
      here,
      'object',
      borrow(here, owners, () => false)
    );
  }
  if (isFigure) {
    return held.filter(({ kind }) => kind === 'object' || kind === 'anything');
  }
  return kind === 'data' || kind === 'object'
    ? gather(owners, owner => inside(here, owner))
    : make(here, 'object', owners);
}
