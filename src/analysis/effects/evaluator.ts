/** Works out from the source which paths, URLs and commands an expression may give. */
import { entry, mapAll } from '../util/collections';
import { RESULTS } from '../libraries';
import {
  argumentOf,
  type Attribute,
  type Call,
  type Expr,
  lastName
} from '../syntax/ast';
import { withPackages } from '../syntax/project';
import { Bindings, type Located, type Reaching } from './bindings';
import { argumentFor, enter, type Frame, rootFrame } from './frames';
import { directoryOf } from './magics';
import { localScope, type Names } from './names';
import {
  type Arguments,
  ATTRIBUTES,
  binary,
  formatted,
  libraryResult,
  METHODS
} from './operations';
import {
  DIRECTORY,
  globalName,
  type Outline,
  RESULT_SITES,
  type Scope,
  type Site
} from './outline';
import { ANY_TEXT, literal, resolve, START } from './pathText';
import type { Referent } from './referents';
import {
  ANY_NUMBER,
  ANYTHING,
  collectionOf,
  combine,
  isKind,
  concatenate,
  itemOf,
  mapValues,
  NONE,
  sequence,
  subscript,
  union,
  type Value,
  type Values
} from './values';

const DEEPEST = 200;
/** How many steps one question may take. This keeps the cost of a notebook linear. */
const MOST_OPERATIONS = 2000;

function unionOf<T>(items: readonly T[], each: (item: T) => Values): Values {
  return union(mapAll(items, each as (item: T) => Value[]));
}

/** The function, or else the cell, whose statements are in order with this scope's. */
function bodyOf(scope: Scope): Scope {
  return scope.kind !== 'function' && scope.parent
    ? bodyOf(scope.parent)
    : scope;
}

export class Evaluator {
  readonly bindings: Bindings;
  private readonly cellFrames = new Map<number, Frame>();
  /** For code of which we know neither when it runs nor with what. */
  private readonly anywhere = rootFrame(null);
  /** The project's modules count as cells below the notebook's. */
  private readonly moduleCells = new Map<string, number>();
  private depth = 0;
  private steps = 0;

  constructor(
    private readonly names: Names,
    outlines: readonly Outline[],
    /** By module, its file. */
    private readonly paths: ReadonlyMap<string, string> = new Map()
  ) {
    this.bindings = new Bindings(outlines);
    outlines.forEach(
      ({ scope }, cell) =>
        scope.module && this.moduleCells.set(scope.module, cell)
    );
  }

  cellFrame(cell: number): Frame {
    return entry(this.cellFrames, cell, () => rootFrame(cell));
  }

  values(site: Site, frame: Frame): Values {
    const { expr } = site;
    if (expr.kind === 'string') {
      return [literal(expr.value)];
    }
    if (expr.kind === 'constant') {
      const { text } = expr;
      return [
        text === 'None'
          ? NONE
          : /^\d+$/.test(text)
            ? { kind: 'number', text }
            : ANY_NUMBER
      ];
    }
    return this.remember(expr, frame, () => this.evaluate(site, frame));
  }

  /** The working directory there. A function is taken to put it back before it returns. */
  directory(site: Site, frame: Frame): Values {
    const scope = localScope(DIRECTORY, site.scope);
    const reaching = this.reaching(DIRECTORY, scope, site, frame);
    const changed = this.bound(DIRECTORY, scope, reaching, frame);
    if (reaching.isSure) {
      return changed;
    }
    const before = scope
      ? this.directory({ ...site, scope: scope.parent! }, frame)
      : [START];
    return union([...before, ...changed]);
  }

  /** The bindings that a name may have there. `scope` is the one that binds it, or null for a global. */
  reaching(
    name: string,
    scope: Scope | null,
    site: Site,
    frame: Frame
  ): Reaching {
    if (scope) {
      const isInOrder = bodyOf(scope) === bodyOf(site.scope);
      return this.bindings.local(name, scope, isInOrder ? site.at : null);
    }
    const { module } = site.scope;
    const global =
      name === DIRECTORY
        ? name
        : (this.names.memberOf(module, name) ?? globalName(name, site.scope));
    if (global !== name) {
      const isAtTopLevel =
        module &&
        !bodyOf(site.scope).parent &&
        global === globalName(name, site.scope);
      return isAtTopLevel
        ? this.bindings.global(global, this.moduleCells.get(module)!, site.at)
        : this.onceImported(global);
    }
    return frame.cell === null
      ? this.bindings.global(name, 0, null)
      : this.bindings.global(name, frame.cell, frame.at ?? site.at);
  }

  /** The bindings that a module's global may have after its top-level code has run. */
  private onceImported(global: string): Reaching {
    return this.bindings.global(global, Infinity, 0);
  }

