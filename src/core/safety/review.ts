// Compares what review finds with what is allowed, and gives the guard its order.
import {
  effectsOf,
  type Effect,
  type Finding,
  type FunctionFacts,
  type NotebookFacts
} from '../facts/facts';
import type { Cell } from '../notebook/notebook';
import { hashCode, storedHashes } from '../notebook/cacheLine';
import {
  cellApproval,
  cellNeeds,
  functionNeeds,
  hasSameFunctions,
  isSameFunction,
  lastingId,
  rightsFor,
  standingRights,
  type ApprovalOrigin,
  type Approved,
  type CellApproval,
  type FunctionApproval,
  type Needs
} from './approvals';
import { withTargets } from './migration';
import type { Block, GuardOrder, Places, Right } from './policy';
import {
  covers,
  distinctRights,
  isAllowedAnywhere,
  placed,
  policyRights,
  rightOfBlock,
  rightOfFinding,
  touchesFiles,
  type GrantedRight
} from './rights';
import type { Safety } from './safety';

export type Refusal = 'magics' | 'shell' | 'unenforceable' | 'unapproved';

interface Standing {
  /** Its findings that neither policy nor an approval covers, and that cannot be left to the guard. */
  readonly missing: readonly Finding[];
  /** The stores whose approval of it still stands. */
  readonly approvedBy: readonly ApprovalOrigin[];
  readonly grant: readonly GrantedRight[];
}

export interface CellReview extends Standing {
  readonly cell: Cell;
  /** Of its source. */
  readonly hash: string;
  /** Whether this very source is approved, and not only a write that it shares with an earlier one. */
  readonly isSourceApproved: boolean;
  /** Why it may not start, if it may not. */
  readonly refusal: Refusal | null;
}

export interface FunctionReview extends Standing {
  readonly definition: FunctionFacts;
  /** Whether a store allows it, be it with no effect. */
  readonly isAllowed: boolean;
}

interface StoreGrant {
  readonly origin: ApprovalOrigin;
  readonly rights: readonly GrantedRight[];
}

const DATABASE_CALL = /^(?:sqlite3|duckdb|sqlalchemy)\.|\bto_sql$/;
const ANY_PROGRAM: Right = { effect: 'process', target: null };

const rightsIn = (grants: readonly StoreGrant[]): GrantedRight[] =>
  distinctRights(grants.flatMap(({ rights }) => rights));

/** A store that cannot be written still has approvals without targets. */
const grantOf = (
  origin: ApprovalOrigin,
  approval: Approved,
  needs: Needs
): StoreGrant => ({
  origin,
  rights: standingRights(withTargets(approval, needs), needs)
});

/** Judges a notebook's cells and functions as they are at one moment. */
export class Review {
  private readonly _functionGrants = new Map<string, StoreGrant[]>();
  private readonly _policyRights: readonly Right[];
  private _orderedFunctions?: Record<string, Right[]>;
  private _databases?: Right[];

  /** With `asksLater`, the guard can ask a person about a target that is known only at run time. */
  constructor(
    readonly facts: NotebookFacts,
    readonly safety: Safety,
    readonly places: Places,
    readonly cells: readonly Cell[],
    readonly asksLater = false
  ) {
    this._policyRights = policyRights(safety.policy, safety.replay, places);
  }

  cell(cell: Cell): CellReview {
    const hash = hashCode(cell.source);
    const own = this._cellGrants(cell);
    const grants = [...own, ...this._keptWrites(cell)];
    const grant = rightsIn(grants);
    const missing = this._missing(this.facts.cell(cell.key).findings, grant);
    return {
      cell,
      hash,
      isSourceApproved: own.length > 0,
      missing,
      approvedBy: [...new Set(grants.map(({ origin }) => origin))],
      grant,
      refusal: this._refusal(cell, missing, grants.length > 0)
    };
  }

  function(definition: FunctionFacts): FunctionReview {
    const grants = this._grantsOf(definition.name);
    const { findings } = this._needsOf(definition);
    return {
      definition,
      isAllowed: grants.length > 0,
      missing: findings.filter(
        finding =>
          this._missing(
            [{ ...finding, through: [definition.name, ...finding.through] }],
            []
          ).length
      ),
      approvedBy: grants
        .filter(({ rights }) => rights.length)
        .map(({ origin }) => origin),
      grant: rightsIn(grants)
    };
  }

