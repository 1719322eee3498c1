// What version 0.1.0 stored. The fixtures were written by that version.
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { bindProject, projectApprovals } from '../../src/core/safety/project';
import { parseProjectFile } from '../../src/core/safety/projectFile';
import { grantsOf, isTrusted, readTrust } from '../../src/core/safety/trust';
import {
  bindApprovals,
  editApprovals,
  readApprovals
} from '../../src/core/safety/userApprovals';
import { analyzer, reviewOf } from './analysed';
import { cellsOf } from './notebooks';

const read = (name: string) =>
  readFileSync(`tests/fixtures/approvals-0.1.0/${name}`, 'utf8');
const SOURCES = JSON.parse(read('etl.ipynb')).cells.map(cell => cell.source);
const SETTINGS = JSON.parse(read('settings.json'));
const PROJECT = parseProjectFile(read('project.json'), 'project.json');
const ID = '/project/etl.ipynb';

const cells = cellsOf(...SOURCES);
const facts = analyzer.facts(cells);
const boundProject = bindProject(PROJECT, 'etl.ipynb', cells, facts);
const boundSettings = editApprovals(SETTINGS.approvals, ID, all =>
  bindApprovals(all, cells, facts)
);

function targets(store, sources = SOURCES) {
  const { review, cells } = reviewOf(sources, { approvals: [store] });
  const verdicts = [
    ...cells.map(cell => review.cell(cell)),
    review.function(review.facts.functions.get('save')!)
  ];
  return {
    granted: verdicts.flatMap(({ grant }) =>
      grant.map(({ effect, target }) => `${effect} ${target}`)
    ),
    missing: verdicts.flatMap(({ missing }) =>
      missing.map(({ target }) => target)
    )
  };
}

test.each([
  [
    'settings',
    readApprovals(SETTINGS.approvals, ID),
    readApprovals(boundSettings, ID),
    'write /project/log.txt/**'
  ],
  [
    'project file',
    projectApprovals(PROJECT, 'etl.ipynb'),
    projectApprovals(boundProject, 'etl.ipynb'),
    'write null'
  ]
])(
  'approvals in the %s stand, narrowed to what review knows',
  (_, stored, bound, unseen) => {
    const expected = {
      granted: [
        'write report.txt',
        'delete tmp/**',
        unseen,
        'write /srv/shared/totals.csv',
        'write a.csv'
      ],
      missing: []
    };
    expect(targets(stored)).toEqual(expected);
    expect(targets(bound)).toEqual(expected);
    expect(
      targets(
        bound,
        SOURCES.map(source => source.replace("'tmp'", "'data'"))
      ).missing
    ).toEqual(['data']);
  }
);

test('trust stands, also once a teammate has narrowed the file inside the project', () => {
  const trust = readTrust(SETTINGS.trustedProjects, '/project');
  const unseen = file =>
    grantsOf(file).filter(grant => !isTrusted(grant, trust));
  expect(unseen(PROJECT)).toEqual([]);
  expect(unseen(boundProject)).toMatchObject([
    { rights: [{ target: '/srv/shared/totals.csv' }] }
  ]);
});

test('binding only adds keys, so that 0.1.0 and nbskill still read the file', () => {
  expect(boundProject).toMatchObject(PROJECT);
  expect(bindProject(boundProject, 'etl.ipynb', cells, facts)).toEqual(
    boundProject
  );
});
