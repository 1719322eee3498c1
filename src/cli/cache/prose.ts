// Leaves prose out of a pass, so that editing it reruns nothing.
import { chapterAt, listChapters } from '../../core/notebook/chapters';
import { FRONT_MATTER } from '../../core/notebook/frontMatter';
import { numberedCells } from '../../core/notebook/injected';
import { skipsExec } from '../../core/notebook/marks';
import type { Cell } from '../../core/notebook/notebook';
import type { CellReport } from '../../core/run/report';

/** Front matter is no prose: it can say how cells run. */
function isProse({ type, source }: Cell): boolean {
  return type === 'markdown' && !FRONT_MATTER.test(source);
}

/** The indexes of the cells that are no prose. */
export function indexesBesideProse(cells: readonly Cell[]): number[] {
  return numberedCells(cells).flatMap((cell, at) => (isProse(cell) ? [] : at));
}

/** All that a run takes from the cells. */
export function withoutProse(cells: readonly Cell[]): unknown {
  const kept = numberedCells(cells)
    .filter(cell => !isProse(cell))
    .map(({ type, source, metadata }) => ({
      type,
      source,
      metadata: { ...metadata, execution: undefined }
    }));
  return [kept, skipsExec(cells)];
}

/** The reports of an earlier run, whose cells were at `indexes`, for the cells as they stand now. */
export function relocated(
  reports: readonly CellReport[],
  indexes: readonly number[],
  cells: readonly Cell[]
): CellReport[] {
  const numbered = numberedCells(cells);
  const chapters = listChapters(numbered);
  const now = indexesBesideProse(cells);
  const moves = new Map(indexes.map((index, at) => [index, now[at]]));
  return reports.map(report => {
    const index = moves.get(report.index)!;
    const chapter = chapterAt(chapters, index)?.title ?? null;
    return { ...report, index, id: numbered[index].id, chapter };
  });
}
