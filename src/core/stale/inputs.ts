// What the kernel says of the files and modules behind its executions.
import type { SETTINGS } from '../facts/lineage';
import type { ProjectModules } from '../facts/modules';

/** What the kernel saw an execution use. */
export interface Observed {
  /** The kernel's own number for the execution. */
  readonly number: number;
  /** By name, the version of each project module that it ran with. */
  readonly modules: ReadonlyMap<string, number>;
  /** The modules that it loaded. */
  readonly loaded: readonly string[];
  /** Those that a pickle named. */
  readonly unpickled: readonly string[];
  /** The kinds of setting that it changed. */
  readonly settings: readonly (keyof typeof SETTINGS)[];
  /** It read files, and the kernel saw which. */
  readonly isWatched: boolean;
  /** It read a server, or more files than are watched. */
  readonly isRemote: boolean;
}

/** A loaded module with one of its sources. */
export interface ModuleVersion {
  readonly name: string;
  readonly path: string;
  /** Null if there is none to analyse. */
  readonly source: string | null;
  /** The words of its import statements. */
  readonly imports: readonly string[];
}

/** How a version differs from the disk. */
export interface ModuleChange {
  /** The module's own file, one that it imports, or one that it read. */
  readonly path: string;
  /** Null if the module must be imported afresh. */
  readonly members: readonly string[] | null;
  /** The functions that use a constant or an import among the members. */
  readonly users?: readonly string[];
  /** The members that an import by name copies, or no longer finds. */
  readonly exports?: readonly string[];
  /** Importing it did something that only a restart undoes. */
  readonly outlasts?: boolean;
}

/** An execution, and whether it surely wrote the file or only may have. */
export type Writer = readonly [number, boolean];

/** A state of a file or a folder that was read, and is gone. */
export interface FileChange {
  readonly path: string;
  readonly readers: readonly number[];
  /** Who has changed it since; null if anybody outside the kernel has. */
  readonly writers: readonly Writer[] | null;
  /** Who made the state that somebody outside has changed. */
  readonly makers: readonly Writer[];
}

export interface DiskState {
  /** A version's number is its place here. */
  readonly versions: readonly ModuleVersion[];
  /** The versions that the files of the loaded modules hold now. */
  readonly disk: readonly number[];
  readonly files: readonly FileChange[];
  /** By version. */
  readonly modules: Readonly<Record<number, ModuleChange>>;
  /** The modules whose import wrote nothing but folders and logs, all still there. */
  readonly intact?: readonly string[];
}

export const UNWATCHED: DiskState = {
  versions: [],
  disk: [],
  files: [],
  modules: {}
};

export function hasModuleChanges({ modules }: DiskState): boolean {
  return Object.keys(modules).length > 0;
}

export function hasChanges(disk: DiskState): boolean {
  return disk.files.length > 0 || hasModuleChanges(disk);
}

/** The kernel's own account of a module counts above what a host has found. */
export function sourcesOf(
  { versions }: DiskState,
  numbers: Iterable<number>,
  found: ProjectModules
): ProjectModules {
  const sources = new Map(found);
  for (const number of numbers) {
    const { name, path, source } = versions[number];
    sources.set(
      name,
      source === null
        ? { path, source: '', isUncertain: true }
        : { path, source }
    );
  }
  return sources;
}
