// Finds the modules that a plan must import afresh, although their files are the same.
import { MODULE_STATE, SETTINGS, type StepFlow } from '../facts/lineage';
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

/** A setting stays in force, but a seed or a file is used up. */
function mustBeRepeated(state: string): boolean {
  const settings: readonly string[] = Object.values(SETTINGS);
  return !settings.includes(state) && !state.startsWith(MODULE_STATE);
}

/** A second `import` does not set the seed that the first one set. `flows` are those of the planned cells. */
export function unrepeatedImports(
  { run, state }: Comparison,
  planned: readonly number[],
  flows: readonly StepFlow[]
): string[] {
  const loaded = state.disk.map(number => state.versions[number].name);
  return planned.flatMap((cell, at) =>
    run.flows[cell].stateWrites.some(
      key => mustBeRepeated(key) && !flows[at].stateWrites.includes(key)
    )
      ? loaded.filter(
          name =>
            run.flows.findIndex(({ modules }) => modules.has(name)) === cell
        )
      : []
  );
}
