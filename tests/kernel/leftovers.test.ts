import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { codeCell } from '../analysis/sessions';
import { startServer } from '../support/server';
import { LiveNotebook } from './liveNotebook';

let server;
let kernel;
beforeAll(async () => {
  server = await startServer();
  kernel = await server.startKernel();
});
afterAll(() => server.stop());

async function ran(...sources: string[]) {
  const cells = sources.map(codeCell);
  const notebook = await LiveNotebook.open(kernel, server.root, cells);
  await notebook.run({ kind: 'all' }, { keepGoing: true });
  return notebook;
}

async function runChanged(notebook: LiveNotebook) {
  const { status, cells } = await notebook.run({ kind: 'changed' });
  return [status, cells.map(({ index }) => index + 1)];
}

describe('an edited setting', () => {
  const IMPORTS = `import logging, os, sys, warnings
import matplotlib as mpl, numpy as np, pandas as pd`;
  const rows = (n: number | string) =>
    `pd.set_option("display.max_rows", ${n})`;
  const afterEdit = async (before: string, after: string) => {
    const notebook = await ran(
      IMPORTS,
      before,
      'n = 1',
      'print(pd.Series([1]))'
    );
    notebook.edit(2, after);
    return runChanged(notebook);
  };

  test.for([
    [rows(5), 'pd.set_option("display.precision", 5)'],
    [`${rows(5)}\npd.set_option("display.width", 70)`, rows(5)],
    ['pd.options.display.max_rows = 5', 'pd.options.display.width = 70'],
    ['np.set_printoptions(precision=2)', 'np.set_printoptions(suppress=True)'],
    ['os.environ["A"] = "1"', 'os.environ["B"] = "1"'],
    ['%env A=1', '%env B=1'],
    ['mpl.rc("xtick", color="r")', 'mpl.rc("ytick", color="r")'],
    [
      'mpl.rcParams.update({"font.size": 9})',
      'mpl.rcParams.update({"figure.dpi": 9})'
    ],
    ['k = "A"\nos.environ[k] = "1"', 'k = "B"\nos.environ[k] = "1"'],
    [`if True: ${rows(5)}`, `if False: ${rows(5)}`],
    ['sys.path.append("a")', 'sys.path.append("b")'],
    ['os.environ.setdefault("C", "1")', 'os.environ.setdefault("C", "2")'],
    ['logging.basicConfig(level=40)', 'logging.basicConfig(level=50)'],
    [
      'warnings.simplefilter("ignore", FutureWarning)',
      'warnings.simplefilter("ignore", UserWarning)'
    ],
    ['os.chdir(".")', 'os.chdir(".")\nm = 1'],
    [`for _ in [1]: ${rows(5)}`, `for _ in []: ${rows(5)}`],
    [
      'logging.getLogger("a").setLevel(10)',
      'logging.getLogger("b").setLevel(10)'
    ],
    ['import zmq\nzmq.a = 1', 'import zmq\nzmq.b = 1'],
    ['import zmq\nzmq.set_a = id\nzmq.set_a(1)', 'import zmq\nzmq.set_a = id']
  ])(
    'does not pass while the old one stays: %j to %j',
    async ([before, after]) => {
      expect((await afterEdit(before, after))[0]).toBe('incomplete');
    }
  );

  test.for([
    [rows(5), rows(6)],
    [`k = 5\n${rows('k')}`, `k = 6\n${rows('k')}`],
    [rows(5), `${rows(5)}\npd.set_option("display.width", 70)`],
    ['pd.set_option("display.no_such", 5)', rows(5)],
    [
      `if "os" in sys.modules: ${rows(5)}`,
      `if "os" in sys.modules: ${rows(6)}`
    ],
    ['pd.options.display.max_rows = 5', 'pd.options.display.max_rows = 6'],
    ['np.set_printoptions(precision=2)', 'np.set_printoptions(precision=3)'],
    ['os.environ["A"] = "1"', 'os.environ["A"] = "2"'],
    ['%env A=1', '%env A=2'],
    ['import zmq\nzmq.a = 1', 'import zmq\nzmq.a = 2'],
    [
      'rc = {"font.size": 9}\nmpl.rcParams.update(rc)',
      'rc = {"font.size": 8}\nmpl.rcParams.update(rc)'
    ],
    ['warnings.simplefilter("ignore")', 'warnings.simplefilter("default")']
  ])('passes if the new one replaces it: %j to %j', async ([before, after]) => {
    const [status, cells] = await afterEdit(before, after);
    expect(status).toBe('passed');
    expect(cells.length).toBeLessThanOrEqual(3);
    expect(cells).not.toContain(1);
  });

  const HANDLER = 'log.addHandler(logging.NullHandler())';
  const LOGGER = 'log = logging.getLogger("a")';
  test.for([
    [`${LOGGER}\n${HANDLER}`, 'incomplete'],
    [`${LOGGER}\nif log.name: ${HANDLER}`, 'incomplete'],
    [`${LOGGER}\nif not log.handlers: ${HANDLER}`, 'passed'],
    [`${LOGGER}\nlog.handlers.clear()\n${HANDLER}`, 'passed'],
    [`${LOGGER}\nlog.handlers = []\n${HANDLER}`, 'passed'],
    [
      `${LOGGER}\nh = logging.NullHandler()\nh.setLevel(20)\nlog.setLevel(20)`,
      'passed'
    ],
    [`${LOGGER}\nlog.info("hidden")\nlog.setLevel(20)`, 'incomplete'],
    ['print(np.ones(1) / 3)\nnp.set_printoptions(precision=2)', 'incomplete'],
    ['s = str(np.ones(1) / 3)\nnp.set_printoptions(precision=2)', 'incomplete'],
    ['a = np.ones(1)\nnp.set_printoptions(precision=2)\nprint(a)', 'passed'],
    [`df = pd.DataFrame()\n${rows(5)}\nprint(df)`, 'passed'],
    [`print("start")\n${rows(5)}\nwarnings.simplefilter("default")`, 'passed'],
    ['old = os.environ.get("D")\nos.environ["D"] = "1"', 'incomplete'],
    ['os.environ["PATH"] += ":a"', 'incomplete'],
    ['here = os.getcwd()\nsys.path.append(here)', 'passed'],
    ['for _ in [1]: os.chdir(".")', 'incomplete']
  ])('that runs a second time: %j is %s', async ([source, status]) => {
    expect((await afterEdit(source, `${source}\nm = 1`))[0]).toBe(status);
  });

  test('lets one more import above it pass', async () => {
    const notebook = await ran(IMPORTS, 'warnings.simplefilter("default")');
    notebook.edit(1, `${IMPORTS}, json`);
    expect(await runChanged(notebook)).toEqual(['passed', [1]]);
  });

  test('does not pass when another cell switches its branch off', async () => {
    const notebook = await ran(IMPORTS, 'short = True', `if short: ${rows(5)}`);
    notebook.edit(3, `if short: ${rows(6)}`);
    expect(await runChanged(notebook)).toEqual(['passed', [3]]);
    notebook.edit(2, 'short = False');
    expect(await runChanged(notebook)).toEqual(['incomplete', [2, 3]]);
  });
});

