/** Resolves names through imports, aliases and assignments. */
import { entry, mapAll } from '../util/collections';
import { CUSTOMARY, PATH } from '../libraries';
import { type Call, type Expr, lastName } from '../syntax/ast';
import type {
  Binding,
  Definition,
  Meaning,
  Outline,
  Scope,
  Site
} from './outline';
import {
  containers,
  distinct,
  elements,
  library,
  member,
  OTHER,
  type Referent,
  UNKNOWN
} from './referents';

/** How far a chain of aliases is followed. */
const DEEPEST = 400;

/** The innermost scope below the cell's that binds the name. */
export function localScope(name: string, from: Scope): Scope | null {
  for (let scope = from; scope.parent; scope = scope.parent) {
    if (scope.outer.get(name) === 'global') {
      return null;
    }
    if (
      scope.bindings.has(name) &&
      (scope === from || scope.kind !== 'class')
    ) {
      return scope;
    }
  }
  return null;
}

/** Works out what names stand for, taking every binding in the notebook as possible. */
export class Names {
  readonly globals = new Map<string, Binding[]>();
  readonly definitions = new Map<string, Definition[]>();
  readonly fields = new Map<string, Site[]>();
  readonly mutated = new Set<string>();
  private readonly starImports = new Set<string>();
  private readonly known = new Map<object, Referent[]>();
  private readonly unbound = new Map<string, Referent[]>();
  private depth = 0;
  private cycles = 0;

  constructor(outlines: Iterable<Outline>) {
    const gather = <T>(all: Map<string, T[]>, name: string, items: T[]) => {
      const list = entry(all, name, () => []);
      items.forEach(item => list.push(item));
    };
    for (const outline of outlines) {
      outline.scope.bindings.forEach((list, name) =>
        gather(this.globals, name, list)
      );
      outline.fields.forEach((list, name) => gather(this.fields, name, list));
      outline.definitions.forEach(one =>
        gather(this.definitions, one.name, [one])
      );
      outline.starImports.forEach(module => this.starImports.add(module));
      outline.mutated.forEach(name => this.mutated.add(name));
    }
  }

  /** The library names among what it may be. */
  libraryNames(site: Site): string[] {
    return this.referents(site)
      .filter(referent => referent.kind === 'library' && referent !== OTHER)
      .map(referent => (referent as typeof OTHER).name);
  }

  referents(site: Pick<Site, 'expr' | 'scope'>): Referent[] {
    const { expr } = site;
    if (expr.kind === 'string' || expr.kind === 'constant') {
      return [OTHER];
    }
    if (expr.kind === 'name') {
      return this.lookUp(expr.id, site.scope);
    }
    return this.remember(expr, () => this.evaluate(expr, site.scope));
  }

  /** Also ends a cycle, such as `x = x.next`. */
  private remember(key: object, compute: () => Referent[]): Referent[] {
    let referents = this.known.get(key);
    if (!referents) {
      if (this.depth > DEEPEST) {
        return [UNKNOWN];
      }
      this.known.set(key, []);
      this.depth++;
      const cycles = this.cycles;
      referents = distinct(compute());
      this.depth--;
      // What was worked out from an unfinished answer is worked out again when asked for.
      if (this.cycles > cycles && !Array.isArray(key)) {
        this.known.delete(key);
      } else {
        this.known.set(key, referents);
        this.cycles = cycles;
      }
    } else if (referents.length === 0) {
      this.cycles++;
    }
    return referents;
  }

  private evaluate(expr: Expr, scope: Scope): Referent[] {
    const of = (part: Expr) => this.referents({ expr: part, scope });
    switch (expr.kind) {
      case 'attribute':
        return this.attribute(of(expr.value), expr.name);
      case 'call':
        return this.result(expr, scope);
      case 'subscript':
        return elements(of(expr.value));
      case 'choice':
        return expr.options.flatMap(of);
      case 'binding':
      case 'starred':
        return of(expr.value);
      case 'collection':
        return containers(mapAll(expr.items, of));
      case 'operation':
        if (expr.operator === 'await') {
          return of(expr.operands[0]);
        }
        return expr.operator === '/' &&
          expr.operands
            .flatMap(of)
            .some(
              referent => referent.kind === 'library' && referent.name === PATH
            )
          ? [library(PATH)]
          : [UNKNOWN];
      case 'format':
        return [OTHER];
      default:
        return [UNKNOWN];
    }
  }

  private lookUp(name: string, scope: Scope): Referent[] {
    const bindings = (localScope(name, scope)?.bindings ?? this.globals).get(
      name
    );
    if (bindings) {
      return this.remember(bindings, () =>
        mapAll(bindings, ({ meaning }) => this.meaning(meaning))
      );
    }
    return entry(this.unbound, name, () => [
      library(CUSTOMARY.get(name) ?? name),
      ...[...this.starImports].map(module => this.imported(`${module}.${name}`))
    ]);
  }

  private imported(path: string): Referent {
    const [root, ...rest] = path.split('.');
    return rest.reduce(
      (referent, name) =>
        referent.kind === 'library' ? member(referent, `.${name}`) : referent,
      library(root)
    );
  }

  private meaning(meaning: Meaning): Referent[] {
    switch (meaning.kind) {
      case 'value':
        return this.referents(meaning.site);
      case 'element':
        return elements(this.referents(meaning.site));
      case 'import':
        return [this.imported(meaning.path)];
      case 'directory':
        return [UNKNOWN];
      default:
        return [meaning];
    }
  }

  private attribute(owners: readonly Referent[], name: string): Referent[] {
    return mapAll(owners, (owner): Referent | Referent[] => {
      switch (owner.kind) {
        case 'library':
          return member(owner, `.${name}`);
        case 'definition':
        case 'instance': {
          const fields = this.fields.get(name);
          const method: Referent = {
            kind: 'method',
            name: owner.name,
            method: name
          };
          return fields
            ? [
                method,
                ...this.remember(fields, () =>
                  fields.flatMap(site => this.referents(site))
                )
              ]
            : method;
        }
        case 'container':
          return OTHER;
        default:
          return UNKNOWN;
      }
    });
  }

  private result(call: Call, scope: Scope): Referent[] {
    const { callee, args } = call;
    const of = (expr: Expr) => this.referents({ expr, scope });
    const [first, second] = args.map(({ value }) => value);
    const callees = of(callee);
    // The notebook's own `list` or `getattr` is not Python's.
    const spelled = callees.some(
      ({ kind }) => kind === 'definition' || kind === 'method'
    )
      ? ''
      : lastName(callee);
    if (spelled === 'getattr' && second?.kind === 'string') {
      return this.attribute(of(first), second.value);
    }
    if (
      /^(?:__import__|import_module)$/.test(spelled) &&
      first?.kind === 'string'
    ) {
      return [this.imported(first.value)];
    }
    if (
      /^(?:partial|list|sorted|tuple|set|reversed|closing)$/.test(spelled) &&
      first
    ) {
      return of(first);
    }
    return mapAll(callees, (referent): Referent | Referent[] => {
      if (referent.kind === 'library') {
        return member(referent, '()');
      }
      if (referent.kind !== 'definition') {
        return UNKNOWN;
      }
      const definitions = this.definitions.get(referent.name)!;
      return this.remember(definitions, () =>
        definitions.flatMap(({ kind, name, units }): Referent[] =>
          kind === 'class'
            ? [{ kind: 'instance', name }]
            : [
                OTHER,
                ...units.get('')!.returns.flatMap(one => this.referents(one))
              ]
        )
      );
    });
  }
}
