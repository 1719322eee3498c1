/** Builds the outline of a cell from its syntax. */
import { entry } from '../util/collections';
import {
  type Block,
  type ClassDefinition,
  type Expr,
  type FunctionDefinition,
  type Import,
  type Lambda,
  lastName,
  partsOf,
  type Program,
  type Statement
} from '../syntax/ast';
import { roleOf } from '../syntax/magics';
import type { ModuleCode } from '../syntax/moduleCode';
import { absoluteName, importedMember } from '../syntax/project';
import { identifiers, wordSet } from '../util/words';
import {
  type Definition,
  DIRECTORY,
  globalName,
  type Meaning,
  type Outline,
  RESULT_SITES,
  type Site,
  topLevelName
} from './outline';
import {
  type Context,
  newScope,
  newUnit,
  OutlineBuilder
} from './outlineBuilder';

/** Decorators that call the function there and then. */
const EAGER_DECORATORS = wordSet('interact interact_manual');
const MUTATORS = wordSet(
  'append extend insert add update setdefault sort reverse'
);
const DIRECTORY_MAGICS = wordSet('cd pushd popd');
const UNKNOWN: Meaning = { kind: 'unknown' };
const outlines = new WeakMap<Program, Outline>();
const moduleOutlines = new WeakMap<ModuleCode, Map<string, Outline>>();

export function outlineOf(program: Program): Outline {
  return entry(outlines, program, () => new Outliner(program).outline);
}

/** A module's top-level code is among its definitions, since an import calls it. */
export function moduleOutlineOf(
  code: ModuleCode,
  name: string,
  packageName: string
): Outline {
  const known = entry(moduleOutlines, code, () => new Map<string, Outline>());
  return entry(known, `${name} ${packageName}`, () => {
    const program = { body: code.body, hasMagics: false, escapes: [] };
    const { outline } = new Outliner(program, name, packageName);
    outline.definitions.push({
      name: topLevelName(name),
      kind: 'function',
      line: 1,
      get source() {
        return code.topLevel();
      },
      decorated: false,
      bases: [],
      units: new Map([['', outline.main]]),
      mentions: outline.mentions
    });
    return outline;
  });
}

function element(whole: Meaning, position: number | null): Meaning {
  return whole.kind === 'value' || whole.kind === 'element'
    ? {
        kind: 'element',
        site: whole.site,
        positions: [...(whole.positions ?? []), position]
      }
    : UNKNOWN;
}

/** Walks a cell's syntax. */
class Outliner extends OutlineBuilder {
  constructor(
    { body, escapes }: Program,
    module?: string,
    private readonly packageName = ''
  ) {
    super(module);
    const { scope, main, mentions } = this.outline;
    this.outline.opaque = body === null;
    const span = { until: Infinity };
    this.block(body ?? escapes, { scope, unit: main, span, mentions });
  }

  private block(block: Block, context: Context): void {
    block.forEach(statement => this.statement(statement, context));
  }

  private assign(target: Expr, meaning: Meaning, context: Context): void {
    if (target.kind === 'name') {
      this.bind(target.id, meaning, context);
    } else if (target.kind === 'collection') {
      const isFixed = target.items.every(({ kind }) => kind !== 'starred');
      target.items.forEach((item, at) =>
        this.assign(item, element(meaning, isFixed ? at : null), context)
      );
    } else if (target.kind === 'starred') {
      this.assign(target.value, UNKNOWN, context);
    } else {
      if (target.kind === 'attribute' && meaning.kind === 'value') {
        entry(this.outline.fields, target.name, () => []).push(meaning.site);
      }
      this.mutate(target);
      this.visit(partsOf(target), context);
    }
  }

  private mutate(expr: Expr): void {
    if (expr.kind === 'name') {
      this.outline.mutated.add(globalName(expr.id, this.outline.scope));
    } else if (expr.kind === 'subscript' || expr.kind === 'attribute') {
      this.mutate(expr.value);
    }
  }

