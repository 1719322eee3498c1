// The cell that gives a run's parameters their values. It is in no file, and so has no number.
import { isRunnable, type Cell } from './notebook';

export const INJECTED_KEY = 'injected';

export interface InjectedCell {
  readonly source: string;
  /** The index of the cell that it follows; -1 on top. */
  readonly after: number;
  /** The index of the cell that an earlier run injected, which does not run; -1 if there is none. */
  readonly replaces: number;
}

/** The cells that `@N` counts. */
export function numberedCells(cells: readonly Cell[]): Cell[] {
  return cells.filter(cell => !cell.injected);
}

/** The chosen cells, and the injected one if they go as far as its place. */
export function withInjected(cells: readonly Cell[], chosen: Cell[]): Cell[] {
  const at = cells.findIndex(cell => cell.injected);
  if (at < 0) {
    return chosen;
  }
  const wanted = new Set(chosen);
  const codeAbove = cells.slice(0, at).findLastIndex(isRunnable);
  return cells.slice(Math.max(0, codeAbove)).some(cell => wanted.has(cell))
    ? cells.filter(cell => cell.injected || wanted.has(cell))
    : chosen;
}
