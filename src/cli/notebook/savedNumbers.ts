// Tells where a failed cell is in the saved copy, which has the cells that set the parameters too.
import type { Cell } from '../../core/notebook/notebook';
import {
  decisiveCell,
  isSettled,
  type NotebookReport
} from '../../core/run/report';
import type { Recording } from './recording';

/** For each cell of the notebook, its index in the copy. Undefined if the copy has the same cells. */
export function indexesInCopy(
  recording: Recording
): ReadonlyMap<number, number> | undefined {
  const { injection } = recording.file;
  const isCopied = ({ key }: Cell): boolean =>
    !injection?.replaces.includes(Number(key));
  return (
    injection &&
    new Map(
      recording
        .cells()
        .filter(isCopied)
        .flatMap(({ key, injected }, at) =>
          injected ? [] : [[Number(key), at] as const]
        )
    )
  );
}

/** Such as `cell 26 in runs/south.ipynb`. */
export const nameInCopy = (savedIndex: number, copy: string): string =>
  `cell ${savedIndex + 1} in ${copy}`;

export function withIndexesInCopy<R extends NotebookReport>(
  report: R,
  indexes: ReadonlyMap<number, number>,
  copy: string
): R {
  const cells = report.cells.map(cell => {
    const savedIndex = indexes.get(cell.index);
    return isSettled(cell) || cell.injected || savedIndex === undefined
      ? cell
      : { ...cell, savedIndex };
  });
  const { savedIndex, message: own = '' } =
    decisiveCell({ ...report, cells }) ?? {};
  // At the end, since programs may read how a message starts.
  const place =
    savedIndex !== undefined && report.message.endsWith(own)
      ? ` (${nameInCopy(savedIndex, copy)})`
      : '';
  return { ...report, cells, message: report.message + place };
}
