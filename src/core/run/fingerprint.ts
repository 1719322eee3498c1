import { hashOfFunctions, type NotebookFacts } from '../facts/facts';
import { hashText } from '../util/hash';
import { asObject } from '../util/json';
import { patchMetadata, type Cell, type Notebook } from '../notebook/notebook';

export interface Fingerprint {
  /** The limit that the cell ran past, if that was recorded. */
  readonly seconds: number | null;
  readonly functionsHash: string | null;
}

/** The record that this very source timed out. */
export function fingerprintOf(cell: Cell): Fingerprint | null {
  const { timeout_hash: hash, timeout_seconds: seconds } = asObject(
    cell.metadata.nbskill
  );
  if (typeof hash !== 'string' || hash !== hashText(cell.source)) {
    return null;
  }
  const functionsHash = asObject(cell.metadata.nbwarden).functions_hash;
  return {
    seconds: typeof seconds === 'number' ? seconds : null,
    functionsHash: typeof functionsHash === 'string' ? functionsHash : null
  };
}

const reachedHash = (cell: Cell, facts: NotebookFacts): string =>
  hashOfFunctions(facts, facts.cell(cell.key).reaches);

/** Whether this limit is higher than the one that the cell ran past. */
export function isOutgrown(
  { seconds }: Fingerprint,
  limit: number | null
): boolean {
  return seconds !== null && (limit ?? Infinity) > seconds;
}

/** The cell's fingerprint, unless something has changed that could let it finish now. */
export function standingFingerprint(
  cell: Cell,
  limit: number | null,
  facts: NotebookFacts
): Fingerprint | null {
  const fingerprint = fingerprintOf(cell);
  if (!fingerprint) {
    return null;
  }
  const { functionsHash } = fingerprint;
  const functionsChanged =
    functionsHash !== null && functionsHash !== reachedHash(cell, facts);
  return isOutgrown(fingerprint, limit) || functionsChanged
    ? null
    : fingerprint;
}

/** `cell` and `facts` are as they were when the cell was sent. */
export function writeFingerprint(
  notebook: Notebook,
  cell: Cell,
  seconds: number,
  facts: NotebookFacts
): void {
  patchMetadata(notebook, cell.key, 'nbskill', {
    timeout_hash: hashText(cell.source),
    timeout_seconds: seconds
  });
  patchMetadata(notebook, cell.key, 'nbwarden', {
    functions_hash: reachedHash(cell, facts) || undefined
  });
}

export function clearFingerprint(notebook: Notebook, key: string): void {
  patchMetadata(notebook, key, 'nbskill', {
    timeout_hash: undefined,
    timeout_seconds: undefined
  });
  patchMetadata(notebook, key, 'nbwarden', { functions_hash: undefined });
}

/** Clears a fingerprint that belongs to another source than the cell's. */
export function clearStaleFingerprint(notebook: Notebook, key: string): void {
  const cell = notebook.cell(key);
  if (cell && !fingerprintOf(cell)) {
    clearFingerprint(notebook, key);
  }
}
