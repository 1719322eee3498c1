// What a host gives the engine, and what it may ask of a run.
import type { Translator } from '../util/translator';
import type { Advice } from './remedy';
import type { Clock } from '../util/clock';
import type { Analyzer, NotebookFacts } from '../facts/facts';
import type { Limit } from './limits';
import type { MemorySize } from './memoryLimits';
import type { RunState } from './runState';
import type { Defaults, Options } from './options';
import type { Cell, Notebook } from '../notebook/notebook';
import type { Block, Places, Right } from '../safety/policy';
import type { Safety } from '../safety/safety';
import type { CellReport } from './report';
import type { CellReview } from '../safety/review';
import type { Runner } from './runner';

interface Part {
  /**
   * True also runs all the cells that the chosen ones need, and false none.
   * Without it, those run first that the kernel has no result of.
   */
  readonly withNeeded?: boolean;
}

/** `cell` is an id or `@N`; `chapter` is a title, `Parent/Child` or a cell. */
export type Choice =
  | { readonly kind: 'all' }
  | { readonly kind: 'to-cell'; readonly cell: string }
  | { readonly kind: 'first'; readonly count: number }
  | { readonly kind: 'through-chapter'; readonly chapter: string }
  | (Part & { readonly kind: 'chapter'; readonly chapter: string })
  /** The cells that have any of these tags. */
  | (Part & { readonly kind: 'tag'; readonly tags: readonly string[] })
  | { readonly kind: 'needed'; readonly cell: string }
  /** The fewest cells that bring the notebook up to date, or with `cell` only that cell. */
  | {
      readonly kind: 'changed';
      readonly cell?: string;
      /** Also those that read a server or a database. */
      readonly withRemote?: boolean;
    }
  /** Those cells, in notebook order. */
  | (Part & { readonly kind: 'cells'; readonly cells: readonly string[] })
  /** One cell, for Retry and Run Anyway. */
  | (Part & { readonly kind: 'cell'; readonly cell: string })
  | { readonly kind: 'resume' };

/** The declared options, with their defaults filled in, and what only a host decides. */
export type RunOptions = Options & Defaults & HostOptions;

interface HostOptions {
  readonly choice: Choice;
  readonly defaultTimeout: number;
  /** `settings` if the user chose `defaultTimeout`. */
  readonly defaultOrigin?: 'settings' | 'default';
  /** Default: `auto`. */
  readonly defaultMemoryLimit?: MemorySize;
  /** No cell gets longer than this, whatever it or its notebook says; nor, then, more memory than the run's limit. */
  readonly ceiling?: number;
  /** Whether no cell runs if safe mode is sure to stop one. Default: unless the run goes on after a failure. */
  readonly stopsAhead?: boolean;
  /** `ignore` neither reads nor writes them. */
  readonly fingerprints: 'honour' | 'ignore';
  /** Without this no result is saved or restored, whatever the notebook says. */
  readonly usesResults?: true;
  /** Whether cell reports carry `outputs`. */
  readonly outputs: boolean;
}

export interface SlowCell {
  readonly cell: Cell;
  readonly index: number;
  /** How long its source last took. */
  readonly seconds: number;
  readonly limit: Limit;
  /** The kernel holds a result of this source and these inputs. */
  readonly canKeep: boolean;
}

/** All that a run asks, at once and before its first cell. */
export interface Question {
  readonly unapproved: readonly CellReview[];
  readonly slow: readonly SlowCell[];
  /** Safe mode is on, and this kernel cannot be guarded. */
  readonly unguarded: boolean;
}

/**
 * The host stores any approval, consent or higher limit before it answers.
 * A cell that is then still unapproved is refused, one that is still too slow
 * keeps its result if it can, and the run goes on past both.
 */
export type Answer = 'run' | 'cancel';

export interface ForeseenCell {
  readonly index: number;
  readonly blocks: readonly Block[];
}

export interface Host {
  readonly notebook: Notebook;
  readonly runner: Runner;
  readonly clock: Clock;
  readonly places: Places;
  /** Where the notebook lies, if its kernel starts elsewhere. */
  readonly notebookFolder?: string;
  readonly advice: Advice;
  /** Default: English. */
  readonly trans?: Translator;
  /** Kept by the host from run to run on one notebook. */
  readonly runState: RunState;
  /** nbwarden started the kernel, which is guarded for its life and ends with this run. */
  readonly ownsKernel?: boolean;
  /** With `ownsKernel`: later runs will use it too, so it is not closed, and the host restarts it if a run could not pass on it. */
  readonly keepsKernel?: boolean;
  /** The kernel's environment variables that hold secrets. */
  readonly secrets?: readonly string[];
  /** Without this, each cell is sent when the one before has ended. */
  readonly queue?: {
    /** How many cells wait in the kernel behind the running one. */
    readonly ahead: number;
    /** The kernel goes on with them if the host goes away. */
    readonly alone: boolean;
  };
  /** Loads the parser on first use. */
  analyzer(): Promise<Analyzer>;
  /** Read before each cell: return the same object until something changes. Null with safe mode off. */
  safety(): Safety | null;
  /** Called once, before the question: the moment to sync and prune approvals. */
  onAnalysed?(facts: NotebookFacts): Promise<void>;
  /** Absent when there is nobody to ask. The signal says that the run was stopped meanwhile. */
  ask?(question: Question, signal: AbortSignal): Promise<Answer>;
  /**
   * Asks about an effect while its cell waits. Resolves to the rights to add for
   * the rest of that cell, and to none for no. The host first stores what should last.
   */
  askEffect?(
    cell: Cell,
    block: Block,
    signal: AbortSignal
  ): Promise<readonly Right[]>;
  /** Whether the cell shows no sign of having run. A host that keeps outputs itself puts them back, and has no need of this. */
  isBlank?(key: string): boolean;
  /** How long this source last took to finish, if that is known. */
  lastDuration?(cell: Cell): number | undefined;
  /** Called before the first cell of a run that goes ahead although safe mode is sure to stop it, with each cell's blocks. */
  onForeseen?(cells: readonly ForeseenCell[]): void;
  /** Called with the last cell that started, before the kernel is closed. */
  beforeClosing?(key: string): Promise<void>;
  /** Called when `Run.progress` changes. */
  onProgress?(): void;
  /** Called once for each chosen cell, as soon as it has had its turn, and again if work that it left behind is blocked. */
  onCell?(key: string, report: CellReport): void;
}
