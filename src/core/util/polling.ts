/** Polling takes no more than one part in this many of the time. */
const RATIO = 20;
const LONGEST_MS = 10_000;

/** How long to rest after a poll that took `spentMs`, as of a kernel with very many files. */
export function restAfter(spentMs: number, leastMs: number): number {
  return Math.min(Math.max(leastMs, spentMs * RATIO), LONGEST_MS);
}
