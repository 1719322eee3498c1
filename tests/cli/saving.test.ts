import * as fs from 'node:fs';
import { describe, expect, test } from 'vitest';
import { md, NBWARDEN, PROJECT_FILE, Sandbox, stream, until } from './sandbox';

test('a second run changes no byte', async () => {
  const box = new Sandbox();
  box.notebook(['2 + 3']);
  await box.exec();
  const first = [box.read('a.ipynb'), fs.statSync(box.path('a.ipynb')).ino];
  expect((await box.exec()).text).toContain('a.ipynb is unchanged');
  expect([box.read('a.ipynb'), fs.statSync(box.path('a.ipynb')).ino]).toEqual(
    first
  );
});

test('only the results of the cells that ran differ', async () => {
  const box = new Sandbox();
  const file = (count: string, outputs: string) =>
    `\uFEFF{
  "nbformat": 4,
  "unknown": {"big": 12345678901234567890, "float": 1.0, "__proto__": 1e3},
  "cells": [
    {"cell_type": "markdown", "source": "lone \\ud83d, \\u00e9 ]}", "metadata": {}},
    {
      "source": ["x = 1\\r\\n", "print(x)"],
      "cell_type": "code",
      "metadata": {"scale": 2.50},
      "execution_count": ${count},
      "outputs": ${outputs}
    },
    {"cell_type": "code", "source": "x", "outputs": [], "execution_count": 7}
  ]
}`.replaceAll('\n', '\r\n');
  const name = 'мой файл.IPYNB';
  box.write(name, file('null', '[]'));
  const report = await box.report('exec', name, '--allow-new', '--first', '2');
  expect(report.notebooks).toMatchObject([
    { path: name, saved: name, status: 'passed', cells: [{ id: null }] }
  ]);
  const outputs = JSON.stringify([stream(['1\n'])], null, 2);
  expect(box.read(name)).toBe(file('1', outputs.replaceAll('\n', '\n      ')));
});

test('the write keeps the mode, symbolic links and hard links', async () => {
  const box = new Sandbox();
  box.notebook(['print(1)'], 'store/real.ipynb');
  fs.chmodSync(box.path('store/real.ipynb'), 0o660);
  fs.symlinkSync('store/real.ipynb', box.path('a.ipynb'));
  await box.exec();
  expect(fs.readlinkSync(box.path('a.ipynb'))).toBe('store/real.ipynb');
  expect(fs.statSync(box.path('a.ipynb')).mode & 0o777).toBe(0o660);
  expect(box.outputs('store/real.ipynb')).toEqual([[stream(['1\n'])]]);
  expect(box.list('store')).toEqual(['real.ipynb']);

  box.notebook(['print(2)']);
  fs.linkSync(box.path('store/real.ipynb'), box.path('twin.ipynb'));
  await box.exec();
  expect(box.outputs('twin.ipynb')).toEqual([[stream(['2\n'])]]);
  box.notebook([{ source: 'pass', saved: 'long '.repeat(100) }]);
  await box.exec();
  expect(box.outputs('twin.ipynb')).toEqual([[]]);
  expect(box.list('store')).toEqual(['real.ipynb']);
});

