import type { Request } from '@playwright/test';
import { unread } from '../tests/support/unread';
import { expect, GATE, Lab, markdown, statuses, test } from './support';
import {
  closePanel,
  openPanel,
  runAnswering,
  runUnasked,
  saveApprovals,
  savedApprovals,
  savedSettings,
  writes
} from './support/safe';

const WAITING = 'Waiting for approval';

test.afterEach(({ lab }) => closePanel(lab));

test('the panel follows the current notebook and its edits @smoke', async ({
  lab
}) => {
  const { panel, section, row } = await openPanel(lab);
  await expect(panel).toContainText('Open a notebook');
  const first = await lab.open([markdown('# A'), writes('a')], 'one.ipynb');
  await expect(row(WAITING, 'Cell 2')).toContainText('call:open(write)');
  await lab.open(['1'], 'two.ipynb');
  await expect(section(WAITING)).toContainText('Nothing here needs');
  await lab.edit(0, '!ls');
  await expect(row(WAITING, 'Cell 1')).toContainText('process');
  await lab.openPath(first);
  await row(WAITING, 'Cell 2').getByRole('button', { name: 'Cell 2' }).click();
  await expect(lab.cell(1)).toHaveClass(/jp-mod-active/);
});

test('while hidden it does nothing, and it catches up when shown', async ({
  lab
}) => {
  await lab.open([writes('a')], 'one.ipynb');
  const { row } = await openPanel(lab);
  await expect(row(WAITING, 'Cell 1')).toBeVisible();
  await closePanel(lab);
  const urls: string[] = [];
  const note = (request: Request) => urls.push(request.url());
  lab.page.on('request', note);
  await lab.open(['1', '!ls'], 'two.ipynb');
  lab.page.off('request', note);
  expect(urls.filter(url => url.includes('nbwarden/project'))).toEqual([]);
  await openPanel(lab);
  await expect(row(WAITING, 'Cell 2')).toBeVisible();
});

test('a function is approved and revoked by keyboard', async ({ lab }) => {
  await lab.open([`def save(): ${writes('a')}`, 'save()']);
  const { row, section } = await openPanel(lab);
  await expect(row(WAITING, 'Cell 2')).toBeVisible();
  const keys = async (...names: string[]) => {
    for (const name of names) {
      await lab.page.keyboard.press(name);
    }
  };
  // Past Settings and the row's name.
  await keys('Tab', 'Tab', 'Tab', 'Enter');
  await expect(row('Approved', 'save()')).toContainText('by you');
  await expect(section(WAITING)).toContainText('Nothing here needs');
  await keys('Tab', 'Tab');
  await expect(row('Approved', 'save()').getByText('Revoke')).toBeFocused();
  expect((await runUnasked(lab)).status).toBe('passed');
  await keys('Enter');
  await expect(row(WAITING, 'save()')).toBeVisible();
  expect(statuses(await runUnasked(lab))).toEqual(['ok', 'refused']);
});

test('it lists blocks, timeouts and warnings of the last run', async ({
  lab
}) => {
  lab.write('helper.py', unread(`def save(): ${writes('a')}`));
  await lab.open(['def unused(): 1', 'import helper\nhelper.save()']);
  const { click, row, section } = await openPanel(lab);
  await runUnasked(lab);
  await expect(section('Warnings')).toContainText(
    'unused is defined but never used'
  );
  await expect(row(WAITING, 'Cell 2')).toContainText('Writes a');
  await click(WAITING, 'Cell 2', 'Approve');
  await expect(row(WAITING, 'Cell 2')).toBeHidden();
  expect((await runUnasked(lab)).status).toBe('passed');

  await lab.edit(0, GATE);
  await lab.settings({ timeout: 1 });
  await runUnasked(lab);
  await expect(row('Timed out', 'Cell 1')).toContainText('ran longer than 1s');
  await lab.settings({ timeout: 0 });
  lab.openGate();
  await click('Timed out', 'Cell 1', 'Retry');
  await expect(section('Timed out')).toContainText('No cell has timed out');
  await expect.poll(async () => (await lab.texts())[0]).toBe('at gate');
});

test('an edit in the Settings Editor shows at once', async ({ lab }) => {
  await lab.open([writes('a'), writes('b')]);
  const { panel, click, row } = await openPanel(lab);
  await click(WAITING, 'Cell 2', 'Approve');
  await expect(row('Approved', 'Cell 2')).toBeVisible();
  await lab.command('settingeditor:open', { query: 'nbwarden' });
  const editor = lab.page.locator('.jp-SettingsPanel');
  await editor
    .getByRole('group', { name: lab.file('test.ipynb') })
    .getByRole('button', { name: 'Revoke' })
    .click();
  await expect(row(WAITING, 'Cell 2')).toBeVisible();
  await click(WAITING, 'Cell 1', 'Approve');
  await expect(row('Approved', 'Cell 1')).toBeVisible();

  // The form saves all settings, and must not bring back the approvals that it opened with.
  await editor.getByRole('checkbox', { name: 'Safe mode' }).uncheck();
  await expect(panel.getByRole('status')).toHaveText('Safe mode is off');
  await panel.getByRole('button', { name: 'Turn On' }).click();
  await expect(row('Approved', 'Cell 1')).toBeVisible();
  await expect(row(WAITING, 'Cell 2')).toBeVisible();
});

