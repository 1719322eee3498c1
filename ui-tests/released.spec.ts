// Cell metadata and backups, as commit bb65b1c wrote them, open whole.
import { failedRun } from '../tests/support/failedRuns';
import { expect, test } from './support';

test('output that a run of bb65b1c replaced comes back from its backup', async ({
  lab
}) => {
  const [path] = Object.entries(failedRun('test')).map(([name, text]) =>
    lab.write(name, text)
  );
  await lab.openPath(path);
  for (const index of [2, 3]) {
    await lab.mark(index).getByText('Restore Earlier Output').click();
  }
  await expect.poll(() => lab.texts()).toEqual(['', '', 'precious', 'café']);
});
