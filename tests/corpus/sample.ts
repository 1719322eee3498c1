import fc from 'fast-check';

export const CORPUS = process.env.NBWARDEN_CORPUS!;
export const FULL = process.env.NBWARDEN_CORPUS_FULL === '1';
export const SEED = Number(process.env.NBWARDEN_SEED ?? 1);

export function sample<T>(items: T[], count: number): T[] {
  const length = Math.min(count, items.length);
  const subsets = fc.shuffledSubarray(items, {
    minLength: length,
    maxLength: length
  });
  return FULL
    ? items
    : fc.sample(fc.noBias(subsets), { seed: SEED, numRuns: 1 })[0];
}
