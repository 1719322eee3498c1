/** The bookkeeping of scopes and bindings while an outline is built. */
import { entry } from '../util/collections';
import type { Expr } from '../syntax/ast';
import {
  type Definition,
  globalName,
  type Loop,
  type Meaning,
  type Outline,
  type Scope,
  type Site,
  type Unit
} from './outline';

export function newScope(parent: Scope | null, kind: Scope['kind']): Scope {
  return {
    parent,
    bindings: new Map(),
    outer: new Map(),
    kind,
    module: parent?.module
  };
}

export function newUnit(): Unit {
  return { sites: [], returns: [], imports: [] };
}

export interface Context {
  readonly scope: Scope;
  readonly unit: Unit;
  readonly span: { until: number };
  readonly mentions: Set<string>;
  readonly loop?: Loop;
  /** The top-level class whose body this is. */
  readonly owner?: Definition;
}

/** Keeps an outline in the making: which scope each name goes to, and from when to when it is sure. */
export class OutlineBuilder {
  readonly outline: Outline;
  private clock = 0;

  constructor(module?: string) {
    this.outline = {
      scope: { ...newScope(null, 'cell'), module },
      main: newUnit(),
      definitions: [],
      starImports: [],
      mutated: new Set(),
      fields: new Map(),
      mentions: new Set(),
      opaque: false
    };
  }

  protected get now(): number {
    return this.clock;
  }

  protected site(expr: Expr, { scope }: Context): Site {
    return { expr, scope, at: ++this.clock };
  }

  /** For code that may not run, or not to its end. */
  protected maybe(context: Context, visit: (inner: Context) => void): void {
    const span = { until: Infinity };
    visit({ ...context, span });
    span.until = ++this.clock;
  }

  /** For code that may run any number of times. */
  protected repeatedly(
    context: Context,
    visit: (inner: Context) => void
  ): void {
    this.maybe(
      { ...context, loop: { from: ++this.clock, outer: context.loop } },
      visit
    );
  }

  protected bind(
    name: string,
    meaning: Meaning,
    context: Context,
    isParameter = false
  ): void {
    let { scope, span } = context;
    const declared = scope.outer.get(name);
    if (declared && scope.parent) {
      span = { until: 0 };
      do {
        scope = scope.parent!;
      } while (
        scope.parent &&
        (declared === 'global' || !scope.bindings.has(name))
      );
    }
    const binding = {
      meaning,
      from: ++this.clock,
      span,
      loop: context.loop,
      isDeferred: scope !== context.scope,
      isParameter
    };
    entry(
      scope.bindings,
      scope.parent ? name : globalName(name, scope),
      () => []
    ).push(binding);
  }

  protected define(
    header: Omit<Definition, 'units' | 'mentions'>,
    context: Context
  ): Definition {
    const definition: Definition = {
      ...header,
      name: globalName(header.name, context.scope),
      units: new Map(),
      mentions: new Set()
    };
    this.outline.definitions.push(definition);
    this.bind(
      header.name,
      { kind: 'definition', name: definition.name },
      context
    );
    return definition;
  }
}
