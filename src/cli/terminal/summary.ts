// The end of the text for people: failures by cause, warnings and the remedy.
import * as path from 'node:path';
import { plain } from '../../core/util/escapes';
import type { ForeseenCell } from '../../core/run/host';
import type { NotebookReport } from '../../core/run/report';
import { kernelFolder } from '../kernels/kernels';
import { remedyLines } from './advice';
import {
  describeFlakiness,
  detailsOf,
  differenceHint,
  problemsOf,
  type Problem
} from '../reports/problems';
import { inline, type Colour, type Screen } from './screen';
import { toolEnvironmentHint } from './toolEnvironment';

const MOST_MESSAGE_LINES = 6;
const LONGEST_LINE = 500;
const MOST_HELD = 10;
const MOST_NAMED = 3;
const DIFF_COLOURS: Partial<Record<string, Colour>> = {
  '-': 'red',
  '+': 'green'
};

/** `2 passed, 1 failed`: each status that occurs, in the order of `statuses`. */
export function tally(
  items: readonly { status: string }[],
  statuses: readonly string[]
): string[] {
  return statuses.flatMap(status => {
    const found = items.filter(item => item.status === status).length;
    return found ? `${found} ${status}` : [];
  });
}

/** A bar starts each further line, so that none can pass for one of ours, or for a CI command. */
function quoted(message: string): string {
  const lines = plain(message)
    .trimEnd()
    .split(/\r\n?|\n/);
  return [
    ...lines
      .slice(0, MOST_MESSAGE_LINES)
      .map(line =>
        line.length > LONGEST_LINE ? `${line.slice(0, LONGEST_LINE)}…` : line
      ),
    ...(lines.length > MOST_MESSAGE_LINES ? ['…'] : [])
  ].join('\n    | ');
}

export function printWarnings(
  screen: Screen,
  warnings: readonly string[],
  indent = ''
): void {
  for (const warning of warnings) {
    screen.line(
      `${indent}${screen.paint('yellow', 'warning')}: ${quoted(warning)}`
    );
  }
}

function printDetails(screen: Screen, { cell }: Problem): void {
  for (const line of detailsOf(cell)) {
    const colour = cell?.diff && DIFF_COLOURS[line[0]];
    const text = quoted(line);
    screen.line(`    ${colour ? screen.paint(colour, text) : text}`);
  }
}

/** `refusals` has those that were given already, since a new notebook gets one for every cell. */
function printEach(
  screen: Screen,
  problems: readonly Problem[],
  refusals = new Set<string>()
): void {
  const leftOut = { held: 0, refused: 0 };
  let held = 0;
  for (const problem of problems) {
    const { cell, where, message } = problem;
    if (cell?.status === 'held' && ++held > MOST_HELD) {
      leftOut.held++;
    } else if (cell?.status === 'refused' && refusals.has(message)) {
      leftOut.refused++;
    } else {
      refusals.add(message);
      screen.line(`  ${where && `${inline(where)}: `}${quoted(message)}`);
      printDetails(screen, problem);
    }
  }
  for (const [status, more] of Object.entries(leftOut)) {
    if (more) {
      screen.line(`  and ${more} more ${status}`);
    }
  }
}

/** For each key, the reports that have it. */
function groupBy(
  reports: readonly NotebookReport[],
  keysOf: (report: NotebookReport) => readonly string[]
): Map<string, NotebookReport[]> {
  const groups = new Map<string, NotebookReport[]>();
  for (const report of reports) {
    for (const key of keysOf(report)) {
      const group = groups.get(key) ?? [];
      group.push(report);
      groups.set(key, group);
    }
  }
  return groups;
}

/** Notebooks share a cause if their first problems say the same. An error without words, as from `assert`, also needs the same line. */
function causeOf(report: NotebookReport): string {
  const [first] = problemsOf(report);
  const reason = first?.cell?.reason;
  const isBare = reason?.kind === 'raised' && !reason.value.trim();
  return JSON.stringify(
    first
      ? [report.status, first.message, isBare && first.cell?.failure?.source]
      : report.path
  );
}

