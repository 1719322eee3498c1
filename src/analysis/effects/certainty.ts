/** Which effects surely happen if a notebook runs to its end. In doubt, an effect is not certain. */
import type { Finding } from '../../core/facts/facts';
import { entry, once } from '../util/collections';
import {
  type Block,
  type Expr,
  lastName,
  partsOf,
  type Program,
  type Statement
} from '../syntax/ast';
import type { Sources } from '../syntax/sources';
import { wordSet } from '../util/words';
import type { Definition } from './outline';
import { outlineOf } from './outliner';

/** With one of these, a run may end early and pass, or a call may not do what its name says. */
const DOUBTS = wordSet(
  `exit quit SystemExit mock pyfakefs responses requests_mock respx vcr requests_cache cachy
   parallel_backend parallel_config`
);
/** Context managers that let their body end early. */
const SUPPRESSORS = wordSet('suppress raises assertRaises');

/** The calls that surely run in a block, by line. A line with one that may not is left out. */
class SureCalls {
  private readonly calls = new Map<number, string[]>();
  private readonly unsure = new Set<number>();
  private mayHaveLeft = false;
  isGenerator = false;

  constructor(body: Block) {
    this.block(body, true);
  }

  has(line: number, name?: string): boolean {
    const names = this.unsure.has(line) ? undefined : this.calls.get(line);
    return names !== undefined && (name === undefined || names.includes(name));
  }

  hasCallOf(name: string): boolean {
    return [...this.calls.keys()].some(line => this.has(line, name));
  }

  private block(block: Block, isSure: boolean): void {
    block.forEach(one => this.statement(one, isSure && !this.mayHaveLeft));
  }

  private statement(statement: Statement, isSure: boolean): void {
    switch (statement.kind) {
      case 'expression':
      case 'assign':
      case 'update':
        return this.visit([statement.value], isSure);
      case 'return':
        this.visit(statement.value ? [statement.value] : [], isSure);
        this.mayHaveLeft = true;
        return;
      case 'jump':
        // `break` and `continue` have no values. The others fail the cell.
        this.mayHaveLeft ||= statement.values.length === 0;
        return;
      case 'branch':
        return statement.branches.forEach(({ tests, body }, at) => {
          this.visit(tests, isSure && at === 0);
          this.block(body, false);
        });
      case 'loop':
        this.visit([statement.source], isSure);
        this.block(statement.body, isSure && hasItems(statement.source));
        return this.block(statement.otherwise, false);
      case 'with':
        this.visit(statement.items, isSure);
        return this.block(
          statement.body,
          isSure && !statement.items.some(suppresses)
        );
      case 'try':
        this.block(
          statement.body.slice(0, 1),
          isSure && !isCompound(statement.body[0])
        );
        this.block(statement.body.slice(1), false);
        statement.handlers.forEach(({ body }) => this.block(body, false));
        return this.block(statement.cleanup, isSure);
      default:
    }
  }

  private visit(exprs: readonly Expr[], isSure: boolean): void {
    for (const expr of exprs) {
      if (expr.kind === 'call' || expr.kind === 'magic') {
        if (isSure) {
          const name = expr.kind === 'call' ? lastName(expr.callee) : '';
          entry(this.calls, expr.line, () => []).push(name);
        } else {
          this.unsure.add(expr.line);
        }
      }
      if (expr.kind === 'magic' || expr.kind === 'lambda') {
        const { mayHaveLeft } = this;
        this.block(expr.body, isSure && expr.kind === 'magic');
        this.mayHaveLeft = mayHaveLeft;
      }
      this.isGenerator ||=
        expr.kind === 'operation' && expr.operator.startsWith('yield');
      if (expr.kind === 'comprehension' || expr.kind === 'choice') {
        this.visit(partsOf(expr), false);
      } else {
        this.visit(partsOf(expr), isSure);
      }
    }
  }
}

const isCompound = (statement?: Statement): boolean =>
  statement !== undefined && 'body' in statement;

function suppresses(item: Expr): boolean {
  const value = item.kind === 'binding' ? item.value : item;
  return value.kind === 'call' && SUPPRESSORS.has(lastName(value.callee));
}

function hasItems(source: Expr): boolean {
  if (source.kind === 'collection') {
    return source.items.some(({ kind }) => kind !== 'starred');
  }
  if (source.kind !== 'call' || lastName(source.callee) !== 'range') {
    return false;
  }
  const bounds = source.args.map(({ value }) =>
    value.kind === 'constant' ? Number(value.text) : NaN
  );
  return bounds.length === 1 ? bounds[0] > 0 : bounds[0] < bounds[1];
}

const sureCalls = new WeakMap<Block, SureCalls>();
const callsIn = (body: Block): SureCalls =>
  entry(sureCalls, body, () => new SureCalls(body));

function hasDoubt(program: Program): boolean {
  const { mentions, definitions } = outlineOf(program);
  return [mentions, ...definitions.map(one => one.mentions)].some(words =>
    [...words].some(word => word.split('.').some(part => DOUBTS.has(part)))
  );
}

/** The name by which a function of the notebook or of a module is called. */
const calledAs = (name?: string): string | undefined => name?.split('.').pop();

/** `programs` are the notebook's cells by key, in their order. */
export function certaintyOf(
  programs: ReadonlyMap<string, Program>,
  definitions: ReadonlyMap<string, readonly Definition[]>,
  sources: Sources
): (key: string, finding: Finding | null) => boolean {
  const trusted = once(() => {
    const doubt = [...programs.values()].findIndex(hasDoubt);
    return new Set(
      [...programs.keys()].slice(0, doubt < 0 ? undefined : doubt)
    );
  });
  /** Whether calling a plain function surely leads to this line, or to a call of `next`. */
  const leadsTo = (name: string, line: number, next?: string): boolean => {
    const [only, other] = definitions.get(name) ?? [];
    if (!only || other || only.decorated) {
      return false;
    }
    const { program } = sources.get(only.source);
    const [statement] = program.body ?? [];
    if (
      statement?.kind !== 'function' ||
      statement.async ||
      hasDoubt(program)
    ) {
      return false;
    }
    const calls = callsIn(statement.code.body);
    return (
      !calls.isGenerator &&
      (next ? calls.hasCallOf(next) : calls.has(line - only.line + 1))
    );
  };
  return (key, finding) => {
    const body = programs.get(key)?.body;
    if (!finding || !trusted().has(key)) {
      return trusted().has(key);
    }
    const { line, through, origin, isOptional } = finding;
    return (
      !isOptional &&
      Boolean(body && callsIn(body).has(line, calledAs(through[0]))) &&
      through.every((name, at) =>
        leadsTo(name, origin.line, calledAs(through[at + 1]))
      )
    );
  };
}
