import { setTimeout } from 'node:timers/promises';
import type { Kernel } from '@jupyterlab/services';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { startServer, type TestServer } from '../support/server';
import { guardOrder, ready, until, type Driver } from './driver';

let server: TestServer;
beforeAll(async () => void (server = await startServer()));
afterAll(() => server.stop());

describe('with the debugger on', () => {
  let kernel: Kernel.IKernelConnection;
  let driver: Driver;
  let seq = 0;
  const stops: number[] = [];

  /** What JupyterLab's debugger sends. */
  async function debug(command: string, args: object = {}) {
    const request = { type: 'request', seq: ++seq, command, arguments: args };
    const { content } = await kernel.requestDebug(request as any).done;
    expect(content).toMatchObject({ success: true });
    return (content as any).body;
  }

  beforeAll(async () => {
    kernel = await server.startKernel();
    kernel.iopubMessage.connect((_, { content }: any) => {
      if (content.event === 'stopped') {
        stops.push(content.body.threadId);
      }
    });
    driver = await ready(kernel);
    await debug('initialize', { adapterID: 'python3', linesStartAt1: true });
    await debug('attach');
  });
  afterAll(() => kernel.shutdown());

  /** Starts a cell, which rests at its second line. */
  async function breakIn(code: string) {
    const { sourcePath: path } = await debug('dumpCell', { code });
    await debug('setBreakpoints', {
      source: { path },
      breakpoints: [{ line: 2 }]
    });
    await debug('configurationDone');
    const cell = driver.start(code, {
      limit: 600,
      guard: guardOrder(server.root)
    });
    const threadId = await until(() => stops.pop());
    await cell.waitsOn('debugger');
    return { cell, threadId };
  }

  test('the clock stands still at a breakpoint, and the stack has no frame of ours', async () => {
    const { cell, threadId } = await breakIn('a = 1\nprint(a)');
    cell.execution.setLimit(3);
    const { stackFrames } = await debug('stackTrace', { threadId });
    expect(stackFrames[0]).toMatchObject({ name: '<module>', line: 2 });
    expect(JSON.stringify(stackFrames)).not.toContain('nbwarden_');
    await setTimeout(3500);
    await debug('continue', { threadId });
    expect(await cell.outcome).toMatchObject({
      verdict: { kind: 'ok' },
      stdout: '1\n'
    });
  });

  test('Stop ends a cell at a breakpoint', async () => {
    const { cell } = await breakIn('b = 1\nprint(b)');
    cell.execution.stop();
    expect(await cell.outcome).toMatchObject({
      verdict: { kind: 'cancelled' },
      stuck: false,
      stdout: ''
    });
    expect(await driver.print('print(b)')).toBe('1');
  });

  test('the limit counts again once the debugger lets go', async () => {
    const { cell } = await breakIn('import time\ntime.sleep(60)');
    cell.execution.setLimit(0.5);
    await debug('disconnect', { restart: false, terminateDebuggee: false });
    expect((await cell.outcome).verdict.kind).toBe('timed-out');
  });
});