describe('a loop that now runs zero times', () => {
  const LOOPS = ['for i in range(2): pass', 'xs = [7]', 'for i in xs: pass'];

  test('leaves no variable if it is the first to bind it', async () => {
    const notebook = await ran(...LOOPS.slice(1));
    notebook.edit(1, 'xs = []');
    expect(await runChanged(notebook)).toEqual(['passed', [1, 2]]);
    expect(await notebook.variables()).toEqual(['xs']);
  });

  test('gives no reader its old value', async () => {
    const notebook = await ran(...LOOPS, 'print(i)');
    notebook.edit(2, 'xs = []');
    expect((await runChanged(notebook))[0]).not.toBe('passed');
    expect(notebook.shown.get(notebook.list[3].key)).not.toBe('7\n');
  });

  test.for([
    ['nothing reads it', [...LOOPS], 'incomplete'],
    ['a cell below reads it', [...LOOPS, 'print(i)'], 'failed'],
    [
      'its own cell reads it',
      [...LOOPS.slice(0, 2), `${LOOPS[2]}\nprint(i)`],
      'failed'
    ]
  ] as const)(
    'gets the value of a loop above in a second run: %s',
    async ([, sources, status]) => {
      const notebook = await ran(...sources);
      notebook.edit(2, 'xs = []');
      expect((await runChanged(notebook))[0]).toBe(status);
      expect((await runChanged(notebook))[0]).toBe('passed');
      expect((await notebook.results(['i'])).variables).toEqual({ i: "'1'" });
      expect(await runChanged(notebook)).toEqual(['passed', []]);
    }
  );

  test('is not confused with one that deletes its variable', async () => {
    const notebook = await ran(...LOOPS.slice(0, 2), `${LOOPS[2]}\ndel i`);
    notebook.edit(2, 'xs = [8]');
    expect(await runChanged(notebook)).toEqual(['passed', [2, 3]]);
  });
});

