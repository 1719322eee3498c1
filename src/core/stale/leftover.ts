// Finds a setting that only a restart can undo: one from a cell below, or from code that is gone.
import type { Comparison, Judged, Subject } from './comparison';

/** A setting that a cell feels, although a full run would not have made it by then. */
export interface Leftover {
  readonly name: string;
  /** Of the cell that feels it. */
  readonly index: number;
  /** Of the cell that made it; null if that code is in no cell. */
  readonly from: number | null;
}

/** Looks at each cell's last execution, which for a planned cell is yet to come. */
export function findLeftover(
  { cells }: Subject,
  { run, turns, latest }: Comparison,
  { audit, lineage }: Judged,
  planned: readonly number[],
  isInScope: (cell: number) => boolean
): Leftover | null {
  /** By setting, the lowest cell that has made it, with Infinity for code that is gone. */
  const setters = new Map<string, number>();
  const indexOf = (cell: number): number => cells.indexOf(run.cells[cell]);
  const feltBy = (cell: number): Leftover | null => {
    for (const [name, setter] of setters) {
      if (setter > cell && run.flows[cell].stateReads.has(name)) {
        const from = setter === Infinity ? null : indexOf(setter);
        return { name, index: indexOf(cell), from };
      }
    }
    return null;
  };

  const again = new Set(planned);
  let found: Leftover | null = null;
  turns.forEach(({ turn }, at) => {
    const cell = audit.cells[at];
    if (
      cell !== undefined &&
      latest[cell]?.turn === turn &&
      !again.has(cell) &&
      isInScope(cell)
    ) {
      found ??= feltBy(cell);
    }
    for (const setting of lineage.steps[at].settings) {
      const stands =
        cell !== undefined && run.flows[cell].stateWrites.includes(setting);
      setters.set(
        setting,
        Math.max(stands ? cell : Infinity, setters.get(setting) ?? 0)
      );
    }
  });
  planned.forEach(cell => (found ??= feltBy(cell)));
  return found;
}
