/** Who calls whom in a notebook. */
import { entry, mapAll, once } from '../util/collections';
import { INSPECTORS } from '../libraries';
import { type Call, type Expr, lastName } from '../syntax/ast';
import { withPackages } from '../syntax/project';
import { wordSet } from '../util/words';
import type { Invocation } from './frames';
import { localScope, type Names } from './names';
import {
  globalName,
  type Outline,
  type Site,
  topLevelName,
  type Unit
} from './outline';
import { KNOWN_ATTRIBUTES, type Referent } from './referents';
import type { Hit, Rules } from './rules';
import { type Link, type Routine, spread } from './trails';

/** How many classes of a lineage, or methods of one name, are followed. */
const MOST_CANDIDATES = 32;
/** The kinds of argument that are not taken for a function which the callee may call. */
const NOT_CALLABLE = wordSet(
  'call string constant format operation comprehension'
);

function newRoutine(owner: string, label: string): Routine {
  return { owner, label, hits: [], calls: new Map(), units: [], trails: [] };
}

/** Through an alias or `partial` the arguments may be others, so the call must name the routine. */
function isNamedBy({ callee }: Call, { label }: Routine): boolean {
  const name = lastName(callee);
  return (
    label === name || label.endsWith(`.${name}`) || label.endsWith('.__init__')
  );
}

function link(caller: Routine, targets: readonly Routine[], from: Link): void {
  for (const target of targets) {
    const isNamed =
      from.invocation && isNamedBy(from.invocation.site.expr, target);
    entry(caller.calls, target, () => []).push(
      isNamed ? from : { ...from, invocation: null }
    );
  }
}

export class CallGraph {
  /** By function or class, then by method. */
  readonly byOwner = new Map<string, Map<string, Routine>>();
  private readonly byMethod = new Map<string, Routine[]>();
  /** The routines of modules that nothing has led to so far, with their code. */
  private readonly unread = new Map<Routine, [Unit, string][]>();
  private readonly cells = new Map<string, Routine>();
  /** The words of the notebook's own code. */
  private readonly mentions = new Set<string>();
  private readonly lineages = new Map<string, string[]>();

  constructor(
    private readonly names: Names,
    private readonly rules: Rules,
    cells: ReadonlyMap<string, Outline>,
    modules: ReadonlyMap<string, Outline>
  ) {
    const bodies: [Routine, Unit, string][] = [];
    for (const [cellKey, { definitions, scope }] of [...cells, ...modules]) {
      for (const { name, units } of definitions) {
        const members = entry(
          this.byOwner,
          name,
          () => new Map<string, Routine>()
        );
        for (const [method, unit] of units) {
          const routine = entry(members, method, () => {
            const made = newRoutine(
              name,
              method
                ? `${name}.${method}`
                : name === topLevelName(scope.module!)
                  ? `import ${scope.module}`
                  : name
            );
            entry(this.byMethod, method, () => []).push(made);
            return made;
          });
          if (scope.module) {
            entry(this.unread, routine, () => []).push([unit, cellKey]);
          } else {
            bodies.push([routine, unit, cellKey]);
          }
        }
      }
    }
    const outlines = modules.size > 0 ? [...cells] : [];
    for (const [, { mentions, definitions }] of outlines) {
      [mentions, ...definitions.map(one => one.mentions)].forEach(words =>
        words.forEach(word => this.mentions.add(word))
      );
    }
    bodies.forEach(body => this.read(...body));
    const routines = new Set(bodies.map(([routine]) => routine));
    // Of the modules, only what the notebook leads to is read.
    for (const [key, outline] of outlines) {
      this.ofCell(key, outline).calls.forEach((_, callee) =>
        routines.add(callee)
      );
      outline.definitions
        .flatMap(({ name }) => this.lineage(name))
        .forEach(name =>
          this.byOwner.get(name)!.forEach(one => routines.add(one))
        );
    }
    for (const routine of routines) {
      this.complete(routine).calls.forEach((_, callee) => routines.add(callee));
    }
    spread(routines);
  }

