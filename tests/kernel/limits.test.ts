import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import type { Kernel } from '@jupyterlab/services';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { startServer, type TestServer } from '../support/server';
import {
  type Driver,
  drive,
  guardOrder,
  hurriedClock,
  ready,
  shiftEnter
} from './driver';

let server: TestServer;
beforeAll(async () => void (server = await startServer()));
afterAll(() => server.stop());

describe.each(['python3', 'legacy'] as const)('on %s', name => {
  let kernel: Kernel.IKernelConnection;
  let driver: Driver;
  beforeAll(async () => {
    kernel = await server.startKernel(name);
    driver = await ready(kernel);
    await driver.print(
      'import asyncio, os, re, signal, subprocess, time\nkept = 41'
    );
  });
  afterAll(() => kernel.shutdown());

  /** The limit comes only once the cell has printed `mark`, however long that takes. */
  async function expireAfter(mark: string, source: string, request = {}) {
    const cell = driver.start(source, { limit: 600, ...request });
    await cell.printed(mark);
    cell.execution.setLimit(0.4);
    return cell;
  }

  test.each([
    'time.sleep(60)',
    'while True: pass',
    'while True: print(1)',
    'while True: display(1)',
    'await asyncio.sleep(60)',
    'await asyncio.sleep(0)\nwhile True: pass',
    'async def hog():\n  while True: pass\nawait asyncio.gather(hog())',
    '!sleep 60',
    '!sleep 60\n!sleep 60',
    '%%capture\n!sleep 60',
    '%%time\ntime.sleep(60)',
    'for _ in range(9): os.system("exec sleep 60")',
    'subprocess.run(["sleep", "60"])',
    'try: time.sleep(60)\nexcept: pass',
    'class Slow:\n  def __repr__(self): time.sleep(60)\nSlow()',
    're.match("(a+)+$", "a" * 60 + "b")'
  ])('%j is timed-out, and variables survive', async source => {
    expect(await driver.run(source, { limit: 0.4 })).toMatchObject({
      verdict: { kind: 'timed-out', limit: 0.4 },
      stuck: false
    });
    expect(await driver.print('print(kept + 1)')).toBe('42');
  });

  test('output so far stays, and the traceback ends at the line that ran', async () => {
    const cell = await expireAfter('so far', 'print("so far")\ntime.sleep(60)');
    expect((await cell.outcome).stdout).toBe('so far\n');
    const { traceback } = cell.messages.find(m => m.content.traceback).content;
    expect(traceback.join()).toContain('sleep');
    expect(traceback.join()).not.toContain('nbwarden');
  });

  test('a cell gets one interrupt, so its clean-up finishes', async () => {
    const source =
      'try: print("in"); time.sleep(60)\nfinally:\n  time.sleep(1.5)\n  print("saved")';
    const cell = await expireAfter('in', source);
    expect(await cell.outcome).toMatchObject({
      verdict: { kind: 'timed-out' },
      stdout: 'in\nsaved\n'
    });
  });

  test('the interrupt reaches a pool, under the guard too', async () => {
    const source = `from concurrent.futures import ProcessPoolExecutor
with ProcessPoolExecutor(1) as pool:
  pool.submit(int).result()
  job = pool.submit(time.sleep, 60)
  print("in")
  job.result()`;
    const guard = { ...guardOrder('.'), okEffects: ['process' as const] };
    const cell = await expireAfter('in', source, { guard });
    expect(await cell.outcome).toMatchObject({
      verdict: { kind: 'timed-out' },
      warnings: [],
      stuck: false
    });
  });

  test("the user's own alarm and the limit both work", async () => {
    const source = `signal.signal(signal.SIGALRM, lambda *_: print("rang"))
signal.setitimer(signal.ITIMER_REAL, 0.01)
time.sleep(60)`;
    const cell = await expireAfter('rang', source);
    expect(await cell.outcome).toMatchObject({
      verdict: { kind: 'timed-out' },
      stdout: 'rang\n'
    });
  });

  test('an extension counts from the start, and is the limit in the verdict', async () => {
    const cell = driver.start('print("in", flush=True)\ntime.sleep(60)', {
      limit: 50
    });
    await cell.printed('in');
    cell.execution.setLimit(0.8);
    const { verdict, seconds } = await cell.outcome;
    expect(verdict).toEqual({ kind: 'timed-out', limit: 0.8 });
    expect(seconds).toBeGreaterThanOrEqual(0.8);
  });

  test.each([null, 60])(
    'a limit raised to %s lets the cell finish',
    async limit => {
      const cell = driver.start('print("in", flush=True)\ntime.sleep(3.2)', {
        limit: 3
      });
      await cell.printed('in');
      cell.execution.setLimit(limit);
      expect((await cell.outcome).verdict).toEqual({ kind: 'ok' });
    }
  );

  test('the clock stands still at input()', async () => {
    const cell = driver.start('print(input("name?"))\ntime.sleep(60)', {
      limit: 1.5
    });
    cell.future.onStdin = ({ header }: any) => {
      const reply = { status: 'ok' as const, value: 'Ada' };
      void setTimeout(2000).then(() =>
        cell.future.sendInputReply(reply, header)
      );
    };
    expect(await cell.outcome).toMatchObject({
      verdict: { kind: 'timed-out' },
      stdout: 'Ada\n'
    });
    await cell.waitsOn('input');
  });

  test("the clock does not run, nor the limit strike, during someone else's cell", async () => {
    const other = shiftEnter(kernel, 'time.sleep(2)');
    const cell = driver.start('pass', { limit: 1.5 });
    expect((await cell.outcome).verdict).toEqual({ kind: 'ok' });
    expect((await other.done).status).toBe('ok');
    expect(cell.phases[0]).toEqual({ kind: 'waiting', on: 'kernel-busy' });
  });

  test.each([
    'time.sleep(60)',
    'await asyncio.sleep(60)',
    'input()',
    'time.sleep(0.2); re.match("(a+)+$", "a" * 60 + "b")'
  ])('Stop cancels %j and spares the cell behind it', async source => {
    const cell = driver.start(`print("in", flush=True)\n${source}`);
    const other = shiftEnter(kernel, 'time.sleep(0.1)');
    await cell.printed('in');
    if (source === 'input()') {
      await cell.waitsOn('input');
    } else if (source.includes('re.match')) {
      // Until the match holds the GIL, and the kernel can no longer answer.
      await setTimeout(400);
    }
    cell.execution.stop();
    expect(await cell.outcome).toMatchObject({
      verdict: { kind: 'cancelled' },
      stuck: false
    });
    expect((await other.done).status).toBe('ok');
    expect(kernel.hasPendingInput).toBe(false);
  });

  test("someone's interrupt cancels a cell, even one that swallows it", async () => {
    const cell = driver.start(
      'try:\n  print("in", flush=True)\n  time.sleep(60)\nexcept: pass'
    );
    await cell.printed('in');
    await kernel.interrupt();
    expect((await cell.outcome).verdict).toEqual({ kind: 'cancelled' });
  });

  test('cells that end at their limit neither hang nor harm the next', async () => {
    const kinds = new Set();
    const limit = 0.01;
    // Plain tracebacks, as colouring each would take longer than the cell.
    await driver.print('%xmode Minimal');
    for (let n = 0; n < (name === 'python3' ? 300 : 60); n++) {
      const sleep = limit + ((n % 30) - 20) * 0.0004;
      const cell = driver.start(`time.sleep(${sleep}); done = ${n}`, { limit });
      const other = shiftEnter(
        kernel,
        'time.sleep(0.003); print(globals().get("done"))'
      );
      const { verdict, seconds, stuck } = await cell.outcome;
      const { status, stdout } = await other.done;
      kinds.add(verdict.kind);
      expect([status, stuck]).toEqual(['ok', false]);
      expect(verdict.kind).toBe(seconds >= limit ? 'timed-out' : 'ok');
      if (verdict.kind === 'ok') {
        expect(stdout).toBe(`${n}\n`);
      }
    }
    expect(kinds).toEqual(new Set(['ok', 'timed-out']));
  });

  test('a cell that ignores the interrupt is stuck, and its later output still arrives', async () => {
    const source = `while not os.path.exists("release-${name}"):
  try: print("in"); time.sleep(1)
  except: pass
print("late")`;
    const { clock, ring } = hurriedClock();
    const hurried = await ready(kernel, { clock });
    const cell = hurried.start(source, { limit: 600 });
    await cell.printed('in');
    cell.execution.setLimit(0.3);
    await cell.waitsOn('interrupt');
    await ring(5);
    expect(await cell.outcome).toMatchObject({
      verdict: { kind: 'timed-out' },
      stuck: true
    });
    writeFileSync(join(server.root, `release-${name}`), '');
    await cell.printed('late');
  });
});

