import { chapterAt, listChapters, type Chapter } from '../notebook/chapters';
import type { Analyzer, Graph, NotebookFacts } from '../facts/facts';
import { Holds, type Hold } from './holds';
import type { Host, RunOptions } from './host';
import { opaqueAnalyzer } from '../facts/opaque';
import { graphOfRun } from './plan';
import { Review } from '../safety/review';

interface Findings {
  readonly revision: number;
  indexes?: Map<string, number>;
  chapters?: Chapter[];
  facts?: NotebookFacts;
  graph?: Promise<Graph>;
  review?: Review;
  holds?: Holds;
}

/** What a run knows of its notebook: worked out on demand, and again after an edit. */
export class AnalysisCache {
  private _analyzer: Analyzer = opaqueAnalyzer;
  private _known?: Findings;

  constructor(
    private readonly _host: Host,
    private readonly _options: RunOptions
  ) {}

  analyseWith(analyzer: Analyzer): void {
    this._analyzer = analyzer;
    this._known = undefined;
  }

  /** -1 once the cell is deleted. */
  index(key: string): number {
    const known = this._current();
    known.indexes ??= new Map(
      this._host.notebook.cells().map((cell, index) => [cell.key, index])
    );
    return known.indexes.get(key) ?? -1;
  }

  chapter(key: string): string | null {
    const known = this._current();
    known.chapters ??= listChapters(this._host.notebook.cells());
    return chapterAt(known.chapters, this.index(key))?.title ?? null;
  }

  facts(): NotebookFacts {
    const known = this._current();
    return (known.facts ??= this._analyzer.facts(this._host.notebook.cells()));
  }

  graph(): Promise<Graph> {
    const known = this._current();
    return (known.graph ??= graphOfRun(
      this._analyzer,
      this._host.notebook.cells(),
      this._options.skipTags
    ));
  }

  /** Null with safe mode off. */
  review(): Review | null {
    const safety = this._host.safety();
    if (!safety) {
      return null;
    }
    const known = this._current();
    if (known.review?.safety !== safety) {
      known.review = new Review(
        this.facts(),
        safety,
        this._host.places,
        this._host.notebook.cells(),
        this._host.askEffect !== undefined
      );
    }
    return known.review;
  }

  async hold(key: string): Promise<Hold | undefined> {
    const { memory, notebook } = this._host;
    const known = this._current();
    const graph = await this.graph();
    if (!known.holds?.isCurrent) {
      known.holds = new Holds(notebook.cells(), graph, memory);
    }
    return known.holds.on(key);
  }

  private _current(): Findings {
    const { revision } = this._host.notebook;
    if (this._known?.revision !== revision) {
      this._known = { revision };
    }
    return this._known;
  }
}