/** A cause or a warning that several notebooks share is given once. */
export function printProblems(
  screen: Screen,
  reports: readonly NotebookReport[]
): void {
  const warned = groupBy(reports, ({ warnings }) => warnings);
  const ownWarnings = ({ warnings }: NotebookReport): string[] =>
    warnings.filter(warning => warned.get(warning)!.length === 1);
  const name = ({ path }: NotebookReport): string =>
    screen.paint('bold', inline(path));
  const notable = reports.filter(
    report => problemsOf(report).length || ownWarnings(report).length
  );
  for (const group of groupBy(notable, report => [causeOf(report)]).values()) {
    const status = screen.status(group[0].status);
    screen.line();
    const refusals = new Set<string>();
    if (group.length > 1) {
      const [{ message }] = problemsOf(group[0]);
      refusals.add(message);
      screen.line(`${status} ${group.length} notebooks: ${quoted(message)}`);
    }
    for (const report of group) {
      const problems = problemsOf(report);
      if (group.length > 1) {
        const first = problems.shift()!;
        // The dash keeps a file's name from passing for a CI command.
        screen.line(
          `- ${name(report)}${first.where && `, ${inline(first.where)}`}`
        );
        printDetails(screen, first);
      } else {
        screen.line(`${status} ${name(report)}`);
      }
      printEach(screen, problems, refusals);
      printWarnings(screen, ownWarnings(report), '  ');
    }
  }
  for (const [warning, group] of warned) {
    if (group.length > 1) {
      const more = group.length - MOST_NAMED;
      screen.line();
      printWarnings(screen, [warning]);
      screen.line(
        `  in ${group.slice(0, MOST_NAMED).map(name).join(', ')}${more > 0 ? ` and ${more} more` : ''}`
      );
    }
  }
}

/** Why each notebook that passed only on a retry had failed. */
export function printFlaky(
  screen: Screen,
  reports: readonly NotebookReport[]
): void {
  for (const report of reports.filter(({ flaky }) => flaky)) {
    const name = screen.paint('bold', inline(report.path));
    screen.line();
    screen.line(
      `${screen.paint('yellow', 'flaky')} ${name}: ${describeFlakiness(report)}`
    );
    printEach(screen, problemsOf(report.failedAttempts![0]));
  }
}

/** The last lines: what to do about outputs that differ, and the flags that allow all that safe mode stopped. */
export function closingAdvice(
  reports: readonly NotebookReport[],
  local: boolean
): string[] {
  const blocked = reports.flatMap(({ path: notebook, cells, cwd }) => {
    const wasStopped = cells.some(cell => cell.blocks?.length);
    return cells.map(({ blocks = [], foreseen = [], index }) => ({
      // With those that would stop the next run.
      blocks: wasStopped ? [...blocks, ...foreseen] : [],
      folder: local ? kernelFolder(path.resolve(notebook), { cwd }) : null,
      cell: { notebook, index }
    }));
  });
  return [
    differenceHint(reports),
    toolEnvironmentHint(reports),
    ...remedyLines(blocked)
  ].filter(Boolean);
}

/** Before the first cell of a run that goes on past what is blocked. */
export function printForeseen(
  screen: Screen,
  notebook: string,
  cells: readonly ForeseenCell[],
  folder: string | null
): void {
  const lines = [
    `Safe mode will stop these in ${notebook}:`,
    ...cells.flatMap(({ index, blocks }) =>
      blocks.map(({ message }) => `  cell ${index + 1}: ${message}`)
    ),
    ...remedyLines(
      cells.map(({ index, blocks }) => ({
        blocks,
        folder,
        cell: { notebook, index }
      })),
      'them'
    )
  ];
  if (lines.length > 1) {
    lines.forEach(line => screen.line(inline(line)));
  }
}

export function printRemedy(
  screen: Screen,
  reports: readonly NotebookReport[],
  local: boolean
): void {
  closingAdvice(reports, local).forEach(line => screen.line(inline(line)));
}
