import { existsSync } from 'node:fs';
import { unread } from '../tests/support/unread';
import { expect, saved, statuses, test } from './support';

test('a notice leads to the cell that failed, and later cells keep their outputs', async ({
  lab
}) => {
  await lab.open(
    Array.from({ length: 40 }, (_, at) =>
      at === 29 ? "{}['k']" : saved(`print(${at})`, 'old')
    )
  );
  await lab.command('run-all');
  await expect(lab.notice).toContainText("cell 30 failed with KeyError: 'k'");
  await expect(lab.cell(0)).toBeInViewport();
  await lab.notice.getByText('Go to Cell 30').click();
  await expect(lab.cell(29)).toBeInViewport();
  await expect(lab.cell(29)).toHaveClass(/jp-mod-active/);
  await expect(lab.note(30)).toHaveText('Not run: the run ended at cell 30');
  expect((await lab.texts()).slice(30)).toEqual(Array(10).fill('old'));

  await lab.command('run-all');
  await lab.command('run-first', { count: 1 });
  await expect(lab.notice).toHaveText([/ran 1 cell in/]);
});

test('an error under %%capture is an error', async ({ lab }) => {
  await lab.open(["%%capture\nint('x')"]);
  expect(statuses(await lab.command('run-all'))).toEqual(['error']);
});

test('a skipped cell is marked and keeps its output and count', async ({
  lab
}) => {
  const tags = ['mine', 'skip-execution'];
  await lab.open([
    'n = 1',
    saved('n = 99', 'old', { tags }),
    'print(n)',
    '#| eval: false\nn = 5',
    { source: '1 / 0', metadata: { tags: ['slow'] } }
  ]);
  await expect(lab.mark(1)).toContainText('Skipped');
  await expect(lab.mark(3)).toContainText('#| eval: false');
  await lab.settings({ skipTags: ['slow'] });
  await expect(lab.mark(4)).toContainText('tag slow');
  expect((await lab.command('run-all')).status).toBe('passed');
  expect(await lab.texts()).toEqual(['', 'old', '1', '', '']);
  expect((await lab.cells())[1].execution_count).toBe(7);

  await lab.mark(1).getByText("Don't Skip").click();
  await expect(lab.mark(1)).toHaveCount(0);
  expect((await lab.cells())[1].metadata.tags).toEqual(['mine']);
  await lab.cellMenu(3, 'Run Options', 'Toggle Skip');
  await expect(lab.notice.getByText('Remove that line')).toBeVisible();

  await lab.select(0);
  await lab.inPanel(panel => panel.content.extendContiguousSelectionTo(2));
  await lab.cellMenu(1, 'Run Options', 'Toggle Skip');
  await expect(lab.panel.locator('.nbwarden-Mark')).toHaveCount(5);
});

test('the property inspector shows and sets skip and limit', async ({
  lab
}) => {
  await lab.open([
    '1',
    { source: '2', metadata: { nbwarden: { timeout: 5 } } }
  ]);
  const tools = lab.page.locator('.jp-NotebookTools');
  await lab.page.sidebar.openTab('jp-property-inspector');
  await tools.getByText('Run Options').click();
  await tools.getByLabel('Time limit (seconds)').fill('120');
  await expect(lab.note(0)).toHaveText('Limit: 120s');
  await tools.getByLabel('Skip this cell').check();
  await expect(lab.mark(0)).toContainText('Skipped');
  await lab.select(1);
  await expect(tools.getByLabel('Time limit (seconds)')).toHaveValue('5');
  await expect(tools.getByLabel('Skip this cell')).not.toBeChecked();
  await lab.command('toggle-skip');
  await expect(tools.getByLabel('Skip this cell')).toBeChecked();
  expect((await lab.cells()).map(cell => cell.metadata.nbwarden)).toEqual([
    { timeout: 120 },
    { timeout: 5 }
  ]);
  await lab.page.sidebar.close('right');
});

for (const windowingMode of ['full', 'defer']) {
  test(`a cell far down is marked when it comes into view, with ${windowingMode} windowing`, async ({
    lab
  }) => {
    const skipped = { source: '1', metadata: { tags: ['skip-execution'] } };
    await lab.open([skipped, ...Array(120).fill('0'), skipped]);
    const show = async (index: number) => {
      if (windowingMode === 'defer') {
        // JupyterLab scrolls once, to where the cell is by then. Cells and marks that are drawn later would move it.
        await lab.inPanel(({ content }) =>
          Promise.all(content.widgets.map((cell: any) => cell.ready))
        );
        await expect(lab.mark(index)).toBeAttached();
      }
      await lab.inPanel(
        ({ content }, index) => content.scrollToItem(index),
        index
      );
      await expect(lab.mark(index)).toBeInViewport();
    };
    await lab.inPanel(({ content }, windowingMode) => {
      content.notebookConfig = { ...content.notebookConfig, windowingMode };
    }, windowingMode);
    await show(121);
    await lab.command('toggle-skip', { cellId: 'c2' });
    await show(0);
    await show(1);
  });
}

test('a blocked or refused cell can be allowed, and the run goes on from it', async ({
  lab
}) => {
  lab.write('helper.py', unread('def save(): open("a.txt", "w").close()'));
  await lab.open([
    'import helper',
    'helper.save()',
    'open("b.txt", "w").close()',
    '"end"'
  ]);
  const first = await lab.command('run-all', { interactive: false });
  expect(statuses(first)).toEqual(['ok', 'blocked', 'not-run', 'not-run']);
  await expect(lab.mark(1)).toContainText(/Blocked.*a\.txt/);
  await lab.notice.getByText('Review and Allow').click();
  await lab.dialog.getByText('Allow and run again').click();
  await lab.dialog.getByText('Skip those cells').click();
  await expect(lab.mark(2)).toContainText('You chose not to run it');
  await expect(lab.notice).toContainText(
    /ran 2 cells .* 1 left out, as you chose/
  );
  await expect(lab.notice).toHaveClass(/jp-Notification-Toast-info/);
  expect(existsSync(lab.file('a.txt'))).toBe(true);
  expect(existsSync(lab.file('b.txt'))).toBe(false);

  await lab.mark(2).getByText('Review and Allow').click();
  await lab.dialog.getByText('Allow and run again').click();
  await expect(lab.notice).toHaveText([/ran 2 cells in [\d.]+s\.$/]);
  expect(existsSync(lab.file('b.txt'))).toBe(true);
  expect((await lab.cells())[0].execution_count).toBe(1);
});
