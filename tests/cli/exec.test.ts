import { spawnSync } from 'node:child_process';
import * as fs from 'node:fs';
import { describe, expect, test } from 'vitest';
import { md, PYTHON, Sandbox, statuses, stream, VENV } from './sandbox';

const indexes = (report: any) => report.cells.map((cell: any) => cell.index);

describe('choosing cells', () => {
  test('--chapter runs nothing after its chapter', async () => {
    const box = new Sandbox();
    box.notebook([
      md('# Plan'),
      "jobs = ['a']",
      md('# Fetch'),
      "open('made', 'w')"
    ]);
    const report = await box.exec('--chapter', 'plan', '--no-safe');
    expect([report.code, indexes(report), box.read('made')]).toEqual([
      0,
      [1],
      null
    ]);
  });

  test('--only runs a chapter with what it needs', async () => {
    const box = new Sandbox();
    box.notebook([
      'a = 1',
      'b = 2',
      md('# Show'),
      'print(a)',
      md('# Rest'),
      'b'
    ]);
    const report = await box.exec('--only', 'show');
    expect(indexes(report)).toEqual([0, 3]);
    expect(box.outputs()[3]).toEqual([stream(['1\n'])]);
  });

  test('--up2id is an id before it is a count', async () => {
    const box = new Sandbox();
    box.notebook([{ source: 'a = 1', id: '3' }, 'b = 1', 'c = 1']);
    expect(indexes(await box.exec('--up2id', '3'))).toEqual([0]);
    expect(indexes(await box.exec('--up2id', '2'))).toEqual([0, 1]);
    const { code, stderr } = await box.run(
      'exec',
      'a.ipynb',
      '--up2id',
      '10000000'
    );
    expect(code).toBe(2);
    expect(stderr).toContain('There is no cell "10000000"');
  });

  test('cells with one id run, and naming that id offers @N', async () => {
    const box = new Sandbox();
    box.notebook([1, 2].map(n => ({ source: `print(${n})`, id: 'same' })));
    await box.exec();
    expect(box.outputs()).toEqual([[stream(['1\n'])], [stream(['2\n'])]]);
    const { code, stderr } = await box.run(
      'exec',
      'a.ipynb',
      '--up2id',
      'same'
    );
    expect(code).toBe(2);
    expect(stderr).toMatch(/@1.*\n.*@2/);
  });

  test('chapters lists headings', async () => {
    const box = new Sandbox();
    box.notebook([md('# Load'), 'a', md('## *Clean*'), 'b']);
    expect((await box.run('chapters', 'a.ipynb')).stdout).toBe(
      '@1  Load (2 code cells)\n@3    Clean (1 code cell)\n'
    );
    expect((await box.report('chapters', 'a.ipynb')).chapters[1]).toMatchObject(
      {
        path: 'Load/Clean',
        ref: '@3'
      }
    );
  });
});

describe('limits', () => {
  test('--total-timeout stops the run, saves, and leaves no fingerprint', async () => {
    const box = new Sandbox();
    box.ringLimits();
    box.notebook([
      "print('first')",
      "import time; open('ring', 'w').close(); time.sleep(300)",
      '3'
    ]);
    const report = await box.exec('--total-timeout', '3600', '--no-safe');
    expect(statuses(report)).toEqual(['ok', 'cancelled', 'not-run']);
    expect(report).toMatchObject({ code: 1, status: 'incomplete' });
    expect(report.message).toContain('total limit of 3600s');
    expect(box.outputs()[0]).toEqual([stream(['first\n'])]);
    expect(box.json().cells[1].metadata).toEqual({});
  });

  test('--retry runs a cell that timed out', async () => {
    const box = new Sandbox();
    box.notebook(['while True: pass']);
    await box.exec('--timeout', '0.2');
    const again = await box.exec('--timeout', '0.2', '--retry');
    expect(statuses(again)).toEqual(['timed-out']);
  });
});

