// A project file and an approvals.json, as commit bb65b1c wrote them, open whole.
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import type { Approvals } from '../../src/core/safety/approvals';
import { mergePolicies } from '../../src/core/safety/policy';
import { projectApprovals, syncProject } from '../../src/core/safety/project';
import { parseProjectFile } from '../../src/core/safety/projectFile';
import { Review } from '../../src/core/safety/review';
import {
  bindApprovals,
  editApprovals,
  readApprovals
} from '../../src/core/safety/userApprovals';
import { analyzer, cellsOf } from '../analysis/analyzer';

const NOTEBOOK = '/project/etl.ipynb';
const fixture = (name: string) =>
  readFileSync(
    new URL(`../fixtures/approvals-bb65b1c/${name}`, import.meta.url),
    'utf8'
  );
const sources: string[] = JSON.parse(fixture('etl.ipynb')).cells.map(
  (cell: any) => cell.source
);
const cells = cellsOf(sources);
const facts = analyzer.facts(cells);

/** Each cell's rights, then after a bar what it still lacks. */
function standing(approvals: Approvals, notebook = cells) {
  const safety = {
    admission: 'harmless',
    policy: mergePolicies(),
    blockMagics: false,
    replay: null,
    approvals: [approvals],
    unguardedOk: false
  } as const;
  const review = new Review(
    analyzer.facts(notebook),
    safety,
    { root: '/project', folder: '/project' },
    notebook
  );
  return notebook.map(cell => {
    const { grant, missing } = review.cell(cell);
    return [
      ...grant.map(({ effect, target }) => `${effect} ${target}`),
      ...missing.map(({ pattern }) => `| ${pattern}`)
    ].join(' ');
  });
}

const FIRST_CELLS = [
  '',
  'write plot.png',
  'write sales_*.png',
  'delete tmp/**',
  'process ls',
  // Only the line's first word was ever granted.
  'process head | sort'
];

test('the project file keeps every right, and is not rewritten', () => {
  const file = parseProjectFile(fixture('project.json'), 'project.json');
  const withIds = cells.map((cell, at) => ({ ...cell, id: `c${at + 1}` }));
  expect(syncProject(file, 'etl.ipynb', withIds, facts)).toEqual(file);
  expect(standing(projectApprovals(file, 'etl.ipynb'))).toEqual([
    ...FIRST_CELLS,
    'write run.log',
    '',
    '',
    'process null',
    'network localhost:8000'
  ]);
});

test('approvals.json keeps every right, and is saved again as it was', () => {
  const stored = JSON.parse(fixture('approvals.json'));
  expect(
    editApprovals(stored, NOTEBOOK, all => bindApprovals(all, cells, facts))
  ).toEqual(stored);
  const approvals = readApprovals(stored, NOTEBOOK);
  expect(standing(approvals)).toEqual([
    ...FIRST_CELLS,
    'write *',
    '',
    'write report.txt',
    'process python',
    'network localhost:8000'
  ]);
  expect(standing(approvals, cellsOf([`${sources[1]} # edited`]))).toEqual([
    'write plot.png'
  ]);
});
