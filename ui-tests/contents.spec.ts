import { expect, markdown, test } from './support';

test('an HTML heading runs its own chapter, and an entry that is none offers no command', async ({
  lab
}) => {
  const data = { 'text/html': '<h2>Result</h2>' };
  await lab.open([
    markdown('# Book'),
    {
      source: '0',
      outputs: [{ output_type: 'display_data', data, metadata: {} }]
    },
    markdown('<h2>Plots</h2>'),
    '1',
    markdown('<h2>Caf&eacute;</h2>'),
    '2'
  ]);
  const { page } = lab;
  const rightClick = (title: string) =>
    page
      .locator(`.jp-tocItem-content[title="${title}"]`)
      .click({ button: 'right' });
  const counts = async () =>
    (await lab.cells())
      .filter(cell => cell.cell_type === 'code')
      .map(cell => cell.execution_count);
  await page.sidebar.openTab('table-of-contents');
  await rightClick('Result');
  await expect(page.locator('.lm-Menu')).toBeVisible();
  await expect(
    page.locator('.lm-Menu').getByText('Chapter').filter({ visible: true })
  ).toHaveCount(0);
  await page.keyboard.press('Escape');

  await rightClick('Plots');
  await lab.choose('Run Only This Chapter');
  await expect.poll(counts).toEqual([null, 1, null]);
  await expect(lab.progress).toBeHidden();
  await rightClick('Café');
  await lab.choose('Run Only This Chapter');
  await expect.poll(counts).toEqual([null, 1, 2]);
  await page.sidebar.openTab('filebrowser');
});
