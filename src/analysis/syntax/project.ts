/** The modules of a project, and which of them analysis can read. */
import {
  MOST_MODULE_SOURCE,
  NO_MODULES,
  type ProjectModule,
  type ProjectModules
} from '../../core/facts/modules';
import { entry, once } from '../util/collections';
import { identifiers } from '../util/words';
import type { Block, Import } from './ast';
import { ModuleCode } from './moduleCode';
import { LONGEST_CELL } from './reader';
import type { Sources } from './sources';

/** Null for a module of the project that cannot be read, undefined for any other module. */
export type FoundCode = ModuleCode | null | undefined;

/** That of a package without an `__init__.py`. */
const NO_CODE = new ModuleCode([]);
const codes = new WeakMap<Block, ModuleCode>();
const parsed = new WeakMap<ProjectModule, ModuleCode | null>();
const projects = new WeakMap<ProjectModules, Project>();

/** `a`, `a.b` and `a.b.c` for `a.b.c`. */
export function withPackages(name: string): string[] {
  const parts = name.split('.');
  return parts.map((_, at) => parts.slice(0, at + 1).join('.'));
}

/** The `b` of `from a import b as c`; null for any other import. */
export function importedMember({ path, module }: Import): string | null {
  return path.length > module.length ? path.slice(module.length + 1) : null;
}

/** The full name of what `from ..a import b` loads, in a module of that package. */
export function absoluteName(module: string, inPackage: string): string {
  const level = /^\.*/.exec(module)![0].length;
  const base = withPackages(inPackage).at(-level);
  return level === 0 || !base
    ? module
    : [base, module.slice(level)].filter(Boolean).join('.');
}

export function packageOf(name: string, path: string): string {
  return /(?:^|[/\\])__init__\.py$/.test(path)
    ? name
    : (withPackages(name).at(-2) ?? '');
}

/** Null if it is too long, or is not Python. */
export function parseModule(
  module: ProjectModule,
  sources: Sources
): ModuleCode | null {
  return entry(parsed, module, () => {
    const { body, hasMagics } = sources.peek(module.source).program;
    return body && !hasMagics
      ? entry(codes, body, () => new ModuleCode(body))
      : null;
  });
}

export function projectOf(
  modules: ProjectModules | undefined,
  sources: Sources
): Project {
  const given = modules ?? NO_MODULES;
  return entry(projects, given, () => new Project(given, sources));
}

export class Project {
  /** By name, with the packages that have no file. */
  readonly codes = once(() => this.readAll());
  /** The largest are left out first. */
  readonly withinBound = once(() => {
    let size = 0;
    return [...this.modules.values()]
      .filter(one => !one.isUncertain && one.source.length <= LONGEST_CELL)
      .sort((a, b) => a.source.length - b.source.length)
      .filter(({ source }) => (size += source.length) <= MOST_MODULE_SOURCE);
  });

  constructor(
    readonly modules: ProjectModules,
    private readonly sources: Sources
  ) {}

  find(name: string): FoundCode {
    return this.codes().get(name);
  }

  /** The package that relative imports in the module start from. */
  packageOf(name: string): string {
    const module = this.modules.get(name);
    return module ? packageOf(name, module.path) : name;
  }

  parse(module: ProjectModule): ModuleCode | null {
    return parseModule(module, this.sources);
  }

  private readAll(): Map<string, ModuleCode | null> {
    const found = new Map<string, ModuleCode | null>();
    const readable = new Set(this.withinBound());
    for (const [name, module] of this.modules) {
      withPackages(name).forEach(one => entry(found, one, () => NO_CODE));
      found.set(name, readable.has(module) ? this.parse(module) : null);
    }
    // Nobody can tell what unread code does to a module that it names, or to its own submodules.
    const unread = new Set([...found.keys()].filter(name => !found.get(name)));
    for (const name of unread) {
      found.set(name, null);
      const words = new Set(identifiers(this.modules.get(name)?.source ?? ''));
      for (const other of found.keys()) {
        if (
          words.has(other.slice(other.lastIndexOf('.') + 1)) ||
          other.startsWith(`${name}.`)
        ) {
          unread.add(other);
        }
      }
    }
    return found;
  }
}
