// What a confined kernel may change on disk. python/nbwarden/relay/confinement enforces it.

/** Plain and sorted, so that equal grants give equal values. */
export interface Ruleset {
  /** The project's root, which is never scratch space. */
  readonly root: string;
  /** Patterns as in a `Right`: absolute, or from `~`. */
  readonly write: readonly string[];
  readonly delete: readonly string[];
  /** It may start programs, which change what they like. */
  readonly programs: boolean;
}

/** `off` says why not, in words that follow "Landlock is off:". */
export type Landlock =
  | { readonly ruleset: Ruleset; readonly off?: undefined }
  | { readonly ruleset?: undefined; readonly off: string };

/** For the first line of output. */
export function landlockNote(off: string | null | undefined): string {
  return off ? ` (Landlock is off: ${off})` : '';
}
