/** Python, reduced to what the analyses tell apart. Lines count from 1 in the cell. */

export interface Name {
  readonly kind: 'name';
  readonly id: string;
  readonly line: number;
}

export interface Argument {
  readonly keyword: string | null;
  /** `starred` for `*args` and `**kwargs`. */
  readonly value: Expr;
}

export interface Call {
  readonly kind: 'call';
  readonly callee: Expr;
  readonly args: readonly Argument[];
  readonly line: number;
}

export interface Attribute {
  readonly kind: 'attribute';
  readonly value: Expr;
  readonly name: string;
  readonly line: number;
}

export interface Parameter {
  readonly name: string;
  /** `*args` or `**kwargs`. */
  readonly rest: boolean;
  readonly fallback: Expr | null;
  readonly annotation: Expr | null;
}

/** What a `def` and a `lambda` have in common. */
export interface Lambda {
  readonly kind: 'lambda';
  readonly parameters: readonly Parameter[];
  readonly body: Block;
}

export interface Comprehension {
  readonly kind: 'comprehension';
  readonly type: 'list' | 'set' | 'dictionary' | 'generator';
  readonly loops: readonly { readonly target: Expr; readonly source: Expr }[];
  readonly conditions: readonly Expr[];
  readonly results: readonly Expr[];
}

export interface Magic {
  readonly kind: 'magic';
  /** Without its `%`; `!` for a shell escape and `?` for help. */
  readonly name: string;
  /** The rest of its first line. */
  readonly argument: string;
  /** The other lines of a cell magic. */
  readonly text: string | null;
  /** The Python that it runs. */
  readonly body: Block;
  /** What it reads through `{x}` and `$x`. */
  readonly expansions: readonly Expr[];
  readonly line: number;
}

export type Expr =
  | Name
  | Attribute
  | Call
  | Lambda
  | Comprehension
  | Magic
  | { readonly kind: 'string'; readonly value: string }
  /** A number, `None`, `True`, `False` or `...`. */
  | { readonly kind: 'constant'; readonly text: string }
  /** An f-string. */
  | { readonly kind: 'format'; readonly parts: readonly Expr[] }
  | { readonly kind: 'subscript'; readonly value: Expr; readonly index: Expr }
  /** Also a comparison, `await`, `yield`, and `:` for a slice. */
  | {
      readonly kind: 'operation';
      readonly operator: string;
      readonly operands: readonly Expr[];
    }
  /** `and`, `or` and `a if test else b`: the value is one of the options. */
  | {
      readonly kind: 'choice';
      readonly test: Expr | null;
      readonly options: readonly Expr[];
    }
  | {
      readonly kind: 'collection';
      readonly type: 'tuple' | 'list' | 'set' | 'dict';
      readonly items: readonly Expr[];
    }
  | { readonly kind: 'starred'; readonly value: Expr }
  /** `target := value`, or `value as target`. */
  | { readonly kind: 'binding'; readonly target: Expr; readonly value: Expr };

interface Definition {
  readonly name: string;
  readonly decorators: readonly Expr[];
  readonly line: number;
  /** With its decorators. */
  readonly source: string;
}

export interface FunctionDefinition extends Definition {
  readonly kind: 'function';
  readonly code: Lambda;
  readonly returns: Expr | null;
  readonly async: boolean;
}

export interface ClassDefinition extends Definition {
  readonly kind: 'class';
  readonly bases: readonly Expr[];
  readonly body: Block;
}

export interface Import {
  readonly kind: 'import';
  /** The name that it binds, or `*`. */
  readonly name: string;
  /** What that name stands for: `os` after `import os.path`. */
  readonly path: string;
  /** The module that it loads. */
  readonly module: string;
  readonly line: number;
}

/** One way through an `if`, a `match` or the handlers of a `try`. */
export interface Branch {
  readonly tests: readonly Expr[];
  readonly body: Block;
}

