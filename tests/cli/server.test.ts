import * as fs from 'node:fs';
import { connect, type Socket } from 'node:net';
import * as path from 'node:path';
import { pipeline } from 'node:stream';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { startServer } from '../support/server';
import { startGateway } from './gateways';
import { listen, NBWARDEN, Sandbox, statuses, stream, until } from './sandbox';

test('eval names a server that does not answer', async () => {
  const url = `http://127.0.0.1:${await listen(socket => socket.on('error', () => undefined))}/`;
  const box = new Sandbox({
    'runtime/jpserver-1.json': JSON.stringify({ url, root_dir: '.' })
  });
  box.env.JUPYTER_RUNTIME_DIR = box.path('runtime');
  const { code, stdout } = await box.run('eval', '1');
  expect(code).toBe(1);
  expect(JSON.parse(stdout).error).toContain(
    `The server ${url} did not answer within 5s.`
  );
});

test.for(['end', 'destroy', 'resetAndDestroy'] as const)(
  'verify fails if a tunnel to a stopped server hangs up with %s',
  async hangUp => {
    const port = await listen(socket =>
      socket.on('error', () => undefined)[hangUp]()
    );
    const box = new Sandbox();
    box.notebook(['1']);
    const run = await box.run('verify', '--server', `http://127.0.0.1:${port}`);
    expect(run.code).toBe(2);
    expect(run.stderr).toContain('Cannot reach the server');
  }
);

test('a command that waits for what can never come does not end as a success', async () => {
  const box = new Sandbox();
  box.notebook(['1']);
  box.preload(`require('http').request = () => ({ end: () => new (require('events'))() });
require('module').syncBuiltinESMExports();`);
  const url = `http://127.0.0.1:${await listen(socket => socket.end())}`;
  const { code, stderr } = await box.run('verify', '--server', url);
  expect(code).toBe(1);
  expect(stderr).toContain('ended before its work was done');
});

const WAITS = [
  "print('first')",
  "import time; print('waiting', flush=True); time.sleep(300)"
];

describe.for([
  ['Jupyter Server', startServer],
  [
    'Kernel Gateway',
    () => startGateway('--JupyterWebsocketPersonality.list_kernels=True')
  ]
] as const)('%s', ([kind, start]) => {
  let server: any;
  beforeAll(async () => void (server = await start()));
  afterAll(() => server.stop());

  const kernels = async () => {
    const headers = { Authorization: `token ${server.token}` };
    return (await fetch(`${server.url}api/kernels`, { headers })).json();
  };
  function sandbox() {
    const box = new Sandbox();
    box.env.JUPYTER_TOKEN = server.token;
    return box;
  }
  async function startWaiting(box: Sandbox, url = server.url) {
    box.notebook(WAITS);
    const run = box.start([
      'exec',
      'a.ipynb',
      '--allow-new',
      '--verbose',
      '--timeout',
      '0',
      '--server',
      url
    ]);
    await until(() => run.seen.stdout.includes('\nwaiting\n'));
    expect(await kernels()).toHaveLength(1);
    return run;
  }

  test('exec runs there under limit and guard, and saves here', async () => {
    const box = sandbox();
    box.notebook([
      "display({'application/json': [10**20 + 1]}, raw=True)",
      "open('blocked.txt', 'w')",
      '#| timeout: 0.3\nwhile True: pass'
    ]);
    const report = await box.exec('--server', server.url, '--no-hold');
    expect(statuses(report)).toEqual(['ok', 'blocked', 'timed-out']);
    expect(box.read('a.ipynb')).toContain('100000000000000000001');
    expect(report.text.split('\n')[0]).toContain(server.url);
    expect(JSON.stringify(report)).not.toContain(server.token);
    expect(await kernels()).toEqual([]);
  });

  test('verify pins threads, and a crash fails alone', async () => {
    const box = sandbox();
    box.notebook(["import os; print(os.environ['OMP_NUM_THREADS'])"]);
    box.notebook(['import os; os._exit(1)'], 'b.ipynb');
    const { notebooks } = await box.report(
      'verify',
      '-j',
      '2',
      '--server',
      server.url
    );
    expect(notebooks).toMatchObject([
      { status: 'passed', cells: [{ stdout: '1\n' }] },
      { status: 'failed', cells: [{ status: 'kernel-died' }] }
    ]);
    expect(await kernels()).toEqual([]);
  });

  test('under `ulimit -v`, with a warning for a kernel that the server lacks', async () => {
    const box = sandbox();
    box.notebook(['1'], 'a.ipynb', { kernelspec: { name: 'conda-env-py' } });
    const line = `ulimit -v 4000000; exec "$0" verify --server "$1"`;
    const run = await box.start(['-c', line, NBWARDEN, server.url], 'sh').done;
    expect(run.stdout).toContain(
      `the kernel "conda-env-py" is not installed, so the kernel python3 at ${server.url} was used`
    );
    expect(run.code).toBe(0);
  });

  test('a wrong token is bad input, and is not printed', async () => {
    const box = new Sandbox();
    box.notebook(['1']);
    box.env.JUPYTER_TOKEN = 'wrong-secret';
    const { code, stderr } = await box.run('verify', '--server', server.url);
    expect(code).toBe(2);
    expect(stderr).toContain('refused the token in JUPYTER_TOKEN');
    expect(stderr).not.toContain('wrong-secret');
  });

  if (kind === 'Jupyter Server') {
    test("paths are the server's", async () => {
      const box = new Sandbox();
      fs.mkdirSync(path.join(server.root, 'nbs/out'), { recursive: true });
      fs.writeFileSync(path.join(server.root, 'there.py'), '');
      box.notebook(["import there\nopen('out/x', 'w').close()"], 'nbs/a.ipynb');
      const pasted = `${server.url}lab/tree/nbs?token=${server.token}`;
      const run = await box.run(
        'verify',
        '--local-imports',
        '--ok-dests',
        'nbs/out',
        '--server',
        pasted
      );
      expect(run.code, run.stdout).toBe(0);
      expect(run.stdout).not.toContain(server.token);
      expect(fs.readdirSync(path.join(server.root, 'nbs/out'))).toEqual(['x']);
    });

    test.for(['SIGINT', 'SIGKILL'] as const)(
      '%s leaves no kernel there',
      async signal => {
        const { child, done } = await startWaiting(sandbox());
        child.kill(signal);
        await done;
        await until(async () => (await kernels()).length === 0);
      }
    );
  } else {
    // Last, since its kernel stays on the server.
    test('a lost server ends the run, which saves what it has', async () => {
      const sockets: Socket[] = [];
      let isCut = false;
      const port = await listen(socket => {
        if (isCut) {
          return void socket.resetAndDestroy();
        }
        const far = connect(Number(new URL(server.url).port), '127.0.0.1');
        sockets.push(socket, far);
        pipeline(socket, far, socket, () => undefined);
      });
      const url = `http://127.0.0.1:${port}`;
      const box = sandbox();
      const { done } = await startWaiting(box, url);
      isCut = true;
      sockets.forEach(socket => socket.destroy());
      const { code, stdout, stderr } = await done;
      expect(code).toBe(1);
      expect(stdout).toContain('the server was lost');
      expect(stderr).toContain('may still be running');
      expect(box.outputs()).toEqual([
        [stream(['first\n'])],
        [stream(['waiting\n'])]
      ]);
      const again = await box.run('verify', '--server', url);
      expect(again.code).toBe(2);
      expect(again.stderr).toContain('Cannot reach the server');
    });
  }
});
