// What a kernel's run depended on, as python/nbwarden/relay/tracing reports it.

/** A path as it was when the kernel first touched it. */
export interface Observation {
  /** Absolute. It may hold `..`, whose meaning depends on links. */
  readonly path: string;
  /** What it is, or the error that a look at it gave. */
  readonly outline: string;
  /** It was touched before the kernel began to note the variables that it reads. */
  readonly early?: true;
  /** For a file that was opened: its inode, size and times. */
  readonly stamp?: string;
  /** Of its contents, where the stamp may not be enough. */
  readonly digest?: string | null;
  /** For a folder. That of a folder ends in `/`, and that of a link in `@`. */
  readonly entries?: readonly string[];
  /** Something other than an import has seen the entries. */
  readonly listed?: true;
  /** The modules that were looked for in it; null if it may have been any. */
  readonly modules?: readonly string[] | null;
}

/** Why a run's inputs cannot be listed. */
export interface SystemCallObstacle {
  readonly kind: 'network' | 'process' | 'channel' | 'change' | 'unseen';
  readonly target: string;
}

export interface Observations {
  readonly obstacle?: undefined;
  readonly paths: readonly Observation[];
  /** Those that Python read; null for a kernel that does not say. */
  readonly variables: readonly string[] | null;
  /** It went through the names that start with these; `''` stands for all. */
  readonly prefixes: readonly string[];
  /** It did something that may have needed a grant. */
  readonly hasEffects: boolean;
}

export type SystemCalls =
  Observations | { readonly obstacle: SystemCallObstacle };