describe('a notebook with hard links', () => {
  /** Has `fault` happen half way through the call that appends to a.ipynb, or that rewrites it. */
  async function failWhile(step: 'growing' | 'rewriting', fault: string) {
    const box = new Sandbox();
    const before = box.notebook(["print('new ' * 500)", md('notes')]);
    fs.linkSync(box.path('a.ipynb'), box.path('twin.ipynb'));
    box.preload(`const fs = require('fs');
const name = '${step === 'growing' ? 'appendFileSync' : 'writeFileSync'}';
const real = fs[name];
fs[name] = (file, data, ...rest) => {
  const { ino } = typeof file === 'number' ? fs.fstatSync(file) : fs.statSync(file);
  if (ino !== fs.statSync('a.ipynb').ino || (name === 'writeFileSync' && rest.length)) {
    return real(file, data, ...rest);
  }
  real(file, data.subarray(0, data.length / 2));
  ${fault};
};
require('module').syncBuiltinESMExports();`);
    const run = await box.run('exec', 'a.ipynb', '--no-safe');
    box.preload('');
    return { box, before, ...run };
  }
  const FULL = 'throw Object.assign(new Error(), { errno: -28 })';
  const KILL = "process.kill(process.pid, 'SIGKILL')";
  const SPARE = 'a.ipynb.nbwarden-saving';
  const RESULT = [[stream([`${'new '.repeat(500)}\n`])], undefined];

  test('stays as it was if the disk has no room for it to grow', async () => {
    const { box, before, code, stdout } = await failWhile('growing', FULL);
    expect([code, box.read('twin.ipynb')]).toEqual([1, before]);
    expect(box.outputs(/The result is in (\S+)/.exec(stdout)![1])).toEqual(
      RESULT
    );
    expect(box.read(SPARE)).toBeNull();
  });

  test('is still the old one if nbwarden is killed while it grows', async () => {
    const { box, before } = await failWhile('growing', KILL);
    expect(box.json()).toEqual(JSON.parse(before));

    // The next run clears up after it.
    const temporary = () => box.list().filter(name => name.startsWith('.~'));
    expect(temporary()).toHaveLength(1);
    await box.exec();
    expect(temporary()).toEqual([]);
  });

  test.for([FULL, KILL])(
    'has a whole copy beside it if the rewrite is cut short: %s',
    async fault => {
      const { box } = await failWhile('rewriting', fault);
      expect(box.outputs(SPARE)).toEqual(RESULT);
      const { code, stderr } = await box.run('exec', 'a.ipynb');
      expect(code).toBe(2);
      expect(stderr).toContain(`${SPARE} holds all that was to be saved`);
    }
  );
});

test('a result that fits nowhere leaves no half-written file, and the report says so', async () => {
  const box = new Sandbox();
  const before = box.notebook(["print('x' * 2_000_000)"]);
  box.env.TMPDIR = box.path('../tmp');
  fs.mkdirSync(box.env.TMPDIR);
  const line =
    'ulimit -f 1000; exec "$0" exec a.ipynb --no-safe --json --no-show-output';
  const { code, stdout } = await box.start(['-c', line, NBWARDEN], 'sh').done;
  expect(JSON.parse(stdout).notebooks).toMatchObject([
    {
      status: 'incomplete',
      saved: null,
      message: expect.stringContaining('could not be written (file too large)')
    }
  ]);
  expect([code, box.read('a.ipynb')]).toEqual([1, before]);
  expect(box.list()).toEqual(['a.ipynb', 'pyproject.toml']);
});

test('a file that cannot be replaced, as one that is mounted, is rewritten', async () => {
  const box = new Sandbox();
  box.notebook(['print(1)']);
  box.preload(`const fs = require('fs');
const real = fs.renameSync;
fs.renameSync = (from, to) => {
  if (to.endsWith('a.ipynb')) throw Object.assign(new Error(), { code: 'EBUSY', syscall: 'rename' });
  real(from, to);
};
require('module').syncBuiltinESMExports();`);
  expect((await box.exec('--no-safe')).code).toBe(0);
  expect(box.outputs()).toEqual([[stream(['1\n'])]]);
  expect(box.list()).toEqual(['a.ipynb', 'pyproject.toml']);
});

test('an earlier result at --dest is kept if its cells did not run this time', async () => {
  const box = new Sandbox();
  box.notebook(['1/0', 'print(1)']);
  const good = box.notebook(
    ['x = 1', { source: 'print(1)', saved: '1\n' }],
    'b.ipynb'
  );
  const { backup } = await box.exec('--dest', 'b.ipynb', '--exc-stop');
  expect(box.read(backup)).toBe(good);
});

test('--dest can be a pipe', async () => {
  const box = new Sandbox();
  box.notebook(['print(1)']);
  const line =
    '"$0" exec a.ipynb --no-safe --dest /dev/fd/9 9>&1 >log | cat >b.ipynb';
  await box.start(['-c', line, NBWARDEN], 'sh').done;
  expect(box.read('log')).toMatch(/^passed.*Saved \/dev\/fd\/9/m);
  expect(box.outputs('b.ipynb')).toEqual([[stream(['1\n'])]]);
});

