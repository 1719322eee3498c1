/** Abstract values: what analysis takes a Python value to be. One abstract object stands for all that one place in the source makes. */
import { MODULE_STATE } from '../../../core/facts/lineage';
import type { Comprehension, Lambda } from '../../syntax/ast';
import type { FoundCode } from '../../syntax/project';
import type { ModuleCode } from '../../syntax/moduleCode';

/** Counts the passes over cells, so that one never alters what another made. */
export type PassId = number;

/** A set of objects that only grows. `Memory` keeps what later cells add. */
export interface Slot {
  readonly passId: PassId;
  value: Value;
}

interface Mutable {
  readonly passId: PassId;
  /** Its items and attributes, all in one. */
  readonly contents: Slot;
}

/** A list, dict or set, or a tuple that holds something mutable. */
interface Container extends Mutable {
  readonly kind: 'container';
  /** It may be a dict or a set, which an array holds as it is, where it would copy a list. */
  readonly category?: 'non-list';
}

/** The objects whose methods are known as a whole. */
export type Category =
  /** A random generator with a state of its own. */
  | 'random'
  /** A plot or a styled table: it leaves its data alone. */
  | 'figure'
  /** An estimator: only its own methods change it. */
  | 'model';

/** A link that no variable holds: it lies among the contents of an object. */
interface Reference extends Mutable {
  readonly kind:
    /** What a model or a plot was given: it shows later changes to that, and makes none. */
    | 'borrowed'
    /** The lists, dictionaries and models in the cells of a table, which all its copies share. */
    | 'elements';
}

/** A fact about an object. It lies among the contents, so it is true of whatever holds the object too. */
interface Trait {
  readonly kind: 'trait';
}

/** It was told to change the data that it is given, as by `copy=False`. */
export const WORKS_IN_PLACE: Trait = { kind: 'trait' };
/** A model that draws from the global random generator. */
export const UNSEEDED: Trait = { kind: 'trait' };
/** It comes from a module that may do anything. */
export const UNKNOWN_CODE: Trait = { kind: 'trait' };
/** That module is the user's own, so its `head` or `predict` need not be what a library's is. */
export const UNREAD_OWN_CODE: Trait = { kind: 'trait' };
/** It comes from a module that can replace any name, as `mock` can. */
export const PATCHES: Trait = { kind: 'trait' };
export const UNPICKLED: Trait = { kind: 'trait' };

/** Made by a library. Any part of it may be a view of the whole or of its contents. */
export interface Foreign extends Mutable {
  readonly kind:
    /** An array or a table: iterating leaves it as it was. */
    | 'data'
    | 'object'
    /** A `defaultdict`: looking up a key changes it. */
    | 'defaults'
    /** A module that the tables do not know. */
    | 'module';
  readonly category?: Category;
  /** Surely a DataFrame whose rows are set. A part of it is this object and another beside it. */
  readonly isTable?: true;
}

/** Its contents are what it draws from. */
interface Lazy extends Mutable {
  readonly kind: 'iterator';
  readonly yieldsTuples: boolean;
}

/** A generator or a coroutine: code that runs when it is consumed. */
export interface Suspended extends Mutable {
  readonly kind: 'generator';
  readonly code: Lambda | Comprehension;
  readonly frame: Frame;
}

export type MethodKind =
  'plain' | 'static' | 'class' | 'getter' | 'cached' | 'setter';

export interface Closure extends Mutable {
  readonly kind: 'function';
  readonly name: string;
  /** In a module, the top-level function or class that it is or is part of. */
  readonly member?: string;
  readonly code: Lambda;
  readonly methodKind: MethodKind;
  readonly async: boolean;
  /** Where it was defined. */
  readonly frame: Frame;
}

export interface Class extends Mutable {
  readonly kind: 'class';
  readonly bases: Slot;
  /** That of its body. */
  readonly frame: Frame;
}

export interface Instance extends Mutable {
  readonly kind: 'instance';
  readonly classes: Slot;
}

/** A module of the project. */
export interface Namespace extends Mutable {
  readonly kind: 'namespace';
  readonly frame: ModuleFrame;
}

export type HeapObject =
  | Namespace
  | Container
  | Foreign
  | Reference
  | Lazy
  | Suspended
  | Closure
  | Class
  | Instance;

