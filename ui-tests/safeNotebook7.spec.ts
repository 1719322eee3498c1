import { expect, notebookOf, test } from './support';
import { exists, writes } from './support/safe';

declare const jupyterapp: any;

test('Notebook 7 has the panel, the project file and Verify', async ({
  lab
}) => {
  const path = lab.write('test.ipynb', notebookOf([writes('a')]));
  const page = await lab.page.context().newPage();
  try {
    await page.goto(`${lab.server.url}/notebooks/${path}`);
    await page.locator('.jp-Cell').waitFor();
    const execute = (id: string, args = {}) =>
      page.evaluate(
        async ([id, args]) => {
          await jupyterapp.restored;
          return jupyterapp.commands.execute(`nbwarden:${id}`, args);
        },
        [id, args]
      );
    await execute('open-panel');
    await page.getByRole('button', { name: 'Approve for Project' }).click();
    await expect(page.locator('#nbwarden-panel')).toContainText('by project');
    expect((await execute('verify-folder', { path: lab.folder })).status).toBe(
      'passed'
    );
    await expect(page.getByText('1 passed')).toBeVisible();
    expect(exists(lab, 'a')).toBe(true);
  } finally {
    await page.close();
  }
});

test('in Notebook 7 a click in Verify leads to the failing cell', async ({
  lab
}) => {
  const failing = (count: number) =>
    notebookOf([...Array(count).fill('1'), '1 / 0'], { nbformat_minor: 2 });
  const path = lab.write('here.ipynb', failing(2));
  lab.write('é #1.ipynb', failing(30));
  const page = await lab.page.context().newPage();
  await page.goto(`${lab.server.url}/notebooks/${path}`);
  await page.locator('.jp-Cell').first().waitFor();
  const { notebooks } = await page.evaluate(async path => {
    await jupyterapp.restored;
    return jupyterapp.commands.execute('nbwarden:verify-folder', { path });
  }, lab.folder);
  expect(notebooks.map((report: any) => report.message)).toEqual([
    'cell 3: ZeroDivisionError: division by zero',
    'cell 31: ZeroDivisionError: division by zero'
  ]);
  const active = '.jp-Cell.jp-mod-active';
  const index = 'data-windowed-list-index';

  await page.getByRole('button', { name: 'Cell 3', exact: true }).click();
  await expect(page.locator(active)).toHaveAttribute(index, '2');

  const opening = page.waitForEvent('popup');
  await page.getByRole('button', { name: 'Cell 31' }).click();
  const other = await opening;
  await expect(other.locator(active)).toHaveAttribute(index, '30');
  await expect(other.locator(active)).toBeInViewport();
  await other.close();
  await page.close();
});
