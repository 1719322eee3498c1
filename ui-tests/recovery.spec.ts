// Output and marks come back to a page that was closed, reloaded or cut off.
import { existsSync, readFileSync, statSync } from 'node:fs';
import { startProxy } from '../tests/recovery/proxy';
import { expect, Lab, notebookOf, saved, statuses, test } from './support';
import {
  anotherBrowser,
  counted,
  gate,
  heardByKernel,
  recordOf,
  runsOf
} from './support/recovery';

declare const jupyterapp: any;

const counts = async (lab: Lab) =>
  (await lab.cells()).map(cell => cell.execution_count);
const toShow = (lab: Lab, texts: unknown[]) =>
  expect.poll(() => lab.texts()).toEqual(texts);
const busy = { waitForKernel: false };

test('a browser is closed at each stage of a run, and another gets it all @smoke @unshared', async ({
  lab,
  browser
}) => {
  const { other, close } = await anotherBrowser(browser, lab);
  const ended = await other.open(['print(1)', '2'], 'ended.ipynb');
  await other.command('run-all');

  const queued = await other.open([gate('q'), 'print(2)'], 'queued.ipynb');
  await other.shiftEnter(0);
  await other.atGate(0);
  await other.begin('run-to-cell', { cellId: 'c2' });

  const middle = await other.open(
    [
      counted('b'),
      gate('m'),
      '#| timeout: 0.3\ntime.sleep(60)',
      saved(counted('c'), 'old')
    ],
    'middle.ipynb'
  );
  await other.settings({ safeMode: false });
  await other.begin('run-all');
  await other.atGate(1);

  const last = await other.open(['print(1)', gate('l')], 'last.ipynb', {
    nbformat_minor: 2
  });
  await other.begin('run-all');
  await other.atGate(1);
  await close();
  ['q', 'm', 'l'].forEach(name => lab.write(name, ''));
  await expect.poll(async () => (await recordOf(lab, middle)).open).toEqual([]);

  await lab.openPath(ended);
  await toShow(lab, ['1', '2']);
  await expect(lab.notice).toContainText(
    'ended.ipynb: the run ended, and its 2 cells passed. The output of 2 cells is back.'
  );
  await lab.notice.getByText('Discard').click();
  await toShow(lab, ['', '']);
  await expect
    .poll(async () => (await recordOf(lab, ended)).requests)
    .toEqual([]);

  await lab.openPath(queued);
  await toShow(lab, ['at gate\npassed', '']);

  await lab.openPath(last);
  await toShow(lab, ['1', 'at gate\npassed']);

  await lab.openPath(middle);
  await toShow(lab, [
    'b',
    'at gate\npassed',
    expect.stringMatching(/TimeoutError: This cell ran/),
    'old'
  ]);
  expect(await counts(lab)).toEqual([1, 2, 3, 7]);
  await expect(lab.mark(2)).toContainText('Timed out');
  await expect(lab.note(3)).toContainText('Not run');
  await expect(lab.notice.filter({ hasText: 'middle' })).toContainText(
    'Cell 3 timed out'
  );
  await lab.settings({ safeMode: false });
  expect(statuses(await lab.command('resume'))).toEqual(['skipped', 'ok']);
  expect(runsOf(lab)).toBe('bc');
  await lab.command('docmanager:save');
  await expect
    .poll(async () => (await recordOf(lab, middle)).requests)
    .toEqual([]);
  expect(readFileSync(lab.file('middle.ipynb'), 'utf8')).toContain(
    'timeout_hash'
  );
});

/** Closes the notebook unsaved, and opens it again. */
async function closeAndOpen(lab: Lab, meanwhile = async () => {}) {
  const path = await lab.inPanel(panel => {
    panel.dispose();
    return panel.context.path;
  });
  await meanwhile();
  await lab.openPath(path, busy);
}

