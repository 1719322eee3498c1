/** The Python files of a project that a notebook imports. */

export interface ProjectModule {
  /** For people, such as `helper.py`. */
  readonly path: string;
  readonly source: string;
  /** An import may get other code than this, so analysis does not read it. */
  readonly isUncertain?: true;
}

/** By dotted import name. A package's `__init__.py` goes by the name of the package. */
export type ProjectModules = ReadonlyMap<string, ProjectModule>;

export const NO_MODULES: ProjectModules = new Map();

/** In characters, how much of a notebook's modules analysis reads in all. */
export const MOST_MODULE_SOURCE = 500_000;

/** The files around a notebook, wherever they are kept. Paths have forward slashes, and start at its folder. */
export interface ProjectFiles {
  /** The project's root, such as `.` or `..`. */
  readonly root: string;
  /** The names in a folder; none if it cannot be listed. */
  list(folder: string): Promise<readonly string[]>;
  /** Null if it cannot be read. */
  read(path: string): Promise<string | null>;
}

export function areSameModules(a: ProjectModules, b: ProjectModules): boolean {
  return (
    a === b ||
    (a.size === b.size &&
      [...a].every(([name, { path, source, isUncertain }]) => {
        const other = b.get(name);
        return (
          other?.path === path &&
          other.source === source &&
          other.isUncertain === isUncertain
        );
      }))
  );
}
