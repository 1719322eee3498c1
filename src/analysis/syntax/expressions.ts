/** Converts the parser's expressions to our syntax tree. */
import { mapAll } from '../util/collections';
import type {
  Argument,
  Block,
  Comprehension,
  Expr,
  Lambda,
  Magic,
  Parameter
} from './ast';
import { PLACEHOLDER } from './escapes';
import { decode } from './strings';
import { every, type Node, ofType, optional, required } from './tree';

/** The text that a tree was parsed from. */
export interface Origin {
  text(node: Node): string;
  line(node: Node): number;
  /** As the author wrote it, magics and all. */
  source(node: Node): string;
  magic(index: number): Magic | undefined;
}

const COLLECTIONS = new Map<string, 'tuple' | 'list' | 'set' | 'dict'>([
  ['tuple', 'tuple'],
  ['expression_list', 'tuple'],
  ['pattern_list', 'tuple'],
  ['tuple_pattern', 'tuple'],
  ['list', 'list'],
  ['list_pattern', 'list'],
  ['set', 'set'],
  ['dictionary', 'dict']
]);

export function operation(operator: string, operands: Expr[]): Expr {
  return { kind: 'operation', operator, operands };
}

/** Turns the expressions of a tree into our own. */
export class Expressions {
  constructor(private readonly origin: Origin) {}

  all(nodes: readonly Node[]): Expr[] {
    return mapAll(nodes, node =>
      node.type === 'pair' ? this.all(node.children) : this.one(node)
    );
  }

  /** Several expressions with commas between them are a tuple. */
  joined(nodes: readonly Node[]): Expr {
    return nodes.length === 1
      ? this.one(nodes[0])
      : { kind: 'collection', type: 'tuple', items: this.all(nodes) };
  }

  field(node: Node, field: string): Expr {
    return this.one(required(node, field));
  }

  maybe(node: Node, field: string): Expr | null {
    const child = optional(node, field);
    return child ? this.one(child) : null;
  }

  one(node: Node): Expr {
    const { origin } = this;
    const { children } = node;
    switch (node.type) {
      case 'identifier': {
        const id = origin.text(node);
        const magic =
          id.startsWith(PLACEHOLDER) &&
          origin.magic(Number(id.slice(PLACEHOLDER.length)));
        return magic || { kind: 'name', id, line: origin.line(node) };
      }
      case 'integer':
      case 'float':
      case 'true':
      case 'false':
      case 'none':
      case 'ellipsis':
        return { kind: 'constant', text: origin.text(node) };
      case 'string':
        return this.string([node]);
      case 'concatenated_string':
        return this.string(children);
      case 'attribute': {
        const name = required(node, 'attribute');
        return {
          kind: 'attribute',
          value: this.field(node, 'object'),
          name: origin.text(name),
          line: origin.line(name)
        };
      }
      case 'subscript':
        return {
          kind: 'subscript',
          value: this.field(node, 'value'),
          index: this.joined(every(node, 'subscript'))
        };
      case 'call': {
        const callee = this.field(node, 'function');
        return {
          kind: 'call',
          callee,
          args: this.arguments(required(node, 'arguments')),
          line: callee.kind === 'attribute' ? callee.line : origin.line(node)
        };
      }
      case 'binary_operator':
      case 'unary_operator':
      case 'comparison_operator': {
        const isOperator = (child: Node) => child.field?.startsWith('operator');
        const operators = children.filter(isOperator).map(({ type }) => type);
        return operation(
          operators.find(type => type.endsWith('in')) ?? operators[0],
          this.all(children.filter(child => !isOperator(child)))
        );
      }
      case 'not_operator':
        return operation('not', this.all(children));
      case 'slice':
        return operation(':', this.all(children));
      case 'yield':
        return children[1]?.type === 'from'
          ? operation('yield', [
              { kind: 'starred', value: this.one(children[2]) }
            ])
          : operation('yield', this.all(children.slice(1)));
      case 'boolean_operator':
        return { kind: 'choice', test: null, options: this.all(children) };
      case 'conditional_expression': {
        const [yes, test, no] = this.all(children);
        // The grammar binds `:=` and `as` tighter than Python does.
        const [bound, value] =
          yes.kind === 'binding' && children[0].type === 'named_expression'
            ? [yes, [yes.value, no]]
            : no.kind === 'binding' && children[2].type === 'as_pattern'
              ? [no, [yes, no.value]]
              : [null, [yes, no]];
        const choice: Expr = { kind: 'choice', test, options: value };
        return bound ? { ...bound, value: choice } : choice;
      }
      case 'named_expression':
        return {
          kind: 'binding',
          target: this.field(node, 'name'),
          value: this.field(node, 'value')
        };
      case 'as_pattern': {
        const alias = required(node, 'alias');
        return {
          kind: 'binding',
          target: this.joined(alias.children),
          value: this.one(children[0])
        };
      }
      case 'list_splat':
      case 'dictionary_splat':
      case 'list_splat_pattern':
        return { kind: 'starred', value: this.one(children[0]) };
      case 'parenthesized_expression':
      case 'parenthesized_list_splat':
      case 'type':
      case 'member_type':
        return this.one(children[0]);
      case 'lambda':
        return this.lambda(node, [
          { kind: 'return', value: this.field(node, 'body') }
        ]);
      case 'list_comprehension':
      case 'set_comprehension':
      case 'dictionary_comprehension':
      case 'generator_expression':
        return {
          kind: 'comprehension',
          type: node.type.split('_')[0] as Comprehension['type'],
          loops: ofType(node, 'for_in_clause').map(clause => ({
            target: this.field(clause, 'left'),
            source: this.joined(every(clause, 'right'))
          })),
          conditions: ofType(node, 'if_clause').flatMap(clause =>
            this.all(clause.children)
          ),
          results: this.all([required(node, 'body')])
        };
      default: {
        const type = COLLECTIONS.get(node.type);
        const items = this.all(children);
        return type
          ? { kind: 'collection', type, items }
          : operation(node.type, items);
      }
    }
  }

