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