  /** What approving a cell adds: the targets that review shows, and those of the blocks that a person has seen. */
  wanted(cell: Cell, blocks: readonly Block[] = []): GrantedRight[] {
    return distinctRights([
      ...rightsFor(this.cell(cell).missing, cellNeeds(this.facts, cell.key)),
      ...blocks
        .filter(block => block.grantable)
        .map(block => rightOfBlock(block, this.places))
    ]);
  }

  /** What approving a function adds. */
  wantedByFunction(definition: FunctionFacts): GrantedRight[] {
    return rightsFor(
      this.function(definition).missing,
      this._needsOf(definition)
    );
  }

  /** What a store holds for a cell once these rights are added to its own. */
  approval(
    cell: Cell,
    origin: ApprovalOrigin,
    added: readonly GrantedRight[]
  ): CellApproval {
    // With the writes that it relies on, so that revoking it can end those too.
    const own = [...this._keptWrites(cell), ...this._cellGrants(cell)].filter(
      each => each.origin === origin
    );
    return cellApproval(this.facts, cell.key, [...rightsIn(own), ...added]);
  }

  functionApproval(
    { name, hash }: FunctionFacts,
    origin: ApprovalOrigin,
    added: readonly GrantedRight[]
  ): FunctionApproval {
    const own = this._grantsOf(name).filter(each => each.origin === origin);
    const rights = distinctRights([...rightsIn(own), ...added]);
    return { hash, effects: effectsOf(rights), rights };
  }

  /** The rights that a person means by naming only the effects. */
  rightsOfEffects(
    code: Cell | FunctionFacts,
    effects: readonly Effect[]
  ): GrantedRight[] {
    const needs =
      'findings' in code
        ? this._needsOf(code)
        : cellNeeds(this.facts, code.key);
    return effects.flatMap(effect => {
      const found = needs.findings.filter(each => each.effect === effect);
      return found.length
        ? rightsFor(found, needs)
        : { effect, target: null, inputs: needs.inputs(effect) };
    });
  }

  /** Of the blocks that the guard made in a cell, those that it would make again. */
  openBlocks({ grant }: CellReview, blocks: readonly Block[]): Block[] {
    const granted = this._granted(grant);
    const isLifted = (block: Block): boolean =>
      this.safety.policy.okEffects.includes(block.effect) ||
      this._isCovered(rightOfBlock(block, this.places), granted);
    return blocks.filter(
      block => !isFromReview(block) && !(block.grantable && isLifted(block))
    );
  }

  /** Whether a cell that lacks the right to this finding may not start. */
  refuses(finding: Finding): boolean {
    return startsShell(finding) || !this._isEnforced(finding);
  }

  /** What the guard is told for code with this grant of its own. */
  order(grant: readonly Right[]): GuardOrder {
    this._orderedFunctions ??= Object.fromEntries(
      [...this.facts.functions.keys()].flatMap(name => {
        const rights = rightsIn(this._grantsOf(name));
        return rights.length ? [[name, this._placed(rights)]] : [];
      })
    );
    return {
      ...this.safety.policy,
      root: this.places.root,
      grant: this._placed(grant),
      functions: this._orderedFunctions,
      databases: (this._databases ??= this._approvedDatabases()),
      replay: this.safety.replay
    };
  }

  private _approvedDatabases(): Right[] {
    const isOnDatabase = ({ effect, target, callee }: Finding): boolean =>
      effect === 'write' && target !== null && DATABASE_CALL.test(callee);
    const rights = this.cells.flatMap(cell =>
      this.facts
        .cell(cell.key)
        .findings.filter(isOnDatabase)
        .filter(finding => !this.cell(cell).missing.includes(finding))
        .map(rightOfFinding)
    );
    return this._placed(distinctRights(rights));
  }

  private _placed(rights: readonly Right[]): Right[] {
    return rights.map(right => placed(right, this.places));
  }

  private _granted(rights: readonly Right[]): Right[] {
    return [...this._placed(rights), ...this._policyRights];
  }

