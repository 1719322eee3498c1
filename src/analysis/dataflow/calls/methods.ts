/** Method calls: picks the handling for each kind of object, and follows those of builtin types. */
import { KNOWN, PATH, RULES } from '../../libraries';
import {
  ADDERS,
  EXTENDERS,
  IMMUTABLE_RESULTS,
  OF_LISTS_ALONE,
  REARRANGERS,
  TAKE_KEY
} from '../../libraries/builtins';
import { READS_FILES, RETURNS_ITERATOR } from '../../libraries/conventions';
import { FEEL_THE_FOLDER, PATH_WRITERS } from '../../libraries/pathlib';
import { callMember } from '../objects/classes';
import { attribute, inside, isCode, keysAmong } from '../objects/operations';
import { iterate, look } from '../objects/uses';
import { applyRules, readFile } from '../state/files';
import { type Context, make, makeIterator } from '../state/pass';
import { reachable } from '../state/reach';
import { mayChangeState, readState } from '../state/settings';
import { likeContainer } from '../state/sharing';
import {
  allOf,
  anyOf,
  ANYTHING,
  type Arguments,
  ATOM,
  gather,
  type HeapObject,
  NOTHING,
  SENT,
  textOf,
  union,
  unionOf,
  type Value
} from '../state/values';
import { member } from '../state/variables';
import { callForeign } from './foreign';
import { callLibrary } from './functions';

export function callMethod(
  ctx: Context,
  owner: Value,
  name: string,
  args: Arguments
): Value {
  const { pass } = ctx;
  if (KNOWN.reflective.has(name)) {
    return pass.interpreter.call(ctx, ANYTHING, args);
  }
  if (OF_LISTS_ALONE.has(name) && isElement(ctx, owner)) {
    // Every copy of the array or the table has that same list.
    mayChangeState(pass, 'libraries');
  }
  const foreign: HeapObject[] = [];
  const results = gather(owner, (obj): Value => {
    switch (obj.kind) {
      case 'atom':
        return callAtom(ctx, [obj], name, args);
      case 'library':
        return gather(member(pass, obj.path, name), found =>
          found.kind === 'library'
            ? callLibrary(ctx, found.path, args)
            : pass.interpreter.call(ctx, [found], args)
        );
      case 'namespace':
        return pass.interpreter.call(ctx, attribute(ctx, [obj], name), args);
      case 'container':
      case 'defaults':
        return callContainer(ctx, obj, name, args);
      case 'instance':
      case 'class':
        return callMember(ctx, obj, name, args);
      case 'generator':
      case 'iterator':
        // What `send` hands in comes out of a `yield`.
        pass.grow(
          obj.kind === 'generator' ? obj.frame.slot(SENT) : obj.contents,
          allOf(args)
        );
        return iterate(ctx, [obj]);
      case 'data':
      case 'object':
      case 'module':
      case 'function':
        foreign.push(obj);
        return NOTHING;
      case 'anything':
        return KNOWN.readOnly.has(name) &&
          allOf(args).every(({ kind }) => kind === 'atom') &&
          !args.keywords.has('inplace')
          ? ANYTHING
          : pass.interpreter.call(ctx, ANYTHING, args);
      default:
        return ATOM;
    }
  });
  return union(results, callForeign(ctx, foreign, name, args));
}

/** Whether it can only be something that an array or a table holds. */
function isElement({ pass }: Context, value: Value): boolean {
  const held = reachable(
    pass,
    value.filter(({ kind }) => kind === 'data')
  );
  return (
    held.length > 0 &&
    value.every(obj => obj.kind === 'atom' || held.includes(obj))
  );
}

/** The items of the arguments, and what a function among them makes of those. */
export function drain(
  ctx: Context,
  args: Arguments
): { items: Value; results: Value } {
  const given = allOf(args);
  const sources = unionOf([...args.positional, args.spread]).filter(
    obj => !isCode(obj) || obj.kind === 'library'
  );
  const items = iterate(ctx, sources);
  look(ctx, items);
  const results = ctx.pass.interpreter.call(
    ctx,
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
  ctx: Context,
  self: Value,
  name: string,
  args: Arguments
): Value {
  const { pass } = ctx;
  const given = allOf(args);
  if (given.some(({ kind }) => kind !== 'atom')) {
    look(ctx, given);
    if (name !== 'format') {
      drain(ctx, args);
    }
  }
  const isPathMethod =
    name === 'open' ||
    PATH_WRITERS.has(name) ||
    (name === 'replace' &&
      args.positional.length === 1 &&
      args.spread.length === 0);
  const rules = RULES.get(isPathMethod ? `${PATH}.${name}` : `.${name}`);
  if (rules) {
    return make(ctx, 'object', applyRules(pass, rules, name, self, args));
  }
  if (READS_FILES.test(name)) {
    readFile(pass, textOf(self));
  }
  if (FEEL_THE_FOLDER.has(name)) {
    readState(pass, 'libraries');
  }
  if (IMMUTABLE_RESULTS.has(name)) {
    return ATOM;
  }
  return union(
    ATOM,
    RETURNS_ITERATOR.test(name)
      ? makeIterator(ctx, ATOM)
      : make(ctx, 'container', ATOM)
  );
}

function callContainer(
  ctx: Context,
  container: HeapObject,
  name: string,
  args: Arguments
): Value {
  const { pass } = ctx;
  const [first = NOTHING, ...rest] = args.positional;
  const given = allOf(
    TAKE_KEY.has(name)
      ? { ...args, positional: [keysAmong(first), ...rest] }
      : args
  );
  const items = inside(ctx, container);
  look(ctx, union([container], given));
  if (ADDERS.has(name)) {
    pass.change(container);
    pass.grow(container.contents, given);
    return name === 'setdefault' ? inside(ctx, container) : ATOM;
  }
  if (EXTENDERS.has(name)) {
    const added = drain(ctx, args).items;
    pass.change(container);
    pass.grow(
      container.contents,
      unionOf([
        added,
        pairsIn(ctx, name === 'update' ? added : NOTHING),
        ...args.keywords.values()
      ])
    );
    return ATOM;
  }
  if (REARRANGERS.has(name)) {
    pass.change(container);
    pass.interpreter.call(
      ctx,
      name === 'sort' ? given.filter(isCode) : NOTHING,
      anyOf(items)
    );
    return name === 'popitem'
      ? make(ctx, 'container', items)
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
      return viewOf(ctx, container, name === 'items');
    case 'copy':
      return make(
        ctx,
        container.kind === 'defaults' ? 'defaults' : likeContainer(container),
        items
      );
    case '__iter__':
    case 'elements':
      return makeIterator(ctx, [container]);
    default: {
      const all = union(items, drain(ctx, args).items);
      const pairs =
        name === 'most_common'
          ? make({ ...ctx, site: container }, 'container', all)
          : NOTHING;
      return union(ATOM, make(ctx, 'container', union(all, pairs)));
    }
  }
}

/** A dictionary's view stands for the dictionary, whose later changes it shows. */
function viewOf(ctx: Context, container: HeapObject, ofPairs: boolean): Value {
  const items = inside(ctx, container);
  const needsPairs = ofPairs && items.some(({ kind }) => kind !== 'atom');
  return needsPairs
    ? [container, ...make(ctx, 'container', [container])]
    : [container];
}

/** What a dictionary built from these items holds, if they are pairs. */
export function pairsIn(ctx: Context, items: Value): Value {
  return gather(items, item =>
    item.kind === 'container' ? inside(ctx, item) : NOTHING
  );
}
