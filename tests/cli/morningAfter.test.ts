import { expect, test } from 'vitest';
import { md, Sandbox } from './sandbox';

const parameters = (source: string) => ({
  source,
  metadata: { tags: ['parameters'] }
});

/** Fails until it has run this many times. */
const passesAt = (attempt: number, counter: string) =>
  `with open('${counter}', 'a') as file:
    file.write('x')
    count = file.tell()
assert count >= ${attempt}, 'too early'`;

function sandbox(files?: Record<string, string>) {
  const box = new Sandbox(files);
  box.env.XDG_CACHE_HOME = box.path('../cache');
  return box;
}

test('--last-failed takes the rows that did not pass, and a failure names its cell in the saved copy', async () => {
  const box = sandbox({ 'rows.csv': 'region,n\nnorth,1\nsouth,0\neast,0\n' });
  box.notebook([md('# Sales'), parameters("region = ''\nn = 1"), '1 / n']);
  const run = async (...more: string[]) => {
    const { notebooks, stderr } = await box.report(
      ...['exec', 'a.ipynb', '--allow-new', '--each=rows.csv'],
      ...['--dest=runs/{region}.ipynb', ...more]
    );
    const rows = notebooks.map((each: any) => `${each.row} ${each.status}`);
    return { notebooks, stderr, rows };
  };
  const first = await run();
  expect(first.rows).toEqual(['1 passed', '2 failed', '3 failed']);
  expect(first.notebooks[1]).toMatchObject({
    message: expect.stringMatching(
      /^cell 3: ZeroDivisionError.* \(cell 4 in runs\/south.ipynb\)$/
    ),
    cells: [{ index: 1 }, { index: 2, savedIndex: 3 }]
  });
  expect(box.outputs('runs/south.ipynb')[3][0].ename).toBe('ZeroDivisionError');
  expect(first.stderr).toContain(
    'cell 3 in "Sales" (cell 4 in runs/east.ipynb)'
  );
  expect(first.stderr).toContain('add --last-failed');

  // One row is mended in its file, and has moved. The other is dropped.
  box.write('rows.csv', 'region,n\nwest,0\nnorth,1\nsouth,2\n');
  expect((await run('--last-failed')).rows).toEqual(['1 failed', '3 passed']);
  const dry = await box.run(
    ...['exec', 'a.ipynb', '--each=rows.csv', '--dest=runs/{region}.ipynb'],
    ...['--last-failed', '--dry-run']
  );
  expect(dry.stdout.match(/^row .*/gm)).toEqual([
    'row 1: region=west, n=0, to runs/west.ipynb'
  ]);
  // What `exec` has passed, `verify` has not.
  const other = await box.run(
    ...['verify', 'a.ipynb', '--each=rows.csv', '--last-failed', '--dry-run']
  );
  expect(other.stdout.match(/^row /gm)).toHaveLength(3);
});

test('rows that cannot start keep their earlier copies, and say once what to add', async () => {
  const box = sandbox({ 'rows.csv': 'n\n1\n2\n' });
  const earlier = box.notebook(['"yesterday"'], '1.ipynb');
  box.notebook([parameters('n = 1'), 'print(n)', 'n', "open('log', 'w')"]);
  const exec = ['exec', 'a.ipynb', '--each=rows.csv', '--dest={n}.ipynb'];
  const { stdout } = await box.run(...exec);
  expect(stdout.match(/--allow-new/g)).toHaveLength(3);
  expect(stdout).toMatch(
    /and 3 more refused\n[^]*add: --ok-writes log\n.*--allow-new.*\n$/
  );
  expect((await box.run(...exec, '--allow-new')).code).toBe(1);
  expect([box.read('1.ipynb'), box.read('2.ipynb')]).toEqual([earlier, null]);
});