describe('dataflow', () => {
  test('a failed filter does not let to_csv overwrite good data', async () => {
    const box = new Sandbox({ 'out.csv': 'good' });
    box.notebook([
      "import pandas as pd\ndf = pd.DataFrame({'region': ['EU']})",
      "df = df[df.regoin == 'EU']",
      "df.to_csv('out.csv')"
    ]);
    const report = await box.exec('--ok-effects', 'write', '--timeout', '0');
    expect(statuses(report)).toEqual(['ok', 'error', 'held']);
    expect(box.read('out.csv')).toBe('good');
  });

  test('--only is held by the training cell that it needs; --no-hold overrides', async () => {
    const box = new Sandbox();
    box.notebook([
      "import time\nmodel = 'old'",
      "#| timeout: 0.2\ntime.sleep(60); model = 'new'",
      md('# Evaluate'),
      'print(model)'
    ]);
    const held = await box.exec('--only', 'Evaluate');
    expect(held.cells.at(-1)).toMatchObject({ status: 'held', heldBy: 1 });
    const forced = await box.exec('--only', 'Evaluate', '--no-hold');
    expect(forced.cells.at(-1)).toMatchObject({
      status: 'ok',
      stdout: 'old\n'
    });
    expect(forced).toMatchObject({ status: 'incomplete', code: 1 });
  });

  test('a call runs again once its function is made fast', async () => {
    const box = new Sandbox();
    box.notebook([
      'import time\ndef solve(): time.sleep(60)',
      { source: 'solve()', metadata: { nbwarden: { timeout: 0.25 } } }
    ]);
    expect(statuses(await box.exec())).toEqual(['ok', 'timed-out']);
    // As if it had timed out under a limit that the fast call is sure to keep.
    box.write('a.ipynb', box.read('a.ipynb')!.replaceAll(': 0.25', ': 600'));
    expect(statuses(await box.exec())).toEqual(['ok', 'skipped']);
    box.write('a.ipynb', box.read('a.ipynb')!.replace('sleep(60)', 'sleep(0)'));
    expect(statuses(await box.exec())).toEqual(['ok', 'ok']);
    expect(box.json().cells[1].metadata).toEqual({
      nbwarden: { timeout: 600 }
    });
  });
});

