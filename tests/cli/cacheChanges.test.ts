// `verify --cache`: changes that a file's times do not show, and changes that do not matter.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import * as fs from 'node:fs';
import { describe, expect, onTestFinished, test } from 'vitest';
import { md, PYTHON, Sandbox, until } from './sandbox';

/** Longer than a file counts as just changed. */
const SETTLED_MS = 2100;

function newProject(files: Record<string, string> = {}) {
  const box = new Sandbox(files);
  box.env.XDG_CACHE_HOME = box.path('../cache');
  fs.mkdirSync((box.env.TMPDIR = box.path('../tmp')));
  return box;
}

async function verify(box: Sandbox, ...flags: string[]) {
  const common = ['verify', '--cache', '--timeout=600', '-j2'];
  return (await box.report(...common, ...flags)).notebooks;
}

async function outcomes(box: Sandbox, ...flags: string[]) {
  return (await verify(box, ...flags)).map((each: any) =>
    each.cached ? 'cached' : (each.notCachedBecause ?? each.status)
  );
}

/** Another process, which keeps its files open between the lines that it is given. */
function otherProcess(box: Sandbox) {
  const loop =
    'import sys\nfor line in sys.stdin: exec(line); print(flush=True)';
  const child = spawn(PYTHON, ['-c', loop], { cwd: box.root });
  onTestFinished(() => void child.stdin.end());
  return async (line: string) => {
    child.stdin.write(`${line}\n`);
    await once(child.stdout, 'data');
  };
}

describe.runIf(process.platform === 'linux')('verify --cache', () => {
  test('a mode counts, and so does a write through a memory map', async () => {
    const box = newProject({ key: '', large: '1'.repeat(2 ** 21), small: '1' });
    fs.chmodSync(box.path('key'), 0o600);
    box.notebook(["import os\nassert os.stat('key').st_mode & 0o77 == 0"]);
    box.notebook(["assert open('large').read(1) == '1'"], 'b.ipynb');
    box.notebook(["assert open('small').read(1) == '1'"], 'c.ipynb');
    const other = otherProcess(box);
    await other(
      "import mmap, os; maps = [mmap.mmap(os.open(name, os.O_RDWR), 0) for name in ('large', 'small')]"
    );
    await other("for each in maps: each[:1] = b'1'");
    const { ctimeMs } = fs.statSync(box.path('small'));
    await until(() => Date.now() - ctimeMs > SETTLED_MS);
    await verify(box);
    expect(await outcomes(box)).toEqual(['cached', 'cached', 'cached']);
    fs.chmodSync(box.path('key'), 0o644);
    await other("for each in maps: each[:1] = b'2'");
    expect(await outcomes(box)).toEqual(['failed', 'failed', 'failed']);
  });

  test("leftover temporary files, the platform's name and an open WAL database do not", async () => {
    const box = newProject();
    const other = otherProcess(box);
    await other(
      "import sqlite3; db = sqlite3.connect('a.db'); db.executescript('pragma journal_mode=wal; create table t as select 1 as n')"
    );
    box.notebook([
      "import tempfile\nopen(tempfile.mkdtemp(prefix='sales-') + '/a', 'w').close()",
      "tempfile.mkstemp(prefix='sales-')",
      'import platform\nplatform.platform()'
    ]);
    box.notebook(
      [
        "import sqlite3\nassert sqlite3.connect('a.db').execute('select n from t').fetchone() == (1,)"
      ],
      'b.ipynb'
    );
    expect(await outcomes(box)).toEqual(['passed', 'passed']);
    await other("db.execute('select * from t').fetchall()");
    expect(await outcomes(box)).toEqual(['cached', 'cached']);
    await other("db.execute('update t set n = 2'); db.commit()");
    expect(await outcomes(box)).toEqual(['cached', 'failed']);
  });

  test('prose does not count, and the report follows it', async () => {
    const box = newProject();
    const code = { source: "print(1, end='')", saved: '1' };
    box.notebook([md('# Sales'), code]);
    await verify(box, '--compare');
    box.notebook([md('# Totals'), md('Some words.'), code]);
    expect(await verify(box, '--compare')).toMatchObject([
      { cached: true, cells: [{ index: 2, chapter: 'Totals' }] }
    ]);
    box.notebook([md('---\ntitle: Totals\n---'), code]);
    expect(await outcomes(box, '--compare')).toEqual(['passed']);
  });

  test('a grant counts only if the notebook may have used it', async () => {
    const box = newProject({ 'out.txt': '1', 'approved.txt': '1' });
    box.notebook(['import tempfile\ntempfile.TemporaryDirectory().cleanup()']);
    const hidden = "getattr(__builtins__, 'op' + 'en')('out.txt', 'w')";
    box.notebook([`with ${hidden} as f: f.write('1')`], 'b.ipynb');
    box.notebook(
      ["with open('approved.txt', 'w') as f: f.write('1')"],
      'c.ipynb'
    );
    await box.run('approvals', 'c.ipynb', '--approve', '@1');
    await verify(box, '--ok-writes=out.txt');
    expect(
      await outcomes(box, '--ok-writes=out.txt,other', '--ok-hosts=a.test')
    ).toEqual(['cached', 'cached', 'cached']);
    await box.run('approvals', 'c.ipynb', '--revoke', '@1');
    expect(await outcomes(box, '--ok-writes=out.txt')).toEqual([
      'cached',
      'cached',
      'failed'
    ]);
    expect(await outcomes(box)).toEqual(['cached', 'failed', 'failed']);
  });
});
