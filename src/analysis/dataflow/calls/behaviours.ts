/** The calls whose behaviour is known exactly, such as `len`, `zip` and `heappush`. */
import { type Behaviour, COPIES, prefixIn } from '../../libraries';
import { READS_TABLE } from '../../libraries/tables';
import { identifiers } from '../../util/words';
import { instantiate } from '../objects/classes';
import {
  attribute,
  compute,
  inside,
  isCode,
  setPart
} from '../objects/operations';
import { consume, look, mutate } from '../objects/uses';
import { type Context, make, makeIterator, type Pass } from '../state/pass';
import { reachable } from '../state/reach';
import { elementsOf, keptInCopy, unpacked } from '../state/sharing';
import {
  allOf,
  anyOf,
  ANYTHING,
  type Arguments,
  ATOM,
  gather,
  isHeapObject,
  isTable,
  joinTexts,
  NOTHING,
  textOf,
  union,
  unionOf,
  type Value
} from '../state/values';
import { store } from '../state/variables';
import { fillOutputs } from './foreign';
import { drain, pairsIn } from './methods';

export function special(
  ctx: Context,
  path: string,
  args: Arguments
): Value | undefined {
  const { pass, frame } = ctx;
  const [first = args.spread, second, third = NOTHING] = args.positional;
  switch (path) {
    case 'builtins.type':
      return second
        ? make(ctx, 'object', allOf(args))
        : gather(first, obj =>
            obj.kind === 'instance'
              ? pass.get(obj.classes)
              : obj.kind === 'container'
                ? [{ kind: 'library', path: 'builtins.list' }]
                : obj.kind === 'atom'
                  ? ATOM
                  : [obj]
          );
    case 'builtins.getattr': {
      const name = textOf(second);
      if (name !== null) {
        return union(attribute(ctx, first, name), third);
      }
      // Any method may be the one, and a library's may change a setting.
      first.forEach(obj => obj.kind === 'library' && pass.loseTrack());
      return unionOf([
        gather(first, obj =>
          obj.kind === 'namespace'
            ? inside(ctx, obj)
            : make(ctx, 'object', [obj])
        ),
        third
      ]);
    }
    case 'builtins.vars':
    case 'builtins.locals':
      if (first.length > 0) {
        return gather(first, obj =>
          obj.kind === 'namespace' ? attribute(ctx, [obj], '__dict__') : [obj]
        );
      }
      if (frame.kind === 'function') {
        return make(
          ctx,
          'container',
          gather(frame.names.locals, name => pass.get(frame.slot(name)))
        );
      }
      pass.loseTrack();
      return ANYTHING;
    case 'builtins.dir':
      pass.trace.needsAll ||= first.length === 0;
      return make(ctx, 'container', ATOM);
    case 'collections.defaultdict':
      return make(
        ctx,
        'defaults',
        union(
          first.filter(isCode),
          second ? gather(second, obj => inside(ctx, obj)) : ATOM
        )
      );
    case 'dataclasses.replace':
    case 'copy.replace':
      // It calls the class again, with the old fields and the new.
      return first.every(({ kind }) => kind !== 'instance')
        ? undefined
        : gather(first, obj => {
            const fields = anyOf(
              unionOf([ATOM, inside(ctx, obj), ...args.keywords.values()])
            );
            return obj.kind === 'instance'
              ? gather(pass.get(obj.classes), of =>
                  of.kind === 'class' ? instantiate(ctx, of, fields) : [of]
                )
              : [obj];
          });
    case 'sympy.var': {
      // It binds the symbols that it makes. `x:3` stands for three names.
      const names = textOf(first);
      if (names === null || names.includes(':')) {
        pass.loseTrack();
        return ANYTHING;
      }
      const symbols = make(ctx, 'data', NOTHING);
      identifiers(names).forEach(name => store(pass, pass.top, name, symbols));
      return symbols;
    }
    case 'io.BytesIO':
    case 'io.StringIO':
      return make(ctx, 'object', [
        { kind: 'file', path: 'a buffer', writes: false }
      ]);
    case 'pathlib.Path':
    case 'os.path.join':
      return args.spread.length === 0 ? joinTexts(args.positional, '/') : ATOM;
    default:
      return undefined;
  }
}

