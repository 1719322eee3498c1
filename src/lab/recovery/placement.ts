// Finds the cell that another page sent.
import type { Cell } from '../../core/notebook/notebook';
import { hashText } from '../../core/util/hash';

export interface Sought {
  /** As the other page knew it. */
  readonly id: string;
  /** Null if it was not in the saved file. */
  readonly index: number | null;
  readonly hash: string;
}

export const liveId = (cell: Cell): string => cell.id ?? cell.key;

function groupBy(
  cells: readonly Cell[],
  nameOf: (cell: Cell) => string
): Map<string, Cell[]> {
  const groups = new Map<string, Cell[]>();
  for (const cell of cells.filter(({ type }) => type === 'code')) {
    const name = nameOf(cell);
    groups
      .set(name, groups.get(name) ?? [])
      .get(name)!
      .push(cell);
  }
  return groups;
}

export class Placement {
  private readonly _ids: Set<string>;
  private readonly _byId: Map<string, Cell[]>;
  private _byHash?: Map<string, Cell[]>;

  constructor(private readonly _cells: readonly Cell[]) {
    this._ids = new Set(_cells.map(liveId));
    this._byId = groupBy(_cells, liveId);
  }

  /** If none of a page's ids is here, the file is one that gets new ids at each opening. */
  sharesIds(ids: readonly (string | null)[]): boolean {
    return ids.some(id => id !== null && this._ids.has(id));
  }

  /** The cell that is found by its id may have another source by now. */
  find({ id, index, hash }: Sought, hasSameIds: boolean): Cell | undefined {
    const isSame = (cell?: Cell): boolean =>
      cell?.type === 'code' && hashText(cell.source) === hash;
    const namesakes = this._byId.get(id);
    if (namesakes) {
      const twins = namesakes.filter(isSame);
      return (
        twins.find(cell => cell === this._cells[index ?? -1]) ??
        twins[0] ??
        namesakes[0]
      );
    }
    if (hasSameIds || index === null) {
      return undefined;
    }
    if (isSame(this._cells[index])) {
      return this._cells[index];
    }
    this._byHash ??= groupBy(this._cells, cell => hashText(cell.source));
    const twins = this._byHash.get(hash);
    return twins?.length === 1 ? twins[0] : undefined;
  }
}
