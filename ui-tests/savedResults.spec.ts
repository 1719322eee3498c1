import { expect, test } from './support';
import { closePanel, openPanel } from './support/safe';

const restored = (report: any) =>
  report.cells.flatMap((cell: any) => (cell.restored ? cell.index : []));

test('after a restart, the plot is back without the slow cell', async ({
  lab
}) => {
  await lab.open([
    'import time\nimport matplotlib.pyplot as plt',
    'ys = [1, 4, 9]\nprint(time.time_ns())',
    'plt.plot(ys);'
  ]);
  const stamp = async () => (await lab.texts())[1];
  const plot = async () =>
    (await lab.cells())[2].outputs[0]?.data?.['image/png'];
  await lab.command('notebook:run-all-cells');
  await expect.poll(plot).toBeTruthy();
  const [firstStamp, firstPlot] = [await stamp(), await plot()];
  expect(await lab.command('save-result', { cellId: '@2' })).toBe(true);
  await expect(lab.mark(1)).toContainText('Result saved');
  expect((await lab.cells())[1].source).toMatch(/^#\| cache: true\nys/);
  expect(await lab.command('list-stale')).toEqual([]);

  await lab.inPanel(panel => panel.sessionContext.restartKernel());
  await lab.command('notebook:clear-all-cell-outputs');
  const report = await lab.command('run-to-cell', { cellId: '@3' });
  expect([report.status, restored(report)]).toEqual(['passed', [1]]);
  expect([await stamp(), await plot()]).toEqual([firstStamp, firstPlot]);
  await expect(lab.cell(2).locator('img')).toBeVisible();
  await expect(lab.mark(1)).toContainText('Restored Computed');
  expect(await lab.command('list-stale')).toEqual([]);

  await lab.mark(1).getByText('Recompute').click();
  await expect(lab.mark(1)).toContainText('Result saved');
  const recomputed = await stamp();
  expect(recomputed).not.toBe(firstStamp);
  await lab.shiftEnter(1);
  await expect.poll(stamp).toMatch(new RegExp(`^(?!${recomputed})\\d+$`));

  await openPanel(lab);
  const section = lab.page.getByRole('region', { name: 'Saved results' });
  await section
    .getByRole('group', { name: 'ys = [1, 4, 9]' })
    .getByText('Clear')
    .click();
  await expect(section).toContainText('This notebook has none.');
  await closePanel(lab);
  expect(restored(await lab.command('run-all'))).toEqual([]);
});

test("a cell that changes an object is saved by a run, and the notebook's switch saves a slow one", async ({
  lab
}) => {
  await lab.open([
    'import time\nxs = []',
    'xs.append(1)',
    'time.sleep(1.1)\ntotal = sum(xs)',
    'print(xs, total)'
  ]);
  await lab.command('run-to-cell', { cellId: '@2' });
  expect(await lab.command('save-result', { cellId: '@2' })).toBe(false);
  await lab.mark(1).getByText('Run and Save').click();
  await expect(lab.mark(1)).toContainText('Result saved');
  const xs = await lab.command('execute-code', { code: 'xs' });
  expect(xs.result).toBe('[1]');
  await lab.toolbarMenu('Save Slow Results in This Notebook');
  await lab.command('run-all');
  await lab.inPanel(panel => panel.sessionContext.restartKernel());
  expect(restored(await lab.command('run-all'))).toEqual([1, 2]);
  expect((await lab.texts())[3]).toBe('[1] 1');
  expect(await lab.command('toggle-save-results')).toBe(false);
  expect(restored(await lab.command('run-all'))).toEqual([1]);
});
