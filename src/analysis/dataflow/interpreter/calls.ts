/** Calls any callable, and follows the notebook’s own functions and generators. */
import { callForeign } from '../calls/foreign';
import { callLibrary } from '../calls/functions';
import { callAtom, callMethod } from '../calls/methods';
import { callSpecial, hasForeignBase, instantiate } from '../objects/classes';
import { type Context, make, type Pass } from '../state/pass';
import { depend } from '../state/reach';
import { scopeOf } from '../state/scopes';
import {
  allOf,
  ANYTHING,
  type Arguments,
  ATOM,
  type Closure,
  Frame,
  gather,
  isForeign,
  NOTHING,
  RESULT,
  type Suspended,
  union,
  unionOf,
  type Value
} from '../state/values';
import { comprehend } from './expressions';
import { execute } from './statements';

export function call(ctx: Context, callee: Value, args: Arguments): Value {
  const { pass } = ctx;
  pass.enter();
  const results = gather(callee, obj => {
    switch (obj.kind) {
      case 'function':
        return callFunction(pass, obj, args);
      case 'class':
        return instantiate(ctx, obj, args);
      case 'library':
        return callLibrary(ctx, obj.path, args);
      case 'bound':
        return callMethod(ctx, pass.current([obj.owner]), obj.name, args);
      case 'instance':
        return union(
          callSpecial(ctx, obj, /^__call__$/, allOf(args)),
          hasForeignBase(pass, obj)
            ? callForeign(ctx, [obj], '', args)
            : NOTHING
        );
      case 'atom':
        return callAtom(ctx, [obj], '', args);

      case 'anything':
        pass.loseTrack();
        return ANYTHING;
      default:
        return NOTHING;
    }
  });
  const all = union(
    results,
    callForeign(ctx, callee.filter(isForeign), '', args)
  );
  pass.leave();
  pass.weigh(all);
  return all;
}

/** Follows the function's body with these arguments: its free names are read now. */
export function callFunction(
  pass: Pass,
  closure: Closure,
  args: Arguments
): Value {
  const { code } = closure;
  const scope = scopeOf(code.body, code.parameters);
  const frame = pass.top.at(
    closure,
    'frame',
    () => new Frame('function', pass.passId, closure.frame, scope)
  );
  let index = 0;
  for (const parameter of code.parameters) {
    const { name, rest, fallback } = parameter;
    let value: Value;
    if (rest) {
      const extra = unionOf([
        ...args.positional.slice(index),
        ...args.keywords.values(),
        args.spread
      ]);
      value = make(
        { pass, frame, site: parameter },
        'non-list',
        union(extra, ATOM)
      );
      index = args.positional.length;
    } else {
      const given = args.positional[index++] ?? args.keywords.get(name);
      const byDefault = () =>
        depend(pass, pass.get(closure.frame.slot(parameter)), closure.name);
      value = given ?? union(args.spread, fallback ? byDefault() : NOTHING);
    }
    pass.grow(frame.slot(name), value);
  }
  if (scope.yields || closure.async) {
    return [
      frame.at(code, 'generator', base => ({
        kind: 'generator' as const,
        code,
        frame,
        ...base
      }))
    ];
  }
  pass.activate(frame, () => execute(pass, frame, code.body));
  return union(frame.slot(RESULT).value, ATOM);
}

/** Follows a generator's code, and returns what it yields. */
export function resume(pass: Pass, generator: Suspended): Value {
  const { code, frame } = generator;
  pass.activate(frame, () =>
    pass.repeat(() =>
      code.kind === 'lambda'
        ? execute(pass, frame, code.body)
        : comprehend(pass, frame, code)
    )
  );
  return union(depend(pass, pass.get(frame.slot(RESULT)), 'a generator'), ATOM);
}