test('a run that is still going shows its progress, and Extend and Stop work', async ({
  lab
}) => {
  await lab.open(['print(1)', `#| timeout: 600\n${gate('never')}`, '3']);
  await lab.begin('run-all');
  await lab.atGate(1);
  await closeAndOpen(lab, () =>
    expect(lab.notice).toContainText('the kernel goes on with the run')
  );
  await toShow(lab, ['1', 'at gate', '']);
  await expect(lab.progress).toContainText('Cell 2 · 1 more');
  await expect(lab.note(2)).toContainText('Waiting');
  await expect(lab.command('resume', { interactive: false })).rejects.toThrow(
    'already running'
  );
  await lab.mark(1).getByText('Extend').click();
  await expect(lab.mark(1)).toContainText('of 1200s');
  await heardByKernel(lab);
  await closeAndOpen(lab);
  await expect(lab.mark(1)).toContainText('of 1200s');
  await lab.command('stop');
  await expect(lab.mark(1)).toContainText(/Unfinished.*Resume/);
  await expect(lab.progress).toBeHidden();
  lab.write('never', '');
  expect(statuses(await lab.command('resume'))).toEqual(['ok', 'ok']);
});

test('an edit, a skip and a deletion count in a run that is only followed', async ({
  lab
}) => {
  await lab.settings({ safeMode: false });
  await lab.open([counted('a'), gate('g'), ...[...'bcde'].map(counted)]);
  await lab.begin('run-all');
  await lab.atGate(1);
  await closeAndOpen(lab);
  await expect(lab.mark(1)).toContainText('left of');
  await lab.edit(2, counted('B'));
  await lab.command('toggle-skip', { cellId: 'c4' });
  await lab.inPanel(panel => panel.model.sharedModel.deleteCell(4));
  await heardByKernel(lab);
  lab.write('g', '');
  await toShow(lab, ['a', 'at gate\npassed', 'B', '', 'e']);
  expect(runsOf(lab)).toBe('aBe');
});

test("JupyterLab's Run All gets its output back, unsaved code is offered, and a dead kernel is named", async ({
  lab
}) => {
  await lab.open([
    'print("saved")',
    gate('g'),
    'print(3)',
    'time.sleep(1); os._exit(1)'
  ]);
  await lab.edit(0, 'print("unsaved")');
  await lab.inPanel(panel => {
    panel.model.sharedModel.insertCell(1, {
      cell_type: 'code',
      source: '"new"'
    });
  });
  await lab.inPanel(
    () => void jupyterapp.commands.execute('notebook:run-all-cells')
  );
  await lab.atGate(2);
  await closeAndOpen(lab);
  await toShow(lab, ['', 'at gate', '', '']);
  await expect(lab.cell(2).locator('.jp-InputPrompt')).toHaveText('[*]:');
  lab.write('g', '');
  await toShow(lab, [
    '',
    'at gate\npassed',
    '3',
    expect.stringMatching(/^KernelDied/)
  ]);
  await expect(lab.cell(3).locator('.jp-InputPrompt')).toHaveText('[ ]:');
  await expect(lab.notice).toContainText('2 cells ran that were not saved');
  await lab.dialog.getByRole('button', { name: 'Ok' }).click();
  await lab.mark(0).getByText('Restore Code and Output').click();
  await lab.notice.getByText('Add as New Cell').click();
  const cells = await lab.cells();
  expect(cells.slice(0, 2).map(cell => cell.source)).toEqual([
    'print("unsaved")',
    '"new"'
  ]);
  expect((await lab.texts()).slice(0, 2)).toEqual(['unsaved', "'new'"]);
});

test('output is only offered if the file was saved later with other output', async ({
  lab
}) => {
  const path = await lab.open([gate('g')]);
  await lab.shiftEnter(0);
  await lab.atGate(0);
  await closeAndOpen(lab, async () => {
    lab.write('g', '');
    await expect.poll(async () => (await recordOf(lab, path)).open).toEqual([]);
    await expect
      .poll(() => {
        lab.write('test.ipynb', notebookOf([saved(gate('g'), 'newer')]));
        return recordOf(lab, path).then(
          ({ requests: [{ endedAt }] }) =>
            statSync(lab.file('test.ipynb')).mtimeMs / 1000 - endedAt
        );
      })
      .toBeGreaterThan(0.01);
  });
  await expect(lab.mark(0)).toContainText('Unsaved output');
  expect(await lab.texts()).toEqual(['newer']);
  await lab.mark(0).getByText('Add Below').click();
  expect(await lab.texts()).toEqual(['newer', 'at gate\npassed']);
});

