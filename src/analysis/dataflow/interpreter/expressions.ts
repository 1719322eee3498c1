/** Evaluates expressions to abstract values, and assigns them to targets. */
import { KNOWN } from '../../libraries';
import {
  boundNames,
  type Comprehension,
  type Expr,
  type Lambda
} from '../../syntax/ast';
import { attribute, compute, setPart, subscript } from '../objects/operations';
import { iterate, look } from '../objects/uses';
import { loadOwnerOfKeys, setKey } from '../state/keys';
import { type Context, make, type Pass } from '../state/pass';
import { reachable } from '../state/reach';
import { elementsOf } from '../state/sharing';
import {
  ATOM,
  type Closure,
  Frame,
  gather,
  joinTexts,
  NOTHING,
  NUMBER,
  RESULT,
  SENT,
  text,
  textOf,
  union,
  unionOf,
  type Value
} from '../state/values';
import { load, store } from '../state/variables';
import { evaluateCall, loadMarked } from './arguments';
import { runMagic } from './magics';

const NO_GLOBALS = new Set<string>();
const COMPARISON = /^(?:[<>]=?|[=!]=)$/;

export function evaluate(pass: Pass, frame: Frame, expr: Expr): Value {
  pass.enter();
  const value = valueOf({ pass, frame, site: expr }, expr);
  pass.leave();
  pass.weigh(value);
  return value;
}

/** Evaluates something that is then shown, or tested for truth. */
export function inspect(pass: Pass, frame: Frame, expr: Expr): Value {
  const value = evaluate(pass, frame, expr);
  look({ pass, frame, site: expr }, value);
  return value;
}

function valueOf(ctx: Context, expr: Expr): Value {
  const { pass, frame } = ctx;
  const of = (part: Expr) => evaluate(pass, frame, part);
  switch (expr.kind) {
    case 'name':
      return load(pass, frame, expr.id);
    case 'string':
      // It may reach a query as one of several texts, which analysis does not keep apart.
      loadMarked(ctx, expr.value);
      return text(expr.value);
    case 'constant':
      return /^\d/.test(expr.text) ? NUMBER : ATOM;
    case 'format':
      return joinTexts(
        expr.parts.map(part => inspect(pass, frame, part)),
        ''
      );
    case 'attribute':
      pass.chained.add(expr.value);
      return attribute(
        ctx,
        loadOwnerOfKeys(ctx, expr) ?? of(expr.value),
        expr.name
      );
    case 'subscript': {
      const { index } = expr;
      return subscript(
        ctx,
        loadOwnerOfKeys(ctx, expr) ?? of(expr.value),
        of(index),
        isSlice(index) ? 'slice' : isSelection(index) ? 'selection' : 'item'
      );
    }
    case 'call':
      return evaluateCall(ctx, expr);
    case 'starred':
      return iterate(ctx, of(expr.value));
    case 'operation':
      return operate(ctx, expr.operator, expr.operands.map(of));
    case 'choice': {
      const [first, ...rest] = expr.test
        ? [expr.test, ...expr.options]
        : expr.options;
      let value = inspect(pass, frame, first);
      value = expr.test ? NOTHING : value;
      rest.forEach(option =>
        pass.maybe(() => (value = union(value, of(option))))
      );
      return value;
    }
    case 'collection':
      return literal(ctx, expr, expr.items);
    case 'binding': {
      const value = of(expr.value);
      let owner = frame;
      while (owner.kind === 'comprehension') {
        owner = owner.parent!;
      }
      assign(pass, owner, expr.target, value);
      return value;
    }
    case 'lambda':
      return [
        define(ctx, expr, {
          name: 'a lambda',
          methodKind: 'plain',
          async: false
        })
      ];
    case 'comprehension': {
      const inner = frame.at(expr, 'frame', () => {
        const locals = new Set(
          expr.loops.flatMap(({ target }) => boundNames(target))
        );
        return new Frame('comprehension', frame.passId, frame, {
          locals,
          globals: NO_GLOBALS
        });
      });
      const source = of(expr.loops[0].source);
      pass.grow(inner.slot(expr), source);
      if (expr.type === 'generator') {
        const generator = inner.at(expr, 'generator', base => ({
          kind: 'generator' as const,
          code: expr,
          frame: inner,
          ...base
        }));
        pass.grow(generator.contents, source);
        return [generator];
      }
      pass.repeat(() => comprehend(pass, inner, expr));
      return make(
        ctx,
        expr.type === 'list' ? 'container' : 'non-list',
        pass.get(inner.slot(RESULT))
      );
    }
    case 'magic':
      return runMagic(ctx, expr);
  }
}

function isSlice(index: Expr): boolean {
  return index.kind === 'operation' && index.operator === ':';
}

/** A mask or a list: with one as its index, an array or a table gives a copy. */
function isSelection(index: Expr): boolean {
  switch (index.kind) {
    case 'operation':
      return (
        COMPARISON.test(index.operator) ||
        (/^[&|~]$/.test(index.operator) && index.operands.some(isSelection))
      );
    case 'call':
      return (
        index.callee.kind === 'attribute' && KNOWN.masks.has(index.callee.name)
      );
    case 'collection':
      return (
        index.type === 'list' ||
        (index.type === 'tuple' && index.items.some(isSelection))
      );
    default:
      return false;
  }
}

