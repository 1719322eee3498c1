// Which cells a call asks about. Only their images are sent, since each costs an agent as much as pages of text.
import { findChapter } from '../../core/notebook/chapters';
import { findCell } from '../../core/notebook/naming';
import { numberedCells } from '../../core/notebook/injected';
import type { Cell } from '../../core/notebook/notebook';
import type { Choice } from '../../core/run/host';
import { plan } from '../../core/run/plan';

/** By index. A run of the whole notebook names none, and the cells that only lead up to a named one do not count. */
export function namedBy(choice: Choice, all: readonly Cell[]): Set<number> {
  const cells = numberedCells(all);
  switch (choice.kind) {
    case 'all':
    case 'resume':
      return new Set();
    case 'changed':
    case 'to-cell':
      return new Set(choice.cell ? [findCell(cells, choice.cell)] : []);
    case 'through-chapter': {
      const { start, end } = findChapter(cells, choice.chapter);
      return new Set([...cells.keys()].slice(start, end));
    }
    default: {
      const chosen = new Set(plan(cells, choice));
      return new Set(cells.flatMap((cell, at) => (chosen.has(cell) ? at : [])));
    }
  }
}
