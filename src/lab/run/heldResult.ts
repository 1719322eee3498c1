// Saves the result that the kernel holds of a cell which ran without being asked to save it.
import { isStillHeld, NotebookFlows } from '../../core/run/resultFacts';
import type { SaveRequest } from '../../core/run/resultTerms';
import { resultReport, type ResultReport } from '../../core/run/resultWording';
import { nameInStore } from '../../core/run/savedResults';
import { systemClock } from '../../core/util/clock';
import { saveAfterwards } from '../../kernel/results';
import type { NotebookRuns } from './notebookRuns';
import { isBlank, subjectOf } from './notebookWithLog';

async function requestFor(
  runs: NotebookRuns,
  key: string,
  seconds: number
): Promise<SaveRequest | null> {
  const { notebook, logSync } = runs;
  const safety = runs.safety();
  await Promise.all([safety.refresh(), logSync.sync()]);
  const subject = await subjectOf(runs);
  const { executionLog, analyzer, cells } = subject;
  const { version } = executionLog;
  const own = executionLog.latest(key);
  const flows = await NotebookFlows.of(
    subject,
    analyzer.facts(cells).modules?.found
  );
  const isHeld = await isStillHeld(subject, key);
  // A cell that waits in the kernel's queue is in no record yet.
  const isQuiet =
    !runs.run &&
    version === executionLog.version &&
    cells.every(
      cell => notebook.codeModel(cell.key)?.executionState !== 'running'
    );
  if (!own || !isHeld || !isQuiet || isBlank(runs, key)) {
    return null;
  }
  const ranBefore = (other: string): string | undefined =>
    executionLog.executions.findLast(
      execution => execution.key === other && execution.serial < own.serial
    )?.source;
  return {
    ...flows.facts(key, ranBefore),
    source: own.source,
    outputs: notebook.outputs(key),
    seconds,
    notebook: nameInStore(safety.places.folder, notebook.path)
  };
}

/** Empty if the cell has to run again to be saved. */
export async function saveHeldResult(
  runs: NotebookRuns,
  key: string,
  seconds: number
): Promise<ResultReport> {
  const kernel = runs.panel.sessionContext.session?.kernel;
  const receipt =
    kernel &&
    !runs.run &&
    (await saveAfterwards(kernel, systemClock, () =>
      requestFor(runs, key, seconds)
    ));
  const source = runs.notebook.cell(key)?.source ?? '';
  return !receipt ||
    (receipt.kind === 'not-saved' && receipt.reason.why === 'not-held')
    ? {}
    : resultReport(runs.env.trans, receipt, source, seconds);
}
