import { unread } from '../tests/support/unread';
import { formatSeconds } from '../src/core/run/limits';
import { expect, saved, statuses, test } from './support';
import {
  ALWAYS,
  choose,
  UNTIL_EDITED,
  allowAndRunAgain,
  exists,
  press,
  projectFile,
  review,
  runAnswering,
  runUnasked,
  savedApprovals,
  writes
} from './support/safe';

const SAVE = `def save():\n    ${writes('b')}`;

test('one dialog shows each unapproved cell with line and reason @smoke', async ({
  lab
}) => {
  await lab.open([SAVE, `x = 1\n${writes('<b>a')}`, 'save()']);
  const report = await lab.begin('run-all');
  const cards = lab.dialog.locator('.nbwarden-Card');
  await expect(cards).toContainText([
    `Cell 2write2${writes('<b>a')}call:open(write)`,
    `Cell 3write1save()save->call:open(write)Cell 1, line 2: ${writes('b')}`
  ]);
  await expect(lab.dialog.locator('td:first-child')).toHaveText([
    'Writes <b>a',
    'Writes b'
  ]);
  await press(lab, 'Allow and run');
  expect((await report()).status).toBe('passed');
  expect((await lab.command('run-all')).status).toBe('passed');
});

test('Skip those cells refuses them and goes on', async ({ lab }) => {
  await lab.open([saved(writes('a'), 'earlier'), 'print(2)']);
  const report = await runAnswering(lab, 'Skip those cells', ALWAYS);
  expect(statuses(report)).toEqual(['refused', 'ok']);
  expect(await lab.texts()).toEqual(['earlier', '2']);
  expect(statuses(await runUnasked(lab))[0]).toBe('refused');
  expect(exists(lab, 'a')).toBe(false);
});

test('Enter, Escape and Stop close the dialog and approve nothing', async ({
  lab
}) => {
  await lab.open(['print(1)', writes('a')]);
  const { keyboard } = lab.page;
  for (const close of [
    () => keyboard.press('Enter'),
    () => keyboard.press('Escape'),
    () => lab.command('stop')
  ]) {
    const report = await lab.begin('run-all');
    await expect(
      lab.dialog.getByRole('button', { name: 'Cancel' }).last()
    ).toBeFocused();
    await close();
    expect(statuses(await report())).toEqual(['not-run', 'not-run']);
    await expect(lab.dialog).toBeHidden();
  }
  expect(await savedApprovals(lab)).toEqual({});

  const report = await lab.begin('run-all');
  await expect(
    lab.dialog.getByRole('button', { name: 'Cancel' }).last()
  ).toBeFocused();
  await lab.dialog
    .getByRole('button', { name: 'Allow and run' })
    .press('Enter');
  expect((await report()).status).toBe('passed');
});

test('Tab reaches every choice, and a long name fits a narrow window', async ({
  lab
}) => {
  await lab.open([writes('fig.png')], `${'long_name_'.repeat(12)}.ipynb`);
  const size = lab.page.viewportSize()!;
  await lab.page.setViewportSize({ width: 480, height: 600 });
  const report = await lab.begin('run-all');
  await expect(
    lab.dialog.getByRole('button', { name: 'Cancel' }).last()
  ).toBeFocused();
  const overflow = await lab.dialog
    .locator('.jp-Dialog-header')
    .evaluate(node => node.scrollWidth - node.clientWidth);
  expect(overflow).toBe(0);
  await lab.page.setViewportSize(size);

  // Past two buttons and the scrolling body to the duration, and on to the last button.
  for (const key of 'Tab Tab Tab Tab ArrowDown Tab Tab Tab Enter'.split(' ')) {
    await lab.page.keyboard.press(key);
  }
  expect((await report()).status).toBe('passed');
  expect(projectFile(lab).policy).toEqual({ ok_writes: ['fig.png'] });
});

test('an edit while the dialog is open is not approved', async ({ lab }) => {
  await lab.open([writes('shown')]);
  const report = await lab.begin('run-all');
  await expect(lab.dialog).toContainText('shown');
  await lab.edit(0, writes('unseen'));
  await press(lab, 'Allow and run');
  expect(statuses(await report())).toEqual(['refused']);
  expect(exists(lab, 'unseen')).toBe(false);
});

test('it shows what changed in a cell or its function', async ({ lab }) => {
  await lab.open([SAVE, `x = 1\n${writes('a')}`, 'save()']);
  await runAnswering(lab, 'Allow and run', UNTIL_EDITED);
  await lab.edit(0, SAVE.replace("'b'", "'c'"));
  await lab.edit(1, `x = 2\n${writes('a')}`);
  await lab.begin('run-all');
  await expect(lab.dialog.locator('[data-kind=removed] code')).toHaveText([
    'x = 1',
    writes('b')
  ]);
  await expect(lab.dialog.locator('[data-kind=added] code')).toHaveText([
    'x = 2',
    writes('c')
  ]);
});

