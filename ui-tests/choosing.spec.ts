import { expect, markdown, statuses, test, type Lab } from './support';

const CHAPTERS = [
  markdown('# A'),
  'v = [1]',
  markdown('# B'),
  'v = [2]',
  markdown('# C'),
  'print(v)'
];

const counts = async (lab: Lab) =>
  (await lab.cells())
    .filter(cell => cell.cell_type === 'code')
    .map(cell => cell.execution_count);

async function expectCounts(lab: Lab, expected: (number | null)[]) {
  await expect.poll(() => counts(lab)).toEqual(expected);
  await expect(lab.progress).toBeHidden();
  expect(await counts(lab)).toEqual(expected);
}

test('the toolbar runs to the active cell', async ({ lab }) => {
  await lab.open(['a = 20', markdown('Text'), 'a + 22', 'print("no")']);
  await lab.select(2);
  await lab.panel.locator('.nbwarden-run').click();
  await expect(lab.notice).toContainText('test.ipynb: ran 2 cells in');
  expect(await lab.texts()).toEqual(['', '', '42', '']);
  await expectCounts(lab, [1, 2, null]);
  for (const { metadata } of await lab.cells()) {
    expect(Object.keys(metadata).filter(key => key !== 'trusted')).toEqual([]);
  }

  await lab.toolbarMenu('Run All with Limits');
  await expectCounts(lab, [3, 4, 5]);
  await lab.toolbarMenu('Run First Cells…');
  await lab.dialog.locator('input').fill('2');
  await lab.page.keyboard.press('Enter');
  await expectCounts(lab, [6, 4, 5]);
});

test('Run to Here acts on the clicked cell, and later commands on the active one', async ({
  lab
}) => {
  await lab.open(['1', '2', '3', '4']);
  // A right-click within a selection leaves the active cell where it is.
  await lab.select(0);
  await lab.inPanel(panel => panel.content.extendContiguousSelectionTo(2));
  await lab.cellMenu(1, 'Run to Here');
  await expectCounts(lab, [1, 2, null, null]);
  expect(await lab.inPanel(panel => panel.content.activeCellIndex)).toBe(2);
  expect((await lab.command('run-to-cell')).cells).toHaveLength(3);
});

test('the shortcut, the Run menu and the palette run too', async ({ lab }) => {
  const { page } = lab;
  await lab.open(['1', '2', '3']);
  await lab.select(0);
  await page.keyboard.press('ControlOrMeta+Shift+Enter');
  await expectCounts(lab, [1, null, null]);
  await lab.cell(1).locator('.cm-content').click();
  await page.keyboard.press('ControlOrMeta+Shift+Enter');
  await expectCounts(lab, [2, 3, null]);
  expect((await lab.cells())[1].source).toBe('2');

  await page.locator('.lm-MenuBar').getByText('Run', { exact: true }).click();
  await lab.choose('Run to Here');
  await expectCounts(lab, [4, 5, null]);

  await lab.command('apputils:activate-command-palette');
  await page.locator('.lm-CommandPalette-input').fill('Run All with Limits');
  await page
    .locator('.lm-CommandPalette-item[data-command="nbwarden:run-all"]')
    .click();
  await expectCounts(lab, [6, 7, 8]);

  const rivals = await page.evaluate(() => {
    const bindings = (window as any).jupyterapp.commands.keyBindings;
    const ours = bindings.find(
      (b: any) => b.command === 'nbwarden:run-to-cell'
    );
    return bindings
      .filter((b: any) => b.keys[0] === ours.keys[0])
      .map((b: any) => b.command);
  });
  expect(new Set(rivals)).toEqual(new Set(['nbwarden:run-to-cell']));
});

test('a heading runs its chapter alone, or all up to its end @smoke', async ({
  lab
}) => {
  await lab.open(CHAPTERS);
  await lab.cellMenu(0, 'Run Only This Chapter');
  await expectCounts(lab, [1, null, null]);
  await lab.cellMenu(4, 'Run Only This Chapter');
  await lab.dialog.getByText('Run the Chapter Alone').click();
  await expectCounts(lab, [1, null, 2]);
  expect((await lab.texts())[5]).toBe('[1]');
  await lab.cellMenu(2, 'Run Through Chapter');
  await expectCounts(lab, [3, 4, 2]);
  await lab.cellMenu(3, 'Run Options', 'Run Only This Chapter');
  await expectCounts(lab, [3, 5, 2]);
});

test('a chapter offers the cells that it needs, until the kernel has run them', async ({
  lab
}) => {
  await lab.open(['unused = 0', 'v = 1', markdown('# C'), 'print(v)']);
  const cancelled = lab.command('run-chapter', { chapter: 'C' });
  await expect(lab.dialog.locator('code')).toHaveText(['v = 1']);
  await lab.dialog.getByText('Cancel').click();
  expect(await cancelled).toBeNull();

  await lab.cellMenu(2, 'Run Only This Chapter');
  await lab.dialog.getByText('Run That Cell First').click();
  await expectCounts(lab, [null, 1, 2]);
  await lab.command('run-chapter', { chapter: 'C' });
  await expectCounts(lab, [null, 1, 3]);
  await lab.command('run-chapter', { chapter: 'C', withNeeded: true });
  await expectCounts(lab, [null, 4, 5]);
});

