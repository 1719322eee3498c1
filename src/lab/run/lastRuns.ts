// What became of one notebook's cells, in runs and outside them, and where Resume goes on.
import { clearFingerprint } from '../../core/run/fingerprint';
import { asObject } from '../../core/util/json';
import { RunState, type RunScope } from '../../core/run/runState';
import { isSettled, type CellReport } from '../../core/run/report';
import { isRunnable } from '../../core/notebook/notebook';
import type { LabNotebook } from '../common/labNotebook';
import type { LastReport, Terms } from '../recovery/host';
import type { StockExecution } from './kernelWatch';
import {
  BLANK_REPORT,
  restoreOutcomes,
  saveOutcomes,
  type Outcomes
} from './savedOutcomes';
import { isSlowOrLarge, type Usage } from '../../core/run/usage';
import { readOptions } from '../../core/run/options';
import type { NotebookStore } from './store';

/** One that was recovered was not timed. */
export type CellExecution = Pick<StockExecution, 'source' | 'ending'> & {
  readonly seconds?: number;
};

interface UnfinishedRun {
  readonly turns: readonly string[];
  readonly left: readonly string[];
  readonly scope: RunScope | null;
  readonly terms: Terms;
}

/** Saving takes time in proportion to the notebook, so it is not done for each cell. */
const SAVE_AFTER_MS = 2000;

const PAGE_CLOSED: CellReport = {
  ...BLANK_REPORT,
  status: 'cancelled',
  reason: { kind: 'notebook-closed' },
  message: 'the notebook was closed'
};

/** Ask it only once the notebook has loaded: saved cells are matched with its own. */
export class LastRuns {
  /** By key: what each slow or large cell took, until it is edited or runs again. */
  readonly usage = new Map<string, Usage>();
  private _terms: Terms | null = null;
  /** Of the last run, but for one of a single cell. */
  private _turns: readonly string[] = [];
  /** The unfinished run that Resume comes back to, if the present one reaches its end. */
  private _setAside: UnfinishedRun | null = null;
  private _kernelId: string | null = null;
  private _running: string | null = null;
  private _saving: number | undefined;
  private _hasRecovered = false;
  private _isClosed = false;
  private _runState: RunState | null = null;
  private _loadedOutcomes: Outcomes | null = null;

  constructor(
    private readonly _notebook: LabNotebook,
    private readonly _store: NotebookStore,
    private readonly _isResumeInKernel: () => boolean
  ) {}

  get runState(): RunState {
    if (!this._runState) {
      const { memory } = asObject(this._store.unfinished);
      this._runState = memory
        ? RunState.restore(memory, this._notebook.cells())
        : new RunState();
    }
    return this._runState;
  }

  /** By key: each cell that a run left unfinished, until it is edited or runs again. */
  get outcomes(): ReadonlyMap<string, LastReport> {
    return this._outcomes.reports;
  }

  get terms(): Terms {
    return this._terms ?? readOptions('resume', this._store.unfinished);
  }

  /** The cell with which Resume would begin, if there is one. */
  get resumesAt(): string | undefined {
    return this._left().find(key => {
      const cell = this._notebook.cell(key);
      return cell && isRunnable(cell);
    });
  }

  /** Writes what marks, Resume and holds need after a reload, if that has changed. */
  flush(): void {
    if (this._saving === undefined) {
      return;
    }
    clearTimeout(this._saving);
    this._saving = undefined;
    const { runState, _running: running } = this;
    const reports = new Map(this.outcomes);
    const cells = this._notebook.cells();
    let saved = runState;
    if (this._isResumeInKernel()) {
      // The run goes on without this page, and another may see it to its end.
      saved = RunState.restore(runState.save(cells), cells);
      saved.advance([], 0);
    } else if (running !== null) {
      // If a reload finds this, nobody saw the cell end.
      saved = RunState.restore(runState.save(cells), cells);
      saved.noteUnfinished(running, 'cancelled');
      reports.set(running, PAGE_CLOSED);
    }
    this._store.unfinished = {
      ...this.terms,
      kernel: this._kernelId,
      memory: saved.save(cells),
      outcomes: saveOutcomes({ ...this._outcomes, reports }, cells)
    };
  }

  close(): void {
    this.flush();
    this._isClosed = true;
  }

  /** A cell may have come back under a new key, as when a file without ids is reloaded. */
  rematch(): void {
    const isLost = (key: string): boolean => !this._notebook.cell(key);
    // While a save is due, the store is behind and the old cells are gone.
    if (
      this._runState &&
      this._saving === undefined &&
      this._store.unfinished
    ) {
      const mentioned = [
        ...this._left(),
        ...this._runState.unfinished.keys(),
        ...this.outcomes.keys()
      ];
      if (mentioned.some(isLost)) {
        this._runState = this._loadedOutcomes = null;
      }
    }
  }

