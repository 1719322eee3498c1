// Safe mode for one open notebook, and the decisions that a person makes about it.
import { storedHashes } from '../../core/notebook/cacheLine';
import { showErrorMessage } from '@jupyterlab/apputils';
import type { TranslationBundle } from '@jupyterlab/translation';
import { Signal } from '@lumino/signaling';
import type { Analyzer, NotebookFacts } from '../../core/facts/facts';
import type { Cell, Notebook } from '../../core/notebook/notebook';
import type { Answer, Question } from '../../core/run/host';
import { lastingId } from '../../core/safety/approvals';
import type { Block, Places, Right } from '../../core/safety/policy';
import { bindProject, syncProject } from '../../core/safety/project';
import { setProjectCells } from '../../core/safety/projectCells';
import type { ProjectFile } from '../../core/safety/projectFile';
import { setProjectFunction } from '../../core/safety/projectFunctions';
import { rightOfAnswer, rightsToOffer } from '../../core/safety/remedies';
import { Review } from '../../core/safety/review';
import {
  distinctRights,
  mayOutlastEdits,
  placed
} from '../../core/safety/rights';
import type { Safety } from '../../core/safety/safety';
import type { ProjectGrant } from '../../core/safety/trust';
import {
  bindApprovals,
  pruneApprovals,
  revokeCell,
  type UserApprovals
} from '../../core/safety/userApprovals';
import { messageOf } from '../../core/util/errors';
import { gist } from './excerpts';
import { forget, remember, versionsOf } from './approvedSources';
import { Inspection, type Inspected } from './inspection';
import type { Permissions } from './permissions';
import type { INotebookSafety } from './tokens';

/** A write that review found is kept for every cell in which it finds the same. Any other is kept for its cell. */
function keepWrites(
  { writes, cellWrites }: UserApprovals,
  { cell, wanted, missing }: Inspected,
  kept: ReadonlySet<string | null>
): void {
  const id = lastingId(cell);
  for (const { target } of wanted
    .filter(mayOutlastEdits)
    .filter(each => kept.has(each.target))) {
    if (
      missing.some(
        ({ effect, pattern }) => effect === 'write' && pattern === target
      )
    ) {
      writes.add(target!);
    } else {
      cellWrites.set(id, [
        ...new Set([...(cellWrites.get(id) ?? []), target!])
      ]);
    }
  }
}

export class NotebookSafety implements INotebookSafety {
  readonly changed = new Signal<this, void>(this);
  readonly agentBlocksChanged = new Signal<this, void>(this);
  /** Why the last run could not bring the stored approvals up to date. */
  syncProblem: string | null = null;
  private readonly _givenHere = new Set<string>();
  /** By source: what the guard blocked when an agent ran it. */
  private readonly _agentBlocks = new Map<string, readonly Block[]>();

  /** `_isSaved` says whether the notebook is as its file has it. */
  constructor(
    readonly notebook: Notebook,
    readonly permissions: Permissions,
    readonly trans: TranslationBundle,
    private readonly _isSaved: () => boolean
  ) {
    permissions.changed.connect(() => this.changed.emit(), this);
    permissions.settingsChanged.connect(() => this.changed.emit(), this);
  }

  dispose(): void {
    Signal.clearData(this);
  }

  get places(): Places {
    return this.permissions.places;
  }

  refresh(): Promise<void> {
    return this.permissions.refresh();
  }

  analyzer(): Promise<Analyzer> {
    return this.permissions.analyzerFor(this.notebook.cells());
  }

  inForce(): Safety | null {
    return this.permissions.inForce();
  }

  safety(): Safety | null {
    return this.permissions.safety();
  }

