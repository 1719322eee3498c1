// Decides what may be loaded in a notebook's kernel before it starts.
import type { Preloading } from '../../core/facts/facts';
import { skipMark } from '../../core/notebook/marks';
import type { Cell } from '../../core/notebook/notebook';
import type { RunOptions } from '../../core/run/host';
import { memoryLimitOf } from '../../core/run/memoryLimits';
import { plan } from '../../core/run/plan';
import { loadAnalyzer } from './analyzer';

/** For a Python notebook. Null if its kernel must start plain. */
export async function preloadingFor(
  cells: readonly Cell[],
  options: RunOptions,
  isKept: boolean
): Promise<Preloading | null> {
  // What is loaded early would count against the limit of an earlier cell, and not against that of its own.
  if (cells.some(it => typeof memoryLimitOf(it, options).size === 'number')) {
    return null;
  }
  const running = plan(cells, options.choice).filter(
    cell => !skipMark(cell, options.skipTags)
  );
  const found = (await loadAnalyzer()).preloading?.(cells, running);
  // Nobody knows what a kept kernel will be asked to run.
  return found
    ? { ...found, allowsOthers: found.allowsOthers && !isKept }
    : null;
}
