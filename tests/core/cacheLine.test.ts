// Adding or removing `#| cache:` outdates nothing, and ends no approval or fingerprint.
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import {
  cacheLineEdit,
  hashCode,
  withoutCacheLine
} from '../../src/core/notebook/cacheLine';
import { fingerprintOf } from '../../src/core/run/fingerprint';
import { projectApprovals, syncProject } from '../../src/core/safety/project';
import { setProjectCells } from '../../src/core/safety/projectCells';
import { parseProjectFile } from '../../src/core/safety/projectFile';
import { ExecutionLog } from '../../src/core/stale/executionLog';
import { staleCells } from '../../src/core/stale/staleCells';
import { hashText } from '../../src/core/util/hash';
import { analyzer, reviewOf, safetyOf } from './analysed';
import { cellsOf } from './notebooks';

const LINE = '#| cache: true\n';
const PLAIN = ['name = input()', "open(name, 'w')", "open('out.txt', 'w')"];
const MARKED = PLAIN.map(source => LINE + source);

function grantsIn(file: any, sources: string[]) {
  const { cells } = reviewOf(sources);
  const synced = syncProject(file, 'a.ipynb', cells, analyzer.facts(cells));
  const approvals = [projectApprovals(synced, 'a.ipynb')];
  const { review } = reviewOf(sources, safetyOf({ approvals }));
  return cells.map(cell => review.cell(cell).grant.map(each => each.target));
}

test.for([
  ['x = 1', `${LINE}x = 1`],
  ['\nx = 1', `\n${LINE}x = 1`],
  ['  x = 1', `  ${LINE}  x = 1`],
  ['x = 1\r\ny = 2', '#| cache: true\r\nx = 1\r\ny = 2'],
  ['%%time\nx = 1', `%%time\n${LINE}x = 1`],
  ['#| echo: false\n# | Cache : FALSE \nx', `#| echo: false\n${LINE}x`]
])('the line is put into %j', ([source, expected]) => {
  const { start, end, text } = cacheLineEdit(source, true)!;
  expect(source.slice(0, start) + text + source.slice(end)).toBe(expected);
  expect(hashCode(expected)).toBe(hashCode(source));
});

test.for([
  `%%writefile a.py\n${LINE}x = 1`,
  `${LINE}%%bash\nls`,
  `x = """\n${LINE}"""`,
  '#| cache: true\rimport os\nx',
  '--| cache: true\nx'
])('in %j the line may do something, and counts', source => {
  expect(withoutCacheLine(source)).toBe(source);
});

test('approvals outlast the line, in the cell and in one that feeds its target', () => {
  for (const [before, after] of [
    [PLAIN, MARKED],
    [MARKED, PLAIN]
  ]) {
    const { cells, review } = reviewOf(before);
    const file = setProjectCells(
      {},
      'a.ipynb',
      cells.map(cell => [
        review.cell(cell).hash,
        review.approval(cell, 'project', review.wanted(cell))
      ])
    );
    expect(grantsIn(file, after)).toEqual([[], [null], ['out.txt']]);
    expect(grantsIn(file, after.with(0, `${LINE}name = f()`))[1]).toEqual([]);
  }
});

test('approvals that bb65b1c stored for cells with the line still match', () => {
  const text = readFileSync(
    'tests/fixtures/approvals-bb65b1c/cache-lines.json',
    'utf8'
  );
  expect(
    grantsIn(parseProjectFile(text, 'a.json'), MARKED.with(1, PLAIN[1]))
  ).toEqual([[], [null], ['out.txt']]);
});

test('a fingerprint of either form stands', () => {
  const [cell] = cellsOf(MARKED[0]);
  for (const source of [PLAIN[0], MARKED[0]]) {
    const nbskill = { timeout_hash: hashText(source), timeout_seconds: 3 };
    expect(fingerprintOf({ ...cell, metadata: { nbskill } })?.seconds).toBe(3);
  }
});

test('no cell is out of date for it', async () => {
  const executionLog = new ExecutionLog();
  for (const { key, source } of cellsOf('x = 1', 'y = x')) {
    executionLog.add({ key, source, ending: 'ok' });
  }
  const cells = cellsOf(`${LINE}x = 1`, 'y = x');
  expect(
    await staleCells({
      cells,
      metadata: {},
      skipTags: [],
      analyzer,
      executionLog
    })
  ).toEqual([]);
});
