import { callSpecial, hasForeignBase, instantiate } from './classes';
import { comprehend } from './expressions';
import { callForeign } from './foreign';
import { callLibrary } from './library';
import { callAtom, callMethod } from './methods';
import { depend } from './reach';
import { type Here, make, type Run } from './run';
import { scopeOf } from './scopes';
import { execute } from './statements';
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
  type Suspended,
  union,
  unionOf,
  type Value
} from './things';

/** The key of the slot for what a frame returns or yields. */
export const RESULT = ' result';

export function call(here: Here, callee: Value, args: Arguments): Value {
  const { run } = here;
  run.enter();
  const results = gather(callee, thing => {
    switch (thing.kind) {
      case 'function':
        return callFunction(run, thing, args);
      case 'class':
        return instantiate(here, thing, args);
      case 'library':
        return callLibrary(here, thing.path, args);
      case 'bound':
        return callMethod(here, run.current([thing.owner]), thing.name, args);
      case 'instance':
        return union(
          callSpecial(here, thing, /^__call__$/, allOf(args)),
          hasForeignBase(run, thing)
            ? callForeign(here, [thing], '', args)
            : NOTHING
        );
      case 'atom':
        return callAtom(here, [thing], '', args);

      case 'anything':
        run.loseTrack();
        return ANYTHING;
      default:
        return NOTHING;
    }
  });
  const all = union(
    results,
    callForeign(here, callee.filter(isForeign), '', args)
  );
  run.leave();
  run.weigh(all);
  return all;
}

/** Follows the function's body with these arguments: its free names are read now. */
export function callFunction(
  run: Run,
  closure: Closure,
  args: Arguments
): Value {
  const { code } = closure;
  const scope = scopeOf(code.body, code.parameters);
  const frame = run.top.at(
    closure,
    'frame',
    () => new Frame('function', run.era, closure.frame, scope)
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
        { run, frame, site: parameter },
        'container',
        union(extra, ATOM)
      );
      index = args.positional.length;
    } else {
      const given = args.positional[index++] ?? args.keywords.get(name);
      const byDefault = () =>
        depend(run, run.get(closure.frame.slot(parameter)), closure.name);
      value = given ?? union(args.spread, fallback ? byDefault() : NOTHING);
    }
    run.grow(frame.slot(name), value);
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
  run.activate(frame, () => execute(run, frame, code.body));
  return union(frame.slot(RESULT).value, ATOM);
}

/** Follows a generator's code, and returns what it yields. */
export function resume(run: Run, generator: Suspended): Value {
  const { code, frame } = generator;
  run.activate(frame, () =>
    run.repeat(() =>
      code.kind === 'lambda'
        ? execute(run, frame, code.body)
        : comprehend(run, frame, code)
    )
  );
  return union(depend(run, run.get(frame.slot(RESULT)), 'a generator'), ATOM);
}
