import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { PYTHON, Sandbox, statuses } from './sandbox';

async function exec(cells, ...flags) {
  const box = new Sandbox();
  box.notebook(cells);
  return { box, report: await box.exec(...flags) };
}

describe('exit', () => {
  test.each(['exit(1)', "quit('bad data')", 'import sys; sys.exit(2)'])(
    '%s is an error, and nothing more runs',
    async call => {
      const { report } = await exec([`${call}\nprint('on')`, "print('after')"]);
      expect(statuses(report)).toEqual(['error', 'not-run']);
      expect(report.cells[0]).toMatchObject({ stdout: '', stderr: '' });
      expect(report.cells[0].message).toMatch(/^SystemExit: (1|bad data|2)$/);
    }
  );

  test.each(['exit()', 'import sys\ndef stop(): sys.exit(0)\nstop()'])(
    '%s skips the rest by its author, and passes',
    async call => {
      const { box, report } = await exec([`${call}\nprint('on')`, '1/0']);
      expect([report.status, ...statuses(report)]).toEqual([
        'passed',
        'ok',
        'skipped'
      ]);
      expect(report.cells[1].skipped).toBe('author');
      expect(report.warnings).toEqual([
        'cell 1: it called exit, so the cells after it were skipped'
      ]);
      expect(box.outputs()).toEqual([[], []]);
    }
  );

  test('no cell runs after one that tells the kernel itself to exit', async () => {
    const { box, report } = await exec([
      '1',
      'get_ipython().ask_exit()',
      'print(3)'
    ]);
    expect(statuses(report)).toEqual(['ok', 'ok', 'skipped']);
    expect(box.outputs()[2]).toEqual([]);
  });

  test("a library's exit does not make a notebook pass", async () => {
    const { report } = await exec([
      "import argparse\nargparse.ArgumentParser().parse_args(['--help'])",
      '1/0'
    ]);
    expect([report.status, statuses(report)[0]]).toEqual(['failed', 'error']);
  });
});

test('each failure has its own error and line', async () => {
  const failures = [
    ['%pdb on\n1/0', 'ZeroDivisionError', 2, '1/0'],
    ['%pdb off\nbreakpoint()\npass', 'no one can answer', null, ''],
    ['\n\nif 1:\n    {}[1]', 'KeyError', 4, '{}[1]'],
    ['1\nfor for', /^SyntaxError: invalid syntax$/, 2, 'for for'],
    ['%%capture\n1\n[][0]', 'IndexError', 3, '[][0]'],
    ['1\n%time [][0]', 'IndexError', 2, '%time [][0]'],
    ['def f():\n    int("x")\n\nf()', 'ValueError', 4, 'f()'],
    [
      'from ipywidgets import Output\nwith Output():\n    1/0',
      'ZeroDivisionError',
      3,
      '1/0'
    ],
    [
      'from ipywidgets import interact\n@interact(x=0)\ndef g(x):\n    1/x',
      'ZeroDivisionError',
      4,
      '1/x'
    ]
  ] as const;
  const { report } = await exec(
    failures.map(([source]) => source),
    '--no-hold'
  );
  expect(report.cells).toMatchObject(
    failures.map(([, message, line, source]) => ({
      status: 'error',
      message: expect.stringMatching(message),
      failure: { line, source }
    }))
  );
  expect(report.cells[6].failure.traceback).toMatch(/int\("x"\)[^]*ValueError/);
  expect(report.cells[6].failure.traceback).not.toContain('\u001b');
});

test('breakpoint() fails on a kernel that was started as a new process too', async () => {
  const box = new Sandbox();
  const launch =
    'from ipykernel.kernelapp import launch_new_instance as go; go()';
  box.kernelspec('own', 'python', [
    PYTHON,
    '-c',
    launch,
    '-f',
    '{connection_file}'
  ]);
  box.notebook(['breakpoint()\npass']);
  const report = await box.exec('--kernel=own');
  expect(report.cells[0].message).toContain('no one can answer');
});

test('an exception in a thread is a warning', async () => {
  const { report } = await exec([
    'from threading import Thread\nt = Thread(target=lambda: 1/0)\nt.start(); t.join()'
  ]);
  expect([report.status, ...report.warnings]).toEqual([
    'passed',
    'cell 1: a thread raised ZeroDivisionError: division by zero'
  ]);
});

