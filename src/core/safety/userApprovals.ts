// A person's own approvals, as JSON with one entry for each notebook.
import {
  cellNeeds,
  functionNeeds,
  hasSameFunctions,
  isSameFunction,
  lastingId,
  missingModulesHash,
  type Approvals,
  type CellApproval,
  type FunctionApproval
} from './approvals';
import { asEffects, type NotebookFacts } from '../facts/facts';
import { storedHashes } from '../notebook/cacheLine';
import { asObject, asStrings, type JsonObject } from '../util/json';
import type { Cell } from '../notebook/notebook';
import { withTargets } from './migration';
import type { Right } from './policy';
import { asRights } from './rights';

/** How long an approval of an unknown source is kept: another tab may have it unsaved. */
const GRACE_MS = 24 * 3600 * 1000;

interface Dated {
  /** When it was given, in milliseconds since 1970. */
  readonly at: number;
}

/** What a person allowed in one notebook. */
export interface UserApprovals extends Approvals {
  /** `label` is the cell's first line, for people who read their settings. */
  readonly cells: Map<string, CellApproval & Dated & { label: string }>;
  readonly functions: Map<string, FunctionApproval & Dated>;
  readonly writes: Set<string>;
  readonly cellWrites: Map<string, readonly string[]>;
  /** When they agreed to run it on a kernel that cannot be guarded. */
  unguarded: number | null;
}

const asText = (value: unknown): string =>
  typeof value === 'string' ? value : '';
const asTime = (value: unknown): number => Date.parse(asText(value)) || 0;
const asRecords = (value: unknown): JsonObject[] =>
  Array.isArray(value) ? value.map(asObject) : [];

/** `setting` has one entry for each notebook, by its full path. Nonsense grants nothing. */
export function readApprovals(
  setting: unknown,
  notebook: string
): UserApprovals {
  const { cells, functions, writes, cellWrites, unguarded } = asObject(
    asObject(setting)[notebook]
  );
  const common = ({ effects, rights, at, modulesHash }: JsonObject) => ({
    ...(asText(modulesHash) && { modulesHash: asText(modulesHash) }),
    effects: asEffects(effects),
    rights: asRights(rights),
    at: asTime(at)
  });
  return {
    origin: 'user',
    cells: new Map(
      asRecords(cells)
        .filter(cell => asText(cell.hash))
        .map(cell => [
          asText(cell.hash),
          {
            ...common(cell),
            label: asText(cell.label),
            targets: asStrings(cell.targets),
            functionsHash: asText(cell.functionsHash)
          }
        ])
    ),
    functions: new Map(
      asRecords(functions)
        .filter(entry => asText(entry.name))
        .map(entry => [
          asText(entry.name),
          { ...common(entry), hash: asText(entry.hash) }
        ])
    ),
    writes: new Set(asStrings(writes)),
    cellWrites: new Map(
      asRecords(cellWrites)
        .filter(entry => asText(entry.cell))
        .map(entry => [asText(entry.cell), asStrings(entry.writes)])
    ),
    unguarded: asTime(unguarded) || null
  };
}

function written({
  cells,
  functions,
  writes,
  cellWrites,
  unguarded
}: UserApprovals): JsonObject {
  const date = (at: number): string => new Date(at).toISOString();
  const filled = (record: JsonObject): JsonObject =>
    Object.fromEntries(
      Object.entries(record).filter(
        ([, value]) => (value as string | unknown[] | null)?.length
      )
    );
  return filled({
    cells: [...cells].map(([hash, { at, ...rest }]) =>
      filled({ hash, ...rest, at: date(at) })
    ),
    functions: [...functions].map(([name, { at, ...rest }]) =>
      filled({ name, ...rest, at: date(at) })
    ),
    writes: [...writes],
    cellWrites: [...cellWrites].flatMap(([cell, writes]) =>
      writes.length ? { cell, writes } : []
    ),
    unguarded: unguarded === null ? null : date(unguarded)
  });
}

/** Changes one notebook's approvals. */
export function editApprovals(
  setting: unknown,
  notebook: string,
  change: (approvals: UserApprovals) => void
): JsonObject {
  const approvals = readApprovals(setting, notebook);
  change(approvals);
  const entry = written(approvals);
  const result: JsonObject = { ...asObject(setting), [notebook]: entry };
  if (!Object.keys(entry).length) {
    delete result[notebook];
  }
  return result;
}

/** The approvals of two stores. Where both approve the same code, the first counts. */
export function mergeApprovals(first: unknown, second: unknown): JsonObject {
  const merged = { ...asObject(first) };
  for (const notebook of Object.keys(asObject(second))) {
    const [a, b] = [first, second].map(each => readApprovals(each, notebook));
    const entry = written({
      origin: 'user',
      cells: new Map([...b.cells, ...a.cells]),
      functions: new Map([...b.functions, ...a.functions]),
      writes: new Set([...b.writes, ...a.writes]),
      cellWrites: new Map([...b.cellWrites, ...a.cellWrites]),
      unguarded: a.unguarded ?? b.unguarded
    });
    if (Object.keys(entry).length) {
      merged[notebook] = entry;
    }
  }
  return merged;
}

