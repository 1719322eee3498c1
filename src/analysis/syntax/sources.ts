/** A cache of parsed cells, by their source. */
import { LRUCache } from 'lru-cache';
import type { Cell } from '../../core/notebook/notebook';
import { entry } from '../util/collections';
import type { Reading } from './reader';

/** How much is kept beyond the notebook last asked about, in characters of source. */
const CAPACITY = 2_000_000;
/** What an entry costs however short its source. */
const OVERHEAD = 100;

export class Sources {
  /** Those of the notebook in hand, however many they are. */
  private current = new Map<string, Reading>();
  private readonly others: LRUCache<string, Reading>;

  constructor(
    private readonly read: (source: string) => Reading,
    capacity = CAPACITY
  ) {
    this.others = new LRUCache({
      maxSize: capacity,
      sizeCalculation: (_, source) => source.length + OVERHEAD
    });
  }

  get(source: string): Reading {
    return entry(
      this.current,
      source,
      () => this.others.get(source) ?? this.read(source)
    );
  }

  /** For a source that need not be in the notebook in hand. */
  peek(source: string): Reading {
    let reading = this.current.get(source) ?? this.others.get(source);
    if (!reading) {
      this.others.set(source, (reading = this.read(source)));
    }
    return reading;
  }

  /** Makes these cells the notebook in hand. */
  retain(cells: readonly Cell[]): void {
    const previous = this.current;
    this.current = new Map();
    for (const { source } of cells) {
      const reading = previous.get(source) ?? this.others.get(source);
      if (reading) {
        this.current.set(source, reading);
      }
    }
    for (const [source, reading] of previous) {
      if (!this.current.has(source)) {
        this.others.set(source, reading);
      }
    }
  }
}