test('an entry in the table of contents runs its own chapter', async ({
  lab
}) => {
  await lab.open([
    '0',
    markdown('# Book\n\n## *One*'),
    '1',
    markdown('## Two'),
    '2'
  ]);
  const entry = (title: string) =>
    lab.page.locator(`.jp-tocItem-content[title="${title}"]`);
  await lab.page.sidebar.openTab('table-of-contents');
  await entry('One').click({ button: 'right' });
  await lab.choose('Run Only This Chapter');
  await expectCounts(lab, [null, 1, null]);
  await entry('Book').click({ button: 'right' });
  await lab.choose('Run Through Chapter');
  await expectCounts(lab, [2, 3, 4]);
  await lab.page.sidebar.openTab('filebrowser');
});

test('the picker finds a chapter or a cell id', async ({ lab }) => {
  const { keyboard } = lab.page;
  await lab.open([...CHAPTERS, markdown('# `<img src=x>`')]);
  const selected = lab.dialog.locator('[aria-selected="true"]');
  await lab.toolbarMenu('Run to a Chapter or Cell…');
  await expect(lab.dialog.getByRole('option').nth(3)).toContainText(
    '<img src=x>'
  );
  await keyboard.press('ArrowDown');
  await expect(selected).toContainText('B');
  await lab.dialog.getByText('Run Only This').click();
  await expectCounts(lab, [null, 1, null]);

  await lab.toolbarMenu('Run to a Chapter or Cell…');
  await lab.dialog.getByRole('combobox').fill('nothing like it');
  await expect(lab.dialog).toContainText('Nothing matches.');
  await lab.dialog.getByRole('combobox').fill(' C2');
  await expect(selected).toContainText('v = [1]');
  await keyboard.press('Enter');
  await expectCounts(lab, [2, 1, null]);
});

test('the picker runs what was picked, though the cells change while it is open', async ({
  lab
}) => {
  const pick = async (query: string, meanwhile: (panel: any) => unknown) => {
    await lab.toolbarMenu('Run to a Chapter or Cell…');
    await lab.dialog.getByRole('combobox').fill(query);
    await lab.inPanel(meanwhile);
    await lab.dialog.getByText('Run Only This').click();
  };
  const insert = ({ model }: any) =>
    void model.sharedModel.insertCell(0, { cell_type: 'code', source: '0' });
  await lab.open(['1', markdown('# Plot'), '2']);
  await pick('c1', insert);
  await expectCounts(lab, [null, 1, null]);
  await pick('plot', insert);
  await expectCounts(lab, [null, null, 1, 2]);
  await pick('c1', ({ model }) => model.sharedModel.deleteCell(2));
  await expect(
    lab.page.getByText('"1" is no longer in the notebook.')
  ).toBeVisible();
  await expectCounts(lab, [null, null, 2]);
});

test('Copy Cell ID gives a name that commands take, with or without ids in the file', async ({
  lab
}) => {
  const copy = async (index: number) => {
    await lab.cellMenu(index, 'Run Options', 'Copy Cell ID');
    return lab.page.evaluate(() => navigator.clipboard.readText());
  };
  await lab.open(['1', { id: 'twin', source: '2' }]);
  // The server mends such a file, but an agent can make one in the page.
  await lab.inPanel(({ model }) => {
    model.sharedModel.addCell({ cell_type: 'code', id: 'twin', source: '3' });
  });
  expect(await copy(0)).toBe('c1');
  expect(await copy(2)).toBe('@3');
  await expect(lab.command('run-to-cell', { cellId: 'twin' })).rejects.toThrow(
    '@3'
  );
  expect(statuses(await lab.command('run-all'))).toEqual(['ok', 'ok', 'ok']);
  expect(await lab.texts()).toEqual(['1', '2', '3']);

  await lab.open([markdown('# Old'), '1', '2'], 'old.ipynb', {
    nbformat_minor: 2
  });
  const cellId = await lab.inPanel(panel => panel.model.cells.get(1).id);
  const report = await lab.command('run-to-cell', { cellId });
  expect(report.cells).toMatchObject([{ index: 1, id: null, status: 'ok' }]);
  expect(
    (await lab.command('run-chapter', { chapter: cellId })).cells
  ).toHaveLength(2);
  expect(await copy(1)).toBe('@2');
});

test('a choice that cannot be met says why, and nothing runs', async ({
  lab
}) => {
  await lab.open([markdown('~~~\n## Fake\n~~~'), '1', markdown('# Real')]);
  await lab.cellMenu(0, 'Run to Here');
  await expect(lab.notice).toContainText('There is no code cell up to cell 1.');
  await lab.cellMenu(1, 'Run Options', 'Run Through Chapter');
  await expect(lab.notice).toContainText('Cell 2 is in no chapter');
  await expect(
    lab.command('run-through-chapter', { chapter: 'Fake' })
  ).rejects.toThrow(/There is no chapter "Fake"[^]*Real/);
  await expectCounts(lab, [null]);
});
