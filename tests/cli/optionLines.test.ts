import { expect, test } from 'vitest';
import { Sandbox, statuses } from './sandbox';

test('#| error: true lets a cell raise, and an option above a cell magic is told its place', async () => {
  const box = new Sandbox();
  box.notebook([
    '#| echo: false\n#| error: true\n1 / 0',
    '%%time\n#| error: true\n1 / 0',
    '#| error: false\n1 / 0',
    '#| error: true\n%%time\nx = 1',
    '#| label: shell\n\n%%bash\necho a b'
  ]);
  const report = await box.exec('--no-hold');
  expect(statuses(report)).toEqual(['ok', 'ok', 'error', 'error', 'error']);
  expect(report.cells.slice(2).map((cell: any) => cell.message)).toEqual([
    'ZeroDivisionError: division by zero',
    expect.stringMatching(
      /^UsageError.*%%time must be the first line.*below it/
    ),
    expect.stringContaining('%%bash must be the first line')
  ]);
});
