// What a person can do about a run that did not pass: its marks, buttons and notice.
import { expect, GATE, markdown, saved, statuses, test } from './support';

const SLEEP = 'import time\ntime.sleep(60)';

test('marks and Resume outlast an unrelated run and a reload @smoke', async ({
  lab
}) => {
  await lab.open([
    '"first"',
    `${GATE}\nn = 2`,
    'print(n)',
    markdown('# Other'),
    '5'
  ]);
  const report = await lab.begin('run-first', { count: 3 });
  await lab.atGate(1);
  await lab.command('stop');
  await report();
  await lab.command('run-chapter', { chapter: 'Other', withNeeded: false });
  await lab.command('run-first', { count: 1 });
  await expect(lab.note(2)).toHaveText('Not run: the run was stopped');

  await lab.reopen();
  await expect(lab.note(2)).toHaveText('Not run: the run was stopped');
  await expect(lab.cell(4)).toHaveAttribute('data-nbwarden-number', '5');
  lab.openGate();
  await lab.mark(1).getByText('Resume').click();
  await expect(lab.notice).toContainText('ran 2 cells');
  expect((await lab.texts())[2]).toBe('2');
  await lab.reopen();
  await expect(lab.command('resume')).rejects.toThrow('no unfinished run');
  await expect(lab.marked).toHaveCount(0);
});

test('Raise Limit edits a timeout line, and waits for the run under way', async ({
  lab
}) => {
  const source = (limit: string) =>
    `#| label: a\n#|  Timeout${limit}  # why\nwhile not exists('done'): pass`;
  await lab.open([
    'from os.path import exists',
    GATE,
    { source: source(' : 0.3s'), metadata: { nbwarden: { timeout: 0.2 } } }
  ]);
  await lab.command('run-first', { count: 1 });
  await lab.command('retry-cell', { cellId: 'c3' });
  const report = await lab.begin('run-first', { count: 2, timeout: 0 });
  await lab.atGate(1);
  await lab.mark(2).getByText('Raise Limit').click();
  await lab.dialog.locator('input').fill('90');
  await lab.dialog.getByText('Save and Run').click();
  await expect(lab.note(2)).toHaveText('Waiting');
  lab.write('done', '');
  lab.openGate();
  expect((await report()).status).toBe('passed');
  await expect(lab.notice).toHaveText([/ran 1 cell in/]);
  const [, , cell] = await lab.cells();
  expect(cell.source).toBe(source(': 90'));
  expect(cell.metadata.nbwarden).toBeUndefined();
});

test('Retry keeps the keyboard focus', async ({ lab }) => {
  await lab.open([`#| timeout: 0.6\n${SLEEP}`]);
  await lab.command('run-all');
  const retry = lab.mark(0).getByText('Retry');
  await retry.focus();
  for (const [count, key] of [
    [2, 'Enter'],
    [3, 'Space']
  ] as const) {
    await lab.page.keyboard.press(key);
    await expect
      .poll(async () => (await lab.cells())[0].execution_count)
      .toBe(count);
    await expect(lab.progress).toBeHidden();
    await expect(retry).toBeFocused();
  }
});

test('a double click starts one run, or stops one', async ({ lab }) => {
  await lab.open([GATE]);
  const button = lab.panel.locator('.nbwarden-run, .nbwarden-stop');
  const stop = lab.panel.locator('.nbwarden-stop');
  const { mouse } = lab.page;
  const click = async (clickCount: number) => {
    await mouse.down({ clickCount });
    await mouse.up({ clickCount });
  };
  await button.hover();
  await click(1);
  await stop.waitFor();
  await click(2);
  await lab.atGate(0);
  await expect(lab.mark(0)).toContainText('Extend');
  await click(1);
  await stop.waitFor({ state: 'detached' });
  await click(2);
  lab.openGate();
  await lab.command('resume');
  expect((await lab.cells())[0].execution_count).toBe(2);
});

test('a notice has no colour codes, no metadata key, and no Resume that would be refused', async ({
  lab
}) => {
  await lab.open([
    'raise ValueError("\\x1b[31mred\\x1b[0m text")',
    SLEEP,
    'import os; os._exit(1)',
    '1'
  ]);
  await lab.command('run-all');
  await expect(lab.notice).toContainText('ValueError: red text');
  await expect(lab.notice.getByText('Resume')).toBeVisible();
  await lab.inPanel(panel => panel.sessionContext.restartKernel());
  await expect(lab.notice.getByText('Resume')).toHaveCount(0);
  await expect(lab.notice).toContainText('Go to Cell 1');

  await lab.command('set-notebook-timeout', { timeout: 0.2 });
  await lab.command('retry-cell', { cellId: 'c2' });
  await expect(lab.notice).toContainText("0.2s (the notebook's limit)");

  await lab.command('set-notebook-timeout', { timeout: null });
  await lab.edit(0, '');
  await lab.edit(1, '');
  await lab.command('run-all');
  await expect(lab.notice).toContainText('the kernel died');
  await expect(lab.notice.getByText('Resume')).toHaveCount(0);
});

test('an error that the saved output showed can be tagged as meant, and a new one is not', async ({
  lab
}) => {
  const error = {
    output_type: 'error',
    ename: 'KeyError',
    evalue: '1',
    traceback: []
  };
  await lab.open([{ source: '{}[1]', outputs: [error] }, '1 / 0']);
  await lab.command('run-all');
  await lab.mark(0).getByText('Add the Tag').click();
  await expect(lab.mark(0)).toHaveCount(0);
  await lab.command('run-all');
  expect(statuses(await lab.command('run-all'))).toEqual(['ok', 'error']);
  await expect(lab.notice).toHaveText([/cell 2 failed/]);
  await expect(lab.mark(1)).toHaveCount(0);
});

test('a kernel that is not Python has limits, holds and earlier output too', async ({
  lab
}) => {
  const kernelspec = await lab.addBashKernel();
  await lab.settings({ safeMode: false });
  await lab.open(
    [
      'n=21',
      saved('#| timeout: 1\nsleep 60', 'precious'),
      'echo $((n * 2))',
      'false'
    ],
    'test.ipynb',
    { metadata: { kernelspec } }
  );
  const report = await lab.command('run-first', { count: 3, keepGoing: true });
  expect(statuses(report)).toEqual(['ok', 'timed-out', 'held']);
  await lab.mark(1).getByText('Restore Earlier Output').click();
  await lab.mark(2).getByText('Run Anyway').click();
  await expect(lab.notice).toContainText('ran 1 cell');
  expect(await lab.texts()).toEqual(['', 'precious', '42', '']);

  await lab.edit(1, 'true');
  expect(statuses(await lab.command('run-all'))).toEqual([
    'ok',
    'ok',
    'ok',
    'error'
  ]);
});