  /** Notes the notebook's kernel. False if what is remembered happened on another. */
  enterKernel(id: string | null): boolean {
    const earlier = this._kernelId ?? asObject(this._store.unfinished).kernel;
    const isSame = !earlier || earlier === id;
    if (!isSame && this._kernelId === null && !this._hasRecovered) {
      // Those marks are of a session that is over.
      this._loadedOutcomes = restoreOutcomes([], []);
    }
    this._kernelId = id;
    return isSame;
  }

  /** Call it before anything is remembered that happened on this kernel while the page was away. */
  noteRecovered(kernelId: string): void {
    if (!this.enterKernel(kernelId)) {
      this.restarted();
    }
  }

  /** What became of a cell in a run that this page did not conduct. Null leaves it no mark. */
  recovered(key: string, outcome: LastReport | null): void {
    this._hasRecovered = true;
    if (outcome) {
      this.ranInRun(key, outcome, undefined);
    } else {
      this.clearOutcome(key);
    }
    this._saveSoon();
  }

  /** For a change that was made straight to the memory. */
  touch(): void {
    this._saveSoon();
  }

  restarted(): void {
    this._turns = [];
    this._setAside = null;
    this.runState.restarted();
    // Without its variables, a held cell is not free to run either.
    for (const [key, { status }] of this.outcomes) {
      if (status === 'held') {
        this.clearOutcome(key);
      }
    }
    this._saveSoon();
  }

  noteRunning(key: string | null): void {
    this._running = key;
    this._saveSoon();
  }

  /** Makes Resume begin at this cell. False if the last run did not choose it. */
  rewindTo(key: string): boolean {
    const position = this._turns.indexOf(key);
    if (position >= 0) {
      this.runState.advance(this._turns, position);
    }
    return this.resumesAt === key;
  }

  /** Call it when a new run has its kernel, before that run takes Resume over. */
  setAsideUnfinished(incarnation?: string): void {
    if (incarnation) {
      this.runState.enter(incarnation);
    }
    const left = this._left();
    this._setAside = left.length
      ? {
          turns: this._turns,
          left,
          scope: this.runState.scope,
          terms: this.terms
        }
      : null;
  }

  beginRun(turns: readonly string[], terms: Terms): void {
    this._turns = turns;
    this._terms = terms;
    for (const key of turns) {
      if (this.outcomes.get(key)?.status === 'not-run') {
        this.clearOutcome(key);
      }
    }
  }

  /** A run that reached its end gives Resume back to the unfinished one before it. */
  endRun(turns: readonly string[]): void {
    const earlier = this._setAside;
    this._setAside = null;
    if (earlier && !this.runState.canResume) {
      const done = new Set(turns);
      const next = earlier.left.findIndex(key => !done.has(key));
      if (next >= 0) {
        this.runState.advance(earlier.left, next, earlier.scope);
        this._turns = earlier.turns;
        this._terms = earlier.terms;
      }
    }
    this._saveSoon();
    this.flush();
  }

  /** `source` is what was sent, if the cell was. */
  ranInRun(key: string, report: LastReport, source: string | undefined): void {
    const { reports, holders } = this._outcomes;
    if (isSettled(report) && !report.outputMissing) {
      reports.delete(key);
    } else {
      reports.set(key, report);
    }
    if (isSlowOrLarge(report)) {
      const { seconds, peakMemory } = report;
      this.usage.set(key, { seconds, peakMemory });
    } else {
      this.usage.delete(key);
    }
    const holder =
      report.heldBy !== undefined && this._notebook.cells()[report.heldBy];
    if (holder) {
      holders.set(key, holder.key);
    }
    if (report.status === 'ok' && source !== undefined) {
      this._store.noteDuration(
        source,
        report.computedSeconds ?? report.seconds
      );
    }
  }

  ranOutside(key: string, { source, ending, seconds }: CellExecution): void {
    this.clearOutcome(key);
    if (ending === 'ok') {
      this.runState.finished({ key, source });
      if (seconds !== undefined) {
        this._store.noteDuration(source, seconds);
      }
    } else {
      this.runState.noteUnfinished(key, ending, source);
    }
    if (ending !== 'cancelled') {
      clearFingerprint(this._notebook, key);
    }
    this._saveSoon();
  }

  /** False if the cell had none. */
  clearOutcome(key: string): boolean {
    this.usage.delete(key);
    const hadOne = this._outcomes.reports.delete(key);
    if (hadOne) {
      this._saveSoon();
    }
    return hadOne;
  }

  /** The cell that holds this one, as long as it does. */
  holder(key: string): string | undefined {
    const holder = this._outcomes.holders.get(key) ?? '';
    return this.runState.unfinished.has(holder) && this._notebook.model(holder)
      ? holder
      : undefined;
  }

  private get _outcomes(): Outcomes {
    return (this._loadedOutcomes ??= restoreOutcomes(
      asObject(this._store.unfinished).outcomes,
      this._notebook.cells()
    ));
  }

  private _left(): readonly string[] {
    return this.runState.canResume ? this.runState.leftToResume() : [];
  }

  private _saveSoon(): void {
    if (!this._isClosed) {
      this._saving ??= window.setTimeout(() => this.flush(), SAVE_AFTER_MS);
    }
  }
}
