// Which cells Resume runs, when the notebook has changed since the run began.
import { findChapter } from '../notebook/chapters';
import { numberedCells } from '../notebook/injected';
import { isRunnable, type Cell } from '../notebook/notebook';
import type { Choice } from './host';
import type { RunState, RunScope } from './runState';

function endOf(
  cells: readonly Cell[],
  choice: Choice,
  runState: RunState
): RunScope['endsBefore'] {
  switch (choice.kind) {
    case 'all':
      return null;
    case 'changed':
      return choice.cell === undefined ? null : undefined;
    case 'chapter':
    case 'through-chapter':
      return cells[findChapter(cells, choice.chapter).end]?.key ?? null;
    case 'resume':
      return runState.scope?.endsBefore;
    default:
      return undefined;
  }
}

const keysOf = (cells: readonly Cell[]): Set<string> =>
  new Set(cells.filter(isRunnable).map(({ key }) => key));

export function scopeOf(
  cells: readonly Cell[],
  choice: Choice,
  runState: RunState
): RunScope {
  const endsBefore = endOf(numberedCells(cells), choice, runState);
  return { known: keysOf(cells), endsBefore };
}

/** In notebook order: the cells that the run left, and those added among them since. Throws `InputError`. */
export function cellsToResume(
  cells: readonly Cell[],
  runState: RunState
): Cell[] {
  const left = new Set(runState.leftToResume());
  const isLeft = (cell: Cell): boolean => left.has(cell.key);
  const { scope } = runState;
  const first = cells.findIndex(isLeft);
  if (!scope || first < 0) {
    return cells.filter(isLeft);
  }
  const { known, endsBefore } = scope;
  const above = cells
    .slice(0, first)
    .findLastIndex(({ key }) => known.has(key));
  const end = Math.max(
    cells.findLastIndex(isLeft),
    endsBefore === null
      ? cells.length
      : cells.findIndex(({ key }) => key === endsBefore)
  );
  // One just above the first, such as a missing import, may have been run by hand.
  const isAdded = (cell: Cell, at: number): boolean =>
    !known.has(cell.key) &&
    at > above &&
    at < end &&
    (at > first || !runState.result(cell));
  return cells.filter((cell, at) => isLeft(cell) || isAdded(cell, at));
}