  private statement(statement: Statement, context: Context): void {
    switch (statement.kind) {
      case 'function':
      case 'class':
        return this.definition(statement, context);
      case 'import':
        return this.import(statement, context);
      case 'expression':
        // A docstring uses nothing.
        if (statement.value.kind !== 'string') {
          this.visit([statement.value], context);
        }
        return;
      case 'assign': {
        const { targets, value } = statement;
        const [first] = targets;
        if (
          value.kind === 'lambda' &&
          first.kind === 'name' &&
          targets.length === 1 &&
          !context.scope.parent
        ) {
          const { units, mentions } = this.define(
            {
              ...statement,
              name: first.id,
              kind: 'lambda',
              decorated: false,
              bases: []
            },
            context
          );
          this.visit(partsOf(value), context);
          const unit = entry(units, '', newUnit);
          return this.code(value, { ...context, unit, mentions }, true);
        }
        this.visit([value], context);
        const site = this.site(value, context);
        return targets.forEach(target =>
          this.assign(target, { kind: 'value', site }, context)
        );
      }
      case 'update': {
        const { target, operator, value } = statement;
        this.visit([target, value], context);
        const site = this.site(
          { kind: 'operation', operator, operands: [target, value] },
          context
        );
        if (target.kind === 'attribute') {
          entry(this.outline.fields, target.name, () => []).push(site);
        }
        return target.kind === 'name'
          ? this.bind(target.id, { kind: 'value', site }, context)
          : this.mutate(target);
      }
      case 'delete':
        return this.visit(statement.targets, context);
      case 'return':
        if (statement.value) {
          this.visit([statement.value], context);
          context.unit.returns.push(this.site(statement.value, context));
        }
        return;
      case 'jump':
        return this.visit(statement.values, context);
      case 'global':
      case 'nonlocal':
        return statement.names.forEach(name =>
          context.scope.outer.set(name, statement.kind)
        );
      case 'branch':
        return statement.branches.forEach(({ tests, body }) =>
          this.maybe(context, inner => {
            this.visit(tests, inner);
            this.block(body, inner);
          })
        );
      case 'loop':
        this.repeatedly(context, inner => {
          this.loop(statement.target, statement.source, inner, inner);
          this.block(statement.body, inner);
        });
        return this.maybe(context, inner =>
          this.block(statement.otherwise, inner)
        );
      case 'with':
        this.visit(statement.items, context);
        return this.maybe(context, inner => this.block(statement.body, inner));
      case 'try':
        this.maybe(context, inner => this.block(statement.body, inner));
        this.statement(
          { kind: 'branch', branches: statement.handlers },
          context
        );
        return this.block(statement.cleanup, context);
    }
  }

  private import(statement: Import, context: Context): void {
    const { name, line } = statement;
    const module = absoluteName(statement.module, this.packageName);
    const member = importedMember(statement);
    const path = member
      ? `${module}.${member}`
      : name === '*'
        ? module
        : statement.path;
    context.mentions.add(module).add(path.split('.').pop()!);
    context.unit.imports.push({
      name: member ? path : name === '*' ? `${module}.*` : module,
      line,
      at: this.now
    });
    if (name === '*') {
      this.outline.starImports.push(path);
    }
    this.bind(name, { kind: 'import', path }, context);
  }

  private loop(
    target: Expr | null,
    source: Expr,
    outer: Context,
    inner: Context
  ): void {
    this.visit([source], outer);
    if (target) {
      const site = this.site(source, outer);
      this.assign(target, element({ kind: 'value', site }, null), inner);
    }
  }

  private definition(
    statement: FunctionDefinition | ClassDefinition,
    context: Context
  ): void {
    const { name, line, source, kind, decorators } = statement;
    const bases = kind === 'class' ? statement.bases : [];
    const self: Expr = { kind: 'name', id: name, line };
    const decorate = (inner: Context, args: Expr[]) =>
      decorators.forEach(decorator => {
        const callee = decorator.kind === 'call' ? decorator.callee : decorator;
        const last = lastName(callee);
        const passed = EAGER_DECORATORS.has(last) ? args : [];
        const call: Expr = {
          kind: 'call',
          callee: decorator,
          args: passed.map(value => ({ keyword: null, value })),
          line: 'line' in decorator ? decorator.line : line
        };
        this.visit([call], inner);
      });
    decorate(context, [self]);
    this.visit(kind === 'class' ? bases : partsOf(statement.code), context);

    let own: Definition | undefined;
    if (context.scope.parent) {
      this.bind(name, UNKNOWN, context);
    } else {
      const decorated = decorators.length > 0;
      const sites = bases.map(base => this.site(base, context));
      own = this.define(
        { name, kind, line, source, decorated, bases: sites },
        context
      );
    }
    const mentions = own?.mentions ?? context.mentions;
    if (kind === 'class') {
      const scope = newScope(context.scope, 'class');
      this.block(statement.body, { ...context, scope, mentions, owner: own });
      if (own) {
        for (const [field, bindings] of scope.bindings) {
          const sites = bindings.flatMap(({ meaning }) =>
            meaning.kind === 'value' ? meaning.site : []
          );
          entry(this.outline.fields, field, () => []).push(...sites);
        }
      }
      return;
    }
    const holder = own ?? context.owner;
    const unit = holder
      ? entry(holder.units, own ? '' : name, newUnit)
      : { ...context.unit, returns: [] };
    const inner = { ...context, unit, mentions };
    if (holder) {
      // A call goes through whatever the decorators wrapped around it.
      decorate(inner, []);
    }
    const isStatic = decorators.some(
      one => one.kind === 'name' && one.id === 'staticmethod'
    );
    this.code(
      statement.code,
      inner,
      holder !== undefined,
      isStatic ? undefined : context.owner
    );
  }

