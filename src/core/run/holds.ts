// Finds the unfinished cell that holds another one back.
import type { Dependency, Graph } from '../facts/facts';
import type { Cell } from '../notebook/notebook';
import type { RunState } from './runState';
import type { HoldCause } from './reasons';

interface Hold extends HoldCause {
  /** The moment of the latest unfinished cell behind the held cell. */
  readonly since: number;
}

/** A saved error holds the fewest cells, a held cell is not the first cause, and a named variable explains more. */
function weight({ unfinishedAs, name }: Hold): number {
  const gravity =
    unfinishedAs === 'saved-error' ? 0 : unfinishedAs === 'held' ? 2 : 4;
  return gravity + (name === null ? 0 : 1);
}

/**
 * For each cell, the gravest unfinished one among the cells that it depends on, at any
 * distance. Only cells above count, so a run from the top works each out once.
 */
export class Holds {
  /** By index, as far down as they are known. */
  private readonly _holds: (Hold | undefined)[] = [];
  private _changesSeen: number;

  constructor(
    private readonly _cells: readonly Cell[],
    private readonly _indexOf: (key: string) => number,
    private readonly _graph: Graph,
    private readonly _runState: RunState
  ) {
    this._changesSeen = _runState.changes.length;
  }

  on(key: string): HoldCause | undefined {
    const { _holds: holds, _runState: runState } = this;
    for (const changed of runState.changes.slice(this._changesSeen)) {
      const unchanged = changed === null ? 0 : this._indexOf(changed) + 1;
      holds.length = Math.min(holds.length, unchanged);
    }
    this._changesSeen = runState.changes.length;
    const index = this._indexOf(key);
    while (holds.length <= index) {
      holds.push(this._find(this._cells[holds.length].key));
    }
    const hold = holds[index];
    return (
      hold && {
        index: hold.index,
        unfinishedAs: hold.unfinishedAs,
        name: hold.name,
        orderOnly: hold.orderOnly
      }
    );
  }

  private _find(key: string): Hold | undefined {
    const holds = this._graph.dependencies(key).flatMap(dependency => {
      const { key, name, orderOnly } = dependency;
      const index = this._indexOf(key);
      const unfinishedAs = this._runState.unfinished.get(key);
      const since = this._runState.moment(key);
      const own = unfinishedAs && {
        index,
        unfinishedAs,
        name,
        since,
        ...(orderOnly && { orderOnly })
      };
      // Only the cell that would change the file is held in those words.
      const above = this._holds[index];
      return [own, above && { ...above, orderOnly: undefined }].flatMap(hold =>
        hold && !this._isRebound(dependency, hold.since) ? [hold] : []
      );
    });
    if (!holds.length) {
      return undefined;
    }
    const gravest = holds.reduce((a, b) => (weight(b) > weight(a) ? b : a));
    const since = holds.reduce((last, hold) => Math.max(last, hold.since), 0);
    return { ...gravest, since };
  }

  private _isRebound({ unless }: Dependency, since: number): boolean {
    const { _runState: runState } = this;
    return (
      unless.length > 0 &&
      unless.every(
        key => !runState.unfinished.has(key) && runState.moment(key) > since
      )
    );
  }
}