  private moduleVariable(global: string | undefined, frame: Frame): Values {
    const name = global?.slice(global.lastIndexOf('.') + 1);
    if (!global || this.names.mutated.has(global)) {
      return ANYTHING;
    }
    const reaching = this.onceImported(global);
    const values = this.remember(reaching.found[0].binding, this.anywhere, () =>
      this.bound(global, null, reaching, frame)
    );
    return union([...values, ...this.setFromOutside(global, name!)]);
  }

  /** What code such as `config.OUT = 'a'` may have put in a module's global. */
  private setFromOutside(global: string, name: string): Values {
    const sites = (this.names.fields.get(name) ?? []).filter(
      ({ scope }) =>
        scope.kind !== 'class' && globalName(name, scope) !== global
    );
    return unionOf(sites, site => this.values(site, this.anywhere));
  }

  /** Also ends a cycle, such as `path += 'x'` in a loop. */
  private remember(
    key: object,
    { known }: Frame,
    compute: () => Values
  ): Values {
    let values = known.get(key);
    if (!values) {
      this.steps = this.depth === 0 ? 0 : this.steps + 1;
      if (this.depth > DEEPEST || this.steps > MOST_OPERATIONS) {
        return ANYTHING;
      }
      known.set(key, ANYTHING);
      this.depth++;
      known.set(key, (values = compute()));
      this.depth--;
    }
    return values;
  }

  private evaluate(site: Site, frame: Frame): Values {
    const { expr } = site;
    const of = (part: Expr) => this.values({ ...site, expr: part }, frame);
    switch (expr.kind) {
      case 'name':
        return this.variable(expr.id, site, frame);
      case 'attribute':
        return this.attribute(expr, site, frame);
      case 'call':
        return this.result(expr, site, frame);
      case 'format':
        return concatenate(expr.parts.map(of));
      case 'binding':
        return of(expr.value);
      case 'choice':
        return unionOf(expr.options, of);
      case 'subscript':
        return expr.index.kind === 'operation' && expr.index.operator === ':'
          ? ANYTHING
          : subscript(of(expr.value), of(expr.index));
      case 'collection':
        return [collection(expr, of)];
      case 'comprehension': {
        const result = RESULT_SITES.get(expr);
        return result ? [collectionOf(this.values(result, frame))] : ANYTHING;
      }
      case 'operation': {
        const [left, right] = expr.operands;
        if (expr.operator === 'format') {
          return left ? formatted(of(left)) : ANYTHING;
        }
        return right ? binary(expr.operator, of(left), of(right)) : ANYTHING;
      }
      default:
        return ANYTHING;
    }
  }

  private variable(name: string, site: Site, frame: Frame): Values {
    if (name === '__file__' && site.scope.module) {
      return [resolve(START, literal(this.paths.get(site.scope.module)!))];
    }
    const scope = localScope(name, site.scope);
    frame.missing.cell ||= !scope;
    const imported = this.fromLibrary(this.names.referents(site), NO_ARGUMENTS);
    if (imported) {
      return imported;
    }
    const reaching = this.reaching(name, scope, site, frame);
    const values = reaching.found.length
      ? this.bound(name, scope, reaching, frame)
      : ANYTHING;
    const global = globalName(name, site.scope);
    const all =
      scope || global === name
        ? values
        : union([...values, ...this.setFromOutside(global, name)]);
    return this.names.mutated.has(global)
      ? mapValues(all, value =>
          isKind(value, 'collection') ? ANY_TEXT : value
        )
      : all;
  }

  private bound(
    name: string,
    scope: Scope | null,
    { found, isCut }: Reaching,
    frame: Frame
  ): Values {
    const frameOf = ({ binding, cell }: Located) =>
      scope ? frame : binding.isDeferred ? this.anywhere : this.cellFrame(cell);
    return isCut
      ? ANYTHING
      : unionOf(found, one => {
          const { meaning, isParameter } = one.binding;
          if (isParameter) {
            const argument = argumentFor(name, scope!, frame);
            return argument ? this.values(...argument) : ANYTHING;
          }
          if (meaning.kind === 'directory') {
            const { site } = meaning;
            const there = frameOf(one);
            return this.remember(meaning, there, () =>
              this.changedDirectory(site, there)
            );
          }
          if (meaning.kind === 'import') {
            return this.moduleVariable(
              this.names.importedGlobal(meaning.path),
              frame
            );
          }
          return 'site' in meaning
            ? (meaning.positions ?? []).reduce(
                (values, position) => itemOf(values, position),
                this.values(meaning.site, frameOf(one))
              )
            : ANYTHING;
        });
  }

  private changedDirectory(site: Site, frame: Frame): Values {
    const { expr } = site;
    const before = this.directory(site, frame);
    if (expr.kind !== 'call') {
      return combine(
        before,
        [expr.kind === 'magic' ? directoryOf(expr) : ANY_TEXT],
        resolve
      );
    }
    const callees = this.names.libraryNames({ ...site, expr: expr.callee });
    const after = combine(
      before,
      this.arguments(expr, site, frame).get(0),
      resolve
    );
    if (callees.includes('contextlib.chdir')) {
      return union([...before, ...after]);
    }
    return callees.includes('os.chdir') ? after : before;
  }