test('--dest leaves the notebook alone, and --check-only writes nothing', async () => {
  const box = new Sandbox();
  const before = box.notebook(['def f(): return 1', 'print(f())']);
  expect(await box.exec('--check-only')).toMatchObject({
    code: 0,
    saved: null
  });
  expect(box.list()).toEqual(['a.ipynb', 'pyproject.toml']);
  await box.exec('--dest', 'new/folder/b.ipynb');
  expect(box.read('a.ipynb')).toBe(before);
  expect(box.outputs('new/folder/b.ipynb')[1]).toEqual([stream(['1\n'])]);
  expect(box.list()).toContain(PROJECT_FILE);
});

test('before a failure replaces good output, the old file is kept: the last five', async () => {
  const box = new Sandbox({
    '.ipynb_checkpoints/a-checkpoint.ipynb': 'theirs'
  });
  const old = [1, 2, 3, 4, 5].map(
    day => `a.2020-01-0${day}T00-00-00.000Z.ipynb`
  );
  old.forEach(name => box.write(`.ipynb_checkpoints/${name}`, ''));
  const before = box.notebook([{ source: '1/0', saved: 'good\n' }]);
  const { backup, text } = await box.exec();
  expect(box.read(backup)).toBe(before);
  expect(text).toContain(backup);
  const kept = ['a-checkpoint.ipynb', ...old.slice(1), backup.split('/')[1]];
  expect(box.list('.ipynb_checkpoints')).toEqual(kept);

  // An error that replaces an error loses nothing, and must not push good copies out.
  expect((await box.exec()).backup).toBeUndefined();
  expect(box.list('.ipynb_checkpoints')).toEqual(kept);
});

test('a file that changed meanwhile is left alone, and the result goes beside it', async () => {
  const box = new Sandbox();
  box.notebook([
    "import os, time\nprint('waiting')\nwhile not os.path.exists('go'): time.sleep(0.02)"
  ]);
  const run = box.start([
    'exec',
    'a.ipynb',
    '--allow-new',
    '--verbose',
    '--timeout=0',
    '--json'
  ]);
  await until(() => run.seen.stderr.includes('\nwaiting'));
  const edited = box.notebook([md('edited')]);
  box.write('go', '');
  const { code, stdout, stderr } = await run.done;
  const { saved, status } = JSON.parse(stdout).notebooks[0];
  expect([code, status]).toEqual([1, 'incomplete']);
  expect(box.read('a.ipynb')).toBe(edited);
  expect(box.outputs(saved)).toEqual([[stream(['waiting\n'])]]);
  expect(stderr).toContain('a.ipynb changed on disk');
});

test('a fingerprint comes and goes without touching other metadata', async () => {
  const box = new Sandbox({ slow: '' });
  const source =
    "import os, time\nwhile os.path.exists('slow'): time.sleep(0.02)";
  box.notebook([{ source, metadata: { nbskill: { own: 'ONE' }, z: 1 } }]);
  box.write('a.ipynb', box.read('a.ipynb')!.replace('"ONE"', '1.0'));
  await box.exec('--timeout', '0.3');
  expect(box.json().cells[0].metadata.nbskill).toEqual({
    own: 1,
    timeout_hash: expect.stringMatching(/^[0-9a-f]{64}$/),
    timeout_seconds: 0.3
  });
  expect(box.outputs()[0].at(-1).evalue).toContain('ran longer than 0.3s');
  fs.rmSync(box.path('slow'));
  await box.exec();
  expect(box.json().cells[0].metadata).toEqual({ nbskill: { own: 1 }, z: 1 });
  expect(box.read('a.ipynb')).toContain('"own": 1.0\n');
});

test('a new error is backed up, though its own cell had no output', async () => {
  const box = new Sandbox();
  const before = box.notebook([
    'xs = 1/0',
    { source: 'print(xs)', saved: '3\n' }
  ]);
  expect(box.read((await box.exec('--first', '1')).backup)).toBe(before);
});

