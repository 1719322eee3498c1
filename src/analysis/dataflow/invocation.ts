import { type Call } from '../syntax/ast';
import { identifiers } from '../words';
import { call } from './calls';
import { callInherited } from './classes';
import { evaluate } from './expressions';
import { callMethod } from './methods';
import { type Here } from './run';
import { AS_BY_DEFAULT, EVALUATES_TEXT, FORMULA } from './table';
import {
  type Arguments,
  ATOM,
  gather,
  NOTHING,
  textOf,
  unionOf,
  type Value
} from './things';
import { callBack } from './uses';
import { load } from './variables';

/** From a call in the source to its callee and its arguments. */

const LONGEST_FORMULA = 4096;

export function evaluateCall(here: Here, expr: Call): Value {
  const { run, frame } = here;
  const { callee } = expr;
  if (callee.kind !== 'attribute') {
    const called = evaluate(run, frame, callee);
    const args = evaluateArguments(here, expr);
    readCodeInText(here, expr, callee.kind === 'name' ? callee.id : '', args);
    return call(here, called, args);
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
  // The `query` of a table marks its variables with `@`; any other takes SQL.
  const isSql =
    name === 'query' && receiver.some(({ kind }) => kind === 'module');
  readCodeInText(here, expr, isSql ? 'sql' : name, args);
  return callMethod(here, receiver, name, args);
}

/** Some libraries look up the notebook's variables by the names in a string. */
function readCodeInText(
  here: Here,
  expr: Call,
  name: string,
  args: Arguments
): void {
  const given = [...args.positional, ...args.keywords.values()];
  if (given.some(value => textOf(value)?.includes('from __main__ import'))) {
    here.run.loseTrack();
  }
  const first = expr.args[0]?.value;
  const code =
    textOf(args.keywords.get('formula') ?? given[0]) ??
    (first?.kind === 'format'
      ? first.parts
          .map(part => (part.kind === 'string' ? part.value : '_'))
          .join('')
      : '');
  if (
    EVALUATES_TEXT.has(name) ||
    (code.length < LONGEST_FORMULA && FORMULA.test(code))
  ) {
    const named = loadMentioned(here, code);
    callBack(
      here,
      named.filter(({ kind }) => kind === 'function')
    );
  } else if (name === 'query') {
    loadMarked(here, code);
  }
}

/** Reads the variables that a text marks with `@`, as a table's query does. */
export function loadMarked(here: Here, text: string): void {
  if (text.includes('@')) {
    loadMentioned(here, (text.match(/\B@\w+/g) ?? []).join(' '));
  }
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
    if (
      expr.kind === 'constant' &&
      AS_BY_DEFAULT.has(`${keyword}=${expr.text}`)
    ) {
      continue;
    }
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
