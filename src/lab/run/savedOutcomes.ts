// The marks of a notebook's cells as plain data, to show them again after a reload.
import {
  CellFinder,
  SHORT_HASH,
  storedPlace
} from '../../core/notebook/identity';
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

export function saveOutcomes(
  { reports, holders }: Outcomes,
  cells: readonly Cell[]
): JsonObject[] {
  const indexOf = new Map(cells.map(({ key }, index) => [key, index]));
  const finder = new CellFinder(cells);
  const locate = (key = ''): JsonObject | undefined => {
    if (!indexOf.has(key)) {
      return undefined;
    }
    const { index, hash, twin } = finder.placeAt(indexOf.get(key)!);
    // Local storage is small, and a run can leave thousands of cells unrun.
    return { key, index, hash: hash.slice(0, SHORT_HASH), twin };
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
  const entries = asObjects(saved);
  const finder = new CellFinder(cells);
  const places = entries.map(({ cell }) => storedPlace(cell));
  const found = finder.find(places);
  for (const [at, entry] of entries.entries()) {
    const cell = found[at];
    const [holder] = entry.holder
      ? finder.find([storedPlace(entry.holder)])
      : [];
    if (cell && hashText(cell.source).startsWith(places[at].hash)) {
      const report = { ...BLANK_REPORT, ...asObject(entry.report) };
      outcomes.reports.set(cell.key, report as CellReport);
      if (holder) {
        outcomes.holders.set(cell.key, holder.key);
      }
    }
  }
  return outcomes;
}
