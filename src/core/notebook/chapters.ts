// Divides a notebook into chapters, and finds one by name.
import { InputError } from '../util/errors';
import { headingsOf, plainText, type Heading } from './headings';
import { lookUpCell, withCandidates } from './naming';
import { isRunnable, type Cell } from './notebook';

export interface Chapter extends Heading {
  /** The titles from the outermost chapter down to this one. */
  readonly path: readonly string[];
  /** Names this chapter and no other: `@N`, or `@N.2` for a cell's second heading. */
  readonly ref: string;
  /** The index of its heading's cell. */
  readonly start: number;
  /** The index after its last cell. */
  end: number;
}

const headingsByCell = new WeakMap<Cell, Heading[]>();

function headingsIn(cell: Cell): Heading[] {
  if (cell.type !== 'markdown') {
    return [];
  }
  const headings = headingsByCell.get(cell) ?? headingsOf(cell.source);
  headingsByCell.set(cell, headings);
  return headings;
}

export function listChapters(cells: readonly Cell[]): Chapter[] {
  const chapters: Chapter[] = [];
  const open: Chapter[] = [];
  cells.forEach((cell, index) => {
    headingsIn(cell).forEach((heading, ordinal) => {
      while (open.length && open[open.length - 1].level >= heading.level) {
        const closed = open.pop()!;
        closed.end = Math.max(index, closed.start + 1);
      }
      const chapter = {
        level: heading.level,
        title: heading.title,
        path: [...open.map(parent => parent.title), heading.title],
        ref: `@${index + 1}${ordinal ? `.${ordinal + 1}` : ''}`,
        start: index,
        end: cells.length
      };
      open.push(chapter);
      chapters.push(chapter);
    });
  });
  return chapters;
}

/** The first chapter that starts in this cell, else the innermost one around it. */
export function chapterAt(
  chapters: readonly Chapter[],
  index: number
): Chapter | undefined {
  let low = 0;
  let high = chapters.length;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (chapters[middle].start < index) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return chapters[low]?.start === index ? chapters[low] : chapters[low - 1];
}

const folded = (text: string): string =>
  text.normalize('NFC').toLowerCase().replace(/\s+/g, ' ').trim();
const squeezed = (text: string): string => folded(text).replaceAll(' ', '');

const describe = (chapter: Chapter): string =>
  `${chapter.ref}  ${chapter.path.join('/')}`;

/** Finds a chapter by title, `Parent/Child`, cell, or a part of one title. */
export function findChapter(cells: readonly Cell[], name: string): Chapter {
  const chapters = listChapters(cells);
  if (!chapters.length) {
    throw new InputError(
      `There is no chapter "${name}": the notebook has no Markdown heading.`
    );
  }
  const spellings = [name, plainText(name.replace(/^\s*#+\s/, ''))].filter(
    spelling => spelling.trim()
  );
  const exact = new Set(spellings.map(squeezed));
  const parts = spellings.map(folded);
  const where = (test: (chapter: Chapter) => boolean) => () =>
    chapters.filter(test);
  const searches: (() => Chapter[])[] = [
    where(({ ref }) => ref === name.trim()),
    where(({ title }) => exact.has(squeezed(title))),
    where(({ path }) =>
      path.some((_, from) => exact.has(squeezed(path.slice(from).join('/'))))
    ),
    () => {
      const index = lookUpCell(cells, name);
      const chapter = index === undefined ? index : chapterAt(chapters, index);
      return chapter ? [chapter] : [];
    },
    where(({ title }) => parts.some(part => folded(title).includes(part)))
  ];
  for (const search of searches) {
    const matches = search();
    if (matches.length === 1) {
      return matches[0];
    }
    if (matches.length) {
      throw withCandidates(
        `Several chapters match "${name}". Name one as Parent/Child or by its cell:`,
        matches.map(describe)
      );
    }
  }
  throw withCandidates(
    `There is no chapter "${name}". The chapters are:`,
    chapters.map(describe)
  );
}

/** A chapter as commands and tools report it. */
export interface ChapterSummary {
  title: string;
  level: number;
  path: string;
  ref: string;
  index: number;
  id: string | null;
  end: number;
  codeCells: number;
}

export function summariseChapters(cells: readonly Cell[]): ChapterSummary[] {
  return listChapters(cells).map(({ title, level, path, ref, start, end }) => ({
    title,
    level,
    path: path.join('/'),
    ref,
    index: start,
    id: cells[start].id,
    end,
    codeCells: cells.slice(start, end).filter(isRunnable).length
  }));
}
