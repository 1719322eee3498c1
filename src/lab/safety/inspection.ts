// A notebook's cells and functions under review, with what a person needs to decide about each.
import { definitionOf, type Finding } from '../../core/facts/facts';
import type { Cell } from '../../core/notebook/notebook';
import type { Block } from '../../core/safety/policy';
import type { GrantedRight } from '../../core/safety/rights';
import type {
  CellReview,
  FunctionReview,
  Review
} from '../../core/safety/review';
import { changedLines, type ChangedLine } from './diff';
import { earlierCell, type Version } from './approvedSources';

/** A cell or function, with all that a person needs to decide about it. */
export type Inspected = {
  /** The cell that it is, or is defined in. */
  readonly cell: Cell;
  readonly index: number;
  /** What approving it would add. */
  readonly wanted: readonly GrantedRight[];
  readonly missing: readonly Finding[];
  readonly blocks: readonly Block[];
} & (
  | { readonly kind: 'cell'; readonly reviewed: CellReview }
  | { readonly kind: 'function'; readonly reviewed: FunctionReview }
);

export interface Change {
  /** The function that changed; null for the cell itself. */
  readonly name: string | null;
  readonly lines: readonly ChangedLine[];
}

/**
 * A notebook under review at one moment. What a person is shown and what they
 * then approve both come from here, so an edit in between approves nothing.
 */
export class Inspection {
  readonly cells: readonly Cell[];
  private readonly _indexes: Map<string, number>;
  private readonly _sources: Set<string>;

  constructor(
    readonly review: Review,
    private readonly _versions: readonly Version[]
  ) {
    const { cells } = review;
    this.cells = cells;
    this._indexes = new Map(cells.map((cell, index) => [cell.key, index]));
    this._sources = new Set(cells.map(cell => cell.source));
  }

  /** -1 if there is no such cell. */
  indexOf(key: string): number {
    return this._indexes.get(key) ?? -1;
  }

  ofCell(
    cell: Cell,
    seen: readonly Block[] = []
  ): Inspected & { kind: 'cell' } {
    const reviewed = this.review.cell(cell);
    const missing = reviewed.refusal === 'magics' ? [] : reviewed.missing;
    const blocks = this.review.openBlocks(reviewed, seen);
    const wanted =
      reviewed.refusal === 'magics' ? [] : this.review.wanted(cell, blocks);
    const index = this.indexOf(cell.key);
    return { kind: 'cell', cell, index, reviewed, missing, blocks, wanted };
  }

  ofFunctions(): Inspected[] {
    return [...this.review.facts.functions.values()].map(definition => {
      const reviewed = this.review.function(definition);
      const index = this.indexOf(definition.place.cellKey);
      return {
        kind: 'function',
        cell: this.cells[index],
        index,
        reviewed,
        missing: reviewed.missing,
        blocks: [],
        wanted: this.review.wantedByFunction(definition)
      };
    });
  }

  /** The functions on which an approval of it depends. */
  functionsBehind(subject: Inspected): string[] {
    const { facts } = this.review;
    return subject.kind === 'cell'
      ? [...facts.cell(subject.cell.key).reaches]
      : [
          ...new Set([
            subject.reviewed.definition.name,
            ...subject.reviewed.definition.findings.flatMap(f => f.through)
          ])
        ];
  }

  /** How it differs from the version that was last approved, if there was one. */
  changes(subject: Inspected): Change[] {
    const earlierFunction = (name: string): string | undefined =>
      this._versions.find(old => old.kind === 'function' && old.name === name)
        ?.source;
    const changes: Change[] = [];
    if (subject.kind === 'cell') {
      const earlier = earlierCell(
        this._versions,
        subject.cell,
        old => this._sources.has(old.source) || this._indexes.has(old.name)
      );
      if (earlier !== null) {
        const lines = changedLines(earlier, subject.cell.source);
        changes.push({ name: null, lines });
      }
    }
    for (const name of this.functionsBehind(subject)) {
      const now = definitionOf(this.review.facts, name)?.source ?? '';
      changes.push({
        name,
        lines: changedLines(earlierFunction(name) ?? now, now)
      });
    }
    return changes.filter(change => change.lines.length);
  }

  /** What to remember of it once it is approved: itself first. */
  versionsOf(subject: Inspected, notebook: string): Version[] {
    const { key: name, source } = subject.cell;
    const functions = this.functionsBehind(subject).map((name): Version => ({
      notebook,
      kind: 'function',
      name,
      source: definitionOf(this.review.facts, name)?.source ?? ''
    }));
    return subject.kind === 'cell'
      ? [{ notebook, kind: 'cell', name, source }, ...functions]
      : functions;
  }
}
