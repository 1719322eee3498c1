// What safe mode is sure to stop is reported before the first cell, with one command that allows it all.
import * as fs from 'node:fs';
import { expect, test } from 'vitest';
import { Sandbox, statuses, VENV } from './sandbox';

const FIT = "import os, shutil, sys, tempfile\nprint('fitted')";
const lastLine = (text: string) => text.trimEnd().split('\n').at(-1)!;

test('verify runs no cell, and its one command allows them all', async () => {
  const box = new Sandbox({ 'old/a': '', 'a.txt': 'a\n' });
  box.notebook([
    FIT,
    "os.makedirs('out')",
    "if len(sys.argv): open('out/a.csv', 'w').close()",
    "shutil.rmtree('old')",
    '!head a.txt | sort > b.txt',
    '!echo $(date), again'
  ]);
  const { notebooks, stderr, code } = await box.report('verify');
  expect([code, ...statuses(notebooks[0])].join(' ')).toBe(
    '1 not-run blocked blocked blocked refused refused'
  );
  box.env.PATH = `${VENV}/bin:${box.env.PATH}`;
  const command = lastLine(stderr).split(', run: ')[1];
  expect((await box.start(['-c', command], 'sh').done).code).toBe(0);
  expect((await box.run('verify')).code).toBe(0);
  expect([box.read('out/a.csv'), box.read('b.txt'), box.read('old')]).toEqual([
    '',
    'a\n',
    null
  ]);
});

test('no row of --each starts, and the flag names each file and not its folder', async () => {
  const box = new Sandbox({ 'rows.csv': 'name\nnorth\nsouth\n' });
  box.notebook([
    { source: "name = 'x'", metadata: { tags: ['parameters'] } },
    FIT,
    "os.makedirs('out', exist_ok=True)\nopen(f'out/{name}.csv', 'w').close()"
  ]);
  const args = [
    'exec',
    'a.ipynb',
    '--allow-new',
    '--check-only',
    '--each',
    'rows.csv'
  ];
  const { notebooks, stderr } = await box.report(...args);
  expect(notebooks.map(statuses)).toEqual(
    Array(2).fill(['not-run', 'not-run', 'blocked'])
  );
  expect(lastLine(stderr)).toMatch(
    /add: --ok-writes out\/north.csv,out\/south.csv$/
  );
  expect(
    (await box.run(...args, ...lastLine(stderr).split(' ').slice(-2))).code
  ).toBe(0);
});

test('exec, which goes on past a block, says so before the first cell', async () => {
  const box = new Sandbox();
  box.notebook([FIT, "open('a', 'w')", "open('b', 'w')"]);
  const { stdout } = await box.run('exec', 'a.ipynb', '--allow-new');
  expect(stdout).toMatch(
    /cell 2: write a .*\n.*cell 3: write b .*\nTo allow them, add: --ok-writes a,b\n[^]*fitted/
  );
});

test('code that the guard lets be is not stopped ahead', async () => {
  const box = new Sandbox({ 'there/keep': '', 'real/keep': '' });
  fs.symlinkSync('real', box.path('link'));
  box.notebook([
    FIT,
    "os.makedirs('there', exist_ok=True)\nshutil.rmtree('absent', ignore_errors=True)",
    "os.makedirs('new')\nopen('new/a.tmp', 'w').close()\nos.replace('new/a.tmp', 'new/a')",
    "os.remove('new/a')\nopen('link/b', 'w').close()",
    "if not os.path.exists('there'): open('c', 'w')\nfor name in []: open('d', 'w')\nFalse and open('e', 'w')",
    "def save(wanted):\n    if not wanted: return\n    open('f', 'w')\nsave(False)\nlater = lambda: open('g', 'w')",
    "def rows():\n    open('h', 'w')\n    yield\nunread = rows()",
    "folder = tempfile.mkdtemp() if sys.argv else 'out'\nopen(f'{folder}/i', 'w').close()",
    'sys.exit()',
    "open('j', 'w')\n!ls"
  ]);
  const { code, stdout } = await box.run('verify', '--ok-writes', 'new/a,real');
  expect(code, stdout).toBe(0);
});

test('a write through a function or a module is certain only if each step is', async () => {
  const box = new Sandbox({
    'plots.py': `import os

def save(name):
    open(f'{name}.png', 'w').close()
def cache(name):
    if not os.path.exists('plots.py'):
        open(name, 'w').close()
`
  });
  const start = [
    'import plots',
    'x = 1\ndef report():\n    plots.save("a")',
    "plots.cache('c')"
  ];
  box.notebook(start);
  box.notebook([...start, 'report()'], 'b.ipynb');
  const { notebooks } = await box.report('verify');
  expect(notebooks.map(statuses)).toEqual([
    ['ok', 'ok', 'ok'],
    ['not-run', 'not-run', 'blocked', 'blocked']
  ]);
});

test('a block that was not certain is reported with those that would follow it', async () => {
  const box = new Sandbox();
  box.notebook([
    FIT,
    ...[...'ab'].map(name => `if sys.argv: open('${name}', 'w')`)
  ]);
  const { notebooks, stderr } = await box.report('verify');
  expect(statuses(notebooks[0])).toEqual(['ok', 'blocked', 'not-run']);
  expect(lastLine(stderr)).toMatch(/add: --ok-writes a,b$/);
});

test('--dry-run shows the effects, and which are allowed', async () => {
  const box = new Sandbox();
  box.notebook([
    "import os\nopen('a', 'w')\nos.remove('b')\nos.remove(pick())",
    '!ls'
  ]);
  const { stdout } = await box.run('verify', '--dry-run', '--ok-writes', 'a');
  expect(stdout).toBe(`a.ipynb: would run 2 of 2 code cells
  @1  import os  chosen
      line 2: write a
      line 3: delete b (not allowed)
      line 4: delete, at a target that is not known ahead (not allowed)
  @2  !ls        chosen
      line 1: run ls (not allowed)
`);
  const { notebooks } = await box.report(
    'exec',
    'a.ipynb',
    '--dry-run',
    '--no-safe'
  );
  expect(notebooks[0].cells[1].effects).toEqual([
    { effect: 'process', target: 'ls', line: 1, allowed: true }
  ]);
});
