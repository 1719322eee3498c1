// Gathers what the panel lists for one notebook.
import { fingerprintOf } from '../../../core/run/fingerprint';
import { skipMark } from '../../../core/notebook/marks';
import { isRunnable, type Cell } from '../../../core/notebook/notebook';
import type { Block } from '../../../core/safety/policy';
import { kernelWish } from '../../../core/verify/kernelChoice';
import type { INotebookRuns } from '../../common/tokens';
import type { Inspection, Inspected } from '../inspection';
import type { NotebookSafety } from '../notebookSafety';

export interface TimedOutCell {
  readonly cell: Cell;
  readonly index: number;
  /** The limit that it ran past, if that was recorded. */
  readonly seconds: number | null;
}

/** What the panel lists for one notebook. */
export interface Overview {
  readonly runs: INotebookRuns;
  readonly safety: NotebookSafety;
  readonly isPython: boolean;
  /** Null with safe mode off, and for another language. */
  readonly inspection: Inspection | null;
  readonly waiting: readonly Inspected[];
  readonly approved: readonly Inspected[];
  readonly timedOut: readonly TimedOutCell[];
}

export async function takeOverview(
  runs: INotebookRuns,
  safety: NotebookSafety,
  skipTags: readonly string[]
): Promise<Overview> {
  const { notebook, outcomes } = runs;
  const isPython = kernelWish(notebook.metadata()).language === 'python';
  const inspection = isPython ? await safety.inspect() : null;
  const blocksOf = (cell: Cell): Block[] => {
    const all = [
      ...(outcomes.get(cell.key)?.blocks ?? []),
      ...safety.agentBlocks(cell)
    ];
    const named = all.map(each => [each.effect + each.target, each] as const);
    return [...new Map(named).values()];
  };
  const subjects = inspection
    ? [
        ...inspection.ofFunctions(),
        ...inspection.cells
          .filter(isRunnable)
          .map(cell => inspection.ofCell(cell, blocksOf(cell)))
      ].sort((a, b) => a.index - b.index)
    : [];
  return {
    runs,
    safety,
    isPython,
    inspection,
    waiting: subjects.filter(
      ({ wanted, cell }) =>
        wanted.length &&
        (!skipMark(cell, skipTags) || safety.agentBlocks(cell).length)
    ),
    approved: subjects.filter(({ reviewed }) => reviewed.grant.length),
    timedOut: notebook.cells().flatMap((cell, index) => {
      const fingerprint = fingerprintOf(cell);
      return fingerprint ? { cell, index, seconds: fingerprint.seconds } : [];
    })
  };
}
