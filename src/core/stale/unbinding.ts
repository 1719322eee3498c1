// Keeps a value from an earlier run from passing for that of a branch or a loop which does not run.
import type { Origin } from '../facts/lineage';
import type { Judged } from './comparison';
import type { FullRun } from './fullRun';
import type { KernelRecord } from './record';

export interface Unbinding {
  /** By cell, the variables to remove just before it, since it may not bind them. */
  readonly unbind: ReadonlyMap<string, readonly string[]>;
  /** Those among them that would have a value from a cell above, so that it matters if they stay removed. */
  readonly mustBind: ReadonlyMap<string, readonly string[]>;
}

export function findUnbinding(
  run: FullRun,
  planned: readonly number[],
  { audit, lineage }: Judged,
  record: KernelRecord
): Unbinding {
  const unbind = new Map<string, string[]>();
  const mustBind = new Map<string, string[]>();
  const origins = new Map<string, Origin>();
  const origin = (name: string): Origin =>
    origins.get(name) ?? origins.set(name, lineage.origin(name)).get(name)!;
  const isPlanned = new Set(planned);
  /** By variable that a cell above binds, whether the kernel will have that cell's value. */
  const isRight = new Map<string, boolean>();
  const rebound = new Set<string>();
  run.flows.forEach(({ binds, assumed, inputs }, cell) => {
    const { key } = run.cells[cell];
    const add = (names: Map<string, string[]>, name: string) =>
      names.set(key, [...(names.get(key) ?? []), name]);
    binds.forEach((isSure, name) => {
      const { binding, binders } = origin(name);
      if (!isPlanned.has(cell)) {
        const isLast = audit.cells[binders.at(-1) ?? -1] === cell;
        const isKept = isLast && !record.unbound.get(key)?.includes(name);
        isRight.set(name, isKept && !rebound.has(name));
        return;
      }
      if (!isRight.has(name)) {
        if (!isSure && binding !== 'none') {
          add(unbind, name);
        }
      } else if (
        !isRight.get(name) &&
        assumed.includes(name) &&
        !inputs.has(name)
      ) {
        add(unbind, name);
        add(mustBind, name);
      }
      isRight.set(name, true);
      rebound.add(name);
    });
  });
  return { unbind, mustBind };
}

/** For each variable that a loop left unbound, the cells that give it its value, down to that loop's. */
export function rebinders(
  run: FullRun,
  record: KernelRecord
): { name: string; cells: number[] }[] {
  return [...record.unbound].flatMap(([key, names]) => {
    const last = run.positions.get(key) ?? -1;
    return names
      .filter(name => run.flows[last]?.assumed.includes(name))
      .map(name => ({
        name,
        cells: [...Array(last + 1).keys()].filter(cell =>
          run.flows[cell].binds.has(name)
        )
      }));
  });
}
