// Finds the names that a Python cell assigns.
import { readFileSync } from 'node:fs';
import { Unreadable } from '../../analysis/syntax/ast';
import {
  loadParser,
  optional,
  required,
  type Node,
  type ParseTree
} from '../../analysis/syntax/tree';
import {
  commentOn,
  type Declaration,
  type ReadDeclarations
} from './declaration';
import { collectionOf, shapeOfAnnotation, UNKNOWN, type Shape } from './shape';

const LITERAL_TYPES = new Map([
  ['string', 'str'],
  ['concatenated_string', 'str'],
  ['integer', 'int'],
  ['float', 'float'],
  ['true', 'bool'],
  ['false', 'bool'],
  ['list', 'list'],
  ['tuple', 'tuple'],
  ['dictionary', 'dict']
]);
const OWN_SCOPE = /^(function|class)_definition$/;
const UNPACKING = /^(pattern_list|(tuple|list|list_splat)_pattern)$/;
const SEQUENCE = /^(expression_list|tuple|list)$/;
/** A magic or a shell command, alone or as the value of an assignment. */
const MAGIC = /(?<=^[ \t]*(?:\w+[ \t]*=[ \t]*)?)[%!].*/gm;

function typeOf(value: Node | undefined): string | null {
  return value?.type === 'unary_operator'
    ? typeOf(optional(value, 'argument'))
    : (LITERAL_TYPES.get(value?.type ?? '') ?? null);
}

function shapeOf(value: Node | undefined, source: string): Shape {
  const type = typeOf(value);
  if (!value || type === 'bool') {
    return UNKNOWN;
  }
  if (type === 'dict') {
    const fields = new Map(
      value.children
        .filter(child => child.type === 'pair')
        .map(pair => {
          const { start, end } = required(pair, 'key');
          const key = source.slice(start, end).replace(/^["']|["']$/g, '');
          return [key, shapeOf(required(pair, 'value'), source)];
        })
    );
    return collectionOf([...fields.values()], fields);
  }
  if (SEQUENCE.test(value.type) || value.type === 'set') {
    return collectionOf(value.children.map(item => shapeOf(item, source)));
  }
  return type ? { kind: type === 'str' ? 'text' : 'number' } : UNKNOWN;
}

function assignmentsIn(node: Node): Node[] {
  if (OWN_SCOPE.test(node.type)) {
    return [];
  }
  const inner = node.children.flatMap(assignmentsIn);
  return node.type === 'assignment' ? [node, ...inner] : inner;
}

/** Each name in a target, with its own part of the value if the source shows that. */
function bindings(target: Node, value?: Node): [Node, Node | undefined][] {
  if (!UNPACKING.test(target.type)) {
    return target.type === 'identifier' ? [[target, value]] : [];
  }
  const parts =
    value &&
    SEQUENCE.test(value.type) &&
    value.children.length === target.children.length
      ? value.children
      : [];
  return target.children.flatMap((each, at) => bindings(each, parts[at]));
}

function declarationsOf(assignment: Node, source: string): Declaration[] {
  const text = (node: Node | undefined): string | null =>
    node ? source.slice(node.start, node.end) : null;
  let assigned = optional(assignment, 'right');
  while (assigned?.type === 'assignment') {
    assigned = optional(assigned, 'right');
  }
  const [, typeComment, help] = /^(?:type:\s*(?!ignore)(\S+)\s*)?(.*)/s.exec(
    commentOn(source, assignment.start, assignment.end)
  )!;
  const annotation = text(optional(assignment, 'type')) ?? typeComment;
  return bindings(required(assignment, 'left'), assigned).map(
    ([name, value]) => ({
      name: text(name)!,
      type: annotation ?? typeOf(value),
      default: text(value),
      help,
      shape: shapeOfAnnotation(annotation ?? '') ?? shapeOf(value, source)
    })
  );
}

function treeOf(parse: ParseTree, python: string): Node | null {
  try {
    return parse(python);
  } catch (error) {
    if (error instanceof Unreadable) {
      return null;
    }
    throw error;
  }
}

/** The build puts the parser's files beside the bundle. */
export async function loadPythonReader(): Promise<ReadDeclarations> {
  const [runtime, grammar] = ['web-tree-sitter', 'tree-sitter-python'].map(
    name => readFileSync(new URL(`${name}.wasm`, import.meta.url))
  );
  const parse = await loadParser({ runtime, grammar });
  return source => {
    // A name of the same length leaves all else in its place.
    const tree =
      treeOf(parse, source) ??
      treeOf(
        parse,
        source.replace(MAGIC, magic => '_'.repeat(magic.length))
      );
    return (
      tree && assignmentsIn(tree).flatMap(node => declarationsOf(node, source))
    );
  };
}
