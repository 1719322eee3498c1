// Finds the cells whose output is not that of a restart and a full run, and why.
import { type Origin, UNNAMED } from '../facts/lineage';
import type { Audit, Mismatch } from './audit';
import type { InputChange } from './changedInputs';
import { Comparison, type NotebookWithLog } from './comparison';
import { positionsBehind } from './fullRun';
import { isSameSource, type LoggedExecution } from './executionLog';

export type StaleCause =
  | { readonly kind: 'edited' | 'never-ran' | 'unfinished' | 'order' }
  | {
      readonly kind: 'changed';
      /** The variable or state, if analysis can name it. */
      readonly name: string | null;
      /** Of the cell that changed it; null if that code is in no cell. */
      readonly index: number | null;
    }
  /** The cell changes the variable in place, and has done so more than once. */
  | { readonly kind: 'repeated'; readonly name: string }
  | InputChange
  | { readonly kind: 'undefined'; readonly name: string }
  /** A branch or a loop in that cell may not have bound the variable. */
  | {
      readonly kind: 'old-value';
      readonly name: string;
      readonly index: number;
    };

export interface StaleCell {
  readonly key: string;
  readonly index: number;
  readonly reason: 'edited' | 'file' | 'upstream' | 'not-run';
  /** Worked out on request, since few of a large notebook's causes are ever read. */
  cause(): StaleCause;
}

/** In notebook order. A notebook of which the kernel has run no cell has none. */
export async function staleCells(
  subject: NotebookWithLog
): Promise<StaleCell[]> {
  if (!subject.cells.some(({ key }) => subject.executionLog.latest(key))) {
    return [];
  }
  const comparison = await Comparison.of(subject);
  return [...staleIn(subject, comparison, comparison.now().audit).values()];
}

/** By position in the full run. */
export function staleIn(
  { cells }: NotebookWithLog,
  comparison: Comparison,
  audit: Audit
): Map<number, StaleCell> {
  const { run, latest } = comparison;
  const indexes = new Map(cells.map(({ key }, index) => [key, index]));

  const explain = (
    cell: number,
    mismatches: readonly Mismatch[]
  ): StaleCause => {
    const mismatch =
      mismatches.find(({ kind }) => kind === 'undefined') ??
      mismatches.find(one => 'expected' in one && one.name) ??
      mismatches[0];
    if (mismatch.kind === 'order') {
      return mismatch;
    }
    if (mismatch.kind === 'undefined') {
      return { kind: 'undefined', name: mismatch.name };
    }
    if (mismatch.kind === 'old-value') {
      const { kind, name, cell } = mismatch;
      return { kind, name, index: indexes.get(run.cells[cell].key)! };
    }
    const key = culprit(mismatch, comparison, audit);
    const name = mismatch.name === UNNAMED ? null : mismatch.name;
    if (
      name &&
      mismatch.kind === 'variable' &&
      hasRepeated(cell, mismatch.actual, audit)
    ) {
      return { kind: 'repeated', name };
    }
    return { kind: 'changed', name, index: indexes.get(key ?? '') ?? null };
  };

  const stale = new Map<number, StaleCell>();
  run.cells.forEach(({ key, source }, position) => {
    const mark = (reason: StaleCell['reason'], cause: () => StaleCause) =>
      stale.set(position, { key, index: indexes.get(key)!, reason, cause });
    const mismatches = audit.mismatches[position] ?? [];
    const kind = ownCause(source, latest[position], audit.mismatches[position]);
    const change = comparison.changedInput(position);
    if (change && kind !== 'edited') {
      mark('file', () => change);
    } else if (kind) {
      mark(kind === 'edited' ? kind : 'not-run', () => ({ kind }));
    } else if (mismatches.length) {
      mark('upstream', () => explain(position, mismatches));
    }
  });
  return stale;
}

/** Whether the input is as an earlier execution of this very cell left it. */
function hasRepeated(cell: number, actual: Origin, audit: Audit): boolean {
  return positionsBehind(actual).some(
    serial => audit.cells[serial] === cell && audit.isSame(serial)
  );
}

/** Why a cell is out of date whatever its inputs are, if it is. */
function ownCause(
  source: string,
  last: LoggedExecution | undefined,
  mismatches: Audit['mismatches'][number]
): 'never-ran' | 'edited' | 'unfinished' | null {
  if (!last) {
    return 'never-ran';
  }
  if (!isSameSource(last.source, source)) {
    return 'edited';
  }
  return last.ending === 'stopped'
    ? 'unfinished'
    : mismatches
      ? null
      : 'never-ran';
}

/** The key of the cell that should have given the input and did not, or else of one that had no business with it. */
function culprit(
  mismatch: Exclude<Mismatch, { kind: 'order' | 'old-value' }>,
  { run, executions }: Comparison,
  audit: Audit
): string | null {
  if (mismatch.kind === 'state') {
    const { state, expected, actual, writer } = mismatch;
    return actual >= 0 && actual < expected
      ? run.cells[run.writers.get(state)![actual]].key
      : executions[writer!].key;
  }
  const expected = positionsBehind(mismatch.expected);
  const actual = positionsBehind(mismatch.actual);
  const given = actual
    .filter(serial => audit.isCurrent(serial))
    .map(serial => audit.cells[serial]);
  const missing = expected.filter(cell => !given.includes(cell));
  const stray = actual.findLast(
    serial =>
      !audit.isCurrent(serial) || !expected.includes(audit.cells[serial]!)
  );
  return missing.length || stray === undefined
    ? run.cells[missing[0] ?? expected[0]].key
    : executions[stray].key;
}
