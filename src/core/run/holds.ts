import type { Dependency, Graph } from '../facts/facts';
import type { RunMemory, Setback } from './memory';
import type { Cell } from '../notebook/notebook';

export interface Hold {
  /** The cell that did not finish. */
  readonly key: string;
  readonly setback: Setback;
  /** What that cell should have made, if analysis knows. */
  readonly name: string | null;
}

/** A saved error holds the fewest cells, a held cell is not the first cause, and a named variable explains more. */
function weight({ setback, name }: Hold): number {
  const gravity = setback === 'saved-error' ? 0 : setback === 'held' ? 2 : 4;
  return gravity + (name === null ? 0 : 1);
}

/** For each cell, the gravest setback among the cells that it depends on, at any distance. */
export class Holds {
  private readonly _version: number;
  /** `since` is the moment of the latest setback behind the cell. */
  private readonly _byCell = new Map<string, Hold & { since: number }>();
  /** Cells that would lift a hold by finishing, each with its moment so far. */
  private readonly _awaited = new Map<string, number>();

  constructor(
    cells: readonly Cell[],
    graph: Graph,
    private readonly _memory: RunMemory
  ) {
    this._version = _memory.version;
    for (const cell of cells) {
      const holds = graph.dependencies(cell.key).flatMap(dependency => {
        const { key, name } = dependency;
        const setback = _memory.setbacks.get(key);
        const own = setback && {
          key,
          setback,
          name,
          since: _memory.moment(key)
        };
        return [own, this._byCell.get(key)].flatMap(hold =>
          hold && !this._isRebound(dependency, hold.since) ? [hold] : []
        );
      });
      if (holds.length) {
        const gravest = holds.reduce((a, b) => (weight(b) > weight(a) ? b : a));
        const since = holds.reduce(
          (latest, hold) => Math.max(latest, hold.since),
          0
        );
        this._byCell.set(cell.key, { ...gravest, since });
      }
    }
  }

  get isCurrent(): boolean {
    return (
      this._version === this._memory.version &&
      [...this._awaited].every(
        ([key, moment]) => this._memory.moment(key) === moment
      )
    );
  }

  on(key: string): Hold | undefined {
    return this._byCell.get(key);
  }

  private _isRebound({ unless }: Dependency, since: number): boolean {
    const { _memory: memory } = this;
    const pending = unless.filter(
      key => memory.setbacks.has(key) || memory.moment(key) <= since
    );
    pending.forEach(key => this._awaited.set(key, memory.moment(key)));
    return unless.length > 0 && pending.length === 0;
  }
}

const WHAT_HAPPENED: Record<Setback, string> = {
  'timed-out': 'timed out',
  refused: 'was refused',
  blocked: 'was blocked',
  cancelled: 'was stopped',
  error: 'failed',
  'saved-error': 'failed',
  held: 'was held'
};

export function describeHold(hold: Hold, index: number): string {
  const cause = `cell ${index + 1}, which ${WHAT_HAPPENED[hold.setback]}`;
  return hold.name === null
    ? `may depend on ${cause}`
    : `depends on ${hold.name} from ${cause}`;
}
