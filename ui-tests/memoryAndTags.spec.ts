import { expect, statuses, test } from './support';

test('a cell over the memory limit is stopped and says so, and a large one shows its peak', async ({
  lab
}) => {
  await lab.settings({ memoryLimit: '300MB' });
  await lab.open([
    "import time\ntable = b'x' * 110_000_000\nxs = []",
    "for _ in range(60):\n    xs.append(b'x' * 5_000_000)\n    time.sleep(0.002)",
    'len(xs)'
  ]);
  const report = await lab.command('run-all', { keepGoing: true });
  expect(statuses(report)).toEqual(['ok', 'error', 'held']);
  await expect(lab.note(0)).toHaveText(/[\d.]+s, peak \d+MB/);
  await expect(lab.mark(1)).toContainText(
    'Out of memory Went over the memory limit of 300MB'
  );
  expect((await lab.texts())[1]).toContain('went over the memory limit');

  await expect(lab.command('run-all', { memoryLimit: 'lots' })).rejects.toThrow(
    'The memory limit cannot be "lots"'
  );
  const higher = await lab.command('run-all', { memoryLimit: '2GB' });
  expect(higher.status).toBe('passed');
  await lab.edit(0, 'import time');
  await expect(lab.cell(0)).not.toContainText('peak');
});

test('the picker and a command run the cells with a tag', async ({ lab }) => {
  const tagged = (source: string) => ({ source, metadata: { tags: ['Plot'] } });
  const counts = async () =>
    (await lab.cells()).map(cell => cell.execution_count);
  await lab.open(['rate = 2', 'other = 1', tagged('rate'), tagged('3')]);
  await lab.toolbarMenu('Run to a Chapter or Cell…');
  await lab.dialog.getByRole('combobox').fill('c2');
  await expect(lab.dialog).toContainText('Run from the Top');
  await lab.dialog.getByRole('combobox').fill('plot');
  await expect(lab.dialog.getByRole('option')).toHaveText([
    /Tag: Plot.*2 code cells/
  ]);
  await lab.dialog.getByText('Run with What They Need').click();
  await expect.poll(counts).toEqual([1, null, 2, 3]);
  await expect(lab.notice).toBeVisible();
  const report = await lab.command('run-tag', { tag: 'plot' });
  expect(report.cells.map((cell: any) => cell.index)).toEqual([2, 3]);
});
