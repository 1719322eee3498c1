import {
  EFFECTS,
  effectsOf,
  hashOfFunctions,
  type Effect,
  type Finding,
  type FunctionFacts,
  type NotebookFacts
} from '../facts/facts';

export interface Grant {
  readonly effects: readonly Effect[];
  readonly targets: readonly string[];
}

export type ApprovalOrigin = 'user' | 'project';

/** `targets` holds only those that cannot be read from the source: a block showed them. */
export interface CellApproval extends Grant {
  /** See `approvalHash`. */
  readonly functionsHash: string;
}

export interface FunctionApproval {
  /** `FunctionFacts.hash` when it was allowed. */
  readonly hash: string;
  /** Null for those that review finds in it. */
  readonly effects: readonly Effect[] | null;
}

/** What one store allows in one notebook. */
export interface Approvals {
  readonly origin: ApprovalOrigin;
  /** By the hash of the source. */
  readonly cells: ReadonlyMap<string, CellApproval>;
  /** By name. */
  readonly functions: ReadonlyMap<string, FunctionApproval>;
}

export function touchesFiles(effect: Effect): boolean {
  return effect === 'write' || effect === 'delete';
}

export function mergeGrants(grants: readonly Grant[]): Grant {
  return {
    effects: EFFECTS.filter(effect =>
      grants.some(grant => grant.effects.includes(effect))
    ),
    targets: [...new Set(grants.flatMap(grant => grant.targets))]
  };
}

/** Grants these effects, at the paths that the findings or blocks show for them. */
export function grantAt(
  effects: readonly Effect[],
  shown: readonly Pick<Finding, 'effect' | 'target'>[]
): Grant {
  const targets = shown.flatMap(({ effect, target }) =>
    target && touchesFiles(effect) && effects.includes(effect) ? [target] : []
  );
  return { effects, targets: [...new Set(targets)] };
}

/**
 * Covers the functions through which a cell reaches these effects, so that an
 * edit to one voids the approval. An effect that only the guard saw may have
 * come through any function that the cell reaches.
 */
export function approvalHash(
  facts: NotebookFacts,
  key: string,
  effects: readonly Effect[]
): string {
  const { findings, reaches } = facts.cell(key);
  const found = effectsOf(findings);
  return hashOfFunctions(
    facts,
    effects.every(effect => found.includes(effect))
      ? findings.flatMap(finding =>
          effects.includes(finding.effect) ? finding.through : []
        )
      : reaches
  );
}

/** What these stores grant the function as it now is; null if none allows it. */
export function functionGrant(
  definition: FunctionFacts,
  stores: readonly Approvals[]
): Grant | null {
  const grants = stores.flatMap(store => {
    const approval = store.functions.get(definition.name);
    const { findings, hash } = definition;
    return approval?.hash === hash
      ? [grantAt(approval.effects ?? effectsOf(findings), findings)]
      : [];
  });
  return grants.length ? mergeGrants(grants) : null;
}
