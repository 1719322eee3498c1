// Says why each notebook ran in spite of `--cache`.
import type { NotebookReport } from '../../core/run/report';
import { inline, type Screen } from './screen';

export function printCacheReasons(
  screen: Screen,
  reports: readonly NotebookReport[]
): void {
  const lines = reports.flatMap(({ path, ranBecause, notCachedBecause }) => [
    ...(ranBecause ? [`Ran ${path}: ${ranBecause}.`] : []),
    ...(notCachedBecause ? [`  Not cached: ${notCachedBecause}.`] : [])
  ]);
  if (lines.length) {
    screen.line(['', ...lines.map(inline)].join('\n'));
  }
}
