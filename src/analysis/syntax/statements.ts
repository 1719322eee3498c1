/** Converts the parser's statements to our syntax tree. */
import { mapAll } from '../util/collections';
import {
  type Block,
  type Branch,
  type Expr,
  type Import,
  type Statement,
  Unreadable
} from './ast';
import { Expressions, operation, type Origin } from './expressions';
import { every, type Node, ofType, optional, required } from './tree';

/** Turns the statements of a tree into our own. */
export class Statements {
  private readonly expr: Expressions;

  constructor(private readonly origin: Origin) {
    this.expr = new Expressions(origin);
  }

  block(node: Node | undefined): Block {
    return mapAll(node?.children ?? [], child => this.statement(child));
  }

  /** The block of a statement or of a clause. */
  private body(node: Node | undefined): Block {
    return this.block(node && ofType(node, 'block')[0]);
  }

  private statement(node: Node): Statement | Statement[] {
    const { expr, origin } = this;
    const { children } = node;
    switch (node.type) {
      case 'expression_statement':
        return this.simple(node);
      case 'import_statement':
      case 'import_from_statement':
      case 'future_import_statement':
        return this.imports(node);
      case 'function_definition':
      case 'class_definition':
        return this.definition(node, node);
      case 'decorated_definition':
        return this.definition(required(node, 'definition'), node);
      case 'return_statement':
        return {
          kind: 'return',
          value: children.length > 0 ? expr.joined(children) : null
        };
      case 'delete_statement':
        return { kind: 'delete', targets: expr.all(children) };
      case 'raise_statement':
      case 'assert_statement':
      case 'break_statement':
      case 'continue_statement':
        return { kind: 'jump', values: expr.all(children) };
      case 'pass_statement':
        return [];
      case 'global_statement':
      case 'nonlocal_statement':
        return {
          kind: node.type === 'global_statement' ? 'global' : 'nonlocal',
          names: children.map(child => origin.text(child))
        };
      case 'if_statement':
        return {
          kind: 'branch',
          branches: [node, ...every(node, 'alternative')].map(clause => ({
            tests: expr.all(every(clause, 'condition')),
            body: this.body(clause)
          }))
        };
      case 'match_statement':
        return this.match(node);
      case 'for_statement':
      case 'while_statement':
        return {
          kind: 'loop',
          target: expr.maybe(node, 'left'),
          source: expr.maybe(node, 'right') ?? expr.field(node, 'condition'),
          body: this.body(node),
          otherwise: this.body(optional(node, 'alternative'))
        };
      case 'with_statement':
        return {
          kind: 'with',
          items: ofType(node, 'with_clause')[0]
            .children.map(item => expr.field(item, 'value'))
            .flatMap(item => (item.kind === 'collection' ? item.items : item)),
          body: this.body(node)
        };
      case 'try_statement':
        return {
          kind: 'try',
          body: [node, ...ofType(node, 'else_clause')].flatMap(clause =>
            this.body(clause)
          ),
          handlers: ofType(node, 'except_clause').map(clause => {
            const value = expr.joined(every(clause, 'value'));
            const target = expr.maybe(clause, 'alias');
            return {
              tests: [target ? { kind: 'binding', target, value } : value],
              body: this.body(clause)
            };
          }),
          cleanup: this.body(ofType(node, 'finally_clause')[0])
        };
      case 'type_alias_statement': {
        const [left] = required(node, 'left').children;
        const name = left.type === 'generic_type' ? left.children[0] : left;
        // The grammar also takes `type(x).y = 1` for one of these.
        if (name.type !== 'identifier') {
          throw new Unreadable();
        }
        return this.assign(node, [expr.one(name)], expr.field(node, 'right'));
      }
      default:
        // Python 2's `print` and `exec`.
        throw new Unreadable();
    }
  }

  private assign(node: Node, targets: Expr[], value: Expr): Statement {
    const line = this.origin.line(node);
    const source = value.kind === 'lambda' ? this.origin.source(node) : '';
    return { kind: 'assign', targets, value, line, source };
  }

