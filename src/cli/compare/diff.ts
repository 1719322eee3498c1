// Says in a few lines how a cell's outputs differ from the saved ones.
import { isDeepStrictEqual } from 'node:util';
import { diffArrays } from 'diff';
import { isSameLine, steadyLines } from './noise';
import type { Section } from './sections';

const MOST_CHANGED = 10;
const LONGEST_LINE = 160;
/** Characters before the first that differs, in a line that is too long to show whole. */
const LEAD = 40;
/** Lines from the first difference on that are aligned, which takes quadratic time. */
const WINDOW = 300;

interface Line {
  readonly kind: string;
  readonly text: string;
}

const isSame = (saved?: Line, now?: Line): boolean =>
  Boolean(
    saved && now && saved.kind === now.kind && isSameLine(saved.text, now.text)
  );

function linesOf(sections: readonly Section[]): Line[] {
  return sections.flatMap(section =>
    steadyLines(section).map(text => ({ kind: section.kind, text }))
  );
}

function sharedStart(a = '', b = ''): number {
  let at = 0;
  while (at < a.length && a[at] === b[at]) {
    at++;
  }
  return at;
}

function clip(text: string, differsAt: number): string {
  const from = text.length > LONGEST_LINE ? Math.max(0, differsAt - LEAD) : 0;
  const to = from + LONGEST_LINE;
  return `${from ? '…' : ''}${text.slice(from, to)}${to < text.length ? '…' : ''}`;
}

/** Lines that start with `-` (saved) or `+` (now), under the kind of output; null if there is no difference. */
export function diffOf(
  savedSections: readonly Section[],
  nowSections: readonly Section[]
): string | null {
  if (isDeepStrictEqual(savedSections, nowSections)) {
    return null;
  }
  const [saved, now] = [savedSections, nowSections].map(linesOf);
  let first = 0;
  while (isSame(saved[first], now[first])) {
    first++;
  }
  const longest = Math.max(saved.length, now.length);
  if (first === longest) {
    return null;
  }
  const changes = diffArrays(
    saved.slice(first, first + WINDOW),
    now.slice(first, first + WINDOW),
    { comparator: isSame }
  );
  const { kind } = changes.find(each => each.added || each.removed)!.value[0];
  const changed = changes.flatMap((change, at) => {
    if (!change.added && !change.removed) {
      return [];
    }
    const other = changes[change.added ? at - 1 : at + 1];
    const facing = other?.added || other?.removed ? other.value : [];
    // Half the room is left for the other side.
    const room = facing.length ? MOST_CHANGED / 2 : MOST_CHANGED;
    return change.value.flatMap((line, place) => {
      const at = sharedStart(line.text, facing[place]?.text);
      const text = `${change.added ? '+' : '-'} ${clip(line.text, at)}`;
      // A table comes as text and as HTML, and one of them says it all.
      return line.kind === kind || !isMarkup(line.kind)
        ? { kind: line.kind, text, fits: place < room }
        : [];
    });
  });
  const shown = changed.filter(line => line.fits).slice(0, MOST_CHANGED);
  const lines = shown.flatMap(({ kind, text }, at) =>
    kind === shown[at - 1]?.kind ? text : [`${kind} (- saved, + now)`, text]
  );
  const isCut = shown.length < changed.length;
  return [...lines, ...(isCut ? ['…'] : [])].join('\n');
}

function isMarkup(kind: string): boolean {
  return kind.includes('/') && kind !== 'text/plain';
}
