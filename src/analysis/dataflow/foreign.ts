import { RULES } from '../libraries';
import { log } from './logging';
import { inside, isCode, isOurs } from './objects';
import {
  applyRules,
  changeState,
  draw,
  plot,
  readFile,
  seed,
  writeNamed
} from './outside';
import { generate } from './random';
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
    const onlyReads = isReadOnly(kind, name, args);
    touchOutside(here, kind, name, args, onlyReads);
    const held = reachable(here.run, alike);
    if (kind === 'object' && table.LOGS.has(name)) {
      log(here, alike);
    }
    const known = new Set([...held, ...reachable(here.run, allOf(args))]);
    const results = callBack(here, [...known]).filter(isHeap);
    return (onlyReads ? read : change)(here, {
      owners: alike,
      held,
      name,
      args,
      results
    });
  });
}

type Kind = ReturnType<typeof sortOf>;

function isView(kind: Kind, name: string, { keywords }: Arguments): boolean {
  return kind === 'data'
    ? table.VIEWS.has(name) ||
        keywords.has('copy') ||
        (name === 'copy' && keywords.has('deep'))
    : table.VIEWS.has(name) && name !== 'get';
}

function isReadOnly(kind: Kind, name: string, args: Arguments): boolean {
  const { keywords } = args;
  if (
    kind === 'module' ||
    keywords.has('inplace') ||
    (args.spread.length > 0 && table.TAKE_INPLACE.has(name)) ||
    (keywords.has('copy') && kind !== 'data')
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

function touchOutside(
  { run }: Here,
  kind: Kind,
  name: string,
  args: Arguments,
  onlyReads: boolean
): void {
  const isModule = kind === 'module';
  const rules = RULES.get(`.${name}`);
  applyRules(run, rules ?? [], name, ATOM, args);
  if (!rules && table.WRITES_FILES.test(name)) {
    writeNamed(run, args);
  }
  if (table.READS_FILES.test(name) && args.positional.length > 0) {
    readFile(run, textOf(args.positional[0]));
  }
  if (isModule || table.PLOTS.test(name)) {
    plot(run);
  }
  if (isModule && table.SEEDS.test(name)) {
    seed(run);
  } else if (isModule && table.SETTER.test(name)) {
    changeState(run, 'libraries');
    changeState(run, 'plots');
  }
  if (
    table.DRAWS.test(name) ||
    (!onlyReads && kind !== 'data' && kind !== 'figure')
  ) {
    draw(run);
  }
}

interface Use {
  /** All of one kind. */
  readonly owners: readonly Heap[];
  readonly held: Value;
  readonly name: string;
  readonly args: Arguments;
  /** What the notebook's code gave back to the library. */
  readonly results: Value;
}

function read(here: Here, { owners, held, name, args, results }: Use): Value {
  const [{ kind }] = owners;
  const outputs = fillOutputs(here, `.${name}`, args);
  consume(here, allOf(args));
  // It may be a cursor or a collection that reads from outside.
  held.forEach(
    thing => thing.kind === 'file' && readFile(here.run, thing.path)
  );
  if (kind === 'data' && table.PLOTS_OF_DATA.has(name)) {
    return union(make(here, 'figure', NOTHING), outputs);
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
  const ours = kind === 'data' ? held.filter(isOurs) : NOTHING;
  if (table.TO_PLAIN.has(name)) {
    return plainData(here, ours);
  }
  if (
    kind === 'data'
      ? !table.RETURNS_ITERATOR.test(name)
      : table.DETACHED.test(name)
  ) {
    return union(make(here, 'data', union(ours, results)), outputs);
  }
  // The result may be a part of the object.
  const isSame = kind === 'object' && results.length === 0;
  return union(
    isSame ? owners : make(here, 'object', union(owners, results)),
    outputs
  );
}

function change(here: Here, { owners, held, name, args, results }: Use): Value {
  const [{ kind }] = owners;
  const given = allOf(args);
  const adds =
    kind !== 'module' && (table.ADDERS.has(name) || table.EXTENDERS.has(name));
  const isFigure = sortOf(owners[0]) === 'figure';
  const leaves =
    isFigure || (kind !== 'module' && table.LEAVE_ARGUMENTS.test(name));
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
        ? thing.kind === 'object' || thing.kind === 'instance'
        : thing.kind !== 'atom';
  const kept = union(results, given.filter(isKept));
  owners.forEach(owner => here.run.grow(owner.contents, kept));
  if (name === 'fit_transform' || name === 'fit_predict') {
    return make(here, 'data', NOTHING);
  }
  if (isFigure) {
    return held.filter(({ kind }) => kind === 'object' || kind === 'anything');
  }
  return kind === 'data' || kind === 'object'
    ? gather(owners, owner => inside(here, owner))
    : make(here, 'object', owners);
}