  private _isCovered(needed: Right, granted: readonly Right[]): boolean {
    const wanted = placed(needed, this.places);
    return granted.some(right => covers(right, wanted));
  }

  private _needsOf(definition: FunctionFacts): Needs {
    return functionNeeds(definition, this.cells, this.facts);
  }

  private _cellGrants({ key, source }: Cell): StoreGrant[] {
    const hashes = storedHashes(source);
    return this.safety.approvals.flatMap(({ origin, cells }) => {
      const approval = hashes.map(hash => cells.get(hash)).find(Boolean);
      return approval && hasSameFunctions(approval, this.facts, key)
        ? grantOf(origin, approval, cellNeeds(this.facts, key))
        : [];
    });
  }

  private _keptWrites(cell: Cell): StoreGrant[] {
    return this.safety.approvals.flatMap(({ origin, writes, cellWrites }) => {
      const needs = cellNeeds(this.facts, cell.key);
      const found = needs.findings.filter(
        finding =>
          finding.effect === 'write' &&
          finding.pattern !== null &&
          writes?.has(finding.pattern)
      );
      const rights = [
        ...rightsFor(found, needs),
        ...(cellWrites?.get(lastingId(cell)) ?? []).map((target): Right => ({
          effect: 'write',
          target
        }))
      ];
      return rights.length ? { origin, rights } : [];
    });
  }

  private _grantsOf(name: string): StoreGrant[] {
    if (!this._functionGrants.has(name)) {
      const definition = this.facts.functions.get(name);
      const grants = this.safety.approvals.flatMap(({ origin, functions }) => {
        const approval = functions.get(name);
        return definition &&
          approval &&
          isSameFunction(approval, definition, this.facts)
          ? grantOf(origin, approval, this._needsOf(definition))
          : [];
      });
      this._functionGrants.set(name, grants);
    }
    return this._functionGrants.get(name)!;
  }

  private _missing(
    findings: readonly Finding[],
    own: readonly Right[]
  ): Finding[] {
    const grantedToCell = findings.length ? this._granted(own) : [];
    return findings.filter(finding => {
      const granted = [
        ...grantedToCell,
        ...finding.through.flatMap(name =>
          this._placed(rightsIn(this._grantsOf(name)))
        )
      ];
      const isLeftToGuard =
        finding.pattern === null &&
        this._isEnforced(finding) &&
        !startsShell(finding) &&
        (this.asksLater ||
          granted.some(({ effect }) => effect === finding.effect));
      return !(
        isLeftToGuard ||
        isAllowedAnywhere(finding, this.safety.policy) ||
        this._isCovered(rightOfFinding(finding), granted) ||
        // Any program could write that file itself.
        (finding.isRedirection &&
          (this.safety.policy.okEffects.includes('process') ||
            this._isCovered(ANY_PROGRAM, granted)))
      );
    });
  }

  private _isEnforced({ effect, enforceable }: Finding): boolean {
    return (
      enforceable || (touchesFiles(effect) && Boolean(this.safety.confined))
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
    if (missing.some(startsShell)) {
      return 'shell';
    }
    if (missing.some(finding => !this._isEnforced(finding))) {
      return 'unenforceable';
    }
    switch (this.safety.admission) {
      case 'guarded':
        return null;
      case 'harmless':
        return missing.length ? 'unapproved' : null;
      case 'approved':
        return approved ||
          cell.injected ||
          facts.onlyFunctions?.every(name => this._grantsOf(name).length)
          ? null
          : 'unapproved';
    }
  }
}

const startsShell = ({ shell, effect }: Finding): boolean =>
  shell && effect === 'process';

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
  pattern,
  line,
  reason
}: Finding): string {
  const where = target ?? pattern;
  return `${effect}${where === null ? '' : ` ${where}`} (line ${line}: ${reason})`;
}

/** The guard gives a pattern too, for a write into a folder. */
export function isFromReview({ pattern, reason }: Block): boolean {
  return pattern !== undefined && !reason;
}

/** A finding as the report of a refused cell lists it. */
export function blockOf(finding: Finding): Block {
  const { effect, target, pattern } = finding;
  return {
    effect,
    target: target ?? '',
    pattern,
    message: describeFinding(finding),
    grantable: true
  };
}
