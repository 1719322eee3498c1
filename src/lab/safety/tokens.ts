// What the rest of the extension may ask of safe mode.
import { Token } from '@lumino/coreutils';
import type { ISignal } from '@lumino/signaling';
import type { Analyzer, NotebookFacts } from '../../core/facts/facts';
import type { Cell } from '../../core/notebook/notebook';
import type { Answer, Question } from '../../core/run/host';
import type { Safety } from '../../core/safety/safety';
import type { Block, Places, Right } from '../../core/safety/policy';
import type { SafeMode } from './safeMode';

/** Safe mode for one open notebook: the part of a `Host` that concerns approvals. */
export interface INotebookSafety {
  /** Reads the project afresh. Call it before each run; it rejects if the project file is broken. */
  refresh(): Promise<void>;
  readonly places: Places;
  /** Reads the notebook's modules afresh. */
  analyzer(): Promise<Analyzer>;
  safety(): Safety | null;
  /** The same, but with safe mode off it still has HTTP replay. */
  inForce(): Safety | null;
  onAnalysed(facts: NotebookFacts): Promise<void>;
  /** Shows the run's one dialog, and stores what the person decides. */
  ask(question: Question, signal: AbortSignal): Promise<Answer>;
  /** Asks about an effect while its cell waits, and stores what should last. */
  askEffect(
    cell: Cell,
    block: Block,
    signal: AbortSignal
  ): Promise<readonly Right[]>;
  /** Fires when an approval, trust or the policy may have changed. */
  readonly changed: ISignal<unknown, void>;
  /** Whether a run that can ask nobody would refuse the cell as things stand. */
  stillRefuses(key: string): Promise<boolean>;
  /** Shows why a cell was blocked or refused. True if the person allowed it and wants it run again. */
  offerToAllow(key: string, blocks: readonly Block[]): Promise<boolean>;
}

export type ISafeMode = SafeMode;

/** Not exported from the package, so that no other extension approves anything. */
export const ISafeMode = new Token<ISafeMode>(
  'nbwarden:ISafeMode',
  'Approvals and project policy.'
);