test("a slow start-up file does not count against the first cell's limit", async () => {
  const box = new Sandbox({
    '../ipython/profile_default/startup/slow.py':
      "import time\nfirst = [1]\nget_ipython().events.register('pre_execute', lambda: first and first.pop() and time.sleep(3))"
  });
  box.notebook(['#| timeout: 1\npass']);
  expect((await box.exec()).status).toBe('passed');
});

describe('work that outlasts the last cell', () => {
  const WRITER = `import atexit, threading, time
def save(name, seconds):
    time.sleep(seconds)
    with open(name, 'w') as file: file.write('whole')
`;

  test('may finish within the cell limit', async () => {
    const { box, report } = await exec(
      [
        WRITER,
        "threading.Thread(target=save, args=('a.txt', 3.5)).start()\natexit.register(save, 'b.txt', 0.1);"
      ],
      '--ok-effects=write'
    );
    expect([report.status, ...report.warnings]).toEqual(['passed']);
    expect([box.read('a.txt'), box.read('b.txt')]).toEqual(['whole', 'whole']);
  });

  test.each([
    "threading.Thread(target=save, args=('a.txt', 600)).start()",
    "atexit.register(save, 'a.txt', 600)"
  ])('does not pass if %s is cut short', async start => {
    const { report } = await exec(
      [`${WRITER}${start}`, '#| timeout: 1\npass'],
      '--ok-effects=write'
    );
    expect([report.status, ...statuses(report)]).toEqual([
      'incomplete',
      'ok',
      'ok'
    ]);
    expect(report.message).toContain('did not finish within 5s');
  });

  test.each([
    'threading.Timer(0.5, remove).start()',
    'atexit.register(remove)',
    'class Cleaner:\n    def __del__(self): remove()\nkept = Cleaner()'
  ])('fails the run when %s is blocked', async start => {
    const box = new Sandbox({ 'data.txt': 'whole' });
    box.notebook([
      `import atexit, os, threading\ndef remove(): os.remove('data.txt')\n${start}`
    ]);
    const { notebooks } = await box.report('verify');
    expect([notebooks[0].status, ...statuses(notebooks[0])]).toEqual([
      'failed',
      'blocked'
    ]);
    expect(box.read('data.txt')).toBe('whole');
  });
});

test('exec refuses before it starts if a cell is new', async () => {
  const { box } = await exec(['print(1)']);
  const before = box.notebook(['print(1)', 'print(2)']);
  const { notebooks } = await box.report('exec', 'a.ipynb');
  expect(statuses(notebooks[0])).toEqual(['not-run', 'refused']);
  expect(box.read('a.ipynb')).toBe(before);
});

test('a fingerprint lifts when a cell that it depends on changes, and only then', async () => {
  const loop = '#| timeout: 0.5\nfor i in range(N): time.sleep(0.01)';
  const { box, report } = await exec(['import time\nN = 1000', 'k = 5', loop]);
  const edit = async (from, to) => {
    box.write('a.ipynb', box.read('a.ipynb')!.replace(from, to));
    return statuses(await box.exec())[2];
  };
  expect(statuses(report)[2]).toBe('timed-out');
  expect(await edit('k = 5', 'k = 6')).toBe('skipped');
  expect(await edit('N = 1000', 'N = 0')).toBe('ok');
  expect(box.json().cells[2].metadata).toEqual({});
});

test('a timing in the notebook keeps a slow result until --retry', async () => {
  const metadata = { papermill: { duration: 4000, status: 'completed' } };
  const { box, report } = await exec([
    { source: 'print(1)', saved: 'slow\n', metadata }
  ]);
  expect(report.cells[0]).toMatchObject({
    status: 'not-run',
    message: expect.stringContaining('it last took 4000s')
  });
  expect(box.outputs()[0][0].text).toEqual(['slow\n']);
  expect((await box.exec('--retry')).status).toBe('passed');
  expect((await box.exec()).status).toBe('passed');
});

test('a fingerprint that 0.1.0 wrote still skips its cell', async () => {
  const box = new Sandbox({
    'a.ipynb': readFileSync('tests/fixtures/timed-out-0.1.0.ipynb', 'utf8')
  });
  const before = box.json().cells[1];
  const { cells } = await box.exec();
  expect(cells[1].reason).toEqual({ kind: 'timed-out-before', seconds: 0.5 });
  expect(box.json().cells[1]).toEqual(before);
});
