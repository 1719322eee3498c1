// Safe mode during one run of a notebook file: what is allowed, and what the answers of a person store.
import type { NotebookFacts } from '../../core/facts/facts';
import type { Cell, Notebook } from '../../core/notebook/notebook';
import type { Answer, Host, Question } from '../../core/run/host';
import type { Block, Right } from '../../core/safety/policy';
import {
  recordProjectCells,
  setProjectCells
} from '../../core/safety/projectCells';
import { allowInProject } from '../../core/safety/projectFile';
import {
  allowancesFor,
  rightOfAnswer,
  rightsToOffer,
  type Offers,
  type Reach
} from '../../core/safety/remedies';
import { Review } from '../../core/safety/review';
import {
  mayOutlastEdits,
  placed,
  rightOfFinding
} from '../../core/safety/rights';
import type { Admission, Safety } from '../../core/safety/safety';
import { hashCode } from '../../core/notebook/cacheLine';
import { reasonOf, shown } from '../system/files';
import type { SafeFlags } from '../flags/flags';
import type { FreshKernel, KernelFlags } from '../kernels/kernels';
import type { NotebookFile } from '../notebook/file';
import type { TerminalAnswer } from '../terminal/ask';
import { analyzerInProject } from './analyzer';
import type { Project, ProjectChange } from './project';
import { syncOf } from './projectSync';
import { safetyOf } from './safety';

export interface ApprovalOptions {
  readonly flags: SafeFlags & KernelFlags;
  readonly admission: Admission;
  readonly project: Project;
  /** Whether the cells that start are recorded in the project file. */
  readonly record?: boolean;
  /** Asks a person about unapproved cells. */
  ask?(question: Question, signal: AbortSignal): Promise<TerminalAnswer>;
  /** Asks a person about an effect while its cell waits. Null is no. */
  askEffect?(
    cell: Cell,
    block: Block,
    offers: Offers,
    signal: AbortSignal
  ): Promise<Reach | null>;
}

export class RunApprovals {
  readonly warnings = new Set<string>();
  private _safety: Safety | null;
  private _facts?: NotebookFacts;
  /** Held back until the run is certain to go ahead, so that a no changes nothing. */
  private _unwrittenSync?: ProjectChange;

  constructor(
    private readonly _notebook: Notebook,
    private readonly _file: NotebookFile,
    private readonly _kernel: Pick<
      FreshKernel,
      'places' | 'policyPath' | 'landlock'
    >,
    private readonly _options: ApprovalOptions
  ) {
    this._safety = this._readSafety();
  }

  /** The part of a `Host` that concerns approvals. */
  get host(): Pick<
    Host,
    'safety' | 'onAnalysed' | 'ask' | 'askEffect' | 'analyzer'
  > {
    const { ask, askEffect } = this._options;
    return {
      analyzer: () =>
        analyzerInProject(this._notebook, {
          file: this._file.path,
          root: this._options.project.root,
          server: this._options.flags.server,
          cwd: this._options.flags.cwd
        }),
      safety: () => this._safety,
      onAnalysed: facts => this._sync(facts),
      ask: ask && ((question, signal) => this._ask(question, signal)),
      askEffect:
        askEffect &&
        ((cell, block, signal) => this._askEffect(cell, block, signal))
    };
  }

  /** Call it after the run, with the sources of the cells that started. */
  async finish(started: readonly string[]): Promise<void> {
    const { record, flags, project } = this._options;
    const recorded = record && flags.safe ? started : [];
    if (recorded.length || this._unwrittenSync) {
      await this._update(file =>
        recordProjectCells(file, project.notebook, recorded)
      );
    }
  }

  private _readSafety(): Safety | null {
    const { flags, project, admission } = this._options;
    const { policyPath, landlock } = this._kernel;
    const safety = safetyOf(flags, project, admission, policyPath);
    return safety && { ...safety, confined: Boolean(landlock?.ruleset) };
  }

  private _review(): Review {
    const asksLater = this._options.askEffect !== undefined;
    return new Review(
      this._facts!,
      this._safety!,
      this._kernel.places,
      this._notebook.cells(),
      asksLater
    );
  }

  /** A project file that cannot be written costs a warning, and never the run's results. */
  private async _update(change: ProjectChange): Promise<void> {
    const { project } = this._options;
    const sync = this._unwrittenSync;
    this._unwrittenSync = undefined;
    await project
      .update(file => change(sync ? sync(file) : file))
      .catch(error =>
        this.warnings.add(
          `${shown(project.path)} was not updated: ${reasonOf(error)}`
        )
      );
    this._safety = this._readSafety();
  }

  private async _sync(facts: NotebookFacts): Promise<void> {
    const { project, ask } = this._options;
    const sync = await syncOf(
      this._file,
      project,
      this._notebook.cells(),
      facts
    );
    this._facts = facts;
    if (!ask) {
      return this._update(sync);
    }
    this._unwrittenSync = sync;
    project.file = sync(project.file);
    this._safety = this._readSafety();
  }

  private async _ask(question: Question, signal: AbortSignal): Promise<Answer> {
    const { unapproved } = question;
    if (!this._facts || !this._safety || !unapproved.length) {
      return 'run';
    }
    const answer = await this._options.ask!(question, signal);
    if (answer === 'cancel' || answer === 'run') {
      this._unwrittenSync = undefined;
      return answer;
    }
    const review = this._review();
    const approvals = unapproved.map(
      ({ cell, hash }) =>
        [hash, review.approval(cell, 'project', review.wanted(cell))] as const
    );
    const allowances = (answer === 'always' ? unapproved : [])
      .flatMap(({ missing }) =>
        missing.map(rightOfFinding).filter(mayOutlastEdits)
      )
      .map(right => allowancesFor(right, review.places)[0]);
    await this._update(file =>
      allowances.reduce(
        allowInProject,
        setProjectCells(file, this._options.project.notebook, approvals)
      )
    );
    return 'run';
  }

  private async _askEffect(
    cell: Cell,
    block: Block,
    signal: AbortSignal
  ): Promise<Right[]> {
    const { places } = this._kernel;
    const offers = rightsToOffer(block, places);
    const reach = await this._options.askEffect!(cell, block, offers, signal);
    if (reach === null) {
      return [];
    }
    const right = rightOfAnswer(offers, reach);
    if (reach !== 'once') {
      const approval = this._review().approval(cell, 'project', [right]);
      await this._update(file =>
        setProjectCells(file, this._options.project.notebook, [
          [hashCode(cell.source), approval]
        ])
      );
    }
    return [placed(right, places)];
  }
}