/** The literals inside a literal count as one object, however many there are. */
function literal(
  ctx: Context,
  expr: Expr & { kind: 'collection' },
  nested: object
): Value {
  const { pass, frame } = ctx;
  const items = gather(expr.items, item =>
    item.kind === 'collection'
      ? literal({ pass, frame, site: nested }, item, nested)
      : evaluate(pass, frame, item)
  );
  pass.spend(1);
  const isHashed = expr.type === 'set' || expr.type === 'dict';
  if (isHashed) {
    look(ctx, items);
  }
  const isImmutable =
    expr.type === 'tuple' && items.every(({ kind }) => kind === 'atom');
  return isImmutable
    ? ATOM
    : make(
        ctx,
        isHashed ? 'non-list' : 'container',
        union(items, items.some(({ kind }) => kind === 'atom') ? ATOM : NOTHING)
      );
}

/** One pass through a comprehension whose first source is known. */
export function comprehend(
  pass: Pass,
  frame: Frame,
  expr: Comprehension
): void {
  expr.loops.forEach(({ target, source }, index) => {
    const value =
      index === 0 ? pass.get(frame.slot(expr)) : evaluate(pass, frame, source);
    assign(pass, frame, target, iterate({ pass, frame, site: source }, value));
  });
  expr.conditions.forEach(condition => inspect(pass, frame, condition));
  pass.grow(
    frame.slot(RESULT),
    gather(expr.results, result => inspect(pass, frame, result))
  );
}

function operate(ctx: Context, operator: string, operands: Value[]): Value {
  const { pass, frame } = ctx;
  const all = unionOf(operands);
  switch (operator) {
    case 'yield':
      pass.grow(frame.slot(RESULT), all);
      return union(ATOM, pass.get(frame.slot(SENT)));
    case 'await':
      return iterate(ctx, all);
    case 'match':
      look(ctx, all);
      return make(
        ctx,
        'container',
        unionOf([
          ATOM,
          reachable(pass, operands[0]),
          make(
            { ...ctx, site: frame },
            'container',
            reachable(pass, operands[0])
          )
        ])
      );
    case 'in':
    case 'not in':
      iterate(
        ctx,
        unionOf(operands.slice(1)).filter(
          ({ kind }) => kind !== 'anything' && kind !== 'module'
        )
      );
      look(ctx, all);
      return ATOM;
    case 'is':
    case 'is not':
    case 'annotation':
    case 'not':
    case 'format':
    case ':':
      look(ctx, all);
      return ATOM;
    default: {
      if ((operator === '+' || operator === '/') && operands.every(textOf)) {
        return joinTexts(operands, operator === '/' ? '/' : '');
      }
      const result = compute(ctx, all);
      return COMPARISON.test(operator)
        ? union(
            ATOM,
            result.filter(({ kind }) => kind !== 'container')
          )
        : result;
    }
  }
}

/** Makes a function, and evaluates its defaults and annotations. */
export function define(
  { pass, frame }: Context,
  code: Lambda,
  header: Pick<Closure, 'name' | 'methodKind' | 'async'>
): Closure {
  for (const parameter of code.parameters) {
    if (parameter.fallback) {
      pass.grow(
        frame.slot(parameter),
        evaluate(pass, frame, parameter.fallback)
      );
    }
    if (parameter.annotation) {
      evaluate(pass, frame, parameter.annotation);
    }
  }
  return frame.at(code, 'function', base => ({
    kind: 'function' as const,
    code,
    frame,
    member: frame.kind === 'module' ? header.name : frame.member,
    ...header,
    ...base
  }));
}

export function assign(
  pass: Pass,
  frame: Frame,
  target: Expr,
  value: Value
): void {
  const ctx = { pass, frame, site: target };
  switch (target.kind) {
    case 'name':
      return store(pass, frame, target.id, value);
    case 'collection': {
      const items = iterate(ctx, value);
      return target.items.forEach(item => assign(pass, frame, item, items));
    }
    case 'starred':
      return assign(pass, frame, target.value, make(ctx, 'container', value));
    case 'attribute':
      return setPart(
        ctx,
        evaluate(pass, frame, target.value),
        target.name,
        value
      );
    case 'subscript': {
      if (setKey(ctx, target, value)) {
        return;
      }
      const { index } = target;
      const owner = evaluate(pass, frame, target.value);
      const key = inspect(pass, frame, index).filter(
        ({ kind }) => kind !== 'data'
      );
      const items = isSlice(index) ? iterate(ctx, value) : value;
      // Through `at`, a list becomes one element of a table, and not a column.
      const isElement =
        target.value.kind === 'attribute' && /^i?at$/.test(target.value.name);
      const elements = isElement ? elementsOf(ctx, value, 0) : NOTHING;
      return setPart(ctx, owner, null, unionOf([items, key, elements]));
    }
    default:
      evaluate(pass, frame, target);
  }
}
