// Needs jupyter-server-documents, which runs Shift+Enter on the server: see scripts/test-install.
import { readFileSync } from 'node:fs';
import { expect, Lab, saved, statuses, test } from './support';
import {
  anotherBrowser,
  counted,
  gate,
  recordOf,
  runsOf
} from './support/recovery';
import { startServer } from './support/server';
import { savedSources } from './support/shared';

const busy = { waitForKernel: false };
const marks = (lab: Lab) => lab.panel.locator('.nbwarden-Stale');
const onDisk = (lab: Lab) => readFileSync(lab.file('test.ipynb'), 'utf8');
const toShow = (lab: Lab, texts: string[]) =>
  expect.poll(() => lab.texts()).toEqual(texts);
const toBeStale = (lab: Lab, cells: string[]) =>
  expect
    .poll(async () =>
      (await lab.command('list-stale'))
        // A gate's file has come since its cell first looked for it.
        .filter(({ reason }: any) => reason !== 'file')
        .map(({ index, reason }: any) => `${index} ${reason}`)
    )
    .toEqual(cells);

/** The server refuses a cell whose source it does not have yet. */
async function edit(lab: Lab, index: number, source: string) {
  await lab.edit(index, source);
  await expect.poll(() => savedSources(lab)[index]).toBe(source);
}

async function runByHand(lab: Lab, index: number, count: number) {
  await lab.shiftEnter(index);
  await expect(lab.cell(index).locator('.jp-InputPrompt')).toHaveText(
    `[${count}]:`
  );
}

test('Shift+Enter clears an out-of-date mark, and a reload knows which cell ran', async ({
  lab
}) => {
  const path = await lab.open([
    'rate = 2',
    'print(rate * 3)',
    'print(rate * 3)'
  ]);
  expect(statuses(await lab.command('run-all'))).toEqual(['ok', 'ok', 'ok']);
  await edit(lab, 0, 'rate = 5');
  await expect(marks(lab)).toHaveCount(3);
  await runByHand(lab, 0, 4);
  await expect(marks(lab)).toHaveCount(2);
  await runByHand(lab, 2, 5);
  await expect(marks(lab)).toHaveCount(1);
  await expect(lab.cell(1).locator('.nbwarden-Stale')).toHaveCount(1);
  await toShow(lab, ['', '6', '15', '']);

  // Without counts or the source that ran, only the kernel's log can tell the cells.
  await lab.command('notebook:clear-all-cell-outputs');
  await edit(lab, 2, 'print(rate * 4)');
  await lab.inPanel(panel => panel.dispose());
  await lab.openPath(path);
  await toBeStale(lab, ['1 upstream', '2 edited']);
  await lab.command('run-changed');
  await toShow(lab, ['', '15', '20', '']);
  await expect(marks(lab)).toHaveCount(0);
});

test('Shift+Enter mends a cell that failed in a run, and lifts its hold', async ({
  lab
}) => {
  await lab.open(["rate = int(open('rate').read())", 'print(rate)']);
  const report = await lab.command('run-all', { keepGoing: true });
  expect(statuses(report)).toEqual(['error', 'held']);
  await expect(lab.marked).not.toHaveCount(0);
  lab.write('rate', '4');
  await runByHand(lab, 0, 2);
  await runByHand(lab, 1, 3);
  await toShow(lab, ['', '4', '']);
  await expect(lab.marked).toHaveCount(0);
  await toBeStale(lab, []);
});

