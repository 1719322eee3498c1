// Needs jupyter-collaboration and jupyterlab-execute-time: see scripts/test-install.
import { readFileSync } from 'node:fs';
import { expect, statuses, test } from './support';

test('a run is timed by one extension, and saved through the other @smoke', async ({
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
