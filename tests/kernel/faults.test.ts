import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { type Kernel, KernelAPI } from '@jupyterlab/services';
import {
  afterAll,
  afterEach,
  beforeAll,
  beforeEach,
  describe,
  expect,
  test,
  vi
} from 'vitest';
import { systemClock } from '../../src/core/util/clock';
import type { Phase } from '../../src/core/run/runner';
import { KernelMonitor } from '../../src/kernel/monitor';
import {
  PYTHON,
  settingsFor,
  startServer,
  type TestServer
} from '../support/server';
import {
  type Driver,
  drive,
  guardOrder,
  hurriedClock,
  ready,
  shiftEnter,
  until
} from './driver';
import { startProxy } from './proxy';

let server: TestServer;
let kernel: Kernel.IKernelConnection;
let gates = 0;
beforeAll(async () => {
  server = await startServer();
  kernel = await server.startKernel();
});
afterAll(() => server.stop());

/** Code that prints `in`, and waits until the test lets it go on. */
function gate() {
  const path = join(server.root, `gate-${gates++}`);
  return {
    code: `import os, time\nprint("in", flush=True)\nwhile not os.path.exists("${path}"): time.sleep(0.02)`,
    open: () => writeFileSync(path, '')
  };
}

async function occupy(after = '') {
  const { code, open } = gate();
  const cell = shiftEnter(kernel, `${code}\n${after}`);
  await cell.printed('in');
  return () => (open(), cell.done);
}

async function isDefined(name: string) {
  const { stdout } = await shiftEnter(kernel, `print("${name}" in dir())`).done;
  return stdout === 'True\n';
}

test('with no kernel, nothing starts', async () => {
  const driver = drive(kernel, { kernel: () => null });
  const reason = { kind: 'no-kernel' };
  expect(await driver.prepare()).toEqual({ kind: 'unavailable', reason });
  expect((await driver.run('1')).verdict).toEqual({
    kind: 'not-started',
    reason
  });
});

describe('a busy kernel', () => {
  let driver: Driver;
  beforeEach(async () => {
    driver = await ready(kernel);
  });

  test('is waited for, also by a client that did not see the work begin', async () => {
    const release = await occupy('1/0');
    const phases: Phase[] = [];
    const late = drive(server.connect(kernel.model));
    const preparation = late.prepare(null, undefined, phase =>
      phases.push(phase)
    );
    await until(() => phases.some(p => 'on' in p && p.on === 'kernel-busy'));
    expect((await release()).ename).toBe('ZeroDivisionError');
    expect((await preparation).kind).toBe('ready');
  });

  test('ends the wait for it by busyLimit or Stop, and is not interrupted', async () => {
    const release = await occupy();
    expect(await driver.prepare(0.2)).toEqual({
      kind: 'unavailable',
      reason: { kind: 'kernel-busy', seconds: 0.2 }
    });
    expect(await driver.prepare(null, AbortSignal.timeout(50))).toEqual({
      kind: 'cancelled'
    });
    expect((await release()).status).toBe('ok');
  });

  test.each(['Stop', 'busyLimit'])(
    'never runs a cell taken back by %s',
    async cause => {
      const release = await occupy();
      const cell = driver.start('queued = 1', {
        busyLimit: cause === 'Stop' ? null : 0.2
      });
      if (cause === 'Stop') {
        cell.execution.stop();
      }
      expect((await cell.outcome).verdict.kind).toBe('not-started');
      expect(driver.undo).toHaveBeenCalledOnce();
      const { status, execution_count } = await release();
      expect(status).toBe('ok');
      expect((await shiftEnter(kernel, '1').done).execution_count).toBe(
        execution_count + 1
      );
      expect(await isDefined('queued')).toBe(false);
    }
  );

  test('lets a request expire although its client has gone', async () => {
    const connection = server.connect(kernel.model);
    const silent = await ready(connection, {
      clock: {
        now: () => performance.now() / 1000,
        after: () => () => undefined
      }
    });
    const release = await occupy('time.sleep(0.3)');
    const { outcome } = silent.start('expired = 1', { busyLimit: 0.2 });
    await release();
    expect((await outcome).verdict).toEqual({
      kind: 'not-started',
      reason: { kind: 'kernel-busy' }
    });
    expect(await isDefined('expired')).toBe(false);
  });

  test('takes a new limit for a cell that is still queued', async () => {
    const release = await occupy('time.sleep(0.3)');
    const cell = driver.start('time.sleep(0.3)', { limit: 0.1 });
    cell.execution.setLimit(null);
    await release();
    expect((await cell.outcome).verdict).toEqual({ kind: 'ok' });
  });

  test('whose cell fails drops ours, which is put back', async () => {
    const release = await occupy('time.sleep(0.3); 1/0');
    const { outcome } = driver.start('dropped = 1', { guard: guardOrder('.') });
    await release();
    expect((await outcome).verdict.kind).toBe('not-started');
    expect(driver.undo).toHaveBeenCalledOnce();
  });
});

