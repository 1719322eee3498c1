import * as fs from 'node:fs';
import { expect, test } from 'vitest';
import { unread } from '../support/unread';
import { Project } from '../../src/cli/headless/project';
import { hashText } from '../../src/core/util/hash';
import { listen, PROJECT_FILE, Sandbox, statuses, until } from './sandbox';

const WRITE = "open('out.txt', 'w').close()";
const exec = async (box: Sandbox, ...flags: string[]) =>
  (await box.report('exec', 'a.ipynb', ...flags)).notebooks[0];

test('exec refuses new cells; --allow-new records them and grants nothing', async () => {
  const box = new Sandbox();
  const before = box.notebook([{ source: 'x = 1', saved: 'old\n' }, WRITE]);
  const refused = await exec(box);
  expect(statuses(refused)).toEqual(['refused', 'refused']);
  expect(refused.message).toContain('refusing to execute unapproved cell');
  expect([box.read('a.ipynb'), box.read(PROJECT_FILE)]).toEqual([before, null]);

  const allowed = await box.exec();
  expect(statuses(allowed)).toEqual(['ok', 'blocked']);
  expect(allowed.text).toMatch(/add: --ok-writes out\.txt\n$/);
  expect(box.json(PROJECT_FILE).cells).toEqual({
    'a.ipynb': { [hashText('x = 1')]: [], [hashText(WRITE)]: [] }
  });
  expect(statuses(await exec(box))).toEqual(['ok', 'blocked']);
  expect(box.read('out.txt')).toBeNull();
});

test('a cell is approved and revoked, and an edit voids its approval', async () => {
  const box = new Sandbox();
  box.notebook([WRITE]);
  const listing = (await box.run('approvals', 'a.ipynb')).stdout;
  expect(listing).toMatch(/@1 {2}unapproved.*\n +needs write out\.txt/);
  expect(box.read(PROJECT_FILE)).toBeNull();

  await box.run('approvals', 'a.ipynb', '--approve', '@1');
  expect((await box.report('approvals')).notebooks).toMatchObject([
    {
      path: 'a.ipynb',
      cells: [{ approved: true, granted: ['write'], waiting: [] }]
    }
  ]);
  expect((await box.run('verify')).code).toBe(0);
  expect(box.read('out.txt')).toBe('');

  await box.run('approvals', 'a.ipynb', '--revoke', 'cell-0');
  expect(statuses(await exec(box))).toEqual(['refused']);
  await box.run('approvals', 'a.ipynb', '--approve', '@1');
  box.notebook([`${WRITE} # edited`]);
  expect(statuses(await exec(box))).toEqual(['refused']);
  expect(box.json(PROJECT_FILE).cells).toEqual({});
});

test('a function is approved with effects that review cannot see', async () => {
  const box = new Sandbox({ 'helper.py': unread(`def save(): ${WRITE}`) });
  box.notebook(['def save():\n    import helper\n    helper.save()', 'save()']);
  expect(statuses(await exec(box))).toEqual(['ok', 'blocked']);
  expect(box.json(PROJECT_FILE).functions.save.allowed).toBe(true);
  await box.run('approvals', 'a.ipynb', '--approve', 'save:write');
  expect(statuses(await exec(box))).toEqual(['ok', 'ok']);

  const before = box.read(PROJECT_FILE);
  const wrong = await box.run(
    'approvals',
    'a.ipynb',
    '--revoke',
    'save',
    '--approve',
    'nope'
  );
  expect([wrong.code, box.read(PROJECT_FILE)]).toEqual([2, before]);
  await box.run('approvals', 'a.ipynb', '--revoke', 'save');
  expect(statuses(await exec(box))).toEqual(['refused', 'refused']);
});

