/** Finds the project's modules that a notebook imports, at any depth, where its kernel would look for them. */
import {
  MOST_MODULE_SOURCE,
  type ProjectFiles,
  type ProjectModule,
  type ProjectModules
} from '../../core/facts/modules';
import { moduleOutlineOf } from '../effects/outliner';
import type { Outline } from '../effects/outline';
import { FAMILIES } from '../libraries';
import { STANDARD_NAMES } from '../libraries/standardNames';
import { lastName } from '../syntax/ast';
import { packageOf, parseModule, withPackages } from '../syntax/project';
import type { Sources } from '../syntax/sources';
import { entry } from '../util/collections';
import { SearchPath } from './searchPath';

/** A module, a package, or with no file a folder that serves as a package. */
interface Found {
  readonly file: string | null;
  /** Where its submodules are. */
  readonly folders: readonly string[];
  readonly isUncertain: boolean;
}

const COMPILED = /\.(?:so|pyd)$/;

function join(folder: string, name: string): string {
  return folder === '.' ? name : `${folder.replace(/\/$/, '')}/${name}`;
}

function parentOf(path: string): [folder: string, name: string] {
  const slash = path.lastIndexOf('/');
  return [slash < 0 ? '.' : path.slice(0, slash) || '/', path.slice(slash + 1)];
}

/** The full names of what it may import. `a.*` stands for every module in a package. */
function importsOf({ main, definitions }: Outline): string[] {
  const units = [
    main,
    ...definitions.flatMap(({ units }) => [...units.values()])
  ];
  return units.flatMap(({ imports, sites }) => [
    ...imports.map(({ name }) => name),
    ...sites.flatMap(({ expr }) => {
      const name =
        expr.kind === 'call' &&
        lastName(expr.callee) === 'import_module' &&
        expr.args[0]?.value;
      return name && name.kind === 'string' ? name.value : [];
    })
  ]);
}

export async function findModules(
  outlines: readonly Outline[],
  files: ProjectFiles,
  sources: Sources
): Promise<ProjectModules> {
  const finder = new Finder(new SearchPath(outlines), files, sources);
  await Promise.all(
    outlines.flatMap((outline, cell) =>
      importsOf(outline).map(name => finder.follow(name, cell))
    )
  );
  const found = [...finder.modules].sort(([a], [b]) => (a < b ? -1 : 1));
  // Which modules a search has reached when it gives up is a matter of chance.
  return new Map(
    finder.hasGivenUp
      ? found.map(([name, module]) => [name, { ...module, isUncertain: true }])
      : found
  );
}

class Finder {
  readonly modules = new Map<string, ProjectModule>();
  private readonly listings = new Map<string, Promise<ReadonlySet<string>>>();
  private readonly places = new Map<string, Promise<Found | null>>();
  private readonly followed = new Set<string>();
  private size = 0;

  constructor(
    private readonly path: SearchPath,
    private readonly files: ProjectFiles,
    private readonly sources: Sources
  ) {}

  /** Far beyond the bound, analysis would read hardly anything. */
  get hasGivenUp(): boolean {
    return this.size > 4 * MOST_MODULE_SOURCE;
  }

  /** `cell` is the one whose import leads there. */
  async follow(dotted: string, cell: number): Promise<void> {
    if (!/^[\p{L}_][\p{L}\p{N}_.]*\*?$/u.test(dotted)) {
      return;
    }
    await Promise.all(
      withPackages(dotted).map(async name => {
        if (!this.followed.has(name)) {
          this.followed.add(name);
          await (name.endsWith('.*')
            ? this.followAll(name.slice(0, -2), cell)
            : this.read(name, cell));
        }
      })
    );
  }

