import { renameSync, rmSync } from 'node:fs';
import { expect, test } from 'vitest';
import { Sandbox, until } from './sandbox';

test('--last-failed takes a row that passed only in part, or whose copy is gone', async () => {
  const box = new Sandbox({ 'rows.csv': 'n\n2\n1\n0\n3\n' });
  box.env.XDG_CACHE_HOME = box.path('../cache');
  box.notebook([
    { source: 'n = 1', metadata: { tags: ['parameters'] } },
    '1 / n',
    '1 / (n - 1)'
  ]);
  const flags = ['--each=rows.csv', '--dest={n}.ipynb', '--last-failed'];
  const exec = (...more: string[]) =>
    box.run('exec', 'a.ipynb', '--allow-new', ...flags, ...more);
  const due = async (...more: string[]) =>
    (await exec('--dry-run', ...more)).stdout.match(/(?<=^row )\d/gm);
  await exec();
  expect((await exec('--first=2')).stderr).toContain('takes 2 of 4 rows');
  rmSync(box.path('3.ipynb'));
  expect(await due('--first=2')).toEqual(['3', '4']);
  expect(await due()).toEqual(['2', '3', '4']);
});

test('exec --last-failed takes the notebooks that an interrupt kept from starting, and a renamed one', async () => {
  const box = new Sandbox();
  box.env.XDG_CACHE_HOME = box.path('../cache');
  box.notebook(['1']);
  box.notebook(['1 / 0'], 'b.ipynb');
  box.notebook(["open('busy', 'w')\nimport time\ntime.sleep(600)"], 'c.ipynb');
  box.notebook(['1'], 'd.ipynb');
  const { child, done } = box.start([
    'exec',
    '.',
    '--allow-new',
    '-j1',
    '--ok-writes=busy',
    '--timeout=0'
  ]);
  await until(() => box.read('busy') !== null);
  child.kill('SIGINT');
  expect((await done).stdout).toContain('add --last-failed');
  renameSync(box.path('b.ipynb'), box.path('e.ipynb'));
  const { notebooks } = await box.report(
    'exec',
    '.',
    '--last-failed',
    '--dry-run'
  );
  expect(notebooks.map((each: any) => each.path)).toEqual([
    'c.ipynb',
    'd.ipynb',
    'e.ipynb'
  ]);
});
