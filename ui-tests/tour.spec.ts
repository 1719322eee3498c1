import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, statuses, test } from './support';

test('the tour does what it says', async ({ lab }) => {
  const tour = readFileSync(join(__dirname, '../examples/tour.ipynb'), 'utf8');
  await lab.openPath(lab.write('tour.ipynb', tour));
  const toSlow = await lab.command('run-to-cell', { cellId: 'slow' });
  expect(statuses(toSlow)).toEqual(['ok', 'ok', 'skipped', 'timed-out']);
  const chapter = await lab.command('run-chapter', { chapter: 'hold' });
  expect(statuses(chapter)).toEqual(['held', 'ok']);

  const report = await lab.begin('run-needed', { cellId: 'save' });
  await lab.dialog.getByText('Run 2 Cells').click();
  await lab.dialog.getByText('Allow and run').click();
  expect((await report()).status).toBe('passed');
  expect(existsSync(lab.file('tour-summary.txt'))).toBe(true);

  for (const index of [14, 15, 16]) {
    await lab.inPanel((panel, at) => panel.content.scrollToItem(at), index);
    await lab.shiftEnter(index);
  }
  await expect.poll(async () => (await lab.texts())[16]).toMatch(/euros/);
  await lab.edit(14, 'rate = 0.25');
  await expect(lab.cell(16).locator('.nbwarden-Stale')).toContainText(
    'rate changed in cell 15'
  );
  const changed = await lab.command('run-changed', {
    cellId: 'fares',
    preview: false
  });
  expect(changed.cells.map(({ id }: any) => id)).toEqual(['rate', 'fares']);
  expect(changed.status).toBe('passed');

  await lab.inPanel(panel => panel.content.scrollToItem(18));
  await lab.shiftEnter(18);
  await lab.note(18).getByText('Save This Result').click();
  await expect(lab.mark(18)).toContainText('Result saved');
  await lab.inPanel(panel => panel.sessionContext.restartKernel());
  const needed = await lab.command('run-needed', {
    cellId: 'decile',
    preview: false
  });
  expect(needed.cells.map(({ id, restored }: any) => [id, restored])).toEqual([
    ['rides', undefined],
    ['fit', true],
    ['decile', undefined]
  ]);
  expect(needed.status).toBe('passed');
});
