// The cells that give a run's parameters their values. They are in no file, and so have no number.
import { isRunnable, type Cell } from './notebook';

const KEY_START = 'injected-';

/** `index` is the one that its report has: that of the cell before it, or 0 on top. */
export const injectedKey = (index: number): string => KEY_START + index;

export const isInjectedKey = (key: string | null): boolean =>
  key?.startsWith(KEY_START) ?? false;

export interface InjectedCells {
  /** Each one's source, by the index of the cell that it follows; -1 on top. */
  readonly sources: ReadonlyMap<number, string>;
  /** The indexes of the cells that an earlier run injected, which do not run. */
  readonly replaces: readonly number[];
}

/** The cells that `@N` counts. */
export function numberedCells(cells: readonly Cell[]): Cell[] {
  return cells.filter(cell => !cell.injected);
}

/** The chosen cells, and each injected one if they go as far as its place. */
export function withInjected(cells: readonly Cell[], chosen: Cell[]): Cell[] {
  if (!cells.some(cell => cell.injected)) {
    return chosen;
  }
  const wanted = new Set(chosen);
  const last = cells.findLastIndex(cell => wanted.has(cell));
  const next = cells.findIndex(
    (cell, at) => at > last && isRunnable(cell) && !cell.injected
  );
  const isReached = (at: number): boolean =>
    last >= 0 && (next < 0 || at < next);
  return cells.filter(
    (cell, at) => wanted.has(cell) || (cell.injected && isReached(at))
  );
}
