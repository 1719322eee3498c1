import { expect, Lab, markdown, notebookOf, test } from './support';

test('Notebook 7 has the button, the menus, the marks and the notice', async ({
  lab: { server, folder, page: first }
}) => {
  const page = await first.context().newPage();
  const lab = new Lab(page as any, server);
  lab.folder = folder;
  const path = lab.write(
    'seven.ipynb',
    notebookOf([
      markdown('# A'),
      'n = 21',
      '#| timeout: 0.3\nwhile n: pass',
      markdown('# B'),
      '6 * 7'
    ])
  );
  await page.goto(`${server.url}/notebooks/${path}`);
  await expect(lab.panel.locator('.nbwarden-choices')).toHaveText('30s');
  await lab.cellMenu(2, 'Run to Here');
  await expect(lab.mark(2)).toContainText('Timed out');
  await expect(lab.notice).toContainText('cell 3 timed out');
  await lab.select(4);
  await lab.toolbarMenu('Run Only This Chapter');
  await expect(lab.cell(4).locator('.jp-OutputArea-output')).toHaveText('42');
  await page.close();
});
