/** The Python files of a project that a notebook imports. */

export interface ProjectModule {
  /** For people, such as `helper.py`. */
  readonly path: string;
  readonly source: string;
}

/** By dotted import name. A package's `__init__.py` goes by the name of the package. */
export type ProjectModules = ReadonlyMap<string, ProjectModule>;

export const NO_MODULES: ProjectModules = new Map();