/** The files that may be written after edits too. */
export function keptWrites({ writes, cellWrites }: UserApprovals): Set<string> {
  return new Set([...writes, ...[...cellWrites.values()].flat()]);
}

/** Ends the rights to write these files after edits. A cell whose present source is approved keeps that approval. */
export function revokeWrites(
  { writes, cellWrites }: UserApprovals,
  rights: readonly Right[]
): void {
  const gone = new Set(
    rights.flatMap(({ effect, target }) =>
      effect === 'write' && target !== null ? target : []
    )
  );
  gone.forEach(target => writes.delete(target));
  for (const [cell, targets] of cellWrites) {
    cellWrites.set(
      cell,
      targets.filter(target => !gone.has(target))
    );
  }
}

/** With the writes that would let it run all the same. `grant` is what it has beside its stored rights. */
export function revokeCell(
  approvals: UserApprovals,
  hash: string,
  grant: readonly Right[] = []
): void {
  revokeWrites(approvals, [
    ...grant,
    ...(approvals.cells.get(hash)?.rights ?? [])
  ]);
  approvals.cells.delete(hash);
}

/** Writes down the targets and modules that older approvals lack. True if there were any. */
export function bindApprovals(
  approvals: UserApprovals,
  cells: readonly Cell[],
  facts: NotebookFacts
): boolean {
  let changed = false;
  const keys = (approvals.cells.size ? cells : []).flatMap(({ key, source }) =>
    storedHashes(source).map(hash => [hash, key])
  );
  for (const [hash, key] of keys) {
    const stored = approvals.cells.get(hash);
    if (!stored || !hasSameFunctions(stored, facts, key)) {
      continue;
    }
    const bound = withTargets(stored, cellNeeds(facts, key));
    const modulesHash = missingModulesHash(stored, facts, key);
    if (bound !== stored || modulesHash) {
      approvals.cells.set(hash, {
        ...bound,
        targets: [],
        ...(modulesHash && { modulesHash })
      });
      changed = true;
    }
  }
  for (const [name, stored] of approvals.functions) {
    const definition = facts.functions.get(name);
    if (!definition || !isSameFunction(stored, definition, facts)) {
      continue;
    }
    const bound = withTargets(stored, functionNeeds(definition, cells, facts));
    const isUnbound = stored.hash !== definition.hash && !stored.modulesHash;
    if (bound !== stored || isUnbound) {
      approvals.functions.set(name, {
        ...bound,
        ...(isUnbound && { modulesHash: definition.hash })
      });
      changed = true;
    }
  }
  return changed;
}

/**
 * Drops approvals whose source has left the notebook. `givenHere` has the
 * hashes that this page approved itself, which need no grace.
 */
export function pruneApprovals(
  approvals: UserApprovals,
  cells: readonly Cell[],
  facts: NotebookFacts,
  givenHere: ReadonlySet<string>,
  now: number
): void {
  const mayGo = (hash: string, at: number): boolean =>
    givenHere.has(hash) || Math.abs(now - at) > GRACE_MS;
  let present: Set<string> | undefined;
  for (const [hash, { at }] of approvals.cells) {
    if (mayGo(hash, at)) {
      present ??= new Set(cells.flatMap(cell => storedHashes(cell.source)));
      if (!present.has(hash)) {
        approvals.cells.delete(hash);
      }
    }
  }
  for (const [name, approval] of approvals.functions) {
    const definition = facts.functions.get(name);
    if (
      mayGo(approval.hash, approval.at) &&
      !(definition && isSameFunction(approval, definition, facts))
    ) {
      approvals.functions.delete(name);
    }
  }
  const found = new Set(
    cells.flatMap(({ key }) =>
      facts.cell(key).findings.map(({ pattern }) => pattern)
    )
  );
  for (const path of approvals.writes) {
    if (!found.has(path)) {
      approvals.writes.delete(path);
    }
  }
  const ids = new Set(cells.map(lastingId));
  for (const id of approvals.cellWrites.keys()) {
    if (!ids.has(id)) {
      approvals.cellWrites.delete(id);
    }
  }
}

/** Follows a file or folder that was renamed, or with null deleted, in a setting keyed by path. */
export function followPath(
  setting: unknown,
  from: string,
  to: string | null
): JsonObject {
  const entries = Object.entries(asObject(setting));
  const under = (folder: string | null, path: string): boolean =>
    folder !== null && `${path}/`.startsWith(`${folder}/`);
  // What was approved at the new path was approved for another file.
  const kept = entries.filter(
    ([path]) => !under(from, path) && !under(to, path)
  );
  const moved = entries.flatMap(([path, entry]) =>
    to !== null && under(from, path)
      ? [[to + path.slice(from.length), entry]]
      : []
  );
  return Object.fromEntries([...kept, ...moved]);
}