describe('during a run', () => {
  /** Returns once the file shows what the second cell, which waits for the file `go`, has printed. */
  async function startLongCell(ending = '') {
    const box = new Sandbox();
    const before = box.notebook([
      "print('first')",
      {
        source: `import os, time\nprint('so far')\nwhile not os.path.exists('go'): time.sleep(0.02)\n${ending}`,
        saved: 'good\n'
      },
      { source: "print('last')", saved: 'old\n' }
    ]);
    const run = box.start([
      'exec',
      'a.ipynb',
      '--no-safe',
      '--timeout=0',
      '--json'
    ]);
    await until(() => box.outputs()[1][0]?.text[0] === 'so far\n');
    const finish = async () => {
      box.write('go', '');
      return JSON.parse((await run.done).stdout).notebooks[0];
    };
    return { box, before, run, finish };
  }
  const texts = (box: Sandbox, name?: string) =>
    box
      .outputs(name)
      .map((outputs: any[]) => [outputs[0].text].flat().join(''));

  test('results are saved, so a kill loses neither them nor the output they replace', async () => {
    const { box, before, run } = await startLongCell();
    run.child.kill('SIGKILL');
    await run.done;
    expect(texts(box)).toEqual(['first\n', 'so far\n', 'old\n']);
    const backups = box.list('.ipynb_checkpoints');
    expect(backups.map(name => box.read(`.ipynb_checkpoints/${name}`))).toEqual(
      [before]
    );
  });

  test('its own saves are no change on disk, and leave no backup if it passes', async () => {
    const { box, finish } = await startLongCell();
    expect(await finish()).toMatchObject({
      status: 'passed',
      saved: 'a.ipynb'
    });
    expect(texts(box)).toEqual(['first\n', 'so far\n', 'last\n']);
    expect(box.list()).toEqual(['a.ipynb', 'go', 'pyproject.toml']);
  });

  test('the backup after a late failure is the file from before the run', async () => {
    const { box, before, finish } = await startLongCell('1/0');
    expect(box.read((await finish()).backup)).toBe(before);
    expect(box.list('.ipynb_checkpoints')).toHaveLength(1);
  });

  test('after an edit on disk, saving goes on in one file beside it', async () => {
    const { box, finish } = await startLongCell(
      "print('more')\nwhile not os.path.exists('end'): time.sleep(0.02)"
    );
    const edited = box.notebook([md('edited')]);
    const report = finish();
    const copies = () => box.list().filter(name => /^a\..+\.ipynb$/.test(name));
    await until(() => copies().length);
    box.write('end', '');
    expect(copies()).toEqual([(await report).saved]);
    expect(copies()).toHaveLength(1);
    expect(texts(box, copies()[0])).toEqual([
      'first\n',
      'so far\nmore\n',
      'last\n'
    ]);
    expect(box.read('a.ipynb')).toBe(edited);
  });
});

test('NaN, Infinity and the types of a later minor format are written back', async () => {
  const box = new Sandbox();
  const file = (outputs: string, count: string) =>
    `{"nbformat": 4,"nbformat_minor": 99,"metadata": {"papermill": {"parameters": {"a": NaN}}},"cells": [` +
    `{"cell_type": "query", "source": {"select": 1}},` +
    `{"cell_type": "code","metadata": {"a": [Infinity, -Infinity]},"source": "print('NaN')","outputs": ${outputs},"execution_count": ${count}},` +
    `{"cell_type": "code", "source": "1", "outputs": [{"output_type": "chart", "y": NaN}]}]}`;
  box.write('a.ipynb', file('[]', 'null'));
  expect(await box.exec('--first', '2')).toMatchObject({
    status: 'passed',
    warnings: [expect.stringContaining('cell 1: its type "query"')]
  });
  expect(box.read('a.ipynb')).toBe(
    file('[{"name": "stdout","output_type": "stream","text": ["NaN\\n"]}]', '1')
  );
});
