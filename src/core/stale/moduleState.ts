// Finds the modules whose own variables a plan cannot put right, so that they must be imported afresh.
import { MODULE_STATE } from '../facts/lineage';
import type { Comparison, Judged } from './comparison';

/** Running `import` again leaves a counter or a cache in the module as it is. */
export function spoiltModules(
  { run, turns, state }: Comparison,
  { audit, lineage }: Judged,
  planned: readonly number[]
): string[] {
  return state.disk.flatMap(number => {
    const { name } = state.versions[number];
    const key = MODULE_STATE + name;
    const firstUser = planned.find(
      cell =>
        run.flows[cell].stateReads.has(key) ||
        run.flows[cell].stateWrites.includes(key)
    );
    if (firstUser === undefined) {
      return [];
    }
    const loadedAt = turns.findLastIndex(({ observed }) =>
      observed?.loaded.includes(name)
    );
    const writers = new Set<number | undefined>();
    const isSpoilt = turns.some((_, at) => {
      if (at <= loadedAt || !lineage.steps[at].stateWrites.includes(key)) {
        return false;
      }
      const cell = audit.cells[at];
      const isRepeat = writers.has(cell);
      writers.add(cell);
      return isRepeat || !audit.isCurrent(at) || cell! >= firstUser;
    });
    return isSpoilt ? [name] : [];
  });
}
