/** What analysis tells the engine about a notebook. */
import { hashText } from '../util/hash';
import { asStrings } from '../util/json';
import type { Cell } from '../notebook/notebook';
import type { LineageTracer } from './lineage';
import type { ProjectFiles, ProjectModules } from './modules';

export const EFFECTS = ['write', 'delete', 'process', 'network'] as const;
export type Effect = (typeof EFFECTS)[number];

export function isEffect(value: unknown): value is Effect {
  return EFFECTS.includes(value as Effect);
}

/** The effects in a stored list, which a person may have typed in any case or spacing. */
export function asEffects(value: unknown): Effect[] {
  return asStrings(value)
    .map(name => name.trim().toLowerCase())
    .filter(isEffect);
}

/** A place in a notebook, or in a module, whose path is then the key. Lines count from 1 within the cell. */
export interface Place {
  readonly cellKey: string;
  readonly line: number;
}

/** One effect that can be read from the source. */
export interface Finding {
  readonly effect: Effect;
  /** The line of this cell, or of this function's cell, that leads to it. */
  readonly line: number;
  /** Such as `call:open(write)` or `outer->inner->call:os.remove`. */
  readonly reason: string;
  /** The exact path, host or program, where the source tells it. */
  readonly target: string | null;
  /**
   * The narrowest target of a right that covers all it can touch, such as
   * `figs/plot_*.png` or `tmp/**`; null if nothing is known.
   */
  readonly pattern: string | null;
  /** False if the guard cannot stop it while it runs. */
  readonly enforceable: boolean;
  /** The functions on the way to it, outermost first. That of a module goes by a name such as `helper.save`. */
  readonly through: readonly string[];
  /** The call that has the effect, aliases resolved: `os.remove`, `to_csv`. */
  readonly callee: string;
  /** Where that call stands. */
  readonly origin: Place;
  /** True for `!cmd`, `%%bash`, `%pip` and the like. */
  readonly shell: boolean;
  /** A shell line sends output to this file. */
  readonly isRedirection?: true;
  /** The call's arguments may also be such that it has no effect. */
  readonly isOptional?: true;
}

export interface CellFacts {
  /** What running the cell does. Defining a function does nothing. */
  readonly findings: readonly Finding[];
  readonly hasMagics: boolean;
  /** The functions and classes of the notebook and its modules that it may call, at any depth, sorted. */
  readonly reaches: readonly string[];
  /**
   * If every top-level statement only defines or calls a notebook function,
   * the names of those functions; else null.
   */
  readonly onlyFunctions: readonly string[] | null;
  /** It does nothing but free memory, as `del rows` does. */
  readonly onlyFrees: boolean;
}

/** All top-level definitions of one name. A class counts, with its methods. */
export interface FunctionFacts {
  readonly name: string;
  readonly kind: 'function' | 'class';
  /** Its last definition. */
  readonly place: Place;
  readonly source: string;
  /** Covers its source and that of every function that it reaches. */
  readonly hash: string;
  /** Each reason leaves out the function's own name. */
  readonly findings: readonly Finding[];
}

/** What review knows of the project's modules. */
export interface ModuleFacts {
  readonly found: ProjectModules;
  /** By the key that a `Place` has for the module. */
  readonly sources: ReadonlyMap<string, string>;
  /** For a name in `reaches` or `through`. A module's top-level code has no source here. */
  definition(name: string): Pick<FunctionFacts, 'hash' | 'source'> | undefined;
  /** The facts with no module read, by which an approval may have been given. */
  without(): NotebookFacts;
}

