// A notebook file's cells and functions, with what the project file approves of them.
import {
  effectsOf,
  type Effect,
  type Finding,
  type NotebookFacts
} from '../../core/facts/facts';
import { numberedCells } from '../../core/notebook/injected';
import { firstLine } from '../../core/notebook/naming';
import { isRunnable, type Cell } from '../../core/notebook/notebook';
import type { Right } from '../../core/safety/policy';
import { describeFinding, Review } from '../../core/safety/review';
import { distinctRights, rightOfFinding } from '../../core/safety/rights';
import { StoredNotebook } from '../../core/notebook/storedNotebook';
import { analyzerFor, analyzerInProject } from './analyzer';
import { absolute } from '../system/files';
import type { SafeFlags } from '../flags/flags';
import { kernelFolder, type KernelFlags } from '../kernels/kernels';
import type { NotebookFile } from '../notebook/file';
import type { Project, ProjectChange } from './project';
import { syncOf } from './projectSync';
import { safetyOf } from './safety';

interface Standing {
  approved: boolean;
  /** The effects that its approval grants. */
  granted: readonly Effect[];
  /** The same, each with its target. */
  rights: readonly Right[];
  /** What review finds that neither an approval nor policy covers. */
  waiting: string[];
  /** The rights that would cover that. */
  needs: readonly Right[];
}

export interface ApprovalListing {
  path: string;
  cells: (Standing & { index: number; id: string | null; code: string })[];
  functions: (Standing & { name: string; index: number })[];
}

/** A notebook file as the project file judges it, without running anything. */
export class NotebookReview {
  private constructor(
    private readonly _file: NotebookFile,
    private readonly _project: Project,
    private readonly _flags: SafeFlags & KernelFlags,
    readonly cells: readonly Cell[],
    readonly facts: NotebookFacts,
    readonly synced: ProjectChange
  ) {}

  static async open(
    file: NotebookFile,
    project: Project,
    flags: SafeFlags & KernelFlags = { safe: true }
  ): Promise<NotebookReview> {
    const notebook = new StoredNotebook(
      file.name,
      file.content,
      file.injection
    );
    const analyzer = await analyzerInProject(
      notebook,
      {
        file: file.path,
        root: project.root,
        server: flags.server,
        cwd: flags.cwd
      },
      analyzerFor(notebook.metadata())
    );
    const cells = notebook.cells();
    const facts = analyzer.facts(cells);
    const synced = await syncOf(file, project, cells, facts);
    return new NotebookReview(
      file,
      project,
      flags,
      numberedCells(cells),
      facts,
      synced
    );
  }

  review(file = this._project.file): Review {
    const { root, notebook, granted } = this._project;
    const safety = safetyOf(
      { ...this._flags, safe: true },
      { file: this.synced(file), notebook, granted },
      'approved',
      absolute
    );
    const folder = kernelFolder(this._file.path, this._flags);
    return new Review(this.facts, safety!, { root, folder }, this.cells);
  }

  listing(): ApprovalListing {
    const review = this.review();
    const waiting = (missing: readonly Finding[]): string[] => [
      ...new Set(missing.map(describeFinding))
    ];
    const bare = (rights: readonly Right[]): Right[] =>
      rights.map(({ effect, target }) => ({ effect, target }));
    return {
      path: this._file.name,
      cells: this.cells.filter(isRunnable).map(cell => {
        const { refusal, approvedBy, grant, missing } = review.cell(cell);
        return {
          index: Number(cell.key),
          id: cell.id,
          code: firstLine(cell.source),
          approved: approvedBy.length > 0 || refusal === null,
          granted: effectsOf(grant),
          rights: bare(grant),
          waiting: waiting(missing),
          needs: distinctRights(missing.map(rightOfFinding))
        };
      }),
      functions: [...this.facts.functions.values()].flatMap(definition => {
        const { isAllowed, grant, missing } = review.function(definition);
        return definition.kind === 'class' && !isAllowed && !missing.length
          ? []
          : {
              name: definition.name,
              index: Number(definition.place.cellKey),
              approved: isAllowed,
              granted: effectsOf(grant),
              rights: bare(grant),
              waiting: waiting(missing),
              needs: distinctRights(missing.map(rightOfFinding))
            };
      })
    };
  }
}
