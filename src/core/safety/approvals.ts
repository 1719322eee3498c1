// What an approval holds, and which of its rights stand for the notebook as it is now.
import {
  effectsOf,
  hashOfFunctions,
  type Effect,
  type Finding,
  type FunctionFacts,
  type NotebookFacts
} from '../facts/facts';
import type { Cell } from '../notebook/notebook';
import { withoutCacheLine } from '../notebook/cacheLine';
import { hashText } from '../util/hash';
import { liesIn, segments } from './paths';
import { distinctRights, rightOfFinding, type GrantedRight } from './rights';

export type ApprovalOrigin = 'user' | 'project';

interface BoundToModules {
  /**
   * For an approval that was given without a look into the project's modules: its
   * hash with them, from when they were first read. Trust is given to the other hash, so that one stays.
   */
  readonly modulesHash?: string;
}

export interface CellApproval extends BoundToModules {
  /** One that has no right was typed in by hand, or stored by version 0.1.0: see `withTargets`. */
  readonly effects: readonly Effect[];
  readonly rights: readonly GrantedRight[];
  /** The paths that blocks showed, as version 0.1.0 stored them. */
  readonly targets?: readonly string[];
  /** See `approvalHash`. */
  readonly functionsHash: string;
}

export interface FunctionApproval extends BoundToModules {
  /** `FunctionFacts.hash` when it was allowed. */
  readonly hash: string;
  /** Null for those that review finds in it. */
  readonly effects: readonly Effect[] | null;
  readonly rights: readonly GrantedRight[];
}

/** What one store allows in one notebook. */
export interface Approvals {
  readonly origin: ApprovalOrigin;
  /** By the hash of the source. */
  readonly cells: ReadonlyMap<string, CellApproval>;
  /** By name. */
  readonly functions: ReadonlyMap<string, FunctionApproval>;
  /** The files that any cell may write in which review finds that very write, so that an edit asks nothing. */
  readonly writes?: ReadonlySet<string>;
  /** By a cell's id: the files that it was asked about while it ran, and may write after edits too. */
  readonly cellWrites?: ReadonlyMap<string, readonly string[]>;
}

/** What a cell is known by across edits. Without an id in the file, that lasts while the notebook is open. */
export const lastingId = ({ id, key }: Cell): string => id ?? key;

/** What review knows of the targets of a cell or function. */
export interface Needs {
  readonly findings: readonly Finding[];
  /** A hash of the code that feeds its targets for this effect. */
  inputs(effect: Effect): string;
  /** A hash of all the code that feeds it, which a right has if review found no such effect when it was given. */
  allInputs(): string;
  /** Those two hashes with the `#| cache:` lines in, as earlier versions stored them. */
  verbatimInputs(effect: Effect): string[];
  /** Whether the approved source decides this target, or with null all that review cannot see. */
  decides(finding: Finding | null): boolean;
  /** The same with no module read; absent if there is none. */
  readonly withoutModules?: () => Needs;
}

const isSameDeed = (one: Finding, other: Finding): boolean =>
  one.effect === other.effect &&
  one.pattern === other.pattern &&
  one.origin.cellKey === other.origin.cellKey &&
  one.origin.line === other.origin.line;

export function cellNeeds(facts: NotebookFacts, key: string): Needs {
  const { findings } = facts.cell(key);
  const { modules } = facts;
  let own: readonly Finding[] | undefined;
  return {
    findings,
    decides: finding =>
      finding
        ? (own ??= facts.ownFindings(key)).some(each =>
            isSameDeed(each, finding)
          )
        : facts.readsOnlyImports(key),
    inputs: effect =>
      facts.targetInputs(key, !findings.some(each => each.effect === effect)),
    allInputs: () => facts.targetInputs(key, true),
    verbatimInputs: effect =>
      [true, !findings.some(each => each.effect === effect)].map(everyName =>
        facts.targetInputs(key, everyName, true)
      ),
    withoutModules: modules && (() => cellNeeds(modules.without(), key))
  };
}

const callersByFacts = new WeakMap<NotebookFacts, Map<string, Cell[]>>();

function callersOf(
  name: string,
  cells: readonly Cell[],
  facts: NotebookFacts
): Cell[] {
  if (!callersByFacts.has(facts)) {
    const callers = new Map(
      [...facts.functions.keys()].map(each => [each, [] as Cell[]])
    );
    for (const cell of cells) {
      facts
        .cell(cell.key)
        .reaches.forEach(each => callers.get(each)?.push(cell));
    }
    callersByFacts.set(facts, callers);
  }
  return callersByFacts.get(facts)!.get(name) ?? [];
}

const isNearWrite = ({ effect, target }: Finding): boolean =>
  effect === 'write' && target !== null && liesIn(segments('.', target), ['.']);

