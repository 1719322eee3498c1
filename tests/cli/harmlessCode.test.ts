// Harmless code gives the same results under the guard, Landlock and the cache as without them.
import * as fs from 'node:fs';
import { describe, expect, test } from 'vitest';
import { NBWARDEN, Sandbox, statuses } from './sandbox';

const SEED = 20270102;
const OPERATIONS_PER_FOLDER = 60;
const FILE_OPERATIONS = fs.readFileSync(
  new URL('fixtures/file_operations.py', import.meta.url),
  'utf8'
);

function newProject(files: Record<string, string> = {}) {
  const box = new Sandbox(files);
  // Landlock leaves the temporary folder open, so the project must not lie in it.
  fs.mkdirSync((box.env.TMPDIR = box.path('../tmp')));
  box.env.XDG_CACHE_HOME = box.path('../cache');
  return box;
}

async function verify(box: Sandbox, ...flags: string[]) {
  const common = ['verify', '--timeout=600', '--keep-going', '--no-hold'];
  return (await box.report(...common, ...flags)).notebooks[0];
}

/** Each cell's code, and what it prints. */
const HARMLESS = {
  'import asyncio, os, shutil, signal, subprocess, tempfile, threading, time':
    '',
  [`import numpy as np
with tempfile.NamedTemporaryFile() as f:
    np.save(f.name, [1]); print(np.load(f.name + '.npy')); os.remove(f.name + '.npy')`]:
    '[1]\n',
  [`for folder in (None, '.'):
    name = tempfile.mkstemp(prefix='sales', dir=folder)[1]
    os.rename(name, name + '.csv'); open(name + '.csv', 'w').close(); os.remove(name + '.csv')`]:
    '',
  [`with tempfile.TemporaryDirectory() as d:
    os.mkdir(d + '/a'); os.symlink(os.path.abspath('data'), d + '/a/link')
    shutil.copytree(d + '/a', d + '/b', symlinks=True); print(open(d + '/b/link').read())`]:
    'old\n',
  [`nameless = tempfile.TemporaryFile(dir='.')
for fd in (os.memfd_create('m'), nameless.fileno()):
    with open(f'/proc/self/fd/{fd}', 'w') as f: f.write('m')
    print(os.read(fd, 9))`]: "b'm'\nb'm'\n",
  // So many that the guard takes them past the supervisor.
  [`import ctypes, io, pathlib, pickle
for _ in range(200): tempfile.NamedTemporaryFile().close()
class Files: open, remove = io.open, os.remove
for folder in (None, '.'):
    with tempfile.NamedTemporaryFile(dir=folder) as f:
        print(ctypes.CDLL(None)['truncate'](os.fsencode(f.name), 0), end=' ')
    with tempfile.TemporaryDirectory(dir=folder) as d:
        with Files().open(path := pathlib.Path(d, 'a'), 'w') as f: print(f.name == str(path), end=' ')
        Files().remove(path)
        try: os.remove(path)
        except FileNotFoundError as error: print(error.filename == str(path), end=' ')
print(all(pickle.loads(pickle.dumps(f)) is f for f in (io.open, os.open, os.remove, os.chmod)))`]:
    '0 True True 0 True True True\n',
  // Nothing else ends these calls, so each needs its handler to be run.
  [`def ring(*_): raise TimeoutError
def time_out(call):
    try: signal.setitimer(signal.ITIMER_REAL, 0.02); call()
    except TimeoutError: return 'rang'
signal.signal(signal.SIGALRM, ring)
os.mkfifo(fifo := tempfile.mkdtemp() + '/fifo')
calls = [lambda: os.read(os.pipe()[0], 1), threading.Event().wait, signal.pause, lambda: open(fifo, 'w')]
print(*map(time_out, calls), signal.getsignal(signal.SIGALRM) is ring, signal.set_wakeup_fd(-1))`]:
    'rang rang rang rang True -1\n',
  // The alarm falls at every point on the way into the call.
  [`class Rang(Exception): pass
def ring(*_): raise Rang
signal.signal(signal.SIGALRM, ring); silent = os.pipe()[0]
for microseconds in range(1, 200):
    try: signal.setitimer(signal.ITIMER_REAL, microseconds / 1e6); os.stat('.'); os.read(silent, 1)
    except Rang: pass`]: '',
  [`heard = asyncio.Event()
asyncio.get_running_loop().add_signal_handler(signal.SIGUSR1, heard.set)
signal.raise_signal(signal.SIGUSR1)
print(await heard.wait())`]: 'True\n'
};

