import { linesOf } from './excerpts';

export interface ChangedLine {
  readonly kind: 'removed' | 'added';
  /** In its own version, from 1. */
  readonly line: number;
  readonly text: string;
}

/** Past this many pairs of lines, all between the first and last change is shown as changed. */
const MOST_PAIRS = 1_000_000;

export function changedLines(before: string, after: string): ChangedLine[] {
  const [old, now] = [before, after].map(linesOf);
  while (old.length && old.at(-1) === now.at(-1)) {
    old.pop();
    now.pop();
  }
  let start = 0;
  while (start < old.length && old[start] === now[start]) {
    start++;
  }
  const [a, b] = [old.slice(start), now.slice(start)];
  const width = b.length + 1;
  const compares = a.length * b.length <= MOST_PAIRS;
  // The length of the longest common subsequence of each pair of tails.
  const common = new Uint16Array(compares ? (a.length + 1) * width : 0);
  const at = (i: number, j: number): number => common[i * width + j] ?? 0;
  for (let i = a.length - 1; compares && i >= 0; i--) {
    for (let j = b.length - 1; j >= 0; j--) {
      common[i * width + j] =
        a[i] === b[j]
          ? at(i + 1, j + 1) + 1
          : Math.max(at(i + 1, j), at(i, j + 1));
    }
  }
  const changes: ChangedLine[] = [];
  for (let i = 0, j = 0; i < a.length || j < b.length;) {
    if (a[i] === b[j]) {
      i++;
      j++;
    } else if (
      j === b.length ||
      (i < a.length && at(i + 1, j) >= at(i, j + 1))
    ) {
      changes.push({ kind: 'removed', line: start + i + 1, text: a[i++] });
    } else {
      changes.push({ kind: 'added', line: start + j + 1, text: b[j++] });
    }
  }
  return changes;
}
