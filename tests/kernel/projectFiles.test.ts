// A notebook's modules and data files, on a kernel that a person also uses by hand.
import fc from 'fast-check';
import * as fs from 'node:fs';
import * as path from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { act, codeCell } from '../analysis/sessions';
import { startServer } from '../support/server';
import { LiveNotebook } from './liveNotebook';
import {
  filesOf,
  FIRST_CELL,
  type Parts,
  projectSessions
} from './projectSessions';

const SEED = Number(process.env.NBWARDEN_SEED ?? 1);
const RUNS = Number(process.env.NBWARDEN_RUNS ?? 8);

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

const write = (name: string, text: string | Buffer) =>
  fs.writeFileSync(path.join(server.root, name), text);
const numbers = report => report.cells.map(({ index }) => index + 1);

async function byHand(sources: string[], on = kernel) {
  const notebook = await LiveNotebook.open(
    on,
    server.root,
    sources.map(codeCell)
  );
  for (const cell of notebook.list) {
    await notebook.shiftEnter(cell);
  }
  return notebook;
}

test('Shift+Enter is watched, keeps the old module, and an undone edit leaves no mark', async () => {
  write('one.py', 'def f():\n    return 1\n');
  write('one.txt', 'a');
  const notebook = await byHand([
    'import one',
    'print(one.f())',
    "name = 'one'\nprint(open(f'{name}.txt').read())"
  ]);
  write('one.py', 'def f():\n    return 2\n');
  write('one.txt', 'b');
  expect(await notebook.stale()).toEqual([
    '2 file: f changed in one.py',
    '3 file: one.txt has changed'
  ]);
  await notebook.shiftEnter(notebook.list[1]);
  expect(notebook.shown.get(notebook.list[1].key)).toBe('1\n');
  expect(await notebook.stale()).toHaveLength(2);
  write('one.py', 'def f():\n    return 1\n');
  write('one.txt', 'a');
  expect(await notebook.stale()).toEqual([]);
});

test('a large file goes by its contents too', async () => {
  const bytes = Buffer.alloc(20 << 20, 1);
  write('large.bin', bytes);
  const notebook = await byHand([
    "n = open('large.bin', 'rb').read()[-1]",
    // The first comparison needs the hash of what was read.
    "import threading\nfor t in threading.enumerate():\n    if t.name == 'nbwarden-digests': t.join()"
  ]);
  write('large.bin', bytes);
  expect(await notebook.stale()).toEqual([]);
  write('large.bin', bytes.fill(2, bytes.length - 1));
  expect(await notebook.stale()).toEqual(['1 file: large.bin has changed']);
});

test('watching a database leaves its locks in place', async () => {
  const notebook = await byHand([
    "import sqlite3\ncon = sqlite3.connect('locked.db', isolation_level=None)\n_ = con.execute('create table t(a)')",
    "con = sqlite3.connect('locked.db', isolation_level=None)\n_ = con.execute('begin exclusive')"
  ]);
  await notebook.stale();
  const second = await byHand(
    [
      "import sqlite3\nsqlite3.connect('locked.db', timeout=0).execute('select * from t')"
    ],
    other
  );
  expect([...second.shown.values()]).toEqual(['OperationalError']);
});

test('a wrapped reader can be pickled, and its warning names the cell', async () => {
  write('dates.csv', 'a\n1\n');
  const notebook = await byHand([
    'import os, pickle, polars, warnings',
    'for f in os.path.getsize, polars.read_csv:\n    print(pickle.loads(pickle.dumps(f)) is f)',
    "import pyarrow.feather\nclass Old:\n    def __fspath__(self):\n        warnings.warn('old', stacklevel=3)\n        return 'dates.csv'\nwith warnings.catch_warnings(record=True) as seen:\n    warnings.simplefilter('always')\n    pyarrow.input_stream(Old()).close()\nprint(seen[-1].lineno, 'nbwarden_' in seen[-1].filename)"
  ]);
  expect([...notebook.shown.values()].slice(1)).toEqual([
    'True\nTrue\n',
    '8 False\n'
  ]);
});

test("a wrapped reader's error has no frame of ours", async () => {
  const notebook = await byHand([
    'import polars, traceback',
    "try:\n    polars.read_csv('none.csv')\nexcept OSError:\n    print('nbwarden_' in traceback.format_exc())"
  ]);
  expect(notebook.shown.get(notebook.list[1].key)).toBe('False\n');
});

test('a run that may not remake an old object, or cannot undo an import, does not pass', async () => {
  const own = await server.startKernel();
  write('two.py', "import os\nos.environ['TWO'] = '1'\nN = int('1')");
  const notebook = await byHand(['import two', 'print(two.N)'], own);
  write('two.py', "import os\nos.environ['TWO'] = '1'\nN = int('2')");
  const alone = await notebook.run({
    kind: 'cell',
    cell: '@2',
    withNeeded: false
  });
  expect([alone.status, numbers(alone)]).toEqual(['incomplete', [2]]);
  const part = await notebook.run({ kind: 'cell', cell: '@2' });
  expect([part.status, numbers(part)]).toEqual(['passed', [1, 2]]);
  expect(notebook.shown.get(notebook.list[1].key)).toBe('2\n');
  write('two.py', "N = int('2')");
  const whole = await notebook.run({ kind: 'all' });
  expect(whole.status).toBe('incomplete');
  expect(whole.message).toMatch(/two\.py .* Restart the kernel/);
  await own.shutdown();
});

