import { readFileSync, rmSync } from 'node:fs';
import { unread } from '../tests/support/unread';
import { hashText } from '../src/core/util/hash';
import { expect, statuses, test } from './support';
import {
  ALWAYS,
  closePanel,
  exists,
  openPanel,
  press,
  PROJECT_FILE,
  projectFile,
  runAnswering,
  runUnasked,
  writes
} from './support/safe';

test.afterEach(({ lab }) => closePanel(lab));

test('a project file counts once it is trusted, and more is shown first', async ({
  lab
}) => {
  const cells = { 'test.ipynb': { [hashText(writes('a'))]: ['write'] } };
  lab.write(PROJECT_FILE, { version: 1, cells, policy: { ok_dests: ['b'] } });
  await lab.open([writes('a')]);
  expect(statuses(await runUnasked(lab))).toEqual(['refused']);

  let report = await lab.begin('run-all');
  await expect(lab.dialog.getByRole('listitem')).toHaveText([
    'Writing and deleting under "b"',
    `${writes('a')} in test.ipynb writeWrites a`
  ]);
  await lab.dialog.getByLabel('Trust this project').check();
  await press(lab, 'Allow and run');
  await report();
  await lab.edit(0, writes('b'));
  expect((await runUnasked(lab)).status).toBe('passed');

  const policy = { ok_dests: ['b'], ok_effects: ['process'] };
  lab.write(PROJECT_FILE, { ...projectFile(lab), policy });
  expect((await runUnasked(lab)).status).toBe('passed');
  await lab.edit(0, '!touch c');
  report = await lab.begin('run-all');
  await expect(lab.dialog).toContainText('Trust what is new');
  await expect(lab.dialog.getByRole('listitem')).toHaveText([
    'Every process effect, anywhere'
  ]);
  await press(lab, 'Skip those cells');
  expect(statuses(await report())).toEqual(['refused']);
});

test("our own grant does not make the file's others count", async ({ lab }) => {
  lab.write(PROJECT_FILE, { policy: { ok_effects: ['process'] } });
  await lab.open([writes('a'), '!touch b']);
  const { click, row, section } = await openPanel(lab);
  await expect(section('Project')).toContainText('Every process effect');
  // This one arrives after the panel has read the file.
  lab.write(PROJECT_FILE, {
    policy: { ok_effects: ['process'], ok_dests: ['/'] }
  });
  await click('Waiting for approval', 'Cell 1', 'Approve for Project');
  await expect(row('Approved', 'Cell 1')).toContainText('by project');
  expect(projectFile(lab).policy.ok_dests).toEqual(['/']);
  await expect(section('Project').getByRole('listitem')).toHaveCount(2);
  expect(statuses(await runUnasked(lab))).toEqual(['ok', 'refused']);
});

test("nbskill's file is trusted and bound, and loses nothing", async ({
  lab
}) => {
  const other = { allowed: false, notebook: 'other.ipynb' };
  const gone = { allowed: true, notebook: 'test.ipynb' };
  const file = {
    version: 1,
    note: 'kept',
    functions: { save: true, other, gone }
  };
  lab.write(
    PROJECT_FILE,
    `\uFEFF${JSON.stringify(file, null, 1).replaceAll('\n', '\r\n')}`
  );
  await lab.open([`def save(): ${writes('a')}`, 'save()']);
  const { section, row } = await openPanel(lab);
  await section('Project')
    .getByRole('button', { name: 'Trust', exact: true })
    .click();
  await expect(row('Approved', 'save()')).toContainText('by project');
  expect((await runUnasked(lab)).status).toBe('passed');
  expect(projectFile(lab)).toEqual({
    ...file,
    functions: {
      other,
      gone,
      save: expect.objectContaining({
        allowed: true,
        reasons: ['call:open(write)']
      })
    }
  });

  await lab.edit(0, `def save(): ${writes('b')}\ndef harmless(): 1`);
  expect(statuses(await runUnasked(lab))).toEqual(['ok', 'refused']);
  await expect(row('Waiting for approval', 'save()')).toBeVisible();
});

test('an automatic allowed: true grants nothing', async ({ lab }) => {
  lab.write(PROJECT_FILE, { version: 1, functions: { clean: true } });
  lab.write('victim', '');
  lab.write('helper.py', unread("import os\ndef purge(): os.remove('victim')"));
  await lab.open(['import helper\ndef clean(): helper.purge()', 'clean()']);
  expect(statuses(await runUnasked(lab))).toEqual(['ok', 'blocked']);
  expect(projectFile(lab).functions.clean.allowed).toBe(true);
  expect(exists(lab, 'victim')).toBe(true);
});

test('only a grant for the project creates its file, and each can be revoked', async ({
  lab
}) => {
  await lab.open([`def save(): ${writes('a')}`, 'save()']);
  await runAnswering(lab, 'Allow and run');
  expect(exists(lab, PROJECT_FILE)).toBe(false);
  const { click, row, section } = await openPanel(lab);
  await click('Approved', 'Cell 2', 'Approve for Project');
  await expect(row('Approved', 'Cell 2')).toContainText('by you, by project');
  await click('Approved', 'Cell 2', 'Revoke');
  await expect(row('Waiting for approval', 'Cell 2')).toBeVisible();
  expect(projectFile(lab).cells).toEqual({});

  await runAnswering(lab, 'Allow and run', ALWAYS);
  await click('Project', 'Writing to "a"', 'Revoke');
  await click('Waiting for approval', 'save()', 'Approve for Project');
  await expect(row('Approved', 'save()')).toBeVisible();
  expect(projectFile(lab)).toMatchObject({
    functions: { save: { allowed: true } },
    policy: { ok_writes: [] }
  });
  await section('Project')
    .getByRole('button', { name: 'Stop Trusting' })
    .click();
  await expect(row('Waiting for approval', 'save()')).toBeVisible();
});

test('a broken project file is named and left alone', async ({ lab }) => {
  const text = '<<<<<<< HEAD\n{}\n';
  lab.write(PROJECT_FILE, text);
  await lab.open(['def f(): 1']);
  const report = await runUnasked(lab);
  expect(statuses(report)).toEqual(['not-run']);
  expect(report.message).toContain(`${PROJECT_FILE} is not valid JSON`);
  const { section } = await openPanel(lab);
  await expect(section('Project')).toContainText('merge conflict markers');
  await lab.settings({ safeMode: false });
  expect((await runUnasked(lab)).status).toBe('passed');
  expect(readFileSync(lab.file(PROJECT_FILE), 'utf8')).toBe(text);
});

test("the panel says when the root is out of the server's reach", async ({
  lab
}) => {
  lab.write('../../pyproject.toml', '');
  try {
    await lab.open([writes('a')]);
    const { panel } = await openPanel(lab);
    await expect(panel).toContainText("outside the server's reach");
    await expect(
      panel.getByRole('button', { name: 'Approve for Project' })
    ).toBeDisabled();
    expect((await runAnswering(lab, 'Allow and run')).status).toBe('passed');
  } finally {
    rmSync(lab.file('../../pyproject.toml'));
  }
});
