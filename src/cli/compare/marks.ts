// Reads nbval's marks, which are comments such as `# NBVAL_SKIP` or tags such as `nbval-skip`.
import type { Cell, Notebook } from '../../core/notebook/notebook';
import { asStrings } from '../../core/util/json';

export interface Marks {
  /** Absent if the cell leaves that to the mode. */
  readonly check?: boolean;
  readonly mayRaise?: true;
  readonly skip?: true;
}

const SKIP_TAG = 'nbval-skip';

const MARKS = new Map<string, Marks>([
  ['nbval-ignore-output', { check: false }],
  ['pytest-validate-ignore-output', { check: false }],
  ['nbval-check-output', { check: true }],
  ['nbval-raises-exception', { mayRaise: true }],
  [SKIP_TAG, { skip: true }]
]);

/** A comment wins over a tag, and a later mark over an earlier one. */
export function marksOf(cell: Cell): Marks {
  const comments = cell.source
    .split(/[\r\n]/)
    .flatMap(line => /^\s*#+(.*)/.exec(line)?.[1] ?? []);
  return [...asStrings(cell.metadata.tags), ...comments]
    .map(name => MARKS.get(name.trim().toLowerCase().replaceAll('_', '-')))
    .reduce<Marks>((all, mark) => ({ ...all, ...mark }), {});
}

/** For a notebook that is not saved afterwards. */
function addTag(notebook: Notebook, key: string, tag: string): void {
  const tags = asStrings(notebook.cell(key)?.metadata.tags);
  notebook.setCellMetadata(key, 'tags', [...tags, tag]);
}

/** Lets the cells raise that nbval would let. A saved error is no such mark: any run may have saved it. */
export function tagRaisers(notebook: Notebook): void {
  for (const cell of notebook.cells()) {
    if (marksOf(cell).mayRaise) {
      addTag(notebook, cell.key, 'raises-exception');
    }
  }
}

/** Gives the cells that nbval skips one tag. Returns the tags that then skip a cell. */
export function tagSkipped(
  notebook: Notebook,
  skipTags: readonly string[]
): string[] {
  for (const cell of notebook.cells()) {
    if (marksOf(cell).skip) {
      addTag(notebook, cell.key, SKIP_TAG);
    }
  }
  return [...skipTags, SKIP_TAG];
}