test.for([
  ['an identity', 'a = []', 'b = a', 'print(a is b)'],
  ['a class', 'class K: pass', 'k = K()', 'print(isinstance(k, K))']
])('%s holds across a cell that ran again', async ([, ...sources]) => {
  const notebook = await byHand(sources);
  await notebook.shiftEnter(notebook.list[0]);
  notebook.edit(3, `${sources[2]} `.replace('print(', 'print(1, '));
  expect((await notebook.run({ kind: 'changed' })).status).toBe('passed');
  expect(notebook.shown.get(notebook.list[2].key)).toBe('1 True\n');
});

test.for([
  [
    'that a library makes',
    "import numpy as np, operator\noperator.methodcaller('set_' + 'printoptions', precision=2)(np)"
  ],
  ['that adds to itself', "import os\nos.environ['PATH'] += ':x'"]
])('a setting %s keeps a rerun from passing', async ([, setter]) => {
  const own = await server.startKernel();
  const shows = "print(np.array([1 / 3]), os.environ['PATH'])";
  const isAbove = setter.includes('operator');
  const notebook = await byHand(
    [
      'import numpy as np, os',
      ...(isAbove ? [shows, setter] : [setter, shows])
    ],
    own
  );
  notebook.edit(2, `${notebook.list[1].source}\nn = 1`);
  const report = await notebook.run({ kind: 'changed' });
  expect(report.message).toMatch(/Restart the kernel/);
  await own.shutdown();
});

test.for([
  'def click(_):\n    clicks.append(1)\nbutton.on_click(click)',
  'button.on_click(lambda _: clicks.append(1))'
])("what a widget's callback changes is put right: %s", async wiring => {
  const comms = new Map();
  kernel.registerCommTarget('jupyter.widget', comm =>
    comms.set(comm.commId, comm)
  );
  const notebook = await byHand([
    'import ipywidgets\nbutton = ipywidgets.Button()\nprint(button.model_id)',
    'clicks = []',
    wiring,
    'print(clicks)'
  ]);
  const comm = comms.get(notebook.shown.get(notebook.list[0].key)!.trim());
  await comm.send({ method: 'custom', content: { event: 'click' } }).done;
  await notebook.shiftEnter(notebook.list[3]);
  expect(notebook.shown.get(notebook.list[3].key)).toBe('[1]\n');
  expect(await notebook.stale()).toEqual([
    '4 upstream: clicks changed in cell 3'
  ]);
});

test('a cell that ran twice is told so', async () => {
  const notebook = await byHand(['xs = []', 'xs.append(1)']);
  await notebook.shiftEnter(notebook.list[1]);
  expect(await notebook.stale()).toEqual([
    '2 upstream: has run more than once, and changes xs each time'
  ]);
});

test(
  'after random edits of cells, modules and files, outputs and variables are those of a full run',
  { timeout: 0 },
  async () => {
    const count = { sessions: 0, rounds: 0, compared: 0, ran: 0, cells: 0 };
    await fc.assert(
      fc.asyncProperty(projectSessions, async session => {
        const id = ++count.sessions;
        const named = (text: string) =>
          text.replace(/MOD|BASE|DATA/g, name => `${name.toLowerCase()}${id}`);
        const parts: Parts = { ...session.parts };
        const save = () =>
          Object.entries(filesOf(parts)).forEach(([name, text]) =>
            write(named(name), named(text))
          );
        save();
        const notebook = await byHand(
          [FIRST_CELL, ...session.sources].map(named)
        );
        for (const actions of session.rounds) {
          for (const action of actions) {
            if (action.kind === 'file') {
              const part =
                Object.keys(parts)[action.at % Object.keys(parts).length];
              parts[part] = action.parts[part];
              save();
            } else {
              const chosen = act(notebook.list, {
                ...action,
                source: named(action.source)
              });
              await (chosen && notebook.shiftEnter(chosen));
            }
          }
          notebook.revision++;
          const report = await notebook.run({ kind: 'changed' });
          count.rounds++;
          if (report.status !== 'passed') {
            return;
          }
          const fresh = await LiveNotebook.open(
            other,
            server.root,
            notebook.list
          );
          await fresh.forgetModules(named('MOD'), named('BASE'));
          await fresh.run({ kind: 'all' });
          const names = await fresh.variables();
          const story = [
            ...Object.values(filesOf(parts)),
            ...notebook.list.map(({ source }, at) => `${at + 1}: ${source}`),
            `ran ${numbers(report)}`
          ].join('\n');
          expect(await notebook.results(names), story).toEqual(
            await fresh.results(names)
          );
          expect(await notebook.stale(), story).toEqual([]);
          count.compared++;
          count.ran += report.cells.length;
          count.cells += notebook.list.length;
        }
      }),
      { seed: SEED, numRuns: RUNS, endOnFailure: true }
    );
    expect(count.compared / count.rounds).toBeGreaterThan(0.8);
    expect(count.ran / count.cells).toBeLessThan(0.8);
  }
);