test('verify --retries tells a flaky notebook from one that keeps failing, and repeats no block', async () => {
  const box = sandbox();
  box.notebook([passesAt(2, 'a.count')]);
  box.notebook([passesAt(9, 'b.count')], 'b.ipynb');
  box.notebook(["open('other', 'w')"], 'c.ipynb');
  const { notebooks, stderr, code } = await box.report(
    ...['verify', '--retries=1', '--ok-writes=*.count', '--junit=r.xml']
  );
  expect([code, box.read('a.count'), box.read('b.count')]).toEqual([
    1,
    'xx',
    'xx'
  ]);
  const failedAttempts = [{ message: 'cell 1: AssertionError: too early' }];
  expect(notebooks).toMatchObject([
    { status: 'passed', flaky: true, failedAttempts },
    { status: 'failed', failedAttempts },
    { status: 'failed' }
  ]);
  expect([notebooks[1].flaky, notebooks[2].failedAttempts]).toEqual([
    undefined,
    undefined
  ]);
  expect(stderr).toMatch(
    /flaky a.ipynb: passed at attempt 2\n {2}cell 1, error: AssertionError[^]*count: int = 1[^]*1 passed \(1 flaky\), 2 failed/
  );
  expect(box.read('r.xml')!.match(/<(\w*[fF]ailure) /g)).toEqual([
    '<flakyFailure ',
    '<failure ',
    '<rerunFailure ',
    '<failure '
  ]);
});

test('the one row that runs again restores what it saved among the others', async () => {
  const box = sandbox({ 'rows.csv': 'n\n1\n0\n' });
  const cells = [parameters('n = 1'), '#| cache: true\nmodel = n * 2'];
  const flags = ['--each=rows.csv', '-j2', '--last-failed', '--check-only'];
  box.notebook([...cells, '1 / model']);
  expect((await box.exec(...flags)).code).toBe(1);
  box.notebook([...cells, 'model']);
  expect(await box.exec(...flags)).toMatchObject({
    row: 2,
    code: 0,
    cells: [{}, { restored: true }, {}]
  });
});

test('so does the one notebook of a folder', async () => {
  const box = sandbox();
  box.notebook(['1'], 'b.ipynb');
  const run = async (last: string) => {
    box.notebook(['#| cache: true\nmodel = 0', last]);
    return (
      await box.report('exec', '.', '--allow-new', '-j2', '--last-failed')
    ).notebooks;
  };
  expect(await run('1 / model')).toHaveLength(2);
  expect(await run('model')).toMatchObject([
    { cells: [{ restored: true }, {}] }
  ]);
});

test('exec --retries saves the attempt that passed, and --cwd gives it its data, modules and rights', async () => {
  const box = sandbox({
    'data/sales.csv': '42',
    'data/helpers.py': "def save(text):\n    open('out.txt', 'w').write(text)\n"
  });
  box.notebook(
    [
      "import helpers\nsales = open('sales.csv').read()\nhelpers.save(sales)\nprint(sales)",
      passesAt(2, 'count'),
      '#| cache: true\ntotal = int(sales)'
    ],
    'runs/a.ipynb'
  );
  const { stdout, code } = await box.run(
    ...['exec', 'runs/a.ipynb', '--allow-new', '--retries=3', '--cwd=data'],
    '--ok-writes=data/count,data/out.txt'
  );
  expect(stdout).toMatch(
    /Attempt 1 of 4 failed[^]*flaky, passed at attempt 2: 3 ok/
  );
  expect([code, box.read('data/count'), box.read('data/out.txt')]).toEqual([
    0,
    'xx',
    '42'
  ]);
  expect(box.outputs('runs/a.ipynb')).toMatchObject([
    [{ text: ['42\n'] }],
    [],
    []
  ]);
  expect((await box.run('results')).stdout).toMatch(/^runs\/a.ipynb$/m);

  const blocked = await box.run('verify', 'runs', '--cwd=data');
  expect(blocked.stdout).toMatch(/--ok-writes \S*data\/out.txt/);
});

test('--cwd needs a folder, and a project file cannot lead outside the project', async () => {
  const box = sandbox();
  box.notebook(['1']);
  const missing = await box.run('verify', '--cwd=nowhere');
  box.write('pyproject.toml', '[tool.nbwarden]\ncwd = ".."\n');
  const outside = await box.run('verify');
  expect([missing, outside]).toMatchObject([
    { code: 2, stderr: expect.stringContaining('There is no such folder') },
    { code: 2, stderr: expect.stringContaining('a folder in the project') }
  ]);
});
