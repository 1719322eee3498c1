import {
  INSPECTORS,
  JOINERS,
  MAGIC_CALLS,
  PATH,
  RULES,
  SCRATCH,
  SHELL_CALLS,
  SYNONYMS,
  WRAPPERS,
  YIELD_PATHS
} from './table';

/** What an expression may be. */
export type Thing =
  /** From a library, spelled as the table would; empty if the table has nothing on it. */
  | { readonly kind: 'library'; readonly name: string }
  | { readonly kind: 'definition' | 'instance'; readonly name: string }
  | { readonly kind: 'method'; readonly name: string; readonly method: string }
  | { readonly kind: 'container'; readonly item: Thing }
  | { readonly kind: 'unknown' };

export const UNKNOWN: Thing = { kind: 'unknown' };
export const OTHER: Thing & { kind: 'library' } = { kind: 'library', name: '' };

const MOST_THINGS = 200;

/** Every name in the tables and each step on the way to it. */
const KNOWN = new Set<string>();
for (const table of [
  RULES,
  SYNONYMS,
  YIELD_PATHS,
  SCRATCH,
  WRAPPERS,
  JOINERS,
  INSPECTORS,
  SHELL_CALLS,
  MAGIC_CALLS
]) {
  for (const name of table.keys()) {
    for (const { index } of name.matchAll(/[.(]|$/g)) {
      KNOWN.add(name.slice(0, index));
    }
  }
}

/** The attributes that the tables name, of whatever object. */
export const KNOWN_ATTRIBUTES = new Set(
  [...KNOWN].map(name => name.slice(name.lastIndexOf('.') + 1))
);

export function library(name: string): Thing {
  return YIELD_PATHS.has(name)
    ? { kind: 'container', item: library(PATH) }
    : KNOWN.has(name)
      ? { kind: 'library', name: SYNONYMS.get(name) ?? name }
      : OTHER;
}

export function member(
  thing: Thing & { kind: 'library' },
  suffix: string
): Thing {
  return thing.name ? library(thing.name + suffix) : OTHER;
}

function identity(thing: Thing): string {
  switch (thing.kind) {
    case 'container':
      return `[${identity(thing.item)}`;
    case 'method':
      return `${thing.name}.${thing.method}`;
    case 'unknown':
      return '';
    default:
      return `${thing.kind} ${thing.name}`;
  }
}

export function distinct(things: Thing[]): Thing[] {
  return things.length < 2
    ? things
    : things.every(thing => thing === things[0])
      ? [things[0]]
      : [
          ...new Map(things.map(thing => [identity(thing), thing])).values()
        ].slice(0, MOST_THINGS);
}

export function elements(things: readonly Thing[]): Thing[] {
  return things.map(thing =>
    thing.kind === 'container' ? thing.item : UNKNOWN
  );
}

export function containers(things: readonly Thing[]): Thing[] {
  const kept = things
    .map(thing => (thing.kind === 'container' ? thing.item : thing))
    .filter(thing => thing !== OTHER);
  return kept.length === 0
    ? [OTHER]
    : distinct(kept.map(item => ({ kind: 'container', item })));
}
