import fc from 'fast-check';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import type { Cell } from '../../src/core/notebook/notebook';
import { systemClock } from '../../src/core/util/clock';
import { readLog, startLog } from '../../src/kernel/kernelLog';
import { KernelRunner } from '../../src/kernel/runner';
import { SOURCES } from '../../src/kernel/sources.generated';
import { act, codeCell, sessions } from '../analysis/sessions';
import { startServer } from '../support/server';
import { LiveNotebook } from './liveNotebook';

const SEED = Number(process.env.NBWARDEN_SEED ?? 1);
const RUNS = Number(process.env.NBWARDEN_RUNS ?? 5);

let server;
let kernel;
let other;
beforeAll(async () => {
  server = await startServer();
  [kernel, other] = await Promise.all([
    server.startKernel(),
    server.startKernel()
  ]);
});
afterAll(() => server.stop());

const open = (cells: Cell[], on = kernel) =>
  LiveNotebook.open(on, server.root, cells);

/** A notebook that has run from top to bottom. */
async function ran(...sources: string[]) {
  const notebook = await open(sources.map(codeCell));
  await notebook.run({ kind: 'all' }, { keepGoing: true });
  return notebook;
}

const numbers = report => report.cells.map(({ index }) => index + 1);

test('the kernel tells what it ran, before the log began too', async () => {
  const fresh = await server.startKernel();
  const send = (code: string, cellId?: string) =>
    fresh.requestExecute(
      { code, stop_on_error: false },
      true,
      cellId && { cellId }
    ).done;
  await send('a = 1\n', 'first');
  expect(await readLog(fresh, systemClock)).toBeUndefined();
  await startLog(fresh, SOURCES);
  await startLog(fresh, SOURCES);
  const early = await readLog(fresh, systemClock);
  await send('%%capture\nb = 2', 'captured');
  await send('1 / 0', 'failed');
  await send('raise KeyboardInterrupt');
  await send('import asyncio\nawait asyncio.sleep(0)', 'awaited');
  await send('def f(:', 'unparsed');
  const kernelLog = await readLog(fresh, systemClock, early);
  expect(kernelLog!.entries).toMatchObject([
    { id: null, source: 'a = 1', count: 1, isEarly: true },
    { id: 'captured', source: '%%capture\nb = 2', ending: 'ok', count: 2 },
    { id: 'failed', ending: 'error', count: 3 },
    { id: null, ending: 'stopped' },
    { id: 'awaited', ending: 'ok' },
    { id: 'unparsed', ending: 'error' }
  ]);
  expect(await readLog(fresh, systemClock)).toEqual(kernelLog);
  await fresh.shutdown();
});

test('a kernel that watches no files yet has a log too', async () => {
  const fresh = await server.startKernel();
  const runner = new KernelRunner({
    clock: systemClock,
    kernel: () => fresh,
    send: null!
  });
  await runner.prepare({
    busyLimit: null,
    signal: new AbortController().signal,
    onPhase() {}
  });
  expect(await readLog(fresh, systemClock)).toMatchObject({
    entries: [],
    isWatching: false
  });
  await fresh.shutdown();
});