  private code(
    code: Lambda,
    context: Context,
    isNamed: boolean,
    owner?: Definition
  ): void {
    const scope = newScope(context.scope, 'function');
    const defaults = new Map<string, Site>();
    if (isNamed) {
      scope.signature = {
        parameters: code.parameters,
        isMethod: owner !== undefined,
        defaults
      };
    }
    const inner = {
      ...context,
      scope,
      span: { until: Infinity },
      loop: undefined,
      owner: undefined
    };
    code.parameters.forEach(({ name, fallback, annotation }, index) => {
      const first: Meaning =
        owner && index === 0 ? { kind: 'instance', name: owner.name } : UNKNOWN;
      this.bind(name, first, inner, true);
      const made: Expr | null = annotation && {
        kind: 'call',
        callee: annotation,
        args: [],
        line: 0
      };
      for (const expr of [fallback, made]) {
        if (expr) {
          const site = this.site(expr, context);
          this.bind(name, { kind: 'value', site }, inner, true);
          if (expr === fallback) {
            defaults.set(name, site);
          }
        }
      }
    });
    this.block(code.body, inner);
  }

  private visit(exprs: readonly Expr[], context: Context): void {
    for (const expr of exprs) {
      switch (expr.kind) {
        case 'string':
          identifiers(expr.value).forEach(word =>
            context.mentions.add(`'${word}`)
          );
          continue;
        case 'binding':
          this.visit([expr.value], context);
          this.assign(
            expr.target,
            { kind: 'value', site: this.site(expr.value, context) },
            context
          );
          continue;
        case 'choice':
          this.maybe(context, inner => this.visit(partsOf(expr), inner));
          continue;
        case 'comprehension': {
          const inner = {
            ...context,
            scope: newScope(context.scope, 'comprehension')
          };
          expr.loops.forEach(({ target, source }, index) =>
            this.loop(target, source, index === 0 ? context : inner, inner)
          );
          this.visit([...expr.conditions, ...expr.results], inner);
          if (expr.results.length === 1) {
            RESULT_SITES.set(expr, this.site(expr.results[0], inner));
          }
          continue;
        }
        case 'lambda':
          this.code(
            expr,
            {
              ...context,
              unit: { ...context.unit, returns: [] }
            },
            false
          );
          break;
        case 'magic':
          this.outline.opaque ||= roleOf(expr.name) === 'opaque';
          identifiers(expr.argument).forEach(word =>
            context.mentions.add(`'${word}`)
          );
          this.block(expr.body, context);
          break;
        case 'name':
          context.mentions.add(expr.id);
          break;
        case 'attribute':
          context.mentions.add(`.${expr.name}`);
          if (MUTATORS.has(expr.name)) {
            this.mutate(expr.value);
          }
          break;
        default:
          break;
      }
      this.visit(partsOf(expr), context);
      if (
        expr.kind === 'call' ||
        expr.kind === 'magic' ||
        expr.kind === 'attribute' ||
        expr.kind === 'name'
      ) {
        const site = this.site(expr, context);
        context.unit.sites.push(site);
        if (
          expr.kind === 'call'
            ? lastName(expr.callee) === 'chdir'
            : expr.kind === 'magic' && DIRECTORY_MAGICS.has(expr.name)
        ) {
          this.bind(DIRECTORY, { kind: 'directory', site }, context);
        }
      }
    }
  }
}
