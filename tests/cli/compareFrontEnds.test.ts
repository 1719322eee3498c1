import { expect, test } from 'vitest';
import { diffOf } from '../../src/cli/compare/diff';
import { sectionsOf } from '../../src/cli/compare/sections';

const figure = (size: string, axes = 1) => ({
  'image/png': size,
  'text/plain': `<Figure size ${size} with ${axes} Axes>`
});
const table = (value: number) =>
  `<div>\n<style scoped>\n</style>\n<table border="1" class="dataframe">\n<td>${value}</td>\n</table>\n</div>`;
const inColab = (value: number) => ({
  'text/html': `\n  <div id="df-1" class="colab-df-container">\n    ${table(value)}\n    <div class="colab-df-buttons"></div></div>`,
  'application/vnd.google.colaboratory.intrinsic+json': { type: 'dataframe' }
});

test.each([
  [figure('432x288'), figure('640x480'), true],
  [figure('402.375x360'), figure('558.875x500'), true],
  [figure('640x480'), figure('640x480', 2), false],
  [
    {
      'text/plain': "'a'",
      'application/vnd.google.colaboratory.intrinsic+json': { type: 'string' }
    },
    { 'text/plain': "'a'" },
    true
  ],
  [inColab(1), { 'text/html': table(1) }, true],
  [inColab(1), { 'text/html': table(2) }, false],
  [
    {
      'text/plain': '0 1',
      'text/html': `${table(1)}<br><label><b>dtype:</b> int64</label>`
    },
    { 'text/plain': '0 1' },
    true
  ],
  [{ 'application/vnd.plotly.v1+json': { y: 1 } }, {}, false]
])('%j against %j is the same: %s', (saved, now, isSame) => {
  const [before, after] = [saved, now].map(data =>
    sectionsOf([{ output_type: 'display_data', data }])
  );
  expect(diffOf(before, after) === null).toBe(isSame);
});
