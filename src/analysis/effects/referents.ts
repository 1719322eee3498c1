/** What a name or an expression may refer to: a library, a function, an object. */
import {
  INSPECTORS,
  MAGIC_CALLS,
  PATH,
  RESULTS,
  RULES,
  SHELL_CALLS,
  SYNONYMS,
  YIELD_PATHS
} from '../libraries';

/** What an expression may be. */
export type Referent =
  /** From a library, spelled as its description does; empty if none has anything on it. */
  | { readonly kind: 'library'; readonly name: string }
  | { readonly kind: 'definition' | 'instance'; readonly name: string }
  | { readonly kind: 'method'; readonly name: string; readonly method: string }
  /** A module of the project. */
  | { readonly kind: 'module'; readonly module: string }
  | { readonly kind: 'container'; readonly item: Referent }
  | { readonly kind: 'unknown' };

export const UNKNOWN: Referent = { kind: 'unknown' };
export const OTHER: Referent & { kind: 'library' } = {
  kind: 'library',
  name: ''
};

const MOST_REFERENTS = 200;

/** Every name in the tables and each step on the way to it. */
const KNOWN = new Set<string>();
for (const table of [
  RULES,
  SYNONYMS,
  YIELD_PATHS,
  RESULTS,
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

export function library(name: string): Referent {
  return YIELD_PATHS.has(name)
    ? { kind: 'container', item: library(PATH) }
    : KNOWN.has(name)
      ? { kind: 'library', name: SYNONYMS.get(name) ?? name }
      : OTHER;
}

export function member(
  referent: Referent & { kind: 'library' },
  suffix: string
): Referent {
  return referent.name ? library(referent.name + suffix) : OTHER;
}

function identity(referent: Referent): string {
  switch (referent.kind) {
    case 'container':
      return `[${identity(referent.item)}`;
    case 'method':
      return `${referent.name}.${referent.method}`;
    case 'module':
      return `module ${referent.module}`;
    case 'unknown':
      return '';
    default:
      return `${referent.kind} ${referent.name}`;
  }
}

export function distinct(referents: Referent[]): Referent[] {
  return referents.length < 2
    ? referents
    : referents.every(referent => referent === referents[0])
      ? [referents[0]]
      : [
          ...new Map(
            referents.map(referent => [identity(referent), referent])
          ).values()
        ].slice(0, MOST_REFERENTS);
}

export function elements(referents: readonly Referent[]): Referent[] {
  return referents.map(referent =>
    referent.kind === 'container' ? referent.item : UNKNOWN
  );
}

export function containers(referents: readonly Referent[]): Referent[] {
  const kept = referents
    .map(referent => (referent.kind === 'container' ? referent.item : referent))
    .filter(referent => referent !== OTHER);
  return kept.length === 0
    ? [OTHER]
    : distinct(kept.map(item => ({ kind: 'container', item })));
}