export type AbstractObject =
  | HeapObject
  | Trait
  /** Immutable all the way down. `text` is that of a known string or path. */
  | {
      readonly kind: 'atom';
      readonly text: string | null;
      readonly isNumber?: true;
    }
  /** A builtin, or a part of a library that the tables know. */
  | { readonly kind: 'library'; readonly path: string }
  /** A method that was looked up and not yet called. */
  | {
      readonly kind: 'bound';
      readonly owner: AbstractObject;
      readonly name: string;
    }
  /** Held by an object through which files are read or written. */
  | {
      readonly kind: 'file';
      readonly path: string | null;
      readonly writes: boolean;
    }
  /** Analysis has lost track: it may be any object of the notebook. */
  | { readonly kind: 'anything' };

export type Value = readonly AbstractObject[];

export const NOTHING: Value = [];
export const ATOM: Value = [{ kind: 'atom', text: null }];
export const NUMBER: Value = [{ kind: 'atom', text: null, isNumber: true }];
export const ANYTHING: Value = [{ kind: 'anything' }];
const MOST_OBJECTS = 128;
const LONGEST_TEXT = 4096;

export function text(value: string): Value {
  return [{ kind: 'atom', text: value }];
}

/** The string that the value surely is. */
export function textOf(value: Value | undefined): string | null {
  return value?.length === 1 && value[0].kind === 'atom' ? value[0].text : null;
}

/** The string that these make together, if each is known. */
export function joinTexts(parts: readonly Value[], between: string): Value {
  const texts = parts.map(textOf);
  return texts.every(one => one !== null && one.length < LONGEST_TEXT)
    ? text(texts.join(between))
    : ATOM;
}

export function isHeapObject(obj: AbstractObject): obj is HeapObject {
  return 'contents' in obj;
}

/** Whether a variable could hold it. */
export function isVisible({ kind }: AbstractObject): boolean {
  return !(
    kind === 'borrowed' ||
    kind === 'elements' ||
    kind === 'trait' ||
    kind === 'file'
  );
}

export function isForeign(obj: AbstractObject): obj is Foreign {
  const { kind } = obj;
  return (
    kind === 'data' ||
    kind === 'object' ||
    kind === 'defaults' ||
    kind === 'module'
  );
}

export function isTable(obj: AbstractObject): boolean {
  return obj.kind === 'data' && obj.isTable === true;
}

/** Its category if it has one, else its kind. */
export function categoryOf(
  obj: AbstractObject
): Category | 'non-list' | AbstractObject['kind'] {
  return ('category' in obj && obj.category) || obj.kind;
}

export function same(a: AbstractObject, b: AbstractObject): boolean {
  if (a === b || a.kind !== b.kind) {
    return a === b;
  }
  switch (a.kind) {
    case 'atom':
      return (
        a.text === (b as typeof a).text &&
        a.isNumber === (b as typeof a).isNumber
      );
    case 'library':
      return a.path === (b as typeof a).path;
    case 'file':
      return (
        a.path === (b as typeof a).path && a.writes === (b as typeof a).writes
      );
    case 'bound':
      return (
        a.name === (b as typeof a).name && same(a.owner, (b as typeof a).owner)
      );
    default:
      return false;
  }
}

/** Returns `a` itself if `b` adds nothing to it. */
export function union(a: Value, b: Value): Value {
  if (a.length === 0) {
    return b;
  }
  let all = a;
  for (const obj of a === b || a === ANYTHING ? NOTHING : b) {
    if (
      all.includes(obj) ||
      (!isHeapObject(obj) && all.some(known => same(known, obj)))
    ) {
      continue;
    }
    const atom =
      obj.kind === 'atom' && all.find(known => known.kind === 'atom');
    if (!atom) {
      all = [...all, obj];
    } else if (atom !== ATOM[0]) {
      all = all.map(known => (known === atom ? ATOM[0] : known));
    }
  }
  return all.length > MOST_OBJECTS ? ANYTHING : all;
}

/** The union of what each item gives. */
export function gather<T>(items: Iterable<T>, each: (item: T) => Value): Value {
  let all = NOTHING;
  for (const item of items) {
    all = union(all, each(item));
  }
  return all;
}