test("a closed browser's run and Shift+Enter both come back, and nothing runs twice", async ({
  lab,
  browser
}) => {
  const { other, close } = await anotherBrowser(browser, lab);
  await other.settings({ safeMode: false });
  const byHand = await other.open([gate('h')], 'hand.ipynb');
  await other.shiftEnter(0);
  await other.atGate(0);
  const path = await other.open([
    counted('a'),
    `#| timeout: 0\n${gate('g')}`,
    saved(counted('b'), 'old')
  ]);
  await other.begin('run-all');
  await other.atGate(1);
  await expect(other.progress).toHaveText('Cell 2 · 1 more');
  await expect.poll(() => onDisk(lab)).toContain('"at gate\\n"');
  await close();
  await expect
    .poll(async () => (await recordOf(lab, path)).connected)
    .toEqual([]);
  ['g', 'h'].forEach(name => lab.write(name, ''));
  await expect.poll(async () => (await recordOf(lab, path)).open).toEqual([]);

  await lab.openPath(path);
  await toShow(lab, ['a', 'at gate\npassed', 'b']);
  await expect(lab.notice).toContainText('its 3 cells passed');
  await expect(lab.marked).toHaveCount(0);
  await toBeStale(lab, []);
  expect(runsOf(lab)).toBe('ab');
  await expect.poll(() => onDisk(lab)).toContain('"b\\n"');
  await expect
    .poll(async () => (await recordOf(lab, path)).requests)
    .toEqual([]);

  await lab.openPath(byHand);
  await toShow(lab, ['at gate\npassed', '']);
  await lab.edit(0, 'changed = 1');
  await toBeStale(lab, ['0 edited']);
});

test('output that the server has replaced does not come back', async ({
  lab
}) => {
  const path = await lab.open([
    `#| timeout: 0\n${gate('g')}`,
    "print(open('word').read())"
  ]);
  lab.write('word', 'old');
  await lab.begin('run-all');
  await lab.atGate(0);
  const [kernel, room] = await lab.inPanel(panel => {
    const ids = [
      panel.sessionContext.session.kernel.id,
      panel.model.sharedModel.getState('document_id')
    ];
    panel.dispose();
    return ids;
  });
  lab.write('g', '');
  await expect.poll(async () => (await recordOf(lab, path)).open).toEqual([]);

  // As jupyter-ai runs a cell with no page open. The hash is MurmurHash2 of the source.
  lab.write('word', 'new');
  const cells = [{ cell_id: 'c2', source_hash: '563775194' }];
  await lab.barePage.request.post(
    `${lab.server.url}/api/kernels/${kernel}/execute`,
    { data: { document_id: room, cells }, failOnStatusCode: true }
  );
  await expect.poll(() => onDisk(lab)).toContain('"new\\n"');
  const { requests } = await recordOf(lab, path);
  expect(
    requests
      .filter(({ source }: any) => source !== null)
      .map(({ cell }: any) => cell)
  ).toEqual(['c1']);
});

test('a run ends although a second page is connected, or the kernel dies', async ({
  lab,
  browser
}) => {
  const path = await lab.open(['print(1)', 'import os; os._exit(1)']);
  const { other, close } = await anotherBrowser(browser, lab);
  await other.openPath(path);
  await lab.settings({ safeMode: false });
  expect(statuses(await lab.command('run-all'))).toEqual(['ok', 'kernel-died']);
  await expect.poll(async () => (await other.texts())[0]).toBe('1');
  await close();
});

test('a quiet cell keeps its output, and Shift+Enter its kernel, while the server closes idle documents', async ({
  browser
}) => {
  const server = await startServer([
    '--YRoom.inactivity_timeout=5',
    '--YRoomManager.auto_free_interval=1'
  ]);
  const context = await browser.newContext();
  try {
    const lab = await Lab.start(context, server);
    lab.folder = 'quiet';
    const path = await lab.open([gate('g')]);
    await lab.shiftEnter(0);
    await lab.atGate(0);
    await expect.poll(() => onDisk(lab)).toContain('"at gate\\n"');
    await lab.inPanel(panel => panel.dispose());

    const idle = await lab.open(['6 * 7', '2'], 'idle.ipynb');
    await lab.inPanel(panel => panel.dispose());

    // It falls quiet last, so its turn comes no sooner than theirs.
    await lab.open(['1'], 'ended.ipynb');
    const room = await lab.inPanel(async panel => {
      await panel.sessionContext.shutdown();
      const id = panel.model.sharedModel.getState('document_id');
      panel.dispose();
      return id;
    });
    await expect.poll(server.log).toContain(`Freeing room '${room}'`);
    lab.write('g', '');
    await lab.openPath(path, busy);
    await toShow(lab, ['at gate\npassed', '']);
    await lab.openPath(idle);
    await lab.shiftEnter(0);
    await toShow(lab, ['42', '']);
  } finally {
    await context.close();
    await server.stop();
  }
});
