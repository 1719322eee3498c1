/** Calls any callable, and follows the notebook’s own functions and generators. */
import type { Parameter } from '../../syntax/ast';
import { callForeign } from '../calls/foreign';
import { callLibrary } from '../calls/functions';
import { callAtom, callMethod } from '../calls/methods';
import { callSpecial, hasForeignBase, instantiate } from '../objects/classes';
import { noteModuleCall } from '../state/options';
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
import { comprehend, evaluate } from './expressions';
import { execute } from './statements';

export function call(ctx: Context, callee: Value, args: Arguments): Value {
  const { pass } = ctx;
  pass.enter();
  const results = gather(callee, obj => {
    switch (obj.kind) {
      case 'function':
        return callPlainly(ctx, obj, args);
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

function callPlainly(ctx: Context, closure: Closure, args: Arguments): Value {
  const result = callFunction(ctx.pass, closure, args);
  const state = closure.frame.module?.state;
  if (state && !ctx.frame.module && ctx.pass.trace.writes.has(state)) {
    noteModuleCall(ctx, [state]);
  }
  return result;
}

/** A module's function gets new code in place, so it is that of the version with which the cell runs. */
function presentCode(
  pass: Pass,
  closure: Closure
): Pick<Closure, 'code' | 'async'> {
  const { module } = closure.frame;
  if (!module) {
    return closure;
  }
  pass.useModule(module.name, closure.member);
  return pass.moduleCode(module.name)?.counterpart(closure.code) ?? closure;
}

function defaultOf(pass: Pass, closure: Closure, parameter: Parameter): Value {
  const { frame, code, name } = closure;
  const own = code.parameters.find(one => one.name === parameter.name);
  const value = depend(pass, own ? pass.get(frame.slot(own)) : NOTHING, name);
  // Code that was put in place after the import has defaults of its own.
  return frame.module && (own !== parameter || value.length === 0)
    ? union(value, evaluate(pass, frame, parameter.fallback!))
    : value;
}

/** Follows the function's body with these arguments: its free names are read now. */
export function callFunction(
  pass: Pass,
  closure: Closure,
  args: Arguments
): Value {
  const { code, async } = presentCode(pass, closure);
  const scope = scopeOf(code.body, code.parameters);
  const frame = pass.top.at(
    closure,
    'frame',
    () =>
      new Frame('function', pass.passId, closure.frame, scope, closure.member)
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
      value =
        given ??
        union(
          args.spread,
          fallback ? defaultOf(pass, closure, parameter) : NOTHING
        );
    }
    pass.grow(frame.slot(name), value);
  }
  if (scope.yields || async) {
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
  if (frame.module) {
    pass.useModule(frame.module.name, frame.member);
  }
  pass.activate(frame, () =>
    pass.repeat(() =>
      code.kind === 'lambda'
        ? execute(pass, frame, code.body)
        : comprehend(pass, frame, code)
    )
  );
  return union(depend(pass, pass.get(frame.slot(RESULT)), 'a generator'), ATOM);
}
