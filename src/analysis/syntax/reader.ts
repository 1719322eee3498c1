/** Reads a cell, with its magics, into a syntax tree. */
import {
  type Block,
  type Expr,
  type Magic,
  type Program,
  Unreadable
} from './ast';
import { type Escape, unescape } from './escapes';
import { CELL_ONLY, MAGICS, OPTIONS, roleOf } from './magics';
import { Statements } from './statements';
import type { ParseTree } from './tree';
import { validate } from './validate';

export interface Reading {
  readonly program: Program;
  /** What IPython makes of a line such as `ls -l` unless a variable has that name. */
  readonly automagic: {
    readonly name: string;
    readonly program: Program;
  } | null;
}

/** In characters. A longer cell is data, and parsing it would freeze a page. */
export const LONGEST_CELL = 200_000;
const DEEPEST_MAGIC = 8;
const EXPANSION = /\{\{|\$\$|\$([\p{L}_][\p{L}\p{N}_]*)|\{([^{}]+)\}/gu;

/** Reads a cell as IPython would. */
export function readCell(parse: ParseTree, cell: string): Reading {
  const source = cell.replace(/^\ufeff/, '').replace(/\r\n?/g, '\n');
  const program = readProgram(parse, source);
  const line = source.trim();
  const name = /^\w+(?![\w.])(?!\s*[=,])/.exec(line)?.[0];
  if (
    !name ||
    !MAGICS.has(name) ||
    CELL_ONLY.has(name) ||
    line.includes('\n')
  ) {
    return { program, automagic: null };
  }
  const magic = readProgram(parse, source.replace(name, `%${name} `));
  return program.body
    ? { program, automagic: { name, program: magic } }
    : { program: magic, automagic: null };
}

function readProgram(parse: ParseTree, source: string): Program {
  const reader = new Reader(parse);
  const body = attempt(() => reader.block(source, 1, 0));
  return { body, hasMagics: reader.hasMagics, escapes: reader.unparsed };
}

function attempt(read: () => Block): Block | null {
  try {
    return read();
  } catch (error) {
    if (error instanceof Unreadable) {
      return null;
    }
    throw error;
  }
}

/** For an offset in the text, its row from 0. */
function rowFinder(text: string): (offset: number) => number {
  const ends: number[] = [];
  for (let at = text.indexOf('\n'); at >= 0; at = text.indexOf('\n', at + 1)) {
    ends.push(at);
  }
  return offset => {
    let low = 0;
    for (let high = ends.length; low < high;) {
      const middle = (low + high) >> 1;
      if (ends[middle] < offset) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return low;
  };
}

class Reader {
  hasMagics = false;
  unparsed: Block = [];

  constructor(private readonly parse: ParseTree) {}

  block(source: string, firstLine: number, depth: number): Block {
    const { python, escapes } = unescape(source);
    this.hasMagics ||= escapes.length > 0;
    if (python.length > LONGEST_CELL) {
      this.unparsed = escapes.map(({ row, ...escape }) => ({
        kind: 'expression',
        value: {
          kind: 'magic',
          ...escape,
          body: [],
          expansions: [],
          line: firstLine + row
        }
      }));
    }
    if (python.length > LONGEST_CELL || depth > DEEPEST_MAGIC) {
      throw new Unreadable();
    }
    const tree = this.parse(python);
    validate(tree, python);
    const rowAt = rowFinder(python);
    const lines = escapes.length > 0 ? source.split('\n') : null;
    return new Statements({
      text: node => python.slice(node.start, node.end),
      line: node => firstLine + rowAt(node.start),
      source: node => {
        if (!lines) {
          return python.slice(node.start, node.end);
        }
        let last = rowAt(node.end);
        while (lines[last]?.endsWith('\\')) {
          last++;
        }
        return lines.slice(rowAt(node.start), last + 1).join('\n');
      },
      magic: index =>
        escapes[index] && this.magic(escapes[index], firstLine, depth + 1)
    }).block(tree);
  }

  private magic(escape: Escape, firstLine: number, depth: number): Magic {
    const { name, argument, text } = escape;
    const line = firstLine + escape.row;
    const role = roleOf(name);
    const below = () => this.block(text ?? '', line + 1, depth);
    let body: Block = [];
    let expansions: Expr[] = [];
    if (name === 'capture') {
      body = below();
    } else if (role === 'python' || role === 'timer') {
      const code = argument.replace(OPTIONS, '');
      body = [...this.block(code, line, depth), ...below()];
    } else if (name === '?' || /^p(?:info2?|doc|def|source|file)$/.test(name)) {
      expansions = this.expressions(argument, line, depth);
    } else {
      expansions = [...argument.matchAll(EXPANSION)].flatMap(match =>
        this.expressions(match[1] ?? match[2] ?? '', line, depth)
      );
      if (role === 'opaque' && text !== null) {
        // An extension's cell magic often wraps Python.
        body = attempt(below) ?? [];
      }
    }
    return { kind: 'magic', name, argument, text, body, expansions, line };
  }

  /** IPython leaves in place what is no expression, such as awk's `{print $1}`. */
  private expressions(code: string, line: number, depth: number): Expr[] {
    const block = attempt(() => this.block(`(${code})`, line, depth)) ?? [];
    return block.flatMap(one => (one.kind === 'expression' ? one.value : []));
  }
}
