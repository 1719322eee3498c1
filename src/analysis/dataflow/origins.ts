/** Keeps account of which invocation bound each variable, and which made and last changed each object. */
import {
  NO_ORIGIN,
  type ObjectState,
  type Origin,
  type Flow,
  UNNAMED
} from '../../core/facts/lineage';
import { type Access, KeySetters } from './keySetters';
import { ANY_FILE, FILE } from './state/files';
import {
  type Binding,
  isVariable,
  moduleStates,
  type Store,
  type Trace
} from './state/heap';
import { STATES } from './state/settings';
import {
  type AbstractObject,
  Frame,
  type HeapObject,
  isHeapObject,
  MODULE_STATE,
  type PassId,
  type Slot,
  type Value
} from './state/values';

/** The state that an invocation writes if it may do anything, and that every invocation reads. */
const BARRIER = ' barrier';

type Bound = Pick<Origin, 'binders' | 'binding'>;

/** The part of a flow that its trace alone decides. */
interface Summary {
  /** Without inputs. It has the field, since a copy that adds one is several times slower. */
  readonly flow: Flow;
  readonly variables: readonly string[];
  /** The variables that it binds, with how the binding stands if it replaces the one before. */
  readonly bindings: readonly [string, Bound['binding'] | null][];
  readonly objectsRead: readonly (HeapObject | Frame)[];
  readonly objectsChanged: readonly (HeapObject | Frame)[];
}

const NO_INPUTS: Flow['inputs'] = new Map();
const summaries = new WeakMap<Trace, Summary>();
/** Importing a module again does not renew it, so it counts as state, under this name. */
const modules = new WeakMap<object, string>();

function summarize(trace: Trace): Summary {
  trace.written.forEach((known, key) => {
    const obj = typeof key === 'string' && !('value' in known) && known[0];
    if (obj && obj.kind === 'module' && trace.passIds.includes(obj.passId)) {
      modules.set(obj, modules.get(obj) ?? (key as string));
    }
  });
  const variables: string[] = [];
  const objectsRead: (HeapObject | Frame)[] = [];
  const stateReads = new Map<string, string | null>([[BARRIER, null]]);
  trace.reads.forEach((name, resource) => {
    const key = typeof resource === 'string' ? resource : modules.get(resource);
    if (key === undefined) {
      objectsRead.push(resource as HeapObject | Frame);
    } else if (isVariable(key)) {
      variables.push(key);
    } else if (!key.startsWith(' import ')) {
      // A submodule stays imported, whichever cell did it.
      stateReads.set(key, name);
    }
  });
  const binds = new Map<string, boolean>();
  const objectsChanged: (HeapObject | Frame)[] = [];
  const stateWrites = trace.neededByAll ? [BARRIER] : [];
  trace.writes.forEach((how, resource) => {
    const key = typeof resource === 'string' ? resource : modules.get(resource);
    if (key === undefined) {
      objectsChanged.push(resource as HeapObject | Frame);
    } else if (isVariable(key)) {
      const isSure = !trace.assumed.has(key) || trace.deleted.get(key) === true;
      binds.set(key, how === 'replaces' && isSure);
    } else {
      stateWrites.push(key);
    }
  });
  const files = stateWrites.filter(key => key.startsWith(FILE));
  return {
    variables,
    bindings: [...binds].map(([name, isSure]) => {
      const isDeleted = !(trace.written.get(name) as Binding).value.length;
      const binding = isDeleted ? 'none' : isSure ? 'sure' : 'possible';
      return [name, trace.writes.get(name) === 'replaces' ? binding : null];
    }),
    objectsRead,
    objectsChanged,
    flow: {
      inputs: NO_INPUTS,
      binds,
      assumed: [...trace.assumed].filter(
        name =>
          trace.writes.get(name) === 'replaces' && !trace.deleted.has(name)
      ),
      assumedReads: [...trace.assumedReads],
      earlyReads: [...trace.earlyReads].filter(
        name => binds.get(name) === false
      ),
      loops: [...trace.loops].map(([statement, loop]) => ({
        ...loop,
        witnesses: [...trace.loopsAround].flatMap(([name, around]) =>
          around.includes(statement) ? name : []
        )
      })),
      mutates:
        objectsChanged.length > 0 ||
        [...trace.keyed.values()].some(({ sets }) => sets.size > 0) ||
        trace.neededByAll,
      varies: trace.varies,
      readsServer: stateReads.has(STATES.servers),
      readsFiles: trace.inputs.size > 0,
      writesFiles: trace.neededByAll || stateWrites.includes(ANY_FILE),
      needsAll: trace.needsAll,
      ignores: trace.onlyImports ? [STATES.interpreter] : [],
      stateReads,
      stateWrites,
      settings: [...trace.settings.values()].flatMap(setting => {
        const { state } = setting;
        const key = typeof state === 'string' ? state : modules.get(state);
        const name = key?.replace(/^ module /, 'settings of ') ?? '';
        return key === undefined ? [] : { ...setting, state: key, name };
      }),
      files,
      logs: files.filter(key => trace.writes.get(key) === 'adds'),
      modules: modulesOf(trace)
    }
  };
}

/** Adds the modules that cannot be read and whose objects it uses. */
function modulesOf(trace: Trace): Flow['modules'] {
  const used = new Map(trace.modules);
  for (const resource of trace.reads.keys()) {
    const key = typeof resource === 'string' ? '' : modules.get(resource);
    if (key?.startsWith(MODULE_STATE)) {
      used.set(key.slice(MODULE_STATE.length), null);
    }
  }
  return used;
}

function summaryOf(trace: Trace): Summary {
  let summary = summaries.get(trace);
  if (!summary) {
    summaries.set(trace, (summary = summarize(trace)));
  }
  return summary;
}

