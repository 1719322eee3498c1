export const ROUNDS = Number(process.env.NBWARDEN_BENCH_ROUNDS ?? 5);

export function median(samples: readonly number[]): number {
  const sorted = samples.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return (sorted[Math.floor(middle)] + sorted[Math.ceil(middle)]) / 2;
}

/** The median, with the range beside it. */
export function milliseconds(samples: readonly number[]): string {
  const [low, high] = [Math.min(...samples), Math.max(...samples)].map(
    Math.round
  );
  return `${median(samples).toFixed(1)} ms (${low} to ${high})`;
}

export function printRatio(
  name: string,
  ours: readonly number[],
  peer: readonly number[]
): void {
  const ratio = (median(ours) / median(peer)).toFixed(2);
  console.log(
    `${name}: ${ratio}x, ${milliseconds(ours)} against ${milliseconds(peer)}`
  );
}

/** Takes turns, and each round begins with the next entrant. The first round only warms up, unless it `countsFirst`. */
export async function rounds<Name extends string, T>(
  entrants: Record<Name, () => Promise<T>>,
  count = ROUNDS,
  countsFirst = false
): Promise<Record<Name, T[]>> {
  const names = Object.keys(entrants) as Name[];
  const samples = names.map((): T[] => []);
  for (let round = countsFirst ? 1 : 0; round <= count; round++) {
    for (const turn of names.keys()) {
      const at = (round + turn) % names.length;
      samples[at].push(await entrants[names[at]]());
    }
  }
  return Object.fromEntries(
    names.map((name, at) => [name, samples[at].slice(-count)])
  ) as Record<Name, T[]>;
}