  arguments(node: Node): Argument[] {
    const nodes = node.type === 'argument_list' ? node.children : [node];
    return nodes.map(child =>
      child.type === 'keyword_argument'
        ? {
            keyword: this.origin.text(required(child, 'name')),
            value: this.field(child, 'value')
          }
        : { keyword: null, value: this.one(child) }
    );
  }

  lambda(node: Node, body: Block): Lambda {
    const parameters = (optional(node, 'parameters')?.children ?? [])
      .filter(({ type }) => !type.endsWith('_separator'))
      .map((parameter): Parameter => {
        const spelled = this.origin.text(parameter);
        let name = parameter;
        while (name.children.length > 0) {
          name = name.children[0];
        }
        return {
          name: this.origin.text(name),
          rest: spelled.startsWith('*'),
          fallback: this.maybe(parameter, 'value'),
          annotation: this.maybe(parameter, 'type')
        };
      });
    return { kind: 'lambda', parameters, body };
  }

  private string(literals: readonly Node[]): Expr {
    const parts = literals.flatMap(({ children: [start, ...pieces] }) =>
      pieces.map((piece): Expr => {
        if (piece.type !== 'string_content') {
          return this.interpolation(piece);
        }
        const value = decode(this.origin.text(piece), this.origin.text(start));
        return value === null
          ? operation('format', [])
          : { kind: 'string', value };
      })
    );
    return parts.every(part => part.kind === 'string')
      ? { kind: 'string', value: parts.map(part => part.value).join('') }
      : { kind: 'format', parts };
  }

  private interpolation(node: Node): Expr {
    const inner = required(node, 'expression');
    // With `!r`, `=` or a format, the text is no longer just the value's.
    if (node.end - node.start === inner.end - inner.start + 2) {
      return this.one(inner);
    }
    const nested = optional(node, 'format_specifier')?.children ?? [];
    return operation('format', [
      this.one(inner),
      ...nested.map(child => this.interpolation(child))
    ]);
  }
}
