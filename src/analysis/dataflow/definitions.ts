import {
  type ClassDefinition,
  type FunctionDefinition,
  lastName
} from '../syntax/ast';
import { call } from './calls';
import { subclass } from './classes';
import { define, evaluate } from './expressions';
import type { Here } from './run';
import { scopeOf } from './scopes';
import { execute } from './statements';
import { type Flavour, Frame, gather, positional, type Value } from './things';
import { store } from './variables';

const FLAVOURS = new Map<string, Flavour>([
  ['staticmethod', 'static'],
  ['classmethod', 'class'],
  ['property', 'getter'],
  ['getter', 'getter'],
  ['cached_property', 'cached'],
  ['setter', 'setter'],
  ['deleter', 'setter']
]);

export function definition(
  here: Here,
  statement: FunctionDefinition | ClassDefinition
): void {
  const { run, frame } = here;
  let flavour: Flavour = 'plain';
  const decorators = statement.decorators.flatMap(expr => {
    const value = evaluate(
      run,
      frame,
      expr.kind === 'attribute' && FLAVOURS.has(expr.name) ? expr.value : expr
    );
    const own = FLAVOURS.get(lastName(expr));
    flavour = own ?? flavour;
    return own ? [] : { expr, value };
  });
  let value: Value;
  if (statement.kind === 'function') {
    value = [
      define(here, statement.code, {
        name: statement.name,
        flavour,
        async: statement.async
      })
    ];
    if (statement.returns) {
      evaluate(run, frame, statement.returns);
    }
  } else {
    const made = frame.at(statement, 'class', base => ({
      kind: 'class' as const,
      bases: frame.newSlot(),
      frame: new Frame('class', frame.era, frame, scopeOf(statement.body)),
      ...base
    }));
    run.grow(
      made.bases,
      gather(statement.bases, base => evaluate(run, frame, base))
    );
    execute(run, made.frame, statement.body);
    subclass(here, made);
    value = [made];
  }
  for (const decorator of decorators.reverse()) {
    value = call(
      { run, frame, site: decorator.expr },
      decorator.value,
      positional(value)
    );
  }
  store(run, frame, statement.name, value);
}
