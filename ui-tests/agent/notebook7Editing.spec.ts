// Runs alone, and beside each extension that shares documents: see .ci/full.
import { readFileSync } from 'node:fs';
import { expect, notebookOf } from '../support';
import { test } from './client';

test('in Notebook 7, an agent edits and runs beside the person, and goes on when the tab closes', async ({
  lab,
  agent
}) => {
  const onDisk = () => readFileSync(lab.file('test.ipynb'), 'utf8');
  const read = () => agent('read_notebook');
  const path = lab.write('test.ipynb', notebookOf(['rate = 1', 'note = 5']));
  const page = await lab.page.context().newPage();
  await page.goto(`${lab.server.url}/notebooks/${path}`);
  await expect.poll(read).toContain('openInJupyterLab');
  const editors = page.locator('.jp-Cell .cm-content');
  await expect(editors).toHaveText(['rate = 1', 'note = 5']);
  await editors.last().click();
  await page.keyboard.press('Control+End');
  await page.keyboard.type('0');
  expect(await read()).toContain('note = 50');

  await agent('edit_cell', { cell: 'c1', old: '1', new: '21' });
  await agent('insert_cell', { after: 'c1', source: 'print(rate * 2)' });
  const run = { changed: true, write_outputs: true, wait: 100 };
  expect(JSON.parse(await agent('run_cells', run)).status).toBe('passed');
  await page.keyboard.type('1');
  await expect(editors).toHaveText([
    'rate = 21',
    'print(rate * 2)',
    'note = 501'
  ]);
  await expect(page.locator('.jp-OutputArea-output')).toHaveText(['42']);

  await page.keyboard.press('Control+s');
  await expect.poll(onDisk).toMatch(/"42\\n"[^]*note = 501/);
  await expect(page.locator('.jp-Dialog')).toHaveCount(0);
  await page.close();
  await expect.poll(read).not.toContain('openInJupyterLab');
  await agent('edit_cell', { cell: 'c1', old: '21', new: '3' });
  await expect.poll(onDisk).toMatch(/rate = 3[^]*note = 501/);
});