export type Statement =
  | FunctionDefinition
  | ClassDefinition
  | Import
  | { readonly kind: 'expression'; readonly value: Expr }
  | {
      readonly kind: 'assign';
      readonly targets: readonly Expr[];
      readonly value: Expr;
      readonly line: number;
      readonly source: string;
    }
  /** `target += value` and the like. */
  | {
      readonly kind: 'update';
      readonly operator: string;
      readonly target: Expr;
      readonly value: Expr;
    }
  | { readonly kind: 'delete'; readonly targets: readonly Expr[] }
  | { readonly kind: 'return'; readonly value: Expr | null }
  /** `raise`, `assert`, `break` and `continue`. */
  | { readonly kind: 'jump'; readonly values: readonly Expr[] }
  | { readonly kind: 'global' | 'nonlocal'; readonly names: readonly string[] }
  /** At most one branch runs; exactly one if the last has no test. */
  | { readonly kind: 'branch'; readonly branches: readonly Branch[] }
  /** With no target it is a `while`, and `source` is its test. */
  | {
      readonly kind: 'loop';
      readonly target: Expr | null;
      readonly source: Expr;
      readonly body: Block;
      readonly otherwise: Block;
    }
  | {
      readonly kind: 'with';
      readonly items: readonly Expr[];
      readonly body: Block;
    }
  | {
      readonly kind: 'try';
      /** With its `else`. */
      readonly body: Block;
      readonly handlers: readonly Branch[];
      readonly cleanup: Block;
    };

export type LoopStatement = Extract<Statement, { kind: 'loop' }>;

export type Block = readonly Statement[];

export interface Program {
  /** Null if it cannot be read: not Python, too long or too deeply nested. */
  readonly body: Block | null;
  readonly hasMagics: boolean;
  /** The magics of a cell that is too long to parse. */
  readonly escapes: Block;
}

/** Thrown on the way to a `Program` without a body. */
export class Unreadable extends Error {}

/** The argument at a position or under one of the keywords. */
export function argumentOf(
  call: Call,
  position: number | null,
  keywords: readonly string[] = []
): Expr | undefined {
  const named = call.args.find(
    ({ keyword }) => keyword !== null && keywords.includes(keyword)
  );
  if (named || position === null) {
    return named?.value;
  }
  // A starred argument at or before the position may fill it.
  return call.args.find(
    ({ keyword, value }, index) =>
      keyword === null &&
      (index === position || (index < position && value.kind === 'starred'))
  )?.value;
}

/** The `f` of `f` or of `a.b.f`; empty for any other expression. */
export function lastName(expr: Expr): string {
  return expr.kind === 'name'
    ? expr.id
    : expr.kind === 'attribute'
      ? expr.name
      : '';
}

/** The names that assigning to the target binds. */
export function boundNames(target: Expr): string[] {
  switch (target.kind) {
    case 'name':
      return [target.id];
    case 'starred':
      return boundNames(target.value);
    case 'collection':
      return target.items.flatMap(boundNames);
    default:
      return [];
  }
}

/** The expressions directly inside one, but for the bodies of lambdas and magics. */
export function partsOf(expr: Expr): readonly Expr[] {
  switch (expr.kind) {
    case 'name':
    case 'string':
    case 'constant':
      return [];
    case 'attribute':
    case 'starred':
      return [expr.value];
    case 'call':
      return [expr.callee, ...expr.args.map(({ value }) => value)];
    case 'lambda':
      return expr.parameters.flatMap(({ fallback, annotation }) =>
        [fallback, annotation].filter(part => part !== null)
      );
    case 'comprehension':
      return [
        ...expr.loops.flatMap(({ source, target }) => [source, target]),
        ...expr.conditions,
        ...expr.results
      ];
    case 'magic':
      return expr.expansions;
    case 'format':
      return expr.parts;
    case 'subscript':
      return [expr.value, expr.index];
    case 'operation':
      return expr.operands;
    case 'choice':
      return expr.test ? [expr.test, ...expr.options] : expr.options;
    case 'collection':
      return expr.items;
    case 'binding':
      return [expr.value, expr.target];
  }
}
