/** What the cells above have left, and the trace of what one cell reads and changes of it. */
import type { Loop, Setting } from '../../../core/facts/lineage';
import type { FoundCode, Project } from '../../syntax/project';
import { entry } from '../../util/collections';
import { OptionUses } from './optionUses';
import {
  type Frame,
  gather,
  type HeapObject,
  isHeapObject,
  type ModuleFrame,
  type PassId,
  same,
  type Slot,
  union,
  type Value
} from './values';

export interface Binding {
  readonly value: Value;
  /** The part of it that is left if the last cell to bind it finished. */
  readonly latest: Value;
  /** For an import, the imports that had to succeed for it to be bound. */
  readonly risks: readonly string[];
  /** Reading it cannot raise a `NameError`. */
  readonly certain: boolean;
  /** It was bound for sure, outside any loop: a later loop that does not run leaves it. */
  readonly isDefault: boolean;
  /** How many star imports came before it. */
  readonly stars: number;
}

/**
 * What the cells so far have left: by name a global or a marker, by slot what
 * it has grown to, and by object the one that it was merged into.
 */
export type Store = Map<string | Slot | HeapObject, Binding | Value>;
export type Key = string | Slot | HeapObject;

/** What links two cells: a global's name, a piece of outside state, or an object. */
export type Resource = string | HeapObject | Frame;

/** For each object that a module of the project made as it was imported, the resource that stands for it. */
export const moduleStates = new WeakMap<HeapObject | Frame, string>();

/** Set once the project's modules have proved too tangled to follow. */
export const MODULES_UNREAD = ' modules unread';

export function isVariable(resource: string): boolean {
  return !resource.includes(' ');
}

/** The keys that a cell reads and sets through one variable, in a table or a dictionary. */
export interface KeyedUse {
  readonly object: HeapObject;
  /** Null if it may read any. */
  reads: Set<string> | null;
  readonly sets: Map<
    string,
    {
      /** False in a cell that failed. */
      readonly isSure: boolean;
      /** It surely sets the key, before it can have read it. */
      readonly replaces: boolean;
      held: Value;
    }
  >;
}

/** What a pass over one cell found. It holds again wherever the store has what it observed. */
export interface Trace {
  /** Those of the objects that it makes: its own, and any that it reuses. */
  readonly passIds: PassId[];
  readonly observed: Map<Key, Binding | Value | undefined>;
  /** The versions of the modules that it looked for. */
  readonly observedCode: Map<string, FoundCode>;
  /** Set if it depends on which modules the project has, or on their text. */
  observedProject: Project | null;
  /** By module, the members that it uses; null if any. */
  readonly modules: Map<string, Set<string> | null>;
  readonly written: Store;
  /** With a name for a person. */
  readonly reads: Map<Resource, string | null>;
  /** What it reads only through a value that a failed rebinding would leave in this variable. */
  readonly leftovers: Map<Resource, string>;
  readonly writes: Map<
    Resource,
    'replaces' | 'replaces unless it fails' | 'adds'
  >;
  /** By variable. An object that it changes only in this way is not among `writes`. */
  readonly keyed: Map<string, KeyedUse>;
  /** Widening has merged objects. */
  hasMerged: boolean;
  /** The files whose contents it uses: a later cell that writes one must wait for it. */
  readonly inputs: Map<Resource, string | null>;
  /** The settings that it is known to change, and not merely may. */
  readonly settings: Map<
    string,
    Omit<Setting, 'state' | 'name'> & { readonly state: Resource }
  >;
  /** The globals that it binds only if a loop or a `with` does as expected. */
  readonly assumed: Set<string>;
  /** Those among them that it reads afterwards. */
  readonly assumedReads: Set<string>;
  /** The globals that it reads before it can have assigned them. */
  readonly earlyReads: Set<string>;
  /** By statement, the cell's own loops. */
  readonly loops: Map<object, Omit<Loop, 'witnesses'>>;
  /** By global, the loops that are around all of its assignments. */
  readonly loopsAround: Map<string, readonly object[]>;
  /** The variables that it may delete, each with whether it does so in any case. */
  readonly deleted: Map<string, boolean>;
  /** All its statements are imports. */
  onlyImports: boolean;
  /** It asks for the time or for input, or draws with no seed. */
  varies: boolean;
  /** It depends on every cell above it. */
  needsAll: boolean;
  /** Every cell below depends on it. */
  neededByAll: boolean;
  /** What is no longer known after it. */
  forgets: 'nothing' | 'objects' | 'everything';
}

function equal(
  a: Binding | Value | undefined,
  b: Binding | Value | undefined
): boolean {
  if (a === b || !a || !b) {
    return a === b;
  }
  if ('value' in a) {
    return (
      'value' in b &&
      a.certain === b.certain &&
      a.isDefault === b.isDefault &&
      a.stars === b.stars &&
      (a.risks === b.risks || a.risks.join() === b.risks.join()) &&
      equal(a.latest, b.latest) &&
      equal(a.value, b.value)
    );
  }
  return (
    !('value' in b) &&
    a.length === b.length &&
    a.every((obj, index) => same(obj, b[index]))
  );
}

export function isValidIn(
  trace: Trace,
  store: Store,
  project: Project
): boolean {
  // This runs for every cell after every edit, and `for…of` would allocate for each entry.
  let holds = (trace.observedProject ?? project) === project;
  trace.observedCode.forEach((seen, name) => {
    holds &&= seen === project.find(name);
  });
  trace.observed.forEach((seen, key) => {
    holds &&= equal(seen, store.get(key));
  });
  return holds;
}

function resourceOf(target: Resource): Resource {
  return (typeof target !== 'string' && moduleStates.get(target)) || target;
}

