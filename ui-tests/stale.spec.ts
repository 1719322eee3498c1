import { expect, Lab, notebookOf, statuses, test } from './support';

const CELLS = ['rate = 2', 'other = 1', 'total = rate * 3', 'print(total)'];

const mark = (lab: Lab, index: number) =>
  lab.cell(index).locator('.nbwarden-Stale');
const button = (lab: Lab) => lab.panel.locator('.nbwarden-changed');
const stale = async (lab: Lab) =>
  (await lab.command('list-stale')).map(
    ({ index, reason }: any) => `${index} ${reason}`
  );
const indexes = (report: any) => report.cells.map(({ index }: any) => index);

async function runByHand(lab: Lab, last: number, text: string) {
  await lab.command('notebook:run-all-cells');
  await expect.poll(async () => (await lab.texts())[last]).toBe(text);
}

test('marks follow edits and Shift+Enter, and Run Changed clears them', async ({
  lab
}) => {
  await lab.open(CELLS);
  await lab.edit(1, 'other = 2');
  expect(await stale(lab)).toEqual([]);
  await lab.shiftEnter(0);
  await expect(button(lab)).toHaveText('3');
  expect(await stale(lab)).toEqual(['1 not-run', '2 not-run', '3 not-run']);
  await runByHand(lab, 3, '6');
  await expect(button(lab)).toHaveText('');

  await lab.edit(0, 'rate = 5');
  await expect(button(lab)).toHaveText('3');
  const { id } = (await lab.cells())[0];
  expect((await lab.command('list-stale'))[0]).toEqual({
    index: 0,
    id,
    reason: 'edited'
  });
  await expect(mark(lab, 1)).toHaveCount(0);
  const cause = mark(lab, 2).getByText('Out of date: rate changed in cell 1');
  await expect(cause).toHaveCSS('opacity', '0');
  await lab.cell(2).hover();
  await expect(cause).toHaveCSS('opacity', '1');
  await lab.select(1);
  await lab.page.keyboard.press('ArrowDown');
  await expect(cause).toHaveCSS('opacity', '1');
  await lab.edit(0, 'rate = 2');
  await expect(lab.panel.locator('.nbwarden-Stale')).toHaveCount(0);

  await lab.edit(0, 'rate = 5');
  await lab.page.keyboard.press('Alt+Shift+Enter');
  await expect(lab.notice).toContainText('ran 3 cells');
  expect((await lab.texts())[3]).toBe('15');
  await expect(lab.panel.locator('.nbwarden-Stale')).toHaveCount(0);
  expect((await lab.cells()).map(cell => cell.metadata)).toEqual(
    CELLS.map(() => ({ trusted: true }))
  );

  await lab.edit(3, 'print(total + 1)');
  await expect(mark(lab, 3)).toHaveCount(1);
  await lab.settings({ staleMarks: false });
  await expect(mark(lab, 3)).toHaveCount(0);
  await expect(button(lab)).toHaveText('');
  await button(lab).click();
  await expect.poll(async () => (await lab.texts())[3]).toBe('16');
});

test('marks follow typing in a cell that is already marked', async ({
  lab
}) => {
  await lab.open(CELLS);
  await runByHand(lab, 3, '6');
  await lab.cell(1).locator('.cm-line').click();
  await lab.page.keyboard.type('0');
  await expect(button(lab)).toHaveText('1');
  await lab.page.keyboard.type('; rate = 7');
  await expect(button(lab)).toHaveText('3');
  await lab.edit(1, CELLS[1]);
  await expect(button(lab)).toHaveText('');
});

