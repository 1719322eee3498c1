import type { Graph } from './facts';
import type { Setback } from './memory';
import type { Cell } from './notebook';

export interface Hold {
  /** The cell that did not finish. */
  readonly key: string;
  readonly setback: Setback;
  /** What that cell should have made, if analysis knows. */
  readonly name: string | null;
}

/** An error holds fewer cells than any other setback, and a named variable explains more. */
function weight(hold: Hold): number {
  return (hold.setback === 'error' ? 0 : 2) + (hold.name === null ? 0 : 1);
}

/** For each cell, the gravest setback among the cells that it depends on, at any distance. */
export function findHolds(
  cells: readonly Cell[],
  graph: Graph,
  setbacks: ReadonlyMap<string, Setback>
): Map<string, Hold> {
  const holds = new Map<string, Hold>();
  for (const cell of cells) {
    let gravest: Hold | undefined;
    for (const { key, name } of graph.dependencies(cell.key)) {
      const setback = setbacks.get(key);
      for (const hold of [setback && { key, setback, name }, holds.get(key)]) {
        if (hold && (!gravest || weight(hold) > weight(gravest))) {
          gravest = hold;
        }
      }
    }
    if (gravest) {
      holds.set(cell.key, gravest);
    }
  }
  return holds;
}

const WHAT_HAPPENED: Record<Setback, string> = {
  'timed-out': 'timed out',
  refused: 'was refused',
  blocked: 'was blocked',
  cancelled: 'was stopped',
  error: 'failed'
};

export function describeHold(hold: Hold, index: number): string {
  const cause = `cell ${index + 1}, which ${WHAT_HAPPENED[hold.setback]}`;
  return hold.name === null
    ? `may depend on ${cause}`
    : `depends on ${hold.name} from ${cause}`;
}
