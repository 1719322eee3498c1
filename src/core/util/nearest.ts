// Finds what a mistyped name may have meant.
import { diffChars } from 'diff';

/** The candidate that shares the most with it; undefined if none shares even two thirds. */
export function nearest(
  name: string,
  candidates: readonly string[]
): string | undefined {
  const likeness = (candidate: string): number =>
    diffChars(name, candidate, { ignoreCase: true })
      .filter(part => !part.added && !part.removed)
      .reduce((shared, part) => shared + 2 * part.count, 0) /
    (name.length + candidate.length);
  const [best] = candidates
    .map(candidate => ({ candidate, score: likeness(candidate) }))
    .sort((a, b) => b.score - a.score);
  return best?.score >= 2 / 3 ? best.candidate : undefined;
}