  /** Takes no approval away: the edit that made one stale may yet be undone. */
  async onAnalysed(facts: NotebookFacts): Promise<void> {
    if (!this.safety()) {
      return;
    }
    const { permissions } = this;
    const cells = this.notebook.cells();
    const bind = (approvals: UserApprovals): boolean =>
      bindApprovals(approvals, cells, facts);
    // A read-only project must still run.
    const results = await Promise.allSettled([
      // Tried on a copy first, which spares most runs a request.
      bind(permissions.userApprovals()) && permissions.editUser(bind),
      permissions.narrowProject((file, notebook) =>
        bindProject(file, notebook, cells, facts)
      )
    ]);
    const failure = results.find(result => result.status === 'rejected');
    this.syncProblem = failure ? messageOf(failure.reason) : null;
    const inspection = this._inspect(cells, facts, false);
    if (inspection?.review.safety.approvals.some(store => store.cells.size)) {
      const approved = cells
        .map(cell => inspection.ofCell(cell))
        // An edit that a kept write lets run was never shown to anyone.
        .filter(
          ({ reviewed, missing }) =>
            reviewed.isSourceApproved &&
            reviewed.grant.length &&
            !missing.length
        );
      this._remember(inspection, approved);
    }
  }

  async ask(question: Question, signal: AbortSignal): Promise<Answer> {
    const { askBeforeRun } = await import('./dialogs');
    return askBeforeRun(this, question, signal);
  }

  async askEffect(
    cell: Cell,
    block: Block,
    signal: AbortSignal
  ): Promise<Right[]> {
    const { askWhileWaiting } = await import('./dialogs');
    const { places } = this;
    const offers = rightsToOffer(block, places);
    const reach = await askWhileWaiting(this, cell, block, offers, signal);
    if (reach === null) {
      return [];
    }
    const right = rightOfAnswer(offers, reach);
    const inspection = reach === 'once' ? null : await this.inspect();
    // The source that runs is the one that was asked about, and an edit since gets nothing.
    if (
      inspection &&
      inspection.cells[inspection.indexOf(cell.key)]?.source === cell.source
    ) {
      const subject = { ...inspection.ofCell(cell), wanted: [right] };
      await this.approve(inspection, [subject], new Set([right.target])).catch(
        error => {
          void showErrorMessage(
            this.trans.__('Allowed for this run only'),
            messageOf(error)
          );
        }
      );
    }
    return [placed(right, places)];
  }

  async offerToAllow(key: string, blocks: readonly Block[]): Promise<boolean> {
    const { offerToAllow } = await import('./dialogs');
    return offerToAllow(this, key, blocks);
  }

  /** Lists blocks for the person to decide about, which allows nothing. With none, takes the cell's off the list. */
  noteAgentBlocks({ source }: Cell, blocks: readonly Block[]): void {
    this._agentBlocks.set(source, blocks);
    this.agentBlocksChanged.emit();
    this.changed.emit();
  }

  /** None once the cell is edited. */
  agentBlocks({ source }: Cell): readonly Block[] {
    return this._agentBlocks.get(source) ?? [];
  }

  async stillRefuses(key: string): Promise<boolean> {
    const inspection = await this.inspect();
    const cell = inspection?.cells[inspection.indexOf(key)];
    return Boolean(cell && inspection.review.cell(cell).refusal);
  }

  /** Loads the parser. Null with safe mode off. `asksLater` leaves unknown targets to the guard's question. */
  async inspect(asksLater = false): Promise<Inspection | null> {
    if (!this.safety()) {
      return null;
    }
    const analyzer = await this.analyzer();
    const cells = this.notebook.cells();
    return this._inspect(cells, analyzer.facts(cells), asksLater);
  }

  /** The same sources, under what is allowed now. */
  reinspect({ review }: Inspection): Inspection | null {
    return this._inspect(review.cells, review.facts, review.asksLater);
  }

  /** Stores what each subject wants as the person's own. Writes to the targets in `kept` outlast an edit. */
  async approve(
    inspection: Inspection,
    subjects: readonly Inspected[],
    kept: ReadonlySet<string | null> = new Set()
  ): Promise<void> {
    const { review, cells } = inspection;
    const approved = new Set(
      subjects.map(subject => subject.kind === 'cell' && subject.cell.key)
    );
    // A cell that still waits may be an edit of an approved one, which an undo brings back.
    const prunes = cells.every(
      cell => approved.has(cell.key) || !review.cell(cell).missing.length
    );
    await this.permissions.editUser(approvals => {
      subjects.forEach(each => this._approveForUser(approvals, review, each));
      subjects.forEach(each => keepWrites(approvals, each, kept));
      if (prunes) {
        pruneApprovals(
          approvals,
          cells,
          review.facts,
          this._givenHere,
          Date.now()
        );
      }
    });
    this._remember(inspection, subjects);
  }

