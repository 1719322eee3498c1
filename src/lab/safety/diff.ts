// The lines in which two versions of a source differ.
import { diffArrays } from 'diff';
import { linesOf } from './excerpts';

export interface ChangedLine {
  readonly kind: 'removed' | 'added';
  /** In its own version, from 1. */
  readonly line: number;
  readonly text: string;
}

/** Past this many changed lines, both versions are shown whole. */
const MOST_EDITS = 1000;

export function changedLines(before: string, after: string): ChangedLine[] {
  const [old, now] = [before, after].map(linesOf);
  const parts = diffArrays(old, now, { maxEditLength: MOST_EDITS }) ?? [
    { value: old, removed: true, added: false },
    { value: now, removed: false, added: true }
  ];
  const next = { removed: 1, added: 1 };
  return parts.flatMap(({ value, added, removed }) => {
    if (!added && !removed) {
      next.removed += value.length;
      next.added += value.length;
      return [];
    }
    const kind = added ? 'added' : 'removed';
    return value.map(text => ({ kind, line: next[kind]++, text }));
  });
}
