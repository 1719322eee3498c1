import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { startServer } from '../support/server';
import { guardOrder, ready, until } from './driver';

let server;
let driver;
beforeAll(async () => {
  server = await startServer();
  driver = await ready(await server.startKernel());
});
afterAll(() => server.stop());

const append = name =>
  `for _ in range(2):\n    with open('${name}', 'a') as file: file.write('row ')`;

test('a cell waits off the clock for the answer, and goes on from there', async () => {
  let answer;
  const askEffect = vi.fn(() => new Promise<any>(done => (answer = done)));
  const guard = guardOrder(server.root);
  const cell = driver.start(append('rows.txt'), { guard, askEffect, limit: 2 });
  // The second repeat comes 4 s after the question.
  await until(
    () =>
      cell.messages.filter(m => m.header.msg_type === 'nbwarden_question')
        .length > 2
  );
  const target = join(server.root, 'rows.txt');
  expect(askEffect.mock.calls).toMatchObject([
    [{ effect: 'write', target }, {}]
  ]);
  expect(cell.phases.at(-1)).toEqual({ kind: 'waiting', on: 'approval' });
  answer([{ effect: 'write', target }]);
  expect((await cell.outcome).verdict).toEqual({ kind: 'ok' });
  expect(readFileSync(target, 'utf8')).toBe('row row ');
  expect(askEffect).toHaveBeenCalledOnce();
});

test.each([
  ['no', async () => []],
  ['a failure', () => Promise.reject(new Error('no dialog'))]
])('%s for an answer blocks the effect', async (_, askEffect) => {
  const guard = guardOrder(server.root);
  const { verdict } = await driver.run(append('no.txt'), { guard, askEffect });
  expect(verdict.kind).toBe('blocked');
  expect(existsSync(join(server.root, 'no.txt'))).toBe(false);
});

test('Stop ends a cell that waits for an answer, and takes the question back', async () => {
  let signal;
  const cell = driver.start(append('stopped.txt'), {
    guard: guardOrder(server.root),
    askEffect: (_, given) => new Promise(() => (signal = given))
  });
  await cell.waitsOn('approval');
  cell.execution.stop();
  expect((await cell.outcome).verdict).toEqual({ kind: 'cancelled' });
  expect(signal.aborted).toBe(true);
  expect(existsSync(join(server.root, 'stopped.txt'))).toBe(false);
});
