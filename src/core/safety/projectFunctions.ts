// The project file's approvals of functions and classes.
import {
  functionNeeds,
  isSameFunction,
  type FunctionApproval
} from './approvals';
import {
  asEffects,
  effectsOf,
  type FunctionFacts,
  type NotebookFacts
} from '../facts/facts';
import { asObject, isObject, type JsonObject } from '../util/json';
import type { Cell } from '../notebook/notebook';
import { withTargets } from './migration';
import type { ProjectFile } from './projectFile';
import { asRights, type GrantedRight } from './rights';

type Entries = Map<string, unknown>;

const entriesOf = (file: ProjectFile): Entries =>
  new Map(Object.entries(asObject(file.functions)));

export const nameIn = (key: string): string => key.split('::').at(-1)!;

/** Null for an entry of nbskill's that names no notebook. */
export function ownerOf(key: string, entry: unknown): string | null {
  if (key.includes('::')) {
    return key.slice(0, key.lastIndexOf('::'));
  }
  const { notebook } = asObject(entry);
  return typeof notebook === 'string'
    ? notebook.replaceAll('\\', '/').replace(/^\.\//, '')
    : null;
}

function keyFor(entries: Entries, notebook: string, name: string): string {
  const qualified = `${notebook}::${name}`;
  const owner = ownerOf(name, entries.get(name)) ?? notebook;
  return entries.has(qualified) || owner !== notebook ? qualified : name;
}

/** Whether it grants effects to the function as it is, by a hash that leaves out the project's modules. */
function standsWithoutModules(
  entry: JsonObject,
  definition: FunctionFacts,
  facts: NotebookFacts
): boolean {
  const approval = approvalIn(entry);
  return (
    approval !== null &&
    approval.effects?.length !== 0 &&
    approval.hash !== definition.hash &&
    isSameFunction(approval, definition, facts)
  );
}

function synced(stored: unknown, definition: FunctionFacts): JsonObject {
  const entry: JsonObject = isObject(stored)
    ? { ...stored }
    : { allowed: stored };
  delete entry.modules_hash;
  const hasEffects = definition.findings.length > 0;
  const stands =
    typeof entry.allowed === 'boolean' &&
    (entry.source_hash ?? definition.hash) === definition.hash &&
    !(hasEffects && entry.external_effects === false);
  if (!stands) {
    entry.allowed = !hasEffects;
    delete entry.effects;
  }
  if (!stands || !entry.allowed) {
    delete entry.rights;
  }
  return {
    ...entry,
    external_effects: hasEffects,
    line: definition.place.line,
    reasons: [...new Set(definition.findings.map(({ reason }) => reason))],
    source_hash: definition.hash
  };
}

export function syncProjectFunctions(
  file: ProjectFile,
  notebook: string,
  cells: readonly Cell[],
  facts: NotebookFacts
): ProjectFile {
  const entries = entriesOf(file);
  for (const [key, entry] of entries) {
    if (ownerOf(key, entry) === notebook && !facts.functions.has(nameIn(key))) {
      entries.delete(key);
    }
  }
  const ids = new Map(cells.map(cell => [cell.key, cell.id]));
  for (const definition of facts.functions.values()) {
    const key = keyFor(entries, notebook, definition.name);
    // A class is listed only when there is something to decide about it.
    if (
      definition.kind === 'function' ||
      definition.findings.length ||
      entries.has(key)
    ) {
      const stored = asObject(entries.get(key));
      const entry = standsWithoutModules(stored, definition, facts)
        ? { ...stored, line: definition.place.line }
        : synced(entries.get(key), definition);
      const id = ids.get(definition.place.cellKey) ?? stored.cell_id ?? null;
      entries.set(key, { ...entry, cell_id: id, notebook });
    }
  }
  return { ...file, functions: Object.fromEntries(entries) };
}

function approvalIn(entry: JsonObject): FunctionApproval | null {
  const named = asEffects(entry.effects);
  return entry.allowed === true && typeof entry.source_hash === 'string'
    ? {
        hash: entry.source_hash,
        ...(typeof entry.modules_hash === 'string' && {
          modulesHash: entry.modules_hash
        }),
        effects: named.length || entry.external_effects !== true ? named : null,
        rights: asRights(entry.rights)
      }
    : null;
}

/** Binds entries that name no source or no targets, such as those typed in by hand, to the present ones. */
export function bindProjectFunctions(
  file: ProjectFile,
  notebook: string,
  cells: readonly Cell[],
  facts: NotebookFacts
): ProjectFile {
  const entries = entriesOf(file);
  for (const definition of facts.functions.values()) {
    const key = keyFor(entries, notebook, definition.name);
    if (
      entries.has(key) &&
      asObject(entries.get(key)).source_hash === undefined
    ) {
      entries.set(key, { ...synced(entries.get(key), definition), notebook });
    }
    let entry = asObject(entries.get(key));
    if (standsWithoutModules(entry, definition, facts)) {
      entries.set(key, (entry = { ...entry, modules_hash: definition.hash }));
    }
    const approval = approvalIn(entry);
    if (approval && isSameFunction(approval, definition, facts)) {
      const needs = functionNeeds(definition, cells, facts);
      const { rights } = withTargets(approval, needs);
      if (rights !== approval.rights) {
        entries.set(key, { ...entry, rights });
      }
    }
  }
  return { ...file, functions: Object.fromEntries(entries) };
}

export function projectFunctionApprovals(
  file: ProjectFile,
  notebook: string
): Map<string, FunctionApproval> {
  const approvals = new Map<string, FunctionApproval>();
  for (const [key, stored] of entriesOf(file)) {
    const approval = approvalIn(asObject(stored));
    if (approval && ownerOf(key, stored) === notebook) {
      approvals.set(nameIn(key), approval);
    }
  }
  return approvals;
}

/** A person's decisions: the rights that each function has, or null to revoke it. */
export function setProjectFunctions(
  file: ProjectFile,
  notebook: string,
  decisions: Iterable<readonly [FunctionFacts, readonly GrantedRight[] | null]>
): ProjectFile {
  const entries = entriesOf(file);
  for (const [definition, rights] of decisions) {
    const key = keyFor(entries, notebook, definition.name);
    const entry = synced(entries.get(key), definition);
    delete entry.effects;
    delete entry.rights;
    entries.set(key, {
      ...entry,
      allowed: rights !== null,
      notebook,
      ...(rights?.length ? { effects: effectsOf(rights), rights } : {})
    });
  }
  return { ...file, functions: Object.fromEntries(entries) };
}

export const setProjectFunction = (
  file: ProjectFile,
  notebook: string,
  definition: FunctionFacts,
  rights: readonly GrantedRight[] | null
): ProjectFile => setProjectFunctions(file, notebook, [[definition, rights]]);

export function boundFunctions(file: ProjectFile): ProjectFile {
  const bound = [...entriesOf(file)].filter(
    ([, entry]) => typeof asObject(entry).source_hash === 'string'
  );
  return { ...file, functions: Object.fromEntries(bound) };
}
