import { spawnSync } from 'node:child_process';
import * as fs from 'node:fs';
import { describe, expect, test } from 'vitest';
import {
  md,
  NBWARDEN,
  PROJECT_FILE,
  PYTHON,
  Sandbox,
  statuses
} from './sandbox';

const listed = async (box: Sandbox, ...args: string[]) =>
  (await box.run('verify', '--list-only', ...args)).stdout
    .split('\n')
    .slice(0, -1);

describe('discovery', () => {
  function course() {
    const box = new Sandbox({
      '.nbignore':
        '\uFEFF# drafts\r\n\r\n  scratch*  \r\nweek1/*/slow.ipynb\r\nold/\r\n',
      'env/pyvenv.cfg': ''
    });
    for (const name of [
      ...['b.IPYNB', 'a b.ipynb', 'week1/c.ipynb', 'week1/old.ipynb'],
      ...['week1/x/y/slow.ipynb', 'week1/old/d.ipynb', 'scratch.ipynb'],
      ...['exercises/e.ipynb', 'env/f.ipynb', '.ipynb_checkpoints/g.ipynb'],
      ...['node_modules/h.ipynb', '._b.ipynb']
    ]) {
      box.notebook([md('# Nothing to run')], name);
    }
    fs.symlinkSync('.', box.path('loop'));
    return box;
  }
  const FOUND = ['a b.ipynb', 'b.IPYNB', 'week1/c.ipynb', 'week1/old.ipynb'];

  test('follows .nbignore, and counts what that drops', async () => {
    const box = course();
    expect(await listed(box)).toEqual(FOUND);
    expect((await box.run('verify')).stdout).toMatch(
      /^4 passed, 4 ignored in/m
    );
    box.write('other', 'week1');
    expect(await listed(box, '--ignore-file', 'other')).toEqual([
      ...FOUND.slice(0, 2),
      'scratch.ipynb'
    ]);
  });

  test('a named notebook runs, once, unless --force-ignore is given', async () => {
    const box = course();
    const named = ['scratch.ipynb', './scratch.ipynb', 'exercises/e.ipynb'];
    expect(await listed(box, ...named)).toEqual([
      'exercises/e.ipynb',
      'scratch.ipynb'
    ]);
    expect(
      await box.report('verify', '--force-ignore', ...named)
    ).toMatchObject({
      code: 0,
      notebooks: [],
      ignored: ['exercises/e.ipynb', 'scratch.ipynb']
    });
  });

  test('shards share the notebooks out, and an empty one passes', async () => {
    const box = course();
    expect(await listed(box, '--shard', '1/2')).toEqual([FOUND[0], FOUND[2]]);
    expect(await listed(box, '--shard', '2/2')).toEqual([FOUND[1], FOUND[3]]);
    expect(
      (await box.run('verify', '--shard', '5/5', '--junit', 'r.xml')).code
    ).toBe(0);
    expect(box.read('r.xml')).toContain('tests="0"');
  });
});

test('reports go to people, JUnit and GitHub, and nothing else is written', async () => {
  const box = new Sandbox();
  const raising =
    "f(); print('<\\0>'); raise ValueError('a\\n::error::b 100%')";
  const failing = box.notebook(
    [md('# Lists, <b>&'), 'def f(): pass', raising, '2'],
    'c.ipynb'
  );
  box.notebook(['1'], 'a,1.ipynb', {
    kernelspec: { name: 'no-such-r', language: 'rexx' }
  });
  box.notebook(['1'], 'b.ipynb');
  box.notebook(
    [{ type: 'raw', source: '---\nskip_exec: true\n---' }, '1/0'],
    'd.ipynb'
  );
  box.env.GITHUB_ACTIONS = 'true';
  const { code, stdout } = await box.run(
    'verify',
    '-j',
    '2',
    '--junit',
    'out/r.xml'
  );
  const lines = stdout.trimEnd().split('\n');
  expect(code).toBe(1);
  expect(lines[0]).toBe(`Verifying 4 notebooks with 2 jobs on ${PYTHON}`);
  expect(lines.slice(1, 5).map(line => line.slice(0, 5))).toEqual([
    '[1/4]',
    '[2/4]',
    '[3/4]',
    '[4/4]'
  ]);
  const line = failing.split('\n').findIndex(text => text.includes('raise'));
  expect(lines.slice(5)).toEqual([
    expect.stringMatching(/^::error file=a%2C1.ipynb,line=1,.*no-such-r/),
    `::error file=c.ipynb,line=${line},title=cell 3 in "Lists%2C &"%2C error::ValueError: a%0A::error::b 100%25%0Aline 1: ${raising.replace('%', '%25')}`,
    '',
    'failed a,1.ipynb',
    expect.stringContaining('The kernel "no-such-r" is not installed'),
    '',
    'failed c.ipynb',
    '  cell 3 in "Lists, &", error: ValueError: a',
    '    | ::error::b 100%',
    `    line 1: ${raising}`,
    '',
    expect.stringMatching(/^1 passed, 2 failed, 1 skipped in/)
  ]);
  const read = `import json, sys, xml.etree.ElementTree as E
suite = E.parse(sys.argv[1]).getroot()[0]
print(json.dumps([suite.attrib, [[case.get('name'), *[[c.tag, c.text] for c in case]] for case in suite]]))`;
  const xml = spawnSync(PYTHON, ['-c', read, box.path('out/r.xml')]).stdout;
  expect(JSON.parse(xml.toString())).toMatchObject([
    { tests: '4', failures: '1', errors: '1', skipped: '1' },
    [
      ['a,1.ipynb', ['error', expect.stringContaining('no-such-r')]],
      ['b.ipynb'],
      [
        'c.ipynb',
        ['failure', expect.stringContaining('"Lists, &"')],
        ['system-out', '<>\n']
      ],
      ['d.ipynb', ['skipped', null]]
    ]
  ]);
  expect([box.read('c.ipynb'), box.read(PROJECT_FILE)]).toEqual([
    failing,
    null
  ]);
});