describe('a branch or a loop that was run by hand', () => {
  /** Runs the notebook, edits one cell, and then runs these by Shift+Enter. */
  async function byHand(sources, number, source, numbers) {
    const notebook = await ran(...sources);
    notebook.edit(number, source);
    for (const each of numbers) {
      await notebook.shiftEnter(notebook.list[each - 1]);
    }
    return notebook;
  }

  test.for([
    ['if xs: x = 7'],
    ['for x in xs: pass'],
    ['for _ in xs: x = 7'],
    ['while xs:\n    x = 7\n    break'],
    ['for n in [1]:\n    if not xs: continue\n    x = 7'],
    ['for n in [1]:\n    for x in xs: pass'],
    ['try: x = xs[0]\nexcept IndexError: pass'],
    ['with contextlib.suppress(IndexError): x = xs[0]'],
    ['def f():\n    global x\n    if xs: x = 7\nf()']
  ])('gives no reader a value that it no longer sets: %j', async ([source]) => {
    const sources = ['import contextlib', 'xs = [7]', source, 'print(x)'];
    const notebook = await byHand(sources, 2, 'xs = []', [2, 3, 4]);
    expect(await notebook.stale()).toEqual([
      '4 upstream: x may have an old value, since cell 3 may not have set it'
    ]);
    expect(await runChanged(notebook)).toEqual(['failed', [3, 4]]);
    expect(notebook.shown.get(notebook.list[3].key)).toBe('NameError');
  });

  test.for([['if xs: x = 7'], ['for x in xs: pass']])(
    'does not read such a value itself: %j',
    async ([source]) => {
      const sources = ['xs = [7]', `${source}\nprint(x)`];
      const notebook = await byHand(sources, 1, 'xs = []', [1, 2]);
      expect(await runChanged(notebook)).toEqual(['failed', [2]]);
    }
  );

  test('does not count on from its own last run', async () => {
    const source = 'try: n += 1\nexcept NameError: n = 0';
    const notebook = await byHand([source], 1, source, [1]);
    expect(await runChanged(notebook)).toEqual(['incomplete', [1]]);
  });

  test('does not find what its own last run left', async () => {
    const source = 'try: print(n)\nexcept NameError: n = 0';
    const notebook = await byHand([source], 1, source, [1]);
    expect(await runChanged(notebook)).toEqual(['passed', [1]]);
    expect(notebook.shown.get(notebook.list[0].key)).toBe('');
    expect(await runChanged(notebook)).toEqual(['passed', []]);
  });

  test('leaves a variable as the loop above does, though nothing reads it', async () => {
    const sources = [
      'for i in range(2): pass',
      'xs = [7]',
      'for i in xs: pass'
    ];
    const notebook = await byHand(sources, 2, 'xs = []', [2, 3]);
    expect(await runChanged(notebook)).toEqual(['incomplete', [3]]);
    expect(await runChanged(notebook)).toEqual(['passed', [1, 3]]);
    expect((await notebook.results(['i'])).variables).toEqual({ i: "'1'" });
  });

  test.for([
    ['for i in range(n): print(i)', 'for i in range(n): print(-i)'],
    ['for i in range(n): print(i)', 'for i in range(n): print(i)'],
    ['k = 1\nfor i in range(n): y = k', 'k = 2\nfor i in range(n): y = k'],
    ['for k in range(n): i = 5', 'for k in range(n + 1): i = 5'],
    [
      'try: i = n\nexcept Exception: i = 0',
      'try: i = n\nexcept OSError: i = 0'
    ],
    ['with open("f", "w"): i = 5', 'with open("f", "w") as f: i = 5']
  ])(
    'is up to date if it set the same value again: %j to %j',
    async ([before, after]) => {
      const sources = ['n = 3', 'for i in range(9): pass', before, 'print(i)'];
      const notebook = await byHand(sources, 3, after, [3, 4]);
      expect(await notebook.stale()).toEqual([]);
      expect(await runChanged(notebook)).toEqual(['passed', []]);
    }
  );
});
