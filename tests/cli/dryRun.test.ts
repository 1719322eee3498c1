import { expect, test } from 'vitest';
import { md, Sandbox } from './sandbox';

const CELLS = [
  md('# Sums'),
  'rate = 2',
  'open("ran.txt", "w")',
  'total = 100 * rate',
  { source: 'total = 0', metadata: { tags: ['skip-execution'] } },
  'print(total, rate)'
];
/** A run with this interpreter could not start a kernel. */
const NO_KERNEL = ['--dry-run', '--python', 'absent'];

test('exec lists the cells that are needed, and why, and writes nothing', async () => {
  const box = new Sandbox();
  const text = box.notebook(CELLS);
  const args = ['exec', 'a.ipynb', '--dest', 'out/b.ipynb', ...NO_KERNEL];
  expect(await box.run(...args, '--needed', '@6')).toEqual({
    code: 0,
    stderr: '',
    stdout: `a.ipynb: would run 3 of 5 code cells
  @2  rate = 2            needed for rate by cells 4, 6
  @4  total = 100 * rate  needed for total by cell 6
  @6  print(total, rate)  chosen
`
  });
  expect((await box.run(...args, '--needed', '@9')).code).toBe(2);
  expect(box.list()).toEqual(['a.ipynb', 'pyproject.toml']);
  expect(box.read('a.ipynb')).toBe(text);
});

test('verify gives the plan of each notebook as JSON, and fails for one that it cannot read', async () => {
  const box = new Sandbox({ 'b.ipynb': '{' });
  box.notebook(CELLS);
  const report = await box.report('verify', '--junit', 'j/j.xml', ...NO_KERNEL);
  const [a, b] = report.notebooks;
  expect(a.cells.map(({ index, reason }: any) => [index, reason])).toEqual([
    [1, { kind: 'chosen' }],
    [2, { kind: 'chosen' }],
    [3, { kind: 'chosen' }],
    [4, { kind: 'skipped', mark: 'tag skip-execution' }],
    [5, { kind: 'chosen' }]
  ]);
  expect(b).toMatchObject({ path: 'b.ipynb', error: expect.any(String) });
  expect(report.code).toBe(1);
  expect(box.list()).toEqual(['a.ipynb', 'b.ipynb', 'pyproject.toml']);
});
