// What an agent's tools ask of a notebook, whether it is a file or open in JupyterLab.
import type {
  BlockedCell,
  CellEdit,
  SeenCell,
  ShownResult
} from '../../core/agent/requests';
import type { JsonObject } from '../../core/util/json';
import type { Granted } from '../headless/project';

export type { BlockedCell, CellEdit, Granted, SeenCell, ShownResult };

export interface NotebookDocument {
  /** The notebook as it is now, in the notebook format. */
  read(): Promise<JsonObject>;
  /** True if the file has the edit. Throws `InputError`, and changes nothing, on a clash with someone else's edit. */
  apply(edit: CellEdit): Promise<boolean>;
}

/** A notebook that a person has open, unsaved work included. */
export interface OpenNotebook extends NotebookDocument {
  /** Replaces these cells' outputs. A cell whose source has changed since is left alone. True if the file has them. */
  show(results: readonly ShownResult[]): Promise<boolean>;
  /** Lists the blocks in the approvals panel. */
  post(blocked: readonly BlockedCell[]): Promise<void>;
  granted(): Promise<Granted>;
}