  /** A star import loads the submodules that `__all__` names. */
  private async followAll(name: string, cell: number): Promise<void> {
    const found = await this.locate(name);
    const source =
      found?.file && found.folders.length ? await this.text(found.file) : null;
    const words = source?.includes('__all__')
      ? source.match(/(?<=["'])\w+(?=["'])/g)
      : [];
    await Promise.all(
      (words ?? []).map(word => this.follow(`${name}.${word}`, cell))
    );
  }

  private async read(name: string, cell: number): Promise<void> {
    const found = await this.locate(name);
    if (!found?.file) {
      return;
    }
    const path = found.file;
    const source = await this.text(path);
    const isUncertain =
      found.isUncertain ||
      source === null ||
      (this.path.written.get(path)?.cell ?? -1) > cell;
    const module: ProjectModule = {
      path,
      source: source ?? '',
      ...(isUncertain && { isUncertain })
    };
    this.modules.set(name, module);
    this.size += module.source.length;
    const code = !this.hasGivenUp && parseModule(module, this.sources);
    if (code) {
      const outline = moduleOutlineOf(code, name, packageOf(name, path));
      await Promise.all(importsOf(outline).map(one => this.follow(one, cell)));
    }
  }

  private async text(path: string): Promise<string | null> {
    const written = this.path.written.get(path);
    return written ? written.text : this.files.read(path);
  }

  private locate(name: string): Promise<Found | null> {
    return entry(this.places, name, async () => {
      const dot = name.lastIndexOf('.');
      if (dot < 0) {
        return this.locateTop(name);
      }
      const parent = await this.locate(name.slice(0, dot));
      const found =
        parent && (await this.search(parent.folders, name.slice(dot + 1)));
      return (
        found && {
          ...found,
          isUncertain: found.isUncertain || parent.isUncertain
        }
      );
    });
  }

  private async locateTop(name: string): Promise<Found | null> {
    const { added } = this.path;
    const addedFolders = (isFirst: boolean) =>
      added.flatMap(one => (one.isFirst === isFirst ? (one.path ?? []) : []));
    const isStandard = STANDARD_NAMES.has(name);
    const isInstalled = isStandard || FAMILIES.has(name);
    const { root } = this.files;
    const own = isStandard ? [] : ['.', root, join(root, 'src')];
    const first = addedFolders(true).reverse();
    const found = await this.search(
      [...first, ...own, ...(isInstalled ? [] : addedFolders(false))],
      name
    );
    // A mere folder gives way to an installed package.
    if (!found || (isInstalled && !found.file)) {
      return null;
    }
    // What comes first on the path is found only if it was put there before the import.
    const rivals = await Promise.all(
      [...first, ...own].map(folder => this.search([folder], name))
    );
    const hasRival =
      first.length > 0 &&
      rivals.some(one => one?.file && one.file !== found.file);
    const mayBeHidden = added.some(
      ({ path, isFirst }) => isFirst && path === null
    );
    return hasRival || mayBeHidden || isStandard
      ? { ...found, isUncertain: true }
      : found;
  }

  /** As Python does: in each folder a package comes before a module, and mere folders come last of all. */
  private async search(
    folders: readonly string[],
    name: string
  ): Promise<Found | null> {
    const portions: string[] = [];
    for (const folder of new Set(folders)) {
      const names = await this.list(folder);
      const inner = join(folder, name);
      const parts = names.has(name) ? await this.list(inner) : null;
      if (parts?.has('__init__.py')) {
        return {
          file: join(inner, '__init__.py'),
          folders: [inner],
          isUncertain: false
        };
      }
      const compiled = [...names].find(
        one => one.startsWith(`${name}.`) && COMPILED.test(one)
      );
      if (compiled || names.has(`${name}.py`)) {
        return {
          file: `${inner}.py`,
          folders: [],
          isUncertain: compiled !== undefined
        };
      }
      if (parts) {
        portions.push(inner);
      }
    }
    return portions.length
      ? { file: null, folders: portions, isUncertain: false }
      : null;
  }

  /** The names in a folder that an import can use, with those that cells will write. */
  private list(folder: string): Promise<ReadonlySet<string>> {
    return entry(this.listings, folder, async () => {
      const [parent, name] = parentOf(folder);
      // Asking a server for a folder that is not there costs a line in its log.
      const isMissing = name === 'src' && !(await this.list(parent)).has(name);
      const names = new Set(
        (isMissing ? [] : await this.files.list(folder)).filter(
          one => !one.includes('.') || one.endsWith('.py') || COMPILED.test(one)
        )
      );
      const prefix = join(folder, '');
      for (const path of this.path.written.keys()) {
        if (path.startsWith(prefix)) {
          names.add(path.slice(prefix.length).split('/')[0]);
        }
      }
      return names;
    });
  }
}
