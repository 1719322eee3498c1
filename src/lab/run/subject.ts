// An open notebook, as the analyses that work outside a run need it.
import type { Analyzer } from '../../core/facts/facts';
import { opaqueAnalyzer } from '../../core/facts/opaque';
import type { Subject } from '../../core/stale/comparison';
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

export async function subjectOf(runs: NotebookRuns): Promise<Subject> {
  const analyzer = await analyzerOf(runs);
  return {
    analyzer,
    cells: runs.notebook.cells(),
    metadata: runs.notebook.metadata(),
    skipTags: runs.env.settings.current.skipTags,
    record: runs.history.memory.record
  };
}

/** Loads no parser for a notebook that has not run. */
export async function findStale(runs: NotebookRuns): Promise<StaleCell[]> {
  if (!runs.history.memory.record.turns.length) {
    return [];
  }
  const { staleCells } = await import('../../core/stale/staleCells');
  return staleCells(await subjectOf(runs));
}
