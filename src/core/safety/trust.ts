// Which of a project file's grants a person has seen and trusted.
import { asEffects, type Effect } from '../facts/facts';
import { hashText } from '../util/hash';
import { asObject, asStrings, type JsonObject } from '../util/json';
import { withinRoot } from './paths';
import { projectCellApprovals, setProjectCells } from './projectCells';
import type { ProjectFile } from './projectFile';
import { nameIn, ownerOf } from './projectFunctions';
import {
  asRights,
  touchesFiles,
  withoutRights,
  type GrantedRight
} from './rights';

const POLICY_LISTS = [
  'ok_effects',
  'allow',
  'ok_dests',
  'ok_writes',
  'ok_hosts'
] as const;
export type PolicyList = (typeof POLICY_LISTS)[number];

/**
 * One thing that a project file allows. Trust is given to these and not to the
 * file, so a change that grants nothing new asks nothing, and no write of ours
 * can make another grant count.
 */
export type ProjectGrant = {
  /**
   * A digest of each right that it gives. After the first of each list come
   * those of the same right before a sync bound it to a source or a target, which cover it.
   */
  readonly digests: readonly (readonly string[])[];
} & (
  | {
      readonly kind: 'policy';
      readonly list: PolicyList;
      readonly value: string;
    }
  | {
      readonly kind: 'cell';
      readonly notebook: string;
      readonly hash: string;
      readonly effects: readonly Effect[];
      readonly rights: readonly GrantedRight[];
      /** See `CellApproval.targets`. */
      readonly targets: readonly string[];
    }
  | {
      readonly kind: 'function';
      readonly key: string;
      readonly name: string;
      readonly notebook: string | null;
      /** Empty for those that review finds in it. */
      readonly effects: readonly Effect[];
      readonly rights: readonly GrantedRight[];
      readonly reasons: readonly string[];
    }
);

/** The digests of the rights that a person has seen and trusted. */
export type Trust = ReadonlySet<string>;

const digest = (...parts: unknown[]): string =>
  hashText(JSON.stringify(parts)).slice(0, 20);

function policyGrants(file: ProjectFile): ProjectGrant[] {
  return POLICY_LISTS.flatMap(list =>
    [...new Set(asStrings(asObject(file.policy)[list]))].map(value => ({
      kind: 'policy' as const,
      list,
      value,
      digests: [[digest(list, value)]]
    }))
  );
}

/** Whether a right reaches no further than its effect does when no target is named. */
function staysInProject(
  { effect, target }: GrantedRight,
  notebook: string
): boolean {
  const places = { root: '.', folder: `${notebook}/..` };
  return (
    target === null ||
    !touchesFiles(effect) ||
    withinRoot(target, places) !== null
  );
}

/** `formsOf` gives the digests of an effect without targets. */
function rightDigests(
  rights: readonly GrantedRight[],
  notebook: string,
  formsOf: (effect: Effect) => string[]
): string[][] {
  return rights.map(right => {
    const forms = formsOf(right.effect);
    const exact = digest(forms[0], right.effect, right.target, right.inputs);
    return [exact, ...(staysInProject(right, notebook) ? forms : [])];
  });
}

function cellGrants(file: ProjectFile): ProjectGrant[] {
  return Object.keys(asObject(file.cells)).flatMap(notebook => {
    const details = asObject(asObject(file.cell_details)[notebook]);
    return [...projectCellApprovals(file, notebook)]
      .filter(([, { effects }]) => effects.length)
      .map(([hash, { effects, rights, targets = [], functionsHash }]) => {
        const formsOf = (effect: Effect): string[] =>
          [hash in details ? functionsHash : null, null].map(bound =>
            digest('cell', notebook, hash, effect, bound)
          );
        const digests = [
          ...withoutRights(effects, rights).map(formsOf),
          ...rightDigests(rights, notebook, formsOf),
          ...targets.map(target => [digest('target', notebook, hash, target)])
        ];
        return {
          kind: 'cell',
          notebook,
          hash,
          effects,
          rights,
          targets,
          digests
        };
      });
  });
}

