import { PATH, RULES } from '../effects/table';
import { call } from './calls';
import { callMember } from './classes';
import { callLibrary } from './library';
import {
  callBack,
  consume,
  inside,
  isCode,
  isOurs,
  iterate,
  look,
  mutate
} from './objects';
import { applyRules, changeState, draw, plot, readFile, seed } from './outside';
import { reachable } from './reach';
import { type Here, make, makeIterator } from './run';
import * as table from './table';
import {
  allOf,
  ANYTHING,
  anyOf,
  type Arguments,
  ATOM,
  gather,
  type Heap,
  isHeap,
  NOTHING,
  textOf,
  union,
  unionOf,
  type Value
} from './things';
import { member } from './variables';

export function callMethod(
  here: Here,
  owner: Value,
  name: string,
  args: Arguments
): Value {
  const { run } = here;
  if (table.REFLECTIVE.has(name)) {
    return call(here, ANYTHING, args);
  }
  return gather(owner, (thing): Value => {
    switch (thing.kind) {
      case 'atom':
        return callAtom(here, [thing], name, args);
      case 'library':
        return gather(member(run, thing.path, name), found =>
          found.kind === 'library'
            ? callLibrary(here, found.path, args)
            : call(here, [found], args)
        );
      case 'container':
      case 'defaults':
        return callContainer(here, thing, name, args);
      case 'instance':
      case 'class':
        return callMember(here, thing, name, args);
      case 'generator':
      case 'iterator':
        // What `send` hands in comes out of a `yield`.
        run.grow(
          thing.kind === 'generator' ? thing.frame.slot(SENT) : thing.contents,
          allOf(args)
        );
        return iterate(here, [thing]);
      case 'data':
      case 'object':
      case 'module':
      case 'function':
        return callForeign(here, thing, name, args);
      case 'anything':
        return table.READ_ONLY.has(name) &&
          allOf(args).every(({ kind }) => kind === 'atom') &&
          !args.keywords.has('inplace')
          ? ANYTHING
          : call(here, ANYTHING, args);
      default:
        return ATOM;
    }
  });
}

/** The key of the slot for what is sent into a generator. */
export const SENT = ' sent';

/** The items of the arguments, and what a function among them makes of those. */
export function drain(
  here: Here,
  args: Arguments
): { items: Value; results: Value } {
  const given = allOf(args);
  const sources = unionOf([...args.positional, args.spread]).filter(
    thing => !isCode(thing) || thing.kind === 'library'
  );
  const items = iterate(here, sources);
  look(here, items);
  const results = call(
    here,
    given.filter(isCode),
    anyOf(
      union(
        ATOM,
        items.filter(item => item.kind !== 'library')
      )
    )
  );
  return { items, results };
}

/** A method of a string, a number, a pattern, a date or a path. */
export function callAtom(
  here: Here,
  self: Value,
  name: string,
  args: Arguments
): Value {
  const { run } = here;
  const given = allOf(args);
  if (given.some(({ kind }) => kind !== 'atom')) {
    look(here, given);
    if (name !== 'format') {
      drain(here, args);
    }
  }
  const isPathMethod =
    name === 'open' ||
    table.PATH_WRITERS.has(name) ||
    (name === 'replace' &&
      args.positional.length === 1 &&
      args.spread.length === 0);
  const rules = RULES.get(isPathMethod ? `${PATH}.${name}` : `.${name}`);
  if (rules) {
    return make(here, 'object', applyRules(run, rules, name, self, args));
  }
  if (table.READS_FILES.test(name)) {
    readFile(run, textOf(self));
  }
  if (table.IMMUTABLE_RESULTS.has(name)) {
    return ATOM;
  }
  return union(
    ATOM,
    table.RETURNS_ITERATOR.test(name)
      ? makeIterator(here, ATOM)
      : make(here, 'container', ATOM)
  );
}

function callContainer(
  here: Here,
  container: Heap,
  name: string,
  args: Arguments
): Value {
  const { run } = here;
  const given = allOf(args);
  const items = inside(here, container);
  look(here, union([container], given));
  if (table.ADDERS.has(name)) {
    run.change(container);
    run.grow(container.contents, given);
    return name === 'setdefault' ? inside(here, container) : ATOM;
  }
  if (table.EXTENDERS.has(name)) {
    const added = drain(here, args).items;
    run.change(container);
    run.grow(
      container.contents,
      unionOf([
        added,
        pairsIn(here, name === 'update' ? added : NOTHING),
        ...args.keywords.values()
      ])
    );
    return ATOM;
  }
  if (table.REARRANGERS.has(name)) {
    run.change(container);
    call(here, name === 'sort' ? given.filter(isCode) : NOTHING, anyOf(items));
    return name === 'popitem'
      ? make(here, 'container', items)
      : unionOf([items, given, ATOM]);
  }
  switch (name) {
    case 'get':
    case '__getitem__':
      return unionOf([items, given, ATOM]);
    case 'count':
    case 'index':
      return ATOM;
    case 'keys':
    case 'values':
    case 'items':
      return viewOf(here, container, name === 'items');
    case 'copy':
      return make(
        here,
        container.kind === 'defaults' ? 'defaults' : 'container',
        items
      );
    case '__iter__':
    case 'elements':
      return makeIterator(here, [container]);
    default: {
      const all = union(items, drain(here, args).items);
      const pairs =
        name === 'most_common'
          ? make({ ...here, site: container }, 'container', all)
          : NOTHING;
      return union(ATOM, make(here, 'container', union(all, pairs)));
    }
  }
}

