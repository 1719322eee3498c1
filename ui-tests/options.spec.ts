// What a run was given stays with it, and marks wait for their cells to come near.
import { expect, statuses, test } from './support';

test("Resume keeps the run's options after a reload", async ({ lab }) => {
  const path = await lab.open(['1 / 0', 'import time\ntime.sleep(20)', '3']);
  await lab.command('run-all', { timeout: 0.5 });
  await lab.command('docmanager:save');
  await lab.page.reload();
  await lab.openPath(path);
  const report = await lab.command('resume', { keepGoing: true });
  expect(statuses(report)).toEqual(['error', 'timed-out', 'ok']);
});

test('a distant cell gets its mark when it comes into view', async ({
  lab
}) => {
  const skipped = { source: '1', metadata: { tags: ['skip-execution'] } };
  await lab.open([skipped, ...Array(100).fill('0'), skipped]);
  await expect(lab.mark(0)).toBeInViewport();
  await lab.inPanel(({ content }) =>
    Promise.all(content.widgets.map((cell: any) => cell.ready))
  );
  await expect(lab.mark(101)).not.toBeAttached();
  await lab.cell(101).scrollIntoViewIfNeeded();
  await expect(lab.mark(101)).toBeVisible();
});
