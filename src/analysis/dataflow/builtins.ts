import { identifiers } from '../words';
import { call } from './calls';
import { instantiate } from './classes';
import { fillOutputs } from './foreign';
import { drain, pairsIn } from './methods';
import { attribute, compute, inside, isCode, setPart } from './objects';
import { elementsOf, keptInCopy } from './sharing';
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
  isHeap,
  joinTexts,
  NOTHING,
  textOf,
  union,
  unionOf,
  type Value
} from './things';
import { consume, look, mutate } from './uses';
import { store } from './variables';

/** The calls whose behaviour the tables know exactly. */

export function special(
  here: Here,
  path: string,
  args: Arguments
): Value | undefined {
  const { run, frame } = here;
  const [first = args.spread, second, third = NOTHING] = args.positional;
  switch (path) {
    case 'builtins.type':
      return second
        ? make(here, 'object', allOf(args))
        : gather(first, thing =>
            thing.kind === 'instance'
              ? run.get(thing.classes)
              : thing.kind === 'container'
                ? [{ kind: 'library', path: 'builtins.list' }]
                : thing.kind === 'atom'
                  ? ATOM
                  : [thing]
          );
    case 'builtins.getattr': {
      const name = textOf(second);
      if (name !== null) {
        return union(attribute(here, first, name), third);
      }
      // Any method may be the one, and a library's may change a setting.
      first.forEach(thing => thing.kind === 'library' && run.loseTrack());
      return union(make(here, 'object', first), third);
    }
    case 'builtins.vars':
    case 'builtins.locals':
      if (first.length > 0) {
        return first;
      }
      if (frame.kind === 'function') {
        return make(
          here,
          'container',
          gather(frame.names.locals, name => run.get(frame.slot(name)))
        );
      }
      run.loseTrack();
      return ANYTHING;
    case 'builtins.dir':
      run.trace.needsAll ||= first.length === 0;
      return make(here, 'container', ATOM);
    case 'collections.defaultdict':
      return make(
        here,
        'defaults',
        union(
          first.filter(isCode),
          second ? gather(second, thing => inside(here, thing)) : ATOM
        )
      );
    case 'dataclasses.replace':
    case 'copy.replace':
      // It calls the class again, with the old fields and the new.
      return first.every(({ kind }) => kind !== 'instance')
        ? undefined
        : gather(first, thing => {
            const fields = anyOf(
              unionOf([ATOM, inside(here, thing), ...args.keywords.values()])
            );
            return thing.kind === 'instance'
              ? gather(run.get(thing.classes), of =>
                  of.kind === 'class' ? instantiate(here, of, fields) : [of]
                )
              : [thing];
          });
    case 'sympy.var': {
      // It binds the symbols that it makes. `x:3` stands for three names.
      const names = textOf(first);
      if (names === null || names.includes(':')) {
        run.loseTrack();
        return ANYTHING;
      }
      const symbols = make(here, 'data', NOTHING);
      identifiers(names).forEach(name => store(run, run.top, name, symbols));
      return symbols;
    }
    case 'io.BytesIO':
    case 'io.StringIO':
      return make(here, 'object', [
        { kind: 'file', path: 'a buffer', writes: false }
      ]);
    case 'pathlib.Path':
    case 'os.path.join':
      return args.spread.length === 0 ? joinTexts(args.positional, '/') : ATOM;
    default:
      return undefined;
  }
}

/** How many levels of nested lists the call copies into the data that it returns. */
export function dimensionsOf(path: string, args: Arguments): number {
  const holdsObjects = args.keywords
    .get('dtype')
    ?.some(type =>
      /object_?$|^O$/.test(
        type.kind === 'library' ? type.path : (textOf([type]) ?? '')
      )
    );
  return holdsObjects
    ? 1
    : Number(
        table.DIMENSIONS.get(table.prefixIn(table.DIMENSIONS, path) ?? '') ?? 1
      );
}

export function behave(
  here: Here,
  behaviour: table.Behaviour,
  path: string,
  args: Arguments
): Value {
  const { run } = here;
  const given = allOf(args);
  const [first = args.spread] = args.positional;
  switch (behaviour) {
    case 'look':
      look(here, given);
      fillOutputs(here, path, args);
      return ATOM;
    case 'compute':
      return compute(here, given);
    case 'collect': {
      const { items } = drain(here, args);
      const isDict = /[dD]ict$/.test(path);
      return make(
        here,
        'container',
        unionOf([
          ATOM,
          items,
          ...(isDict ? [pairsIn(here, items), ...args.keywords.values()] : [])
        ])
      );
    }
    case 'pick': {
      const { items, results } = drain(here, args);
      if (path.endsWith('next')) {
        mutate(
          here,
          first.filter(({ kind }) => kind === 'data')
        );
      }
      if (/any$|all$|bisect/.test(path)) {
        return ATOM;
      }
      const others =
        args.positional.length > 1 || args.spread.length > 0
          ? unionOf([
              ...args.positional.slice(/m(?:in|ax)$/.test(path) ? 0 : 1),
              args.spread
            ])
          : NOTHING;
      const picked = unionOf([
        items,
        others,
        args.keywords.get('default') ?? args.keywords.get('start') ?? NOTHING
      ]);
      if (path.endsWith('reduce')) {
        // The function is also given the start value and its own results.
        run.grow(here.frame.slot(here.site), union(picked, results));
        run.repeat(() =>
          run.grow(
            here.frame.slot(here.site),
            call(here, first, {
              ...args,
              positional: [],
              spread: run.get(here.frame.slot(here.site))
            })
          )
        );
        return run.get(here.frame.slot(here.site));
      }
      return path.endsWith('sum') ? compute(here, union(picked, ATOM)) : picked;
    }
    case 'lazy':
    case 'zip':
      if (/product|permutations|combinations/.test(path)) {
        drain(here, args);
      }
      return makeIterator(here, given, behaviour === 'zip');
    case 'wrap':
      return make(here, 'object', given);
    case 'identity':
      return path !== 'functools.wraps' && first.some(isHeap)
        ? first
        : [{ kind: 'library', path: 'typing.final' }];
    case 'state':
      return [{ kind: 'library', path }];
    case 'mutate':
      look(here, given);
      if (path.endsWith('methodcaller')) {
        return make(here, 'object', given);
      }
      setPart(
        here,
        first,
        path.endsWith('attr') ? (textOf(args.positional[1]) ?? '') : null,
        unionOf([...args.positional.slice(1), args.spread])
      );
      return union(
        gather(first, thing => inside(here, thing)),
        /\.i[a-z]+$/.test(path) ? first : ATOM
      );
    case 'fresh': {
      consume(
        here,
        given.filter(
          thing => path !== 'copy.deepcopy' || thing.kind === 'generator'
        )
      );
      // A copy of an instance or of an iterator still runs the notebook's code.
      const code =
        path === 'copy.deepcopy'
          ? reachable(run, given).filter(
              thing => !/atom|container|data|elements|borrowed/.test(thing.kind)
            )
          : NOTHING;
      const dimensions = dimensionsOf(path, args);
      return union(
        code.length > 0
          ? given
          : path === 'copy.deepcopy'
            ? make(here, 'object', keptInCopy(run, given))
            : make(
                here,
                'data',
                union(
                  keptInCopy(run, given),
                  elementsOf(here, given, dimensions)
                )
              ),
        fillOutputs(here, path, args)
      );
    }
    case 'reflect':
      run.loseTrack();
      return ANYTHING;
  }
}
