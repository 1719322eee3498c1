// The marks of a notebook's cells as plain data, to show them again after a reload.
import type { Cell } from '../../core/notebook/notebook';
import type { CellReport } from '../../core/run/report';
import { hashText } from '../../core/util/hash';
import { asObject, asObjects, type JsonObject } from '../../core/util/json';

export interface Outcomes {
  /** By key. */
  readonly reports: Map<string, CellReport>;
  /** For each held cell, the cell that holds it. */
  readonly holders: Map<string, string>;
}

/** What a report says of a cell that gave no output. */
export const BLANK_REPORT = {
  index: -1,
  id: null,
  seconds: 0,
  stdout: '',
  stderr: '',
  chapter: null
};

/** Local storage is small, and a run can leave thousands of cells unrun. */
const shortHash = (cell: Cell): string => hashText(cell.source).slice(0, 12);

export function saveOutcomes(
  { reports, holders }: Outcomes,
  cells: readonly Cell[]
): JsonObject[] {
  const indexOf = new Map(cells.map(({ key }, index) => [key, index]));
  const locate = (key = ''): JsonObject | undefined => {
    const index = indexOf.get(key);
    return index === undefined
      ? undefined
      : { key, index, hash: shortHash(cells[index]) };
  };
  return [...reports].map(([key, report]) => ({
    cell: locate(key),
    holder: locate(holders.get(key)),
    // Outputs and tracebacks stay in the notebook.
    report: {
      ...report,
      ...Object.fromEntries(Object.keys(BLANK_REPORT).map(name => [name])),
      outputs: undefined,
      failure: undefined
    }
  }));
}

/** A cell that has been edited since gets no mark. */
export function restoreOutcomes(
  saved: unknown,
  cells: readonly Cell[]
): Outcomes {
  const outcomes: Outcomes = { reports: new Map(), holders: new Map() };
  const byKey = new Map<unknown, Cell>(cells.map(cell => [cell.key, cell]));
  // A file without ids gets new keys at each opening.
  const find = ({ key, index }: JsonObject): Cell | undefined =>
    byKey.get(key) ?? cells[Number(index)];
  for (const entry of asObjects(saved)) {
    const place = asObject(entry.cell);
    const cell = find(place);
    const holder = find(asObject(entry.holder));
    if (cell && shortHash(cell) === place.hash) {
      const report = { ...BLANK_REPORT, ...asObject(entry.report) };
      outcomes.reports.set(cell.key, report as CellReport);
      if (holder) {
        outcomes.holders.set(cell.key, holder.key);
      }
    }
  }
  return outcomes;
}
