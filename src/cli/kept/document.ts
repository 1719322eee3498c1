// What an agent's tools ask of a notebook, whether it is a file or open in JupyterLab.
import type {
  BlockedCell,
  CellEdit,
  SeenCell,
  ShownResult
} from '../../core/agent/requests';
import type { Approvals } from '../../core/safety/approvals';
import type { Policy } from '../../core/safety/policy';
import type { JsonObject } from '../../core/util/json';

export type { BlockedCell, CellEdit, SeenCell, ShownResult };

export interface NotebookDocument {
  /** The notebook as it is now, in the notebook format. */
  read(): Promise<JsonObject>;
  /** Throws `InputError`, and changes nothing, on a clash with someone else's edit. */
  apply(edit: CellEdit): Promise<void>;
}

/** What a person has allowed since the server started. */
export interface Granted {
  readonly approvals: readonly Approvals[];
  readonly policy?: Policy;
}

/** A notebook that a person has open, unsaved work included. */
export interface OpenNotebook extends NotebookDocument {
  /** Replaces these cells' outputs. A cell whose source has changed since is left alone. */
  show(results: readonly ShownResult[]): Promise<void>;
  /** Lists the blocks in the approvals panel. */
  post(blocked: readonly BlockedCell[]): Promise<void>;
  granted(): Promise<Granted>;
}
