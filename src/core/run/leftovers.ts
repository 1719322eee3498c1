// Accounts for threads, tasks and exit hooks that outlast their cell.
import type { Host } from './host';
import type { ReportBuilder } from './reportBuilder';
import type { LateBlock } from './runner';

/** A block that comes after its cell fails that cell. If that was in another run, it is a warning. */
export function noteLateBlocks(
  late: readonly LateBlock[],
  { notebook, memory }: Host,
  reports: ReportBuilder
): void {
  for (const key of new Set(late.map(each => each.key))) {
    const blocks = late.flatMap(each => (each.key === key ? each.block : []));
    const cell = key === null ? undefined : notebook.cell(key);
    if (cell && reports.statusOf(cell.key) === 'ok') {
      const reason = { kind: 'blocked', blocks, afterCell: true } as const;
      reports.enter(cell, { status: 'blocked', reason, blocks });
      memory.noteUnfinished(cell.key, 'blocked');
    } else {
      blocks.forEach(block => reports.warn({ kind: 'late-block', block }));
    }
  }
}
