// Finds the code cells that have a tag.
import { InputError } from '../util/errors';
import { asStrings } from '../util/json';
import { nearest } from '../util/nearest';
import { foldTag, matchingTags } from './marks';
import { isRunnable, type Cell } from './notebook';

export interface TagSummary {
  /** As its first cell spells it. */
  readonly tag: string;
  /** Of its first cell. */
  readonly index: number;
  codeCells: number;
}

const MOST_TAGS_NAMED = 10;

/** The tags of code cells, in the order in which they first appear. */
export function summariseTags(cells: readonly Cell[]): TagSummary[] {
  const found = new Map<string, TagSummary>();
  cells.forEach((cell, index) => {
    const tags = isRunnable(cell) ? asStrings(cell.metadata.tags) : [];
    for (const [name, tag] of new Map(tags.map(tag => [foldTag(tag), tag]))) {
      const summary = found.get(name) ?? { tag, index, codeCells: 0 };
      summary.codeCells++;
      found.set(name, summary);
    }
  });
  found.delete('');
  return [...found.values()];
}

/** The cells with any of these tags. Throws `InputError` for a tag that no code cell has, which may be misspelt. */
export function taggedCells(
  cells: readonly Cell[],
  tags: readonly string[]
): Cell[] {
  const known = summariseTags(cells).map(({ tag }) => foldTag(tag));
  const missing = tags.find(tag => !known.includes(foldTag(tag)));
  if (missing !== undefined) {
    const meant = nearest(foldTag(missing), known);
    const hint = meant
      ? `Did you mean "${meant}"?`
      : known.length
        ? `Tags in this notebook: ${known.slice(0, MOST_TAGS_NAMED).join(', ')}${known.length > MOST_TAGS_NAMED ? ', …' : '.'}`
        : 'No code cell in this notebook has a tag.';
    throw new InputError(`No code cell has the tag "${missing}". ${hint}`);
  }
  return cells.filter(cell => matchingTags(cell, tags).length > 0);
}
