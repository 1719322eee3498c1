import {
  boundNames,
  type Comprehension,
  type Expr,
  type Lambda
} from '../syntax/ast';
import { RESULT } from './calls';
import { evaluateCall, loadMarked } from './invocation';
import { runMagic } from './magics';
import { SENT } from './methods';
import { attribute, compute, setPart, subscript } from './objects';
import { reachable } from './reach';
import { type Here, make, type Run } from './run';
import { MASKS } from './table';
import {
  ATOM,
  type Closure,
  Frame,
  gather,
  joinTexts,
  NOTHING,
  NUMBER,
  text,
  textOf,
  union,
  unionOf,
  type Value
} from './things';
import { iterate, look } from './uses';
import { load, store } from './variables';

const NO_GLOBALS = new Set<string>();
const COMPARISON = /^(?:[<>]=?|[=!]=)$/;

export function evaluate(run: Run, frame: Frame, expr: Expr): Value {
  run.enter();
  const value = valueOf({ run, frame, site: expr }, expr);
  run.leave();
  run.weigh(value);
  return value;
}

/** Evaluates something that is then shown, or tested for truth. */
export function inspect(run: Run, frame: Frame, expr: Expr): Value {
  const value = evaluate(run, frame, expr);
  look({ run, frame, site: expr }, value);
  return value;
}

