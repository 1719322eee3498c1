/** From a call in the source to its callee and its arguments. */
import { KNOWN } from '../../libraries';
import { AS_BY_DEFAULT, FORMULA } from '../../libraries/conventions';
import { type Call, lastName } from '../../syntax/ast';
import { identifiers } from '../../util/words';
import { callMethod } from '../calls/methods';
import { callInherited } from '../objects/classes';
import { callBack } from '../objects/uses';
import type { Context } from '../state/pass';
import {
  type Arguments,
  ATOM,
  gather,
  NOTHING,
  textOf,
  unionOf,
  type Value
} from '../state/values';
import { load } from '../state/variables';
import { call } from './calls';
import { evaluate } from './expressions';
import { importByCall } from './imports';

const LONGEST_FORMULA = 4096;

export function evaluateCall(ctx: Context, expr: Call): Value {
  const { pass, frame } = ctx;
  const { callee } = expr;
  if (callee.kind !== 'attribute') {
    const called = evaluate(pass, frame, callee);
    const args = evaluateArguments(ctx, expr);
    readCodeInText(ctx, expr, callee.kind === 'name' ? callee.id : '', args);
    return importing(ctx, expr, called, args) ?? call(ctx, called, args);
  }
  const { value: owner, name } = callee;
  if (
    owner.kind === 'call' &&
    owner.callee.kind === 'name' &&
    owner.callee.id === 'super'
  ) {
    evaluateArguments(ctx, owner);
    const [self = ''] = frame.names.locals;
    return callInherited(
      ctx,
      pass.get(frame.slot(self)),
      name,
      evaluateArguments(ctx, expr)
    );
  }
  pass.chained.add(owner);
  const receiver = evaluate(pass, frame, owner);
  const args = evaluateArguments(ctx, expr);
  // The `query` of a table marks its variables with `@`; any other takes SQL.
  const isSql =
    name === 'query' && receiver.some(({ kind }) => kind === 'module');
  readCodeInText(ctx, expr, isSql ? 'sql' : name, args);
  return (
    importing(ctx, expr, receiver, args) ??
    callMethod(ctx, receiver, name, args)
  );
}

/** `importlib` is a module that the tables do not know, so its functions go by their names. */
function importing(
  ctx: Context,
  { callee }: Call,
  owner: Value,
  args: Arguments
): Value | undefined {
  return owner.some(({ kind }) => kind === 'module')
    ? importByCall(ctx, lastName(callee), args)
    : undefined;
}

/** Some libraries look up the notebook's variables by the names in a string. */
function readCodeInText(
  ctx: Context,
  expr: Call,
  name: string,
  args: Arguments
): void {
  const given = [...args.positional, ...args.keywords.values()];
  if (given.some(value => textOf(value)?.includes('from __main__ import'))) {
    ctx.pass.loseTrack();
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
    KNOWN.evaluateText.has(name) ||
    (code.length < LONGEST_FORMULA && FORMULA.test(code))
  ) {
    const named = loadMentioned(ctx, code);
    callBack(
      ctx,
      named.filter(({ kind }) => kind === 'function')
    );
  } else if (name === 'query') {
    loadMarked(ctx, code);
  }
}

/** Reads the variables that a text marks with `@`, as a table's query does. */
export function loadMarked(ctx: Context, text: string): void {
  if (text.includes('@')) {
    loadMentioned(ctx, (text.match(/\B@\w+/g) ?? []).join(' '));
  }
}

/** Reads the variables whose names stand in a query, and returns their values. */
export function loadMentioned({ pass, frame }: Context, query: string): Value {
  return gather(new Set(identifiers(query)), name =>
    (
      frame.module
        ? frame.module.names.locals.has(name)
        : pass.binding(name) || pass.assigned.has(name)
    )
      ? load(pass, frame, name)
      : NOTHING
  );
}

function evaluateArguments(
  { pass, frame }: Context,
  { args }: Call
): Arguments {
  const positional: Value[] = [];
  const keywords = new Map<string, Value>();
  let spread = NOTHING;
  let isSpreading = false;
  for (const { keyword, value: expr } of args) {
    const value = evaluate(pass, frame, expr);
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