let lastPassId = 0;

/** One cell's view of the store. It changes nothing there, and keeps a trace. */
export class Heap {
  readonly passId: PassId = ++lastPassId;
  readonly trace: Trace = {
    passIds: [this.passId],
    observed: new Map(),
    observedCode: new Map(),
    observedProject: null,
    modules: new Map(),
    written: new Map(),
    reads: new Map(),
    leftovers: new Map(),
    writes: new Map(),
    keyed: new Map(),
    hasMerged: false,
    inputs: new Map(),
    settings: new Map(),
    assumed: new Set(),
    assumedReads: new Set(),
    earlyReads: new Set(),
    loops: new Map(),
    loopsAround: new Map(),
    deleted: new Map(),
    onlyImports: false,
    varies: false,
    needsAll: false,
    neededByAll: false,
    forgets: 'nothing'
  };
  readonly optionUses = new OptionUses();
  /** Counts up whenever a value grows. A loop is read again until this stands still. */
  growth = 0;

  /** The modules whose top-level code is being followed, outermost first. */
  readonly loading: ModuleFrame[] = [];

  constructor(
    private readonly store: Store,
    readonly project: Project
  ) {}

  moduleCode(name: string): FoundCode {
    const code = this.project.find(name);
    this.trace.observedCode.set(name, code);
    return code && this.marker(MODULES_UNREAD) ? null : code;
  }

  moduleNames(): string[] {
    this.trace.observedProject = this.project;
    return [...this.project.codes().keys()];
  }

  moduleSource(name: string): string {
    this.trace.observedProject = this.project;
    return this.project.modules.get(name)?.source ?? '';
  }

  /** Notes that the cell imports the module, or uses that member of it; null is for any. */
  useModule(name: string, member?: string | null): void {
    const code = this.moduleCode(name);
    const add = (members: Set<string> | null) =>
      member === null || !code
        ? null
        : member === undefined
          ? members
          : members && members.add(member);
    const { modules } = this.trace;
    modules.set(name, add(entry(modules, name, () => new Set())));
    for (const { passId, uses } of this.loading) {
      if (passId === this.passId) {
        const use = entry(uses, name, () => ({
          code,
          members: new Set<string>()
        }));
        use.members = add(use.members);
      }
    }
  }

  /** For an import of a module that is loaded already. */
  noteLoaded({ name, uses }: ModuleFrame): void {
    [name, ...uses.keys()].forEach(one => this.useModule(one));
    const importer = this.loading.at(-1);
    if (importer?.passId === this.passId) {
      // It is dropped whenever that module is.
      uses.forEach(({ members }, one) =>
        members?.forEach(member => importer.uses.get(one)!.members?.add(member))
      );
    }
  }

  /** As the cells above left it. */
  binding(name: string): Binding | undefined {
    return this.observe(name) as Binding | undefined;
  }

  /** The names that the cells above have bound. A cell that asks is read again whenever the graph is built. */
  globals(): string[] {
    this.trace.observed.set(' every global', []);
    return [...this.store].flatMap(([key, known]) =>
      typeof key === 'string' && 'value' in known ? key : []
    );
  }

  /** A note that lasts from cell to cell, under a name that no variable has. */
  marker(name: string): Value | undefined {
    return (this.trace.written.get(name) ?? this.observe(name)) as
      Value | undefined;
  }

  mark(name: string, value: Value): void {
    if (!equal(this.marker(name), value)) {
      this.trace.written.set(name, value);
      this.growth++;
    }
  }

  get(slot: Slot): Value {
    return slot.passId === this.passId
      ? slot.value
      : this.current(
          ((this.trace.written.get(slot) ?? this.observe(slot)) as
            Value | undefined) ?? slot.value
        );
  }

  grow(slot: Slot, value: Value): void {
    const before = this.get(slot);
    const after = union(before, value);
    if (after.length === 0 || after === before) {
      return;
    }
    this.growth++;
    if (slot.passId === this.passId) {
      slot.value = after;
    } else {
      this.trace.written.set(slot, after);
    }
  }

  /** The value, with each object that was merged replaced by what it is now. */
  current(value: Value): Value {
    const merged = (obj: Value[number]) =>
      isHeapObject(obj) &&
      obj.passId !== this.passId &&
      ((this.trace.written.get(obj) ?? this.observe(obj)) as Value | undefined);
    return value.some(merged)
      ? gather(value, obj => {
          const into = merged(obj);
          return into ? this.current(into) : [obj];
        })
      : value;
  }

  read(target: Resource, name: string | null): void {
    const resource = resourceOf(target);
    const isOwn =
      typeof resource !== 'string' && resource.passId === this.passId;
    if (!isOwn && !this.trace.reads.get(resource)) {
      this.trace.reads.set(resource, name);
    }
  }

  /** A change builds on the one before it, so the changes of a resource form a chain. */
  change(target: Resource, name: string | null = null): void {
    const resource = resourceOf(target);
    if (typeof resource === 'string' || resource.passId !== this.passId) {
      this.read(resource, name);
      this.trace.writes.set(resource, 'replaces');
    }
  }

  /** For a change that does not depend on the earlier ones. */
  contribute(resource: string): void {
    if (!this.trace.writes.has(resource)) {
      this.trace.writes.set(resource, 'adds');
    }
  }

  /** The cell may read, change and rebind anything. */
  loseTrack(): void {
    Object.assign(this.trace, {
      needsAll: true,
      neededByAll: true,
      forgets: 'objects'
    });
  }

  private observe(key: Key): Binding | Value | undefined {
    const found = this.store.get(key);
    this.trace.observed.set(key, found);
    return found;
  }
}
