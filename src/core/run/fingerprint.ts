// The record, in a cell's metadata, that it timed out.
import type { Snapshot } from './analysisCache';
import { hashOfFunctions } from '../facts/facts';
import {
  hashCode,
  storedHashes,
  withoutCacheLine
} from '../notebook/cacheLine';
import { hashText } from '../util/hash';
import { asObject } from '../util/json';
import { patchMetadata, type Cell, type Notebook } from '../notebook/notebook';

export interface Fingerprint {
  /** The limit that the cell ran past, if that was recorded. */
  readonly seconds: number | null;
  readonly functionsHash: string | null;
  /** Covers the cells that it depends on, and what they run in modules. */
  readonly inputsHash: string | null;
}

/** The record that this very source timed out. */
export function fingerprintOf(cell: Cell): Fingerprint | null {
  const { timeout_hash: hash, timeout_seconds: seconds } = asObject(
    cell.metadata.nbskill
  );
  if (typeof hash !== 'string' || !storedHashes(cell.source).includes(hash)) {
    return null;
  }
  const { functions_hash: functionsHash, inputs_hash: inputsHash } = asObject(
    cell.metadata.nbwarden
  );
  return {
    seconds: typeof seconds === 'number' ? seconds : null,
    functionsHash: typeof functionsHash === 'string' ? functionsHash : null,
    inputsHash: typeof inputsHash === 'string' ? inputsHash : null
  };
}

function reachedHash(cell: Cell, snapshot: Snapshot): string {
  const facts = snapshot.facts();
  return hashOfFunctions(facts, facts.cell(cell.key).reaches);
}

async function inputsHash(cell: Cell, snapshot: Snapshot): Promise<string> {
  const inputs = await snapshot.inputs(cell.key);
  const facts = snapshot.facts();
  const inModules = facts.modules
    ? inputs
        .flatMap(({ key }) => facts.cell(key).reaches)
        .filter(name => !facts.functions.has(name))
    : [];
  return hashText(
    JSON.stringify(inputs.map(input => withoutCacheLine(input.source))) +
      hashOfFunctions(facts, inModules)
  );
}

/** Whether this limit is higher than the one that the cell ran past. */
export function isOutgrown(
  { seconds }: Fingerprint,
  limit: number | null
): boolean {
  return seconds !== null && (limit ?? Infinity) > seconds;
}

/** The cell's fingerprint, unless something has changed that could let it finish now. */
export async function standingFingerprint(
  cell: Cell,
  limit: number | null,
  snapshot: Snapshot
): Promise<Fingerprint | null> {
  const fingerprint = fingerprintOf(cell);
  if (!fingerprint || isOutgrown(fingerprint, limit)) {
    return null;
  }
  const { functionsHash: functions, inputsHash: inputs } = fingerprint;
  const hasChanged =
    (functions !== null && functions !== reachedHash(cell, snapshot)) ||
    (inputs !== null && inputs !== (await inputsHash(cell, snapshot)));
  return hasChanged ? null : fingerprint;
}

/** `cell` and `snapshot` are as they were when the cell was sent. */
export async function writeFingerprint(
  notebook: Notebook,
  cell: Cell,
  seconds: number,
  snapshot: Snapshot
): Promise<void> {
  const inputs = await inputsHash(cell, snapshot);
  patchMetadata(notebook, cell.key, 'nbskill', {
    timeout_hash: hashCode(cell.source),
    timeout_seconds: seconds
  });
  patchMetadata(notebook, cell.key, 'nbwarden', {
    functions_hash: reachedHash(cell, snapshot) || undefined,
    inputs_hash: inputs
  });
}

export function clearFingerprint(notebook: Notebook, key: string): void {
  patchMetadata(notebook, key, 'nbskill', {
    timeout_hash: undefined,
    timeout_seconds: undefined
  });
  patchMetadata(notebook, key, 'nbwarden', {
    functions_hash: undefined,
    inputs_hash: undefined
  });
}

/** Clears a fingerprint that belongs to another source than the cell's. */
export function clearStaleFingerprint(notebook: Notebook, key: string): void {
  const cell = notebook.cell(key);
  if (cell && !fingerprintOf(cell)) {
    clearFingerprint(notebook, key);
  }
}
