import * as path from 'node:path';
import { plain } from '../../core/util/escapes';
import type { NotebookReport } from '../../core/run/report';
import { remedyLines } from './advice';
import { problemsOf } from '../reports/problems';
import { inline, type Screen } from './screen';

const MOST_MESSAGE_LINES = 6;
const LONGEST_LINE = 500;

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

export function printProblems(
  screen: Screen,
  reports: readonly NotebookReport[]
): void {
  for (const report of reports) {
    const problems = problemsOf(report);
    if (problems.length || report.warnings.length) {
      screen.line();
      screen.line(
        `${screen.status(report.status)} ${screen.paint('bold', inline(report.path))}`
      );
      for (const { where, message } of problems) {
        screen.line(`  ${where && `${inline(where)}: `}${quoted(message)}`);
      }
      printWarnings(screen, report.warnings, '  ');
    }
  }
}

/** The last line: the flags that allow all that safe mode stopped. */
export function printRemedy(
  screen: Screen,
  reports: readonly NotebookReport[],
  local: boolean
): void {
  const blocked = reports.flatMap(({ path: notebook, cells }) =>
    cells.map(({ blocks = [], index }) => ({
      blocks,
      folder: local ? path.dirname(path.resolve(notebook)) : null,
      cell: { notebook, index }
    }))
  );
  remedyLines(blocked).forEach(line => screen.line(inline(line)));
}
