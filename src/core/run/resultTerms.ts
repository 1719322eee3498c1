// What is said to kernelside/results/ about saved results. docs/contributing/kernel-protocol.md gives the reasons.
import type { JsonObject } from '../util/json';

/** What analysis adds to the kernel's own findings. The kernel works without any of it. */
export interface ResultFacts {
  /** The variables that the cell reads. */
  readonly reads?: readonly string[];
  /** It reads the clock, or draws with no seed. */
  readonly varies?: boolean;
  readonly readsFiles?: boolean;
  /** Equal only if the earlier settings that it reads are: the sources of the cells that made them, say. */
  readonly context?: string;
}

/**
 * In an order, as `result`. Every cell of a run in which any may be saved has one, so that
 * the kernel watches files, modules and seeds from the first cell on.
 */
export interface ResultTerms extends ResultFacts {
  /** Who asks: the cell's own line, the switch, or nobody. */
  readonly choice: 'line' | 'switch' | 'none';
  /** Runs the cell, and replaces its saved result. */
  readonly refresh?: boolean;
  /** The client's own reason not to save or restore it. It comes back in the receipt. */
  readonly obstacle?: NotSaved;
  /** The environment variables that hold secrets. */
  readonly secrets?: readonly string[];
  /** The cell only feeds others, so its variables stay on disk until a cell that runs needs one. */
  readonly feedsOnly?: boolean;
  /** For the listing only. */
  readonly notebook?: string;
}

/** `name` is a variable's, and `type` that of the object in it which is at fault. */
export type NotSaved =
  /** Only under the switch: too quick to run, or too slow to load. */
  | { readonly why: 'not-worth-it' }
  /** Only under the switch: it rests on the clock or an unseeded draw. */
  | { readonly why: 'varies' }
  /** Only under the switch: it rests on a server or a database. */
  | { readonly why: 'server' }
  | { readonly why: 'secret' }
  /** A value that it reads cannot be compared, such as a generator. */
  | { readonly why: 'input'; readonly name: string; readonly type: string }
  /** A value that it makes cannot be pickled, or comes back different. */
  | { readonly why: 'value'; readonly name: string; readonly type: string }
  /** It changes an object in a way that cannot be repeated in place. */
  | { readonly why: 'change'; readonly name: string; readonly type: string }
  /** `name` is for a person: "pandas options", "os.environ". */
  | { readonly why: 'setting'; readonly name: string }
  | { readonly why: 'module-state'; readonly name: string }
  /** It may read or do anything. `name` is what says so: `exec`, `%run`, `input`. */
  | { readonly why: 'opaque'; readonly name: string }
  /** It starts a program, whose reads are unseen, and has no `#| depends:` line. */
  | { readonly why: 'process' }
  /** Compiled code reads more than the files that are known, and it has no `#| depends:` line. */
  | { readonly why: 'native-read' }
  /** Compiled code writes a file, and may have added to it. */
  | { readonly why: 'native-write'; readonly path: string }
  /** It leaves a thread or a task running. */
  | { readonly why: 'background' }
  /** It shows a widget that a person can use, or more output than is kept. */
  | { readonly why: 'output' }
  /** It changes a file that it reads, or the file changed meanwhile. */
  | { readonly why: 'file'; readonly path: string }
  /** It adds to a file, such as a log. */
  | { readonly why: 'append'; readonly path: string }
  | { readonly why: 'too-large'; readonly bytes: number; readonly most: number }
  /** The store cannot be used, as on a full disk. */
  | { readonly why: 'store'; readonly error: string }
  /** Only for `SaveRequest`: the kernel no longer has what the cell began with or left. */
  | { readonly why: 'not-held' };

/** Why a result that was saved for this source and these inputs was not used. */
export type Outdated =
  | { readonly why: 'file' | 'written-file'; readonly path: string }
  | {
      readonly why: 'module' | 'package' | 'setting' | 'library-state';
      readonly name: string;
    }
  | { readonly why: 'random-state' | 'damaged' };

/** In a receipt, as `result`. There is none for a cell that failed, or whose choice is `none`. */
export type ResultReceipt =
  | {
      readonly kind: 'restored';
      /** In seconds since 1970. */
      readonly computedAt: number;
      /** How long the cell took then. */
      readonly seconds: number;
      readonly bytes: number;
      /** False if `feedsOnly` kept its variables on disk. */
      readonly isLoaded: boolean;
    }
  | {
      readonly kind: 'saved';
      readonly bytes: number;
      readonly outdated?: Outdated;
    }
  | {
      readonly kind: 'not-saved';
      readonly reason: NotSaved;
      readonly outdated?: Outdated;
    };

/**
 * In an order whose `snippet` is empty, as `save`: saves the last execution of `source`, which
 * had no terms. The kernel did not look before that execution, so ask only if analysis says that
 * the cell changes no earlier object, setting or seeded generator, and that no later execution
 * has changed an object that it reads or makes.
 */
export interface SaveRequest extends ResultFacts {
  /** With or without the cache line. */
  readonly source: string;
  /** As a notebook stores them. */
  readonly outputs: readonly JsonObject[];
  readonly seconds: number;
  readonly notebook?: string;
}

export const RESULTS_TOPIC = 'results';

export interface ResultsQuery {
  /** Lists only the results of cells with these sources, and clears none. */
  readonly of?: readonly string[];
  /** First removes the results with these ids, or all. */
  readonly clear?: readonly string[] | 'all';
}

export interface StoredResult {
  readonly id: string;
  readonly notebook: string | null;
  /** Its cell's position in the query's `of`. */
  readonly of?: number;
  /** The cell's first line of code. */
  readonly title: string;
  readonly variables: readonly string[];
  readonly bytes: number;
  readonly seconds: number;
  /** Both in seconds since 1970. */
  readonly computedAt: number;
  readonly usedAt: number;
}

/** The topic's answer, and what `python -m nbwarden.kernelside.results [QUERY_AS_JSON]` prints. */
export interface ResultsListing {
  readonly folder: string;
  /** The bound: `NBWARDEN_RESULTS_SIZE`, such as `20GB`, or else 10 GB. */
  readonly mostBytes: number;
  /** The last used comes first. */
  readonly results: readonly StoredResult[];
  readonly cleared: { readonly count: number; readonly bytes: number };
}
