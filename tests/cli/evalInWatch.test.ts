import * as fs from 'node:fs';
import * as path from 'node:path';
import { expect, test } from 'vitest';
import { Sandbox, stream, until } from './sandbox';

async function watching(box: Sandbox, ...flags: string[]) {
  box.env.JUPYTER_RUNTIME_DIR = box.path('../runtime');
  const watch = box.start([
    ...['exec', 'a.ipynb', '--watch', '--timeout=600', ...flags]
  ]);
  const ran = (count: number) =>
    until(() => watch.seen.stdout.split('Watching a.ipynb').length > count);
  const start = (...args: string[]) =>
    box.start(['eval', '--timeout=600', ...args]);
  const evaluate = async (...args: string[]) =>
    JSON.parse((await start(...args).done).stdout);
  await ran(1);
  return { ...watch, ran, start, evaluate };
}

test("eval runs in a watch's kernel, which only its user can reach", async () => {
  const box = new Sandbox();
  box.env.PIN = 'hunter2-horse';
  const cells = [
    { source: "pin = ''", metadata: { tags: ['parameters'] } },
    'import time\ntotal = 41'
  ];
  box.notebook([...cells, '1 / 0']);
  const { child, done, ran, start, evaluate } = await watching(
    ...([box, '--allow-new', '--secret=pin', '--dest=out.ipynb'] as const),
    '--ok-writes=busy'
  );
  expect(await evaluate('total += 1\ntotal, pin')).toMatchObject({
    status: 'ok',
    result: "(42, '***')",
    notebook: 'a.ipynb'
  });
  expect(await evaluate("open('busy', 'w')", '--no-safe')).toMatchObject({
    status: expect.stringMatching(/blocked|refused/),
    warnings: [expect.stringContaining('stays guarded')]
  });
  expect(await evaluate('1', '--notebook=b.ipynb')).toMatchObject({
    status: 'not-run'
  });

  const endless = start(
    "open('busy', 'w').close()\ntime.sleep(3600)",
    '--ok-writes=busy'
  );
  await until(() => box.read('busy') !== null);
  endless.child.kill('SIGINT');
  expect(JSON.parse((await endless.done).stdout).status).toBe('cancelled');

  // What the snippet did to `total` must not reach a saved output.
  box.notebook([...cells, 'print(total)']);
  await ran(2);
  expect(box.outputs('out.ipynb').at(-1)).toEqual([stream(['41\n'])]);

  const entry = `../runtime/${box.list('../runtime')[0]}`;
  const folder = path.dirname(box.json(entry).address);
  const modes = [box.path(entry), folder].map(
    file => fs.statSync(file).mode & 0o777
  );
  expect(modes).toEqual([0o600, 0o700]);
  child.kill('SIGINT');
  await done;
  expect([box.list('../runtime'), fs.existsSync(folder)]).toEqual([[], false]);
});

test('a guarded eval leaves a watch without safe mode unguarded', async () => {
  const box = new Sandbox();
  box.notebook(['n = 1']);
  const { ran, evaluate } = await watching(box, '--no-safe');
  expect((await evaluate('n', '--in-watch')).result).toBe('1');
  box.notebook(['n = 1', "open('made', 'w').close()"]);
  await ran(2);
  expect(box.read('made')).toBe('');
  expect((await evaluate('import os; os._exit(3)')).status).toBe('kernel-died');
});
