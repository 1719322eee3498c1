// Which cells of a notebook are out of date on its kept kernel.
import { skipMark } from '../../core/notebook/marks';
import { isRunnable } from '../../core/notebook/notebook';
import { ExecutionLog } from '../../core/stale/executionLog';
import { staleCells, type StaleCell } from '../../core/stale/staleCells';
import type { RunFlags } from '../flags/flags';
import { analyzerFor } from '../headless/analyzer';
import type { Recording } from '../notebook/recording';
import type { KeptNotebook } from './keptNotebook';

/** A thread in compiled code can keep the kernel from answering. */
const PATIENCE_MS = 3000;

/** None if the kernel has run no cell. */
export async function staleNow(
  kept: KeptNotebook,
  recording: Recording,
  flags: RunFlags,
  given?: ExecutionLog
): Promise<StaleCell[]> {
  if (!given) {
    await kept.syncLog(AbortSignal.timeout(PATIENCE_MS));
  }
  const executionLog = given ?? kept.runState.executionLog;
  const metadata = recording.metadata();
  return staleCells({
    cells: kept.results.keyed(recording).cells(),
    metadata,
    skipTags: flags.skipTags ?? [],
    analyzer: await analyzerFor(metadata),
    executionLog
  });
}

/** Where nothing has run, the edit is judged against a full run of the notebook before it, as its saved outputs would show. */
export function staleAfterEdit(
  kept: KeptNotebook,
  before: Recording,
  after: Recording,
  flags: RunFlags
): Promise<StaleCell[]> {
  const cells = kept.results.keyed(before).cells();
  if (cells.some(({ key }) => kept.runState.executionLog.latest(key))) {
    return staleNow(kept, after, flags);
  }
  const executionLog = new ExecutionLog();
  const { skipTags = [] } = flags;
  cells
    .filter(cell => isRunnable(cell) && !skipMark(cell, skipTags))
    .forEach(({ key, source }) =>
      executionLog.add({ key, source, ending: 'ok' })
    );
  return staleNow(kept, after, flags, executionLog);
}
