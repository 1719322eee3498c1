import type { TranslationBundle } from '@jupyterlab/translation';
import type { ApprovalOrigin } from '../../core/safety/approvals';
import { messageOf } from '../../core/util/errors';
import type { NotebookFacts } from '../../core/facts/facts';
import type { Answer, Question } from '../../core/run/host';
import type { Safety } from '../../core/safety/safety';

import type { Cell, Notebook } from '../../core/notebook/notebook';
import type { Block, Places } from '../../core/safety/policy';
import { syncProject } from '../../core/safety/project';
import { setProjectCells } from '../../core/safety/projectCells';
import type { ProjectFile } from '../../core/safety/projectFile';
import { setProjectFunction } from '../../core/safety/projectFunctions';
import { withinRoot } from '../../core/safety/remedies';
import { Review } from '../../core/safety/review';
import type { ProjectGrant } from '../../core/safety/trust';
import {
  pruneApprovals,
  type UserApprovals
} from '../../core/safety/userApprovals';
import { loadAnalyzer } from '../analyzer';
import { gist } from './excerpts';
import { forget, remember, versionsOf } from './history';
import { Inspection, type Subject } from './inspection';
import type { Permissions } from './permissions';
import type { INotebookSafety } from './tokens';

/** Safe mode for one open notebook, and a person's decisions about it. */
export class NotebookSafety implements INotebookSafety {
  /** Why the last run could not bring the stored approvals up to date. */
  syncProblem: string | null = null;
  private readonly _givenHere = new Set<string>();

  constructor(
    readonly notebook: Notebook,
    readonly permissions: Permissions,
    readonly trans: TranslationBundle
  ) {}

  get places(): Places {
    return this.permissions.places;
  }

  refresh(): Promise<void> {
    return this.permissions.refresh();
  }

  safety(): Safety | null {
    return this.permissions.safety();
  }

  async onAnalysed(facts: NotebookFacts): Promise<void> {
    if (!this.safety()) {
      return;
    }
    const cells = this.notebook.cells();
    // A read-only project must still run. What is not synced grants nothing more.
    const results = await Promise.allSettled([
      this._prune(cells, facts),
      this.permissions.amendProject((file, notebook) =>
        syncProject(file, notebook, cells, facts)
      )
    ]);
    const failure = results.find(result => result.status === 'rejected');
    this.syncProblem = failure ? messageOf(failure.reason) : null;
    const inspection = this._inspect(cells, facts);
    if (inspection?.review.safety.approvals.some(store => store.cells.size)) {
      const approved = cells
        .map(cell => inspection.ofCell(cell))
        .filter(({ verdict }) => verdict.grant.effects.length);
      this._remember(inspection, approved);
    }
  }

  async ask(question: Question, signal: AbortSignal): Promise<Answer> {
    const { askBeforeRun } = await import('./dialogs');
    return askBeforeRun(this, question, signal);
  }

  async offerToAllow(key: string, blocks: readonly Block[]): Promise<boolean> {
    const { offerToAllow } = await import('./dialogs');
    return offerToAllow(this, key, blocks);
  }

  /** Loads the parser. Null with safe mode off. */
  async inspect(): Promise<Inspection | null> {
    if (!this.safety()) {
      return null;
    }
    const analyzer = await loadAnalyzer();
    const cells = this.notebook.cells();
    return this._inspect(cells, analyzer.facts(cells));
  }

  async approve(
    inspection: Inspection,
    subjects: readonly Subject[],
    where: ApprovalOrigin
  ): Promise<void> {
    const { review, cells } = inspection;
    if (where === 'user') {
      await this.permissions.editUser(approvals =>
        subjects.forEach(each => this._approveForUser(approvals, review, each))
      );
    } else {
      await this.permissions.grantInProject((file, notebook) =>
        subjects.reduce(
          (rest, each) => this._approveInProject(rest, notebook, review, each),
          syncProject(file, notebook, cells, review.facts)
        )
      );
    }
    this._remember(inspection, subjects);
  }

  /** From every store that approves it. */
  async revoke(inspection: Inspection, subject: Subject): Promise<void> {
    await this.permissions.editUser(({ cells, functions }) =>
      subject.kind === 'cell'
        ? cells.delete(subject.verdict.hash)
        : functions.delete(subject.verdict.definition.name)
    );
    forget(inspection.versionsOf(subject, this.permissions.id)[0]);
    if (subject.verdict.approvedBy.includes('project')) {
      await this.permissions.amendProject((file, notebook) =>
        subject.kind === 'cell'
          ? setProjectCells(file, notebook, [[subject.verdict.hash, null]])
          : setProjectFunction(
              file,
              notebook,
              subject.verdict.definition,
              false
            )
      );
    }
  }

  /** Give only grants that the person has seen. */
  async trust(grants: readonly ProjectGrant[]): Promise<void> {
    await this.permissions.trust(grants);
    // An entry counts only once a sync has bound it to a source.
    await this.onAnalysed((await loadAnalyzer()).facts(this.notebook.cells()));
  }

  allowUnguarded(allowed: boolean): Promise<void> {
    return this.permissions.editUser(approvals => {
      approvals.unguarded = allowed ? Date.now() : null;
    });
  }

  private _approveForUser(
    { cells, functions }: UserApprovals,
    review: Review,
    subject: Subject
  ): void {
    const at = Date.now();
    if (subject.kind === 'cell') {
      const { cell, blocks, verdict } = subject;
      const label = gist(cell.source, 40);
      cells.set(verdict.hash, { ...review.approval(cell, blocks), label, at });
      this._givenHere.add(verdict.hash);
    } else {
      const { name, hash } = subject.verdict.definition;
      functions.set(name, { hash, effects: subject.wanted, at });
      this._givenHere.add(hash);
    }
  }

  private _approveInProject(
    file: ProjectFile,
    notebook: string,
    review: Review,
    subject: Subject
  ): ProjectFile {
    if (subject.kind === 'function') {
      return setProjectFunction(
        file,
        notebook,
        subject.verdict.definition,
        true
      );
    }
    const approval = review.approval(subject.cell, subject.blocks);
    // The grant covers the root anyway, and these paths hold on this machine only.
    const targets = approval.targets.filter(
      target => withinRoot(target, this.places) === null
    );
    return setProjectCells(file, notebook, [
      [subject.verdict.hash, { ...approval, targets }]
    ]);
  }

  private async _prune(
    cells: readonly Cell[],
    facts: NotebookFacts
  ): Promise<void> {
    const prune = (approvals: UserApprovals): boolean => {
      const count = (): number =>
        approvals.cells.size + approvals.functions.size;
      const before = count();
      pruneApprovals(approvals, cells, facts, this._givenHere, Date.now());
      return count() < before;
    };
    // Tried on a copy first, which spares most runs a request.
    if (prune(this.permissions.userApprovals())) {
      await this.permissions.editUser(prune);
    }
  }

  private _inspect(
    cells: readonly Cell[],
    facts: NotebookFacts
  ): Inspection | null {
    const { places, id } = this.permissions;
    const safety = this.safety();
    return (
      safety &&
      new Inspection(
        new Review(facts, safety, places),
        cells,
        places,
        versionsOf(id)
      )
    );
  }

  private _remember(
    inspection: Inspection,
    subjects: readonly Subject[]
  ): void {
    const { id } = this.permissions;
    remember(subjects.flatMap(subject => inspection.versionsOf(subject, id)));
  }
}
