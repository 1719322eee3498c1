/** Recognises a cell that does nothing but free memory. */
import type { Expr, Program, Statement } from '../syntax/ast';

const COLLECTORS = ['gc.collect', 'torch.cuda.empty_cache'];
const MAGICS = ['xdel', 'reset_selective'];

function dottedName(expr: Expr): string {
  return expr.kind === 'attribute'
    ? `${dottedName(expr.value)}.${expr.name}`
    : expr.kind === 'name'
      ? expr.id
      : '';
}

function areNames(targets: readonly Expr[]): boolean {
  return targets.every(target =>
    target.kind === 'collection'
      ? areNames(target.items)
      : target.kind === 'name'
  );
}

function isFreeingCall(expr: Expr): boolean {
  if (expr.kind === 'magic') {
    return MAGICS.includes(expr.name);
  }
  const callee =
    expr.kind === 'call' && !expr.args.length ? dottedName(expr.callee) : '';
  return COLLECTORS.includes(callee) || /^[^.]+\.clear$/.test(callee);
}

function frees(statement: Statement): boolean {
  switch (statement.kind) {
    case 'delete':
      return areNames(statement.targets);
    case 'assign': {
      const { targets, value } = statement;
      return (
        areNames(targets) && value.kind === 'constant' && value.text === 'None'
      );
    }
    case 'import':
      return statement.path === 'gc';
    case 'expression':
      return isFreeingCall(statement.value);
    default:
      return false;
  }
}

export function onlyFrees({ body }: Program): boolean {
  return body?.every(frees) ?? false;
}
