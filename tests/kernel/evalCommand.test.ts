import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { type Kernel, SessionAPI } from '@jupyterlab/services';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { NBWARDEN } from '../cli/sandbox';
import { PYTHON, startServer, type TestServer } from '../support/server';
import { shiftEnter, until } from './driver';

let server: TestServer;
let kernel: Kernel.IKernelConnection;
beforeAll(async () => {
  server = await startServer();
  mkdirSync(join(server.root, 'nbs'));
  writeFileSync(join(server.root, 'pyproject.toml'), '');
});
afterAll(() => server.stop());

const exists = (name: string) => existsSync(join(server.root, name));

async function open(path: string) {
  const session = await SessionAPI.startSession(
    { path, name: path, type: 'notebook', kernel: { name: 'python3' } },
    server.settings
  );
  return server.connect(session.kernel!);
}

function start(
  args: string[],
  { input = '', env = {}, command = NBWARDEN } = {}
) {
  const child = spawn(command, args, {
    cwd: server.root,
    env: {
      ...process.env,
      JUPYTER_TOKEN: undefined,
      JUPYTER_RUNTIME_DIR: server.runtimeDir,
      ...env
    }
  });
  child.stdin.end(input);
  const done = Promise.all([
    text(child.stdout),
    text(child.stderr),
    once(child, 'close')
  ]).then(([stdout, stderr, [code]]) => {
    expect(stdout + stderr).not.toContain(server.token);
    return { code, message: stderr, ...JSON.parse(stdout || '{}') };
  });
  return { child, done };
}

const run = (...args: string[]) => start(['eval', ...args]).done;

test('with no notebook open, there is no active kernel', async () => {
  expect(await run('1')).toMatchObject({
    code: 1,
    status: 'not-run',
    error: expect.stringContaining('no active kernel')
  });
});

test('finds the only kernel, past stale and broken server files', async () => {
  const stale = { url: server.url, token: 'old', root_dir: '/elsewhere' };
  const file = join(server.runtimeDir, 'jpserver-1.json');
  writeFileSync(file, JSON.stringify(stale));
  utimesSync(file, 1, 1);
  writeFileSync(join(server.runtimeDir, 'jpserver-2.json'), '{"url');
  kernel = await open('nbs/é a.ipynb');
  await shiftEnter(kernel, 'price = 20').done;
  expect(await run('print(2 + 2); price + 1')).toMatchObject({
    code: 0,
    notebook: 'nbs/é a.ipynb',
    stdout: '4\n',
    result: '21',
    error: ''
  });
});

test('reads code from standard input, with a BOM and CRLF', async () => {
  const input = "\uFEFFif True:\r\n  {}['eur']\r\n";
  expect(await start(['eval', '-'], { input }).done).toMatchObject({
    code: 1,
    status: 'error',
    error: expect.stringContaining("KeyError: 'eur'")
  });
});

test('names the flag that lifts a block, and the flag does', async () => {
  const code = 'open("made.txt", "w").close()';
  expect(await run(code)).toMatchObject({
    code: 1,
    status: 'blocked',
    error: expect.stringContaining('--ok-writes nbs/made.txt')
  });
  expect(exists('nbs/made.txt')).toBe(false);
  expect((await run(code, '--ok-writes', 'nbs/made.txt')).code).toBe(0);
  expect(exists('nbs/made.txt')).toBe(true);
});

test.each([
  ['SIGINT', '0', 130],
  ['SIGKILL', '2', null]
] as const)(
  'after %s, the code does not run on',
  async (signal, limit, code) => {
    const source = `open("${signal}", "w").close()\nwhile True: pass`;
    const { child, done } = start([
      'eval',
      source,
      '--no-safe',
      '--timeout',
      limit
    ]);
    await until(() => exists(`nbs/${signal}`));
    child.kill(signal);
    expect((await done).code).toBe(code);
    expect((await shiftEnter(kernel, 'print(price)').done).stdout).toBe('20\n');
  }
);

test('says that a kernel is busy, even one that cannot answer', async () => {
  const other = shiftEnter(
    kernel,
    'import re, time\nprint("in", flush=True)\ntime.sleep(0.2)\nre.match("(a+)+$", "a" * 60 + "b")'
  );
  await other.printed('in');
  expect(await run('late = 1', '--timeout', '0.5')).toMatchObject({
    code: 1,
    error: 'the kernel stayed busy with other work for 0.5s'
  });
  await kernel.interrupt();
  expect((await other.done).ename).toBe('KeyboardInterrupt');
  expect((await shiftEnter(kernel, 'late').done).ename).toBe('NameError');
});

test('lists several candidates, and --notebook chooses', async () => {
  await open('b.ipynb');
  const { code, message } = await run('1');
  expect(code).toBe(2);
  expect(message).toContain(`  b.ipynb at ${server.url}\n  nbs/é a.ipynb at`);
  expect(
    (await run('price', '--notebook', './nbs/../nbs/é a.ipynb')).result
  ).toBe('20');
  expect((await run('1', '--notebook', 'c.ipynb')).error).toContain(
    'no active kernel'
  );
});

test('--server takes its token from the environment', async () => {
  const args = [
    'eval',
    'price',
    '--server',
    server.url,
    '--notebook',
    'nbs/é a.ipynb'
  ];
  const far = (JUPYTER_TOKEN: string) =>
    start(args, {
      env: { JUPYTER_TOKEN, JUPYTER_RUNTIME_DIR: join(server.root, 'none') }
    }).done;
  expect((await far(server.token)).result).toBe('20');
  expect(await far('wrong')).toMatchObject({
    code: 2,
    message: expect.stringContaining('refused the token')
  });
});

test('execute_cell reaches a notebook from a script', async () => {
  const script = `import json, nbwarden
print(json.dumps(nbwarden.execute_cell("print('→', price)", notebook="nbs/é a.ipynb")))`;
  expect(await start(['-c', script], { command: PYTHON }).done).toMatchObject({
    status: 'ok',
    stdout: '→ 20\n'
  });
});
