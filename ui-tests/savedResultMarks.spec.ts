import { expect, test } from './support';

test('a reload keeps the restored mark and the offer to save, and Run Changed names a saved cell', async ({
  lab
}) => {
  const path = await lab.open([
    '#| cache: true\nn = sum(range(9))',
    'import time\ntime.sleep(5)'
  ]);
  await lab.command('run-to-cell', { cellId: '@1' });
  expect((await lab.command('run-all')).cells[0].restored).toBe(true);
  await lab.inPanel(panel => panel.context.save());
  await lab.page.reload();
  await lab.openPath(path);
  await expect(lab.mark(0)).toContainText('Restored Computed');
  await expect(lab.note(1)).toContainText('Save This Result');

  await lab.inPanel(panel => panel.sessionContext.restartKernel());
  await expect(lab.page.getByText('Restored Computed')).toHaveCount(0);
  await lab.command('execute-code', { code: '1' });
  const previewing = lab.command('run-changed', { preview: true });
  const dialog = lab.page.getByRole('dialog');
  await expect(dialog).toContainText('The saved one is restored');
  await dialog.getByRole('button', { name: 'Cancel' }).click();
  await previewing;
});
