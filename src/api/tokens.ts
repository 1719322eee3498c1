// The API for other extensions.
import { Token } from '@lumino/coreutils';
import type { ISignal } from '@lumino/signaling';
import type { ChapterSummary } from '../core/notebook/chapters';
import type { Choice } from '../core/run/host';
import type { WrittenOptions } from '../core/run/options';
import type { CellReport, NotebookReport } from '../core/run/report';
import type { Progress } from '../core/run/run';
import type { Evaluation } from '../kernel/evaluate';

export type {
  CellReport,
  ChapterSummary,
  Choice,
  Evaluation,
  NotebookReport,
  Progress
};

/** It also takes the options of the run commands, such as `timeout`. See docs/reference/extensions.md. */
export interface IRunRequest extends WrittenOptions<'command'> {
  /** Which cells to run. A cell is named by its id, or by `@N` counting from 1. */
  readonly choice: Choice;
  /** The notebook, which is opened if need be. By default, the current one. */
  readonly path?: string;
  /** False if there is nobody to ask: no dialog opens, and `input()` fails at once. */
  readonly interactive?: boolean;
  /** Whether a person first sees which cells a `needed` choice comes to. */
  readonly preview?: boolean;
}

export interface ICodeRequest {
  readonly code: string;
  /** The notebook whose kernel runs the code. By default, the current one. */
  readonly path?: string;
  /** In seconds; zero means none. By default, as in the settings. */
  readonly timeout?: number;
}

export interface RunReport extends NotebookReport {
  runId: string;
}

/** One run, under way or over. */
export interface IRun {
  readonly id: string;
  /** Its notebook's path. */
  readonly path: string;
  readonly progress: Progress;
  /** Resolves to the final report, however the run ends. */
  readonly done: Promise<RunReport>;
  /** The report so far. Its status is `running` until the run ends. */
  report(): RunReport;
  /** Interrupts the running cell and sends nothing more. */
  stop(): void;
  /** Lets the running cell finish, and sends nothing more. */
  stopAfterCell(): void;
}

/**
 * Runs notebooks on their live kernels, under the user's limits and safe mode.
 * Nothing here approves an effect. The signals tell of every run, whoever started it.
 */
export interface INbwarden {
  /** Resolves once the run has begun. Rejects if the request cannot be met or the notebook is in a run. */
  run(request: IRunRequest): Promise<IRun>;
  /** Finds a run that is under way, or one of the last 20. */
  getRun(id: string): IRun | undefined;
  /** Starts no kernel, and opens no notebook. */
  listChapters(path?: string): Promise<ChapterSummary[]>;
  /** Runs code in a notebook's kernel, and leaves the notebook as it is. */
  executeCode(request: ICodeRequest): Promise<Evaluation>;

  readonly runStarted: ISignal<INbwarden, IRun>;
  /** Fires several times for each cell. */
  readonly progressed: ISignal<INbwarden, IRun>;
  /**
   * Fires once for each chosen cell, whether it ran or not. It waits until the
   * cell is drawn, by when later cells may have run.
   */
  readonly cellFinished: ISignal<INbwarden, { run: IRun; cell: CellReport }>;
  readonly runFinished: ISignal<INbwarden, IRun>;
}

export const INbwarden = new Token<INbwarden>(
  'nbwarden:INbwarden',
  'Runs part or all of a notebook under time limits and safe mode.'
);
