// What an agent's tools may ask of a page that has a notebook open. No request approves anything.
import type { CellType, Output } from '../notebook/notebook';
import type { Block } from '../safety/policy';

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

export interface ShownResult {
  readonly cell: SeenCell;
  readonly outputs: readonly Output[];
  readonly executionCount: number | null;
}

export interface BlockedCell {
  readonly cell: SeenCell;
  readonly blocks: readonly Block[];
}

export type PageRequest =
  | { readonly kind: 'read' | 'granted' }
  /** From the server: another page may have saved the notebook. */
  | { readonly kind: 'reload' }
  | { readonly kind: 'apply'; readonly edit: CellEdit }
  | { readonly kind: 'show'; readonly results: readonly ShownResult[] }
  | { readonly kind: 'post'; readonly blocked: readonly BlockedCell[] };

/** The value of a reply to `apply` or `show`. */
export interface ChangeReply {
  /** The file has the change. Otherwise it waits in the page for the next save. */
  readonly isSaved: boolean;
}

/** `refusal` is a sentence for the agent. */
export type PageReply =
  { readonly value?: unknown } | { readonly refusal: string };
