import type { Kernel } from '@jupyterlab/services';
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';
import { startServer, type TestServer } from '../support/server';
import { type Driver, ready, shiftEnter } from './driver';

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

  test.each([
    'time.sleep(60)',
    'while True: pass',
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
});
