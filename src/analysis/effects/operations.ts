/** What Python's operators, the methods of strings and paths, and library calls make of abstract values. */
import type { Result } from '../libraries';
import {
  ANY_DEPTH,
  ANY_NAME,
  ANY_TEXT,
  basename,
  dirname,
  expandUser,
  globbed,
  HOME,
  isExact,
  join,
  remoteScheme,
  resolve,
  SCRATCH,
  splitExtension
} from './pathText';
import {
  ANY_NUMBER,
  ANYTHING,
  collectionOf,
  combine,
  concatenate,
  isKind,
  itemOf,
  mapTexts,
  mapValues,
  sequence,
  subscript,
  textOf,
  type Value,
  type Values
} from './values';

/** The arguments of a call, each worked out only when it is asked for. */
export interface Arguments {
  /** How many are given by position. */
  readonly count: number;
  readonly isEmpty: boolean;
  get(at: number | string): Values;
  /** The working directory at the call. */
  directory(): Values;
}

function positional(args: Arguments): Values[] {
  return Array.from({ length: args.count }, (_, at) => args.get(at));
}

function joinAll(parts: readonly Values[]): Values {
  return parts.reduce((left, right) => combine(left, right, join));
}

/** A value in a field with a width, a precision or a conversion. */
export function formatted(values: Values): Values {
  return mapValues(values, value =>
    isKind(value, 'number') ? ANY_NAME : ANY_TEXT
  );
}

/** Fills a template. The one group of `fields` matches a whole field. */
function fill(
  template: string,
  fields: RegExp,
  field: (text: string) => Values
): Values {
  return concatenate(
    template.split(fields).map((piece, at) => (at % 2 ? field(piece) : [piece]))
  );
}

