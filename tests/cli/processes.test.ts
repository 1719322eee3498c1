import { expect, test } from 'vitest';
import { isAlive, NBWARDEN, PYTHON, Sandbox, statuses, until } from './sandbox';

/** Starts a child, and prints its id and the kernel's. */
const FAMILY = `import multiprocessing, os, time
child = multiprocessing.Process(target=time.sleep, args=(300,)); child.start()
print('pids', os.getpid(), child.pid)`;
const WAIT = "print('waiting', flush=True); time.sleep(300)";
const STUBBORN = `while True:
    try:
        print('waiting', flush=True)
        while True: time.sleep(1)
    except BaseException: pass`;
/** No later cell hears an interrupt, however early it comes. */
const DEAFEN = `import signal
signal.signal(signal.SIGINT, signal.SIG_IGN)
signal.signal = lambda *_: signal.SIG_IGN
kernel = get_ipython().kernel
kernel.pre_handler_hook = kernel.post_handler_hook = lambda: None`;
/** The command, with a grace that a slow machine cannot use up. */
const PATIENT = `from nbwarden import launcher
from nbwarden.relay import kernel
kernel.GRACE_SECONDS = 100
launcher.main()`;

const pidsIn = (text: string) =>
  /^pids ([\d ]+)$/m.exec(text)![1].split(' ').map(Number);

async function startWaiting(box: Sandbox, last = WAIT) {
  const before = box.notebook([FAMILY, last, "print('never')"]);
  const run = box.start([
    'exec',
    'a.ipynb',
    '--no-safe',
    '--verbose',
    '--timeout',
    '0'
  ]);
  await until(() => run.seen.stdout.includes('\nwaiting\n'));
  const pids = pidsIn(run.seen.stdout);
  expect(pids.filter(isAlive)).toEqual(pids);
  return { ...run, before, pids };
}

test.for([
  ['SIGINT', WAIT, 130],
  ['SIGTERM', WAIT, 143],
  ['SIGHUP', WAIT, 129],
  ['SIGINT', STUBBORN, 130]
] as const)(
  '%s saves what ran and leaves no process (%#)',
  async ([signal, last, code]) => {
    const box = new Sandbox();
    const { child, done, pids } = await startWaiting(box, last);
    child.kill(signal);
    expect((await done).code).toBe(code);
    expect(pids.filter(isAlive)).toEqual([]);
    const [, waiting, never] = box.outputs();
    expect([waiting[0].text[0], never]).toEqual(['waiting\n', []]);
  }
);

test('under nohup, a run outlives its terminal', async () => {
  const box = new Sandbox();
  box.notebook([WAIT]);
  const args = ['exec', 'a.ipynb', '--no-safe', '--verbose', '--timeout=0'];
  const { child, seen, done } = box.start([NBWARDEN, ...args], 'nohup');
  await until(() => seen.stdout.includes('\nwaiting'));
  // The first signal that is heeded decides the exit code.
  child.kill('SIGHUP');
  child.kill('SIGTERM');
  expect((await done).code).toBe(143);
});

test('SIGKILL leaves the old file and no process', async () => {
  const box = new Sandbox();
  const { child, done, pids, before } = await startWaiting(box, STUBBORN);
  child.kill('SIGKILL');
  // The relay holds the command's standard error until it has finished.
  await done;
  expect(pids.filter(isAlive)).toEqual([]);
  expect(box.read('a.ipynb')).toBe(before);
});

test('Ctrl+C ends verify, and no notebook passes unrun', async () => {
  const box = new Sandbox();
  box.notebook(["import time; open('started', 'w').close(); time.sleep(300)"]);
  box.notebook(['1'], 'b.ipynb');
  const run = box.start(['verify', '-j', '1', '--no-safe', '--json']);
  await until(() => box.read('started') !== null);
  run.child.kill('SIGINT');
  const { code, stdout } = await run.done;
  expect(code).toBe(130);
  expect(JSON.parse(stdout).notebooks).toMatchObject([
    { status: 'incomplete', cells: [{ status: 'cancelled' }] },
    { status: 'incomplete', message: 'stopped by Ctrl+C' }
  ]);
});

test('Ctrl+C ends a run whose kernel never finishes loading', async () => {
  const box = new Sandbox({
    'site/ipykernel.py':
      "import os, time; print(os.getpid(), file=open('pid', 'w'), flush=True); time.sleep(300)"
  });
  box.env.PYTHONPATH = box.path('site');
  const before = box.notebook(['1']);
  const { child, done } = box.start(['exec', 'a.ipynb', '--allow-new']);
  const pid = Number(await until(() => box.read('pid')));
  child.kill('SIGINT');
  await done;
  expect([isAlive(pid), box.read('a.ipynb')]).toEqual([false, before]);
});

test('a crash is named, and leaves no child, even one in a session of its own', async () => {
  const box = new Sandbox();
  box.notebook([
    FAMILY,
    "import subprocess; print('pids', subprocess.Popen(['sleep', '300'], start_new_session=True).pid)",
    'os._exit(3)'
  ]);
  const report = await box.exec('--no-safe');
  expect(statuses(report)).toEqual(['ok', 'ok', 'kernel-died']);
  expect(report.message).toContain('exit code 3');
  const [family, stray] = report.cells
    .slice(0, 2)
    .map((cell: any) => pidsIn(cell.stdout));
  expect(family.filter(isAlive)).toEqual([]);
  expect(process.platform === 'linux' && isAlive(stray[0])).toBe(false);
});

test('a cell that ignores its limit has its kernel killed', async () => {
  const box = new Sandbox();
  box.notebook([
    `${DEAFEN}\n${FAMILY}`,
    '#| timeout: 0.3\ntime.sleep(300)',
    '1'
  ]);
  const report = await box.exec('--no-safe');
  expect(statuses(report)).toEqual(['ok', 'timed-out', 'not-run']);
  expect(pidsIn(report.cells[0].stdout).filter(isAlive)).toEqual([]);
});

test.for([
  ['nothing', 'pass'],
  ['a process', FAMILY],
  [
    'a thread',
    'import threading, time; threading.Thread(target=time.sleep, args=(300,)).start()'
  ]
])(
  'a kernel that leaves %s running still flushes its files',
  async ([, code]) => {
    const box = new Sandbox();
    box.notebook([
      code,
      "import atexit, pathlib\natexit.register(pathlib.Path('hook').touch)\nlog = open('log', 'w'); log.write('unflushed')",
      // Work that outlasts the last cell gets that cell's limit.
      `#| timeout: ${code === 'pass' ? 600 : 0.5}\npass`
    ]);
    const args = ['-c', PATIENT, 'exec', 'a.ipynb', '--no-safe'];
    const run = await box.start(args, PYTHON).done;
    expect(run.code).toBe(code === 'pass' ? 0 : 1);
    expect(box.read('log')).toBe('unflushed');
    expect(box.read('hook')).toBe('');
  }
);
