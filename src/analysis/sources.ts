import type { Cell } from '../core/notebook/notebook';
import type { Reading } from './syntax/reader';

/** How much is kept beyond the notebook last asked about, in characters of source. */
const CAPACITY = 2_000_000;
/** What an entry costs however short its source. */
const OVERHEAD = 100;

/** Remembers the readings of the sources that were used last. */
export class Sources {
  private readonly entries = new Map<
    string,
    { reading: Reading; turn: number }
  >();
  private weight = 0;
  private turn = 0;

  constructor(
    private readonly read: (source: string) => Reading,
    private readonly capacity = CAPACITY
  ) {}

  get(source: string): Reading {
    let known = this.entries.get(source);
    if (!known) {
      known = { reading: this.read(source), turn: this.turn };
      this.entries.set(source, known);
      this.weight += source.length + OVERHEAD;
    }
    known.turn = this.turn;
    return known.reading;
  }

  /** Makes room, but never at the cost of these cells, however many they are. */
  retain(cells: readonly Cell[]): void {
    this.turn++;
    let own = 0;
    for (const { source } of cells) {
      const known = this.entries.get(source);
      if (known && known.turn !== this.turn) {
        known.turn = this.turn;
        own += source.length + OVERHEAD;
      }
    }
    if (this.weight - own <= this.capacity) {
      return;
    }
    const oldestFirst = [...this.entries].sort((a, b) => a[1].turn - b[1].turn);
    for (const [source] of oldestFirst) {
      if (this.weight - own <= this.capacity / 2) {
        break;
      }
      this.entries.delete(source);
      this.weight -= source.length + OVERHEAD;
    }
  }
}
