// What `verify` tells of failures and of notebooks that it left out.
import { expect, test } from 'vitest';
import { PROJECT_FILE, Sandbox } from './sandbox';

test('the failing line is in the text, in JUnit and on GitHub, and one cause is given once', async () => {
  const box = new Sandbox();
  const gone = { kernelspec: { name: 'gone-py' } };
  box.notebook(['x = 1\nimport nowhere'], 'a.ipynb', gone);
  box.notebook(['1', 'from nowhere import y'], 'b.ipynb', gone);
  box.notebook(['assert 1 < 0'], 'c.ipynb');
  box.notebook(['assert 2 < 0'], 'd.ipynb');
  box.env.GITHUB_ACTIONS = 'true';
  const { stdout } = await box.run('verify', '--junit', 'r.xml');
  const [first, shared, c, d, warning] = stdout.split('\n\n');
  expect(first).toContain("'nowhere'%0Aline 2: import nowhere\n");
  expect(shared.split('\n')).toEqual([
    "failed 2 notebooks: ModuleNotFoundError: No module named 'nowhere'",
    '- a.ipynb, cell 1, error',
    '    line 2: import nowhere',
    '- b.ipynb, cell 2, error',
    '    line 1: from nowhere import y'
  ]);
  expect(c).toMatch(/^failed c.ipynb\n.*\n {4}line 1: assert 1 < 0$/);
  expect(d).toMatch(/^failed d.ipynb\n/);
  expect(warning).toMatch(/^warning: .*"gone-py".*\n {2}in a.ipynb, b.ipynb$/);
  expect(box.read('r.xml')).toMatch(/line 1: assert 1 &#60; 0\n[^<]*Traceback/);
});

test('an error that the saved output shows too gets the hint about its tag', async () => {
  const box = new Sandbox();
  box.notebook(['1/0']);
  await box.exec();
  box.notebook(['1/0'], 'b.ipynb');
  const { stdout } = await box.run('verify', '--junit', 'r.xml');
  expect(stdout).toMatch(
    /^- a.ipynb.*\n.*\n.*tag the cell raises-exception.\n- b.ipynb.*\n.*\n\n/m
  );
  expect(box.read('r.xml')!.match(/raises-exception/g)).toHaveLength(1);
});

test('held cells show in the text and in JUnit', async () => {
  const box = new Sandbox();
  box.notebook([
    '#| timeout: 0.2\nx = 1\nwhile True: pass',
    ...Array(12).fill('print(x)')
  ]);
  const { stdout } = await box.run(
    'verify',
    '--keep-going',
    '--junit',
    'r.xml'
  );
  expect(stdout).toMatch(/^ {2}cell 1, timed-out: /m);
  expect(stdout).toMatch(/^ {2}cell 11, held: .*\n {2}and 2 more held$/m);
  expect(box.read('r.xml')!.match(/^cell \d+, held: /gm)).toHaveLength(12);
});

test('an ignored notebook is named with its rule, and !pattern takes it back', async () => {
  const box = new Sandbox({
    'exercise_physiology/a.ipynb': '{',
    '.nbignore': '\nold*'
  });
  box.notebook([], 'old.ipynb');
  const named = `ignored by exercise* (built in)
- exercise_physiology/a.ipynb
ignored by old* (.nbignore, line 2)
- old.ipynb
`;
  expect(await box.run('verify')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining(named)
  });
  box.notebook([], 'b.ipynb');
  expect(await box.run('verify')).toMatchObject({
    code: 0,
    stdout: expect.stringContaining(named)
  });
  expect(await box.run('verify', '--list-only')).toMatchObject({
    stdout: 'b.ipynb\n',
    stderr: expect.stringContaining(named)
  });
  box.write('.nbignore', '!exercise_physiology');
  expect(await box.run('verify')).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('2 passed, 1 failed in')
  });
});

test("the first lines list what a cloned project's file allows", async () => {
  const box = new Sandbox({
    [PROJECT_FILE]: '{"policy": {"ok_effects": ["delete"]}}'
  });
  box.notebook(['1']);
  const { stdout } = await box.run('verify');
  expect(stdout.split('[1/1]')[0]).toContain(
    `${PROJECT_FILE} allows:\n  these effects anywhere: delete\n`
  );
});

test('--to-cell and --stop-on-error do what they say', async () => {
  const box = new Sandbox();
  box.notebook(['1/0', '2', '3']);
  const { cells } = await box.exec('--to-cell', '@2', '--stop-on-error');
  expect(cells).toMatchObject([{ status: 'error' }, { status: 'not-run' }]);
  expect(
    (await box.run('exec', 'a.ipynb', '--to-cell=@1', '--first=1')).code
  ).toBe(2);
});