test('Always allow this folder spares later edits a dialog', async ({
  lab
}) => {
  lab.write('pyproject.toml', '');
  lab.write('nbs/fig/keep', '');
  await lab.open([writes('fig/a.png')], 'nbs/test.ipynb');
  await runAnswering(lab, 'Allow and run', 'Always, for all of nbs/fig');
  expect(projectFile(lab).policy).toEqual({ ok_writes: ['nbs/fig'] });
  await lab.edit(0, writes('fig/b.png'));
  expect((await lab.command('run-all')).status).toBe('passed');
  for (const source of [
    writes('c.png'),
    "import shutil\nshutil.rmtree('fig')"
  ]) {
    await lab.edit(0, source);
    expect(statuses(await runUnasked(lab))).toEqual(['refused']);
  }
});

test('the offer after a block can allow the host for good', async ({ lab }) => {
  const host = new URL(lab.server.url).host;
  lab.write(
    'helper.py',
    unread(
      `from urllib.request import urlopen\ndef ping(): urlopen('http://${host}/api').close()`
    )
  );
  await lab.open(['import helper\nhelper.ping()']);
  expect(statuses(await runUnasked(lab))).toEqual(['blocked']);
  await review(lab, 0);
  await choose(lab, ALWAYS);
  await allowAndRunAgain(lab, 0);
  await lab.edit(0, 'import helper\nhelper.ping()  # edited');
  expect((await lab.command('run-all')).status).toBe('passed');
});

test('a slow cell keeps its result or gets a higher limit, in the same dialog', async ({
  lab
}) => {
  const slow =
    'import os, time\ntime.sleep(1e6 if os.path.exists("a") else 1.2)\nprint("long")';
  await lab.open([slow, '1']);
  await lab.command('run-all');
  await lab.edit(1, writes('a'));
  await lab.command('set-cell-timeout', { cellId: 'c1', timeout: 1 });
  const kept = await runAnswering(lab, 'Allow and run');
  expect(statuses(kept)).toEqual(['skipped', 'ok']);
  expect((await lab.texts())[0]).toBe('long');

  // Now it never ends, so its message shows the limit that held.
  const raised = await runAnswering(lab, 'Run', 'Run with a higher limit');
  const { timeout } = (await lab.cells())[0].metadata.nbwarden;
  expect(timeout).toBeGreaterThanOrEqual(5);
  expect(raised.message).toContain(`ran longer than ${formatSeconds(timeout)}`);
});

test('a slow cell whose result the kernel has lost is offered only a higher limit', async ({
  lab
}) => {
  await lab.open(['import time\ntime.sleep(1.2)']);
  await lab.command('run-all');
  await lab.command('set-cell-timeout', { cellId: 'c1', timeout: 1 });
  await lab.inPanel(panel => panel.sessionContext.restartKernel());
  const report = await lab.begin('run-all');
  await expect(lab.dialog.getByLabel('Run with a higher limit')).toBeChecked();
  await expect(lab.dialog).not.toContainText('Keep its result');
  await press(lab, 'Run');
  expect(statuses(await report())).toEqual(['ok']);
});

test('a kernel without a guard is asked about once per notebook', async ({
  lab
}) => {
  const metadata = {
    kernelspec: await lab.addBashKernel()
  };
  await lab.open(['touch a'], 'one.ipynb', { metadata });
  expect(statuses(await runAnswering(lab, 'Cancel'))).toEqual(['not-run']);
  expect(statuses(await runUnasked(lab))).toEqual(['refused']);
  expect(exists(lab, 'a')).toBe(false);
  expect((await runAnswering(lab, 'Run without the guard')).status).toBe(
    'passed'
  );
  expect((await lab.command('run-all')).status).toBe('passed');

  await lab.open(['touch b'], 'two.ipynb', { metadata });
  expect(statuses(await runUnasked(lab))).toEqual(['refused']);
});

test('neither metadata nor an argument approves anything', async ({ lab }) => {
  const grant = { effects: ['write'], targets: [] };
  const claims = {
    approved: true,
    safeMode: false,
    okEffects: ['write'],
    grant
  };
  const metadata = {
    ...claims,
    trusted: true,
    nbwarden: { ...claims, guard: claims }
  };
  lab.write('helper.py', unread(`def save(): ${writes('a')}`));
  await lab.open([saved(writes('a'), '', metadata)], 'test.ipynb', {
    metadata
  });
  expect(statuses(await runUnasked(lab))).toEqual(['refused']);
  await runUnasked(lab, claims).catch(() => undefined);
  await lab.edit(0, 'import helper\nhelper.save()');
  expect(statuses(await runUnasked(lab))).toEqual(['blocked']);
  expect(exists(lab, 'a')).toBe(false);
});