describe('a lost message', () => {
  const dropOnce = (
    condition: string
  ) => `session = get_ipython().kernel.session
def send(stream, kind, content=None, *args, send=session.send, **kwargs):
  if not (${condition}): return send(stream, kind, content, *args, **kwargs)
  del session.send
session.send = send
print("out")
`;

  test.each([
    'kind == "execute_reply"',
    'content == {"execution_state": "idle"}'
  ])(
    'with %s still gives the true verdict, and the future is disposed',
    async condition => {
      const driver = await ready(kernel);
      const cell = driver.start(`${dropOnce(condition)}1/0`, {
        guard: guardOrder('.')
      });
      expect(await cell.outcome).toMatchObject({
        verdict: { kind: 'error', name: 'ZeroDivisionError' },
        stdout: 'out\n'
      });
      expect(cell.future.isDisposed).toBe(true);
      await driver.print('1');
    }
  );

  test('is not presumed while the host is slow to take the output', async () => {
    const cell = (await ready(kernel)).start('print("slow")');
    let taken = '';
    cell.future.onIOPub = async ({ content }: any) => {
      if (content.text) {
        await new Promise(resolve => setTimeout(resolve, 1500));
        taken += content.text;
      }
    };
    await cell.outcome;
    expect(taken).toBe('slow\n');
  });
});

describe('a dropped connection', () => {
  let proxy: Awaited<ReturnType<typeof startProxy>>;
  let far: Kernel.IKernelConnection;
  let driver: Driver;
  let ring: (seconds: number) => Promise<void>;
  beforeEach(async () => {
    proxy = await startProxy(server.url);
    far = server.connect(kernel.model, settingsFor(proxy.url, server.token));
    const hurried = hurriedClock();
    ring = hurried.ring;
    driver = await ready(far, { clock: hurried.clock });
  });
  afterEach(() => {
    far.dispose();
    proxy.close();
  });
  const reconnect = () => (proxy.mend(), far.reconnect());

  test('that swallowed the end of a cell gives the true verdict', async () => {
    const { code, open } = gate();
    const cell = driver.start(`${code}\n1/0`, { guard: guardOrder('.') });
    await cell.printed('in');
    proxy.lose('down');
    open();
    await shiftEnter(kernel, '1').done;
    proxy.cut();
    await cell.waitsOn('connection');
    await reconnect();
    expect(await cell.outcome).toMatchObject({
      verdict: { kind: 'error', name: 'ZeroDivisionError' },
      warnings: [{ kind: 'connection-gap' }]
    });
  });

  test('that swallowed the request puts the cell back', async () => {
    proxy.lose('up');
    const cell = driver.start('swallowed = 1');
    proxy.cut();
    await cell.waitsOn('connection');
    await reconnect();
    expect((await cell.outcome).verdict.kind).toBe('not-started');
    expect(driver.undo).toHaveBeenCalledOnce();
    expect(await isDefined('swallowed')).toBe(false);
  });

  test('leaves a cell running, and passes on a Stop from the meantime', async () => {
    const cell = driver.start(gate().code);
    await cell.printed('in');
    proxy.cut();
    await cell.waitsOn('connection');
    cell.execution.stop();
    await reconnect();
    expect((await cell.outcome).verdict).toEqual({ kind: 'cancelled' });
  });

  test('that stays down is given up, while the kernel keeps the limit', async () => {
    const cell = driver.start(gate().code, { limit: 3 });
    await cell.printed('in');
    proxy.cut();
    await ring(60);
    expect((await cell.outcome).verdict.kind).toBe('lost');
    expect((await shiftEnter(kernel, '1').done).status).toBe('ok');
  });

  test('between cells holds the next one back until it is mended', async () => {
    proxy.cut();
    await until(() => far.connectionStatus !== 'connected');
    const cell = driver.start('print("sent")');
    expect(cell.phases).toEqual([{ kind: 'waiting', on: 'connection' }]);
    await reconnect();
    expect(await cell.outcome).toMatchObject({
      stdout: 'sent\n',
      warnings: []
    });
  });
});

