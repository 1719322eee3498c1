// Decides which cells of a run may be restored or saved, and on what terms.
import { asksToSave, savesResults } from '../notebook/cacheLine';
import type { Cell } from '../notebook/notebook';
import type { AnalysisCache, Snapshot } from './analysisCache';
import type { Host, RunOptions } from './host';
import type { RunState } from './runState';
import { needsAmong, wantsNeeded, type Need } from './plan';
import { NotebookFlows } from './resultFacts';
import type { ResultsListing, ResultsQuery, ResultTerms } from './resultTerms';
import type { Widened } from './widen';

/** How the store's listing names a notebook, whichever host ran it. */
export function nameInStore(folder: string, path: string): string {
  return `${folder}/${path.split(/[\\/]/).at(-1)}`;
}

function choiceOf(
  { source, injected }: Cell,
  isSwitchedOn: boolean
): ResultTerms['choice'] {
  const asks = injected ? false : asksToSave(source);
  return asks ? 'line' : asks !== false && isSwitchedOn ? 'switch' : 'none';
}

/** The keys of the cells that a run will restore, if their inputs turn out as when they were saved. */
export async function withSavedResult(
  cells: readonly Cell[],
  isSwitchedOn: boolean,
  ask: (query: ResultsQuery) => Promise<ResultsListing | null>
): Promise<Set<string>> {
  const asking = cells.filter(cell => choiceOf(cell, isSwitchedOn) !== 'none');
  const listing = asking.length
    ? await ask({ of: asking.map(({ source }) => source) })
    : null;
  return new Set(listing?.results.flatMap(({ of }) => asking[of!]?.key ?? []));
}

type Plan = Pick<Widened, 'supporting' | 'causes'> & Partial<Widened>;

interface Known {
  readonly flows: Promise<NotebookFlows>;
  needs?: Map<string, Need[]>;
}

export class SavedResults {
  private readonly _known = new WeakMap<Snapshot, Known>();
  private readonly _hasLine = new WeakMap<Snapshot, boolean>();
  /** By source. A busy kernel may be slow to answer, so each is asked for once. */
  private readonly _listings = new Map<
    string,
    Promise<ResultsListing | null> | undefined
  >();

  constructor(
    private readonly _host: Host,
    private readonly _options: RunOptions,
    private readonly _analysis: AnalysisCache,
    private readonly _plan: () => Plan
  ) {}

  /** `memory` is as it will be when the cell's time comes. Undefined if no cell of the notebook is saved. */
  async terms(
    cell: Cell,
    runState: RunState
  ): Promise<ResultTerms | undefined> {
    const snapshot = this._analysis.now();
    if (!this._savesAny(snapshot)) {
      return undefined;
    }
    const { notebook, places, secrets } = this._host;
    const choice = this._choiceOf(cell);
    if (choice === 'none') {
      return { choice, secrets };
    }
    const flows = await this._knownOf(snapshot).flows;
    const isRemote = choice === 'switch' && flows.readsServer(cell.key);
    return {
      choice,
      secrets,
      ...flows.facts(
        cell.key,
        key => runState.executionLog.latest(key)?.source
      ),
      ...(isRemote && { obstacle: { why: 'server' } }),
      refresh: this._refreshes(cell.key),
      feedsOnly: await this._feedsOnly(cell.key, snapshot),
      notebook: nameInStore(
        this._host.notebookFolder ?? places.folder,
        notebook.path
      )
    };
  }

  /** Whether the store has a result of this code. Only the cell's turn can tell whether that holds. */
  async isLikelyRestored(cell: Cell): Promise<boolean> {
    const { source } = cell;
    if (!this._mayRestore(cell)) {
      return false;
    }
    if (!this._listings.has(source)) {
      this._listings.set(source, this._host.runner.results?.({ of: [source] }));
    }
    return Boolean((await this._listings.get(source))?.results.length);
  }

  private get _isSwitchedOn(): boolean {
    const { saveResults } = this._options;
    return saveResults || savesResults(this._host.notebook.metadata());
  }

  private _savesAny(snapshot: Snapshot): boolean {
    if (!this._options.usesResults) {
      return false;
    }
    if (!this._hasLine.has(snapshot)) {
      const hasLine = snapshot.cells.some(
        ({ type, source }) => type === 'code' && asksToSave(source)
      );
      this._hasLine.set(snapshot, hasLine);
    }
    return this._hasLine.get(snapshot)! || this._isSwitchedOn;
  }

  private _choiceOf(cell: Cell): ResultTerms['choice'] {
    return this._options.usesResults
      ? choiceOf(cell, this._isSwitchedOn)
      : 'none';
  }

  private _mayRestore(cell: Cell): boolean {
    return this._choiceOf(cell) !== 'none' && !this._refreshes(cell.key);
  }

  /** A cell that runs only to give a missing input is not refreshed. Run Changed takes a cell that reads a server only to read it again. */
  private _refreshes(key: string): boolean {
    const { refresh = false, choice } = this._options;
    const { supporting, causes } = this._plan();
    return (
      (refresh && (wantsNeeded(choice) || !supporting.has(key))) ||
      causes.get(key)?.kind === 'remote'
    );
  }

  /** Whether nobody chose the cell, and each cell that needs it may be restored too. */
  private async _feedsOnly(key: string, snapshot: Snapshot): Promise<boolean> {
    const { supporting, turns } = this._plan();
    if (!supporting.has(key)) {
      return false;
    }
    const known = this._knownOf(snapshot);
    if (!known.needs) {
      const planned = new Set(turns);
      const cells = snapshot.cells.filter(cell => planned.has(cell.key));
      known.needs = needsAmong(cells, await snapshot.graph());
    }
    return (known.needs.get(key) ?? []).every(({ by }) =>
      this._mayRestore(snapshot.cells[snapshot.position(by)])
    );
  }

  private _knownOf(snapshot: Snapshot): Known {
    if (!this._known.has(snapshot)) {
      const { cells, analyzer } = snapshot;
      const { skipTags } = this._options;
      const metadata = this._host.notebook.metadata();
      const flows = NotebookFlows.of(
        { cells, analyzer, metadata, skipTags },
        snapshot.facts().modules?.found
      );
      this._known.set(snapshot, { flows });
    }
    return this._known.get(snapshot)!;
  }
}