  private simple(node: Node): Statement | Statement[] {
    const { expr } = this;
    const [first] = node.children;
    if (first.type === 'augmented_assignment') {
      const target = expr.field(first, 'left');
      const operator = required(first, 'operator').type.slice(0, -1);
      return {
        kind: 'update',
        operator,
        target,
        value: expr.field(first, 'right')
      };
    }
    if (first.type !== 'assignment') {
      return { kind: 'expression', value: expr.joined(node.children) };
    }
    const statements: Statement[] = [];
    const targets: Expr[] = [];
    let value: Node | undefined = first;
    for (; value?.type === 'assignment'; value = optional(value, 'right')) {
      targets.push(expr.field(value, 'left'));
    }
    if (value) {
      statements.push(this.assign(node, targets, expr.one(value)));
    }
    const annotation = expr.maybe(first, 'type');
    if (annotation) {
      statements.push({
        kind: 'expression',
        value: operation('annotation', [annotation])
      });
    }
    return statements;
  }

  private imports(node: Node): Import[] {
    const text = (part: Node) => this.origin.text(part).replace(/[\s\\]/g, '');
    const line = this.origin.line(node);
    const source = optional(node, 'module_name');
    const from =
      node.type === 'future_import_statement'
        ? '__future__'
        : source && text(source);
    if (from && ofType(node, 'wildcard_import').length > 0) {
      return [{ kind: 'import', name: '*', path: from, module: from, line }];
    }
    return every(node, 'name').map(item => {
      const alias = optional(item, 'alias');
      const dotted = text(alias ? required(item, 'name') : item);
      const name = alias ? text(alias) : dotted.split('.')[0];
      const path = from ? `${from}.${dotted}` : alias ? dotted : name;
      return { kind: 'import', name, path, module: from ?? dotted, line };
    });
  }

  private definition(node: Node, whole: Node): Statement {
    const { expr, origin } = this;
    const shared = {
      name: origin.text(required(node, 'name')),
      decorators: ofType(whole, 'decorator').flatMap(decorator =>
        expr.all(decorator.children)
      ),
      line: origin.line(node),
      source: origin.source(whole)
    };
    if (node.type === 'class_definition') {
      const bases = every(node, 'superclasses')
        .flatMap(list => expr.arguments(list))
        .map(({ value }) => value);
      return { kind: 'class', ...shared, bases, body: this.body(node) };
    }
    return {
      kind: 'function',
      ...shared,
      code: expr.lambda(node, this.body(node)),
      returns: expr.maybe(node, 'return_type'),
      async: node.children[0].type === 'async'
    };
  }

  /** Each capture is bound to the subject or to a part of it. */
  private match(node: Node): Statement[] {
    const subject = this.expr.joined(every(node, 'subject'));
    const branches = required(node, 'body').children.map((clause): Branch => {
      const reads: Expr[] = [];
      const captures: Expr[] = [];
      const visit = (pattern: Node, parent: Node): void => {
        const { type, children } = pattern;
        if (type === 'dotted_name') {
          const isClass = parent.type === 'class_pattern';
          const names = isClass || children.length > 1 ? reads : captures;
          names.push(this.expr.one(children[0]));
        } else if (type === 'identifier') {
          if (parent.type !== 'keyword_pattern') {
            captures.push(this.expr.one(pattern));
          }
        } else {
          children.forEach(child => visit(child, pattern));
        }
      };
      ofType(clause, 'case_pattern').forEach(child => visit(child, clause));
      const part = operation('match', [subject, ...reads]);
      const target: Expr = {
        kind: 'collection',
        type: 'list',
        items: captures
      };
      return {
        tests: [
          { kind: 'binding', target, value: part },
          ...this.expr.all(optional(clause, 'guard')?.children ?? [])
        ],
        body: this.body(clause)
      };
    });
    return [{ kind: 'branch', branches }];
  }
}
