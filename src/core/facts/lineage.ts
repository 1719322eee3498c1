/** What analysis tells the engine about a sequence of executions: where each one's inputs come from. */
import type { ProjectModules } from './modules';

/** One execution, real or planned. Invocations are referred to by their position in the sequence. */
export interface Invocation {
  /** Unique in the sequence. Analysis is kept for as long as a key has the same source. */
  readonly key: string;
  readonly source: string;
  /** `unknown` is for an invocation that has yet to run, and is expected to finish. */
  readonly ending: 'ok' | 'failed' | 'unknown';
  /** An error is allowed, so it is taken to be possible however the invocation ends. */
  readonly mayRaise: boolean;
  /** The sources that it ran with. Analysis cannot read any other module. */
  readonly modules?: ProjectModules;
}

/** An object, by the invocation that made it and the last invocation that changed it. */
export interface ObjectState {
  readonly maker: number;
  /** The maker, if no later invocation did. */
  readonly changer: number;
  /**
   * A table or a dictionary has one more state for each key that was set since. For an invocation
   * that sees all of it, this stands for the order of those keys.
   */
  readonly order?: string;
}

/** Where a variable's value comes from. */
export interface Origin {
  /** The last invocation that surely bound it, and those that may have since. */
  readonly binders: readonly number[];
  /** `possible` if only a loop or a branch bound it. */
  readonly binding: 'sure' | 'possible' | 'none';
  /** The name of the module that it is, whoever imported it. */
  readonly module: string | null;
  /** All that it leads to. */
  readonly objects: readonly ObjectState[];
  /** The last invocation since its binding that may have done anything, as `exec` may. */
  readonly barrier: number | null;
}

export const NO_ORIGIN: Origin = {
  binders: [],
  binding: 'none',
  module: null,
  objects: [],
  barrier: null
};

/** The input that stands for objects which an invocation reaches through no variable. */
export const UNNAMED = '';

/** The states that hold settings, each under its name for a person. */
export const SETTINGS = {
  interpreter: 'interpreter settings',
  libraries: 'library settings',
  plots: 'plot settings'
} as const;

/** With a module's name, the state that the module keeps in its own variables. */
export const MODULE_STATE = ' module ';

/** The states of files. A name follows `named` and `under`. */
export const FILE_STATES = {
  named: ' file ',
  under: ' under ',
  unnamed: ' unnamed file',
  any: ' any file'
} as const;

/** An option that an invocation sets, and that stays in force until a restart. */
export interface Setting {
  /** The state that it is part of. */
  readonly state: string;
  /** The state's name for a person. */
  readonly name: string;
  /** The same for two invocations if the second replaces what the first set. */
  readonly option: string;
  /** The variables that say which option it is. */
  readonly namedBy: readonly string[];
  /** Stands for the branches that it is in; empty outside any. */
  readonly condition: string;
  /** The variables that those branches test. */
  readonly decidedBy: readonly string[];
  /** Setting it twice is the same as setting it once. */
  readonly isRepeatable: boolean;
  /** The invocation may use it before it sets it. */
  readonly isUsedBefore: boolean;
  /** It is the last thing that the invocation does, so an invocation that failed did not set it. */
  readonly isLast: boolean;
}

/** A loop whose variables keep their old values if it runs zero times. */
export interface Loop {
  /** The variables that it binds if it starts. */
  readonly binds: readonly string[];
  /** The variables that the invocation binds nowhere else, so that a new value shows that it started. */
  readonly witnesses: readonly string[];
  /** Two loops both start, or neither does, if their code up to there and these inputs are the same. */
  readonly opening: {
    readonly inputs: readonly string[];
    code(): string;
  } | null;
}

export interface Flow {
  /** By variable. */
  readonly inputs: ReadonlyMap<string, Origin>;
  /** The variables that it binds, each with whether it does so for sure. */
  readonly binds: ReadonlyMap<string, boolean>;
  /** Those that it binds unless a loop runs zero times or a `with` ends early. */
  readonly assumed: readonly string[];
  /** Those among them that it reads afterwards. */
  readonly assumedReads: readonly string[];
  /** The variables that it reads before it can have bound them, and then may bind. */
  readonly earlyReads: readonly string[];
  readonly loops: readonly Loop[];
  /** Whether it may change an object that an earlier invocation made. */
  readonly mutates: boolean;
  /** It may give another result each time: it reads the clock, or draws with no seed. */
  readonly varies: boolean;
  /** A reader that takes a path or a URL counts as both. */
  readonly readsServer: boolean;
  readonly readsFiles: boolean;
  readonly writesFiles: boolean;
  /** It may read anything. */
  readonly needsAll: boolean;
  /** The state outside variables that it reads, such as files and the seed, each with a name for a person. */
  readonly stateReads: ReadonlyMap<string, string | null>;
  /** The settings among that which cannot change its result: a cell that only imports shows no value. */
  readonly ignores: readonly string[];
  readonly stateWrites: readonly string[];
  /** Among those, the files that it names. */
  readonly files: readonly string[];
  /** Those among them that it only logs to. */
  readonly logs: readonly string[];
  /** The options that it is known to set. */
  readonly settings: readonly Setting[];
  /**
   * By module, the top-level members whose code it may run or whose value it reads;
   * null if any. Merely importing gives an empty set. `*` is the member that
   * `from m import *` reads: the list of names.
   */
  readonly modules: ReadonlyMap<string, ReadonlySet<string> | null>;
}

export interface Lineage {
  readonly flows: readonly Flow[];
  /** The variables that the last invocation leaves. */
  variables(): Iterable<string>;
  origin(variable: string): Origin;
}

/** Keeps what it found, so give it one sequence as that changes over time. */
export type LineageTracer = (
  invocations: readonly Invocation[]
) => Promise<Lineage>;