  ofCell(cellKey: string, { main }: Outline): Routine {
    return entry(this.cells, cellKey, () => {
      const cell = newRoutine('', '');
      this.read(cell, main, cellKey);
      return cell;
    });
  }

  /** A class, then the notebook's classes that it inherits from. */
  lineage(name: string): string[] {
    return entry(this.lineages, name, () => {
      const found = new Set([name]);
      for (const one of found) {
        if (found.size < MOST_CANDIDATES) {
          this.names.definitions
            .get(one)!
            .flatMap(({ bases }) =>
              bases.flatMap(base => this.names.referents(base))
            )
            .forEach(
              base => base.kind === 'definition' && found.add(base.name)
            );
        }
      }
      return [...found];
    });
  }

  /** The functions and classes that it calls or mentions. */
  usedBy(routine: Routine): Set<string> {
    const { calls, units } = this.complete(routine);
    const used = new Set([...calls.keys()].map(({ owner }) => owner));
    for (const site of units.flatMap(({ sites }) => sites)) {
      const { kind } = site.expr;
      if (kind === 'name' || kind === 'attribute') {
        for (const referent of this.names.referents(site)) {
          const inner =
            referent.kind === 'container' ? referent.item : referent;
          if (inner.kind !== 'library' && 'name' in inner) {
            used.add(inner.name);
          }
        }
        this.homesOf(site).forEach(module => used.add(topLevelName(module)));
      }
    }
    return used;
  }

  private complete(routine: Routine): Routine {
    this.unread.get(routine)?.forEach(body => this.read(routine, ...body));
    this.unread.delete(routine);
    return routine;
  }

  /** The modules whose top-level code computes the variable that is read here. */
  private homesOf(site: Site): string[] {
    const { expr, scope } = site;
    const { names } = this;
    let globals: (string | undefined)[] = [];
    if (expr.kind === 'name' && !localScope(expr.id, scope)) {
      globals = [names.memberOf(scope.module, expr.id)];
    } else if (
      expr.kind === 'attribute' &&
      names.moduleMembers.has(expr.name)
    ) {
      globals = names
        .referents({ scope, expr: expr.value })
        .map(owner =>
          owner.kind === 'module'
            ? names.memberOf(owner.module, expr.name)
            : undefined
        );
    }
    const found = new Set(globals);
    const homes: string[] = [];
    for (const global of found) {
      for (const { meaning } of names.globals.get(global ?? '') ?? []) {
        if (meaning.kind === 'import') {
          found.add(names.importedGlobal(meaning.path));
        } else if (meaning.kind !== 'definition' && global!.includes('.')) {
          homes.push(withPackages(global!).at(-2)!);
        }
      }
    }
    return homes;
  }

  /** Whether an object of an unknown class may well have this method. A large package has one of nearly every name. */
  private isCandidate({ owner }: Routine, { scope }: Site): boolean {
    const name = owner.slice(owner.lastIndexOf('.') + 1);
    return (
      owner === name ||
      owner === globalName(name, scope) ||
      this.mentions.has(name) ||
      this.mentions.has(`.${name}`)
    );
  }

  /** Most attributes lead to no effect whatever their object is, which then need not be worked out. */
  private isInert(expr: Expr): boolean {
    return (
      expr.kind === 'attribute' &&
      !KNOWN_ATTRIBUTES.has(expr.name) &&
      !this.byMethod.has(expr.name) &&
      !this.names.moduleMembers.has(expr.name) &&
      !this.names.fields.has(expr.name)
    );
  }

  /** What may run when the referent is called. */
  private targets(referent: Referent): Routine[] {
    if (referent.kind === 'container') {
      return this.targets(referent.item);
    }
    if (referent.kind === 'library' || !('name' in referent)) {
      return [];
    }
    return this.lineage(referent.name).flatMap(name => {
      const members = this.byOwner.get(name)!;
      if (referent.kind !== 'definition') {
        return (
          members.get(
            referent.kind === 'method' ? referent.method : '__call__'
          ) ?? []
        );
      }
      // Python calls the special methods where no source names them.
      return [...members].flatMap(([method, routine]) =>
        /^$|^__(?!call__)\w+__$/.test(method) ? routine : []
      );
    });
  }

