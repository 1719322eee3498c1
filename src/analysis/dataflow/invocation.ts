import { type Call } from '../syntax/ast';
import { identifiers } from '../words';
import { call } from './calls';
import { callInherited } from './classes';
import { evaluate } from './expressions';
import { callMethod } from './methods';
import { type Here } from './run';
import { EVALUATES_TEXT } from './table';
import {
  type Arguments,
  ATOM,
  gather,
  NOTHING,
  textOf,
  unionOf,
  type Value
} from './things';
import { load } from './variables';

/** From a call in the source to its callee and its arguments. */

export function evaluateCall(here: Here, expr: Call): Value {
  const { run, frame } = here;
  const { callee } = expr;
  if (callee.kind !== 'attribute') {
    return call(
      here,
      evaluate(run, frame, callee),
      evaluateArguments(here, expr)
    );
  }
  const { value: owner, name } = callee;
  if (
    owner.kind === 'call' &&
    owner.callee.kind === 'name' &&
    owner.callee.id === 'super'
  ) {
    evaluateArguments(here, owner);
    const [self = ''] = frame.names.locals;
    return callInherited(
      here,
      run.get(frame.slot(self)),
      name,
      evaluateArguments(here, expr)
    );
  }
  const receiver = evaluate(run, frame, owner);
  const args = evaluateArguments(here, expr);
  if (EVALUATES_TEXT.has(name)) {
    const [first] = expr.args;
    const pieces = first?.value.kind === 'format' ? first.value.parts : [];
    const spelled = pieces.map(piece =>
      piece.kind === 'string' ? piece.value : ' '
    );
    const query =
      textOf(args.positional[0] ?? args.keywords.get('formula')) ??
      spelled.join('');
    const named =
      name === 'query' ? (query.match(/@\w+/g) ?? []).join(' ') : query;
    loadMentioned(here, named);
  }
  return callMethod(here, receiver, name, args);
}

/** Reads the variables whose names stand in a query, and returns their values. */
export function loadMentioned({ run, frame }: Here, query: string): Value {
  return gather(new Set(identifiers(query)), name =>
    run.binding(name) || run.assigned.has(name)
      ? load(run, frame, name)
      : NOTHING
  );
}

function evaluateArguments({ run, frame }: Here, { args }: Call): Arguments {
  const positional: Value[] = [];
  const keywords = new Map<string, Value>();
  let spread = NOTHING;
  let isSpreading = false;
  for (const { keyword, value: expr } of args) {
    const value = evaluate(run, frame, expr);
    isSpreading ||= expr.kind === 'starred';
    if (keyword !== null) {
      keywords.set(keyword, value);
    } else if (isSpreading) {
      spread = unionOf([spread, value, ATOM]);
    } else {
      positional.push(value);
    }
  }
  return { positional, keywords, spread };
}
