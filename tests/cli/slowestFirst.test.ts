// The times of one command decide the order of the next.
import { expect, test } from 'vitest';
import { Sandbox } from './sandbox';

test('a notebook that has no time yet starts before those that have', async () => {
  const box = new Sandbox();
  box.env.XDG_CACHE_HOME = box.path('../cache');
  box.notebook(['pass'], 'a.ipynb');
  box.notebook(['pass'], 'b.ipynb');
  expect((await box.run('verify', '--timeout=600')).code).toBe(0);
  for (const name of 'abc') {
    // The first to end has seen only the two that started first.
    const cell = `import glob, time
open('${name}', 'w')
while len(started := sorted(glob.glob('?'))) < 2: time.sleep(0.01)
print(*started)`;
    box.notebook([cell], `${name}.ipynb`);
  }

  const flags = ['--jobs=2', '--ok-effects=write', '--timeout=600'];
  const { notebooks } = await box.report('verify', ...flags);

  const seen = notebooks.map((report: any) => report.cells[0].stdout.trim());
  expect(seen.find((names: string) => names.length === 3)).toMatch(/^[ab] c$/);
  expect(notebooks[2].path).toBe('c.ipynb');
});
