import { spawnSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { WIDGET_VIEW } from '../../src/core/notebook/outputMessages';
import { PYTHON, Sandbox, statuses, stream, until } from './sandbox';

const STATE = 'application/vnd.jupyter.widget-state+json';

const plain = (outputs: any[]) =>
  outputs.map(output => (output.text ?? output.data['text/plain']).join(''));

/** Whether nbformat finds the file valid, and would write it byte for byte. */
function expectAsJupyterWrites(box: Sandbox) {
  const code = `import nbformat, sys
text = open(sys.argv[1], encoding='utf-8', newline='').read()
notebook = nbformat.reads(text, 4)
nbformat.validate(notebook)
sys.stdout.buffer.write((nbformat.writes(notebook) + '\\n').encode())`;
  const { stdout, stderr } = spawnSync(PYTHON, [
    '-c',
    code,
    box.path('a.ipynb')
  ]);
  expect(stderr.toString()).toBe('');
  expect(box.read('a.ipynb')).toBe(stdout.toString());
}

test('outputs are stored as JupyterLab stores them', async () => {
  const box = new Sandbox();
  box.notebook([
    'import sys\nfrom IPython.display import *',
    "print('a', flush=True); print('b', flush=True); print('c', file=sys.stderr, flush=True); print('d')",
    "for text in ['10%', '\\r100%', '\\rok', '\\nab\\bc']: print(text, end='', flush=True)",
    "print('gone'); clear_output(); print('old'); clear_output(wait=True); print('new'); clear_output(wait=True)",
    "handle = display('first', display_id=True)",
    "handle.update('second')",
    "display({'image/png': 'AAAA', 'text/html': '<b>\\né\\x0c</b>', 'application/json': {'n': 10**20 + 1, 'f': 1.0, '10': [], '9': {}}}, raw=True, metadata={'isolated': True})",
    'len?',
    "from tqdm import tqdm\nfor _ in tqdm(range(20), mininterval=0, bar_format='{n}/{total}'): pass",
    '2 + 3'
  ]);
  const report = await box.exec();
  const outputs = box.outputs();
  expect(report.status).toBe('passed');
  expect(outputs[1]).toEqual([
    stream(['a\n', 'b\n']),
    stream(['c\n'], 'stderr'),
    stream(['d\n'])
  ]);
  expect(plain(outputs[2])).toEqual(['ok0%\nac']);
  expect(plain(outputs[3])).toEqual(['new\n']);
  expect([plain(outputs[4]), outputs[5]]).toEqual([["'second'"], []]);
  expect(report.cells[4].outputs[0].data['text/plain']).toBe("'second'");
  expect(outputs[6][0].metadata).toEqual({ isolated: true });
  expect(box.read('a.ipynb')).toMatch(
    /"f": 1\.0,\s+"n": 100000000000000000001/
  );
  expect(plain(outputs[7])[0]).toContain('Return the number of items');
  expect(outputs[8]).toEqual([stream(['20/20\n'], 'stderr')]);
  expect(box.json().cells[9]).toMatchObject({
    execution_count: 10,
    outputs: [{ output_type: 'execute_result', execution_count: 10 }]
  });
  expectAsJupyterWrites(box);
});

test('Output widgets take their output, and widget state is saved', async () => {
  const box = new Sandbox();
  box.notebook([
    'import ipywidgets as w\nout = w.Output()\nout',
    "print('before')\nwith out:\n    print('gone')\nout.clear_output()\nwith out:\n    print('inside')\nprint('after')",
    "out.append_stdout('appended\\n')",
    "slider = w.IntSlider(1); slider.value = 5\nw.HBox([slider, w.Image(value=b'bytes')])"
  ]);
  const shown = (index: number) => {
    const { state } = box.json().metadata.widgets[STATE];
    const model = state[box.outputs()[index][0].data[WIDGET_VIEW].model_id];
    const children = (model.state.children ?? []).map(
      (child: string) => state[child.replace('IPY_MODEL_', '')]
    );
    return { ...model, children };
  };
  expect((await box.exec()).status).toBe('passed');
  expect(plain(box.outputs()[1])).toEqual(['before\nafter\n']);
  expect(shown(0).state.outputs).toEqual([
    { name: 'stdout', output_type: 'stream', text: 'inside\nappended\n' }
  ]);
  const box3 = shown(3);
  expect(box3.children).toMatchObject([
    { model_name: 'IntSliderModel', state: { value: 5 } },
    { buffers: [{ data: 'Ynl0ZXM=', encoding: 'base64', path: ['value'] }] }
  ]);
  expectAsJupyterWrites(box);

  // A cell that did not run keeps its widgets, and no others pile up.
  const models = () => Object.keys(box.json().metadata.widgets[STATE].state);
  const before = models().length;
  await box.exec('--first', '1');
  expect(shown(3)).toEqual(box3);
  expect(shown(0).state.outputs).toEqual([]);
  expect(models()).toHaveLength(before);
});

test('what is in a password field is never saved', async () => {
  const box = new Sandbox();
  box.notebook([
    'pass',
    "import ipywidgets as w\nfield = w.Password(value='hunter'.upper())\ndisplay(w.HBox([field, w.Text('plain'.upper())]))\nfield.value += '2'\nfield"
  ]);
  const report = await box.exec();
  expect(report.status).toBe('passed');
  expect(JSON.stringify(report) + box.read('a.ipynb')).not.toContain('HUNTER');
  expect(box.read('a.ipynb')).toContain('"value": "PLAIN"');

  // One that the file already holds goes too, though its cell does not run.
  const clean = box.read('a.ipynb')!;
  box.write('a.ipynb', clean.replace('"value": ""', '"value": "HUNTER"'));
  expect(box.read('a.ipynb')).toContain('HUNTER');
  await box.exec('--first', '1');
  expect(box.read('a.ipynb')).toBe(clean);
});

test('interact with large output never hangs', async () => {
  const box = new Sandbox();
  box.notebook([
    'import ipywidgets\nfrom IPython.display import HTML',
    ...Array(20).fill(
      "ipywidgets.interact(lambda n: HTML('x' * 300_000), n=3);"
    )
  ]);
  expect((await box.exec('--no-show-output')).status).toBe('passed');
  const models: any[] = Object.values(box.json().metadata.widgets[STATE].state);
  const sizes = models.flatMap(({ state }) =>
    (state.outputs ?? []).map((output: any) => output.data['text/html'].length)
  );
  expect(sizes).toEqual(Array(20).fill(300_000));
});

test.for([
  ['print', "while True: print('x' * 9999)"],
  [
    'a child process',
    "import os; os.system('yes $(seq -s , 200) | head -c 11000000'); import time; time.sleep(60)"
  ]
])('endless output from %s is cut, with a note', async ([, code]) => {
  const box = new Sandbox();
  box.notebook([code, "print('next')"]);
  const run = box.start([
    ...['exec', 'a.ipynb', '--no-safe', '--no-hold', '--verbose', '--timeout=0']
  ]);
  await until(() => /output cut/.test(run.seen.stdout.slice(-1000)));
  run.child.kill('SIGINT');
  await run.done;
  const text = plain(box.outputs()[0].filter((o: any) => o.text)).join('');
  expect(text.length).toBeGreaterThan(10_000_000);
  expect(text.length).toBeLessThan(10_101_000);
  expect(text.match(/output cut/g)).toHaveLength(1);
});

test("a child process's output stays whole, and with its cell", async () => {
  const box = new Sandbox();
  const count = "subprocess.run(['seq', '10000']);";
  box.notebook(['import subprocess', count, 'pass', count]);
  await box.exec('--ok-effects', 'process', '--no-show-output');
  const numbers = Array.from({ length: 10_000 }, (_, at) => `${at + 1}\n`);
  expect(box.outputs()).toEqual([[], [stream(numbers)], [], [stream(numbers)]]);
});

test('a tight loop of redraws comes in small messages', async () => {
  const box = new Sandbox();
  box.notebook([
    `import sys
session, sizes = sys.stdout.session, []
send = session.send
def measure(stream, message, *args, **kwargs):
    if isinstance(message, dict): sizes.append(len(message['content'].get('text', '')))
    return send(stream, message, *args, **kwargs)
session.send = measure`,
    "for n in range(20_000): sys.stdout.write(f'\\r{n:900}')",
    'sum(sizes), max(sizes) < 60_000'
  ]);
  await box.exec();
  expect(box.outputs().map(plain)).toEqual([
    [],
    ['19999'.padStart(900)],
    ['(18020000, True)']
  ]);
});

test('exec prints output and errors, and nothing that drives a terminal', async () => {
  const box = new Sandbox();
  box.notebook(["print('kept \\x1b]0;title\\x07\\x1b[31mé→')", 'x = 1', '1/0']);
  box.env.LC_ALL = 'C';
  const { code, stdout } = await box.run('exec', 'a.ipynb', '--allow-new');
  expect(code).toBe(1);
  expect(stdout.split('\n')[0]).toBe(`Running a.ipynb on ${PYTHON}`);
  expect(stdout).toContain('\nkept é→\n');
  expect(stdout).toContain('cell 3 error: ZeroDivisionError: division by zero');
  expect(stdout).not.toContain('cell 2');
  expect(stdout).not.toContain('\x1b');
  expect(box.outputs().flat()).toMatchObject([
    { output_type: 'stream' },
    { ename: 'ZeroDivisionError' }
  ]);

  const quiet = await box.exec('--no-show-output');
  expect(statuses(quiet)).toEqual(['ok', 'ok', 'error']);
  expect(quiet.text).not.toContain('kept');
  expect(quiet.text).toContain('cell 3 error');
});

test('code with a lone surrogate is not sent, and the report says why', async () => {
  const box = new Sandbox();
  box.notebook(["'😀'", "'\ud83d'"]);
  const report = await box.exec();
  expect(statuses(report)).toEqual(['ok', 'not-run']);
  expect(report.message).toContain('surrogate');
});

test('live output does not pile up behind a reader that has stalled', async () => {
  const box = new Sandbox();
  box.notebook([
    "from IPython.display import clear_output\nfor _ in range(40): clear_output(); print('x' * 1_000_000)",
    "print('last'); open('done', 'w').close()"
  ]);
  const { child, done } = box.start([
    'exec',
    'a.ipynb',
    '--no-safe',
    '--verbose',
    '--timeout=0'
  ]);
  child.stdout.pause();
  await until(() => box.read('done') !== null);
  child.stdout.resume();
  const { stdout } = await done;
  expect(stdout.length).toBeLessThan(25_000_000);
  expect(stdout.slice(-1000)).toMatch(/output not shown here.*\npassed: 2 ok/s);
  expect(box.outputs().map(plain)).toEqual([
    [`${'x'.repeat(1_000_000)}\n`],
    ['last\n']
  ]);
});

test('a reader that goes away costs no results', async () => {
  const box = new Sandbox();
  box.notebook(["print('x' * 200_000)", "print('last')"]);
  const { child, done } = box.start(['exec', 'a.ipynb', '--allow-new']);
  child.stdout.destroy();
  expect((await done).code).toBe(0);
  expect(box.outputs()[1]).toEqual([stream(['last\n'])]);
});

test('a cell that prints too much keeps its start, its end and its result', async () => {
  const box = new Sandbox();
  box.notebook([
    "for n in range(12_000): print(str(n).rjust(999))\nprint('end')\n6 * 7"
  ]);
  const { code, stdout } = await box.run(
    'exec',
    'a.ipynb',
    '--no-safe',
    '--timeout=0',
    '--no-show-output'
  );
  expect(code).toBe(0);
  expect(stdout).toMatch(/^warning: cell 1.*output cut/m);
  const [text, result] = plain(box.outputs()[0]);
  const [start, end] = text.split(/\n\[nbwarden: .*\n/);
  expect([start.length, end.length, result]).toEqual([
    10_000_000,
    100_000,
    '42'
  ]);
  expect(start.slice(0, 2000)).toMatch(/^ +0\n +1\n$/);
  expect(end.slice(-1004)).toMatch(/^ +11999\nend\n$/);
});

test('what is printed just before a crash is kept, once', async () => {
  const box = new Sandbox();
  const numbers = Array.from({ length: 30_000 }, (_, n) => `${n}\n`).join('');
  // Between ipykernel's taking of a text and the date on its message.
  const printsWhileSending = `import threading, time
taken, printed, make = threading.Event(), threading.Event(), sys.stdout.session.msg
def make_late(*args, **kwargs):
    taken.set()
    printed.wait()
    return make(*args, **kwargs)
sys.stdout.session.msg = make_late
print('a')
taken.wait()
print('b')
print('c')
printed.set()
time.sleep(0.05)
os._exit(1)`;
  const cases = [
    ["print('é')\nctypes.string_at(0)", 'é\n', ''],
    [
      "print('a', flush=True)\nprint('a', flush=True)\nos._exit(1)",
      'a\na\n',
      ''
    ],
    [
      "for n in range(30_000): print(n)\nsys.stderr.write('why')\nos.abort()",
      numbers,
      'why'
    ],
    [printsWhileSending, 'a\nb\nc\n', '']
  ];
  cases.forEach(([code], at) =>
    box.notebook(
      ["import ctypes, os, sys; print('earlier')", code],
      `${at}.ipynb`
    )
  );
  const { notebooks } = await box.report('verify', '--no-safe');
  expect(notebooks.map(({ cells }: any) => cells[1])).toMatchObject(
    cases.map(([, stdout, stderr]) => ({
      status: 'kernel-died',
      stdout,
      stderr
    }))
  );
  await box.run('exec', '0.ipynb', '--no-safe');
  expect(box.outputs('0.ipynb')[1][0]).toEqual(stream(['é\n']));
});

test.runIf(process.platform === 'linux')(
  'a crash takes nothing from the quick cell above it',
  async () => {
    const box = new Sandbox();
    box.notebook([
      // On one core, ZeroMQ's thread then waits until the main thread lets it run.
      `import os
core = {min(os.sched_getaffinity(0))}
for thread in map(int, os.listdir('/proc/self/task')):
    os.sched_setaffinity(thread, core)
    os.sched_setscheduler(thread, os.SCHED_BATCH, os.sched_param(0))`,
      '6 * 7',
      'os._exit(1)'
    ]);
    const { notebooks } = await box.report('exec', 'a.ipynb', '--no-safe');
    expect(notebooks[0].cells.map(({ status }: any) => status)).toEqual([
      'ok',
      'ok',
      'kernel-died'
    ]);
    expect(box.outputs()[1][0].data['text/plain']).toEqual(['42']);
  }
);
