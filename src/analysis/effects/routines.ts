import type { Finding } from '../../core/facts/facts';
import { entry, mapAll } from '../collections';
import type { Call, Expr } from '../syntax/ast';
import { wordSet } from '../words';
import type { Names } from './names';
import type { Outline, Site, Unit } from './outline';
import { type Hit, magicHits, Rules } from './rules';
import { INSPECTORS } from './table';
import { KNOWN_ATTRIBUTES, type Thing } from './things';

/** All definitions of a function or of a method, or the code of a cell. */
export interface Routine {
  /** The top-level function or class; empty for a cell. */
  readonly owner: string;
  /** As a reason names it: `load`, `Store.save`. */
  readonly label: string;
  readonly hits: { readonly hit: Hit; readonly cellKey: string }[];
  /** With the first line that leads to each. */
  readonly calls: Map<Routine, number>;
  readonly units: Unit[];
  /** Its effects, with those of what it calls. */
  readonly trails: Trail[];
}

/** The way to an effect. */
interface Trail {
  readonly hit: Hit;
  readonly cellKey: string;
  readonly line: number;
  readonly next: { readonly routine: Routine; readonly trail: Trail } | null;
}

/** Of each kind of effect, how many a routine takes over from those that it calls. */
const MOST_INHERITED = 16;
/** How many steps of a long way are named. */
const LONGEST_WAY = 32;
/** The kinds of argument that are not taken for a function which the callee may call. */
const NOT_CALLABLE = wordSet(
  'call string constant format operation comprehension'
);

function newRoutine(owner: string, label: string): Routine {
  return {
    owner,
    label,
    hits: [],
    calls: new Map(),
    units: [],
    trails: []
  };
}

