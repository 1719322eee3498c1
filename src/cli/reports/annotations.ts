// Marks failures in their files on GitHub Actions.
import * as path from 'node:path';
import { plain } from '../../core/util/escapes';
import type { NotebookReport } from '../../core/run/report';
import { pathBelow } from '../system/files';
import { readNotebookFile } from '../notebook/file';
import { memberAt } from '../notebook/jsonBytes';
import { cellSpans } from '../notebook/render';
import { detailsOf, problemsOf } from './problems';

const LONGEST_MESSAGE = 4000;

const escape = (text: string, special: RegExp): string =>
  plain(text).replace(special, encodeURIComponent);

/** For each cell, the line of the file on which its source starts. */
function sourceLines(file: string): number[] {
  try {
    const { bytes } = readNotebookFile(file);
    let line = 1;
    let at = bytes.indexOf('\n');
    return cellSpans(bytes).map(cell => {
      const { start } = memberAt(bytes, cell.start, 'source') ?? cell;
      for (; at >= 0 && at < start; at = bytes.indexOf('\n', at + 1)) {
        line++;
      }
      return line;
    });
  } catch {
    // That the file cannot be read is then the very thing to annotate.
    return [];
  }
}

/** Workflow commands with which GitHub Actions marks each failure in its file. */
export function annotations(report: NotebookReport): string[] {
  // GitHub shows only ten, so held cells give way to their cause.
  const problems = problemsOf(report).filter(
    ({ cell }, at) => at === 0 || cell?.status !== 'held'
  );
  const lines = problems.some(({ cell }) => cell && !cell.fileLine)
    ? sourceLines(report.path)
    : [];
  const workspace = process.env.GITHUB_WORKSPACE ?? process.cwd();
  const file = pathBelow(workspace, path.resolve(report.path)) ?? report.path;
  return problems.map(({ cell, where, message }) => {
    const properties = Object.entries({
      file,
      line: cell?.fileLine ?? (cell && lines[cell.index]) ?? 1,
      title: where || 'nbwarden'
    }).map(([key, value]) => `${key}=${escape(`${value}`, /[%\r\n:,]/g)}`);
    const text = escape(
      [message, ...detailsOf(cell)]
        .map(part => part.slice(0, LONGEST_MESSAGE))
        .join('\n'),
      /[%\r\n]/g
    );
    return `::error ${properties.join(',')}::${text}`;
  });
}
