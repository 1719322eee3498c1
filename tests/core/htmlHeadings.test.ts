import { expect, test } from 'vitest';
import { findChapter } from '../../src/core/notebook/chapters';
import { headingsOf } from '../../src/core/notebook/headings';
import { cellsOf, md } from './notebooks';

test.each([
  ['<h2>Plots</h2>', ['2 Plots']],
  ['<H2 style="color: red"\n  id=p>\n  Plots\n</H2>', ['2 Plots']],
  ['<center><h1><b>R</b> &amp; D&#39;s</h1></center>', ["1 R & D's"]],
  [
    '<div>\n<h1>One</h1><h3>*a_b*</h3>\n</div>\n\n## Two',
    ['1 One', '3 *a_b*', '2 Two']
  ],
  ['<a id="p"></a><h2>*Plots*</h2> and text', ['2 Plots']],
  ['<h2>Never closed', ['2 Never closed']],
  ['<h2>Closed wrongly</h3> text', ['2 Closed wrongly']],
  ['<!-- <h2>Hidden</h2> -->', []],
  ['<script>"<h2>Code</h2>"</script>', []],
  ['Write `<h2>Plots</h2>` or \\<h2>.', []],
  ['```html\n<h2>Shown</h2>\n```\n\n    <h2>Shown</h2>', []],
  ['<h1>Contents<span class="tocSkip"></span></h1>', []],
  ['<header>Top</header><hr>', []]
])('%j', (source, expected) => {
  expect(
    headingsOf(source).map(({ level, title }) => `${level} ${title}`)
  ).toEqual(expected);
});

test('an HTML heading ends the chapter above it', () => {
  const cells = cellsOf(md('## Load'), '1', md('<h2>Plots</h2>'), '2');
  expect(findChapter(cells, 'Load')).toMatchObject({ start: 0, end: 2 });
  expect(findChapter(cells, 'plots')).toMatchObject({ start: 2, end: 4 });
});