export class Origins {
  private readonly bound = new Map<string, Bound>();
  private readonly makers = new Map<PassId, number>();
  private readonly changers = new Map<HeapObject | Frame, number>();
  private readonly keys = new KeySetters();
  private barrier: number | null = null;
  private count = 0;

  constructor(private readonly store: Store) {}

  /** For the next invocation, before its trace is applied to the store. */
  flowOf(trace: Trace): Flow {
    const summary = summaryOf(trace);
    const inputs = new Map<string, Origin>();
    const named = new Set<HeapObject | Frame>();
    for (const name of summary.variables) {
      inputs.set(name, this.of(name, named, this.accessTo(name, trace)));
    }
    const others = summary.objectsRead.filter(obj => !named.has(obj));
    if (others.length) {
      inputs.set(UNNAMED, { ...NO_ORIGIN, objects: this.statesOf(others) });
    }
    return { ...summary.flow, inputs };
  }

  /** After the trace is applied to the store. */
  add(trace: Trace): void {
    const invocation = this.count++;
    const { bindings, objectsChanged } = summaryOf(trace);
    trace.passIds.forEach(passId => this.makers.set(passId, invocation));
    objectsChanged.forEach(obj => this.changers.set(obj, invocation));
    const accesses = [...trace.keyed.keys()].map(name =>
      this.accessTo(name, trace)!
    );
    this.keys.add(invocation, trace, accesses, objectsChanged);
    for (const [name, binding] of bindings) {
      const before = binding ? undefined : this.bound.get(name);
      this.bound.set(name, {
        binders: before ? [...before.binders, invocation] : [invocation],
        binding: binding ?? (before?.binding === 'sure' ? 'sure' : 'possible')
      });
    }
    if (trace.neededByAll) {
      this.barrier = invocation;
    }
  }

  variables(): Iterable<string> {
    return this.bound.keys();
  }

  /** Adds the objects that the variable leads to to `reached`. */
  of(name: string, reached?: Set<HeapObject | Frame>, access?: Access): Origin {
    const bound = this.bound.get(name);
    if (!bound) {
      return NO_ORIGIN;
    }
    const value = (this.store.get(name) as Binding | undefined)?.value ?? [];
    const [only] = value.length === 1 ? value : [];
    let objects = value.some(obj => isHeapObject(obj) || obj.kind === 'bound')
      ? this.reach(value)
      : [];
    objects.forEach(obj => reached?.add(obj));
    if (access || !this.keys.isEmpty) {
      // A dictionary that holds itself shows all its keys through any one.
      const own = access?.use.object;
      access =
        own && !this.reach(this.held(own.contents)).includes(own)
          ? access
          : undefined;
      objects = this.reach(
        value,
        (obj, part) => this.keys.view(obj, access)?.holds(part) ?? true
      );
    }
    return {
      binders: bound.binders,
      binding: bound.binding,
      module:
        only?.kind === 'library'
          ? only.path
          : only?.kind === 'namespace'
            ? only.frame.name
            : null,
      objects: this.statesOf(objects, access),
      barrier: (this.barrier ?? -1) > bound.binders[0] ? this.barrier : null
    };
  }

  private accessTo(variable: string, trace: Trace): Access | undefined {
    const use = trace.keyed.get(variable);
    return (
      use && {
        use,
        variable,
        owner: `${variable} ${this.bound.get(variable)?.binders} `
      }
    );
  }

  private statesOf(
    objects: readonly (HeapObject | Frame)[],
    access?: Access
  ): ObjectState[] {
    const states: ObjectState[] = [];
    const add = (maker: number, changer: number, order?: string): void => {
      if (
        !states.some(
          one =>
            one.maker === maker &&
            one.changer === changer &&
            one.order === order
        )
      ) {
        states.push({ maker, changer, order });
      }
    };
    for (const obj of objects) {
      const maker = this.makers.get(obj.passId)!;
      const view = this.keys.view(obj, access);
      add(maker, this.changers.get(obj) ?? maker, view?.order);
      view?.changers.forEach(changer => add(maker, changer));
    }
    return states;
  }

  private held(slot: Slot): Value {
    return (this.store.get(slot) as Value | undefined) ?? slot.value;
  }

  /** All that the value holds, with the variables that its functions enclose. */
  private reach(
    value: Value,
    holds?: (obj: HeapObject, part: AbstractObject) => boolean
  ): (HeapObject | Frame)[] {
    const seen = new Set<AbstractObject | Frame>(value);
    const found: (HeapObject | Frame)[] = [];
    const follow = (slot: Slot): void =>
      this.held(slot).forEach(obj => seen.add(obj));
    for (const obj of seen) {
      if (obj instanceof Frame) {
        if (obj.kind !== 'cell' && !moduleStates.has(obj)) {
          found.push(obj);
          obj.names.locals.forEach(name => follow(obj.slot(name)));
          seen.add(obj.parent ?? obj);
        }
      } else if (obj.kind === 'bound') {
        seen.add(obj.owner);
      } else if (
        isHeapObject(obj) &&
        !modules.has(obj) &&
        !moduleStates.has(obj)
      ) {
        const merged = this.store.get(obj) as Value | undefined;
        if (merged) {
          seen.add(merged[0]);
          continue;
        }
        found.push(obj);
        for (const part of this.held(obj.contents)) {
          if (!isHeapObject(part) || (holds?.(obj, part) ?? true)) {
            seen.add(part);
          }
        }
        if ('frame' in obj) {
          seen.add(obj.frame);
        }
        if (obj.kind === 'class' || obj.kind === 'instance') {
          follow(obj.kind === 'class' ? obj.bases : obj.classes);
        }
      }
    }
    return found;
  }
}
