import { spawnSync } from 'node:child_process';
import * as fs from 'node:fs';
import { expect, test } from 'vitest';
import { PYTHON, Sandbox, stream, VENV } from './sandbox';

const FLAGS = ['--allow-new', '--timeout=600'];

test('exec refreshes the notebooks that verify would find, and a failure spares the rest', async () => {
  const box = new Sandbox({
    '.nbignore': 'draft*\n',
    'book/two/data.txt': 'beside',
    'book/broken.ipynb': '{'
  });
  box.notebook(['print(1)'], 'book/one.ipynb');
  box.notebook(["print(open('data.txt').read())"], 'book/two/two.ipynb');
  box.notebook(['1 / 0', 'print(3)'], 'three.ipynb');
  const untouched = {
    'book/draft.ipynb': box.notebook(['print(4)'], 'book/draft.ipynb'),
    'book/skip.ipynb': box.notebook(
      [{ type: 'raw', source: '---\nskip_exec: true\n---' }, 'print(5)'],
      'book/skip.ipynb'
    )
  };
  const paths = ['book', 'three.ipynb', 'book/one.ipynb'];

  const planned = await box.report('exec', ...paths, '--dry-run');
  expect(planned.notebooks).toHaveLength(5);
  expect(box.outputs('book/one.ipynb')).toEqual([[]]);

  const report = await box.report('exec', ...paths, '-j2', ...FLAGS);
  expect(
    report.notebooks.map((each: any) => [each.path, each.status, each.saved])
  ).toEqual([
    ['book/broken.ipynb', 'failed', undefined],
    ['book/one.ipynb', 'passed', 'book/one.ipynb'],
    ['book/skip.ipynb', 'skipped', null],
    ['book/two/two.ipynb', 'passed', 'book/two/two.ipynb'],
    ['three.ipynb', 'failed', 'three.ipynb']
  ]);
  expect([report.code, report.ignored]).toEqual([1, ['book/draft.ipynb']]);
  expect(report.stderr).toMatch(/Running 5 notebooks with 2 jobs/);
  expect(report.stderr).toMatch(/1 ignored in .*\. Saved 3 notebooks\./);
  expect(box.outputs('book/one.ipynb')).toEqual([[stream(['1\n'])]]);
  expect(box.outputs('book/two/two.ipynb')).toEqual([[stream(['beside\n'])]]);
  expect(box.outputs('three.ipynb')[1]).toEqual([stream(['3\n'])]);
  for (const [name, text] of Object.entries(untouched)) {
    expect(box.read(name)).toBe(text);
  }
});

test('a folder gets no approval that one notebook would not', async () => {
  const box = new Sandbox();
  const before = box.notebook(["open('made', 'w')"]);
  const { code, stdout } = await box.run('exec', '.');
  expect([code, box.read('made'), box.read('a.ipynb')]).toEqual([
    1,
    null,
    before
  ]);
  expect(stdout).toContain('--allow-new');
});

test.for([
  ['exec . --dest b.ipynb', 'With --dest, name one notebook'],
  ['exec a.ipynb a.ipynb --watch', 'With --watch, name one notebook'],
  [
    'verify --cache --cache-dir x',
    'the folder of --replay-http, not of --cache'
  ]
])('%s is exit 2', async ([line, message]) => {
  const box = new Sandbox();
  box.notebook(['1']);
  const { code, stderr } = await box.run(...line.split(' '));
  expect([code, stderr]).toEqual([2, expect.stringContaining(message)]);
});

test('a package that the environment of a tool lacks leads to --python', async () => {
  const box = new Sandbox();
  box.notebook(['import not_installed']);
  const tool = box.path('../tool');
  spawnSync(PYTHON, ['-m', 'venv', '--without-pip', tool]);
  const [version] = fs.readdirSync(`${tool}/lib`);
  const packages = `lib/${version}/site-packages`;
  box.write(
    `../tool/${packages}/shared.pth`,
    `import site; site.addsitedir(${JSON.stringify(`${VENV}/${packages}`)})`
  );
  const verify = async () =>
    (await box.start(['-m', 'nbwarden', 'verify'], `${tool}/bin/python`).done)
      .stdout;
  expect(await verify()).toMatch(
    /No module named 'not_installed'(?!.*--python)/s
  );
  box.write('../tool/uv-receipt.toml', '');
  expect(await verify()).toContain('Name yours with --python');
});
