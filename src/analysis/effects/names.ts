/** Resolves names through imports, aliases and assignments. */
import { entry, mapAll } from '../util/collections';
import { CUSTOMARY, PATH } from '../libraries';
import { type Call, type Expr, lastName } from '../syntax/ast';
import { withPackages } from '../syntax/project';
import {
  type Binding,
  type Definition,
  globalName,
  type Meaning,
  type Outline,
  type Scope,
  type Site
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
  /** The names that the project's modules bind, and those of their submodules. */
  readonly moduleMembers = new Set<string>();
  private readonly modules = new Set<string>();
  /** By the module that has them. */
  private readonly starImports = new Map<string | undefined, Set<string>>();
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
      const { module, bindings } = outline.scope;
      outline.starImports.forEach(from =>
        entry(this.starImports, module, () => new Set()).add(from)
      );
      if (module !== undefined) {
        this.modules.add(module);
        [module, ...bindings.keys()].forEach(name =>
          this.moduleMembers.add(name.slice(name.lastIndexOf('.') + 1))
        );
      }
      outline.mutated.forEach(name => this.mutated.add(name));
    }
  }

  /** The global that a module has under this name, be it from a star import. */
  memberOf(module: string | undefined, name: string): string | undefined {
    const found = new Set([module]);
    for (const one of found) {
      const full = globalName(name, { module: one });
      if (this.globals.has(full)) {
        return full;
      }
      this.starImports
        .get(one)
        ?.forEach(from => this.modules.has(from) && found.add(from));
    }
    return undefined;
  }

  /** The global that `from a.b import c` gets, for the path `a.b.c`. */
  importedGlobal(path: string): string | undefined {
    const dot = path.lastIndexOf('.');
    return dot > 0 && this.modules.has(path.slice(0, dot))
      ? this.memberOf(path.slice(0, dot), path.slice(dot + 1))
      : undefined;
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
    const bindings =
      localScope(name, scope)?.bindings.get(name) ??
      this.globals.get(this.memberOf(scope.module, name) ?? '');
    if (bindings) {
      return this.boundBy(bindings);
    }
    return entry(this.unbound, globalName(name, scope), () => [
      library(CUSTOMARY.get(name) ?? name),
      ...[...(this.starImports.get(scope.module) ?? [])].flatMap(module =>
        this.imported(`${module}.${name}`).filter(one => one !== UNKNOWN)
      )
    ]);
  }

  private boundBy(bindings: Binding[]): Referent[] {
    return this.remember(bindings, () =>
      mapAll(bindings, ({ meaning }) => this.meaning(meaning))
    );
  }

  private imported(path: string): Referent[] {
    const [root, ...rest] = path.split('.');
    if (this.modules.has(root)) {
      const module = withPackages(path).findLast(one => this.modules.has(one))!;
      // A package may bind the name of a submodule to what that defines.
      const parent =
        module === path && rest.length ? withPackages(path).at(-2)! : module;
      const own: Referent[] =
        module === path ? [{ kind: 'module', module }] : [];
      return distinct([
        ...own,
        ...path
          .split('.')
          .slice(parent.split('.').length)
          .reduce((owners, name) => this.attribute(owners, name), [
            { kind: 'module', module: parent }
          ] as Referent[])
      ]);
    }
    return [
      rest.reduce(
        (referent, name) =>
          referent.kind === 'library' ? member(referent, `.${name}`) : referent,
        library(root)
      )
    ];
  }

  private inModule(module: string, name: string): Referent[] {
    const bindings = this.globals.get(this.memberOf(module, name) ?? '');
    const own = bindings ? this.boundBy(bindings) : [];
    const submodule = `${module}.${name}`;
    return own.length > 0
      ? own
      : [
          this.modules.has(submodule)
            ? { kind: 'module', module: submodule }
            : UNKNOWN
        ];
  }

  private meaning(meaning: Meaning): Referent[] {
    switch (meaning.kind) {
      case 'value':
        return this.referents(meaning.site);
      case 'element':
        return elements(this.referents(meaning.site));
      case 'import':
        return this.imported(meaning.path);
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
        case 'module':
          return this.inModule(owner.module, name);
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
      return this.imported(first.value);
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
