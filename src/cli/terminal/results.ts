// Says at a terminal what became of a cell's saved result.
import type { CellReport } from '../../core/run/report';
import { describeUsage } from '../../core/run/usage';
import { ENGLISH } from '../../core/util/translator';
import { duration, inline } from './screen';

/** In local time, as `2026-03-01 14:05`. */
export function moment(date: Date): string {
  const local = new Date(date.getTime() - date.getTimezoneOffset() * 60_000);
  return local.toISOString().slice(0, 16).replace('T', ' ');
}

/** What follows "cell 3"; null if the cell has nothing to do with the store. */
export function resultLine(report: CellReport): string | null {
  const { computedAt, computedSeconds = 0, notRestoredBecause: why } = report;
  if (computedAt) {
    return `restored in ${duration(report.seconds)}: computed ${moment(new Date(computedAt))} in ${duration(computedSeconds)}. --refresh computes it again`;
  }
  const took = describeUsage(ENGLISH, report);
  const ran = `ok in ${took}${why ? ` (ran again: ${why})` : ''}`;
  if (report.notSavedBecause) {
    return inline(`${ran}, result not saved: ${report.notSavedBecause}`);
  }
  return report.resultSaved ? inline(`${ran}, result saved`) : null;
}