test('a revocation in another browser counts once the person is back', async ({
  lab
}) => {
  await lab.open([writes('a')]);
  await runAnswering(lab, 'Allow and run');
  await saveApprovals(lab, {});
  await lab.page.evaluate(() => window.dispatchEvent(new Event('focus')));
  expect(statuses(await runUnasked(lab))).toEqual(['refused']);
});

test("another browser's save between our read and our write is kept", async ({
  lab
}) => {
  await lab.open([writes('a')]);
  const theirs = {
    [lab.file('their.ipynb')]: { unguarded: '2026-01-01T00:00:00.000Z' }
  };
  let hasRaced = false;
  await lab.barePage.route(/nbwarden\/approvals/, async route => {
    if (route.request().method() === 'PUT' && !hasRaced) {
      hasRaced = true;
      await saveApprovals(lab, theirs);
    }
    await route.continue();
  });
  expect((await runAnswering(lab, 'Allow and run')).status).toBe('passed');
  await lab.barePage.unrouteAll({ behavior: 'wait' });
  expect(await savedApprovals(lab)).toMatchObject({
    ...theirs,
    [lab.file('test.ipynb')]: { cells: [{ label: writes('a') }] }
  });
});

test('approvals follow a rename, and stale ones are pruned', async ({
  lab
}) => {
  const path = await lab.open([writes('a'), writes('b')], 'old/test.ipynb');
  await runAnswering(lab, 'Allow and run');
  const contents = (call: string) =>
    lab.page.evaluate(`jupyterapp.serviceManager.contents.${call}`);
  await contents(`rename('${path}', '${lab.folder}/old/new.ipynb')`);
  await lab.edit(1, '1');
  expect((await runUnasked(lab)).status).toBe('passed');
  await lab.edit(1, writes('c'));
  await runAnswering(lab, 'Allow and run');
  expect(await savedApprovals(lab)).toEqual({
    [lab.file('old/new.ipynb')]: {
      cells: ['a', 'c'].map(name =>
        expect.objectContaining({ label: writes(name) })
      ),
      writes: ['a', 'c']
    }
  });
  await contents(`delete('${lab.folder}/old/new.ipynb')`);
  await expect.poll(() => savedApprovals(lab)).toEqual({});
});

test('nonsense in the settings approves nothing and loses nothing', async ({
  lab
}) => {
  await lab.settings({
    timeout: 77,
    approvals: 'all',
    trustedProjects: [null]
  });
  await lab.open([writes('a')]);
  expect((await runAnswering(lab, 'Allow and run')).status).toBe('passed');
  expect((await savedSettings(lab)).timeout).toBe(77);
});

test('a second tab loads no parser early, and the two lose no approval', async ({
  lab
}) => {
  const sources = ['a', 'b', 'c'].map(writes);
  const other = await Lab.start(lab.page.context(), lab.server, 'second');
  try {
    const parserFiles = () =>
      other.page.evaluate(
        () =>
          performance.getEntries().filter(e => e.name.endsWith('.wasm')).length
      );
    await other.page.evaluate(() =>
      performance.setResourceTimingBufferSize(1e5)
    );
    other.folder = lab.folder;
    await lab.open(sources, 'one.ipynb');
    await other.open(sources, 'two.ipynb');
    await other.edit(0, writes('d'));
    await other.command('notebook:run-cell');
    expect(await parserFiles()).toBe(0);

    const panels = [await openPanel(lab), await openPanel(other)];
    await Promise.all(
      panels.map(async ({ click, section }) => {
        for (const cell of ['Cell 1', 'Cell 2', 'Cell 3']) {
          await click(WAITING, cell, 'Approve');
          await expect(section('Approved')).toContainText(cell);
        }
      })
    );
    expect(await parserFiles()).toBe(2);
    const counts = Object.values(await savedApprovals(lab)).map(
      (entry: any) => entry.cells.length
    );
    expect(counts).toEqual([3, 3]);

    await other.openPath(`${lab.folder}/one.ipynb`);
    await panels[0].click('Approved', 'Cell 1', 'Revoke');
    await expect(panels[1].row(WAITING, 'Cell 1')).toBeVisible();
  } finally {
    await other.page.close();
  }
});

test('under another root, without the server extension, approvals are its own', async ({
  lab,
  withoutExtension: other
}) => {
  await lab.open([writes('a')]);
  await runAnswering(lab, 'Allow and run');
  other.folder = lab.folder;
  await other.settings({ approvals: await savedApprovals(lab) });
  await other.open([writes('a')]);
  expect(statuses(await runUnasked(other))).toEqual(['refused']);
  const { panel, click, row } = await openPanel(other);
  await expect(panel).toContainText('nbwarden.server is not running');
  await click(WAITING, 'Cell 1', 'Approve');
  await expect(row('Approved', 'Cell 1')).toBeVisible();
  expect((await runUnasked(other)).status).toBe('passed');
  await expect(other.command('verify-folder')).rejects.toThrow(
    'needs the server extension'
  );
});
