import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { PYTHON, Sandbox, statuses } from './sandbox';

const STOCK = [PYTHON, '-m', 'ipykernel_launcher', '-f', '{connection_file}'];

test.for([[[]], [['--kernel', 'stock']]])(
  'a notebook sees the arguments of a stock kernel: %j',
  async ([flags]) => {
    const box = new Sandbox();
    box.kernelspec('stock', 'python', STOCK);
    box.notebook([
      "import argparse\nparser = argparse.ArgumentParser()\nparser.add_argument('-f')\nprint(parser.parse_args().f[-5:])"
    ]);
    expect((await box.exec(...flags)).cells[0].stdout).toBe('.json\n');
    expect(box.json().cells[0].execution_count).toBe(1);
  }
);

test('kernels share no random state, run startup files, and lend their folder to spawned workers', async () => {
  const box = new Sandbox({
    '../ipython/profile_default/startup/start.py': 'started = 3',
    'nbs/helper.py': 'def double(n): return 2 * n'
  });
  const source = `import helper, multiprocessing, random
with multiprocessing.get_context('spawn').Pool(1) as pool:
    print(pool.apply(helper.double, [started]), random.random())`;
  box.notebook([source], 'nbs/a.ipynb');
  box.notebook([source], 'nbs/b.ipynb');
  const { notebooks } = await box.report('verify', '--no-safe');
  const [a, b] = notebooks.map(({ cells }: any) => cells[0].stdout.split(' '));
  expect([a[0], b[0]]).toEqual(['6', '6']);
  expect(a[1]).not.toBe(b[1]);
});

test('a package that is installed between two kernels is there for the second', async () => {
  const box = new Sandbox({ 'lib/late.py': 'word = "found"' });
  const packages = (python: string) =>
    execFileSync(python, [
      '-c',
      'import site; print(site.getsitepackages()[0])'
    ])
      .toString()
      .trim();
  execFileSync(PYTHON, ['-m', 'venv', '--without-pip', box.path('.venv')]);
  const site = packages(box.path('.venv/bin/python')).slice(
    box.root.length + 1
  );
  box.write(`${site}/base.pth`, packages(PYTHON));
  // What `pip install -e` leaves.
  box.notebook([
    `import os, pathlib; pathlib.Path('${site}/late.pth').write_text(os.path.abspath('lib'))`
  ]);
  box.notebook(['import late; print(late.word)'], 'b.ipynb');
  const { notebooks } = await box.report('verify', '-j1', '--no-safe');
  expect(notebooks[1].cells[0].stdout).toBe('found\n');
});

test.for([[[]], [['--kernel', 'stock']]])(
  'figures and breakpoint() do not depend on how the kernel was started: %j',
  async ([flags]) => {
    const box = new Sandbox();
    box.env.MPLBACKEND = 'Agg';
    box.kernelspec('stock', 'python', STOCK);
    box.notebook([
      'import matplotlib.pyplot as plt\nplt.figure(figsize=(1, 1)).gca();',
      'breakpoint()'
    ]);
    expect(statuses(await box.exec(...flags))).toEqual(['ok', 'error']);
    expect(box.outputs()[0][0].data).toHaveProperty('image/png');
  }
);
