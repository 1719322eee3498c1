/** What is known of all libraries together, as tables by dotted name. */
import { entry } from '../collections';
import { paths } from '../words';
import { LIBRARIES } from './all';
import type { NameList, Result, Rule } from './library';

export { MAGIC_CALLS, SHELL_CALLS } from './ipython';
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