/** A dictionary's view stands for the dictionary, whose later changes it shows. */
function viewOf(here: Here, container: Heap, ofPairs: boolean): Value {
  const items = inside(here, container);
  const needsPairs = ofPairs && items.some(({ kind }) => kind !== 'atom');
  return needsPairs
    ? [container, ...make(here, 'container', [container])]
    : [container];
}

/** What a dictionary built from these items holds, if they are pairs. */
export function pairsIn(here: Here, items: Value): Value {
  return gather(items, item =>
    item.kind === 'container' ? inside(here, item) : NOTHING
  );
}

/** Lists and dictionaries, nested to any depth. */
export function plainData(here: Here, items: Value = NOTHING): Value {
  return union(
    ATOM,
    make(
      here,
      'container',
      unionOf([ATOM, make(here, 'container', NOTHING), items])
    )
  );
}

export function fillOutput(here: Here, callee: string, args: Arguments): void {
  mutate(
    here,
    args.positional[Number(table.OUTPUT_POSITIONS.get(callee))] ?? NOTHING
  );
}

/** Changes what `out=` or the like names. */
export function fillOutputs(here: Here, args: Arguments): Value {
  const outputs = gather(
    ['out', 'ax', 'file', 'dst'],
    keyword => args.keywords.get(keyword) ?? NOTHING
  );
  mutate(here, outputs);
  return outputs.filter(isHeap);
}

/** A method of a library's object, or with an empty name a call of the object itself. */
export function callForeign(
  here: Here,
  owner: Heap,
  name: string,
  args: Arguments
): Value {
  const { run } = here;
  const given = allOf(args);
  const isModule = owner.kind === 'module';
  const rules = isModule ? undefined : RULES.get(`.${name}`);
  applyRules(run, rules ?? [], name, ATOM, args);
  if (
    table.READS_FILES.test(name) &&
    owner.kind !== 'instance' &&
    args.positional.some(value => value.some(({ kind }) => kind === 'atom'))
  ) {
    readFile(run, textOf(args.positional[0]));
  }
  if (table.PLOTS.test(name) || isModule) {
    plot(run);
  }
  if (isModule && table.SEEDS.test(name)) {
    seed(run);
  } else if (isModule && table.SETTER.test(name)) {
    changeState(run, 'libraries');
    changeState(run, 'plots');
  }

  const inPlace = args.keywords.has('inplace') || args.keywords.has('copy');
  const isView =
    table.VIEWS.has(name) && (owner.kind === 'data' || name !== 'get');
  const isIteration =
    owner.kind === 'data' && table.RETURNS_ITERATOR.test(name);
  const onlyReads =
    !isModule &&
    !inPlace &&
    (isView ||
      isIteration ||
      table.READ_ONLY.has(name) ||
      (rules !== undefined && !/write_(?:text|bytes)/.test(name)) ||
      (owner.kind === 'data' && table.READ_ONLY_ON_DATA.has(name)));
  if (table.DRAWS.test(name) || (!onlyReads && owner.kind !== 'data')) {
    draw(run);
  }
  const held = reachable(run, [owner]);
  const results = callBack(here, union(held, reachable(run, given))).filter(
    isHeap
  );
  if (onlyReads) {
    const outputs = fillOutputs(here, args);
    fillOutput(here, `.${name}`, args);
    consume(here, given);
    // It may be a cursor or a collection that reads from outside.
    held.forEach(thing => thing.kind === 'file' && readFile(run, thing.path));
    if (isIteration) {
      return make(here, 'object', [owner]);
    }
    if (isView || table.TO_PLAIN.has(name)) {
      return isView
        ? inside(here, owner)
        : plainData(here, held.filter(isOurs));
    }
    const shares = owner.kind !== 'data' && !table.PREDICTS.test(name);
    if (shares && owner.kind === 'object' && results.length === 0) {
      return union([owner], outputs);
    }
    const kept = shares
      ? [owner]
      : owner.kind === 'data'
        ? held.filter(isOurs)
        : NOTHING;
    return union(
      make(here, shares ? 'object' : 'data', union(kept, results)),
      outputs
    );
  }

  mutate(here, [owner]);
  if (table.LEAVE_ARGUMENTS.test(name) && !isModule) {
    consume(here, given);
    run.grow(
      owner.contents,
      union(
        results,
        given.filter(
          thing =>
            isCode(thing) ||
            thing.kind === 'object' ||
            thing.kind === 'instance'
        )
      )
    );
  } else {
    if (isModule || !(table.ADDERS.has(name) || table.EXTENDERS.has(name))) {
      mutate(here, given);
    } else {
      consume(
        here,
        given.filter(({ kind }) => kind !== 'object')
      );
    }
    run.grow(
      owner.contents,
      union(
        results,
        given.filter(
          thing =>
            thing.kind !== 'atom' &&
            (owner.kind !== 'data' || table.ADDERS.has(name) || !isCode(thing))
        )
      )
    );
  }
  if (name === 'choice') {
    return union(
      make(here, 'data', NOTHING),
      gather(given, thing => inside(here, thing))
    );
  }
  if (name === 'fit_transform' || name === 'fit_predict') {
    return make(here, 'data', NOTHING);
  }
  return owner.kind === 'data' || owner.kind === 'object'
    ? inside(here, owner)
    : make(here, 'object', [owner]);
}
