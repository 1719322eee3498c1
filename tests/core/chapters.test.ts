import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import {
  chapterAt,
  findChapter,
  listChapters,
  summariseChapters
} from '../../src/core/notebook/chapters';
import { cellsOf, code, md, raw } from './notebooks';

const titles = (...cells) => listChapters(cellsOf(...cells)).map(c => c.title);

describe('headings', () => {
  test.each([
    ['# One\ntext\n### Three ###', ['One', 'Three']],
    ['Over\n====\n\nUnder\n-----', ['Over', 'Under']],
    ['\uFEFF# Windows\r\n\r\n## Lines\r\n', ['Windows', 'Lines']],
    ['# **Bold** and [link](x) `a_b` <a id="k"></a>', ['Bold and link a_b']],
    ['# R &amp; D < 3', ['R & D < 3']],
    ['~~~\n## Fake\n~~~', []],
    ['```python\n# comment\n```\n# Real', ['Real']],
    ['<!--\n# Hidden\n-->', []],
    ['    # indented code', []],
    ['#hashtag', []],
    ['---\ntitle: Report\n---\n# Body', ['Body']],
    ['---\n# After a rule\n---', ['After a rule']],
    ['$$\na\n=\nb\n$$', []],
    ['\\begin{align}\na\n-\nb\n\\end{align}', []]
  ])('%j', (source, expected) => {
    expect(titles(md(source))).toEqual(expected);
  });

  test('only Markdown cells have any', () => {
    expect(titles(code('# comment'), raw('# raw'))).toEqual([]);
  });
});

describe('a notebook with nested chapters', () => {
  const cells = cellsOf(
    'top = 0',
    md('# Load\n## Setup', { id: 'load' }),
    'a = 1',
    md('## Input/Output'),
    code('b = 2', {}, { id: 'io-code' }),
    md('# Train `__init__`'),
    md('## Setup'),
    'c = 3',
    md('# Loading more'),
    md('# Café')
  );
  const span = name => {
    const { start, end } = findChapter(cells, name);
    return [start, end];
  };

  test.each([
    ['Load', [1, 5]],
    ['  lOAD ', [1, 5]],
    ['**Load**', [1, 5]],
    ['# Load', [1, 5]],
    ['load / setup', [1, 3]],
    ['Train __init__/Setup', [6, 8]],
    ['__init__', [5, 8]],
    ['input/output', [3, 5]],
    ['loadingmore', [8, 9]],
    ['more', [8, 9]],
    ['cafe\u0301', [9, 10]],
    ['@2', [1, 5]],
    ['@2.2', [1, 3]],
    ['io-code', [3, 5]],
    ['@8', [6, 8]]
  ])('%j names cells %j', (name, expected) => {
    expect(span(name)).toEqual(expected);
  });

  test('several matches are listed', () => {
    expect(() => span('setup')).toThrow(
      /Several[^]*@2\.2 {2}Load\/Setup\n.*@7 {2}Train __init__\/Setup/
    );
  });

  test.each(['nothing', '', '@1', '@99'])('%j lists all chapters', name => {
    expect(() => span(name)).toThrow(/There is no chapter[^]*Loading more/);
  });

  test('a summary counts code cells', () => {
    expect(summariseChapters(cells)[0]).toMatchObject({
      id: 'load',
      index: 1,
      codeCells: 2
    });
  });
});

test('the chapter at a code cell is the innermost around it, and each ref finds its own', () => {
  const cell = fc.oneof(
    fc.constant('x'),
    fc
      .array(fc.integer({ min: 1, max: 4 }), { maxLength: 3 })
      .map(levels => md(levels.map(n => `${'#'.repeat(n)} T`).join('\n')))
  );
  fc.assert(
    fc.property(fc.array(cell, { maxLength: 12 }), stored => {
      const cells = cellsOf(...stored);
      const chapters = listChapters(cells);
      cells.forEach(({ type }, index) => {
        const around = chapters.filter(c => c.start <= index && index < c.end);
        if (type === 'code') {
          expect(chapterAt(chapters, index)).toBe(around.at(-1));
        }
      });
      for (const chapter of chapters) {
        expect(findChapter(cells, chapter.ref)).toEqual(chapter);
      }
    }),
    { seed: 1 }
  );
});
