// Needs jupyter-collaboration and jupyterlab-execute-time: see scripts/test-install.
import { readFileSync } from 'node:fs';
import { expect, Lab, statuses, test } from './support';
import { gate, recordOf } from './support/recovery';

test('a run is timed by one extension, and saved through the other @smoke @timed', async ({
  lab
}) => {
  await lab.open([
    'print("quick")',
    '#| timeout: 1\nimport time; time.sleep(60)'
  ]);
  await lab.inPanel(panel => {
    panel.content.notebookConfig = {
      ...panel.content.notebookConfig,
      recordTiming: true
    };
  });
  expect(await lab.inPanel(panel => panel.context.model.collaborative)).toBe(
    true
  );
  const report = await lab.command('run-all');
  expect(statuses(report)).toEqual(['ok', 'timed-out']);
  await expect(lab.cell(0).locator('.execute-time')).toContainText(
    'Last executed'
  );
  await lab.command('docmanager:save');
  await expect
    .poll(() => readFileSync(lab.file('test.ipynb'), 'utf8'))
    .toMatch(/quick\\n[^]*timeout_hash/);
});

test('two people in one document see the output of a closed browser once @smoke', async ({
  lab,
  browser
}) => {
  const join = async (workspace: string) => {
    const context = await browser.newContext();
    const other = await Lab.start(context, lab.server, workspace);
    other.folder = lab.folder;
    return { other, leave: () => context.close() };
  };
  const [sender, second] = [await join('sender'), await join('second')];
  const path = await sender.other.open([
    'print(1)',
    `#| timeout: 0\n${gate('g')}`,
    'print(3)'
  ]);
  await sender.other.begin('run-all');
  await sender.other.atGate(1);
  for (const each of [lab, second.other]) {
    await each.openPath(path, { waitForKernel: false });
    await expect(each.progress).toContainText('Cell 2');
  }
  await sender.leave();
  lab.write('g', '');
  const texts = ['1', 'at gate\npassed', '3'];
  for (const each of [lab, second.other]) {
    await expect(each.progress).toBeHidden();
    await expect.poll(() => each.texts()).toEqual(texts);
  }
  await lab.command('docmanager:save');
  await expect
    .poll(async () => (await recordOf(lab, path)).requests.length)
    .toBe(0);
  expect([await lab.texts(), await second.other.texts()]).toEqual([
    texts,
    texts
  ]);
  await second.leave();
});
