/** What is known of all libraries together, as tables by dotted name. */
import { entry } from '../util/collections';
import { paths } from '../util/words';
import { LIBRARIES } from './all';
import type { Behaviour, Family, NameLists } from './dataflowFacts';
import type { NameList, Result, Rule } from './library';

export { MAGIC_CALLS, SHELL_CALLS } from './ipython';
export type { Behaviour, Family } from './dataflowFacts';
export type { Result, Rule, Slot } from './library';
export { PATH, YIELD_PATHS } from './pathlib';

/** From lists of names under keys, the key of each name. */
function byName<Key extends string>(
  groups: readonly Partial<Record<Key, NameList>>[]
): ReadonlyMap<string, Key> {
  return new Map(
    groups
      .flatMap(group => Object.entries(group) as [Key, NameList][])
      .flatMap(([key, names]) => paths(names).map(name => [name, key] as const))
  );
}

export const RULES = new Map<string, Rule[]>();
for (const [names, ...rules] of LIBRARIES.flatMap(one => one.effects ?? [])) {
  paths(names).forEach(name => entry(RULES, name, () => []).push(...rules));
}

export const SYNONYMS = byName(LIBRARIES.map(one => one.synonyms ?? {}));
export const RESULTS = byName<Result>(LIBRARIES.map(one => one.results ?? {}));
export const CUSTOMARY = new Map(
  LIBRARIES.flatMap(one => Object.entries(one.aliases ?? {}))
);
export const INSPECTORS = new Set(
  LIBRARIES.flatMap(one => (one.inspectors ? paths(one.inspectors) : []))
);

const DATAFLOW = LIBRARIES.map(one => one.dataflow ?? {});

export const FAMILIES = byName<Family>(DATAFLOW.map(one => one.families ?? {}));
export const BEHAVIOURS = byName<Behaviour>(
  DATAFLOW.map(one => one.behaviours ?? {})
);
export const OUTPUT_POSITIONS = byName<string>(
  DATAFLOW.map(one => one.outputPositions ?? {})
);
export const COPIES = new Map(
  DATAFLOW.flatMap(({ copies }) =>
    copies ? paths(copies[0]).map(name => [name, copies[1]] as const) : []
  )
);
export const MAPS_FILES = new Map(
  DATAFLOW.flatMap(one => Object.entries(one.mapFiles ?? {}))
);

/** Each list of names, joined over all libraries. */
export const KNOWN = {} as Record<keyof NameLists, Set<string>>;
for (const [list, names] of DATAFLOW.flatMap(one => Object.entries(one))) {
  if (typeof names === 'string') {
    const known = (KNOWN[list as keyof NameLists] ??= new Set());
    paths(names).forEach(name => known.add(name));
  }
}

/** The longest dotted prefix of the path that the table has. */
export function prefixIn(
  table: { has(key: string): boolean },
  path: string
): string | undefined {
  for (let end = path.length; end > 0; end = path.lastIndexOf('.', end - 1)) {
    if (table.has(path.slice(0, end))) {
      return path.slice(0, end);
    }
  }
  return undefined;
}

export function familyOf(path: string): Family {
  return KNOWN.cloners.has(path)
    ? 'data'
    : FAMILIES.get(prefixIn(FAMILIES, path)!)!;
}