function functionGrants(file: ProjectFile): ProjectGrant[] {
  return Object.entries(asObject(file.functions)).flatMap(([key, stored]) => {
    const entry = stored === true ? { allowed: true } : asObject(stored);
    const effects = asEffects(entry.effects);
    const harmless = entry.external_effects === false && !effects.length;
    if (entry.allowed !== true || harmless) {
      return [];
    }
    const name = nameIn(key);
    const notebook = ownerOf(key, entry);
    const rights = asRights(entry.rights);
    const formsOf = (effect: Effect | null): string[] =>
      [notebook, null].flatMap(owner =>
        [entry.source_hash ?? null, null].map(hash =>
          digest('function', name, owner, hash, effects.length ? effect : null)
        )
      );
    const digests = [
      ...(effects.length || rights.length
        ? withoutRights(effects, rights)
        : [null]
      ).map(formsOf),
      ...rightDigests(rights, notebook ?? name, formsOf)
    ];
    const reasons = asStrings(entry.reasons);
    return {
      kind: 'function',
      key,
      name,
      notebook,
      effects,
      rights,
      reasons,
      digests
    };
  });
}

/** The widest first. An entry that allows no effect is not among them. */
export function grantsOf(file: ProjectFile): ProjectGrant[] {
  return [...policyGrants(file), ...functionGrants(file), ...cellGrants(file)];
}

export function isTrusted(grant: ProjectGrant, trust: Trust): boolean {
  return grant.digests.every(forms => forms.some(form => trust.has(form)));
}

export function withoutGrants(
  file: ProjectFile,
  grants: readonly ProjectGrant[]
): ProjectFile {
  const policy = { ...asObject(file.policy) };
  const functions = { ...asObject(file.functions) };
  const cells = new Map<string, Map<string, null>>();
  for (const grant of grants) {
    switch (grant.kind) {
      case 'policy':
        policy[grant.list] = asStrings(policy[grant.list]).filter(
          value => value !== grant.value
        );
        break;
      case 'function':
        delete functions[grant.key];
        break;
      case 'cell': {
        const revoked = cells.get(grant.notebook) ?? new Map<string, null>();
        cells.set(grant.notebook, revoked.set(grant.hash, null));
      }
    }
  }
  return [...cells].reduce<ProjectFile>(
    (rest, [notebook, revoked]) => setProjectCells(rest, notebook, revoked),
    { ...file, functions, ...(file.policy ? { policy } : {}) }
  );
}

/** `setting` has one list for each project, by the full path of its root. */
export function readTrust(setting: unknown, root: string): Trust {
  return new Set(asStrings(asObject(setting)[root]));
}

function writeTrust(
  setting: unknown,
  root: string,
  digests: readonly string[]
): JsonObject {
  const result = { ...asObject(setting), [root]: [...new Set(digests)].sort() };
  if (!digests.length) {
    delete result[root];
  }
  return result;
}

const digestsOf = (grants: readonly ProjectGrant[]): string[] =>
  grants.flatMap(grant => grant.digests.map(([exact]) => exact));

/** Trusts these grants, which the person has seen or made, and no others. */
export function addTrust(
  setting: unknown,
  root: string,
  grants: readonly ProjectGrant[]
): JsonObject {
  const before = readTrust(setting, root);
  return writeTrust(setting, root, [...before, ...digestsOf(grants)]);
}

export function dropTrust(setting: unknown, root: string): JsonObject {
  return writeTrust(setting, root, []);
}

/**
 * Narrows trust to what the file grants now, so that a grant which went and
 * comes back is shown again. `earlier` is the trust from before the file was
 * read: what another tab has trusted since may be in a newer file.
 */
export function settleTrust(
  setting: unknown,
  root: string,
  grants: readonly ProjectGrant[],
  earlier: Trust
): JsonObject {
  const trust = readTrust(setting, root);
  const standing = grants
    .flatMap(grant => grant.digests)
    .filter(forms => forms.some(form => trust.has(form)));
  return writeTrust(setting, root, [
    ...standing.map(([exact]) => exact),
    ...[...trust].filter(each => !earlier.has(each))
  ]);
}
