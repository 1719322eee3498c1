// Which cells are slow or large enough to show what they took, and in which words.
import type { Translator } from '../util/translator';
import { formatDuration } from './limits';
import { formatBytes, MEGABYTE } from './memoryLimits';
import type { CellReport } from './report';

export type Usage = Pick<CellReport, 'seconds' | 'peakMemory' | 'addedMemory'>;

const SLOW_SECONDS = 2;
const LARGE_BYTES = 100 * MEGABYTE;

/** By what the cell added, or every cell after a large one would count too. */
export function isSlowOrLarge({ seconds, addedMemory = 0 }: Usage): boolean {
  return seconds >= SLOW_SECONDS || addedMemory >= LARGE_BYTES;
}

export function describeUsage(
  trans: Translator,
  { seconds, peakMemory }: Usage
): string {
  const time = formatDuration(seconds);
  return peakMemory === undefined
    ? time
    : trans.__('%1, peak %2', time, formatBytes(peakMemory));
}
