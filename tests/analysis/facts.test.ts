import { describe, expect, test } from 'vitest';
import { analyzer, cellsOf } from './analyzer';

const factsOf = (...sources: string[]) => analyzer.facts(cellsOf(sources));
const unused = (...sources: string[]) =>
  factsOf(...sources).unused.map(({ name }) => name);

test('a finding says where it starts, the way it takes and where it ends', () => {
  const facts = factsOf(
    'import os\n\ndef inner():\n    os.remove("a")',
    '# A comment\ndef outer():\n    inner()',
    'x = 1\nouter()'
  );
  const finding = {
    effect: 'delete',
    target: 'a',
    pattern: 'a',
    enforceable: true,
    callee: 'os.remove',
    origin: { cellKey: '1', line: 4 },
    shell: false
  };
  expect(facts.cell('3').findings).toEqual([
    {
      ...finding,
      line: 2,
      reason: 'outer->inner->call:os.remove',
      through: ['outer', 'inner']
    }
  ]);
  expect(facts.cell('3').reaches).toEqual(['inner', 'outer']);
  expect(facts.functions.get('outer')).toMatchObject({
    kind: 'function',
    place: { cellKey: '2', line: 2 },
    source: 'def outer():\n    inner()',
    findings: [
      {
        ...finding,
        line: 3,
        reason: 'inner->call:os.remove',
        through: ['inner']
      }
    ]
  });
});

test('one entry covers every definition of a name, and a class its methods', () => {
  const { functions } = factsOf(
    'def f(): open("a", "w")',
    'if x:\n    def f(): pass',
    'class A:\n    def save(self): open("b", "w")\n    class B: pass'
  );
  expect([...functions.keys()]).toEqual(['f', 'A']);
  expect(functions.get('f')).toMatchObject({
    place: { cellKey: '2' },
    findings: [{ target: 'a' }]
  });
  expect(functions.get('A')).toMatchObject({
    kind: 'class',
    findings: [{ target: 'b' }]
  });
});

test('a cell that is not code, or not there, has no facts', () => {
  const [cell] = cellsOf(['!ls']);
  const facts = analyzer.facts([{ ...cell, type: 'markdown' }]);
  const empty = {
    findings: [],
    hasMagics: false,
    reaches: [],
    onlyFunctions: null,
    onlyFrees: false
  };
  expect([facts.cell('1'), facts.cell('2')]).toEqual([empty, empty]);
});

test('names that JavaScript objects have are ordinary names', async () => {
  const sources = [
    'def __proto__(): open("a", "w")\nconstructor = __proto__',
    'constructor(); x.toString()\n%valueOf'
  ];
  expect(factsOf(...sources).cell('2').findings).toMatchObject([
    { through: ['__proto__'] }
  ]);
  const graph = await analyzer.graph(cellsOf(sources));
  expect(graph.dependencies('2')).toMatchObject([
    { key: '1', name: 'constructor' }
  ]);
});

test.for([
  ['%matplotlib inline', true],
  ['%%time\n1', true],
  ['cd data', true],
  ['get_ipython().run_line_magic("cd", "a")', true],
  ['%time 1\n(', true],
  ['x = 7 % 2  # %time', false],
  ['"""\n%time\n"""', false]
] as const)('%j has magics: %s', ([source, expected]) => {
  expect(factsOf(source).cell('1').hasMagics).toBe(expected);
});

test.for([
  ['def h(): pass\nf(1, k=g(x))', ['f', 'g', 'h']],
  ['y = f()', ['f']],
  ['f(print(1))', null],
  ['f(lambda: 1)', null],
  ['f().method()', null],
  ['f()\nx = 1', null],
  ['x.y = f()', null],
  ['rebound()', null],
  ['%time f()', null],
  ['f(', null]
] as const)('%j only defines or calls %j', ([source, expected]) => {
  const facts = factsOf(
    'def f(): pass\ndef g(): pass\ndef rebound(): pass\nrebound = print',
    source
  );
  expect(facts.cell('2').onlyFunctions).toEqual(expected);
});

describe('a hash', () => {
  const base = [
    'def a(): b()',
    'def b(): a() or c()',
    'def c():\n    !ls',
    'def d(): pass'
  ];
  const hashes = (sources: string[]) =>
    [...factsOf(...sources).functions.values()].map(({ hash }) => hash);
  const changedBy = (index: number, source: string) =>
    hashes(base.with(index, source)).map(
      (hash, at) => hash !== hashes(base)[at]
    );

  test('covers what a function reaches, and nothing else', () => {
    expect(changedBy(2, 'def c():\n    !rm a')).toEqual([
      true,
      true,
      true,
      false
    ]);
    expect(changedBy(0, 'def a(): b(1)')).toEqual([true, true, false, false]);
  });

  test('ignores line ends and the rest of the cell', () => {
    expect(changedBy(2, 'x = 1\r\ndef c():\r\n    !ls\r\ny = 2')).toEqual([
      false,
      false,
      false,
      false
    ]);
  });
});

describe('an unused function', () => {
  test('is one that nothing else names', () => {
    expect(
      unused(
        'def a(): a()\ndef b(): pass\nclass C: pass',
        '"""Not a."""\nb()  # a'
      )
    ).toEqual(['a']);
  });

  test.for([
    '@register\ndef f(): pass',
    'def f(): pass\nsorted(xs, key=f)',
    '#| export\ndef f(): pass',
    'def f(): pass\n%timeit f()',
    'def f(): pass\ntimeit("f()")',
    'def f(): pass\nglobals()[name]()',
    'def f(): pass\n%run -i other.py'
  ])('is not in %j', source => {
    expect(unused(source)).toEqual([]);
  });

  test('is not reported beside a cell that cannot be read', () => {
    expect(unused('def f(): pass', 'f(')).toEqual([]);
  });
});
