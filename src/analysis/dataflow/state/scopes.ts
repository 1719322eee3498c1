/** Finds the names that a body binds and mentions. */
import { entry } from '../../util/collections';
import {
  type Block,
  boundNames,
  type Expr,
  type Lambda,
  type Parameter,
  partsOf,
  type Statement
} from '../../syntax/ast';
import type { Names } from './values';

interface ScopeFacts extends Names {
  readonly yields: boolean;
  /** Every name that it or a function inside it mentions. */
  readonly mentions: ReadonlySet<string>;
}

const known = new WeakMap<Block, ScopeFacts>();

/** The names that a function's or a class's body makes local. */
export function scopeOf(
  body: Block,
  parameters: readonly Parameter[] = []
): ScopeFacts {
  return entry(known, body, () => {
    const locals = new Set(parameters.map(({ name }) => name));
    const globals = new Set<string>();
    const outer: string[] = [];
    const mentions = new Set<string>();
    let yields = false;
    const inFunction = ({ body, parameters }: Lambda) =>
      scopeOf(body, parameters).mentions.forEach(name => mentions.add(name));
    const bind = (target: Expr) =>
      boundNames(target).forEach(name => locals.add(name));
    const inExpression = (expr: Expr): void => {
      if (expr.kind === 'binding') {
        bind(expr.target);
      } else if (expr.kind === 'name') {
        mentions.add(expr.id);
      } else if (expr.kind === 'lambda') {
        inFunction(expr);
      }
      yields ||= expr.kind === 'operation' && expr.operator === 'yield';
      partsOf(expr).forEach(inExpression);
    };
    const inStatement = (statement: Statement): void => {
      const { targets = [], values = [], blocks = [] } = anatomy(statement);
      targets.forEach(bind);
      [...targets, ...values].forEach(inExpression);
      blocks.forEach(block => block.forEach(inStatement));
      if (statement.kind === 'function') {
        inFunction(statement.code);
      }
      if ('name' in statement) {
        locals.add(statement.name);
      } else if ('names' in statement) {
        outer.push(...statement.names);
        if (statement.kind === 'global') {
          statement.names.forEach(name => globals.add(name));
        }
      }
    };
    body.forEach(inStatement);
    outer.forEach(name => locals.delete(name));
    return { locals, globals, yields, mentions };
  });
}

/** The parts of a statement that belong to the scope around it. */
function anatomy(statement: Statement): {
  targets?: readonly Expr[];
  values?: readonly Expr[];
  blocks?: readonly Block[];
} {
  switch (statement.kind) {
    case 'expression':
    case 'return':
      return { values: statement.value ? [statement.value] : [] };
    case 'assign':
      return { targets: statement.targets, values: [statement.value] };
    case 'update':
      return { targets: [statement.target], values: [statement.value] };
    case 'delete':
    case 'jump':
      return statement;
    case 'branch':
      return {
        values: statement.branches.flatMap(({ tests }) => tests),
        blocks: statement.branches.map(({ body }) => body)
      };
    case 'loop':
      return {
        targets: statement.target ? [statement.target] : [],
        values: [statement.source],
        blocks: [statement.body, statement.otherwise]
      };
    case 'with':
      return { values: statement.items, blocks: [statement.body] };
    case 'try':
      return {
        blocks: [
          statement.body,
          [{ kind: 'branch', branches: statement.handlers }],
          statement.cleanup
        ]
      };
    default:
      return {};
  }
}