  private attribute(expr: Attribute, site: Site, frame: Frame): Values {
    const owner = { ...site, expr: expr.value };
    const owners = this.names.referents(owner);
    if (
      owners.length > 0 &&
      owners.every(one => one.kind === 'instance' || one.kind === 'definition')
    ) {
      return this.field(expr.name, owners);
    }
    const [only] = owners.length === 1 ? owners : [];
    if (only?.kind === 'module') {
      return this.moduleVariable(
        this.names.memberOf(only.module, expr.name),
        frame
      );
    }
    const known = ATTRIBUTES.get(expr.name);
    return known
      ? mapValues(this.values(owner, frame), value =>
          value === NONE ? [] : known(value)
        )
      : (this.fromLibrary(this.names.referents(site), NO_ARGUMENTS) ??
          ANYTHING);
  }

  /** All that is assigned to an attribute of this name, in a class of the notebook. */
  private field(name: string, owners: readonly Referent[]): Values {
    const all = this.names.fields.get(name);
    const homes = owners.map(
      owner => 'name' in owner && withPackages(owner.name).at(-2)
    );
    // Another module's attribute of that name most likely belongs to another class.
    const sites = all?.filter(
      ({ scope }) => !scope.module || homes.includes(scope.module)
    );
    // A decorator or a base, as of a data class, may set fields unseen.
    const isPlain = owners.every(
      owner =>
        'name' in owner &&
        this.names.definitions
          .get(owner.name)!
          .every(one => !one.decorated && one.bases.length === 0)
    );
    return sites?.length && isPlain
      ? this.remember(
          sites.length === all!.length ? all! : sites[0],
          this.anywhere,
          () => unionOf(sites, site => this.values(site, this.anywhere))
        )
      : ANYTHING;
  }

  /** Null unless they are surely from libraries, and give results of one kind. */
  private fromLibrary(
    referents: readonly Referent[],
    args: Arguments,
    suffix = ''
  ): Values | null {
    const results = new Set(
      referents.map(one =>
        one.kind === 'library'
          ? one.name && RESULTS.get(one.name + suffix)
          : undefined
      )
    );
    // A star import adds a nameless candidate for every name.
    if (suffix) {
      results.delete('');
    }
    const [result] = results;
    return result &&
      results.size === 1 &&
      (suffix || result === 'scratch' || result === 'separator')
      ? libraryResult(result, args)
      : null;
  }

  private result(call: Call, site: Site, frame: Frame): Values {
    const { callee } = call;
    const args = this.arguments(call, site, frame);
    const callees = this.names.referents({ ...site, expr: callee });
    const known = this.fromLibrary(callees, args, '()');
    if (known) {
      return known;
    }
    const [first] = callees;
    if (
      callees.length === 1 &&
      first.kind === 'definition' &&
      first.name.split('.').pop() === lastName(callee)
    ) {
      const inner = enter(frame, {
        site: { ...site, expr: call },
        passesSelf: false
      });
      return unionOf(
        this.names.definitions.get(first.name)!,
        ({ kind, units, decorated }) => {
          const returns =
            kind === 'class' || decorated ? [] : units.get('')!.returns;
          return returns.length
            ? unionOf(returns, one => this.values(one, inner))
            : ANYTHING;
        }
      );
    }
    const method = callee.kind === 'attribute' && METHODS.get(callee.name);
    return method
      ? mapValues(this.values({ ...site, expr: callee.value }, frame), owner =>
          owner === NONE ? [] : method(owner, args)
        )
      : ANYTHING;
  }

  private arguments(call: Call, site: Site, frame: Frame): Arguments {
    return {
      count: call.args.filter(({ keyword }) => keyword === null).length,
      isEmpty: call.args.length === 0,
      get: at => {
        const expr =
          typeof at === 'number'
            ? argumentOf(call, at)
            : argumentOf(call, null, [at]);
        return expr ? this.values({ ...site, expr }, frame) : ANYTHING;
      },
      directory: () => this.directory(site, frame)
    };
  }
}

const NO_ARGUMENTS: Arguments = {
  count: 0,
  isEmpty: true,
  get: () => ANYTHING,
  directory: () => ANYTHING
};

function collection(
  { type, items }: Expr & { kind: 'collection' },
  of: (expr: Expr) => Values
): Value {
  const spread = (item: Expr) =>
    item.kind === 'starred' ? itemOf(of(item.value)) : of(item);
  const star = items.findIndex(({ kind }) => kind === 'starred');
  if (type === 'dict') {
    const half = (parity: number) =>
      items.filter((_, at) => at % 2 === parity).map(of);
    return star < 0 ? { ...sequence(half(1)), keys: half(0) } : ANY_TEXT;
  }
  const ordered = type === 'set' || star === 0 ? false : star < 0 || 'first';
  return { kind: 'collection', items: items.map(spread), ordered };
}
