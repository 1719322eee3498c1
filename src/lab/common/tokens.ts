// The tokens by which nbwarden's own plugins find each other.
import type { NotebookPanel } from '@jupyterlab/notebook';
import { Token } from '@lumino/coreutils';
import type { ISignal } from '@lumino/signaling';
import type { CellReport, NotebookReport } from '../../core/run/report';
import type { Run } from '../../core/run/run';
import type { LabNotebook } from './labNotebook';

/** The runs of one open notebook. All views of that notebook share it. */
export interface INotebookRuns {
  /** One of its open views. */
  readonly panel: NotebookPanel;
  readonly notebook: LabNotebook;
  /** The run under way. */
  readonly run: Pick<Run, 'progress'> | null;
  readonly lastReport: NotebookReport | null;
  /** By key: each cell that a run left unfinished, until it is edited or runs again. */
  readonly outcomes: ReadonlyMap<string, CellReport>;
  /** Fires several times for each cell of a run: coalesce drawing. */
  readonly changed: ISignal<INotebookRuns, void>;
  readonly results: {
    /** The store may have other entries. */
    readonly stored: ISignal<unknown, void>;
    /** Call it when entries have been removed. */
    cleared(): void;
  };
  /** Runs one cell in spite of its fingerprint. A refusal is shown, not thrown. */
  retry(key: string): Promise<void>;
}

export interface IRunRegistry {
  /** Gives the same object for the same notebook. */
  forPanel(panel: NotebookPanel): INotebookRuns;
}

/** For nbwarden's own plugins. Other extensions use the token in `src/tokens.ts`. */
export const IRunRegistry = new Token<IRunRegistry>(
  'nbwarden:IRunRegistry',
  'The runs of each open notebook.'
);