describe('the end of a kernel', () => {
  const guard = guardOrder('.');

  // @jupyterlab/services leaves its own greeting unhandled when a restart cuts it short.
  const forgive = (error: any) => {
    if (!error.message.startsWith('Canceled future for kernel_info')) {
      throw error;
    }
  };
  beforeAll(() => void process.on('unhandledRejection', forgive));
  afterAll(() => void process.off('unhandledRejection', forgive));

  test('an abandoned cell runs on if it has started, and else never starts', async () => {
    const [first, second] = [await ready(kernel), await ready(kernel)];
    const { code, open } = gate();
    const running = first.start(`${code}\nfinished = 1`);
    await running.printed('in');
    const waiting = second.start('unwatched = 1');
    const lost = { kind: 'lost', reason: { kind: 'notebook-closed' } } as const;
    first.runner.abandon(lost.kind, lost.reason);
    second.runner.abandon(lost.kind, lost.reason);
    expect((await running.outcome).verdict).toEqual(lost);
    expect((await waiting.outcome).verdict).toEqual(lost);
    await KernelMonitor.of(kernel, systemClock).drain('control');
    open();
    expect(await isDefined('finished')).toBe(true);
    expect(await isDefined('unwatched')).toBe(false);
  });

  test('death in a cell is kernel-died, and the next kernel is guarded again', async () => {
    const driver = drive(kernel);
    const before: any = await driver.prepare();
    const { verdict } = await driver.run('import os; os._exit(1)');
    expect(verdict).toEqual({
      kind: 'kernel-died',
      reason: { kind: 'kernel-died' }
    });
    const after: any = await driver.prepare();
    expect(after.kind).toBe('ready');
    expect(after.incarnation).not.toBe(before.incarnation);
    expect((await driver.run('open("x", "w")', { guard })).verdict.kind).toBe(
      'blocked'
    );
  });

  test('a client that is behind does not take the reconnection after a death for a gap', async () => {
    const { runner } = await ready(kernel);
    const cell = { key: 'k', source: 'import os; os._exit(1)', metadata: {} };
    const queue = runner.queue([cell], false);
    const monitor = KernelMonitor.of(kernel, systemClock);
    const reconnected = new Promise(resolve =>
      monitor.watch(
        ({ kind }) => kind === 'connection' && monitor.connected && resolve()
      )
    );
    queue.put(0, {
      kind: 'run',
      cell,
      request: { limit: null, busyLimit: null, guard: null, imports: null },
      fallback: { forgiven: [], goesOnAfter: [], needs: [] }
    });
    await reconnected;
    expect(await queue.follow(0, vi.fn(), vi.fn()).outcome).toMatchObject({
      verdict: { kind: 'kernel-died' },
      warnings: []
    });
    queue.close();
  });

  test('a cell sent to a kernel that has just died does not run on the next one', async () => {
    const driver = await ready(kernel);
    const pid = await driver.print(`import os, threading
threading.Timer(0.2, os._exit, [1]).start()
print(os.getpid())`);
    await until(() => !isRunning(pid));
    const { verdict } = await driver.run('open("stray", "w")', { guard });
    expect(verdict.kind).toBe('kernel-died');
    await driver.prepare();
    await driver.print('1');
    expect(existsSync(join(server.root, 'stray'))).toBe(false);
  });

  test.each(['this', 'another'])(
    'a restart by %s client in mid-cell is kernel-died',
    async who => {
      const driver = await ready(kernel);
      const client = who === 'this' ? kernel : server.connect(kernel.model);
      await client.info;
      const cell = driver.start(
        'import time\nprint("in", flush=True)\ntry: time.sleep(60)\nfinally: time.sleep(60)'
      );
      await cell.printed('in');
      const restarted = client.restart();
      expect((await cell.outcome).verdict).toEqual({
        kind: 'kernel-died',
        reason: { kind: 'kernel-restarted' }
      });
      expect((await driver.prepare()).kind).toBe('ready');
      await restarted;
      await driver.print('1', { guard });
    }
  );

  /** What a server's old socket does if it outlives a restart. */
  function takeShellName() {
    const script = `import json, sys, zmq
from jupyter_client.session import Session
info = json.load(open(sys.argv[1]))
socket = zmq.Context().socket(zmq.DEALER)
socket.identity = sys.argv[2].encode()
separator = "-" if info["transport"] == "ipc" else ":"
socket.connect(f"{info['transport']}://{info['ip']}{separator}{info['shell_port']}")
Session(key=info["key"].encode()).send(socket, "kernel_info_request", {})
socket.recv_multipart()`;
    const file = join(server.runtimeDir, `kernel-${kernel.id}.json`);
    execFileSync(PYTHON, ['-c', script, file, kernel.clientId]);
  }

  test('a shell that goes deaf after a restart is mended, before a run or in one', async () => {
    // For its only client, a server would keep the deaf socket.
    await server.connect(kernel.model).info;
    await ready(kernel);
    const deafened = async () => {
      await KernelAPI.restartKernel(kernel.id, server.settings);
      const driver = await ready(kernel);
      takeShellName();
      return driver;
    };
    await deafened();
    await (await ready(kernel)).print('1');
    takeShellName();
    await (await ready(kernel)).print('1');

    const driver = await deafened();
    expect((await driver.run('unheard = 1')).verdict).toEqual({
      kind: 'not-started',
      reason: { kind: 'request-lost' }
    });
    expect(await isDefined('unheard')).toBe(false);
  });

  test('preparing outlasts the loss of its request and of its first ping', async () => {
    await ready(kernel);
    const wire = vi
      .spyOn(kernel as any, '_sendMessage')
      .mockImplementationOnce(() => undefined)
      .mockImplementationOnce(() => undefined);
    await ready(kernel);
    const lost = wire.mock.calls.slice(0, 2);
    wire.mockRestore();
    expect(lost.map(([message]: any) => message.channel)).toEqual([
      'shell',
      'control'
    ]);
  });

  test('after a restart between cells, the next is not sent', async () => {
    const driver = await ready(kernel);
    await KernelAPI.restartKernel(kernel.id, server.settings);
    // A plain request that is sent this early can lose its messages, and never settle.
    await ready(kernel);
    expect((await driver.run('1', { guard })).verdict).toEqual({
      kind: 'not-started',
      reason: { kind: 'kernel-restarted' }
    });
  });

  test("death in someone else's cell puts ours back", async () => {
    const driver = await ready(kernel);
    const release = await occupy('os._exit(1)');
    const { outcome } = driver.start('innocent = 1');
    release().catch(() => undefined);
    expect((await outcome).verdict).toEqual({
      kind: 'not-started',
      reason: { kind: 'kernel-died' }
    });
    expect(driver.undo).toHaveBeenCalledOnce();
  });

  test('a kernel that was shut down is unavailable', async () => {
    const driver = await ready(kernel);
    await kernel.shutdown();
    expect((await driver.run('1')).verdict.kind).toBe('not-started');
    expect((await driver.prepare()).kind).toBe('unavailable');
  });
});

function isRunning(pid: string) {
  const { stdout } = spawnSync('ps', ['-o', 'stat=', '-p', pid], {
    encoding: 'utf8'
  });
  return /^\s*[^Z\s]/.test(stdout);
}
