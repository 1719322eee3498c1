// A grant is the targets that were shown, and lasts as long as it should.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { unread } from '../tests/support/unread';
import { hashText } from '../src/core/util/hash';
import { expect, notebookOf, statuses, test } from './support';
import {
  UNTIL_EDITED,
  closePanel,
  exists,
  openPanel,
  press,
  PROJECT_FILE,
  projectFile,
  review,
  runAnswering,
  runUnasked,
  savedApprovals,
  savedSettings,
  writes
} from './support/safe';

const HELPER = `import os, subprocess
def write(name): open(name, 'w').close()
def log():
    with open('rows.csv', 'a') as rows: rows.write('row\\n')
    os.remove('old')
    subprocess.run(['true'])
`;
const approving = (source: string, notebook = 'test.ipynb') => ({
  cells: { [notebook]: { [hashText(source)]: ['write'] } }
});

test.afterEach(({ lab }) => closePanel(lab));

test('ten edits of a cell that writes one file ask once', async ({ lab }) => {
  await lab.open([writes('plot.png')]);
  await runAnswering(lab, 'Allow and run');
  for (let edit = 0; edit < 10; edit++) {
    await lab.edit(0, `${writes('plot.png')}  # ${edit}`);
    expect((await runUnasked(lab)).status).toBe('passed');
  }
  const { click, row } = await openPanel(lab);
  await click('Approved', 'Cell 1', 'Revoke');
  await expect(row('Waiting for approval', 'Cell 1')).toBeVisible();
});

test('Review and Allow covers the blocked file, and no other', async ({
  lab
}) => {
  lab.write('helper.py', unread(HELPER));
  lab.write('data/raw.csv', 'raw');
  await lab.open([
    "import helper\nhelper.write('report.txt')\nhelper.write('data/raw.csv')"
  ]);
  await runUnasked(lab);
  await review(lab, 0);
  await press(lab, 'Allow and run again');
  await expect(lab.dialog).toContainText('Writes data/raw.csv');
  await press(lab, 'Deny');
  await expect(lab.mark(0)).toContainText('raw.csv');
  expect(exists(lab, 'report.txt')).toBe(true);
  expect(readFileSync(lab.file('data/raw.csv'), 'utf8')).toBe('raw');
});

test('a cell waits for each answer, and goes on from there', async ({
  lab
}) => {
  lab.write('helper.py', unread(HELPER));
  lab.write('old', '');
  lab.write('out/keep', '');
  await lab.open([
    'import helper\nhelper.log()',
    "for name in 'a/tuo', 'b/tuo': open(name[::-1], 'w').close()",
    "helper.write('denied')"
  ]);
  const report = await lab.begin('run-all');
  for (const [name, button] of [
    [lab.file('rows.csv'), 'Allow once'],
    [lab.file('old'), 'Delete once'],
    ['Runs true', 'Allow once'],
    [lab.file('out/a'), 'Allow this folder']
  ]) {
    await expect(lab.dialog).toContainText(name);
    await press(lab, button);
  }
  await expect(lab.dialog).toContainText(lab.file('denied'));
  await expect(lab.dialog.getByRole('button', { name: 'Deny' })).toBeFocused();
  await lab.page.keyboard.press('Enter');
  expect(statuses(await report())).toEqual(['ok', 'ok', 'blocked']);
  expect(readFileSync(lab.file('rows.csv'), 'utf8')).toBe('row\n');
  expect(['old', 'out/b', 'denied'].map(name => exists(lab, name))).toEqual([
    false,
    true,
    false
  ]);
  expect(
    (await savedApprovals(lab))[lab.file('test.ipynb')].cells
  ).toMatchObject([{ rights: [{ effect: 'write', target: 'out/*' }] }]);
});

