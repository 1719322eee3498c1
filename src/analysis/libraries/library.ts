/** The format in which a library is described, and the argument slots that many share. */
import type { Effect } from '../../core/facts/facts';
import { words } from '../util/words';
import type { DataflowFacts } from './dataflowFacts';

/**
 * Names with spaces between them. `a.b` is what that dotted name imports,
 * `a.B()` is what calling it returns, `.m` is a method of any object, and
 * `a.{b,c}` stands for `a.b a.c`.
 */
export type NameList = string;

/** An argument by position and keywords, or the object whose method it is. */
export type Slot = 'self' | readonly [position: number | null, ...string[]];

/** One effect of a call. */
export interface Rule {
  readonly effect: Effect;
  /** Where the path, URL or host stands. A write to a URL is `network`. */
  readonly target?: Slot;
  /** Where the program, its argument list or a shell line stands. */
  readonly command?: Slot;
  /** It starts workers that go on running the notebook's code. */
  readonly workers?: true;
  /** It has no effect if an argument's text is one of these words. */
  readonly unless?: readonly (readonly [Slot, string])[];
  readonly when?:
    /** The target is given, and is not `None`. */
    | 'given'
    | 'url'
    /** The target looks like a file's name. */
    | 'filename'
    /** The argument at `mode` opens for writing. */
    | 'mode'
    /** The first argument is SQL that changes something. */
    | 'change'
    /** There is one argument: the method of a string that has this name takes two. */
    | 'alone'
    /** The object is a file that other code opened. */
    | 'inherited';
  readonly mode?: Slot;
  /** Where the mode is not a string: the constants and numbers that open for writing. */
  readonly flags?: string;
  /** The targets are in the SQL of the first argument: each match has one as its group. */
  readonly sql?: RegExp;
  /** The target when none is given. */
  readonly fallback?: string;
  /** Added to a path that does not end in it. */
  readonly suffix?: string;
  /** Added to a path without an extension, unless `format=` is given. */
  readonly defaultSuffix?: string;
  /** Added according to the value of an argument. */
  readonly suffixBy?: readonly [Slot, Readonly<Record<string, string>>];
  /** For a path with one of these endings, the endings of the files written beside it. */
  readonly sidecars?: Readonly<Record<string, string>>;
  /** The target may be a folder, in which the file at this slot keeps its name. */
  readonly into?: Slot;
  /**
   * It touches all that is below the target: always, if the name has no
   * extension, or if the argument at a slot is given.
   */
  readonly tree?: 'always' | 'unless-extension' | Slot;
  /** Native code does it, and the guard has no wrapper. */
  readonly enforceable?: false;
}

/** What the result of a call or an attribute is, for working out paths. */
export type Result =
  /** A buffer or a temporary place, where writing harms nothing. */
  | 'scratch'
  /** An object that stands for the place which its first argument names. */
  | 'handle'
  /** Like `handle`, and in memory if there is no argument. */
  | 'database'
  /** Its first argument, as text. */
  | 'text'
  /** Its arguments, joined into a path. */
  | 'join'
  | 'absolute'
  | 'expanduser'
  | 'home'
  | 'cwd'
  | 'separator'
  | 'dirname'
  | 'basename'
  | 'splitext'
  | 'urljoin'
  /** The paths that match its first argument. */
  | 'glob'
  /** The names in a folder. */
  | 'names'
  | 'numbers'
  /** The items of its first argument, in any order. */
  | 'items'
  | 'enumerate'
  | 'zip';

export interface Library {
  /** What a name means by custom where the notebook does not say, such as `np`. */
  readonly aliases?: Readonly<Record<string, string>>;
  /** For a name that the other entries use, its other spellings. */
  readonly synonyms?: Readonly<Record<string, NameList>>;
  /** Calls and their effects. A call without rules is known to have none. */
  readonly effects?: readonly (readonly [NameList, ...Rule[]])[];
  readonly results?: Readonly<Partial<Record<Result, NameList>>>;
  /** Calls that look at a function without calling it. */
  readonly inspectors?: NameList;
  readonly dataflow?: DataflowFacts;
}

export const PATH_KEYWORDS =
  words(`path path_or_buf path_or_buffer buf file filename fname filepath name fp f
  excel_writer where sink file_name workbook base_dir root_path fileobj`);
export const FIRST: Slot = [0, ...PATH_KEYWORDS];
export const SECOND: Slot = [1, 'dst', 'dest', 'output_file', ...PATH_KEYWORDS];
export const URL: Slot = [0, 'url', 'fullurl'];

export const WRITES_FIRST: Rule = { effect: 'write', target: FIRST };
export const WRITES_SECOND: Rule = { effect: 'write', target: SECOND };
/** Without a path it returns its text. */
export const WRITES_IF_GIVEN: Rule = { ...WRITES_FIRST, when: 'given' };
/** Takes a path and a mode, as `open` does. */
export const OPENS: Rule = { ...WRITES_FIRST, when: 'mode', mode: [1, 'mode'] };
/** Reads a file, which may be at a URL. */
export const READS_URL: Rule = {
  effect: 'network',
  target: [0, 'filepath_or_buffer', 'io', 'source', ...PATH_KEYWORDS],
  when: 'url'
};
export const CONNECTS: Rule = {
  effect: 'network',
  target: [0, 'host', 'address']
};
