// Reads an author's marks: tags and `#|` lines that skip a cell or let it fail.
import { FRONT_MATTER } from './frontMatter';
import { asObject, asStrings, type JsonObject } from '../util/json';
import type { Cell } from './notebook';

export const SKIP_TAG = 'skip-execution';

const DIRECTIVE = /^(?:#|\/\/|--)\s*\|\s*([\w-]*)\s*:?(.*)$/;

/** A YAML scalar as people type it: any case, maybe quoted, maybe with a comment. */
function scalar(text: string): string {
  return text
    .split('#')[0]
    .trim()
    .replace(/^(["'])(.*)\1$/, '$2')
    .toLowerCase();
}

/** The value of a `#| name: value` line above the cell's code. */
export function directive(source: string, name: string): string | undefined {
  for (const [line] of source.matchAll(/\S.*/g)) {
    const match = DIRECTIVE.exec(line);
    if (match?.[1].toLowerCase() === name) {
      return scalar(match[2]);
    }
    // A cell magic has to come first, so directives may follow it.
    if (!match && !line.startsWith('%%')) {
      break;
    }
  }
  return undefined;
}

export const foldTag = (tag: string): string => tag.trim().toLowerCase();

/** The cell's tags that are among `wanted`, as the cell spells them. */
export function matchingTags(cell: Cell, wanted: readonly string[]): string[] {
  return asStrings(cell.metadata.tags).filter(tag =>
    wanted.some(candidate => foldTag(candidate) === foldTag(tag))
  );
}

/** The mark with which its author keeps this cell from running, if any. */
export function skipMark(
  cell: Cell,
  skipTags: readonly string[]
): string | null {
  const [tag] = matchingTags(cell, [SKIP_TAG, ...skipTags]);
  if (tag !== undefined) {
    return `tag ${tag}`;
  }
  return directive(cell.source, 'eval') === 'false' ? '#| eval: false' : null;
}

/** The cell magic, such as `%%time`, that IPython will not find because `#|` lines stand above it. */
export function magicBelowOptions(source: string): string | undefined {
  return /^\s*(?:#[ \t]*\|.*[\r\n]\s*)+(%%\w+)/.exec(source)?.[1];
}

export function mayRaise(cell: Cell, notebookMetadata: JsonObject): boolean {
  return (
    matchingTags(cell, ['raises-exception']).length > 0 ||
    // Above a cell magic, that line would excuse the error that it causes.
    (directive(cell.source, 'error') === 'true' &&
      !magicBelowOptions(cell.source)) ||
    asObject(notebookMetadata.execution).allow_errors === true
  );
}

/** nbdev's front matter in Markdown: a title, a quoted description and a list, with no prose. */
function isTitleBlock(markdown: string): boolean {
  return /^\s*#\s/.test(markdown) && !/^[ \t]*[^\s#>-]/m.test(markdown);
}

/** Whether the front matter says `skip_exec: true`, as YAML or as nbdev's list under the title. */
export function skipsExec(cells: readonly Cell[]): boolean {
  const says = (text: string | undefined, key: RegExp): boolean =>
    scalar(key.exec(text ?? '')?.[1] ?? '') === 'true';
  const raw = cells.find(cell => cell.type === 'raw')?.source ?? '';
  const markdown = cells.find(cell => cell.type === 'markdown')?.source ?? '';
  return (
    [raw, markdown].some(source =>
      says(FRONT_MATTER.exec(source)?.[1], /^skip_exec[ \t]*:(.*)$/im)
    ) ||
    (isTitleBlock(markdown) &&
      says(markdown, /^-[ \t]+skip_exec[ \t]*:(.*)$/im))
  );
}
