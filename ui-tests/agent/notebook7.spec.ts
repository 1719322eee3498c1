import { unread } from '../../tests/support/unread';
import { expect, Lab, notebookOf } from '../support';
import { exists } from '../support/safe';
import { test } from './client';

test("in Notebook 7, Review shows an agent's block, which outlasts a reload", async ({
  lab: first,
  agent
}) => {
  const page = await first.page.context().newPage();
  const lab = new Lab(page as any, first.server);
  lab.folder = first.folder;
  // Review cannot see this effect: only the block tells of it.
  lab.write('helper.py', unread("import os\ndef tidy(): os.remove('raw.csv')"));
  lab.write('raw.csv', '');
  const path = lab.write(
    'test.ipynb',
    notebookOf(['import helper\nhelper.tidy()'], { nbformat_minor: 4 })
  );
  await page.goto(`${lab.server.url}/notebooks/${path}`);
  const whenOpen = () =>
    expect.poll(() => agent('read_notebook')).toContain('openInJupyterLab');
  await whenOpen();
  const run = () => agent('run_cells', { changed: true, wait: 100 });
  expect(await run()).toContain('approvals panel');

  await lab.notice.getByRole('button', { name: 'Review' }).click();
  const panel = page.locator('#nbwarden-panel');
  const block = panel.getByText('Deletes raw.csv', { exact: true });
  await expect(block).toBeVisible();
  await expect(page.locator('.jp-Cell')).toBeVisible();

  await page.reload();
  await whenOpen();
  await page.evaluate(
    "jupyterapp.restored.then(() => jupyterapp.commands.execute('nbwarden:open-panel'))"
  );
  await expect(block).toBeVisible();
  await panel.getByRole('button', { name: 'Approve', exact: true }).click();
  await expect(panel.getByRole('button', { name: 'Revoke' })).toBeVisible();
  expect(JSON.parse(await run()).status).toBe('passed');
  expect(exists(lab, 'raw.csv')).toBe(false);
  await page.close();
});
