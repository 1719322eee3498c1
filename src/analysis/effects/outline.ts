/** The outline of a cell: its scopes, bindings, definitions and calls. */
import type { Expr, Parameter } from '../syntax/ast';

/** The working directory is kept as a variable, under a name that no Python one can have. */
export const DIRECTORY = ' directory';

/** For a comprehension that makes a list, a set or a generator, where its item stands. */
export const RESULT_SITES = new WeakMap<Expr, Site>();

export interface Signature {
  readonly parameters: readonly Parameter[];
  /** Its first parameter is the object. */
  readonly isMethod: boolean;
  readonly defaults: Map<string, Site>;
}

export interface Scope {
  /** Null for the cell itself. */
  readonly parent: Scope | null;
  readonly bindings: Map<string, Binding[]>;
  /** Names declared `global` or `nonlocal` here. */
  readonly outer: Map<string, 'global' | 'nonlocal'>;
  readonly kind: 'cell' | 'function' | 'class' | 'comprehension';
  /** For a top-level function or a method, whose calls are followed. */
  signature?: Signature;
  /** The module of the project that it is in; absent for the notebook's code. */
  readonly module?: string;
}

/** All globals share one table, where those of a module go by names such as `helper.save`. */
export function globalName(
  name: string,
  { module }: Pick<Scope, 'module'>
): string {
  return module === undefined || name === DIRECTORY
    ? name
    : `${module}.${name}`;
}

/** The name under which a module's top-level code counts as one of its functions. */
export function topLevelName(module: string): string {
  return `${module}.<module>`;
}

/** An expression where it stands. `at` orders those of one cell. */
export interface Site {
  readonly expr: Expr;
  readonly scope: Scope;
  readonly at: number;
}

export type Meaning =
  | {
      readonly kind: 'value' | 'element';
      readonly site: Site;
      /** The way from the value to the element: a position, or null for any. */
      readonly positions?: readonly (number | null)[];
    }
  /** The working directory after this call or magic. */
  | { readonly kind: 'directory'; readonly site: Site }
  | { readonly kind: 'import'; readonly path: string }
  | { readonly kind: 'definition' | 'instance'; readonly name: string }
  | { readonly kind: 'unknown' };

export interface Loop {
  readonly from: number;
  readonly outer?: Loop;
}

export interface Binding {
  readonly meaning: Meaning;
  /** It has surely run for the sites after `from` and before `span.until`. */
  readonly from: number;
  readonly span: { until: number };
  readonly loop?: Loop;
  /** A function makes it through `global` or `nonlocal`. */
  readonly isDeferred: boolean;
  /** A call makes it. */
  readonly isParameter: boolean;
}

/** Code that runs together: the cell's own, a function's or a method's. */
export interface Unit {
  /** Calls and magics, and each name or attribute that is only mentioned. */
  readonly sites: Site[];
  readonly returns: Site[];
  /** What it imports, by full name: `a.b` for `from a import b`. */
  readonly imports: {
    readonly name: string;
    readonly line: number;
    readonly at: number;
  }[];
}

export interface Definition {
  readonly name: string;
  readonly kind: 'function' | 'class' | 'lambda';
  readonly line: number;
  readonly source: string;
  readonly decorated: boolean;
  readonly bases: readonly Site[];
  /** By method; a function's own is under the empty name. */
  readonly units: Map<string, Unit>;
  readonly mentions: Set<string>;
}

/** What one source holds, whichever notebook it is in. */
export interface Outline {
  readonly scope: Scope;
  readonly main: Unit;
  readonly definitions: Definition[];
  readonly starImports: string[];
  /** The names whose lists, sets or dictionaries it changes in place. */
  readonly mutated: Set<string>;
  /** What is assigned to an attribute of any object, by the attribute's name. */
  readonly fields: Map<string, Site[]>;
  /** Outside its definitions: each `name`, `.attribute` and `'word` in a string. */
  readonly mentions: Set<string>;
  /** It may run code that we cannot see. */
  opaque: boolean;
}
