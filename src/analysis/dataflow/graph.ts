import type { Graph } from '../../core/facts';
import { type Cell, isRunnable } from '../../core/notebook';
import type { Sources } from '../sources';

/** Assumes that each cell depends on the one above it. */
export async function buildGraph(
  cells: readonly Cell[],
  _sources: Sources
): Promise<Graph> {
  const keys = cells.filter(isRunnable).map(({ key }) => key);
  const above = new Map(keys.slice(1).map((key, index) => [key, keys[index]]));
  return {
    dependencies: key =>
      above.has(key) ? [{ key: above.get(key)!, name: null }] : []
  };
}
