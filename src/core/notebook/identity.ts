// Tells which cell is which, from one version or opening of a notebook to another.
import { hashText } from '../util/hash';
import { asObject } from '../util/json';
import type { Cell } from './notebook';

/** By these, a cell is found again. */
export interface CellPlace {
  readonly key: string;
  readonly id?: string | null;
  /** Without it, the cell is found by its id alone. */
  readonly index: number | null;
  /** Of its source. The first `SHORT_HASH` characters are enough. */
  readonly hash: string;
  /** If several cells had this source: which of them it was, and of how many. */
  readonly twin?: readonly [number, number];
}

type Findable = Pick<Cell, 'key' | 'id' | 'source'>;

export const SHORT_HASH = 12;

/** An open notebook gives an id even to a cell that has none in the file. */
export const liveId = ({ id, key }: Pick<CellPlace, 'id' | 'key'>): string =>
  id ?? key;

/** Reads a place that a browser has kept. */
export function storedPlace(stored: unknown): CellPlace {
  const { key, index, hash, twin } = asObject(stored);
  return {
    key: String(key),
    index: Number(index),
    hash: String(hash),
    ...(Array.isArray(twin) && { twin: [Number(twin[0]), Number(twin[1])] })
  };
}

const short = (hash: string): string => hash.slice(0, SHORT_HASH);

function groupBy<T>(
  items: readonly T[],
  namesOf: (item: T, at: number) => readonly (string | null)[]
): Map<string | null, number[]> {
  const groups = new Map<string | null, number[]>();
  items.forEach((item, at) => {
    for (const name of new Set(namesOf(item, at))) {
      const group = groups.get(name) ?? [];
      groups.set(name, group);
      group.push(at);
    }
  });
  return groups;
}

/** One version of a notebook's cells. */
export class CellFinder<T extends Findable = Cell> {
  private readonly _byName: Map<string | null, number[]>;
  private readonly _hashes: string[] = [];
  private _byHash?: Map<string | null, number[]>;
  private _twins?: Map<number, [number, number]>;

  constructor(private readonly _cells: readonly T[]) {
    this._byName = groupBy(_cells, ({ key, id }) => [key, id]);
    this._byName.delete(null);
    this._byName.delete('');
  }

  placeAt(index: number): CellPlace & { index: number } {
    const { key, id } = this._cells[index];
    this._twins ??= new Map(
      [...groupBy(this._cells, ({ source }) => [source]).values()]
        .filter(twins => twins.length > 1)
        .flatMap(twins => twins.map((at, rank) => [at, [rank, twins.length]]))
    );
    const twin = this._twins.get(index);
    return { key, id, index, hash: this._hash(index), ...(twin && { twin }) };
  }

  /** If none of another page's ids is here, the file is one that gets new ids at each opening. */
  hasId(id: string | null): boolean {
    return this._byName.has(id);
  }

  /**
   * The cell that each earlier one has become, and no cell twice. Its id decides,
   * whatever its source is by now; then its source. Twins keep their order, or
   * their index if there are now more or fewer. With `isWhole`, `places` is all
   * of the earlier version, and an edited cell is known by the one above it.
   */
  find(places: readonly CellPlace[], isWhole = false): (T | undefined)[] {
    const found: (number | undefined)[] = [];
    const taken = new Set<number>();
    const pair = (
      candidates: (place: CellPlace, at: number) => readonly (number | null)[]
    ): void =>
      places.forEach((place, at) => {
        found[at] ??= candidates(place, at).find(
          (each): each is number =>
            each !== null && each in this._cells && !taken.has(each)
        );
        taken.add(found[at] ?? -1);
      });
    const isSame = ({ hash }: CellPlace, at: number | null): boolean =>
      at !== null && at in this._cells && short(this._hash(at)) === short(hash);
    const named = (place: CellPlace): number[] =>
      this._byName.get(liveId(place)) ?? [];

    // A file may give several cells one id.
    pair(place => {
      const all = named(place);
      const same = all.length > 1 ? all.filter(at => isSame(place, at)) : [];
      return [...same.filter(at => at === place.index), ...same];
    });
    pair(named);
    pair(({ index, hash, twin: [rank, count] = [0, 1] }) => {
      const twins = index === null ? [] : this._withHash(hash);
      return twins.length === count ? [twins[rank]] : [];
    });
    pair(place => (isSame(place, place.index) ? [place.index] : []));
    if (isWhole) {
      pair((place, at) => {
        const next = at ? (found[at - 1] ?? NaN) + 1 : 0;
        const isOther = place.id && this._cells[next]?.id;
        return isOther && !isSame(place, next) ? [] : [next];
      });
    }
    return found.map(at => this._cells[at ?? -1]);
  }

  /** By their earlier keys. */
  keysNow(places: readonly CellPlace[]): Map<string, string> {
    return new Map(
      this.find(places).flatMap((cell, at) =>
        cell ? [[places[at].key, cell.key]] : []
      )
    );
  }

  private _hash(at: number): string {
    return (this._hashes[at] ??= hashText(this._cells[at].source));
  }

  private _withHash(hash: string): number[] {
    this._byHash ??= groupBy(this._cells, (_, at) => [short(this._hash(at))]);
    return this._byHash.get(short(hash)) ?? [];
  }
}
