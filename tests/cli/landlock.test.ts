// Compiled code under Landlock, in runs in which nobody is asked. `libc` stands for any of it.
import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { describe, expect, onTestFinished, test } from 'vitest';
import { NBWARDEN, PYTHON, Sandbox, statuses } from './sandbox';

// Behind `getattr`, so that review sees nothing.
const LIBC = `import ctypes, os
libc = ctypes.CDLL(None)
def c(name, *args):
    return getattr(libc, name)(*[os.fsencode(a) if isinstance(a, str) else a for a in args])
def put(path):
    fd = c('open', path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o666)
    c('write', fd, 'new', 3); c('close', fd)`;

const verify = async (box: Sandbox, ...flags: string[]) => {
  // Landlock leaves the temporary folder open, so the project must not lie in it.
  fs.mkdirSync((box.env.TMPDIR = box.path('../tmp')), { recursive: true });
  const args = [
    'verify',
    '--keep-going',
    '--no-hold',
    '--timeout=600',
    ...flags
  ];
  const { notebooks, stderr } = await box.report(...args);
  return { ...notebooks[0], firstLine: stderr.split('\n')[0] };
};

describe.runIf(process.platform === 'linux')('Landlock', () => {
  test.for([[[]], [['--kernel', 'stock']]])(
    'compiled code changes no file, and its cell is blocked: %j',
    async ([flags]) => {
      const box = new Sandbox({ 'data/raw.csv': 'old', '../beside': 'old' });
      const launch = ['-m', 'ipykernel_launcher', '-f', '{connection_file}'];
      box.kernelspec('stock', 'python', [PYTHON, ...launch]);
      const { mode } = fs.statSync(box.path('data/raw.csv'));
      const attempts = {
        "ctypes.CDLL(None).unlink(b'data/raw.csv')": 'delete data/raw.csv',
        "put('data/raw.csv')": 'write data/raw.csv',
        "put('new.csv')": 'write new.csv',
        "c('mkdir', 'out', 0o777)": 'write out',
        "c('truncate', 'data/raw.csv', 0)": 'write data/raw.csv',
        "c('chmod', 'data/raw.csv', 0)": 'write data/raw.csv',
        "c('symlink', 'data', 'link')": 'write link',
        "import tempfile; c('rename', 'data', tempfile.mkdtemp() + '/x')":
          'delete data',
        "c('unlinkat', os.open('data', 0), 'raw.csv', 0)":
          'delete data/raw.csv',
        "put('../beside')": `write ${box.path('../beside')}`
      };
      box.notebook([LIBC, ...Object.keys(attempts), "c('unlink', 'absent')"]);
      const { cells, firstLine } = await verify(box, ...flags);
      expect(firstLine).not.toContain('Landlock');
      expect([cells.shift().status, cells.pop().status]).toEqual(['ok', 'ok']);
      expect(cells).toMatchObject(
        Object.values(attempts).map(what => ({
          status: 'blocked',
          message: expect.stringContaining(`${what}, which safe mode stopped`)
        }))
      );
      expect(box.list()).toEqual(['a.ipynb', 'data', 'pyproject.toml']);
      expect(box.read('data/raw.csv')! + box.read('../beside')).toBe('oldold');
      expect(fs.statSync(box.path('data/raw.csv')).mode).toBe(mode);
    }
  );

  test('a grant opens its targets, and nothing beside them', async () => {
    const box = new Sandbox({
      'kept.csv': 'old',
      'kept.txt': 'old',
      'a[1]/x': 'old'
    });
    box.notebook([
      LIBC,
      "open('approved.txt', 'w').write('new')",
      "os.umask(0o077); os.makedirs('figs/2024'); put('figs/2024/a.png'); put('kept.csv')",
      "put('a[1]/y'); c('unlink', 'a[1]/x')",
      "import sqlite3\nwith sqlite3.connect('my.db') as db: db.execute('create table t (a)')",
      "put('figs/2024/a.txt')",
      "put('kept.txt')",
      "c('unlink', 'kept.csv')"
    ]);
    await box.run('approvals', 'a.ipynb', '--approve', '@2');
    const report = await verify(
      box,
      ...['kept.csv', 'figs/*/*.png', 'my.db'].map(p => `--ok-writes=${p}`),
      '--ok-dests=a[1]'
    );
    expect(statuses(report).join(' ')).toBe(
      'ok ok ok ok ok blocked blocked blocked'
    );
    const files = ['approved.txt', 'figs/2024/a.png', 'kept.csv', 'kept.txt'];
    expect(files.map(name => box.read(name)).join()).toBe('new,new,new,old');
    expect(box.list('a[1]')).toEqual(['y']);
    expect(fs.statSync(box.path(files[1])).mode & 0o777).toBe(0o600);
  });

  test('a log serves later cells, and what a run has made it may remove', async () => {
    const box = new Sandbox({ 'out/old': 'old' });
    box.notebook([
      `import logging\nlogging.basicConfig(filename='run.log', format='%(message)s')`,
      `${LIBC}\nlogging.warning('later')`,
      "os.mkdir('out/a'); put('out/a/x'); put('out/y'); open('out/z', 'w').close()",
      "c('rename', 'out/a', 'out/b'); c('unlink', 'out/b/x'); c('rmdir', 'out/b')",
      "c('unlink', 'out/y'); os.remove('out/z')",
      "c('unlink', 'out/old')"
    ]);
    await box.run('approvals', 'a.ipynb', '--approve', '@1');
    const report = await verify(box, '--ok-writes=out');
    expect(statuses(report).join(' ')).toBe('ok ok ok ok ok blocked');
    expect([box.read('run.log'), box.list('out')]).toEqual([
      'later\n',
      ['old']
    ]);
  });

  test('scratch files, empty caches and queries of databases are free', async () => {
    const box = new Sandbox({ 'helper.py': '', '../home/.profile': '' });
    Object.assign(box.env, {
      HOME: box.path('../home'),
      XDG_CACHE_HOME: undefined,
      XDG_CONFIG_HOME: undefined,
      MPLCONFIGDIR: undefined,
      PYTHONDONTWRITEBYTECODE: undefined
    });
    const fill = `import duckdb, sqlite3
duckdb.connect('a.duckdb').execute('create table t as select 1').close()
sqlite3.connect('a.db').executescript('pragma journal_mode=wal; create table t as select 2').connection.close()`;
    execFileSync(PYTHON, ['-c', fill], { cwd: box.root });
    const before = box.list();
    box.notebook([
      'import helper, matplotlib.font_manager',
      `import multiprocessing, os, tempfile, threading
multiprocessing.Lock()
for folder in (None, '.'):
    tempfile.TemporaryFile(dir=folder).close()
    with tempfile.TemporaryDirectory(dir=folder, prefix='work') as work:
        getattr(os, 'mkfifo')(pipe := work + '/pipe')
        threading.Thread(target=lambda: getattr(__builtins__, 'open')(pipe, 'w').close()).start()
        open(pipe).read()`,
      `import duckdb, sqlite3
duck, lite = duckdb.connect('a.duckdb'), sqlite3.connect('a.db')
print(duck.sql('from t').fetchall()[0], lite.execute('select * from t').fetchone())`,
      `import ctypes, _sqlite3
api, db = ctypes.CDLL(_sqlite3.__file__), ctypes.c_void_p()
api.sqlite3_open(b'a.db', ctypes.byref(db))
api.sqlite3_exec(db, b'delete from t', None, None, None)
api.sqlite3_errmsg.restype = ctypes.c_char_p
raise RuntimeError(api.sqlite3_errmsg(db))`
    ]);
    const report = await verify(box);
    expect(statuses(report)).toEqual(['ok', 'ok', 'ok', 'blocked']);
    expect(report.cells[2].stdout).toBe('(1,) (2,)\n');
    expect(box.list()).toEqual([...before, '__pycache__', 'a.ipynb'].sort());
    expect(box.list('../home/.cache/matplotlib')).toHaveLength(1);
  });

  test('a kernel may clear away what it made as it started', async () => {
    const box = new Sandbox({
      '../ipython/profile_default/startup/start.py':
        'import tempfile; made = tempfile.mkstemp()[1]'
    });
    box.notebook([`${LIBC}\nprint(c('unlink', made))`]);
    expect((await verify(box)).cells).toMatchObject([
      { status: 'ok', stdout: '0\n' }
    ]);
  });

  test.for([[[]], [['--kernel', 'wrapped']]])(
    'an approved program writes, and compiled code in other cells does not: %j',
    async ([flags]) => {
      const box = new Sandbox({ data: 'old' });
      const script = '"$0" -m ipykernel_launcher -f "$1"; exit';
      const argv = ['sh', '-c', script, PYTHON, '{connection_file}'];
      box.kernelspec('wrapped', 'python', argv);
      box.notebook([
        '!touch made',
        `${LIBC}\nput('data')  # or with sudo`,
        "from threading import Thread\nt = Thread(target=put, args=['new']); t.start(); t.join()"
      ]);
      await box.run('approvals', 'a.ipynb', '--approve', '@1');
      const report = await verify(box, ...flags);
      expect(report.firstLine).not.toContain('Landlock');
      expect(statuses(report)).toEqual(['ok', 'blocked', 'blocked']);
      const files = ['made', 'data', 'new'].map(name => box.read(name));
      expect(files).toEqual(['', 'old', null]);
    }
  );

  test('the first line says when a grant switches it off', async () => {
    const box = new Sandbox();
    box.notebook(['!touch made; echo sudo']);
    box.notebook(['1'], 'b.ipynb');
    await box.run('approvals', 'a.ipynb', '--approve', '@1');
    expect((await verify(box)).firstLine).toMatch(
      /^Verifying .* \(Landlock is off: sudo may be run in 1 notebook\)$/
    );
    expect(box.read('made')).toBe('');
    expect((await box.exec('--allow=save')).text).toMatch(
      /^Running .* \(Landlock is off: a callable is allowed every effect\)\n/
    );
  });

  test('an agent runs under it, or is told that it is off', async () => {
    const box = new Sandbox({ data: 'old' });
    box.notebook(['!echo sudo']);
    box.notebook([`${LIBC}\nput('data')`], 'b.ipynb');
    await box.run('approvals', 'a.ipynb', '--approve', '@1');
    const client = new Client({ name: 'test', version: '1' });
    const env = box.env as Record<string, string>;
    await client.connect(
      new StdioClientTransport({
        command: NBWARDEN,
        args: ['mcp'],
        cwd: box.root,
        env
      })
    );
    onTestFinished(() => client.close());
    const run = async (path: string) => {
      const call = { name: 'run_notebook', arguments: { path } };
      const { content } = (await client.callTool(call)) as any;
      const { landlock, cells } = JSON.parse(content[0].text);
      return [landlock, cells[0].status];
    };
    expect(await run('a.ipynb')).toEqual(['off: sudo may be run', 'ok']);
    expect(await run('b.ipynb')).toEqual([undefined, 'blocked']);
    expect(box.read('data')).toBe('old');
  });

  test('the first line says when the system lacks it', async () => {
    const box = new Sandbox();
    box.notebook(['1']);
    // A filter under which `landlock_create_ruleset` is not implemented, as on an older Linux.
    const without = `import ctypes, os, struct, sys
steps = [(0x20, 0, 0, 0), (0x15, 0, 1, 444), (6, 0, 0, 0x50026), (6, 0, 0, 0x7FFF0000)]
code = ctypes.create_string_buffer(b''.join(struct.pack('HBBI', *step) for step in steps))
prctl = ctypes.CDLL(None).prctl
prctl(38, 1, 0, 0, 0); prctl(22, 2, struct.pack('HP', 4, ctypes.addressof(code)))
os.execv(sys.executable, [sys.executable, '-m', 'nbwarden', *sys.argv[1:]])`;
    for (const command of [['verify'], ['exec', 'a.ipynb', '--allow-new']]) {
      const run = box.start(['-c', without, ...command], PYTHON);
      const { code, stdout } = await run.done;
      expect(stdout).toMatch(/^.* \(Landlock is off: this system lacks it\)\n/);
      expect(code).toBe(0);
    }
  });

  test('a kernel that does not start under it runs without, and says so', async () => {
    const box = new Sandbox();
    const script = `grep -q 'NoNewPrivs:.1' /proc/self/status && [ -n "$NBWARDEN_SUPERVISOR" ] && exit 1
exec "$0" -m ipykernel_launcher -f "$1"`;
    const argv = ['sh', '-c', script, PYTHON, '{connection_file}'];
    box.kernelspec('sudo', 'python', argv);
    box.notebook(['1']);
    expect(await verify(box, '--kernel=sudo')).toMatchObject({
      status: 'passed',
      warnings: ['Landlock is off: this kernel does not start under it']
    });
  });
});
