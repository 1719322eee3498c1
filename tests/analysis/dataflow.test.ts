import { expect, test } from 'vitest';
import { analyzer, cellsOf, fixtures, needs } from './analyzer';

// A cell's `=> 1 3` lists all the cells that it needs, and `=> none` says that it needs none.
test.for(fixtures('dataflow'))('$title', async ({ sources, expected }) => {
  const cells = cellsOf(sources);
  const graph = await analyzer.graph(cells);
  const found = cells.map(({ key }, index) =>
    expected[index].length > 0 ? [needs(graph, key).join(' ') || 'none'] : []
  );
  expect(expected.flat()).not.toEqual([]);
  expect(found).toEqual(expected);
});
