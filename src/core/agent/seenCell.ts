// Finds a cell again that an agent has read, and what its edit changes.
import type { Cell } from '../notebook/notebook';
import type { SeenCell } from './requests';

/** -1 if it is gone, or cannot be told from another. Without an id, only its source shows which it is. */
export function findSeen(
  cells: readonly Pick<Cell, 'id' | 'source'>[],
  { index, id, source }: SeenCell
): number {
  const isIt = (cell?: (typeof cells)[number]): boolean =>
    id === null ? cell?.source === source : cell?.id === id;
  if (isIt(cells[index])) {
    return index;
  }
  const matches = cells.flatMap((cell, at) => (isIt(cell) ? at : []));
  return matches.length === 1 ? matches[0] : -1;
}

export interface Splice {
  readonly start: number;
  readonly end: number;
  readonly text: string;
}

/** The shortest stretch to replace, so that a cursor elsewhere in the cell stays put. It splits no character. */
export function spliceBetween(before: string, after: string): Splice {
  const [old, next] = [[...before], [...after]];
  const shorter = Math.min(old.length, next.length);
  let head = 0;
  while (head < shorter && old[head] === next[head]) {
    head++;
  }
  let tail = 0;
  while (head + tail < shorter && old.at(-1 - tail) === next.at(-1 - tail)) {
    tail++;
  }
  return {
    start: old.slice(0, head).join('').length,
    end: old.slice(0, old.length - tail).join('').length,
    text: next.slice(head, next.length - tail).join('')
  };
}
