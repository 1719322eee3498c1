// An approval ends with an edit to the module code that it reaches. The fixtures were written by the last release.
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import type { Approvals } from '../../src/core/safety/approvals';
import { projectApprovals, syncProject } from '../../src/core/safety/project';
import { parseProjectFile } from '../../src/core/safety/projectFile';
import { Review } from '../../src/core/safety/review';
import { grantsOf, isTrusted, readTrust } from '../../src/core/safety/trust';
import {
  bindApprovals,
  editApprovals,
  readApprovals
} from '../../src/core/safety/userApprovals';
import { hashText } from '../../src/core/util/hash';
import { analyzer, safetyOf } from './analysed';
import { cellsOf } from './notebooks';

const read = (name: string) =>
  readFileSync(`tests/fixtures/module-approvals-bb65b1c/${name}`, 'utf8');
const { helper: HELPER, cells: SOURCES } = JSON.parse(read('notebook.json'));
const SETTINGS = JSON.parse(read('settings.json'));
const PROJECT = parseProjectFile(read('project.json'), 'project.json');
const ID = '/project/a.ipynb';
const cells = cellsOf(...SOURCES);

const factsWith = (source: string) =>
  analyzer
    .withModules(new Map([['helper', { path: 'helper.py', source }]]))
    .facts(cells);
const reviewWith = (source: string, approvals: Approvals[]) =>
  new Review(
    factsWith(source),
    safetyOf({ approvals }),
    { root: '/project', folder: '/project' },
    cells
  );

/** The numbers of the cells that wait for an approval. */
function waiting(source: string, store: Approvals): number[] {
  const review = reviewWith(source, [store]);
  return cells.flatMap((cell, at) =>
    review.cell(cell).missing.length ? at + 1 : []
  );
}

function givenNow(): Approvals {
  const review = reviewWith(HELPER, []);
  const definition = review.facts.functions.get('export')!;
  return {
    origin: 'user',
    cells: new Map(
      cells
        .slice(1, 3)
        .map(cell => [
          hashText(cell.source),
          review.approval(cell, 'user', review.wanted(cell))
        ])
    ),
    functions: new Map([
      [
        'export',
        review.functionApproval(
          definition,
          'user',
          review.wantedByFunction(definition)
        )
      ]
    ])
  };
}

const facts = factsWith(HELPER);
const syncedProject = syncProject(PROJECT, 'a.ipynb', cells, facts);
const boundSettings = editApprovals(SETTINGS.approvals, ID, all =>
  bindApprovals(all, cells, facts)
);

test('approvals that the last release stored stand, and stay trusted', () => {
  expect(waiting(HELPER, readApprovals(SETTINGS.approvals, ID))).toEqual([]);
  expect(waiting(HELPER, projectApprovals(PROJECT, 'a.ipynb'))).toEqual([]);
  const trust = readTrust(SETTINGS.trust, '/project');
  expect(grantsOf(syncedProject).map(grant => isTrusted(grant, trust))).toEqual(
    [true, true, true]
  );
  expect(syncProject(syncedProject, 'a.ipynb', cells, facts)).toEqual(
    syncedProject
  );
});

test.for([
  ['given now', givenNow()],
  ['from older settings', readApprovals(boundSettings, ID)],
  ['from an older project file', projectApprovals(syncedProject, 'a.ipynb')]
] as const)(
  'an edit to a module ends just the approvals that reach it: %s',
  ([, store]) => {
    expect(waiting(HELPER, store)).toEqual([]);
    expect(
      waiting(`# A comment\n${HELPER.replace('return 1', 'return 2')}`, store)
    ).toEqual([]);
    expect(
      waiting(HELPER.replace('write(text)', "write(text + '!')"), store)
    ).toEqual([2, 5]);
    expect(
      waiting(HELPER.replace('input()', "input('Where?')"), store)
    ).toEqual([3]);
  }
);

test('a hash of modules cannot make an edited function count as trusted', () => {
  const edited = cellsOf(
    ...SOURCES.map((one: string) => one.replace('close()', "write('!')"))
  );
  const now = analyzer.withModules(facts.modules!.found).facts(edited);
  const entry = (syncedProject.functions as any).export;
  const forged = {
    ...syncedProject,
    functions: {
      export: { ...entry, modules_hash: now.functions.get('export')!.hash }
    }
  };
  const synced = syncProject(forged, 'a.ipynb', edited, now);
  expect(projectApprovals(synced, 'a.ipynb').functions.size).toBe(0);
});