describe('on a kernel that is not IPython', () => {
  let driver: Driver;
  beforeAll(async () => {
    driver = drive(await server.startKernel('bash'));
    expect(await driver.prepare()).toMatchObject({
      kind: 'ready',
      language: 'bash',
      guardable: false
    });
  });

  test('the limit is an interrupt, and variables survive', async () => {
    await driver.print('kept=42');
    const cell = driver.start('sh -c "echo in; exec sleep 60"', { limit: 600 });
    await cell.printed('in');
    cell.execution.setLimit(0.7);
    const { verdict } = await cell.outcome;
    expect(verdict).toEqual({ kind: 'timed-out', limit: 0.7 });
    expect(await driver.print('echo $kept')).toBe('42');
  });

  test('Stop cancels', async () => {
    const cell = driver.start('sh -c "echo in; exec sleep 60"');
    await cell.printed('in');
    cell.execution.stop();
    expect((await cell.outcome).verdict).toEqual({ kind: 'cancelled' });
  });

  test('a failure is an error', async () => {
    const { verdict } = await driver.run('(exit 3)');
    expect(verdict).toEqual({ kind: 'error', name: 'Error', value: '3' });
  });

  test('a reply without a receipt is unguarded', async () => {
    const { verdict } = await driver.run('true', { guard: guardOrder('.') });
    expect(verdict).toEqual({ kind: 'unguarded' });
  });
});
