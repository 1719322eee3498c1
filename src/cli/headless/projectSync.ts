// Brings a notebook's entries in the project file up to date.
import type { NotebookFacts } from '../../core/facts/facts';
import { NO_MODULES } from '../../core/facts/modules';
import type { Cell } from '../../core/notebook/notebook';
import { StoredNotebook } from '../../core/notebook/storedNotebook';
import { syncProject } from '../../core/safety/project';
import { kernelWish } from '../../core/verify/kernelChoice';
import type { NotebookFile } from '../notebook/file';
import { loadAnalyzer } from './analyzer';
import type { Project, ProjectChange } from './project';

/** An approval that names no target gets those of the notebook as it is written, never those of one run's parameters. */
export async function syncOf(
  { name, content, injection }: NotebookFile,
  project: Project,
  cells: readonly Cell[],
  facts: NotebookFacts
): Promise<ProjectChange> {
  if (injection) {
    const written = new StoredNotebook(name, content);
    cells = written.cells();
    if (kernelWish(written.metadata()).language === 'python') {
      facts = (await loadAnalyzer())
        .withModules(facts.modules?.found ?? NO_MODULES)
        .facts(cells);
    }
  }
  return file => syncProject(file, project.notebook, cells, facts);
}
