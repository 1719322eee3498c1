import { expect, GATE, test } from './support';

test('after a restart, Raise Limit runs what the cell needs first', async ({
  lab
}) => {
  await lab.open(['total = 42', 'print("unrelated")', `${GATE}\nprint(total)`]);
  await lab.command('run-all', { timeout: 1 });
  await lab.inPanel(panel => panel.sessionContext.restartKernel());
  lab.openGate();
  await lab.mark(2).getByText('Raise Limit').click();
  await lab.dialog.locator('input').fill('90');
  await lab.dialog.getByText('Save and Run').click();
  await expect.poll(async () => (await lab.texts())[2]).toMatch(/42$/);
  expect((await lab.cells())[2].execution_count).toBe(2);
});