/** Where a function's own source leaves a target open, the notebook's calls of it tell. */
export function functionNeeds(
  { name, findings }: FunctionFacts,
  cells: readonly Cell[],
  facts: NotebookFacts
): Needs {
  // Finding them analyses every cell, and a function without effects needs none.
  const callers = (): readonly Cell[] => callersOf(name, cells, facts);
  const atCalls = (own: Finding): Finding[] => {
    const calls = callers()
      .flatMap(({ key }) => facts.cell(key).findings)
      .filter(
        ({ effect, through, origin }) =>
          effect === own.effect &&
          through.includes(name) &&
          origin.cellKey === own.origin.cellKey &&
          origin.line === own.origin.line
      )
      .map(
        ({ target, pattern }) => [pattern, { ...own, target, pattern }] as const
      );
    return calls.length ? [...new Map(calls).values()] : [own];
  };
  const hashOfCallers = (verbatim: boolean): string =>
    hashText(
      JSON.stringify(
        callers().map(({ key, source }) => [
          verbatim ? source : withoutCacheLine(source),
          facts.targetInputs(key, true, verbatim)
        ])
      )
    );
  let inputs: string | undefined;
  const allInputs = (): string => (inputs ??= hashOfCallers(false));
  const { modules } = facts;
  let spelled: Finding[] | undefined;
  return {
    // A call is no part of the approved source, so it decides only a file to write near by.
    decides: finding =>
      finding !== null &&
      (isNearWrite(finding) ||
        (finding.pattern !== null &&
          findings.some(own => isSameDeed(own, finding)))) &&
      (spelled ??= callers().flatMap(({ key }) => facts.ownFindings(key))).some(
        each => isSameDeed(each, finding)
      ),
    findings: findings.flatMap(own =>
      own.target === null ? atCalls(own) : own
    ),
    inputs: allInputs,
    allInputs,
    verbatimInputs: () => [hashOfCallers(true)],
    withoutModules:
      modules &&
      (() =>
        functionNeeds(
          modules.without().functions.get(name)!,
          cells,
          modules.without()
        ))
  };
}

/** The rights that approving these findings gives. */
export function rightsFor(
  findings: readonly Finding[],
  needs: Needs
): GrantedRight[] {
  return distinctRights(
    findings.map(finding => ({
      ...rightOfFinding(finding),
      ...(finding.target === null && { inputs: needs.inputs(finding.effect) })
    }))
  );
}

export type Approved = Pick<FunctionApproval, 'effects' | 'rights'> &
  Pick<CellApproval, 'targets'>;

function isFedAsBefore(
  { effect, inputs }: GrantedRight,
  needs: Needs | undefined
): boolean {
  return (
    needs !== undefined &&
    (inputs === needs.inputs(effect) ||
      inputs === needs.allInputs() ||
      needs.verbatimInputs(effect).some(hash => hash === inputs))
  );
}

/** Without the rights that ended when the code that feeds their target changed. */
export function standingRights(
  { effects, rights }: Approved,
  needs: Needs
): GrantedRight[] {
  return rights
    .filter(({ effect }) => effects?.includes(effect) ?? true)
    .filter(
      right =>
        right.inputs === undefined ||
        isFedAsBefore(right, needs) ||
        isFedAsBefore(right, needs.withoutModules?.())
    );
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

/** An approval of an effect that review did not find then, and does now, is bound to more functions and still stands. */
function isHashOf(
  hash: string,
  effects: readonly Effect[],
  facts: NotebookFacts,
  key: string
): boolean {
  return (
    hash === approvalHash(facts, key, effects) ||
    hash === hashOfFunctions(facts, facts.cell(key).reaches)
  );
}

export function hasSameFunctions(
  { effects, functionsHash, modulesHash }: CellApproval,
  facts: NotebookFacts,
  key: string
): boolean {
  if (
    modulesHash !== undefined &&
    !isHashOf(modulesHash, effects, facts, key)
  ) {
    return false;
  }
  return (
    isHashOf(functionsHash, effects, facts, key) ||
    (facts.modules !== undefined &&
      isHashOf(functionsHash, effects, facts.modules.without(), key))
  );
}

/** Whether the function is as it was when it was allowed. */
export function isSameFunction(
  { hash, modulesHash }: Pick<FunctionApproval, 'hash' | 'modulesHash'>,
  definition: FunctionFacts,
  facts: NotebookFacts
): boolean {
  return (
    hash === definition.hash ||
    ((modulesHash ?? definition.hash) === definition.hash &&
      hash === facts.modules?.without().functions.get(definition.name)!.hash)
  );
}

/** The `modulesHash` that a standing approval lacks, if it does, so that an edit to a module ends it from now on. */
export function missingModulesHash(
  approval: CellApproval,
  facts: NotebookFacts,
  key: string
): string | undefined {
  const { effects, rights, functionsHash, modulesHash } = approval;
  if (
    !facts.modules ||
    modulesHash !== undefined ||
    !hasSameFunctions(approval, facts, key)
  ) {
    return undefined;
  }
  const needs = cellNeeds(facts, key);
  const isFedByModule = rights.some(
    right =>
      right.inputs !== undefined &&
      !isFedAsBefore(right, needs) &&
      isFedAsBefore(right, needs.withoutModules?.())
  );
  if (isFedByModule) {
    return hashOfFunctions(facts, facts.cell(key).reaches) || undefined;
  }
  return isHashOf(functionsHash, effects, facts, key)
    ? undefined
    : approvalHash(facts, key, effects);
}

export function cellApproval(
  facts: NotebookFacts,
  key: string,
  granted: readonly GrantedRight[]
): CellApproval {
  const effects = effectsOf(granted);
  return {
    effects,
    rights: distinctRights(granted),
    functionsHash: approvalHash(facts, key, effects)
  };
}