export function unionOf(values: Iterable<Value>): Value {
  return gather(values, value => value);
}

export interface Arguments {
  readonly positional: readonly Value[];
  readonly keywords: ReadonlyMap<string, Value>;
  /** What may fill any parameter: from `*args`, or from a library that calls back. */
  readonly spread: Value;
}

const NO_KEYWORDS = new Map<string, Value>();

export function positional(...values: Value[]): Arguments {
  return { positional: values, keywords: NO_KEYWORDS, spread: NOTHING };
}

export function anyOf(spread: Value): Arguments {
  return { positional: [], keywords: NO_KEYWORDS, spread };
}

export function allOf(args: Arguments): Value {
  return unionOf([...args.positional, ...args.keywords.values(), args.spread]);
}

export interface Names {
  readonly locals: ReadonlySet<string>;
  readonly globals: ReadonlySet<string>;
}

/** The variables of a scope, and the objects that its code makes. */
export class Frame {
  private readonly slots = new Map<string | object, Slot>();
  private readonly made = new Map<string, Map<object, HeapObject | Frame>>();

  constructor(
    readonly kind: 'cell' | 'module' | 'function' | 'class' | 'comprehension',
    readonly passId: PassId,
    readonly parent: Frame | null,
    readonly names: Names,
    /** In a module, the top-level function or class that its code is part of. */
    readonly member: string | undefined = parent?.member
  ) {}

  /** The module whose code this is; null for the notebook's. */
  get module(): ModuleFrame | null {
    return this.parent?.module ?? null;
  }

  /** The names that have been used here. */
  variables(): string[] {
    return [...this.slots.keys()].filter(key => typeof key === 'string');
  }

  /** All that was made here. */
  products(): (HeapObject | Frame)[] {
    return [...this.made.values()].flatMap(sites => [...sites.values()]);
  }

  /** For a variable, or for a value that belongs to a piece of source. */
  slot(key: string | object): Slot {
    let slot = this.slots.get(key);
    if (!slot) {
      this.slots.set(key, (slot = this.newSlot()));
    }
    return slot;
  }

  newSlot(): Slot {
    return { passId: this.passId, value: NOTHING };
  }

  /** The one object of its kind that this piece of source makes here. */
  at<T extends HeapObject | Frame>(
    site: object,
    kind: string,
    make: (base: Mutable) => T
  ): T {
    let sites = this.made.get(kind);
    if (!sites) {
      this.made.set(kind, (sites = new Map()));
    }
    let obj = sites.get(site);
    if (!obj) {
      sites.set(
        site,
        (obj = make({ passId: this.passId, contents: this.newSlot() }))
      );
    }
    return obj as T;
  }

  /** Puts another value in place of each in this frame, and in all that was made here. */
  rewrite(replace: (value: Value) => Value): void {
    const update = (slot: Slot) => (slot.value = replace(slot.value));
    this.slots.forEach(update);
    for (const sites of this.made.values()) {
      sites.forEach((made, site) => {
        if (made instanceof Frame) {
          made.rewrite(replace);
          return;
        }
        update(made.contents);
        if (made.kind === 'class') {
          update(made.bases);
          made.frame.rewrite(replace);
        }
        sites.set(site, replace([made])[0] as HeapObject);
      });
    }
  }
}

export { MODULE_STATE };

/** The top level of a module of the project. */
export class ModuleFrame extends Frame {
  /** The resource that stands for all that the module keeps: a second import renews none of it. */
  readonly state: string;
  /** By module, the version that its import found and the members that it used; null if any. */
  readonly uses = new Map<
    string,
    { readonly code: FoundCode; members: Set<string> | null }
  >();

  constructor(
    passId: PassId,
    names: Names,
    readonly name: string,
    readonly packageName: string,
    /** The version that was imported. */
    readonly code: ModuleCode
  ) {
    super('module', passId, null, names);
    this.state = MODULE_STATE + name;
  }

  override get module(): ModuleFrame {
    return this;
  }
}

/** The key of the slot for what a frame returns or yields. */
export const RESULT = ' result';

/** The key of the slot for what is sent into a generator. */
export const SENT = ' sent';