/** A DataFrame with no rows does not count as a table: its first column decides its index. */
export function dataKind(
  pass: Pass,
  path: string,
  args: Arguments
): 'table' | 'data' {
  const [given = args.keywords.get('data') ?? NOTHING] = args.positional;
  const hasRows = () =>
    given.some(isHeapObject) &&
    reachable(pass, given).every(
      obj => obj.kind !== 'container' || pass.get(obj.contents).length > 0
    );
  const givesTable =
    path === 'pandas.DataFrame'
      ? hasRows()
      : path === 'pandas.concat'
        ? hasRows() && unpacked(pass, given).every(isTable)
        : READS_TABLE.has(path);
  return givesTable ? 'table' : 'data';
}

/** What the data that the call returns holds of the value without copying it. */
export function elementsKept(
  ctx: Context,
  path: string,
  args: Arguments,
  value: Value
): Value {
  const holdsObjects = args.keywords
    .get('dtype')
    ?.some(type =>
      /object_?$|^O$/.test(
        type.kind === 'library' ? type.path : (textOf([type]) ?? '')
      )
    );
  const copying = COPIES.get(prefixIn(COPIES, path) ?? '');
  const dimensions = holdsObjects ? 1 : (copying?.dimensions ?? 1);
  return elementsOf(ctx, value, dimensions, copying?.keepsDictionaries);
}

export function behave(
  ctx: Context,
  behaviour: Behaviour,
  path: string,
  args: Arguments
): Value {
  const { pass } = ctx;
  const given = allOf(args);
  const [first = args.spread] = args.positional;
  switch (behaviour) {
    case 'look':
      look(ctx, given);
      fillOutputs(ctx, path, args);
      return ATOM;
    case 'compute':
      return compute(ctx, given);
    case 'collect': {
      const { items } = drain(ctx, args);
      const isDict = /[dD]ict$/.test(path);
      return make(
        ctx,
        isDict || /\.(?:set|Counter)$/.test(path) ? 'non-list' : 'container',
        unionOf([
          ATOM,
          items,
          ...(isDict ? [pairsIn(ctx, items), ...args.keywords.values()] : [])
        ])
      );
    }
    case 'pick': {
      const { items, results } = drain(ctx, args);
      if (path.endsWith('next')) {
        mutate(
          ctx,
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
        pass.grow(ctx.frame.slot(ctx.site), union(picked, results));
        pass.repeat(() =>
          pass.grow(
            ctx.frame.slot(ctx.site),
            pass.interpreter.call(ctx, first, {
              ...args,
              positional: [],
              spread: pass.get(ctx.frame.slot(ctx.site))
            })
          )
        );
        return pass.get(ctx.frame.slot(ctx.site));
      }
      return path.endsWith('sum') ? compute(ctx, union(picked, ATOM)) : picked;
    }
    case 'lazy':
    case 'zip':
      if (/product|permutations|combinations/.test(path)) {
        drain(ctx, args);
      }
      return makeIterator(ctx, given, behaviour === 'zip');
    case 'wrap':
      return make(ctx, 'object', given);
    case 'identity':
      return path !== 'functools.wraps' && first.some(isHeapObject)
        ? first
        : [{ kind: 'library', path: 'typing.final' }];
    case 'state':
      return [{ kind: 'library', path }];
    case 'mutate':
      look(ctx, given);
      if (path.endsWith('methodcaller')) {
        return make(ctx, 'object', given);
      }
      setPart(
        ctx,
        first,
        path.endsWith('attr') ? (textOf(args.positional[1]) ?? '') : null,
        unionOf([...args.positional.slice(1), args.spread])
      );
      return union(
        gather(first, obj => inside(ctx, obj)),
        /\.i[a-z]+$/.test(path) ? first : ATOM
      );
    case 'fresh': {
      consume(
        ctx,
        given.filter(
          obj => path !== 'copy.deepcopy' || obj.kind === 'generator'
        )
      );
      // A copy of an instance or of an iterator still runs the notebook's code.
      const code =
        path === 'copy.deepcopy'
          ? reachable(pass, given).filter(
              obj => !/atom|container|data|elements|borrowed/.test(obj.kind)
            )
          : NOTHING;
      return union(
        code.length > 0
          ? given
          : path === 'copy.deepcopy'
            ? make(ctx, 'object', keptInCopy(pass, given))
            : make(
                ctx,
                dataKind(pass, path, args),
                union(
                  keptInCopy(pass, given),
                  elementsKept(ctx, path, args, given)
                )
              ),
        fillOutputs(ctx, path, args)
      );
    }
    case 'reflect':
      pass.loseTrack();
      return ANYTHING;
  }
}
