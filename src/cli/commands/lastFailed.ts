// `--last-failed`: chooses the notebooks or rows to run.
import type { LastFailed } from '../cache/lastFailed';
import { Screen } from '../terminal/screen';

/** As in pytest, all run if none failed. */
export function failedOrAll<T>(failed: T[], all: T[], noun: string): T[] {
  if (!failed.length) {
    new Screen(process.stderr).line(
      `No ${noun} failed last time, so --last-failed takes them all.`
    );
  }
  return failed.length ? failed : all;
}

export function failedNotebooks(all: string[], record: LastFailed): string[] {
  const failed = all.filter(notebook => record.has(notebook));
  return failedOrAll(failed, all, 'notebook');
}