test("policy in the project file counts from the root, and a flag's from here", async () => {
  const box = new Sandbox({
    [PROJECT_FILE]: '{"policy": {"ok_dests": ["one"]}}',
    'one/keep': '',
    'sub/two/keep': ''
  });
  box.notebook(
    ["open('../one/x', 'w').close(); open('two/x', 'w').close()"],
    'sub/a.ipynb'
  );
  expect((await box.run('verify', '--ok-dests', 'sub/two')).code).toBe(0);
});

test.for(['--allow-new', '--no-safe'])(
  '--cache-httpx2 with %s answers from cachy.jsonl and never goes live',
  async mode => {
    let connections = 0;
    const port = await listen(socket => {
      connections++;
      socket.destroy();
    });
    const url = `http://127.0.0.1:${port}/known`;
    const entry = {
      key: hashText(`${url}False`).slice(0, 8),
      response: 'cached'
    };
    const box = new Sandbox({
      'cache/cachy.jsonl': `${JSON.stringify(entry)}\n`
    });
    box.notebook([
      `import httpx2\nprint(httpx2.get('${url}').text)`,
      `httpx2.get('${url}?no')`
    ]);
    const report = await box.exec(
      ...[
        mode,
        '--cache-httpx2',
        '--cache-dir',
        'cache',
        '--cache-domains',
        '127.0.0.1'
      ]
    );
    expect(report.cells).toMatchObject([
      { status: 'ok', stdout: 'cached\n' },
      {
        status: 'blocked',
        message: expect.stringContaining('no cached httpx2 response')
      }
    ]);
    expect(connections).toBe(0);
  }
);

test("a write waits for the lock, and keeps its holder's entries", async () => {
  const box = new Sandbox();
  const lock = box.path(`${PROJECT_FILE}.lock`);
  box.notebook(["print('ran')"]);
  fs.mkdirSync(lock);
  const run = box.start(['exec', 'a.ipynb', '--allow-new', '--verbose']);
  await until(() => {
    fs.utimesSync(lock, new Date(), new Date());
    return run.seen.stdout.includes('ok in');
  });
  expect(box.read(PROJECT_FILE)).toBeNull();
  box.write(PROJECT_FILE, '{"cells": {"b.ipynb": {"hash": []}}, "theirs": 1}');
  // Its holder dies, and the lock goes stale.
  fs.utimesSync(lock, 0, 0);
  expect((await run.done).code).toBe(0);
  const file = box.json(PROJECT_FILE);
  expect([Object.keys(file.cells), file.theirs]).toEqual([
    ['a.ipynb', 'b.ipynb'],
    1
  ]);
  expect(fs.existsSync(lock)).toBe(false);
});

test("a write waits for the lock if its holder's file is half written", async () => {
  const box = new Sandbox();
  const lock = box.path(`${PROJECT_FILE}.lock`);
  const project = new Project(box.path('a.ipynb'), true);
  fs.mkdirSync(lock);
  box.write(PROJECT_FILE, '{"the');
  const updated = project.update(file => ({ ...file, ours: 1 }));
  box.write(PROJECT_FILE, '{"theirs": 1}');
  fs.rmdirSync(lock);
  await updated;
  expect(box.json(PROJECT_FILE)).toMatchObject({ ours: 1, theirs: 1 });
});

test.for([
  ['y\n', 0, ''],
  ['s\n', 1, null],
  ['\n', 1, null],
  ['\x03', 130, null]
] as const)(
  'at a terminal, exec asks once: %j',
  async ([keys, code, written]) => {
    const box = new Sandbox();
    box.notebook(['x = 1\ny = 2', WRITE]);
    const { child, seen, done } = box.atTerminal('exec', 'a.ipynb');
    await until(() => seen.stdout.includes('Approve and run?'));
    expect(seen.stdout).toContain('y = 2');
    expect(seen.stdout).toContain('write out.txt');
    child.stdin.write(keys);
    expect([(await done).code, box.read('out.txt')]).toEqual([code, written]);
    expect(box.read(PROJECT_FILE) !== null).toBe(code === 0);
  }
);
