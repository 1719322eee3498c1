import fc from 'fast-check';
import { expect, test } from 'vitest';
import { analyzer, cellsOf, needs } from './analyzer';
import { notebooks } from './notebooks';
import { outputsOf } from './python';

const SEED = Number(process.env.NBWARDEN_SEED ?? 1);
const RUNS = Number(process.env.NBWARDEN_RUNS ?? 150);

test(
  'the needed cells give each cell the output of a full run',
  // The work is bounded by processor time, in run_cells.py, and not by the clock.
  { timeout: 0 },
  async () => {
    let ran = 0;
    let above = 0;
    await fc.assert(
      fc.asyncProperty(notebooks, async drawn => {
        // Most random cells raise at once and so change nothing. Keep a few of those.
        const [trial] = await outputsOf([drawn]);
        const sources = drawn.filter(
          (_, index) => !trial[index].includes('raised') || index % 6 === 0
        );
        const cells = cellsOf(sources);
        const graph = await analyzer.graph(cells);
        const runs = cells.map(({ key, source }) => [
          ...needs(graph, key).map(needed => sources[Number(needed) - 1]),
          source
        ]);
        const [full, ...partial] = await outputsOf([sources, ...runs]);
        partial.forEach((outputs, index) => {
          const context = `${sources.slice(0, index + 1).join('\n---\n')}\nneeds ${needs(graph, cells[index].key)}`;
          expect(outputs.at(-1), context).toBe(full[index]);
          ran += outputs.length - 1;
          above += index;
        });
      }),
      { seed: SEED, numRuns: RUNS }
    );
    // Depending on everything would pass too.
    expect(ran / above).toBeLessThan(0.5);
  }
);
