import type { Expr, Program, Statement } from '../syntax/ast';
import { identifiers } from '../words';
import { inherit } from './heirs';
import { loadMentioned } from './invocation';
import type { Store, Trace } from './memory';
import { log } from './logging';
import { hooksOf, PATCHED, readState, STATES } from './outside';
import { depend, reachable } from './reach';
import { mergeCrowds } from './crowds';
import { GiveUp, type Grain, make, Run } from './run';
import { execute, pairsOf } from './statements';
import { BUILTINS, STANDARD } from './table';
import { callBack, iterate, mutate } from './uses';
import { isCertain, LOST, publish, store, UNKNOWN_BINDING } from './variables';

/** In a cell that did not parse, these mean that its words do not tell all that it touches. */
const BEYOND_WORDS =
  /\b(?:def|class|lambda|import|exec|eval|globals|open)\b|^[ \t]*[%!]/m;
const BINDS = /\b(?:def|class|import|as) +(\w+)|^(\w+) *=/gm;
const MOST_WORDS = 200;

/** Finds what a cell reads and changes, given what the cells above it left. */
export function traceCell(
  program: Program,
  source: string,
  above: Store,
  earlier: Trace | undefined,
  grain: Grain = 'fine'
): Trace {
  const run = new Run(above, grain);
  try {
    if (program.body) {
      let risks: string[] | null = [];
      for (const statement of program.body) {
        const isSafe = run.unbroken && cannotRaise(run, statement);
        run.unbroken = isSafe;
        if (statement.kind === 'import' && risks && risks.length < MOST_WORDS) {
          risks = isSafe
            ? risks
            : [...risks, `${statement.module} ${statement.path}`];
          run.importRisks.set(statement.name, risks);
        } else if (!isSafe) {
          risks = null;
        }
        execute(run, run.top, [statement]);
      }
    } else {
      guess(run, source);
    }
    readState(run, 'interpreter');
    const here = { run, frame: run.top, site: program };
    if (run.trace.reads.has(STATES.libraries) && !run.marker(LOST)) {
      // A library may log.
      log(here, []);
    }
    const hooks = depend(run, hooksOf(run), 'a library’s callback');
    callBack(here, hooks);
    iterate(
      here,
      hooks.filter(({ kind }) => kind === 'generator')
    );
    run.trace.needsAll ||= run.marker(PATCHED) !== undefined;
    publish(run);
    mergeCrowds(run);
    if (earlier) {
      inherit(run, earlier);
    }
  } catch (error) {
    if (!(error instanceof GiveUp)) {
      throw error;
    }
    if (grain === 'fine' && program.body) {
      const coarse = traceCell(program, source, above, earlier, 'coarse');
      // What made the first reading fail is part of why this one stands.
      run.trace.observed.forEach((seen, key) => coarse.observed.set(key, seen));
      return coarse;
    }
    run.loseTrack();
    run.trace.forgets = 'everything';
    for (const [, defined, assigned] of source.matchAll(BINDS)) {
      run.trace.written.set(defined ?? assigned, UNKNOWN_BINDING);
    }
  }
  return run.trace;
}

/** It is most likely a typing slip, but the parser may be wrong: it may use and rebind any name in it. */
function guess(run: Run, source: string): void {
  const names = new Set(identifiers(source));
  if (
    BEYOND_WORDS.test(source) ||
    names.size > MOST_WORDS ||
    source.length > MOST_WORDS * 10
  ) {
    throw new GiveUp();
  }
  const here = { run, frame: run.top, site: names };
  const value = loadMentioned(here, source);
  run.unbroken = false;
  callBack(
    here,
    reachable(run, value).filter(({ kind }) => kind !== 'library')
  );
  mutate(here, value);
  const result = make(
    here,
    'object',
    value.filter(({ kind }) => kind !== 'library')
  );
  for (const name of names) {
    const isModule = run
      .binding(name)
      ?.value.every(({ kind }) => kind === 'library');
    if (!BUILTINS.has(name) && !isModule) {
      store(run, run.top, name, result);
    }
  }
}

/**
 * A full run goes on past an error, with the old value of whatever the cell had
 * not yet assigned. So only what comes before any risk replaces a binding for sure.
 */
function cannotRaise(run: Run, statement: Statement): boolean {
  const isNumber = (expr: Expr): boolean =>
    expr.kind === 'constant'
      ? /^[\d.]+$/.test(expr.text) && expr.text !== '...'
      : expr.kind === 'operation' &&
        /^[-+*]$/.test(expr.operator) &&
        expr.operands.every(isNumber);
  const isLiteral = (expr: Expr) =>
    expr.kind === 'string' || expr.kind === 'constant' || isNumber(expr);
  const isSafe = (expr: Expr | null): boolean => {
    switch (expr?.kind) {
      case undefined:
        return true;
      case 'name':
        return isCertain(run, expr.id);
      case 'lambda':
        return expr.parameters.every(
          ({ fallback, annotation }) => isSafe(fallback) && isSafe(annotation)
        );
      case 'collection':
        // Only some values can be keys.
        return expr.items.every((item, index) =>
          expr.type === 'set' || (expr.type === 'dict' && index % 2 === 0)
            ? isLiteral(item)
            : isSafe(item)
        );
      case 'call':
        return (
          expr.callee.kind === 'name' &&
          expr.callee.id === 'print' &&
          !run.binding('print') &&
          !run.assigned.has('print') &&
          expr.args.every(
            ({ keyword, value }) => keyword === null && isLiteral(value)
          )
        );
      default:
        return isLiteral(expr!);
    }
  };
  switch (statement.kind) {
    case 'expression':
      return isSafe(statement.value);
    case 'assign': {
      const { targets, value } = statement;
      const names =
        pairsOf(targets, value)?.map(([target]) => target) ?? targets;
      return names.every(({ kind }) => kind === 'name') && isSafe(value);
    }
    case 'function':
      return (
        statement.decorators.length === 0 &&
        isSafe(statement.code) &&
        isSafe(statement.returns)
      );
    case 'class':
      return (
        statement.decorators.length + statement.bases.length === 0 &&
        statement.body.every(
          inner => inner.kind !== 'import' && cannotRaise(run, inner)
        )
      );
    case 'import':
      return (
        STANDARD.has(statement.path) && statement.path === statement.module
      );
    default:
      return false;
  }
}