function percent(template: string, right: Value): Values {
  let next = 0;
  return fill(template, /(%(?:\(\w+\))?[-+ #\d.]*[a-zA-Z%])/, field => {
    if (field === '%%') {
      return ['%'];
    }
    const [, key, format] = /^%(?:\((\w+)\))?(.*)/.exec(field)!;
    const value = key
      ? subscript([right], [key])
      : isKind(right, 'collection')
        ? itemOf([right], next++)
        : [right];
    if (/[dfegx]$/.test(format)) {
      return mapTexts(value, text =>
        format === 'd' && /^\d+$/.test(text) ? text : ANY_NAME
      );
    }
    return format === 's' ? value : formatted(value);
  });
}

function format(template: string, args: Arguments): Values {
  let next = 0;
  return fill(template, /(\{\{|\}\}|\{[^{}]*\})/, field => {
    if (field === '{{' || field === '}}') {
      return [field[0]];
    }
    const [, key, rest] = /^\{(\w*)(.*)\}/s.exec(field)!;
    const value = args.get(
      key === '' ? next++ : /^\d+$/.test(key) ? Number(key) : key
    );
    return rest ? formatted(value) : value;
  });
}

export function binary(
  operator: string,
  lefts: Values,
  rights: Values
): Values {
  return mapValues(lefts, left =>
    mapValues(rights, right => {
      if (operator === '%' && typeof left === 'string') {
        return percent(left, right);
      }
      if (isKind(left, 'number') || isKind(right, 'number')) {
        return operator === '*' ? ANY_TEXT : ANY_NUMBER;
      }
      if (isKind(left, 'collection') || isKind(right, 'collection')) {
        return operator === '+' ? added(left, right) : ANY_TEXT;
      }
      // Two unknowns may as well be numbers.
      if (left === ANY_TEXT && right === ANY_TEXT) {
        return ANY_TEXT;
      }
      if (operator === '/') {
        return combine([left], [right], join);
      }
      return operator === '+' ? concatenate([[left], [right]]) : ANY_TEXT;
    })
  );
}

/** The first item keeps its place, since it is the program of an argument list. */
function added(left: Value, right: Value): Value {
  const rest = itemOf([left, right]);
  return isKind(left, 'collection') && left.ordered && left.items.length > 0
    ? { ...sequence([left.items[0], rest]), ordered: 'first' }
    : collectionOf(rest);
}

const trimmed = (text: string) => text.replace(/(?<=[^/])\/+$/, '');
const parent = (text: string) => dirname(trimmed(text)) || '.';
const fileName = (text: string) => basename(trimmed(text));

/** The attributes of paths and of open files. */
export const ATTRIBUTES = new Map<string, (owner: Value) => Value>([
  ['parent', owner => parent(textOf(owner))],
  [
    'name',
    owner =>
      typeof owner === 'string' && owner !== SCRATCH && owner !== ANY_TEXT
        ? fileName(owner)
        : textOf(owner)
  ],
  ['stem', owner => splitExtension(fileName(textOf(owner)))[0]],
  ['suffix', owner => splitExtension(fileName(textOf(owner)))[1]],
  ['buffer', owner => (owner === SCRATCH ? owner : ANY_TEXT)]
]);

type Method = (owner: Value, args: Arguments) => Value | Values;

/** For a method that takes one text. */
function withText(each: (owner: string, given: string) => string): Method {
  return (owner, args) => combine([owner], args.get(0), each);
}

const handle: Method = owner => ({ kind: 'handle', text: textOf(owner) });
const absolute: Method = (owner, args) =>
  combine(args.directory(), [owner], resolve);
const listing = (owner: Value, names: Values) =>
  collectionOf(combine([owner], names, join));

function ofDictionary(each: (keys: Values, items: Values) => Values): Method {
  return owner =>
    isKind(owner, 'collection') && owner.keys
      ? collectionOf(each(itemOf([owner]), subscript([owner], ANYTHING)))
      : ANY_TEXT;
}

function stripped(start: boolean): Method {
  return (owner, args) =>
    combine(
      [owner],
      args.count ? args.get(0) : [' \t\n'],
      (text, characters) => {
        let [from, to] = [0, text.length];
        while (to > 0 && characters.includes(text[to - 1])) {
          to--;
        }
        while (start && from < to && characters.includes(text[from])) {
          from++;
        }
        return isExact(characters) ? text.slice(from, to) : ANY_TEXT;
      }
    );
}

/** The methods of strings, paths, dictionaries and connections. */
export const METHODS = new Map(
  Object.entries<Method>({
    format: (owner, args) => format(textOf(owner), args),
    lower: owner => textOf(owner).toLowerCase(),
    upper: owner => textOf(owner).toUpperCase(),
    strip: stripped(true),
    rstrip: stripped(false),
    encode: textOf,
    replace: (owner, args) =>
      args.count === 2
        ? mapTexts(args.get(0), old =>
            combine([owner], args.get(1), (text, fresh) =>
              isExact(old) ? text.split(old).join(fresh) : ANY_TEXT
            )
          )
        : ANY_TEXT,
    join: (owner, args) =>
      mapValues(
        args.count === 1 && typeof owner === 'string' ? args.get(0) : ANYTHING,
        list =>
          isKind(list, 'collection') && list.ordered === true
            ? concatenate(
                list.items.flatMap((item, at) =>
                  at ? [[owner], item] : [item]
                )
              )
            : ANY_TEXT
      ),
    as_posix: textOf,
    expanduser: owner => expandUser(textOf(owner)),
    resolve: absolute,
    absolute,
    joinpath: (owner, args) => joinAll([[owner], ...positional(args)]),
    with_name: withText((path, name) => join(parent(path), name)),
    with_stem: withText((path, stem) =>
      join(parent(path), stem + splitExtension(path)[1])
    ),
    with_suffix: withText(
      (path, suffix) => splitExtension(trimmed(path))[0] + suffix
    ),
    iterdir: owner => listing(owner, [ANY_NAME]),
    glob: (owner, args) => listing(owner, mapTexts(args.get(0), globbed)),
    rglob: (owner, args) =>
      listing(
        owner,
        mapTexts(args.get(0), text => `${ANY_DEPTH}/${globbed(text)}`)
      ),
    keys: ofDictionary(keys => keys),
    values: ofDictionary((_, items) => items),
    items: ofDictionary((keys, items) => [sequence([keys, items])]),
    open: handle,
    connect: handle,
    cursor: handle,
    sql: handle,
    begin: handle
  })
);

function urlJoin(base: string, path: string): string {
  if (remoteScheme(path)) {
    return path;
  }
  const origin = /^[^/]*\/\/[^/?#]*/.exec(base)?.[0];
  return origin && !path.startsWith('//') ? `${origin}/${ANY_TEXT}` : ANY_TEXT;
}

/** What a library's call or attribute gives. */
export function libraryResult(result: Result, args: Arguments): Values {
  const first = (each: (text: string) => Value) => mapTexts(args.get(0), each);
  switch (result) {
    case 'scratch':
      return [SCRATCH];
    case 'database':
      return args.isEmpty ? [SCRATCH] : libraryResult('handle', args);
    case 'handle':
      return first(text => ({ kind: 'handle', text }));
    case 'text':
      return first(text => text);
    case 'join':
      return args.count ? joinAll(positional(args)) : ['.'];
    case 'absolute':
      return combine(args.directory(), args.get(0), resolve);
    case 'expanduser':
      return first(expandUser);
    case 'home':
      return [HOME];
    case 'cwd':
      return args.directory();
    case 'separator':
      return ['/'];
    case 'dirname':
      return first(dirname);
    case 'basename':
      return first(basename);
    case 'splitext':
      return first(text => sequence(splitExtension(text).map(part => [part])));
    case 'urljoin':
      return combine(args.get(0), args.get(1), urlJoin);
    case 'glob':
      return [collectionOf(first(globbed))];
    case 'names':
      return [collectionOf([ANY_NAME])];
    case 'numbers':
      return [collectionOf([ANY_NUMBER])];
    case 'items':
      return [collectionOf(itemOf(args.get(0)))];
    case 'enumerate':
      return [collectionOf([sequence([[ANY_NUMBER], itemOf(args.get(0))])])];
    case 'zip':
      return [
        collectionOf([sequence(positional(args).map(one => itemOf(one)))])
      ];
  }
}