export function findingOf(trail: Trail): Finding {
  const { hit, cellKey, line } = trail;
  const way: Routine[] = [];
  let step = trail.next;
  for (; step && way.length < LONGEST_WAY; step = step.trail.next) {
    way.push(step.routine);
  }
  const labels = way.map(({ label }) => label);
  return {
    ...hit,
    pattern: hit.target?.replace(/[*?[]/g, '[$&]') ?? null,
    enforceable: true,
    line,
    reason: [...labels, ...(step ? ['…'] : []), hit.reason].join('->'),
    through: [...new Set(way.map(({ owner }) => owner))],
    origin: { cellKey, line: hit.line }
  };
}

/** Who calls whom in a notebook, and the effects that this leads to. */
export class Routines {
  /** By function or class, then by method. */
  readonly byOwner = new Map<string, Map<string, Routine>>();
  private readonly byMethod = new Map<string, Routine[]>();
  private readonly lineages = new Map<string, string[]>();
  private readonly rules: Rules;

  constructor(
    private readonly names: Names,
    cells: ReadonlyMap<string, Outline>
  ) {
    this.rules = new Rules(names);
    const bodies: [Routine, Unit, string][] = [];
    for (const [cellKey, { definitions }] of cells) {
      for (const { name, units } of definitions) {
        const members = entry(
          this.byOwner,
          name,
          () => new Map<string, Routine>()
        );
        for (const [method, unit] of units) {
          const routine = entry(members, method, () => {
            const made = newRoutine(name, method ? `${name}.${method}` : name);
            entry(this.byMethod, method, () => []).push(made);
            return made;
          });
          bodies.push([routine, unit, cellKey]);
        }
      }
    }
    bodies.forEach(body => this.read(...body));
    spread(new Set(bodies.map(([routine]) => routine)));
  }

  ofCell(cellKey: string, { main }: Outline): Routine {
    const cell = newRoutine('', '');
    this.read(cell, main, cellKey);
    for (const { hit } of cell.hits) {
      cell.trails.push({ hit, cellKey, line: hit.line, next: null });
    }
    for (const [routine, line] of cell.calls) {
      for (const trail of routine.trails) {
        cell.trails.push({ ...trail, line, next: { routine, trail } });
      }
    }
    return cell;
  }

  /** A class, then the notebook's classes that it inherits from. */
  lineage(name: string): string[] {
    return entry(this.lineages, name, () => {
      const found = new Set([name]);
      for (const one of found) {
        if (found.size < LONGEST_WAY) {
          this.names.definitions
            .get(one)!
            .flatMap(({ bases }) =>
              bases.flatMap(base => this.names.things(base))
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
  usedBy({ calls, units }: Routine): Set<string> {
    const used = new Set([...calls.keys()].map(({ owner }) => owner));
    for (const site of units.flatMap(({ sites }) => sites)) {
      const { kind } = site.expr;
      if (kind === 'name' || kind === 'attribute') {
        for (const thing of this.names.things(site)) {
          const inner = thing.kind === 'container' ? thing.item : thing;
          if (inner.kind !== 'library' && 'name' in inner) {
            used.add(inner.name);
          }
        }
      }
    }
    return used;
  }

  /** Most attributes lead to no effect whatever their object is, which then need not be worked out. */
  private isInert(expr: Expr): boolean {
    return (
      expr.kind === 'attribute' &&
      !KNOWN_ATTRIBUTES.has(expr.name) &&
      !this.byMethod.has(expr.name) &&
      !this.names.fields.has(expr.name)
    );
  }

  /** What may run when the thing is called. */
  private targets(thing: Thing): Routine[] {
    if (thing.kind === 'container') {
      return this.targets(thing.item);
    }
    if (thing.kind === 'library' || thing.kind === 'unknown') {
      return [];
    }
    return this.lineage(thing.name).flatMap(name => {
      const members = this.byOwner.get(name)!;
      if (thing.kind !== 'definition') {
        return (
          members.get(thing.kind === 'method' ? thing.method : '__call__') ?? []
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
    const link = (targets: readonly Routine[], line: number) => {
      for (const target of targets) {
        entry(routine.calls, target, () => line);
      }
    };
    for (const site of unit.sites) {
      const { expr } = site;
      let hits: Hit[] | undefined;
      if (expr.kind === 'magic') {
        hits = magicHits(expr);
      } else if (expr.kind === 'call') {
        hits = this.call(expr, site, link);
      } else if (expr.kind === 'attribute' && this.byMethod.has(expr.name)) {
        for (const thing of this.names.things(site)) {
          if (thing.kind === 'method') {
            // It may be a property.
            link(this.targets(thing), expr.line);
          }
        }
      }
      hits?.forEach(hit => routine.hits.push({ hit, cellKey }));
    }
  }

  private call(
    call: Call,
    site: Site,
    link: (targets: readonly Routine[], line: number) => void
  ): Hit[] {
    const { callee, line } = call;
    const at = (expr: Expr): Site => ({ expr, scope: site.scope, at: site.at });
    const isInert = this.isInert(callee);
    const things = isInert ? [] : this.names.things(at(callee));
    const targets = mapAll(things, thing => this.targets(thing));
    link(targets, line);
    if (callee.kind === 'attribute') {
      const owner = callee.value;
      const isSuper =
        owner.kind === 'call' &&
        owner.callee.kind === 'name' &&
        owner.callee.id === 'super';
      if (isSuper) {
        link(this.inherited(callee.name, site), line);
      } else if (things.some(({ kind }) => kind === 'unknown')) {
        link(
          (this.byMethod.get(callee.name) ?? []).slice(0, LONGEST_WAY),
          line
        );
      }
    }
    const isOurs =
      targets.length > 0 && things.every(({ kind }) => kind === 'method');
    const hits = isInert ? [] : this.rules.called(call, site, isOurs);
    if (
      things.some(
        thing => thing.kind === 'library' && INSPECTORS.has(thing.name)
      )
    ) {
      return hits;
    }
    for (const { value } of call.args) {
      if (!NOT_CALLABLE.has(value.kind) && !this.isInert(value)) {
        link(
          mapAll(this.names.things(at(value)), thing => this.targets(thing)),
          line
        );
        hits.push(...this.rules.passed(at(value), line));
      }
    }
    return hits;
  }

  /** What `super().method` may be, in a method. */
  private inherited(method: string, { scope }: Site): Routine[] {
    const [first] = scope.bindings.values();
    const self = first?.[0].meaning;
    return self?.kind === 'instance'
      ? this.targets({ kind: 'method', name: self.name, method })
      : [];
  }
}

/** Hands each effect on to the callers, by the shortest way. */
function spread(routines: ReadonlySet<Routine>): void {
  const callers = new Map<Routine, Routine[]>();
  const taken = new Map<Routine, Map<string, Set<Hit>>>();
  const queue: { routine: Routine; trail: Trail }[] = [];
  const offer = (routine: Routine, trail: Trail) => {
    const kinds = entry(taken, routine, () => new Map<string, Set<Hit>>());
    const { effect, shell } = trail.hit;
    const hits = entry(kinds, shell ? 'shell' : effect, () => new Set<Hit>());
    if (!hits.has(trail.hit) && (!trail.next || hits.size < MOST_INHERITED)) {
      hits.add(trail.hit);
      routine.trails.push(trail);
      if (hits.size <= MOST_INHERITED) {
        queue.push({ routine, trail });
      }
    }
  };
  for (const routine of routines) {
    for (const callee of routine.calls.keys()) {
      entry(callers, callee, () => []).push(routine);
    }
    for (const { hit, cellKey } of routine.hits) {
      offer(routine, { hit, cellKey, line: hit.line, next: null });
    }
  }
  for (const next of queue) {
    for (const caller of callers.get(next.routine) ?? []) {
      offer(caller, {
        ...next.trail,
        line: caller.calls.get(next.routine)!,
        next
      });
    }
  }
}