function valueOf(here: Here, expr: Expr): Value {
  const { run, frame } = here;
  const of = (part: Expr) => evaluate(run, frame, part);
  switch (expr.kind) {
    case 'name':
      return load(run, frame, expr.id);
    case 'string':
      // It may reach a query as one of several texts, which analysis does not keep apart.
      loadMarked(here, expr.value);
      return text(expr.value);
    case 'constant':
      return /^\d/.test(expr.text) ? NUMBER : ATOM;
    case 'format':
      return joinTexts(
        expr.parts.map(part => inspect(run, frame, part)),
        ''
      );
    case 'attribute':
      return attribute(here, of(expr.value), expr.name);
    case 'subscript': {
      const { index } = expr;
      return subscript(
        here,
        of(expr.value),
        of(index),
        isSlice(index) ? 'slice' : isSelection(index) ? 'selection' : 'item'
      );
    }
    case 'call':
      return evaluateCall(here, expr);
    case 'starred':
      return iterate(here, of(expr.value));
    case 'operation':
      return operate(here, expr.operator, expr.operands.map(of));
    case 'choice': {
      const [first, ...rest] = expr.test
        ? [expr.test, ...expr.options]
        : expr.options;
      let value = inspect(run, frame, first);
      value = expr.test ? NOTHING : value;
      rest.forEach(option =>
        run.maybe(() => (value = union(value, of(option))))
      );
      return value;
    }
    case 'collection':
      return literal(here, expr, expr.items);
    case 'binding': {
      const value = of(expr.value);
      let owner = frame;
      while (owner.kind === 'comprehension') {
        owner = owner.parent!;
      }
      assign(run, owner, expr.target, value);
      return value;
    }
    case 'lambda':
      return [
        define(here, expr, { name: 'a lambda', flavour: 'plain', async: false })
      ];
    case 'comprehension': {
      const inner = frame.at(expr, 'frame', () => {
        const locals = new Set(
          expr.loops.flatMap(({ target }) => boundNames(target))
        );
        return new Frame('comprehension', frame.era, frame, {
          locals,
          globals: NO_GLOBALS
        });
      });
      const source = of(expr.loops[0].source);
      run.grow(inner.slot(expr), source);
      if (expr.lazy) {
        const generator = inner.at(expr, 'generator', base => ({
          kind: 'generator' as const,
          code: expr,
          frame: inner,
          ...base
        }));
        run.grow(generator.contents, source);
        return [generator];
      }
      run.repeat(() => comprehend(run, inner, expr));
      return make(here, 'container', run.get(inner.slot(RESULT)));
    }
    case 'magic':
      return runMagic(here, expr);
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
      return index.callee.kind === 'attribute' && MASKS.has(index.callee.name);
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
  here: Here,
  expr: Expr & { kind: 'collection' },
  nested: object
): Value {
  const { run, frame } = here;
  const items = gather(expr.items, item =>
    item.kind === 'collection'
      ? literal({ run, frame, site: nested }, item, nested)
      : evaluate(run, frame, item)
  );
  run.spend(1);
  if (expr.type === 'set' || expr.type === 'dict') {
    look(here, items);
  }
  const isImmutable =
    expr.type === 'tuple' && items.every(({ kind }) => kind === 'atom');
  return isImmutable
    ? ATOM
    : make(
        here,
        'container',
        union(items, items.some(({ kind }) => kind === 'atom') ? ATOM : NOTHING)
      );
}

/** One pass through a comprehension whose first source is known. */
export function comprehend(run: Run, frame: Frame, expr: Comprehension): void {
  expr.loops.forEach(({ target, source }, index) => {
    const value =
      index === 0 ? run.get(frame.slot(expr)) : evaluate(run, frame, source);
    assign(run, frame, target, iterate({ run, frame, site: source }, value));
  });
  expr.conditions.forEach(condition => inspect(run, frame, condition));
  run.grow(
    frame.slot(RESULT),
    gather(expr.results, result => inspect(run, frame, result))
  );
}

function operate(here: Here, operator: string, operands: Value[]): Value {
  const { run, frame } = here;
  const all = unionOf(operands);
  switch (operator) {
    case 'yield':
      run.grow(frame.slot(RESULT), all);
      return union(ATOM, run.get(frame.slot(SENT)));
    case 'await':
      return iterate(here, all);
    case 'match':
      look(here, all);
      return make(
        here,
        'container',
        unionOf([
          ATOM,
          reachable(run, operands[0]),
          make(
            { ...here, site: frame },
            'container',
            reachable(run, operands[0])
          )
        ])
      );
    case 'in':
    case 'not in':
      iterate(
        here,
        unionOf(operands.slice(1)).filter(
          ({ kind }) => kind !== 'anything' && kind !== 'module'
        )
      );
      look(here, all);
      return ATOM;
    case 'is':
    case 'is not':
    case 'annotation':
    case 'not':
    case 'format':
    case ':':
      look(here, all);
      return ATOM;
    default: {
      if ((operator === '+' || operator === '/') && operands.every(textOf)) {
        return joinTexts(operands, operator === '/' ? '/' : '');
      }
      const result = compute(here, all);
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
  { run, frame }: Here,
  code: Lambda,
  header: Pick<Closure, 'name' | 'flavour' | 'async'>
): Closure {
  for (const parameter of code.parameters) {
    if (parameter.fallback) {
      run.grow(frame.slot(parameter), evaluate(run, frame, parameter.fallback));
    }
    if (parameter.annotation) {
      evaluate(run, frame, parameter.annotation);
    }
  }
  return frame.at(code, 'function', base => ({
    kind: 'function' as const,
    code,
    frame,
    ...header,
    ...base
  }));
}

export function assign(
  run: Run,
  frame: Frame,
  target: Expr,
  value: Value
): void {
  const here = { run, frame, site: target };
  switch (target.kind) {
    case 'name':
      return store(run, frame, target.id, value);
    case 'collection': {
      const items = iterate(here, value);
      return target.items.forEach(item => assign(run, frame, item, items));
    }
    case 'starred':
      return assign(run, frame, target.value, make(here, 'container', value));
    case 'attribute':
      return setPart(
        here,
        evaluate(run, frame, target.value),
        target.name,
        value
      );
    case 'subscript': {
      const { index } = target;
      const owner = evaluate(run, frame, target.value);
      const key = inspect(run, frame, index).filter(
        ({ kind }) => kind !== 'data'
      );
      return setPart(
        here,
        owner,
        null,
        union(isSlice(index) ? iterate(here, value) : value, key)
      );
    }
    default:
      evaluate(run, frame, target);
  }
}
