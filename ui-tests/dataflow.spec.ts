import { readFileSync } from 'node:fs';
import { expect, GATE, markdown, statuses, test } from './support';

test('a timed-out cell holds its dependants, on the next run too, until Run Anyway', async ({
  lab
}) => {
  await lab.settings({ keepGoing: true });
  await lab.open([
    "import time\nm = 'old'",
    "#| timeout: 1\ntime.sleep(60); m = 'new'",
    'print(m)',
    "print('other')"
  ]);
  const run = async () => statuses(await lab.command('run-all'));
  expect(await run()).toEqual(['ok', 'timed-out', 'held', 'ok']);
  expect(await run()).toEqual(['ok', 'skipped', 'held', 'ok']);
  await expect(lab.mark(2)).toContainText(
    'Depends on m from cell 2, which timed out'
  );
  await lab.mark(2).getByText('Go to Cell 2').click();
  await expect(lab.cell(1)).toHaveClass(/jp-mod-active/);
  await lab.mark(2).getByText('Run Anyway').click();
  await expect.poll(async () => (await lab.texts())[2]).toBe('old');
  await expect(lab.mark(2)).toHaveCount(0);
});

test('a failed filter does not let to_csv overwrite good data', async ({
  lab
}) => {
  await lab.settings({ okEffects: ['write'] });
  lab.write('out.csv', 'good');
  await lab.open([
    "import pandas as pd\ndf = pd.DataFrame({'region': ['EU', 'US']})",
    "df = df[df.regoin == 'EU']",
    "df.to_csv('out.csv')"
  ]);
  const report = await lab.command('run-all', { keepGoing: true, timeout: 0 });
  expect(statuses(report)).toEqual(['ok', 'error', 'held']);
  expect(readFileSync(lab.file('out.csv'), 'utf8')).toBe('good');
});

test('training that was stopped by hand holds the evaluation until it finishes', async ({
  lab
}) => {
  await lab.open([
    `model = 'half'\n${GATE}\nmodel = 'whole'`,
    markdown('# Evaluate'),
    'print(model)'
  ]);
  await lab.shiftEnter(0);
  await lab.atGate(0);
  await lab.command('notebook:interrupt-kernel');
  await expect(lab.cell(0).locator('.jp-InputPrompt')).toHaveText('[1]:');
  await lab.cellMenu(1, 'Run Only This Chapter');
  await expect(lab.mark(2)).toContainText(
    'Depends on model from cell 1, which was stopped'
  );

  lab.openGate();
  await lab.shiftEnter(0);
  await expect(lab.mark(2)).toContainText('free to run now');
  await lab.mark(2).getByText('Run This Cell').click();
  await expect.poll(async () => (await lab.texts())[2]).toBe('whole');
  await expect(lab.mark(2)).toHaveCount(0);
});

test('a call that timed out runs again once its function is made fast', async ({
  lab
}) => {
  await lab.open([
    'import time\ndef solve(): time.sleep(60)',
    '#| timeout: 2\nsolve()'
  ]);
  const run = async () => statuses(await lab.command('run-all'));
  expect(await run()).toEqual(['ok', 'timed-out']);
  expect(await run()).toEqual(['ok', 'skipped']);
  await lab.edit(0, 'def solve(): return 1');
  expect(await run()).toEqual(['ok', 'ok']);
});

test('Run What This Cell Needs shows its cells, and then runs just those @smoke', async ({
  lab
}) => {
  await lab.open(['xs = [1]', 'other = 0', 'xs.append(2)', 'print(xs)']);
  const preview = async () => {
    await lab.cellMenu(3, 'Run Options', 'Run What This Cell Needs');
    await expect(lab.dialog).toContainText(
      'Cell 4 needs 2 of the 3 code cells above it.'
    );
  };
  const counts = async () =>
    (await lab.cells()).map(cell => cell.execution_count);
  await preview();
  await expect(lab.dialog.locator('code')).toHaveText([
    'xs = [1]',
    'xs.append(2)',
    'print(xs)'
  ]);
  await lab.dialog.getByText('Cancel').click();
  await expect(lab.progress).toBeHidden();
  expect(await counts()).toEqual([null, null, null, null]);

  await preview();
  await lab.dialog.getByText('Run 3 Cells').click();
  await expect(lab.notice).toContainText('ran 3 cells');
  expect(await counts()).toEqual([1, null, 2, 3]);
  expect((await lab.texts())[3]).toBe('[1, 2]');
});

test('a hold outlasts reloading a file without ids, and ends with the kernel', async ({
  lab
}) => {
  await lab.open(
    ['m = 1', '#| timeout: 0.3\nwhile m: m += 1', 'print(m)'],
    'old.ipynb',
    {
      nbformat_minor: 2
    }
  );
  await lab.command('run-all');
  await lab.inPanel(panel => panel.context.revert());
  const last = async () =>
    statuses(await lab.command('retry-cell', { cellId: '@3' }));
  expect(await last()).toEqual(['held']);
  await lab.inPanel(panel => panel.sessionContext.restartKernel());
  // Retry runs the cells that the new kernel lacks, and the loop times out again.
  expect(await last()).toEqual(['ok', 'timed-out', 'not-run']);
});

test('a hold is forgotten if its kernel ended while the notebook was closed', async ({
  lab
}) => {
  const path = await lab.open([`${GATE}\nm = 1`, 'print(m)']);
  await lab.shiftEnter(0);
  await lab.atGate(0);
  await lab.command('notebook:interrupt-kernel');
  await expect(lab.cell(0).locator('.jp-InputPrompt')).toHaveText('[1]:');
  await lab.inPanel(panel => {
    panel.dispose();
    return (window as any).jupyterapp.serviceManager.sessions.shutdownAll();
  });
  await lab.openPath(path);
  lab.openGate();
  expect(statuses(await lab.command('retry-cell', { cellId: 'c2' }))).toEqual([
    'ok',
    'ok'
  ]);
});
