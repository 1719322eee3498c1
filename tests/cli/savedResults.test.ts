// Saved results, as a user of the command line meets them.
import { expect, test } from 'vitest';
import { Sandbox, statuses } from './sandbox';

const LINE = '#| cache: true\n';
/** No two runs print the same, so equal output proves a restore. */
const STAMP = "print(__import__('time').time_ns())";

function withOwnStore(files?: Record<string, string>) {
  const box = new Sandbox(files);
  box.env.XDG_CACHE_HOME = box.path('../cache');
  return box;
}

const restored = (report: any) =>
  report.cells.flatMap((cell: any) => (cell.restored ? cell.index : []));

test('a cell with the line is restored until it is refreshed or cleared, and never by verify', async () => {
  const box = withOwnStore();
  const cells = (n: number) => [
    `n = ${n}`,
    `${LINE}squares = [i * i for i in range(n)]\n${STAMP}\nn`,
    'print(squares)',
    `${LINE}lazy = (i for i in squares)`
  ];
  box.notebook(cells(3));
  const first = await box.exec();
  expect(first.cells[1].resultSaved).toBe(true);
  expect(first.text).toMatch(/cell 2 ok in .*, result saved/);
  expect(first.text).toMatch(/cell 4 .* result not saved: lazy .*generator/);

  const foreseen = async (...args: string[]) =>
    (await box.run(...args, 'a.ipynb', '--dry-run')).stdout.match(
      /@\d(?=.*; restored, if)/g
    );
  expect(await foreseen('exec')).toEqual(['@2']);
  expect(await foreseen('verify')).toBeNull();

  box.notebook(cells(2));
  const edited = await box.exec();
  expect([restored(edited), edited.cells[2].stdout]).toEqual([[], '[0, 1]\n']);

  box.notebook(cells(3));
  const undone = await box.exec();
  expect(undone.cells[1]).toMatchObject({
    status: 'ok',
    restored: true,
    stdout: first.cells[1].stdout,
    computedAt: expect.stringMatching(/^\d{4}-.*Z$/),
    computedSeconds: expect.any(Number)
  });
  expect(undone.cells[2].stdout).toBe('[0, 1, 4]\n');
  expect(undone.text).toMatch(/cell 2 restored in .*: computed \d{4}-/);
  expect(undone.cells[1].outputs).toEqual(first.cells[1].outputs);

  const [verified] = (await box.report('verify', 'a.ipynb')).notebooks;
  expect([verified.status, restored(verified)]).toEqual(['passed', []]);
  const refreshed = await box.exec('--refresh');
  expect(restored(refreshed)).toEqual([]);
  expect((await box.exec()).cells[1].stdout).toBe(refreshed.cells[1].stdout);

  expect((await box.run('results')).stdout).toMatch(
    /^a\.ipynb\n( {2}.* {2}squares = .*\n){2}\n2 saved results, /
  );
  const clear = async (path: string) =>
    (await box.report('results', path, '--clear')).cleared.count;
  expect([await clear('b.ipynb'), await clear('.')]).toEqual([0, 2]);
  expect((await box.run('results')).stdout).toMatch(/^No saved result in /);
});

test("the flag and the notebook's switch save slow cells that do not vary or opt out", async () => {
  const box = withOwnStore();
  const slow = 'time.sleep(1.1)\n';
  const cells = [
    'import random, time',
    `${slow}a = 1`,
    `#| cache: false\n${slow}b = 2`,
    `${slow}c = random.random()`,
    'print(a + b)'
  ];
  box.notebook(cells);
  const first = await box.exec('--save-results');
  expect(first.cells.map((cell: any) => cell.notSavedBecause)).toEqual([
    undefined,
    undefined,
    undefined,
    expect.stringContaining('without a seed'),
    undefined
  ]);
  expect(restored(await box.exec('--first=2'))).toEqual([]);
  box.notebook(cells, 'a.ipynb', { nbwarden: { save_results: true } });
  const second = await box.exec();
  expect([restored(second), second.cells[4].stdout]).toEqual([[1], '3\n']);
});

test('a feeder of a restored cell is not loaded, and a recorded timing stops no saved cell', async () => {
  const box = withOwnStore({
    'noisy.py': `def load():
    print('loaded')
    return Rows()
class Rows:
    def __reduce__(self):
        return load, ()`
  });
  const cells = [
    'import noisy',
    `${LINE}rows = noisy.Rows()`,
    `${LINE}name = type(rows).__name__`,
    'print(name)'
  ];
  box.notebook(cells);
  await box.exec();
  const metadata = { papermill: { duration: 9000 } };
  box.notebook([
    ...cells.slice(0, 2),
    { source: cells[2], metadata, saved: 'old' },
    cells[3]
  ]);
  const needed = await box.exec('--needed=@4', '--check-only');
  expect(restored(needed)).toEqual([1, 2]);
  expect(needed.cells.map((cell: any) => cell.stdout).join('')).toBe('Rows\n');
  expect(statuses(await box.exec('--refresh', '--check-only'))[2]).toBe(
    'not-run'
  );
  box.write(
    'a.ipynb',
    box.read('a.ipynb')!.replace('__name__', '__name__\\nname')
  );
  expect(statuses(await box.exec())[2]).toBe('not-run');
});

test('rows share a result that their parameters do not reach, and a secret is not stored', async () => {
  const box = withOwnStore({ 'rows.csv': 'n\n1\n2\n3\n' });
  box.env.TOKEN = 'correct-horse';
  box.notebook([
    { source: "n = 0\nTOKEN = ''", metadata: { tags: ['parameters'] } },
    `${LINE}base = 10\n${STAMP}`,
    `${LINE}print(base * n)`,
    `${LINE}signed = TOKEN[::-1]`
  ]);
  const { notebooks } = await box.report(
    ...['exec', 'a.ipynb', '--allow-new', '--check-only', '--timeout=600'],
    ...['--each=rows.csv', '-j2', '--secret=TOKEN']
  );
  const column = (at: number, field: string) =>
    notebooks.map(({ cells }: any) => cells[at][field]);
  expect(new Set(column(1, 'stdout')).size).toBe(1);
  expect(column(2, 'stdout')).toEqual(['10\n', '20\n', '30\n']);
  expect(new Set(column(3, 'notSavedBecause'))).toEqual(
    new Set(['it rests on a secret'])
  );
});
