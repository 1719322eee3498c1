// An open notebook, as the analyses that work outside a run need it.
import type { Analyzer } from '../../core/facts/facts';
import { opaqueAnalyzer } from '../../core/facts/opaque';
import type { ChangedPlan } from '../../core/stale/changedCells';
import type { NotebookWithLog } from '../../core/stale/comparison';
import type { StaleCell } from '../../core/stale/staleCells';
import { loadAnalyzer } from '../common/analyzer';
import type { NotebookRuns } from './notebookRuns';

async function analyzerOf({ panel }: NotebookRuns): Promise<Analyzer> {
  const language =
    (await panel.sessionContext.session?.kernel?.spec)?.language ??
    panel.context.model.defaultKernelLanguage;
  const isPython = ['python', ''].includes(language.toLowerCase());
  return isPython ? loadAnalyzer() : opaqueAnalyzer;
}

export async function subjectOf(runs: NotebookRuns): Promise<NotebookWithLog> {
  const analyzer = await analyzerOf(runs);
  return {
    analyzer,
    cells: runs.notebook.cells(),
    metadata: runs.notebook.metadata(),
    skipTags: runs.env.settings.current.skipTags,
    executionLog: runs.lastRuns.runState.executionLog
  };
}

/** Whether the cell is as Clear Outputs leaves it. */
export function isBlank({ notebook }: NotebookRuns, key: string): boolean {
  const model = notebook.codeModel(key);
  return model?.executionCount === null && !model.outputs.length;
}

/** What Run Changed would do now. */
export async function planChanged(
  runs: NotebookRuns,
  targets?: readonly string[],
  withRemote?: boolean
): Promise<ChangedPlan> {
  const { changedCells } = await import('../../core/stale/changedCells');
  return changedCells({
    ...(await subjectOf(runs)),
    targets,
    withRemote,
    isBlank: key => isBlank(runs, key),
    isUnfinished: key => runs.lastRuns.runState.unfinished.has(key)
  });
}

/** Loads no parser for a notebook that has not run. */
export async function findStale(runs: NotebookRuns): Promise<StaleCell[]> {
  if (!runs.lastRuns.runState.executionLog.executions.length) {
    return [];
  }
  const { staleCells } = await import('../../core/stale/staleCells');
  return staleCells(await subjectOf(runs));
}
