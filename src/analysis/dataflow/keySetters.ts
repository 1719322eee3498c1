/** Keeps account of which step set each key of a table or a dictionary, since its last change of another kind. */
import { entry } from '../util/collections';
import type { KeyedUse, Trace } from './state/heap';
import type { AbstractObject, Frame, HeapObject, Value } from './state/values';

interface Setter {
  readonly key: string;
  readonly step: number;
  readonly held: Value;
}

interface Keys {
  /** By `Access.owner` and key. */
  readonly setters: Map<string, Setter>;
  /** In the order in which they were first set, which shows in the whole. */
  order: readonly string[];
  /** The objects that are in it only for as long as a key holds them. */
  readonly onlyByKey: Set<AbstractObject>;
}

/** How a step uses the keys behind one variable. */
export interface Access {
  readonly use: KeyedUse;
  readonly variable: string;
  /** One abstract object can stand for several tables, so this names the variable and its binding. */
  readonly owner: string;
}

/** What a step sees of an object. */
export interface View {
  readonly changers: readonly number[];
  readonly order: string | undefined;
  holds(part: AbstractObject): boolean;
}

/** A step that failed may or may not have added its key, unless the next one to add any sets that same key. */
function orderAfter(
  before: readonly string[],
  { use, variable }: Access
): string[] {
  const order = [...before];
  for (const [key, { isSure }] of use.sets) {
    const name = JSON.stringify([variable, key]);
    if (order.at(-1) === `${name}?`) {
      order.pop();
    }
    if (!order.includes(name)) {
      order.push(isSure ? name : `${name}?`);
    }
  }
  return order;
}

export class KeySetters {
  private readonly objects = new Map<HeapObject | Frame, Keys>();

  get isEmpty(): boolean {
    return this.objects.size === 0;
  }

  /** Without an access, all of it. Null if no key matters. */
  view(object: HeapObject | Frame, access?: Access): View | null {
    const keys = this.objects.get(object);
    const own = access?.use.object === object ? access : undefined;
    if (!keys && !own) {
      return null;
    }
    const seen = [...(keys?.setters ?? [])].flatMap(([id, setter]) => {
      const isReplaced =
        own?.use.sets.get(setter.key)?.replaces &&
        id === own.owner + setter.key;
      const isUsed =
        !own?.use.reads ||
        own.use.reads.has(setter.key) ||
        own.use.sets.get(setter.key)?.replaces === false;
      return isUsed && !isReplaced ? setter : [];
    });
    const order = own ? orderAfter(keys?.order ?? [], own) : keys!.order;
    return {
      changers: seen.map(({ step }) => step),
      order: own?.use.reads ? undefined : order.join() || undefined,
      holds: part =>
        !keys?.onlyByKey.has(part) ||
        seen.some(({ held }) => held.includes(part))
    };
  }

  /** `changed` are the objects that the step has changed in another way, having read all their keys. */
  add(
    step: number,
    trace: Trace,
    accesses: readonly Access[],
    changed: readonly (HeapObject | Frame)[]
  ): void {
    if (!this.isEmpty) {
      for (const object of changed) {
        this.objects.delete(object);
      }
      if (trace.hasMerged) {
        this.objects.forEach(({ onlyByKey }) => onlyByKey.clear());
      }
    }
    for (const access of accesses.filter(({ use }) => use.sets.size > 0)) {
      const { object, sets } = access.use;
      const keys = entry(this.objects, object, (): Keys => ({
        setters: new Map(),
        order: [],
        onlyByKey: new Set()
      }));
      const before =
        (trace.observed.get(object.contents) as Value | undefined) ??
        object.contents.value;
      keys.order = orderAfter(keys.order, access);
      for (const [key, { isSure, held }] of sets) {
        const id = access.owner + key;
        const kept = isSure ? [] : (keys.setters.get(id)?.held ?? []);
        keys.setters.set(id, { key, step, held: [...kept, ...held] });
        held
          .filter(part => !before.includes(part))
          .forEach(part => keys.onlyByKey.add(part));
      }
    }
  }
}
