// Short answers about cells: failures first, and a count for what passed.
import type { Cell } from '../../core/notebook/notebook';
import {
  isFailure,
  isSettled,
  type CellReport,
  type NotebookReport
} from '../../core/run/report';
import type { JsonObject } from '../../core/util/json';
import { hintFor } from '../reports/problems';
import type { Digest } from './digest';

const MOST_CELLS = 50;
const MOST_WARNINGS = 10;
/** Of each text that a failed cell printed, and of its traceback. */
const FAILURE_TEXT = 1500;

/** Both names that tools take for a cell. */
export function nameCell(
  cells: readonly Pick<Cell, 'id'>[],
  index: number
): JsonObject {
  return { cell: `@${index + 1}`, id: cells[index]?.id ?? undefined };
}

export function nameCells(reports: readonly CellReport[]): string {
  const names = reports.map(({ index }) => `@${index + 1}`);
  return names.length > 6
    ? `${names.length} cells from ${names[0]} to ${names.at(-1)}`
    : names.join(' ');
}

/** What a cell showed, without the fields that are empty. */
function shownBy(
  { stdout, stderr, outputs = [] }: CellReport,
  digest: Digest,
  withImages: boolean,
  room?: number
): JsonObject {
  const rich = digest.outputs(
    outputs.filter(output => output.output_type !== 'error'),
    withImages,
    room
  );
  return {
    stdout: digest.text(stdout, room) || undefined,
    stderr: digest.text(stderr, room) || undefined,
    outputs: rich.length ? rich : undefined
  };
}

/** A frame of IPython's traceback, in an installed package, in compiled code or in Python's own library. */
const LIBRARY_FRAME =
  /^File .*(-packages[\\/]|\.p(yx|xi)\b|[\\/]lib[\\/]python\d)/;

/** A cut from the middle would take the notebook's own frames, so those of libraries go first. */
function shortTraceback(traceback: string): string {
  const text = traceback.replace(/^-{20,}\n/, '');
  if (text.length <= FAILURE_TEXT) {
    return text;
  }
  const note = '[library frames cut]\n\n';
  return text
    .split(/(?<=\n\n)|^(?=File )/m)
    .map(part =>
      LIBRARY_FRAME.test(part) && part.endsWith('\n') ? note : part
    )
    .filter((part, at, parts) => part !== note || parts[at - 1] !== note)
    .join('');
}

function failureOf(
  report: CellReport,
  digest: Digest,
  withImages: boolean
): JsonObject {
  const { status, message, failure } = report;
  return {
    status,
    message: digest.text(message, FAILURE_TEXT),
    hint: hintFor(report) || undefined,
    fileLine: report.fileLine,
    line: failure?.line ?? undefined,
    source: failure && digest.text(failure.source, FAILURE_TEXT),
    variables: digest.variables(failure),
    traceback:
      failure && digest.text(shortTraceback(failure.traceback), FAILURE_TEXT),
    ...shownBy(report, digest, withImages, FAILURE_TEXT)
  };
}

function groupedBy(
  reports: readonly CellReport[],
  keyOf: (report: CellReport) => string
): CellReport[][] {
  const groups = new Map<string, CellReport[]>();
  for (const report of reports) {
    const key = keyOf(report);
    groups
      .set(key, groups.get(key) ?? [])
      .get(key)!
      .push(report);
  }
  return [...groups.values()].slice(0, MOST_CELLS);
}

/** Cells with one status and reason share an entry. */
function grouped(reports: readonly CellReport[]): JsonObject[] {
  return groupedBy(reports, one => one.status + one.message).map(group => {
    const [{ status, message }] = group;
    return { cells: nameCells(group), status, message };
  });
}

/** The cells that give a cause in this field. Those with one cause share an entry. */
function causesOf(
  reports: readonly CellReport[],
  field: 'ranBecause' | 'notSavedBecause'
): JsonObject[] {
  const caused = reports.filter(report => report[field]);
  return groupedBy(caused, report => report[field]!).map(group => ({
    cells: nameCells(group),
    because: group[0][field]
  }));
}

export function shortReport(
  report: NotebookReport,
  cells: readonly Cell[],
  showsPassed: boolean,
  named: ReadonlySet<number>,
  digest: Digest
): JsonObject {
  const unlessEmpty = <T>(list: T[]): T[] | undefined =>
    list.length ? list : undefined;
  const failed = report.cells.filter(({ status }) => isFailure(status));
  const passed = report.cells.filter(({ status }) => status === 'ok');
  const others = report.cells.filter(
    ({ status }) => status !== 'ok' && !isFailure(status)
  );
  // Where no cell is named, `show_outputs` asks about all that ran.
  const withImages = ({ index }: CellReport): boolean =>
    named.size ? named.has(index) : showsPassed;
  const shown = showsPassed ? passed.slice(-MOST_CELLS) : [];
  return {
    status: report.status,
    failed: unlessEmpty(
      failed.slice(0, MOST_CELLS).map(cell => ({
        ...nameCell(cells, cell.index),
        ...failureOf(cell, digest, withImages(cell))
      }))
    ),
    moreFailed: Math.max(0, failed.length - MOST_CELLS) || undefined,
    unfinished: unlessEmpty(grouped(others)),
    // Otherwise a cell's own entry says it.
    message:
      (report.cells.every(isSettled) && digest.text(report.message)) ||
      undefined,
    passed: passed.length,
    why: unlessEmpty(causesOf(report.cells, 'ranBecause')),
    restored: nameCells(passed.filter(cell => cell.restored)) || undefined,
    resultNotSaved: unlessEmpty(causesOf(passed, 'notSavedBecause')),
    // The last cells are what the others were run for, so they get room first.
    results: unlessEmpty(
      shown
        .toReversed()
        .map(cell => ({
          ...nameCell(cells, cell.index),
          seconds: cell.seconds,
          ...shownBy(cell, digest, withImages(cell))
        }))
        .reverse()
    ),
    warnings: unlessEmpty(
      report.warnings.slice(0, MOST_WARNINGS).map(text => digest.text(text))
    ),
    seconds: report.seconds
  };
}
