/** Follows statements through all their branches. */
import {
  type Block,
  type Branch,
  type Expr,
  lastName,
  type Statement
} from '../../syntax/ast';
import { callSpecial, hasForeignBase } from '../objects/classes';
import { compute, inside, setPart } from '../objects/operations';
import { iterate, look } from '../objects/uses';
import { followLoop } from '../state/loops';
import type { Context, Pass } from '../state/pass';
import {
  ATOM,
  type Frame,
  gather,
  isHeapObject,
  NOTHING,
  positional,
  RESULT,
  type Slot,
  union,
  unionOf,
  type Value
} from '../state/values';
import { load, store } from '../state/variables';
import { call } from './calls';
import { definition } from './definitions';
import { assign, evaluate, inspect } from './expressions';
import { importModule } from './imports';

export function execute(pass: Pass, frame: Frame, block: Block): void {
  pass.enter();
  block.forEach(statement => step({ pass, frame, site: statement }, statement));
  pass.leave();
}

function step(ctx: Context, statement: Statement): void {
  const { pass, frame } = ctx;
  const of = (expr: Expr) => evaluate(pass, frame, expr);
  switch (statement.kind) {
    case 'expression':
      // In a cell it may be displayed.
      (frame.kind === 'cell' ? inspect : evaluate)(
        pass,
        frame,
        statement.value
      );
      return;
    case 'assign':
      return assignAll(ctx, statement.targets, statement.value);
    case 'update':
      return update(ctx, statement.target, statement.value);
    case 'delete':
      return statement.targets.forEach(target => remove(ctx, target));
    case 'return':
      return pass.grow(
        frame.slot(RESULT),
        statement.value ? of(statement.value) : ATOM
      );
    case 'jump': {
      const raised = gather(statement.values, value =>
        inspect(pass, frame, value)
      );
      const made = call(
        ctx,
        raised.filter(({ kind }) => kind === 'class'),
        positional()
      );
      look(ctx, made);
      return pass.grow(pass.thrown, union(raised, made).filter(isHeapObject));
    }
    case 'import':
      return importModule(pass, frame, statement);
    case 'function':
    case 'class':
      return definition(ctx, statement);
    case 'branch':
      return branch(ctx, statement.branches);
    case 'loop': {
      const { target, source, body, otherwise } = statement;
      const sequence = inspect(pass, frame, source);
      const repeat = () =>
        pass.repeat(() => {
          if (target) {
            assign(pass, frame, target, iterate(ctx, sequence));
          } else {
            inspect(pass, frame, source);
          }
          execute(pass, frame, body);
        });
      pass.guards.push({ branches: [{ tests: [source], body }], index: 0 });
      pass.assume(
        frame,
        frame === pass.top ? followLoop(pass, statement, repeat) : repeat()
      );
      pass.guards.pop();
      pass.maybe(() => execute(pass, frame, otherwise));
      return;
    }
    case 'with': {
      const managers = statement.items.map(item => {
        const manager = of(item.kind === 'binding' ? item.value : item);
        const entered = manage({ pass, frame, site: item }, manager);
        if (item.kind === 'binding') {
          assign(pass, frame, item.target, entered);
        }
        return manager;
      });
      const follow = () => execute(pass, frame, statement.body);
      if (statement.items.every(opensFile)) {
        follow();
      } else {
        // Another context manager may swallow an error half-way.
        pass.assume(frame, pass.maybe(follow));
      }
      manage(ctx, unionOf(managers));
      return;
    }
    case 'try': {
      const whole = pass.maybe(() => execute(pass, frame, statement.body));
      const handled = statement.handlers.map(({ tests: [test], body }) =>
        pass.maybe(() => {
          of(test.kind === 'binding' ? test.value : test);
          if (test.kind === 'binding') {
            assign(pass, frame, test.target, union(ATOM, pass.thrown.value));
          }
          execute(pass, frame, body);
        })
      );
      // The `finally` block also runs when none of them came to its end.
      execute(pass, frame, statement.cleanup);
      return ensureShared(pass, [whole, ...handled]);
    }
    case 'global':
    case 'nonlocal':
      return;
  }
}

function assignAll(
  { pass, frame }: Context,
  targets: readonly Expr[],
  expr: Expr
): void {
  const pairs = pairsOf(targets, expr);
  if (pairs) {
    const values = pairs.map(([, value]) => evaluate(pass, frame, value));
    pairs.forEach(([target], index) =>
      assign(pass, frame, target, values[index])
    );
  } else {
    const value = evaluate(pass, frame, expr);
    targets.forEach(target => {
      const name = target.kind === 'name' && frame === pass.top && target.id;
      const isFirst = name && !pass.definitions.has(name);
      assign(pass, frame, target, value);
      if (isFirst && !pass.guards.length) {
        pass.definitions.set(name, expr);
      }
    });
  }
}

