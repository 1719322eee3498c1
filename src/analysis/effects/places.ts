import type { Call, Expr } from '../syntax/ast';
import { localScope, type Names } from './names';
import type { Binding, Site } from './outline';
import { JOINERS, SAME_PLACE, SCRATCH, SCRATCH_NAMES, WRAPPERS } from './table';

/** Where a path, a URL or an open file leads. */
export type Location =
  | { readonly kind: 'scratch' }
  | {
      readonly kind: 'text';
      /** Its text, as far as that is known from the start. */
      readonly start: string;
      readonly whole: boolean;
      /** It follows from this cell or this function alone. */
      readonly own: boolean;
    };

const SCRATCH_PLACE: Location = { kind: 'scratch' };
export const NOWHERE = {
  kind: 'text',
  start: '',
  whole: false,
  own: false
} as const;
const DEEPEST = 400;
const LONGEST = 4096;

/** The scheme of a URL that leads off this machine. */
export function remoteScheme(text: string): string | null {
  const scheme = /^([a-z][\w+]+):\/\//i.exec(text)?.[1].toLowerCase();
  return scheme && !/^(?:file|sqlite|duckdb|memory)\b/.test(scheme)
    ? scheme
    : null;
}

function spelled(text: string): Location {
  return SCRATCH_NAMES.has(text)
    ? SCRATCH_PLACE
    : {
        kind: 'text',
        start: text.slice(0, LONGEST),
        whole: text.length <= LONGEST,
        own: true
      };
}

function concatenate(left: Location, right: Location): Location {
  if (left.kind === 'scratch') {
    return right.kind === 'text' && right.start.includes('..') ? NOWHERE : left;
  }
  if (left.whole && left.start === '') {
    return right.kind === 'text'
      ? { ...right, own: right.own && left.own }
      : right;
  }
  if (!left.whole) {
    return left;
  }
  // What another cell adds is as good as unknown.
  return right.kind === 'text' && right.own && left.start.length < LONGEST
    ? { ...right, start: left.start + right.start, own: left.own }
    : { ...left, whole: false };
}

function join(left: Location, right: Location): Location {
  if (right.kind === 'scratch' || /^(?:[/\\]|[a-z]:)/i.test(right.start)) {
    return right;
  }
  const needsSlash = left.kind === 'text' && /[^/]$/.test(left.start);
  return concatenate(
    needsSlash ? concatenate(left, spelled('/')) : left,
    right
  );
}

/** Reads paths and URLs from the source, and never guesses one. */
export class Places {
  private readonly known = new Map<object, Location>();
  private depth = 0;

  constructor(private readonly names: Names) {}

  locate(site: Site): Location {
    return this.remember(site.expr, () => this.evaluate(site));
  }

  /** The one binding that the name surely has there, if it is in the same cell or function. */
  sureBinding(name: string, { scope, at }: Omit<Site, 'expr'>): Binding | null {
    if (!scope.bindings.has(name) && scope.parent) {
      return scope.kind === 'comprehension'
        ? this.sureBinding(name, { scope: scope.parent, at })
        : null;
    }
    const bindings = scope.bindings.get(name);
    if (
      bindings?.length !== 1 ||
      (!scope.parent && this.names.rebound.has(name))
    ) {
      return null;
    }
    const [binding] = bindings;
    return binding.from < at && at < binding.span.until ? binding : null;
  }

  private remember(key: object, compute: () => Location): Location {
    let location = this.known.get(key);
    if (!location && this.depth < DEEPEST) {
      this.known.set(key, NOWHERE);
      this.depth++;
      this.known.set(key, (location = compute()));
      this.depth--;
    }
    return location ?? NOWHERE;
  }

  private evaluate(site: Site): Location {
    const { expr } = site;
    const of = (part: Expr) => this.locate({ ...site, expr: part });
    const { names } = this;
    if (
      expr.kind === 'call' ||
      expr.kind === 'attribute' ||
      expr.kind === 'name'
    ) {
      const things = names.things(site);
      if (
        things.length > 0 &&
        things.every(
          thing => thing.kind === 'library' && SCRATCH.has(thing.name)
        )
      ) {
        return SCRATCH_PLACE;
      }
    }
    const onlyScratch = (part: Expr) =>
      of(part).kind === 'scratch' ? SCRATCH_PLACE : NOWHERE;
    switch (expr.kind) {
      case 'string':
        return spelled(expr.value);
      case 'name':
        return this.variable(expr.id, site);
      case 'format':
        return expr.parts.map(of).reduce(concatenate);
      case 'binding':
        return of(expr.value);
      case 'attribute':
        return expr.name === 'name' || expr.name === 'buffer'
          ? onlyScratch(expr.value)
          : NOWHERE;
      case 'subscript':
        return onlyScratch(expr.value);
      case 'call':
        return this.result(expr, site);
      case 'operation': {
        const [left, right] = expr.operands;
        if (right && (expr.operator === '+' || expr.operator === '/')) {
          return (expr.operator === '+' ? concatenate : join)(
            of(left),
            of(right)
          );
        }
        return expr.operator === '%' ? template(of(left), '%') : NOWHERE;
      }
      default:
        return NOWHERE;
    }
  }

  private variable(name: string, site: Site): Location {
    const located = ({ meaning }: Binding): Location => {
      const location = 'site' in meaning ? this.locate(meaning.site) : NOWHERE;
      return meaning.kind === 'value' || location.kind === 'scratch'
        ? location
        : NOWHERE;
    };
    const sure = this.sureBinding(name, site);
    if (sure) {
      return located(sure);
    }
    const bindings = (
      localScope(name, site.scope)?.bindings ?? this.names.globals
    ).get(name);
    if (!bindings) {
      return NOWHERE;
    }
    return this.remember(bindings, () => {
      const all = bindings.map(located);
      const texts = all.filter(location => location.kind === 'text');
      const likely = texts.find(({ start }) => remoteScheme(start)) ?? texts[0];
      return likely ? { ...likely, own: false } : SCRATCH_PLACE;
    });
  }

  private result(call: Call, site: Site): Location {
    const of = (expr: Expr) => this.locate({ ...site, expr });
    const { callee } = call;
    const args = call.args
      .filter(({ keyword }) => keyword === null)
      .map(({ value }) => value);
    const things = this.names.things({ ...site, expr: callee });
    const isAmong = (table: ReadonlySet<string>) =>
      things.some(thing => thing.kind === 'library' && table.has(thing.name)) &&
      things.every(thing => thing.kind === 'library');
    if (isAmong(JOINERS)) {
      return args.length > 0 ? args.map(of).reduce(join) : NOWHERE;
    }
    if (isAmong(WRAPPERS)) {
      const inMemory =
        call.args.length === 0 &&
        callee.kind === 'attribute' &&
        callee.name === 'connect';
      return args.length > 0 ? of(args[0]) : inMemory ? SCRATCH_PLACE : NOWHERE;
    }
    if (callee.kind !== 'attribute') {
      return NOWHERE;
    }
    const owner = of(callee.value);
    if (callee.name === 'joinpath') {
      return args.map(of).reduce(join, owner);
    }
    if (callee.name === 'format') {
      return template(owner, '{');
    }
    const keepsScratch =
      owner.kind === 'scratch' &&
      /^(?:with_\w+|resolve|absolute|r?glob|iterdir)$/.test(callee.name);
    return keepsScratch || SAME_PLACE.has(callee.name) ? owner : NOWHERE;
  }
}

/** A template is known up to its first field. */
function template(location: Location, mark: string): Location {
  return location.kind === 'text'
    ? { ...location, start: location.start.split(mark)[0], whole: false }
    : location;
}