test('edit, run, Cancel and undo change no approval', async ({ lab }) => {
  const sources = [writes('a'), `def save(): ${writes('b')}`];
  await lab.open([...sources, 'save()']);
  await runAnswering(lab, 'Allow and run', UNTIL_EDITED);
  const { click, row } = await openPanel(lab);
  await click('Approved', 'Cell 1', 'Approve for Project');
  await expect(row('Approved', 'Cell 1')).toContainText('by project');
  await click('Waiting for approval', 'save()', 'Approve for Project');
  await expect(row('Approved', 'save()')).toContainText('by project');
  const stored = async () => [projectFile(lab), await savedApprovals(lab)];
  const before = await stored();

  for (const [at, source] of sources.entries()) {
    await lab.edit(at, `${source}; 1`);
    await runAnswering(lab, 'Cancel');
    await lab.edit(at, source);
  }
  expect((await runUnasked(lab)).status).toBe('passed');
  expect(await stored()).toEqual(before);
});

test('trust clears a refusal, and Stop Trusting asks again', async ({
  lab
}) => {
  lab.write(PROJECT_FILE, approving(writes('a')));
  await lab.open([writes('a')]);
  expect(
    (await runAnswering(lab, 'Allow and run', 'Trust this project')).status
  ).toBe('passed');
  const { panel } = await openPanel(lab);
  await panel.getByRole('button', { name: 'Stop Trusting' }).click();
  const trust = panel.getByRole('button', { name: 'Trust', exact: true });
  await expect(trust).toBeVisible();
  expect(statuses(await runUnasked(lab))).toEqual(['refused']);
  await expect(lab.mark(0)).toBeVisible();
  await trust.click();
  await expect(lab.mark(0)).toBeHidden();
});

test("the trust list shows another notebook's source and path", async ({
  lab
}) => {
  const source = writes('totals.csv');
  const rights = [{ effect: 'write', target: 'totals.csv' }];
  lab.write('pyproject.toml', '');
  lab.write('team/team.ipynb', notebookOf([source]));
  lab.write(PROJECT_FILE, {
    ...approving(source, 'team/team.ipynb'),
    cell_details: { 'team/team.ipynb': { [hashText(source)]: { rights } } }
  });
  await lab.open(['1'], 'mine/test.ipynb');
  const { section } = await openPanel(lab);
  await expect(section('Project').getByRole('listitem')).toHaveText([
    `${source} in team/team.ipynb writeWrites totals.csv`
  ]);
});

test('what version 0.1.0 stored still counts, and moves out of the settings', async ({
  lab
}) => {
  const fixture = (name: string) =>
    JSON.parse(
      readFileSync(
        join(__dirname, '../tests/fixtures/approvals-0.1.0', name),
        'utf8'
      )
    );
  const { approvals, trustedProjects } = fixture('settings.json');
  lab.write(PROJECT_FILE, fixture('project.json'));
  lab.write('helper.py', 'def tidy(): pass');
  lab.write('tmp/a', '');
  await lab.settings({
    approvals: { [lab.file('etl.ipynb')]: approvals['/project/etl.ipynb'] },
    trustedProjects: { [lab.file('')]: trustedProjects['/project'] }
  });
  const sources = fixture('etl.ipynb').cells.map(cell => cell.source);
  await lab.open(sources, 'etl.ipynb');
  const run = () =>
    lab.command('run-to-cell', { cellId: 'c6', interactive: false });
  // Another cell names what it deletes, so that one approval is asked for again.
  expect([statuses(await run())[2], exists(lab, 'tmp')]).toEqual([
    'refused',
    true
  ]);
  const { row, section, click } = await openPanel(lab);
  await click('Waiting for approval', 'Cell 3', 'Approve');
  await expect(row('Approved', 'Cell 3')).toBeVisible();
  expect([(await run()).status, exists(lab, 'tmp')]).toEqual(['passed', false]);
  expect((await savedSettings(lab)).approvals).toEqual({});
  expect((await savedApprovals(lab))[lab.file('etl.ipynb')].cells).toHaveLength(
    4
  );
  await expect(row('Approved', 'Cell 7')).toContainText('by you, by project');
  await expect(section('Project')).toContainText('You trust');
});
