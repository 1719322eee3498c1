// Runs notebooks with the real libraries: the cells that a cell needs must give it the output of a full run.
import { expect, test } from 'vitest';
import { analyzer, cellsOf, fixtures, needs } from './analyzer';
import { outputsOf } from './isolated';

async function needsOfEach(sources: string[]): Promise<number[][]> {
  const cells = cellsOf(sources);
  const graph = await analyzer.graph(cells);
  return cells.map(({ key }) => needs(graph, key).map(Number));
}

const cases = fixtures('executed');

test.for(cases)('$title', { timeout: 0 }, async ({ sources }) => {
  const full = await outputsOf(sources);
  expect(full.join()).not.toContain('raised');
  for (const [index, needed] of (await needsOfEach(sources)).entries()) {
    if (needed.length < index) {
      const run = [...needed.map(key => sources[key - 1]), sources[index]];
      const context = `cell ${index + 1} after ${needed}`;
      expect((await outputsOf(run)).at(-1), context).toBe(full[index]);
    }
  }
});

test('a cell of a report needs its data and its own model, and no other plot or model', async () => {
  const { sources } = cases.find(({ title }) => title.startsWith('report'))!;
  const needed = await needsOfEach(sources);
  const data = [1, 2, 3, 7];
  expect(needed[18 - 1]).toEqual(data);
  expect(needed[28 - 1]).toEqual([...data, 19, 20, 22]);
  expect(needed[29 - 1]).toEqual([...data, 19, 20, 21]);
  const above = (sources.length * (sources.length - 1)) / 2;
  expect(needed.flat().length / above).toBeLessThan(0.35);
});