  private read(routine: Routine, unit: Unit, cellKey: string): void {
    routine.units.push(unit);
    for (const { name, line, at } of unit.imports) {
      const loaded = withPackages(name).flatMap(
        module => this.byOwner.get(topLevelName(module))?.get('') ?? []
      );
      link(routine, loaded, { line, at, invocation: null });
    }
    const callees = once(
      () =>
        new Set(
          unit.sites.map(({ expr }) => expr.kind === 'call' && expr.callee)
        )
    );
    for (const site of unit.sites) {
      const { expr } = site;
      let hits: Hit[] | undefined;
      if (expr.kind === 'magic') {
        hits = this.rules.magic(expr, site);
      } else if (expr.kind === 'call') {
        hits = this.call(expr, site, routine);
      } else if (
        expr.kind === 'attribute' &&
        this.byMethod.has(expr.name) &&
        !callees().has(expr)
      ) {
        for (const referent of this.names.referents(site)) {
          if (referent.kind === 'method') {
            // It may be a property.
            link(routine, this.targets(referent), {
              line: expr.line,
              at: site.at,
              invocation: null
            });
          }
        }
      }
      hits?.forEach(hit => routine.hits.push({ hit, cellKey }));
    }
  }

  private call(call: Call, site: Site, caller: Routine): Hit[] {
    const { callee, line } = call;
    const at = (expr: Expr): Site => ({ expr, scope: site.scope, at: site.at });
    const isInert = this.isInert(callee);
    const referents = isInert ? [] : this.names.referents(at(callee));
    const targets = mapAll(referents, referent => this.targets(referent));
    const invoke = (called: readonly Routine[]) => {
      if (called.length > 0) {
        link(caller, called, {
          line,
          at: site.at,
          invocation: this.invocation(call, site)
        });
      }
    };
    invoke(targets);
    if (callee.kind === 'attribute') {
      const owner = callee.value;
      const isSuper =
        owner.kind === 'call' &&
        owner.callee.kind === 'name' &&
        owner.callee.id === 'super';
      if (isSuper) {
        invoke(this.inherited(callee.name, site));
      } else if (referents.some(({ kind }) => kind === 'unknown')) {
        invoke(
          (this.byMethod.get(callee.name) ?? [])
            .filter(one => this.isCandidate(one, site))
            .slice(0, MOST_CANDIDATES)
        );
      }
    }
    const isOurs =
      targets.length > 0 &&
      referents.every(({ kind }) => kind === 'method' || kind === 'definition');
    const hits = isInert ? [] : this.rules.called(call, site, isOurs);
    if (
      referents.some(
        referent => referent.kind === 'library' && INSPECTORS.has(referent.name)
      )
    ) {
      return hits;
    }
    for (const { value } of call.args) {
      if (!NOT_CALLABLE.has(value.kind) && !this.isInert(value)) {
        link(
          caller,
          mapAll(this.names.referents(at(value)), referent =>
            this.targets(referent)
          ),
          { line, at: site.at, invocation: null }
        );
        hits.push(...this.rules.passed(at(value), line));
      }
    }
    return hits;
  }

  private invocation(call: Call, site: Site): Invocation {
    const { callee } = call;
    const first = call.args[0]?.value;
    const passesSelf =
      callee.kind === 'attribute' &&
      first?.kind === 'name' &&
      first.id === 'self' &&
      this.names
        .referents({ ...site, expr: callee.value })
        .every(({ kind }) => kind === 'definition');
    return { site: { ...site, expr: call }, passesSelf };
  }

  /** What `super().method` may be, in a method. */
  private inherited(method: string, { scope }: Site): Routine[] {
    const [first] = scope.bindings.values();
    const self = first?.[0].meaning;
    return self?.kind === 'instance'
      ? this.targets({ kind: 'method', name: self.name, method }).filter(
          ({ owner }) => owner !== self.name
        )
      : [];
  }
}
