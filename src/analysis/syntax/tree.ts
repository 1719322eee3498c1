/** Loads the parser, and gives access to its nodes. */
import { Language, Parser, type TreeCursor } from 'web-tree-sitter';
import { Unreadable } from './ast';

/** A node of tree-sitter's, copied out of wasm. */
export interface Node {
  readonly type: string;
  readonly field: string | null;
  readonly start: number;
  readonly end: number;
  readonly children: Node[];
}

/** Throws `Unreadable` for a syntax error, and for nesting that would overflow the stack. */
export type ParseTree = (python: string) => Node;

export interface Wasm {
  readonly runtime: Uint8Array;
  readonly grammar: Uint8Array;
}

const DEEPEST = 300;
const NOISE = new Set(['comment', 'line_continuation', 'string_end']);
const LEAVES = new Set(['identifier', 'integer', 'float', 'string_content']);
/** The nodes whose keywords and operators matter. */
const WITH_TOKENS = new Set([
  'binary_operator',
  'unary_operator',
  'comparison_operator',
  'augmented_assignment',
  'function_definition',
  'yield'
]);

export async function loadParser(wasm: Wasm): Promise<ParseTree> {
  await Parser.init({
    wasmBinary: wasm.runtime,
    // Else the runtime works out a URL from `import.meta`, which a bundle may lack.
    locateFile: (name: string) => name
  });
  const language = await Language.load(wasm.grammar);
  const parser = new Parser().setLanguage(language);
  const named = language.types.map((_, id) => language.nodeTypeIsNamed(id));

  function copy(cursor: TreeCursor, type: string, depth: number): Node {
    if (depth > DEEPEST) {
      throw new Unreadable();
    }
    const node: Node = {
      type,
      field: language.fields[cursor.currentFieldId] ?? null,
      start: cursor.startIndex,
      end: cursor.endIndex,
      children: []
    };
    if (!LEAVES.has(type) && cursor.gotoFirstChild()) {
      const withTokens = WITH_TOKENS.has(type);
      do {
        const id = cursor.nodeTypeId;
        if ((named[id] || withTokens) && !NOISE.has(language.types[id])) {
          node.children.push(copy(cursor, language.types[id], depth + 1));
        }
      } while (cursor.gotoNextSibling());
      cursor.gotoParent();
    }
    return node;
  }

  return python => {
    // Recovering from an error can take quadratic time, and its result is of no use.
    const tree = parser.parse(python, null, {
      progressCallback: state => state.hasError
    });
    if (!tree) {
      parser.reset();
      throw new Unreadable();
    }
    const cursor = tree.walk();
    try {
      if (tree.rootNode.hasError) {
        throw new Unreadable();
      }
      return copy(cursor, 'module', 0);
    } finally {
      cursor.delete();
      tree.delete();
    }
  };
}

export function optional(node: Node, field: string): Node | undefined {
  return node.children.find(child => child.field === field);
}

export function required(node: Node, field: string): Node {
  const child = optional(node, field);
  if (!child) {
    throw new Unreadable();
  }
  return child;
}

export function every(node: Node, field: string): Node[] {
  return node.children.filter(child => child.field === field);
}

export function ofType(node: Node, type: string): Node[] {
  return node.children.filter(child => child.type === type);
}
