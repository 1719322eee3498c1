// The tools that only read notebooks.
import { summariseChapters } from '../../core/notebook/chapters';
import { messageOf } from '../../core/util/errors';
import { StoredNotebook } from '../../core/notebook/storedNotebook';
import { findNotebooks } from '../headless/discovery';
import { readNotebookFile } from '../notebook/file';
import { NotebookReview } from '../headless/notebookReview';
import { findNotebook } from './documents';
import { pathInput, READS, tool } from './tool';

export const listChapters = tool({
  name: 'list_chapters',
  description:
    "List a notebook's chapters (its Markdown headings). Pass a chapter's title or `ref` to run_notebook.",
  annotations: READS,
  input: { path: pathInput },
  async run({ path }, context) {
    const { name, content } = (await findNotebook(path, context)).file;
    const cells = new StoredNotebook(name, content).cells();
    return { path: name, chapters: summariseChapters(cells) };
  }
});

export const listPendingApprovals = tool({
  name: 'list_pending_approvals',
  description:
    'List the cells and functions whose write, delete, process or network effects nobody has approved, in a notebook or a folder. It reads the source and runs nothing, so effects inside libraries show only in a run.',
  annotations: READS,
  input: { path: pathInput.default('.') },
  async run({ path }, { workspace, flags }) {
    const { found } = await findNotebooks([workspace.resolve(path)], {});
    const waits = (one: { waiting: string[] }): boolean =>
      one.waiting.length > 0;
    const notebooks = [];
    for (const name of flags.safe ? found : []) {
      try {
        const file = readNotebookFile(workspace.resolve(name));
        const review = await NotebookReview.open(
          file,
          workspace.project(file.path),
          flags
        );
        const listing = review.listing();
        const cells = listing.cells.filter(waits);
        const functions = listing.functions.filter(waits);
        if (cells.length || functions.length) {
          notebooks.push({ path: name, cells, functions });
        }
      } catch (error) {
        notebooks.push({ path: name, error: messageOf(error) });
      }
    }
    return {
      safeMode: flags.safe,
      notebooks,
      howToApprove:
        'Only your user can approve. Ask them to run `nbwarden approvals NOTEBOOK --approve @N` (N is index + 1) or `--approve FUNCTION`, and then to restart this server.'
    };
  }
});