describe('kernels', () => {
  const ipykernel = [
    PYTHON,
    '-m',
    'ipykernel_launcher',
    '-f',
    '{connection_file}'
  ];

  /** A `.venv` that borrows the packages of the one under test. */
  function makeVenv(box: Sandbox, withIpykernel: boolean) {
    spawnSync(PYTHON, ['-m', 'venv', '--without-pip', box.path('.venv')]);
    const [version] = box.list('.venv/lib');
    const packages = `lib/${version}/site-packages`;
    box.write(`.venv/${packages}/only_in_venv.py`, '');
    if (withIpykernel) {
      box.write(`.venv/${packages}/borrowed.pth`, `${VENV}/${packages}`);
    }
  }

  test("the project's .venv is used, and --python overrides it", async () => {
    const box = new Sandbox();
    makeVenv(box, true);
    box.notebook(['import sys; print(sys.executable)']);
    const python = box.path('.venv/bin/python');
    const report = await box.exec();
    expect([report.kernel, report.cells[0].stdout]).toEqual([
      python,
      `${python}\n`
    ]);
    expect((await box.exec('--python', PYTHON)).cells[0].stdout).toBe(
      `${PYTHON}\n`
    );
  });

  test('a .venv without ipykernel only lends its packages', async () => {
    const box = new Sandbox({ 'src/mine.py': '', 'nbs/beside.py': '' });
    makeVenv(box, false);
    box.notebook(
      ['import beside, mine, only_in_venv, os\nprint(os.getcwd())'],
      'nbs/a.ipynb'
    );
    const { notebooks } = await box.report(
      'exec',
      'nbs/a.ipynb',
      '--allow-new'
    );
    expect(notebooks).toMatchObject([
      { kernel: PYTHON, cells: [{ stdout: `${box.path('nbs')}\n` }] }
    ]);
    const named = await box.run('exec', 'nbs/a.ipynb', '--python', '.venv');
    expect(named.code).toBe(2);
    expect(named.stderr).toContain('cannot import ipykernel');
  });

  test('a kernelspec that the notebook names is used if it is installed', async () => {
    const box = new Sandbox();
    box.kernelspec('mine', 'python', ipykernel, { env: { WHICH: 'named' } });
    const cells = ["import os; print(os.environ.get('WHICH'))"];
    const printed = async (...args: string[]) =>
      (await box.report(...args, '--no-safe')).notebooks[0].cells[0].stdout;
    box.notebook(cells, 'a.ipynb', {
      kernelspec: { name: 'mine', language: 'python' }
    });
    box.notebook(cells, 'b.ipynb', {
      kernelspec: { name: 'conda-env-gone-py' }
    });
    expect(await printed('exec', 'a.ipynb')).toBe('named\n');
    expect(await printed('verify', 'a.ipynb')).toBe('named\n');
    expect(await printed('exec', 'b.ipynb')).toBe('None\n');
    expect(await printed('verify', 'b.ipynb', '--kernel', 'mine')).toBe(
      'named\n'
    );
  });

  test('a kernel that cannot start is bad input, with its last words', async () => {
    const box = new Sandbox();
    box.kernelspec('broken', 'x', ['sh', '-c', 'echo no licence >&2; exit 7']);
    const before = box.notebook(['1']);
    const { code, stderr } = await box.run(
      'exec',
      'a.ipynb',
      '--kernel',
      'broken'
    );
    expect([code, box.read('a.ipynb')]).toEqual([2, before]);
    expect(stderr).toContain('did not start (exit code 7).\nno licence');
  });

  test('bash runs with limits, and only with --no-safe', async () => {
    const box = new Sandbox();
    box.kernelspec('bash', 'bash', [
      PYTHON,
      '-m',
      'bash_kernel',
      '-f',
      '{connection_file}'
    ]);
    box.ringLimits();
    const endless = `#| timeout: 3600\nsh -c 'touch ring; exec sleep 300'`;
    box.notebook(['x=kept', endless, 'echo $x'], 'a.ipynb', {
      kernelspec: { name: 'bash', language: 'bash' }
    });
    const refused = await box.exec();
    expect(statuses(refused)).toEqual(['refused', 'not-run', 'not-run']);
    expect(refused.message).toContain('--no-safe');
    const report = await box.exec('--no-safe', '--no-hold');
    expect(statuses(report)).toEqual(['ok', 'timed-out', 'ok']);
    expect(report.cells[2].stdout).toBe('kept\n');
  });

  test('a kernel is as one started by hand, forked or not', async () => {
    const box = new Sandbox({
      'lib/found.py': '',
      'work.py': 'def twice(n): return 2 * n'
    });
    const probe = `import json, multiprocessing, os, random, signal, sys, work
with multiprocessing.get_context('spawn').Pool(1) as pool: twice = pool.map(work.twice, [4])
print(json.dumps([twice, os.path.basename(sys.argv[0]), [p for p in sys.path if 'lib' not in p or 'python' in p], os.getsid(0) == os.getpid(),
    sorted(name for name in os.environ if 'NBWARDEN_RELAY' in name), str(signal.getsignal(signal.SIGCHLD)), __session__]))`;
    box.notebook([probe, 'import debugpy']);
    const forked = await box.exec('--no-safe', '--check-only');
    // A relative entry must count from the notebook's folder, which a fork cannot give.
    box.env.PYTHONPATH = 'lib';
    box.notebook([probe, 'import found']);
    const spawned = await box.exec('--no-safe', '--check-only');
    expect([forked.status, spawned.status]).toEqual(['passed', 'passed']);
    expect(forked.cells[0].stdout).toBe(spawned.cells[0].stdout);
  });

  test("a module in the working directory cannot stand in for nbwarden's own", async () => {
    const box = new Sandbox({
      'zmq.py': "open('imported', 'w')",
      'json.py': "open('imported', 'w')"
    });
    box.notebook(['1'], 'sub/a.ipynb');
    expect((await box.run('verify')).code).toBe(0);
    expect(fs.existsSync(box.path('imported'))).toBe(false);
  });
});
