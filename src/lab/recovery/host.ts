// What recovery needs from an open notebook. Nothing in this folder touches the DOM.
import type { Output } from '../../core/notebook/notebook';
import type { Snapshot } from '../../core/run/analysisCache';
import type { Host } from '../../core/run/host';
import type { RunState } from '../../core/run/runState';
import type { Options } from '../../core/run/options';
import type { CellReport, NotebookReport } from '../../core/run/report';

/** All that one request has given a cell so far. */
export interface Recovered {
  readonly outputs: Output[];
  readonly count: number | null;
  readonly isRunning: boolean;
}

/** What Resume takes over from the run that it goes on with. */
export type Terms = Options<'resume'>;

/** What became of a cell in a run. */
export interface LastReport extends CellReport {
  /** It ran while no page was open, and nothing recorded its output. */
  readonly outputMissing?: true;
}

/** How far this browser had seen a run when it last saved the notebook. */
export interface SavedSteps {
  readonly plan: string;
  readonly count: number;
}

/** What there is to tell the person. */
export interface News {
  /** How many cells got their output back. */
  readonly restored: number;
  readonly isRunning: boolean;
  /** By key, for the latest run that has ended. */
  readonly outcomes: ReadonlyMap<string, LastReport> | null;
  /** Of that run. Its cells lack what they printed. */
  readonly report: NotebookReport | null;
}

export interface RecoveryHost extends Pick<
  Host,
  'notebook' | 'clock' | 'trans' | 'advice'
> {
  /** Other pages edit the same document, as with jupyter-collaboration. */
  readonly isShared: boolean;
  /** When the file that this page opened was written, in seconds on the server's clock. */
  readonly savedAt: number;
  /** False if the kernel surely has none of our code. */
  readonly mayHavePlan: boolean;
  savedSteps: SavedSteps | undefined;
  runState(): RunState;
  recordsStock(): boolean;
  snapshot(): Promise<Snapshot>;
  indexOf(key: string): number;
  countOf(key: string): number | null;
  /** Replaces all that the cell shows. No live request may write to it afterwards. */
  show(key: string, result: Recovered, isStep: boolean): void;
  /** Changes only the prompt. */
  showBusy(key: string, isBusy: boolean): void;
  /** Whether this page's own run has yet to finish with the cell. */
  isInOwnRun(key: string): boolean;
  /** What is about to be remembered happened on this kernel. */
  onKernel(id: string): void;
  /** A run is about to take Resume over. */
  onRun(turns: readonly string[], terms: Terms): void;
  onRunEnded(turns: readonly string[]): void;
  /** Null if the kernel ran another source than the cell has. */
  onCell(key: string, outcome: LastReport | null): void;
  /** A cell ended that was not sent as a step of a run. */
  onExecuted(
    key: string,
    source: string,
    ending: 'ok' | 'error' | 'cancelled'
  ): void;
  onChange(): void;
  onNews(news: News): void;
  resume(terms: Terms): void;
}
