// `nbwarden approvals` on folders, and with many cells.
import { expect, test } from 'vitest';
import { PROJECT_FILE, Sandbox } from './sandbox';

test('a folder lists what waits first, and --approve-all grants the known targets', async () => {
  const box = new Sandbox();
  box.notebook(["open('a', 'w')", 'x = 1'], 'nbs/a.ipynb');
  box.notebook(['!ls | sort', 'import os\nos.remove(pick())'], 'nbs/b.ipynb');
  await box.run('approvals', 'nbs/a.ipynb', '--approve', '@1');
  expect((await box.run('approvals', 'nbs')).stdout)
    .toBe(`Project file: ${PROJECT_FILE}

Waiting in nbs/b.ipynb
  @1  unapproved  !ls | sort
      needs run ls; run sort
  @2  unapproved  import os
      needs delete any file in the project

Only \`exec\` needs an approval of 1 cell with nothing to allow.

To approve what review finds, run: nbwarden approvals nbs --approve-all
--approve-all leaves out what has no known target. Name one, as in --approve @4:write=out.csv, or allow any with --approve @4.

Approved in nbs/a.ipynb
  @1  approved  open('a', 'w')
      may write a
`);
  box.write('nbs/broken.ipynb', '{');
  const { notebooks, code, stderr } = await box.report(
    'approvals',
    'nbs',
    '--approve-all'
  );
  expect([code, stderr]).toEqual([2, expect.stringContaining('broken.ipynb')]);
  expect(
    notebooks.flatMap(({ cells }: any) =>
      cells.map(({ approved, rights, waiting }: any) => [
        approved,
        rights.map((each: any) => each.target),
        waiting.length
      ])
    )
  ).toEqual([
    [true, ['a'], 0],
    [true, [], 0],
    [true, ['ls', 'sort'], 0],
    [true, [], 1]
  ]);
  for (const args of [['--approve-all'], ['nbs', '--approve', '@1']]) {
    expect((await box.run('approvals', ...args)).code).toBe(2);
  }
});

test('2,000 cells are approved by name in one pass', async () => {
  const box = new Sandbox();
  const numbers = Array.from({ length: 2000 }, (_, at) => at + 1);
  box.notebook(numbers.map(n => `open('${n}', 'w')`));
  const flags = numbers.map(n => `--approve=@${n}`);
  const { notebooks } = await box.report('approvals', 'a.ipynb', ...flags);
  expect(notebooks[0].cells.map(({ rights }: any) => rights)).toEqual(
    numbers.map(n => [{ effect: 'write', target: `${n}` }])
  );
});