  /** Gives the project what the subject has and wants. */
  async approveForProject(
    inspection: Inspection,
    subject: Inspected
  ): Promise<void> {
    const { cells, facts } = inspection.review;
    // The team's entries go only for code that has left the saved notebook.
    const update = this._isSaved() ? syncProject : bindProject;
    await this.permissions.grantInProject((file, notebook) =>
      this._approveInProject(
        update(file, notebook, cells, facts),
        notebook,
        inspection.review,
        subject
      )
    );
    this._remember(inspection, [subject]);
  }

  /** From every store that approves it. */
  async revoke(inspection: Inspection, subject: Inspected): Promise<void> {
    const hashes = storedHashes(subject.cell.source);
    await this.permissions.editUser(approvals => {
      if (subject.kind === 'function') {
        approvals.functions.delete(subject.reviewed.definition.name);
      } else {
        hashes.forEach(hash =>
          revokeCell(approvals, hash, subject.reviewed.grant)
        );
      }
    });
    forget(inspection.versionsOf(subject, this.permissions.id)[0]);
    if (subject.reviewed.approvedBy.includes('project')) {
      await this.permissions.amendProject((file, notebook) =>
        subject.kind === 'cell'
          ? setProjectCells(
              file,
              notebook,
              hashes.map(hash => [hash, null])
            )
          : setProjectFunction(
              file,
              notebook,
              subject.reviewed.definition,
              null
            )
      );
    }
  }

  /** Give only grants that the person has seen. */
  async trust(grants: readonly ProjectGrant[]): Promise<void> {
    await this.permissions.trust(grants);
    // An entry counts only once it is bound to a source.
    await this.onAnalysed((await this.analyzer()).facts(this.notebook.cells()));
  }

  allowUnguarded(allowed: boolean): Promise<void> {
    return this.permissions.editUser(approvals => {
      approvals.unguarded = allowed ? Date.now() : null;
    });
  }

  private _approveForUser(
    { cells, functions }: UserApprovals,
    review: Review,
    subject: Inspected
  ): void {
    const at = Date.now();
    if (subject.kind === 'cell') {
      const { cell, wanted, reviewed } = subject;
      const label = gist(cell.source, 40);
      cells.set(reviewed.hash, {
        ...review.approval(cell, 'user', wanted),
        label,
        at
      });
      this._givenHere.add(reviewed.hash);
    } else {
      const { definition } = subject.reviewed;
      functions.set(definition.name, {
        ...review.functionApproval(definition, 'user', subject.wanted),
        at
      });
      this._givenHere.add(definition.hash);
    }
  }

  private _approveInProject(
    file: ProjectFile,
    notebook: string,
    review: Review,
    subject: Inspected
  ): ProjectFile {
    const rights = distinctRights([
      ...subject.reviewed.grant,
      ...subject.wanted
    ]);
    return subject.kind === 'function'
      ? setProjectFunction(file, notebook, subject.reviewed.definition, rights)
      : setProjectCells(file, notebook, [
          [
            subject.reviewed.hash,
            review.approval(subject.cell, 'project', rights)
          ]
        ]);
  }

  private _inspect(
    cells: readonly Cell[],
    facts: NotebookFacts,
    asksLater: boolean
  ): Inspection | null {
    const { places, id } = this.permissions;
    const safety = this.safety();
    return (
      safety &&
      new Inspection(
        new Review(facts, safety, places, cells, asksLater),
        versionsOf(id)
      )
    );
  }

  private _remember(
    inspection: Inspection,
    subjects: readonly Inspected[]
  ): void {
    const { id } = this.permissions;
    remember(subjects.flatMap(subject => inspection.versionsOf(subject, id)));
  }
}