test('a distant cell is marked and cleared as it comes into view', async ({
  lab
}) => {
  const last = 80;
  const show = (index: number) =>
    lab.inPanel((panel, at) => panel.content.scrollToItem(at), index);
  await lab.open(['rate = 2', ...Array(last).fill('print(rate)')]);
  await runByHand(lab, last, '2');
  await show(0);
  await lab.edit(0, 'rate = 5');
  await expect(mark(lab, 1)).toHaveCount(1);
  await show(last);
  await expect(mark(lab, last)).toBeInViewport();
  await lab.edit(0, 'rate = 2');
  await expect(mark(lab, last)).toHaveCount(0);
  await show(0);
  await expect(mark(lab, 1)).toHaveCount(0);

  await lab.edit(0, 'rate = 5');
  await expect(mark(lab, 1)).toHaveCount(1);
  await lab.inPanel((panel, from) => panel.content.moveCell(from, 1), last);
  await expect(mark(lab, 1)).toBeInViewport();
  await lab.inPanel(({ content }) => {
    content.notebookConfig = {
      ...content.notebookConfig,
      windowingMode: 'none'
    };
  });
  await lab.cell(last).scrollIntoViewIfNeeded();
  await expect(mark(lab, last)).toBeInViewport();
});

test('the log is the same in another tab, and ends with the kernel', async ({
  lab
}) => {
  const path = await lab.open(CELLS);
  await runByHand(lab, 3, '6');
  await lab.edit(0, 'rate = 5');
  await lab.inPanel(panel => panel.context.save());
  const second = await Lab.start(lab.page.context(), lab.server, 'stale');
  try {
    await second.openPath(path);
    await expect(button(second)).toHaveText('3');
    expect(await stale(second)).toEqual([
      '0 edited',
      '2 upstream',
      '3 upstream'
    ]);
    await lab.shiftEnter(0);
    await expect(button(second)).toHaveText('2');
  } finally {
    await second.page.close();
  }
  await expect(button(lab)).toHaveText('2');
  await lab.inPanel(panel => panel.sessionContext.restartKernel());
  await expect(button(lab)).toHaveText('');
  const all = await lab.command('run-changed', { preview: false });
  expect(indexes(all)).toEqual([0, 1, 2, 3]);
});

test('cells are found again in a file without ids, and after a cut and paste', async ({
  lab
}) => {
  const cells = CELLS.map(source => ({
    cell_type: 'code',
    source,
    metadata: {},
    outputs: [],
    execution_count: null
  }));
  await lab.openPath(
    lab.write('old.ipynb', { ...notebookOf([]), cells, nbformat_minor: 4 })
  );
  await runByHand(lab, 3, '6');
  await lab.reopen();
  expect(await stale(lab)).toEqual([]);
  await lab.select(1);
  await lab.command('notebook:cut-cell');
  await lab.command('notebook:paste-cell-above');
  await lab.edit(2, 'total = rate * 4');
  await expect.poll(() => stale(lab)).toEqual(['2 edited', '3 upstream']);
});

test('what ran before the notebook was opened counts', async ({ lab }) => {
  const path = lab.write('early.ipynb', notebookOf(CELLS));
  await lab.page.evaluate(
    `(async () => {
      const { kernel } = await jupyterapp.serviceManager.sessions.startNew({ path: '${path}', name: 'early', type: 'notebook' });
      for (const code of ${JSON.stringify(CELLS.slice(0, 3))}) await kernel.requestExecute({ code }).done;
    })()`
  );
  await lab.openPath(path);
  expect(await stale(lab)).toEqual(['3 not-run']);
});

test('the preview lists a slow cell first, and a cell with a lost variable is held', async ({
  lab
}) => {
  await lab.open([
    'import time',
    'rate = 2',
    'time.sleep(1.1); model = rate',
    'print(model)'
  ]);
  await runByHand(lab, 3, '2');
  await lab.edit(3, 'print(model + 1)');
  expect(indexes(await lab.command('run-changed'))).toEqual([3]);
  await lab.edit(1, 'rate = 3');
  await lab.toolbarMenu('Run Changed');
  await expect(lab.dialog.locator('.nbwarden-Row')).toHaveText([
    /^3time.sleep.*took [\d.]+s.*rate changed in cell 2$/,
    /^2rate = 3edited/,
    /^4print/
  ]);

  await lab.dialog.getByText('Cancel').click();
  expect(await stale(lab)).toHaveLength(3);

  await lab.edit(1, 'speed = 3');
  const report = await lab.command('run-changed', { preview: false });
  expect(statuses(report)).toEqual(['ok', 'held', 'held']);
  await expect(lab.mark(2)).toContainText(
    'Reads rate, which no cell above it defines any more'
  );
});
