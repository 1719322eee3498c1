/** Traces one cell from its first statement to its last. */
import { KNOWN } from '../../libraries';
import { BUILTINS } from '../../libraries/builtins';
import type { Expr, Program, Statement } from '../../syntax/ast';
import type { Project } from '../../syntax/project';
import { identifiers } from '../../util/words';
import { callForeign } from '../calls/foreign';
import { log } from '../calls/logging';
import { callBack, iterate, mutate } from '../objects/uses';
import { settleKeys } from '../state/keys';
import { MODULES_UNREAD, type Store, type Trace } from '../state/heap';
import { make, Pass, type Precision, TooCostly } from '../state/pass';
import { depend, reachable } from '../state/reach';
import { reuseObjects } from '../state/reuse';
import { hooksOf, PATCHED, readState, STATES } from '../state/settings';
import { ATOM } from '../state/values';
import {
  isCertain,
  LOST,
  publish,
  store,
  UNKNOWN_BINDING
} from '../state/variables';
import { widen } from '../state/widening';
import { loadMentioned } from './arguments';
import { call, callFunction, resume } from './calls';
import { loadModule, mayLeaveModulesUnread } from './imports';
import { execute, pairsOf } from './statements';

/** In a cell that did not parse, these mean that its words do not tell all that it touches. */
const BEYOND_WORDS =
  /\b(?:def|class|lambda|import|exec|eval|globals|open)\b|^[ \t]*[%!]/m;
const BINDS = /\b(?:def|class|import|as) +(\w+)|^(\w+) *=/gm;
const MOST_WORDS = 200;

interface TraceOptions {
  readonly project: Project;
  /** The cell's trace before it was edited, whose objects it may reuse. */
  readonly earlier?: Trace;
  /** The cell is taken to raise no error. */
  readonly finishes?: boolean;
  /** It is known to have raised one. */
  readonly hasFailed?: boolean;
  readonly leavesModulesUnread?: boolean;
}

/** Finds what a cell reads and changes, given what the cells above it left. */
export function traceCell(
  program: Program,
  source: string,
  above: Store,
  options: TraceOptions,
  precision: Precision = 'fine'
): Trace {
  const { project, earlier, finishes = false, hasFailed = false } = options;
  const pass = new Pass(above, project, precision, finishes, hasFailed, {
    call,
    callFunction,
    callForeign,
    resume,
    loadModule
  });
  const again = (changed: TraceOptions, how: Precision): Trace => {
    const trace = traceCell(program, source, above, changed, how);
    // What made this pass fail is part of why that one stands.
    const { observed, observedCode, observedProject } = pass.trace;
    observed.forEach((seen, key) => trace.observed.set(key, seen));
    observedCode.forEach((seen, name) => trace.observedCode.set(name, seen));
    trace.observedProject ??= observedProject;
    return trace;
  };
  if (options.leavesModulesUnread) {
    pass.mark(MODULES_UNREAD, ATOM);
  }
  try {
    if (program.body) {
      pass.body = program.body;
      pass.trace.onlyImports = pass.body.every(({ kind }) => kind === 'import');
      const last = program.body.at(-1);
      pass.lastSite =
        last?.kind === 'expression'
          ? last.value
          : last?.kind === 'assign'
            ? last.targets.at(-1)
            : undefined;
      let risks: string[] | null = [];
      for (const statement of program.body) {
        const isSafe = pass.safeSoFar && cannotRaise(pass, statement);
        pass.safeSoFar = isSafe;
        if (statement.kind === 'import' && risks && risks.length < MOST_WORDS) {
          risks = isSafe
            ? risks
            : [...risks, `${statement.module} ${statement.path}`];
          pass.importRisks.set(statement.name, risks);
        } else if (!isSafe) {
          risks = null;
        }
        pass.statement = statement;
        pass.optionUses.begin(statement);
        execute(pass, pass.top, [statement]);
      }
    } else {
      guess(pass, source);
    }
    readState(pass, 'interpreter');
    const ctx = { pass, frame: pass.top, site: program };
    if (pass.trace.reads.has(STATES.libraries) && !pass.marker(LOST)) {
      // A library may log.
      log(ctx, []);
    }
    const hooks = depend(pass, hooksOf(pass), 'a library’s callback');
    callBack(ctx, hooks);
    iterate(
      ctx,
      hooks.filter(({ kind }) => kind === 'generator')
    );
    pass.trace.needsAll ||= pass.marker(PATCHED) !== undefined;
    publish(pass);
    widen(pass);
    settleKeys(pass);
    if (earlier) {
      reuseObjects(pass, earlier);
    }
  } catch (error) {
    if (!(error instanceof TooCostly)) {
      throw error;
    }
    if (precision === 'fine' && program.body) {
      return again(options, 'coarse');
    }
    pass.loseTrack();
    pass.trace.forgets = 'everything';
    for (const [, defined, assigned] of source.matchAll(BINDS)) {
      pass.trace.written.set(defined ?? assigned, UNKNOWN_BINDING);
    }
  }
  return mayLeaveModulesUnread(pass, above)
    ? again({ ...options, leavesModulesUnread: true }, 'fine')
    : pass.trace;
}

/** It is most likely a typing slip, but the parser may be wrong: it may use and rebind any name in it. */
function guess(pass: Pass, source: string): void {
  const names = new Set(identifiers(source));
  if (
    BEYOND_WORDS.test(source) ||
    names.size > MOST_WORDS ||
    source.length > MOST_WORDS * 10
  ) {
    throw new TooCostly();
  }
  const ctx = { pass, frame: pass.top, site: names };
  const value = loadMentioned(ctx, source);
  pass.safeSoFar = false;
  callBack(
    ctx,
    reachable(pass, value).filter(({ kind }) => kind !== 'library')
  );
  mutate(ctx, value);
  const result = make(
    ctx,
    'object',
    value.filter(({ kind }) => kind !== 'library')
  );
  for (const name of names) {
    const isModule = pass
      .binding(name)
      ?.value.every(({ kind }) => kind === 'library');
    if (!BUILTINS.has(name) && !isModule) {
      store(pass, pass.top, name, result);
    }
  }
}

/**
 * A full run goes on past an error, with the old value of whatever the cell had
 * not yet assigned. So only what comes before any risk replaces a binding for sure.
 */
function cannotRaise(pass: Pass, statement: Statement): boolean {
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
        return isCertain(pass, expr.id);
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
          !pass.binding('print') &&
          !pass.assigned.has('print') &&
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
          inner => inner.kind !== 'import' && cannotRaise(pass, inner)
        )
      );
    case 'import':
      return (
        KNOWN.standard.has(statement.path) &&
        pass.moduleCode(statement.path) === undefined &&
        statement.path === statement.module
      );
    default:
      return false;
  }
}
