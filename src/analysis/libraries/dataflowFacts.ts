/** The format of what the dataflow analysis knows of a library. A call that is in no list may change all that it is given. */
import type { NameList } from './library';

export type Family =
  /** Takes and returns immutable values. */
  | 'value'
  /** Returns arrays and tables, and changes none that it is given. */
  | 'data'
  /** Returns objects that may keep, and later change, what it is given. */
  | 'object'
  /** Returns estimators, which keep the data that they are given and do not change it. */
  | 'model'
  /** Returns plots that have no current figure behind them. */
  | 'chart'
  /** Draws on the current figure. */
  | 'plot'
  /** Draws from a global random generator. */
  | 'random';

export type Behaviour =
  /** Looks at its arguments and returns something immutable. */
  | 'look'
  /** Like an operator. */
  | 'compute'
  /** Consumes its arguments, and returns a new container of their items. */
  | 'collect'
  /** Consumes its arguments, and returns one of them or of their items. */
  | 'pick'
  /** Returns an iterator over its arguments. */
  | 'lazy'
  /** Returns an iterator of tuples. */
  | 'zip'
  /** Returns an object that holds its arguments, and calls none of them yet. */
  | 'wrap'
  /** Returns its first argument, or a decorator that does. */
  | 'identity'
  /** Returns the library's own state. */
  | 'state'
  /** Changes its first argument. */
  | 'mutate'
  /** Returns data that shares nothing with its arguments. */
  | 'fresh'
  /** Can reach any variable. */
  | 'reflect';

export interface NameLists {
  /** Modules whose import cannot fail, and runs nothing that a later cell could feel. */
  standard: NameList;
  /** Standard modules that feel the environment or the working folder. All other libraries do. */
  feelEnvironment: NameList;
  /** Modules in which a setting can change the output of any cell. */
  feltEverywhere: NameList;
  /** Modules whose import adds something to another library. */
  registerOnImport: NameList;
  /** Modules that can put a stand-in in the place of any name. */
  patchers: NameList;
  /** Modules and attributes through which code can reach any variable. */
  reflective: NameList;
  /** Attributes that are immutable values. */
  constants: NameList;
  /** Modules and calls that may draw from a global random generator without saying so. */
  samplers: NameList;
  /** Those within `samplers` that draw nothing. */
  notSamplers: NameList;
  /** Calls that change a setting, though their names do not say so. */
  setters: NameList;
  /** After these calls, a figure may stay open from one cell to the next. */
  keepFiguresOpen: NameList;
  /** Calls that fit copies of the model that they are given. */
  cloners: NameList;
  /** Calls that return nested lists and dictionaries of plain values. */
  parsers: NameList;
  /** Calls that write a pickle. */
  picklers: NameList;
  /** Calls that load one. */
  unpicklers: NameList;

  // From here on, the last part of a name, whatever object it is found on.
  /** Methods that change nothing and return new data. */
  readOnly: NameList;
  /** Methods that change nothing in an array or a table, and may change other objects. */
  readOnlyOnData: NameList;
  /** Methods that change nothing, and whose result may share memory with their object. */
  views: NameList;
  /** Methods that return lists and dictionaries. */
  toPlain: NameList;
  /** Methods that return a boolean mask. */
  masks: NameList;
  /** Methods that take `inplace`, which `**options` may hold. */
  takeInplace: NameList;
  /** Methods that put the items of their arguments into the table that they return. */
  takeColumns: NameList;
  /** Calls that return a table whose elements may be lists or dictionaries. */
  holdLists: NameList;
  /** Methods of a table, or of its `plot`, that return axes. */
  plots: NameList;
  /** Calls that only sound as if they changed a setting. */
  notSetters: NameList;
  /** Calls that make a random generator with a state of its own. */
  generators: NameList;
  /** Calls whose string arguments name the notebook’s variables. */
  evaluateText: NameList;
  /** Calls whose work goes on after they return. */
  startWork: NameList;
}

export interface Copying {
  /** How many levels of nested lists a call copies into its result. */
  dimensions: number;
  /** Its result holds a dictionary or a set as it is. */
  keepsDictionaries?: boolean;
}

export interface DataflowFacts extends Partial<NameLists> {
  /** By module; the longest dotted prefix counts. A module that has none may do anything. */
  families?: Partial<Record<Family, NameList>>;
  behaviours?: Partial<Record<Behaviour, NameList>>;
  /** The position at which a call takes its output when that is not given as `out=`. */
  outputPositions?: Record<number, NameList>;
  /** Calls that copy more than one level of what they are given. */
  copies?: [NameList, Copying];
  /** Calls that map a file into an array, which writes to it unless the mode is `r`. */
  mapFiles?: Record<string, { mode: [number, string]; byDefault: string }>;
}
