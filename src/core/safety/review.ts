import { anchored, leftToPolicy } from './allowance';
import {
  approvalHash,
  functionGrant,
  grantAt,
  mergeGrants,
  touchesFiles,
  type Grant,
  type ApprovalOrigin,
  type CellApproval
} from './approvals';
import {
  effectsOf,
  type Effect,
  type Finding,
  type FunctionFacts,
  type NotebookFacts
} from '../facts/facts';
import { hashText } from '../util/hash';
import type { Safety } from './safety';
import type { Cell } from '../notebook/notebook';
import type { Block, GuardOrder, Places, Right } from './policy';

export type Refusal = 'magics' | 'shell' | 'unenforceable' | 'unapproved';

export interface CellReview {
  readonly cell: Cell;
  /** Of its source. */
  readonly hash: string;
  /** Its findings that neither policy nor an approval covers. */
  readonly missing: readonly Finding[];
  /** The stores that hold an approval of this source which still stands. */
  readonly approvedBy: readonly ApprovalOrigin[];
  readonly grant: Grant;
  /** Why it may not start, if it may not. */
  readonly refusal: Refusal | null;
}

export interface FunctionReview {
  readonly definition: FunctionFacts;
  readonly missing: readonly Finding[];
  /** The stores that grant it an effect. */
  readonly approvedBy: readonly ApprovalOrigin[];
  readonly grant: Grant | null;
}

/** Judges a notebook's cells and functions as they are at one moment. */
export class Review {
  private readonly _functionGrants = new Map<string, Grant | null>();
  private _orderedFunctions?: Record<string, Right[]>;

  constructor(
    readonly facts: NotebookFacts,
    readonly safety: Safety,
    private readonly _places: Places
  ) {}

  cell(cell: Cell): CellReview {
    const { findings } = this.facts.cell(cell.key);
    const hash = hashText(cell.source);
    const standing = this._standing(cell.key, hash);
    const grant = mergeGrants(
      standing.flatMap(([, approval]) => [
        approval,
        grantAt(approval.effects, findings)
      ])
    );
    const missing = this._missing(findings, grant);
    return {
      cell,
      hash,
      missing,
      approvedBy: standing.map(([origin]) => origin),
      grant,
      refusal: this._refusal(cell, missing, standing.length > 0)
    };
  }

  function(definition: FunctionFacts): FunctionReview {
    const grant = this._grantOf(definition.name);
    const findings = definition.findings.map(finding => ({
      ...finding,
      through: [definition.name, ...finding.through]
    }));
    return {
      definition,
      missing: this._missing(findings, grant),
      approvedBy: this.safety.approvals
        .filter(store => functionGrant(definition, [store])?.effects.length)
        .map(store => store.origin),
      grant
    };
  }

  /**
   * What to store when a person approves a cell: all that was granted before,
   * all that review shows, and the blocks that the person has seen.
   */
  approval(cell: Cell, blocks: readonly Block[] = []): CellApproval {
    const { hash, missing } = this.cell(cell);
    const lifted = blocks.filter(block => block.grantable);
    const grant = mergeGrants([
      ...this._standing(cell.key, hash).map(([, approval]) => approval),
      grantAt(effectsOf(missing), []),
      grantAt(effectsOf(lifted), lifted)
    ]);
    return this.approvalOf(cell, grant.effects, grant.targets);
  }

  /** What to store when a person names the effects. */
  approvalOf(
    cell: Cell,
    effects: readonly Effect[],
    targets: readonly string[] = []
  ): CellApproval {
    const functionsHash = approvalHash(this.facts, cell.key, effects);
    return { effects, targets, functionsHash };
  }

  /** What the guard is told for code with this grant of its own. */
  order(grant: Grant): GuardOrder {
    this._orderedFunctions ??= Object.fromEntries(
      [...this.facts.functions.keys()].flatMap(name => {
        const granted = this._grantOf(name);
        return granted?.effects.length ? [[name, this._pinned(granted)]] : [];
      })
    );
    return {
      ...this.safety.policy,
      root: this._places.root,
      grant: this._pinned(grant),
      functions: this._orderedFunctions,
      replay: this.safety.replay
    };
  }

  /** A `chdir` needs no approval, and must not take a grant to another folder. */
  private _pinned({ effects, targets }: Grant): Right[] {
    const { folder, root } = this._places;
    const paths = [...targets.map(path => anchored(folder, path)), root];
    return effects.flatMap((effect): Right[] =>
      touchesFiles(effect)
        ? paths.map(path => ({ effect, target: `${path}/**` }))
        : [{ effect, target: null }]
    );
  }

  private _standing(
    key: string,
    hash: string
  ): [ApprovalOrigin, CellApproval][] {
    return this.safety.approvals.flatMap(({ origin, cells }) => {
      const approval = cells.get(hash);
      return approval &&
        approval.functionsHash ===
          approvalHash(this.facts, key, approval.effects)
        ? [[origin, approval] as [ApprovalOrigin, CellApproval]]
        : [];
    });
  }

  private _grantOf(name: string): Grant | null {
    if (!this._functionGrants.has(name)) {
      const definition = this.facts.functions.get(name);
      this._functionGrants.set(
        name,
        definition ? functionGrant(definition, this.safety.approvals) : null
      );
    }
    return this._functionGrants.get(name) ?? null;
  }

  private _missing(findings: readonly Finding[], own: Grant | null): Finding[] {
    const { policy, replay } = this.safety;
    return findings.filter(
      finding =>
        ![own, ...finding.through.map(name => this._grantOf(name))].some(
          grant => grant?.effects.includes(finding.effect)
        ) && !leftToPolicy(finding, policy, replay, this._places)
    );
  }

  private _refusal(
    cell: Cell,
    missing: readonly Finding[],
    approved: boolean
  ): Refusal | null {
    const facts = this.facts.cell(cell.key);
    if (facts.hasMagics && this.safety.blockMagics) {
      return 'magics';
    }
    if (missing.some(finding => finding.shell)) {
      return 'shell';
    }
    switch (this.safety.admission) {
      case 'guarded':
        return null;
      case 'harmless':
        return missing.length ? 'unapproved' : null;
      case 'approved':
        return approved ||
          facts.onlyFunctions?.every(name => this._grantOf(name))
          ? null
          : 'unapproved';
    }
  }
}

/** Whether a person's approval is what the cell lacks. */
export function awaitsApproval(review: CellReview): boolean {
  return (
    review.refusal !== 'magics' &&
    (review.refusal !== null || review.missing.length > 0)
  );
}

export function describeFinding({
  effect,
  target,
  line,
  reason
}: Finding): string {
  return `${effect}${target === null ? '' : ` ${target}`} (line ${line}: ${reason})`;
}
