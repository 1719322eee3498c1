// The report that every host gives. docs/reference/formats.md describes it.
import type { Reason, Warning } from './reasons';
import type { Output } from '../notebook/notebook';
import type { Block } from '../safety/policy';
import { CELL_STATUSES, type CellStatus } from './statuses';

export type { CellStatus };

export type RunStatus =
  'running' | 'passed' | 'failed' | 'incomplete' | 'skipped';

/** Who decided that a `skipped` cell would not run. */
export type SkipCause = 'author' | 'fingerprint' | 'kept';

/** A variable that a failing line reads. */
export interface Variable {
  /** Such as `df` or `config.rate`. */
  readonly name: string;
  readonly type: string;
  /** Of an array or a table. */
  readonly shape?: readonly number[];
  readonly dtype?: string;
  /** Of a text or a container. */
  readonly length?: number;
  /** Ends in `…` if it was cut. Absent where only the user's own code could give it. */
  readonly value?: string;
  /** Set if it is on the line that raised, in this function, which the failing line called. */
  readonly function?: string;
}

/** Where a cell raised, or was stopped. */
export interface Failure {
  /** Counts from 1 within the cell; null if the kernel does not say. */
  readonly line: number | null;
  /** That line's text. */
  readonly source: string;
  /** Without colours. */
  readonly traceback: string;
  /** Absent under `--no-show-variables`, and on a kernel that is not IPython. */
  readonly variables?: readonly Variable[];
}

export interface CellReport {
  /** Counts all cells from 0. */
  index: number;
  id: string | null;
  status: CellStatus;
  seconds: number;
  /** In bytes: the most that the kernel and its child processes held while the cell ran. */
  peakMemory?: number;
  /** How far that is above what they held when it began. */
  addedMemory?: number;
  /** `reason` in words, with advice. */
  message: string;
  /** Absent if the cell simply succeeded. */
  reason?: Reason;
  stdout: string;
  stderr: string;
  /** The innermost chapter's title. */
  chapter: string | null;
  outputs?: Output[];
  skipped?: SkipCause;
  /** On a `blocked` or `refused` cell: the effects that were not allowed. */
  blocks?: readonly Block[];
  /** On a cell that did not run to its end: what review found in it that is not allowed. */
  foreseen?: readonly Block[];
  /** On a `held` cell: the index of the cell that holds it. */
  heldBy?: number;
  failure?: Failure;
  /** Why it ran, if nobody chose it: under Run Changed, or to give a chosen cell its input. */
  ranBecause?: string;
  /** On an `ok` cell: a saved result took the place of running it. */
  restored?: true;
  /** On a restored cell: when that result was computed, in ISO 8601, and how long that took. */
  computedAt?: string;
  computedSeconds?: number;
  resultSaved?: true;
  notSavedBecause?: string;
  /** Why an earlier result of this code and these inputs was not used. */
  notRestoredBecause?: string;
  /** On a cell whose output differs from the saved one: the first lines that do. */
  diff?: string;
  /** In a text notebook: the line of the file that failed, or else the cell's first. */
  fileLine?: number;
  /** Where that line is, if `fileLine` includes another file. */
  included?: { path: string; line: number };
  /** On a cell that did not pass, in a run with parameters: its index in the saved copy. */
  savedIndex?: number;
  /** The cell that sets the parameters' values. `index` is that of the cell before it. */
  injected?: true;
  /** On an `error` cell: its saved output showed the same error, so it may be meant. */
  wasSaved?: true;
  /** On a `refused` cell: a person saw it, and chose to skip it. */
  declined?: true;
}

export interface NotebookReport {
  path: string;
  status: RunStatus;
  seconds: number;
  message: string;
  /** Why it did not pass. */
  reason?: Reason;
  /** The values that were injected, without secrets. */
  parameters?: Record<string, unknown>;
  warnings: string[];
  /** One for each of `warnings`. */
  warningReasons: Warning[];
  cells: CellReport[];
  /** Under Run Changed: the indexes of the cells that it left alone, and that read a server. */
  unwatched?: number[];
  /** With `verify --cache`: it passed before, and did not run. */
  cached?: true;
  /** With `verify --cache`: why it ran, and why a pass was not kept. */
  ranBecause?: string;
  notCachedBecause?: string;
  /** With `--cwd`: the folder in which the kernel started. */
  cwd?: string;
  /** With `--retries`: the attempts before this one, oldest first. */
  failedAttempts?: Attempt[];
  /** It passed, but not at the first attempt. */
  flaky?: true;
}

/** One run of a notebook. Of a failed attempt, only the cells that went wrong are kept. */
export type Attempt = Pick<
  NotebookReport,
  'status' | 'seconds' | 'message' | 'cells'
>;

export interface Report {
  version: 1;
  status: RunStatus;
  notebooks: NotebookReport[];
}

export function isFailure(status: CellStatus): boolean {
  return CELL_STATUSES[status].fails;
}

/** Whether the cell leaves a run free to pass. */
export function isSettled(cell: CellReport): boolean {
  return cell.status === 'ok' || cell.skipped === 'author';
}

export function statusOfCells(cells: readonly CellReport[]): RunStatus {
  if (cells.some(cell => isFailure(cell.status))) {
    return 'failed';
  }
  return cells.every(isSettled) ? 'passed' : 'incomplete';
}

/** The cell to show first: the first failure, else the first that did not finish. */
export function decisiveCell(report: Attempt): CellReport | undefined {
  return (
    report.cells.find(cell => isFailure(cell.status)) ??
    report.cells.find(cell => !isSettled(cell))
  );
}

export function combineReports(notebooks: NotebookReport[]): Report {
  const worstFirst: RunStatus[] = ['running', 'failed', 'incomplete'];
  const status = worstFirst.find(candidate =>
    notebooks.some(notebook => notebook.status === candidate)
  );
  return { version: 1, status: status ?? 'passed', notebooks };
}
