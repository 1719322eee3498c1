import { PATH, RULES } from '../libraries';
import { call } from './calls';
import { callMember } from './classes';
import { callForeign } from './foreign';
import { callLibrary } from './library';
import { inside, isCode, keysAmong } from './objects';
import { applyRules, changeState, readFile, readState } from './outside';
import { reachable } from './reach';
import { type Here, make, makeIterator } from './run';
import * as table from './table';
import {
  allOf,
  anyOf,
  ANYTHING,
  type Arguments,
  ATOM,
  gather,
  type Heap,
  NOTHING,
  textOf,
  union,
  unionOf,
  type Value
} from './things';
import { iterate, look } from './uses';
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
  if (table.OF_LISTS_ALONE.has(name) && isElement(here, owner)) {
    // Every copy of the array or the table has that same list.
    changeState(run, 'libraries');
  }
  const foreign: Heap[] = [];
  const results = gather(owner, (thing): Value => {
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
        foreign.push(thing);
        return NOTHING;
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
  return union(results, callForeign(here, foreign, name, args));
}

/** Whether it can only be something that an array or a table holds. */
function isElement({ run }: Here, value: Value): boolean {
  const held = reachable(
    run,
    value.filter(({ kind }) => kind === 'data')
  );
  return (
    held.length > 0 &&
    value.every(thing => thing.kind === 'atom' || held.includes(thing))
  );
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
  if (table.FEEL_THE_FOLDER.has(name)) {
    readState(run, 'libraries');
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
  const [first = NOTHING, ...rest] = args.positional;
  const given = allOf(
    table.TAKE_KEY.has(name)
      ? { ...args, positional: [keysAmong(first), ...rest] }
      : args
  );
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