/** For `a, b = x, y`, each target with its own value. */
export function pairsOf(
  targets: readonly Expr[],
  value: Expr
): [Expr, Expr][] | null {
  const [target] = targets;
  const isPlain = (expr: Expr): expr is Expr & { kind: 'collection' } =>
    expr.kind === 'collection' &&
    (expr.type === 'tuple' || expr.type === 'list') &&
    expr.items.every(({ kind }) => kind !== 'starred');
  return targets.length === 1 &&
    isPlain(target) &&
    isPlain(value) &&
    target.items.length === value.items.length
    ? target.items.map((item, index) => [item, value.items[index]])
    : null;
}

/** `+=` changes a mutable value in place, and rebinds any other. */
function update(ctx: Context, target: Expr, expr: Expr): void {
  const { pass, frame } = ctx;
  const old = evaluate(pass, frame, target);
  const operand = evaluate(pass, frame, expr);
  const result = gather(old, (obj): Value => {
    if (obj.kind === 'instance') {
      const special = callSpecial(
        ctx,
        obj,
        /^__i(?!nit|ter|nt_|ndex|nvert)\w+__$/,
        operand
      );
      if (hasForeignBase(pass, obj)) {
        setPart(ctx, [obj], null, iterate(ctx, operand));
      }
      return unionOf([[obj], special, compute(ctx, union([obj], operand))]);
    }
    if (obj.kind === 'atom') {
      return compute(ctx, union(ATOM, operand));
    }
    const isCollection = obj.kind === 'container' || obj.kind === 'defaults';
    const isConstant =
      obj.kind === 'library' && /^(?:math|numpy|string)\./.test(obj.path);
    if (!isConstant) {
      const added = isCollection
        ? iterate(ctx, operand)
        : operand.filter(({ kind }) => kind !== 'data');
      setPart(ctx, [obj], null, added);
    }
    return isConstant ? compute(ctx, union([obj], operand)) : [obj];
  });
  assign(pass, frame, target, result);
}

function remove(ctx: Context, target: Expr): void {
  const { pass, frame } = ctx;
  if (target.kind === 'collection') {
    target.items.forEach(item => remove(ctx, item));
  } else if (target.kind === 'name') {
    const value = load(pass, frame, target.id);
    value.forEach(
      obj =>
        obj.kind === 'instance' && callSpecial(ctx, obj, /^__del__$/, NOTHING)
    );
    store(pass, frame, target.id, NOTHING);
    if (!frame.module) {
      pass.trace.deleted.set(
        target.id,
        pass.body.includes(ctx.site as Statement)
      );
    }
  } else {
    assign(pass, frame, target, NOTHING);
  }
}

function branch({ pass, frame }: Context, branches: readonly Branch[]): void {
  const outcomes = branches.map(({ tests, body }, index) => {
    const test = () => tests.forEach(one => inspect(pass, frame, one));
    // The first test of an `if` always runs; the pattern of a `case` may not match.
    const always =
      index === 0 &&
      tests.every(one => one.kind !== 'binding' || one.target.kind === 'name');
    if (always) {
      test();
    }
    return pass.maybe(() => {
      if (!always) {
        test();
      }
      pass.guards.push({ branches, index });
      execute(pass, frame, body);
      pass.guards.pop();
    });
  });
  if (branches[branches.length - 1].tests.length === 0) {
    ensureShared(pass, outcomes);
  }
}

/** One of the ways is taken, so what all of them assign is assigned. */
function ensureShared(pass: Pass, ways: readonly (string | Slot)[][]): void {
  const [first, ...rest] = ways.map(assigned => new Set(assigned));
  first.forEach(
    variable =>
      rest.every(assigned => assigned.has(variable)) && pass.ensure(variable)
  );
}

function opensFile(item: Expr): boolean {
  const manager = item.kind === 'binding' ? item.value : item;
  return manager.kind === 'call' && lastName(manager.callee) === 'open';
}

/** Enters or leaves context managers. */
function manage(ctx: Context, managers: Value): Value {
  return gather(managers, obj => {
    if (obj.kind === 'instance' && !hasForeignBase(ctx.pass, obj)) {
      return callSpecial(ctx, obj, /^__a?(?:enter|exit)__$/, ATOM);
    }
    setPart(ctx, isHeapObject(obj) ? [obj] : NOTHING, null, NOTHING);
    return union(inside(ctx, obj), iterate(ctx, [obj]));
  });
}