describe('Run Changed', () => {
  const SLOW = 'model = [n * n for n in range(9)]';
  test.for<[string, string[], number, string, number[]]>([
    [
      'a change in place reruns what made the object',
      ['xs = []', SLOW, 'xs.append(1)', 'print(xs)'],
      3,
      'xs.append(2)',
      [1, 3, 4]
    ],
    [
      'a draw reruns the seed',
      ['import random', 'random.seed(0)', SLOW, 'print(random.random())'],
      4,
      'print(random.random() * 2)',
      [2, 4]
    ],
    [
      'a read between two bindings reruns both',
      ['x = 1', 'print(x)', 'x = 2'],
      2,
      'print(x + 10)',
      [1, 2, 3]
    ],
    [
      'an input that the kernel has is not computed again',
      [SLOW, 'print(model)'],
      2,
      'print(len(model))',
      [2]
    ],
    [
      'a new value reaches its readers alone',
      ['rate = 2', SLOW, 'total = rate * 3', 'print(total)', 'print(model)'],
      1,
      'rate = 3',
      [1, 3, 4]
    ],
    [
      'what holds a changed object is made again',
      ['xs = []', 'ys = [xs]', 'xs.append(1)', SLOW],
      3,
      'xs.append(2)',
      [1, 2, 3]
    ],
    [
      'a counter starts from its first value',
      ['n = 0', 'n += 1', 'n += 2'],
      3,
      'n += 3',
      [1, 2, 3]
    ],
    [
      'a default comes back',
      ['x = 0', 'if True: x = 1', 'print(x)'],
      2,
      'if False: x = 1',
      [1, 2, 3]
    ],
    [
      'loops that share a variable stay apart',
      ['for i in range(2): a = i', 'for i in range(3): b = i'],
      2,
      'for i in range(4): b = i',
      [2]
    ],
    [
      'one more import leaves the users of the others alone',
      ['import math', 'print(math.pi)'],
      1,
      'import math, json',
      [1]
    ],
    [
      'a function reruns its callers',
      ['def f(): return 1', SLOW, 'print(f())'],
      1,
      'def f(): return 2',
      [1, 3]
    ],
    [
      'a closure starts from its first state',
      [
        'def make():\n    seen = []\n    return lambda v: seen.append(v) or seen',
        'add = make()',
        'print(add(1))'
      ],
      3,
      'print(add(2))',
      [2, 3]
    ],
    [
      'an appended file is written anew',
      [
        'open("log", "w").close()',
        SLOW,
        'with open("log", "a") as f: f.write("a")',
        'print(open("log").read())'
      ],
      3,
      'with open("log", "a") as f: f.write("b")',
      [1, 3, 4]
    ],
    [
      'a cell that may read anything needs all above it',
      ['a = 1', 'b = 2', 'print(eval("a"))'],
      3,
      'print(eval("b"))',
      [1, 2, 3]
    ]
  ])('%s', async ([, sources, number, source, expected]) => {
    const notebook = await ran(...sources);
    expect(await notebook.stale()).toEqual([]);
    notebook.edit(number, source);
    const report = await notebook.run({ kind: 'changed' });
    expect([report.status, numbers(report)]).toEqual(['passed', expected]);
    expect(await notebook.stale()).toEqual([]);
    const again = await notebook.run({ kind: 'changed' });
    expect([again.status, again.cells]).toEqual(['passed', []]);
    const fresh = await open(notebook.list, other);
    await fresh.run({ kind: 'all' });
    expect(await notebook.results(await fresh.variables())).toEqual(
      await fresh.results(await fresh.variables())
    );
  });

  test('a cell that reads what no cell defines any more is held, and so are its dependants', async () => {
    const notebook = await ran(
      'rate = 2',
      'total = rate * 3',
      'print(total)',
      'print(1)'
    );
    notebook.edit(1, 'speed = 2');
    expect(await notebook.stale()).toEqual([
      '1 edited: edited since it ran',
      '2 upstream: reads rate, which no cell above defines',
      '3 upstream: total changed in cell 2'
    ]);
    const report = await notebook.run({ kind: 'changed' });
    expect(report.status).not.toBe('passed');
    expect(report.cells.map(({ status }) => status)).toEqual([
      'ok',
      'held',
      'held'
    ]);
    expect(report.cells[1].message).toMatch(
      /^reads rate, which no cell above it defines any more/
    );
    notebook.edit(2, 'total = speed * 3');
    expect((await notebook.run({ kind: 'changed' })).status).toBe('passed');
  });

  test('with a cell, it runs only what that cell needs', async () => {
    const notebook = await ran(
      'a = 1',
      'b = 1',
      'print(a)',
      'print(b)',
      'print(a, b)'
    );
    notebook.edit(1, 'a = 2');
    notebook.edit(2, 'b = 2');
    expect(
      numbers(await notebook.run({ kind: 'changed', cell: '@4' }))
    ).toEqual([2, 4]);
    expect(await notebook.stale()).toEqual([
      '1 edited: edited since it ran',
      '3 upstream: a changed in cell 1',
      '5 upstream: a changed in cell 1'
    ]);
  });

  test('a variable that a cell no longer binds does not live on', async () => {
    const notebook = await ran('if True: x = 1', 'print(x)');
    notebook.edit(1, 'if False: x = 1');
    const report = await notebook.run({ kind: 'changed' });
    expect(report.cells[1].message).toMatch(/NameError/);
  });

  test('a syntax error reruns nothing above it, and a failed cell gets another turn', async () => {
    const notebook = await ran(SLOW, 'def f(): pass');
    notebook.edit(2, 'def f(: pass');
    for (let time = 0; time < 2; time++) {
      const report = await notebook.run({ kind: 'changed' });
      expect([report.status, numbers(report)]).toEqual(['failed', [2]]);
    }
    notebook.edit(2, 'def f(): return 1');
    expect(numbers(await notebook.run({ kind: 'changed' }))).toEqual([2]);
  });

  test('a setting from a cell below keeps the run from passing', async () => {
    const notebook = await ran(
      'import os',
      'print(os.environ.get("MODE"))',
      'os.environ["MODE"] = "x"'
    );
    notebook.edit(2, 'print(os.environ.get("MODE"), 1)');
    const report = await notebook.run({ kind: 'changed' });
    expect(report.status).toBe('incomplete');
    expect(report.message).toMatch(
      /^cell 2 may differ from a full run, .* from cell 3 below it/
    );
  });

  test('so does one from a deleted cell, though nothing has to run', async () => {
    const notebook = await ran(
      'import os',
      'os.environ["MODE"] = "y"',
      'print(os.environ.get("MODE"))'
    );
    notebook.list.splice(1, 1);
    const report = await notebook.run({ kind: 'changed' });
    expect([report.status, report.cells]).toEqual(['incomplete', []]);
    expect(report.message).toMatch(/no longer in the notebook/);
  });

  test('running a cell again by hand outdates others only if its result can vary', async () => {
    const notebook = await ran(
      'import random',
      'a = 1',
      'b = random.random()',
      'print(a)',
      'print(b)'
    );
    for (const cell of notebook.list.slice(0, 3)) {
      await notebook.shiftEnter(cell);
    }
    expect(await notebook.stale()).toEqual(['5 upstream: b changed in cell 3']);
  });

  test('a notebook that has not run has no stale cell, and runs whole', async () => {
    const notebook = await open(
      ['a = 1', '#| eval: false\nb = 1', 'print(a)'].map(codeCell)
    );
    expect(await notebook.stale()).toEqual([]);
    await notebook.shiftEnter(notebook.list[0]);
    expect(await notebook.stale()).toEqual([
      '3 not-run: has not run on this kernel'
    ]);
    expect(numbers(await notebook.run({ kind: 'changed' }))).toEqual([3]);
  });

  test(
    'after random work, outputs and variables are those of a full run, or the run does not pass',
    { timeout: 0 },
    async () => {
      let passed = 0;
      await fc.assert(
        fc.asyncProperty(sessions, async ({ sources, rounds }) => {
          // Most random cells raise, and a run that meets one proves nothing.
          const trial = await open(sources.map(codeCell), other);
          const { cells } = await trial.run(
            { kind: 'all' },
            { keepGoing: true, hold: false }
          );
          const notebook = await open(
            trial.list.filter((_, at) => cells[at].status === 'ok')
          );
          notebook.allowsErrors = true;
          await notebook.run({ kind: 'all' });
          for (const actions of rounds) {
            for (const action of actions) {
              const chosen = act(notebook.list, action);
              await (chosen && notebook.shiftEnter(chosen));
            }
            notebook.revision++;
            if ((await notebook.run({ kind: 'changed' })).status === 'passed') {
              const fresh = await open(notebook.list, other);
              fresh.allowsErrors = true;
              await fresh.run({ kind: 'all' });
              const names = await fresh.variables();
              expect(await notebook.results(names)).toEqual(
                await fresh.results(names)
              );
              passed++;
            }
          }
        }),
        { seed: SEED, numRuns: RUNS }
      );
      expect(passed).toBeGreaterThan(RUNS / 2);
    }
  );
});
