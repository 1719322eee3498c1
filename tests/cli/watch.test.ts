// `nbwarden exec --watch`.
import { expect, test } from 'vitest';
import { isAlive, Sandbox, stream, until } from './sandbox';

function watching(box: Sandbox, ...flags: string[]) {
  const started = box.start([
    'exec',
    'a.ipynb',
    '--watch',
    '--timeout=600',
    ...flags
  ]);
  const text = () => started.seen.stdout + started.seen.stderr;
  const runs = () => text().split('Watching a.ipynb').length - 1;
  return {
    ...started,
    text,
    runs,
    ran: (count: number) => until(() => runs() >= count)
  };
}

test('each save runs what changed, and an edit during a run is kept', async () => {
  const box = new Sandbox();
  const slow = "import os, time\nmodel = 2\nprint('trained', os.getpid())";
  const waits =
    "print('waiting')\nwhile not os.path.exists('go'): time.sleep(0.02)";
  box.notebook([slow, 'print(model)']);
  const { child, done, text, runs, ran } = watching(
    box,
    '--allow-new',
    '--verbose'
  );
  await ran(1);
  const [[trained]] = box.outputs();

  // As an editor would, which has not seen the outputs.
  box.notebook([slow, 'print(model + 1)']);
  await ran(2);
  expect(box.outputs(), text()).toEqual([[trained], [stream(['3\n'])]]);

  box.write('a.ipynb', '{"cells": [');
  await until(() => text().includes('Waiting for the next save'));
  box.notebook([slow, "print('old')", waits]);
  await until(() => /^waiting$/m.test(text()));
  box.notebook([slow, "print('new')", waits]);
  box.write('go', '');
  await ran(4);
  expect(String(box.json().cells[1].source)).toBe("print('new')");
  expect(box.outputs().slice(0, 2)).toEqual([[trained], [stream(['new\n'])]]);

  child.kill('SIGINT');
  expect((await done).code).toBe(130);
  expect(runs()).toBe(4);
  expect(text().match(/^trained/gm)).toHaveLength(1);
  expect(box.list().filter(name => name.endsWith('.ipynb'))).toEqual([
    'a.ipynb'
  ]);
  await until(() => !isAlive(Number(trained.text[0].split(' ')[1])));
});

test('a refused cell runs once it is approved, and --dest leaves the notebook alone', async () => {
  const box = new Sandbox();
  const before = box.notebook(["open('out.txt', 'w').write('hi')"]);
  const { text, ran } = watching(box, '--dest', 'b.ipynb');
  await ran(1);
  expect(text()).toContain('no cell was run');
  await box.run('approvals', 'a.ipynb', '--approve', '@1');
  await ran(2);
  expect(box.read('out.txt')).toBe('hi');
  expect(box.outputs('b.ipynb')[0]).toHaveLength(1);
  expect(box.read('a.ipynb')).toBe(before);
});

test('at a terminal it asks about an edited cell by its number, and parameters go to --dest', async () => {
  const box = new Sandbox();
  const declared = { source: 'n = 1', metadata: { tags: ['parameters'] } };
  box.notebook([declared, 'print(n)']);
  const { child, seen } = box.atTerminal(
    ...'exec a.ipynb --watch --timeout=600 -p n 5 --dest b.ipynb'.split(' ')
  );
  const hasSaid = (words: string, times: number) =>
    until(() => seen.stdout.split(words).length > times);
  await hasSaid('Approve and run?', 1);
  child.stdin.write('y\n');
  await hasSaid('Watching a.ipynb', 1);
  const before = seen.stdout.length;
  box.notebook([declared, 'print(n + 1)']);
  await hasSaid('Approve and run?', 2);
  expect(seen.stdout.slice(before)).toMatch(/cell 2[^]*1 cell to approve/);
  child.stdin.write('y\n');
  await hasSaid('Watching a.ipynb', 2);
  expect(box.json('b.ipynb').cells[1].metadata.tags).toEqual([
    'injected-parameters'
  ]);
  expect(box.outputs('b.ipynb')[2]).toEqual([stream(['6\n'])]);
});
