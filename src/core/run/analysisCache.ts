// What a run knows of its notebook: worked out on demand, and again after an edit.
import type { RunState } from './runState';
import type { Analyzer, Graph, NotebookFacts } from '../facts/facts';
import { opaqueAnalyzer } from '../facts/opaque';
import { chapterAt, listChapters, type Chapter } from '../notebook/chapters';
import { numberedCells } from '../notebook/injected';
import { skipMark } from '../notebook/marks';
import { isRunnable, type Cell } from '../notebook/notebook';
import { Review } from '../safety/review';
import { Holds } from './holds';
import type { HoldCause } from './reasons';
import type { Host, RunOptions } from './host';
import { graphOfRun, withNeeded } from './plan';

/** The analysis of a notebook at one revision. Later edits do not change it. */
export class Snapshot {
  private _positions?: Map<string, number>;
  private _injectedAt?: number[];
  private _chapters?: Chapter[];
  private _facts?: NotebookFacts;
  private _graph?: Promise<Graph>;
  /** By the keys of the cells that each has beside those of a run. */
  private readonly _widerGraphs = new Map<string, Promise<Graph>>();

  constructor(
    readonly cells: readonly Cell[],
    readonly analyzer: Analyzer,
    private readonly _options: Pick<RunOptions, 'skipTags'>
  ) {}

  /** Its place in `cells`; -1 for a cell that is not there. */
  position(key: string): number {
    this._positions ??= new Map(this.cells.map((cell, at) => [cell.key, at]));
    return this._positions.get(key) ?? -1;
  }

  /** Its place as people count. An injected cell shares that of the cell before it. */
  index(key: string): number {
    this._injectedAt ??= this.cells.flatMap((c, at) => (c.injected ? at : []));
    const at = this.position(key);
    const above = this._injectedAt.filter(each => each <= at).length;
    return above ? Math.max(0, at - above) : at;
  }

  chapter(key: string): string | null {
    this._chapters ??= listChapters(numberedCells(this.cells));
    return chapterAt(this._chapters, this.index(key))?.title ?? null;
  }

  facts(): NotebookFacts {
    return (this._facts ??= this.analyzer.facts(this.cells));
  }

  graph(): Promise<Graph> {
    const { skipTags } = this._options;
    return (this._graph ??= graphOfRun(this.analyzer, this.cells, skipTags));
  }

  /** Skipping a cell, or making it text, does not undo what it left half done in the kernel. */
  graphForHolds(runState: RunState): Promise<Graph> {
    const runs = (cell: Cell): boolean =>
      isRunnable(cell) && !skipMark(cell, this._options.skipTags);
    const leftOut = new Set(
      this.cells.filter(cell => runState.isHalfDone(cell.key) && !runs(cell))
    );
    if (!leftOut.size) {
      return this.graph();
    }
    const asItRan = (cell: Cell): Cell => ({
      ...cell,
      type: 'code',
      source: runState.executionLog.latest(cell.key)?.source ?? cell.source
    });
    const name = JSON.stringify([...leftOut].map(({ key }) => key));
    const graph =
      this._widerGraphs.get(name) ??
      this.analyzer.graph(
        this.cells.flatMap(cell =>
          leftOut.has(cell) ? asItRan(cell) : runs(cell) ? cell : []
        )
      );
    this._widerGraphs.set(name, graph);
    return graph;
  }

  /** The cells that this one depends on, at any distance. */
  async inputs(key: string): Promise<Cell[]> {
    const needed = withNeeded(this.cells, await this.graph(), [key]);
    return needed.filter(cell => cell.key !== key);
  }
}

export class AnalysisCache {
  private _analyzer: Analyzer = opaqueAnalyzer;
  private _known?: {
    readonly revision: number;
    readonly snapshot: Snapshot;
    review?: Review;
    readonly holds: WeakMap<RunState, Holds>;
  };

  constructor(
    private readonly _host: Pick<
      Host,
      'notebook' | 'places' | 'safety' | 'askEffect'
    >,
    private readonly _options: Pick<RunOptions, 'skipTags'>
  ) {}

  analyseWith(analyzer: Analyzer): void {
    this._analyzer = analyzer;
    this._known = undefined;
  }

  now(): Snapshot {
    return this._current().snapshot;
  }

  /** -1 once the cell is deleted. */
  index(key: string): number {
    return this.now().index(key);
  }

  /** Null with safe mode off. */
  review(): Review | null {
    const safety = this._host.safety();
    if (!safety) {
      return null;
    }
    const known = this._current();
    if (known.review?.safety !== safety) {
      const { snapshot } = known;
      const { places, askEffect } = this._host;
      known.review = new Review(
        snapshot.facts(),
        safety,
        places,
        snapshot.cells,
        askEffect !== undefined
      );
    }
    return known.review;
  }

  async hold(key: string, runState: RunState): Promise<HoldCause | undefined> {
    const { snapshot, holds } = this._current();
    if (!holds.has(runState)) {
      const graph = await snapshot.graphForHolds(runState);
      const indexOf = (each: string): number => snapshot.position(each);
      holds.set(runState, new Holds(snapshot.cells, indexOf, graph, runState));
    }
    const hold = holds.get(runState)!.on(key);
    return (
      hold && { ...hold, index: snapshot.index(snapshot.cells[hold.index].key) }
    );
  }

  private _current(): NonNullable<AnalysisCache['_known']> {
    const { notebook } = this._host;
    if (this._known?.revision !== notebook.revision) {
      this._known = {
        revision: notebook.revision,
        holds: new WeakMap(),
        snapshot: new Snapshot(notebook.cells(), this._analyzer, this._options)
      };
    }
    return this._known;
  }
}
