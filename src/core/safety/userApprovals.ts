import type { Approvals, CellApproval, FunctionApproval } from './approvals';
import { asEffects, type NotebookFacts } from '../facts/facts';
import { hashText } from '../util/hash';
import { asObject, asStrings, type JsonObject } from '../util/json';
import type { Cell } from '../notebook/notebook';

/** The server parses all settings at every page load, slowly, so they must stay small. */
export const MOST_APPROVALS = 200;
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
  const { cells, functions, unguarded } = asObject(asObject(setting)[notebook]);
  const common = ({ effects, at }: JsonObject) => ({
    effects: asEffects(effects),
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
    unguarded: asTime(unguarded) || null
  };
}

function written({ cells, functions, unguarded }: UserApprovals): JsonObject {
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
    unguarded: unguarded === null ? null : date(unguarded)
  });
}

function timesOf({ cells, functions, unguarded }: UserApprovals): number[] {
  const dated = [...cells.values(), ...functions.values()];
  return [...dated.map(({ at }) => at), ...(unguarded ? [unguarded] : [])];
}

/**
 * Changes one notebook's approvals. If there are then too many in all, the
 * other notebooks that had none for longest lose theirs.
 */
export function editApprovals(
  setting: unknown,
  notebook: string,
  change: (approvals: UserApprovals) => void
): JsonObject {
  const approvals = readApprovals(setting, notebook);
  change(approvals);
  const result = { ...asObject(setting), [notebook]: written(approvals) };
  const newestFirst = Object.keys(result)
    .map(path => {
      const times = timesOf(readApprovals(result, path));
      const last = path === notebook ? Infinity : Math.max(0, ...times);
      return { path, count: times.length, last };
    })
    .sort((a, b) => b.last - a.last);
  let total = 0;
  for (const { path, count } of newestFirst) {
    total += count;
    if (!count || (total > MOST_APPROVALS && path !== notebook)) {
      delete result[path];
    }
  }
  return result;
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
      present ??= new Set(cells.map(cell => hashText(cell.source)));
      if (!present.has(hash)) {
        approvals.cells.delete(hash);
      }
    }
  }
  for (const [name, { hash, at }] of approvals.functions) {
    if (mayGo(hash, at) && facts.functions.get(name)?.hash !== hash) {
      approvals.functions.delete(name);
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