test('output outlives a kernel that was culled in mid-run', async ({ lab }) => {
  await lab.open(['print(1)', gate('never'), '3']);
  await lab.begin('run-all');
  await lab.atGate(1);
  await closeAndOpen(lab, async () => {
    await lab.page.evaluate(() =>
      jupyterapp.serviceManager.sessions.shutdownAll()
    );
  });
  await toShow(lab, ['1', expect.stringMatching(/^at gate/), '']);
  await expect(lab.mark(1)).toContainText(/Kernel lost|Unfinished/);
  await expect(lab.note(2)).toContainText('Not run');
  await expect(lab.command('resume', { interactive: false })).rejects.toThrow(
    /no unfinished run|restarted/
  );
});

test('nothing is kept of Shift+Enter with the setting off, nor of a notebook that is closed unsaved', async ({
  lab
}) => {
  const path = await lab.open(['1', '2']);
  await lab.shiftEnter(0);
  await expect
    .poll(async () => (await recordOf(lab, path)).requests)
    .toMatchObject([{ state: 'ended' }]);
  const told = lab.page.waitForResponse(
    reply =>
      reply.url().includes('nbwarden/record') &&
      reply.request().method() === 'PUT'
  );
  await lab.settings({ recordAllOutput: false });
  await told;
  await lab.shiftEnter(1);
  await expect.poll(async () => (await lab.texts())[1]).toBe('2');
  expect((await recordOf(lab, path)).requests).toMatchObject([{ cell: 'c1' }]);
  await lab.inPanel(panel => panel.dispose());
  await expect
    .poll(async () => (await recordOf(lab, path)).requests)
    .toEqual([]);
});

test('a stalled tab and a second one each show everything once, and a hidden one tells the desktop', async ({
  lab,
  browser
}) => {
  const proxy = await startProxy(() => Number(new URL(lab.server.url).port));
  const { other, close } = await anotherBrowser(browser, lab, {
    ...lab.server,
    url: proxy.url
  });
  await other.page.evaluate(() => {
    // Headless Chromium has no desktop, and never hides a tab.
    Object.defineProperty(document, 'hidden', { value: true });
    const told: string[] = ((window as any).told = []);
    (window as any).Notification = class {
      static permission = 'granted';
      constructor(title: string, { body }: { body: string }) {
        told.push(`${title}: ${body}`);
      }
    };
  });
  const path = await other.open(['print(1)', gate('g'), 'print(3)']);
  const report = await other.begin('run-all');
  await other.atGate(1);
  await lab.openPath(path, busy);
  await toShow(lab, ['1', 'at gate', '']);
  proxy.stall();
  lab.write('g', '');
  await toShow(lab, ['1', 'at gate\npassed', '3']);
  expect(statuses(await report())).toEqual(['ok', 'ok', 'ok']);
  await toShow(other, ['1', 'at gate\npassed', '3']);
  expect([await counts(lab), await counts(other)]).toEqual([
    [1, 2, 3],
    [1, 2, 3]
  ]);
  await other.edit(2, 'input()');
  await other.begin('retry-cell', { cellId: 'c3' });
  await expect
    .poll(() => other.page.evaluate('told'))
    .toEqual([
      expect.stringMatching(/^test.ipynb: Ran 3 cells/),
      'test.ipynb: The run is waiting for your input.'
    ]);
  await close();
  proxy.stop();
});

test('without the server extension the run finishes, and marks say that output is missing', async ({
  withoutExtension: lab
}) => {
  await lab.settings({ safeMode: false });
  await lab.open([counted('a'), gate('g'), counted('b'), '1 / 0', '5']);
  await lab.begin('run-all');
  await lab.atGate(1);
  await expect(lab.progress).toContainText('Keep this tab open');
  await expect(lab.progress).toHaveAttribute('title', /is not enabled/);
  await lab.command('docmanager:save');
  await closeAndOpen(lab, async () => {
    lab.write('g', '');
    await expect
      .poll(() => existsSync(lab.file('runs')) && runsOf(lab))
      .toBe('ab');
  });
  await expect(lab.mark(3)).toContainText(/Output missing.*ZeroDivisionError/);
  await expect(lab.mark(2)).toContainText(/Output missing.*is not enabled/);
  await expect(lab.mark(0)).toBeHidden();
  await expect(lab.notice.last()).toContainText(
    'the output of 3 cells is missing'
  );
  await lab.edit(3, '4');
  expect(statuses(await lab.command('resume'))).toEqual(['ok', 'ok']);
  expect(runsOf(lab)).toBe('ab');
});
