import { expect, test, vi } from 'vitest';
import { Sources } from '../../src/analysis/syntax/sources';
import { LONGEST_CELL } from '../../src/analysis/syntax/reader';
import { analyzer, cellsOf, needs } from './analyzer';

const times = (count: number, make: (index: number) => string) =>
  Array.from({ length: count }, (_, index) => make(index));

test.for([
  ['deep brackets', `x = ${'['.repeat(20_000)}${']'.repeat(20_000)}`],
  ['a long sum', `x = ${'1 + '.repeat(20_000)}1`],
  ['a long chain of calls', `x = y${'.f()'.repeat(20_000)}`],
  ['brackets that never close', 'f(['.repeat(20_000)],
  ['magics within magics', `${'%time '.repeat(20_000)}x`],
  ['a huge cell', `x = [${'1, '.repeat(LONGEST_CELL)}]`]
])('with %s, analysis cannot know', async ([, source]) => {
  const cells = cellsOf(['a = 1', source, 'print(1)']);
  expect(analyzer.facts(cells).cell('2').findings).toEqual([]);
  expect(needs(await analyzer.graph(cells), '3')).toEqual(['1', '2']);
});

test('a shell escape is found in a cell that is too long to parse', () => {
  const cells = cellsOf([
    `!rm a\nx = [${'1, '.repeat(LONGEST_CELL)}]`,
    `%%writefile a\n${'text '.repeat(LONGEST_CELL)}`
  ]);
  const facts = analyzer.facts(cells);
  expect(facts.cell('1').findings).toMatchObject([{ shell: true, line: 1 }]);
  expect(facts.cell('2').findings).toMatchObject([{ target: 'a' }]);
});

test('findings stay few however they fan out, and keep each kind of effect', () => {
  const layers = times(
    1500,
    n => `def f${n + 2}():\n    open("${n}", "w"); f${n + 1}(); f${n}()`
  );
  const facts = analyzer.facts(
    cellsOf([
      'import os\ndef f0(): pass\ndef f1(): os.system("a")',
      ...layers,
      'f1501()'
    ])
  );
  const { findings, reaches } = facts.cell('1502');
  expect(findings.length).toBeLessThan(50);
  expect(new Set(findings.map(({ effect }) => effect))).toEqual(
    new Set(['write', 'process'])
  );
  expect(reaches).toHaveLength(1502);
  expect(facts.functions.get('f1501')!.hash).toMatch(/^[\da-f]{64}$/);
});

test('a long chain of aliases does not overflow the stack', () => {
  const cells = cellsOf([
    times(5000, n => `x${n + 1} = x${n}`).join('\n'),
    'x5000(); open(x5000, "w")'
  ]);
  expect(analyzer.facts(cells).cell('2').findings).toMatchObject([
    { effect: 'write', target: null }
  ]);
});

test.for<[string, string, (n: number) => string]>([
  ['appends', 'x = []', n => `x.append({"a": [${n}]})`],
  ['nesting', 'x = []', () => 'x = [x]'],
  [
    'rebindings that may fail',
    'import pandas as pd; x = pd.DataFrame()',
    n => `x = x.assign(a=${n})`
  ],
  ['files', 'x = "a"', n => `open("out/${n}", "w"); open(x * 2)`],
  ['calls', 'def f0(): pass', n => `def f${n + 1}(): f${n}()\nx = f${n + 1}()`]
])('edges grow linearly with %s, and none is lost', async ([, first, make]) => {
  const cells = cellsOf([first, ...times(600, make), 'print(x); open(x * 2)']);
  const graph = await analyzer.graph(cells);
  const edges = cells.reduce(
    (sum, { key }) => sum + graph.dependencies(key).length,
    0
  );
  expect(edges).toBeLessThan(cells.length * 25);
  expect(needs(graph, '602')).toHaveLength(601);
});

test('a large graph lets other tasks run, without timers', async () => {
  let now = 0;
  const clock = vi.spyOn(performance, 'now').mockImplementation(() => now++);
  const timers = vi.spyOn(globalThis, 'setTimeout');
  let ran = false;
  setImmediate(() => (ran = true));
  await analyzer.graph(cellsOf(times(200, n => `x = ${n}`)));
  const timed = timers.mock.calls.length;
  [clock, timers].forEach(spy => spy.mockRestore());
  expect({ ran, timed }).toEqual({ ran: true, timed: 0 });
});

test('the cache keeps the notebook in hand whole, and only so much of others', () => {
  const read = vi.fn(() => ({
    program: { body: [], hasMagics: false, escapes: [] },
    automagic: null
  }));
  const sources = new Sources(read, 1000);
  const visit = (name: string) => {
    const cells = cellsOf(times(50, n => name + n));
    read.mockClear();
    sources.retain(cells);
    cells.forEach(({ source }) => sources.get(source));
    return read.mock.calls.length;
  };
  expect([visit('a'), visit('a'), visit('b'), visit('b')]).toEqual([
    50, 0, 50, 0
  ]);
  expect(visit('a')).toBeGreaterThan(40);
});

test('targets stay few however their choices and calls multiply', () => {
  const facts = analyzer.facts(
    cellsOf([
      `p = 'out/'\n${times(40, n => `p += 'a${n}' if c else 'b'`).join('\n')}\nopen(p, 'w')`,
      'def f0(p): open(p, "w")',
      ...times(40, n => `def f${n + 1}(p): f${n}(p + "a"); f${n}(p + "b")`),
      'f40("out/")',
      'def g0(): return "out/a"',
      ...times(40, n => `def g${n + 1}(): return g${n}() + g${n}()`),
      'open(g40(), "w")'
    ])
  );
  for (const key of ['1', '43', '85']) {
    const { findings } = facts.cell(key);
    expect(findings.length).toBeLessThan(50);
    // What is not listed one by one is still covered.
    expect(findings.some(({ target }) => target === null)).toBe(true);
  }
});
