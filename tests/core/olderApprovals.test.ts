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
import { hashText } from '../../src/core/util/hash';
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
  'approvals in the %s stand, but for a delete that another cell directs',
  (_, stored, bound, unseen) => {
    const expected = {
      granted: [
        'write report.txt',
        unseen,
        'write /srv/shared/totals.csv',
        'write a.csv'
      ],
      missing: ['tmp']
    };
    expect(targets(stored)).toEqual(expected);
    expect(targets(bound)).toEqual(expected);
  }
);

/** What a cell may do under a stored approval that names only these effects. */
function unbound(sources: string[], effects: string[]) {
  const cells = cellsOf(...sources);
  const file = {
    cells: { 'a.ipynb': { [hashText(sources.at(-1)!)]: effects } }
  };
  const bound = bindProject(file, 'a.ipynb', cells, analyzer.facts(cells));
  const { review } = reviewOf(sources, {
    approvals: [projectApprovals(bound, 'a.ipynb')]
  });
  return review.cell(review.cells.at(-1)!).grant.map(({ target }) => target);
}

/** What it may do once a person names them, as in `--approve @2:write`. */
function named(sources: string[], effects) {
  const { review, cells } = reviewOf(sources, {});
  return review
    .rightsOfEffects(cells.at(-1)!, effects)
    .map(({ target }) => target);
}

const ABOVE = `import os, shutil, helper, requests, pandas as pd
from pathlib import Path
work = 'data'
url = 'https://example.org'
df = pd.DataFrame()
def pick(): return 'data'`;

test.each([
  ['delete', 'shutil.rmtree(work)', [], ['data/**']],
  ['delete', 'shutil.rmtree(pick())', [], ['data/**']],
  ['delete', "print('data'); shutil.rmtree(work)", [], ['data/**']],
  ['delete', 'helper.clean(work)', [], [null]],
  ['delete', "os.remove('a'); os.remove(work)", ['a'], ['a', 'data']],
  ['delete', "own = 'tmp'\nshutil.rmtree(own)", ['tmp/**'], ['tmp/**']],
  ['write', "df.to_csv(Path('out') / 'a.csv')", ['out/a.csv'], ['out/a.csv']],
  ['write', "df.to_csv(f'{work}/a.csv')", [], ['data/a.csv']],
  ['write', 'helper.report()', [null], [null]],
  ['write', 'helper.report(work)', [], [null]],
  ['process', '!head -1 a.csv', ['head'], ['head']],
  ['network', 'requests.get(url)', [], ['example.org']]
])(
  'a bare "%s" for `%s` covers %j, and once a person names it %j',
  (effect, source, stored, asked) => {
    expect(unbound([ABOVE, source], [effect])).toEqual(stored);
    expect(named([ABOVE, source], [effect])).toEqual(asked);
  }
);

test.each([
  ["def f(): os.remove('a')", 'f()', []],
  ['def f(): os.remove(work)', 'f()', ['data']],
  ['def f(name): os.remove(name)', "f('a')", ['a']],
  ["def f(name): open(name, 'w')", "f('a')", []],
  ["def f(name): open(name, 'w')", "f('../a')", ['../a']],
  ["def f(name): open(name, 'w')", 'f(work)', ['data']]
])(
  'a function approved without targets, `%s`, leaves `%s` lacking %j',
  (definition, call, missing) => {
    const sources = [ABOVE, definition, call];
    const cells = cellsOf(...sources);
    const file = { functions: { f: true } };
    const bound = bindProject(file, 'a.ipynb', cells, analyzer.facts(cells));
    const { review } = reviewOf(sources, {
      approvals: [projectApprovals(bound, 'a.ipynb')]
    });
    expect(
      review.cell(review.cells[2]).missing.map(({ target }) => target)
    ).toEqual(missing);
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