export interface NotebookFacts {
  /** Empty facts for a cell that is not code, or not in the notebook. */
  cell(key: string): CellFacts;
  /**
   * A hash of the code that feeds those of the cell's targets that are not
   * exactly known, or with `everyName` all that it reads; empty if there is none.
   * It passes over `#| cache:` lines, unless `verbatim`.
   */
  targetInputs(key: string, everyName?: boolean, verbatim?: boolean): string;
  /** The cell's findings whose target no other cell feeds, except by an import. */
  ownFindings(key: string): readonly Finding[];
  /** Whether a run that passes surely has this finding of the cell, or with null, comes to the cell. */
  isCertain(key: string, finding: Finding | null): boolean;
  /** Whether the cell takes nothing but imports from other cells. */
  readsOnlyImports(key: string): boolean;
  readonly functions: ReadonlyMap<string, FunctionFacts>;
  /** Absent if the notebook imports none. */
  readonly modules?: ModuleFacts;
  /** Functions that the notebook defines and surely never uses. */
  readonly unused: readonly FunctionFacts[];
}

export interface Dependency {
  /** A cell above the dependant. */
  readonly key: string;
  /** The variable or state that links them, in words for a person; null if analysis cannot know. */
  readonly name: string | null;
  /**
   * Cells in between that rebind the linking variables unless they fail. Once
   * they have all finished, the dependency is void. Empty if it always stands.
   */
  readonly unless: readonly string[];
  /**
   * The dependant takes nothing from that cell, but overwrites or deletes a file
   * that it reads. So it is held when that cell did not finish, and never needs it.
   */
  readonly orderOnly?: true;
}

export interface Graph {
  /** Direct dependencies only; what a cell needs is their closure. */
  dependencies(key: string): readonly Dependency[];
  /**
   * The other cells, above or below, that may bind, delete or change a
   * variable, object or file that this cell binds or changes.
   */
  overwriters(key: string): readonly string[];
}

/** What may be imported before a notebook runs. */
export interface Preloading {
  /** Those that it imports before any code which could affect them, in the order of loading. */
  readonly modules: readonly string[];
  /** It has no such code at all, so it does not matter what else is loaded. */
  readonly allowsOthers: boolean;
  /** This holds only if no file of the project stands in for one of these packages. */
  readonly packages: readonly string[];
}

/** Python source to facts. Each source is parsed once, however often it is asked about. */
export interface Analyzer {
  facts(cells: readonly Cell[]): NotebookFacts;
  /** Asynchronous so that a large notebook does not freeze a page. */
  graph(cells: readonly Cell[]): Promise<Graph>;
  tracer(): LineageTracer;
  /** Those that it sees through. */
  readonly modules: ProjectModules;
  /** One whose facts and graphs see through these modules. It shares all that this one keeps. */
  withModules(modules: ProjectModules): Analyzer;
  /** Those of the project's modules that the cells import, at any depth. Absent if the language is not known. */
  findModules?(
    cells: readonly Cell[],
    files: ProjectFiles
  ): Promise<ProjectModules>;
  /** `running` are those of the cells that are sure to be run. Absent if the language is not known. */
  preloading?(cells: readonly Cell[], running: readonly Cell[]): Preloading;
}

/** An analyzer that sees through the modules which these cells import, as they are now. */
export async function seeingModules(
  analyzer: Analyzer,
  cells: readonly Cell[],
  files: ProjectFiles
): Promise<Analyzer> {
  const modules = await analyzer.findModules?.(cells, files);
  return modules?.size ? analyzer.withModules(modules) : analyzer;
}

/** Of the notebook, or of one of its modules. */
export function definitionOf(
  facts: NotebookFacts,
  name: string
): Pick<FunctionFacts, 'hash' | 'source'> | undefined {
  return facts.functions.get(name) ?? facts.modules?.definition(name);
}

/** One hash for these functions; empty if there are none. */
export function hashOfFunctions(
  facts: NotebookFacts,
  names: Iterable<string>
): string {
  const hashes = [...new Set(names)]
    .sort()
    .map(name => definitionOf(facts, name)?.hash ?? '');
  return hashes.length ? hashText(hashes.join('\n')) : '';
}

/** The kinds of effect among these, each once and in a fixed order. */
export function effectsOf(items: readonly { effect: Effect }[]): Effect[] {
  return EFFECTS.filter(effect => items.some(item => item.effect === effect));
}
