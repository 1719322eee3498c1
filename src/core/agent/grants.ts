// What a person allows in a notebook, as JSON on its way from their page to an agent's kernel.
import type {
  Approvals,
  CellApproval,
  FunctionApproval
} from '../safety/approvals';
import type { Policy } from '../safety/policy';

export interface Grants {
  readonly approvals: readonly Approvals[];
  readonly policy: Policy;
}

export interface SentGrants {
  readonly approvals: readonly {
    readonly cells: [string, CellApproval][];
    readonly functions: [string, FunctionApproval][];
    readonly writes: string[];
    readonly cellWrites?: [string, readonly string[]][];
  }[];
  readonly policy: Policy;
}

export function packGrants({ approvals, policy }: Grants): SentGrants {
  return {
    policy,
    approvals: approvals.map(
      ({ cells, functions, writes = [], cellWrites = [] }) => ({
        cells: [...cells],
        functions: [...functions],
        writes: [...writes],
        cellWrites: [...cellWrites]
      })
    )
  };
}

/** What they trust of the project file counts as their own. */
export function unpackGrants({ approvals, policy }: SentGrants): Grants {
  return {
    policy,
    approvals: approvals.map(({ cells, functions, writes, cellWrites }) => ({
      origin: 'user',
      cells: new Map(cells),
      functions: new Map(functions),
      writes: new Set(writes),
      cellWrites: new Map(cellWrites)
    }))
  };
}
