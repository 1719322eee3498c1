/** Finds the imports that may be made before a notebook runs, without its being able to tell. */
import type { Preloading } from '../../core/facts/facts';
import {
  partsOf,
  type Block,
  type Call,
  type Expr,
  type Import,
  type Magic,
  type Statement
} from '../syntax/ast';
import { roleOf } from '../syntax/magics';
import { withPackages } from '../syntax/project';
import type { Reading } from '../syntax/reader';
import {
  ASSIGNABLE,
  IMPLIED,
  isNeutralPackage,
  MEDDLING_ATTRIBUTES,
  MEDDLING_CALLS,
  MEDDLING_NAMES,
  MEDDLING_TEXT,
  NEUTRAL_MAGICS,
  NEUTRAL_NAMES,
  PRELOADABLE,
  WARNING_FILTERS
} from './preloadable';

const packageOf = (dotted: string): string => dotted.split('.')[0];

const lineOf = ({ name, argument }: Magic): string =>
  `${name} ${argument}`.trim().replace(/\s+/g, ' ');

export function preloadingOf(
  cells: Iterable<{ readonly reading: Reading; readonly runs: boolean }>
): Preloading {
  const code = new NeutralCode();
  const imported = new Set<string>();
  const result = (allowsOthers: boolean): Preloading => {
    // A set's iterator also visits what is added on the way.
    for (const name of imported) {
      [...withPackages(name), ...(IMPLIED.get(name) ?? [])].forEach(other =>
        imported.add(other)
      );
    }
    const modules = PRELOADABLE.filter(name => imported.has(name));
    return { modules, allowsOthers, packages: [...code.packages] };
  };
  for (const { reading, runs } of cells) {
    const { body } = reading.automagic?.program ?? reading.program;
    if (!body) {
      return result(false);
    }
    for (const statement of body) {
      if (!code.statement(statement)) {
        return result(false);
      }
      if (runs) {
        importsOf(statement).forEach(name => imported.add(name));
      }
    }
  }
  return result(true);
}

function importsOf(statement: Statement): string[] {
  if (statement.kind === 'import') {
    return [statement.module, statement.path];
  }
  return statement.kind === 'expression' &&
    statement.value.kind === 'magic' &&
    statement.value.name === 'matplotlib'
    ? ['matplotlib.pyplot']
    : [];
}

/** Each method says whether the code is known to leave every later import as it would be. */
class NeutralCode {
  /** Those that were imported. */
  readonly packages = new Set<string>();
  /** What each imported name stands for, in any scope. A function may use `sys` above its import. */
  private readonly paths = new Map(
    [...NEUTRAL_NAMES.keys()].map(name => [name, name])
  );

  statement(statement: Statement): boolean {
    switch (statement.kind) {
      case 'import':
        return this.import(statement);
      case 'function':
        return this.all([...statement.decorators, statement.code]);
      case 'class':
        return (
          this.all([...statement.decorators, ...statement.bases]) &&
          this.block(statement.body)
        );
      case 'expression':
      case 'return':
        return this.all([statement.value]);
      case 'assign':
        return this.changes(statement.targets) && this.all([statement.value]);
      case 'update':
        return this.changes([statement.target]) && this.all([statement.value]);
      case 'delete':
        return this.changes(statement.targets);
      case 'jump':
        return this.all(statement.values);
      case 'global':
      case 'nonlocal':
        return true;
      case 'branch':
        return statement.branches.every(
          ({ tests, body }) => this.all(tests) && this.block(body)
        );
      case 'loop':
        return (
          this.all([statement.source]) &&
          this.block([...statement.body, ...statement.otherwise])
        );
      case 'with':
        return this.all(statement.items) && this.block(statement.body);
      case 'try':
        return this.block([
          ...statement.body,
          { kind: 'branch', branches: statement.handlers },
          ...statement.cleanup
        ]);
    }
  }

  private block(block: Block): boolean {
    return block.every(statement => this.statement(statement));
  }

  private all(exprs: readonly (Expr | null)[]): boolean {
    return exprs.every(expr => !expr || this.expr(expr));
  }

  private import({ name, path, module }: Import): boolean {
    const top = packageOf(module);
    const isRebound = (this.paths.get(name) ?? path) !== path;
    if (
      !isNeutralPackage(top) ||
      ((name === '*' || isRebound) && NEUTRAL_NAMES.has(top))
    ) {
      return false;
    }
    this.packages.add(top);
    if (!NEUTRAL_NAMES.has(packageOf(this.paths.get(name) ?? ''))) {
      this.paths.set(name, path);
    }
    return true;
  }

  /** An assignment in a library may change what another takes from it. */
  private changes(targets: readonly Expr[]): boolean {
    return targets.every(target => {
      if (target.kind === 'collection' || target.kind === 'starred') {
        return this.changes(partsOf(target));
      }
      if (target.kind !== 'attribute' && target.kind !== 'subscript') {
        return true;
      }
      const path = this.pathOf(target.value);
      return (path === null || ASSIGNABLE.test(path)) && this.expr(target);
    });
  }

  private expr(expr: Expr): boolean {
    const path = this.pathOf(expr);
    if (path !== null) {
      return isNeutralPath(path);
    }
    switch (expr.kind) {
      case 'name':
        return !MEDDLING_NAMES.has(expr.id);
      case 'string':
        return !MEDDLING_TEXT.test(expr.value);
      case 'attribute':
        return !MEDDLING_ATTRIBUTES.has(expr.name) && this.expr(expr.value);
      case 'subscript':
        return this.pathOf(expr.value) === 'os.environ'
          ? this.expr(expr.index)
          : this.all(partsOf(expr));
      case 'call':
        return this.ignoresWarnings(expr) || this.all(partsOf(expr));
      case 'lambda':
        return this.all(partsOf(expr)) && this.block(expr.body);
      case 'magic':
        return (
          (['python', 'timer', 'display'].includes(roleOf(expr.name)) ||
            NEUTRAL_MAGICS.test(lineOf(expr))) &&
          this.all(expr.expansions) &&
          this.block(expr.body)
        );
      default:
        return this.all(partsOf(expr));
    }
  }

  private ignoresWarnings({ callee, args }: Call): boolean {
    const action = args[0]?.value;
    return (
      WARNING_FILTERS.has(this.pathOf(callee) ?? '') &&
      action?.kind === 'string' &&
      action.value === 'ignore' &&
      this.all(args.map(({ value }) => value))
    );
  }

  /** The dotted name of something imported. */
  private pathOf(expr: Expr): string | null {
    switch (expr.kind) {
      case 'name':
        return this.paths.get(expr.id) ?? null;
      case 'attribute': {
        const path = this.pathOf(expr.value);
        return path && `${path}.${expr.name}`;
      }
      case 'call': {
        // A secret parameter is read so.
        const { callee, args } = expr;
        const module = args[0]?.value;
        return callee.kind === 'name' &&
          callee.id === '__import__' &&
          module?.kind === 'string' &&
          module.value === 'os'
          ? 'os'
          : null;
      }
      default:
        return null;
    }
  }
}

function isNeutralPath(path: string): boolean {
  return (
    NEUTRAL_NAMES.get(packageOf(path))?.test(path) ??
    !(
      MEDDLING_CALLS.has(path) ||
      path.split('.').some(name => MEDDLING_ATTRIBUTES.has(name))
    )
  );
}