test('the last line gives a command that does allow what was stopped', async () => {
  const box = new Sandbox({ "nbs/it's, out/keep": '', 'old.txt': '' });
  box.notebook(['open("it\'s, out/x.txt", "w").close()'], 'nbs/a.ipynb');
  box.notebook(["import os; os.remove('old.txt')"], 'b.ipynb');
  box.notebook(['!true'], 'c.ipynb');
  const { code, stdout } = await box.run('verify');
  const [, command] = /deleting included, run: (.*)\n$/.exec(stdout)!;
  expect([code, box.read('old.txt')]).toEqual([1, '']);
  const line = `${command} && nbwarden verify`.replaceAll('nbwarden ', '"$0" ');
  const again = await box.start(['-c', line, NBWARDEN], 'sh').done;
  expect(again.stdout).toContain('3 passed');
  expect([box.read('old.txt'), box.read("nbs/it's, out/x.txt")]).toEqual([
    null,
    ''
  ]);
});

test('a new folder is offered by itself, and not with all that lies beside it', async () => {
  const box = new Sandbox();
  box.notebook(
    ["import os; os.makedirs('figs'); open('figs/a.png'[::1], 'w')"],
    'nbs/a.ipynb'
  );
  expect((await box.run('verify')).stdout).toMatch(
    /add: --ok-writes nbs\/figs\n$/
  );
  expect((await box.run('verify', '--ok-writes', 'nbs/figs')).code).toBe(0);
});

test('a JUnit file that cannot be written in the end fails the command', async () => {
  const box = new Sandbox({ 'out/old.xml': '' });
  box.notebook(["import shutil; shutil.rmtree('out')"]);
  expect(
    await box.run('verify', '--no-safe', '--junit', 'out/r.xml')
  ).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('1 passed'),
    stderr: 'nbwarden: Cannot write out/r.xml: no such file or directory.\n'
  });
});

test('verify adds no import paths and ignores fingerprints', async () => {
  const box = new Sandbox({ 'src/mine.py': '' });
  box.notebook(['import mine', '#| timeout: 0.2\nwhile True: pass']);
  await box.exec();
  const cells = async (...flags: string[]) =>
    (await box.report('verify', ...flags)).notebooks[0];
  const alone = await cells();
  expect(statuses(alone)).toEqual(['error', 'not-run']);
  expect(alone.cells[0]).not.toHaveProperty('outputs');
  expect(statuses(await cells('--keep-going'))).toEqual(['error', 'timed-out']);
  expect(statuses(await cells('--local-imports'))).toEqual(['ok', 'timed-out']);
});

test('kernels are fresh, and get one thread each only when there are several', async () => {
  const box = new Sandbox();
  box.env.OMP_NUM_THREADS = undefined;
  const source = `import builtins, os, random
assert not hasattr(builtins, 'seen'); builtins.seen = True
print(os.environ.get('OMP_NUM_THREADS'), os.path.basename(os.getcwd()), random.random())`;
  box.notebook([source], 'x/a.ipynb');
  box.notebook([source], 'y/a.ipynb');
  const printed = async (jobs: string) =>
    (await box.report('verify', '-j', jobs)).notebooks.map((one: any) =>
      one.cells[0].stdout.split(' ')
    );
  const [x, y] = await printed('1');
  expect([x.slice(0, 2), y.slice(0, 2)]).toEqual([
    ['None', 'x'],
    ['None', 'y']
  ]);
  expect(x[2]).not.toBe(y[2]);
  expect((await printed('8')).map((words: string[]) => words[0])).toEqual([
    '1',
    '1'
  ]);
});

test(
  '100 small notebooks pass with 16 jobs',
  { timeout: 300_000 },
  async () => {
    const box = new Sandbox();
    const numbers = Array.from({ length: 100 }, (_, at) => at + 100);
    numbers.forEach(n => box.notebook([`print(${n})`], `${n}.ipynb`));
    const { code, notebooks } = await box.report('verify', '-j', '16');
    expect(
      notebooks.map((one: any) => one.cells[0]?.stdout ?? one.message)
    ).toEqual(numbers.map(n => `${n}\n`));
    expect(code).toBe(0);
  }
);

test('a terminal gets a progress bar', async () => {
  const box = new Sandbox();
  box.notebook(['1']);
  box.notebook(['2'], 'b.ipynb');
  const { stdout } = await box.atTerminal('verify', '-j', '1').done;
  expect(stdout).toMatch(/█{10}░{10} 1\/2/);
  expect(stdout.split('\x1b[K').at(-1)).toContain('2 passed');
});