describe.runIf(process.platform === 'linux')('harmless code', () => {
  test('seeded file operations, with signals, umasks, links and threads', async () => {
    const outcome = async (...flags: string[]) => {
      const box = newProject({
        'file_operations.py': FILE_OPERATIONS,
        'old/kept': ''
      });
      box.notebook([
        `import file_operations\nfile_operations.run(${SEED}, ${OPERATIONS_PER_FOLDER})`
      ]);
      const grants = ['--ok-dests=old', '--ok-dests=new'];
      const [cell] = (await verify(box, ...grants, ...flags)).cells;
      expect(cell.status, `${flags}: ${cell.message}`).toBe('ok');
      return cell.stdout.trim().split('\n');
    };
    const unguarded = await outcome('--no-safe');
    expect(unguarded).toHaveLength(18 * OPERATIONS_PER_FOLDER);
    for (const flags of [[], ['--cache'], ['--cache', '--no-safe']]) {
      expect(await outcome(...flags), String(flags)).toEqual(unguarded);
    }
  });

  test.for([[[]], [['--cache']]])(
    'temporary files and signal handlers: %j',
    async ([flags]) => {
      const box = newProject({ data: 'old' });
      box.notebook(Object.keys(HARMLESS));
      expect((await verify(box, ...flags)).cells).toMatchObject(
        Object.values(HARMLESS).map(stdout => ({ status: 'ok', stdout }))
      );
      expect(box.list().filter(name => name.startsWith('sales'))).toEqual([]);
    }
  );

  test("/dev/stderr is the cell's, and not the file that takes nbwarden's", async () => {
    const box = newProject({ 'err.log': 'earlier\n' });
    box.env.TOKEN = 'a-secret-value';
    box.notebook([
      { source: "TOKEN = ''", metadata: { tags: ['parameters'] } },
      "with open('/dev/stderr', 'w') as f: print('is', TOKEN, file=f)"
    ]);
    const line = '"$0" verify --json --secret TOKEN 2>>err.log';
    const { stdout } = await box.start(['-c', line, NBWARDEN], 'sh').done;
    const cell = JSON.parse(stdout).notebooks[0].cells[1];
    expect([cell.status, cell.stderr.slice(0, 3)]).toEqual(['ok', 'is ']);
    expect(box.read('err.log')).toMatch(/^earlier\n/);
    expect(box.read('err.log') + stdout).not.toContain(box.env.TOKEN);
  });

  test('a link in a temporary folder is no way out of it', async () => {
    const box = newProject({ 'data/raw.csv': 'old' });
    // Here only the supervisor holds compiled code back.
    box.env.TMPDIR = box.path('..');
    box.notebook([
      `import ctypes, os, tempfile
for _ in range(200): tempfile.NamedTemporaryFile().close()
d = tempfile.mkdtemp(); os.mkdir(d + '/a'); open(d + '/a/raw.csv', 'w').close()
os.remove(d + '/a/raw.csv'); os.rmdir(d + '/a'); os.symlink(os.path.abspath('data'), d + '/a')
os.symlink(os.path.abspath('data/raw.csv'), d + '/b'); libc = ctypes.CDLL(None)`,
      "open(d + '/a/raw.csv', 'w')",
      "open(d + '/b', 'w')",
      "os.chmod(d + '/b', 0)",
      "os.remove(d + '/../project/data/raw.csv')",
      "libc['unlink'](os.fsencode(d + '/a/raw.csv'))",
      "libc['open'](os.fsencode(d + '/b'), os.O_WRONLY | os.O_TRUNC)"
    ]);
    const report = await verify(box);
    expect(statuses(report)).toEqual(['ok', ...Array(6).fill('blocked')]);
    expect(box.read('data/raw.csv')).toBe('old');
  });

  test('a finalizer that is left until exit is reported if it is stopped', async () => {
    const box = newProject({ x: 'old' });
    box.notebook([
      `import os, tempfile, weakref
class Job: pass
job, folder = Job(), tempfile.TemporaryDirectory()
weakref.finalize(job, getattr(os, 'un' + 'link'), 'x');`
    ]);
    const report = await verify(box);
    expect(report.status).not.toBe('passed');
    expect(report.cells[0].message).toContain('delete x');
    expect([box.read('x'), box.list('../tmp')]).toEqual(['old', []]);
  });
});
