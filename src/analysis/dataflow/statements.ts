import type { Block, Branch, Expr, Statement } from '../syntax/ast';
import { call, RESULT } from './calls';
import { callSpecial, hasForeignBase } from './classes';
import { definition } from './definitions';
import { assign, evaluate, inspect } from './expressions';
import { compute, inside, setPart } from './objects';
import type { Here, Run } from './run';
import {
  ATOM,
  Frame,
  gather,
  isHeap,
  NOTHING,
  positional,
  union,
  unionOf,
  type Value
} from './things';
import { iterate, look } from './uses';
import { importModule, load, store } from './variables';

export function execute(run: Run, frame: Frame, block: Block): void {
  run.enter();
  block.forEach(statement => step({ run, frame, site: statement }, statement));
  run.leave();
}

function step(here: Here, statement: Statement): void {
  const { run, frame } = here;
  const of = (expr: Expr) => evaluate(run, frame, expr);
  switch (statement.kind) {
    case 'expression':
      // In a cell it may be displayed.
      (frame.kind === 'cell' ? inspect : evaluate)(run, frame, statement.value);
      return;
    case 'assign':
      return assignAll(here, statement.targets, statement.value);
    case 'update':
      return update(here, statement.target, statement.value);
    case 'delete':
      return statement.targets.forEach(target => remove(here, target));
    case 'return':
      return run.grow(
        frame.slot(RESULT),
        statement.value ? of(statement.value) : ATOM
      );
    case 'jump': {
      const raised = gather(statement.values, value =>
        inspect(run, frame, value)
      );
      const made = call(
        here,
        raised.filter(({ kind }) => kind === 'class'),
        positional()
      );
      look(here, made);
      return run.grow(run.thrown, union(raised, made).filter(isHeap));
    }
    case 'import':
      return importModule(run, frame, statement);
    case 'function':
    case 'class':
      return definition(here, statement);
    case 'branch':
      return branch(here, statement.branches);
    case 'loop': {
      const { target, source, body, otherwise } = statement;
      const sequence = inspect(run, frame, source);
      run.repeat(() => {
        if (target) {
          assign(run, frame, target, iterate(here, sequence));
        } else {
          inspect(run, frame, source);
        }
        execute(run, frame, body);
      });
      run.maybe(() => execute(run, frame, otherwise));
      return;
    }
    case 'with': {
      const managers = statement.items.map(item => {
        const manager = of(item.kind === 'binding' ? item.value : item);
        const entered = manage({ run, frame, site: item }, manager);
        if (item.kind === 'binding') {
          assign(run, frame, item.target, entered);
        }
        return manager;
      });
      // A context manager may swallow an error half-way.
      run.maybe(() => execute(run, frame, statement.body));
      manage(here, unionOf(managers));
      return;
    }
    case 'try':
      run.maybe(() => execute(run, frame, statement.body));
      for (const {
        tests: [test],
        body
      } of statement.handlers) {
        run.maybe(() => {
          of(test.kind === 'binding' ? test.value : test);
          if (test.kind === 'binding') {
            assign(run, frame, test.target, union(ATOM, run.thrown.value));
          }
          execute(run, frame, body);
        });
      }
      return execute(run, frame, statement.cleanup);
    case 'global':
    case 'nonlocal':
      return;
  }
}

function assignAll(
  { run, frame }: Here,
  targets: readonly Expr[],
  expr: Expr
): void {
  const pairs = pairsOf(targets, expr);
  if (pairs) {
    const values = pairs.map(([, value]) => evaluate(run, frame, value));
    pairs.forEach(([target], index) =>
      assign(run, frame, target, values[index])
    );
  } else {
    const value = evaluate(run, frame, expr);
    targets.forEach(target => assign(run, frame, target, value));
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
function update(here: Here, target: Expr, expr: Expr): void {
  const { run, frame } = here;
  const old = evaluate(run, frame, target);
  const operand = evaluate(run, frame, expr);
  const result = gather(old, (thing): Value => {
    if (thing.kind === 'instance') {
      const special = callSpecial(
        here,
        thing,
        /^__i(?!nit|ter|nt_|ndex|nvert)\w+__$/,
        operand
      );
      if (hasForeignBase(run, thing)) {
        setPart(here, [thing], null, iterate(here, operand));
      }
      return unionOf([
        [thing],
        special,
        compute(here, union([thing], operand))
      ]);
    }
    if (thing.kind === 'atom') {
      return compute(here, union(ATOM, operand));
    }
    const isCollection =
      thing.kind === 'container' || thing.kind === 'defaults';
    const isConstant =
      thing.kind === 'library' && /^(?:math|numpy|string)\./.test(thing.path);
    if (!isConstant) {
      const added = isCollection
        ? iterate(here, operand)
        : operand.filter(({ kind }) => kind !== 'data');
      setPart(here, [thing], null, added);
    }
    return isConstant ? compute(here, union([thing], operand)) : [thing];
  });
  assign(run, frame, target, result);
}

function remove(here: Here, target: Expr): void {
  const { run, frame } = here;
  if (target.kind === 'collection') {
    target.items.forEach(item => remove(here, item));
  } else if (target.kind === 'name') {
    const value = load(run, frame, target.id);
    value.forEach(
      thing =>
        thing.kind === 'instance' &&
        callSpecial(here, thing, /^__del__$/, NOTHING)
    );
    store(run, frame, target.id, NOTHING);
  } else {
    assign(run, frame, target, NOTHING);
  }
}

function branch({ run, frame }: Here, branches: readonly Branch[]): void {
  const outcomes = branches.map(({ tests, body }, index) => {
    const test = () => tests.forEach(one => inspect(run, frame, one));
    // The first test of an `if` always runs; the pattern of a `case` may not match.
    const always =
      index === 0 &&
      tests.every(one => one.kind !== 'binding' || one.target.kind === 'name');
    if (always) {
      test();
    }
    return run.maybe(() => {
      if (!always) {
        test();
      }
      execute(run, frame, body);
    });
  });
  if (branches[branches.length - 1].tests.length === 0) {
    const [first, ...rest] = outcomes.map(outcome => new Set(outcome));
    first.forEach(
      variable =>
        rest.every(outcome => outcome.has(variable)) && run.ensure(variable)
    );
  }
}

/** Enters or leaves context managers. */
function manage(here: Here, managers: Value): Value {
  return gather(managers, thing => {
    if (thing.kind === 'instance' && !hasForeignBase(here.run, thing)) {
      return callSpecial(here, thing, /^__a?(?:enter|exit)__$/, ATOM);
    }
    setPart(here, isHeap(thing) ? [thing] : NOTHING, null, NOTHING);
    return union(inside(here, thing), iterate(here, [thing]));
  });
}
