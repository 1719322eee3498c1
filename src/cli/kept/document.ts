// What an agent's tools ask of a notebook, whether it is a file or open in JupyterLab.
import type { CellType, Output } from '../../core/notebook/notebook';
import type { Approvals } from '../../core/safety/approvals';
import type { Block, Policy } from '../../core/safety/policy';
import type { JsonObject } from '../../core/util/json';

/** A cell as it was read. Its id finds it, or else its index; another source is a clash. */
export interface SeenCell {
  readonly index: number;
  readonly id: string | null;
  readonly source: string;
}

/** `after` is null for the top of the notebook. */
export type CellEdit =
  | {
      readonly kind: 'replace';
      readonly cell: SeenCell;
      readonly source: string;
    }
  | {
      readonly kind: 'insert';
      readonly after: SeenCell | null;
      readonly id: string;
      readonly type: CellType;
      readonly source: string;
    }
  | { readonly kind: 'delete'; readonly cell: SeenCell }
  | {
      readonly kind: 'move';
      readonly cell: SeenCell;
      readonly after: SeenCell | null;
    };

export interface NotebookDocument {
  /** The notebook as it is now, in the notebook format. */
  read(): Promise<JsonObject>;
  /** Throws `InputError`, and changes nothing, on a clash with someone else's edit. */
  apply(edit: CellEdit): Promise<void>;
}

export interface ShownResult {
  readonly cell: SeenCell;
  readonly outputs: readonly Output[];
  readonly executionCount: number | null;
}

export interface BlockedCell {
  readonly cell: SeenCell;
  readonly blocks: readonly Block[];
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
