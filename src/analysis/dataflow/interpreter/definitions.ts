/** Follows `def` and `class` statements, with their decorators. */
import {
  type ClassDefinition,
  type FunctionDefinition,
  lastName
} from '../../syntax/ast';
import { subclass } from '../objects/classes';
import type { Context } from '../state/pass';
import { scopeOf } from '../state/scopes';
import {
  Frame,
  gather,
  type MethodKind,
  positional,
  type Value
} from '../state/values';
import { store } from '../state/variables';
import { call } from './calls';
import { define, evaluate } from './expressions';
import { execute } from './statements';

const METHOD_KINDS = new Map<string, MethodKind>([
  ['staticmethod', 'static'],
  ['classmethod', 'class'],
  ['property', 'getter'],
  ['getter', 'getter'],
  ['cached_property', 'cached'],
  ['setter', 'setter'],
  ['deleter', 'setter']
]);

export function definition(
  ctx: Context,
  statement: FunctionDefinition | ClassDefinition
): void {
  const { pass, frame } = ctx;
  let methodKind: MethodKind = 'plain';
  const decorators = statement.decorators.flatMap(expr => {
    const value = evaluate(
      pass,
      frame,
      expr.kind === 'attribute' && METHOD_KINDS.has(expr.name)
        ? expr.value
        : expr
    );
    const own = METHOD_KINDS.get(lastName(expr));
    methodKind = own ?? methodKind;
    return own ? [] : { expr, value };
  });
  let value: Value;
  if (statement.kind === 'function') {
    value = [
      define(ctx, statement.code, {
        name: statement.name,
        methodKind,
        async: statement.async
      })
    ];
    if (statement.returns) {
      evaluate(pass, frame, statement.returns);
    }
  } else {
    const made = frame.at(statement, 'class', base => ({
      kind: 'class' as const,
      bases: frame.newSlot(),
      frame: new Frame(
        'class',
        frame.passId,
        frame,
        scopeOf(statement.body),
        frame.kind === 'module' ? statement.name : frame.member
      ),
      ...base
    }));
    pass.grow(
      made.bases,
      gather(statement.bases, base => evaluate(pass, frame, base))
    );
    execute(pass, made.frame, statement.body);
    subclass(ctx, made);
    value = [made];
  }
  for (const decorator of decorators.reverse()) {
    value = call(
      { pass, frame, site: decorator.expr },
      decorator.value,
      positional(value)
    );
  }
  store(pass, frame, statement.name, value);
}
