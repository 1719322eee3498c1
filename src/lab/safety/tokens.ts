import { Token } from '@lumino/coreutils';
import type { NotebookFacts } from '../../core/facts/facts';
import type { Answer, Question } from '../../core/run/host';
import type { Safety } from '../../core/safety/safety';
import type { Block, Places } from '../../core/safety/policy';
import type { SafeMode } from './safeMode';

/** Safe mode for one open notebook: the part of a `Host` that concerns approvals. */
export interface INotebookSafety {
  /** Reads the project afresh. Call it before each run; it rejects if the project file is broken. */
  refresh(): Promise<void>;
  readonly places: Places;
  safety(): Safety | null;
  onAnalysed(facts: NotebookFacts): Promise<void>;
  /** Shows the run's one dialog, and stores what the person decides. */
  ask(question: Question, signal: AbortSignal): Promise<Answer>;
  /** Shows why a cell was blocked or refused. True if the person allowed it and wants it run again. */
  offerToAllow(key: string, blocks: readonly Block[]): Promise<boolean>;
}

export type ISafeMode = SafeMode;

/** Not exported from the package, so that no other extension approves anything. */
export const ISafeMode = new Token<ISafeMode>(
  'nbwarden:ISafeMode',
  'Approvals and project policy.'
);
