// Finds the modules that a plan must import afresh, although their files are the same.
import {
  FILE_STATES,
  MODULE_STATE,
  SETTINGS,
  type Flow
} from '../facts/lineage';
import type { Comparison, Judged } from './comparison';

function lastLoad(executions: Comparison['executions'], name: string): number {
  return executions.findLastIndex(({ observed }) =>
    observed?.loaded.includes(name)
  );
}

/** Running `import` again leaves a counter or a cache in the module as it is. */
export function spoiltModules(
  { run, executions, state }: Comparison,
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
    const loadedAt = lastLoad(executions, name);
    const writers = new Set<number | undefined>();
    const isSpoilt = executions.some((_, at) => {
      if (at <= loadedAt || !lineage.flows[at].stateWrites.includes(key)) {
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

function isOfFiles(state: string): boolean {
  return Object.values(FILE_STATES).some(start => state.startsWith(start));
}

/**
 * A second `import` neither sets the seed that the first one set, nor reads the
 * files and settings that it read. `flows` are those of the planned cells.
 */
export function unrepeatedImports(
  { run, executions, state }: Comparison,
  { audit, lineage }: Judged,
  planned: readonly number[],
  flows: readonly Flow[]
): string[] {
  return state.disk.flatMap(number => {
    const { name } = state.versions[number];
    const cell = run.flows.findIndex(({ modules }) => modules.has(name));
    const at = planned.indexOf(cell);
    if (at < 0) {
      return [];
    }
    const { stateReads, stateWrites } = run.flows[cell];
    const loadedAt = lastLoad(executions, name);
    const aboveSince = lineage.flows.filter(
      (_, position) =>
        position > loadedAt && (audit.cells[position] ?? cell) <= cell
    );
    const hasNewInput = [...aboveSince, ...flows.slice(0, at + 1)].some(flow =>
      flow.stateWrites.some(
        key => stateReads.has(key) && !key.startsWith(MODULE_STATE)
      )
    );
    const isMissed = (key: string): boolean =>
      mustBeRepeated(key) &&
      !flows[at].stateWrites.includes(key) &&
      !(isOfFiles(key) && state.intact?.includes(name)) &&
      run.flows.some(flow => flow.stateReads.has(key));
    return hasNewInput || stateWrites.some(isMissed) ? [name] : [];
  });
}
