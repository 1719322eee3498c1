import fc from 'fast-check';
import { expect, test } from 'vitest';
import { createAnalyzer } from '../../src/analysis';
import { analyzer, cellsOf, fixtures, needs, wasm } from './analyzer';
import { notebooks } from './notebooks';

async function dependenciesOfLast(...sources: string[]) {
  const graph = await analyzer.graph(cellsOf(sources));
  return graph.dependencies(String(sources.length));
}

test('a dependency is named by the variable or state that the dependant reads', async () => {
  expect(
    await dependenciesOfLast('a = []; b = a', 'b.append(1)', 'print(a)')
  ).toMatchObject([
    { key: '1', name: 'a' },
    { key: '2', name: 'a' }
  ]);
  expect(
    await dependenciesOfLast('open("a.csv", "w")', 'open("a.csv")')
  ).toMatchObject([{ name: 'the file a.csv' }]);
  expect(await dependenciesOfLast('exec(code)', 'print(1)')).toMatchObject([
    { key: '1', name: null }
  ]);
});

test.for([
  ['shutil.copy("a.csv", "b.csv")', 'os.remove("a.csv")'],
  ['text = open("in/a.csv").read()', 'shutil.rmtree("in")'],
  ['df = pd.read_csv("a.csv")', 'Path("a.csv").write_text("")'],
  ['df = pd.read_csv(input())', 'os.remove("a.csv")'],
  ['df = pd.read_csv("a.csv")', '!rm a.csv']
])('%s comes before %s, which does not need it', async ([reader, writer]) => {
  const imports = 'import os, shutil, pandas as pd; from pathlib import Path';
  expect(await dependenciesOfLast(imports, reader, writer)).toContainEqual(
    expect.objectContaining({ key: '2', orderOnly: true })
  );
});

test('a delete does not wait for a cell that reads another file', async () => {
  expect(
    await dependenciesOfLast('import os', 'open("a.csv")', 'os.remove("b.csv")')
  ).toMatchObject([{ key: '1' }]);
});

test('the overwriters of a cell bind or change what it binds or changes', async () => {
  const graph = await analyzer.graph(
    cellsOf([
      'rate = 1',
      'model = []',
      'import numpy; total = numpy.ones(rate); model.append(1)',
      'print(total, model); import numpy',
      'alias = total',
      'alias[0] = 2',
      'model = None',
      'del total'
    ])
  );
  expect(graph.overwriters('3')).toEqual(['2', '6', '7', '8']);
  expect(graph.overwriters('1')).toEqual([]);
});

test('only code cells take part', async () => {
  const [first, text, last] = cellsOf(['x = 1', 'x = 2', 'x']);
  const graph = await analyzer.graph([
    first,
    { ...text, type: 'markdown' },
    last
  ]);
  expect(graph.dependencies('3')).toMatchObject([{ key: '1' }]);
  expect(graph.dependencies('2')).toEqual([]);
});

test('what only a failed rebinding would leave says which cell must finish to void it', async () => {
  const start = ['xs = [1]', 'xs.append(2)', 'ys = xs', 'xs = list("ab")'];
  expect(await dependenciesOfLast(...start, 'print(xs)')).toMatchObject([
    { key: '1', unless: ['4'] },
    { key: '4', unless: [] },
    { key: '2', unless: ['4'] }
  ]);
  expect(await dependenciesOfLast(...start, 'print(xs, ys)')).toContainEqual({
    key: '2',
    name: 'xs',
    unless: []
  });
  expect(await dependenciesOfLast('x = 1', 'if c: x = 2', 'x')).toMatchObject([
    { unless: [] },
    { unless: [] }
  ]);
});

test('a cell and an edited copy of it make different objects', async () => {
  await dependenciesOfLast('a = [1]', 'b = a');
  await dependenciesOfLast('a = [2]', 'b = a');
  expect(
    await dependenciesOfLast('a = [2]', 'b = a', 'a = [1]', 'a.append(3)', 'b')
  ).toMatchObject([{ key: '2' }]);
});

test('a function keeps its link to an object that an edit left as it was', async () => {
  const start = (first: string) =>
    `xs = [${first}]\ndef add(to=xs): to.append(0)`;
  await dependenciesOfLast(start('1'), 'add()', 'print(xs)');
  expect(
    await dependenciesOfLast(start('1 '), 'add()', 'print(xs)')
  ).toMatchObject([{ key: '1' }, { key: '2' }]);
});

test('a cell that loads a pickle sees a class that is added above it', async () => {
  const withAbove = (source: string) =>
    analyzer.graph(cellsOf(['import pickle', source, 'pickle.loads(data)']));
  expect(needs(await withAbove('pass'), '3')).toEqual(['1']);
  expect(needs(await withAbove('class A: pass'), '3')).toEqual(['1', '2']);
});

test(
  'after any edit, the graph is that of an analyzer with no history',
  { timeout: 0 },
  async () => {
    for (const { sources } of fixtures('dataflow').filter(
      (_, index) => index % 2 === 0
    )) {
      const fresh = await createAnalyzer(wasm);
      const cells = cellsOf(sources);
      await analyzer.graph(cells);
      const edited = cells
        .map((cell, index) =>
          index % 3 ? cell : { ...cell, source: `${cell.source}\n` }
        )
        .toSpliced(sources.length >> 1, 1)
        .toSpliced(1, 0, { ...cells[0], key: 'copy' });
      const [reused, anew] = await Promise.all([
        analyzer.graph(edited),
        fresh.graph(edited)
      ]);
      for (const { key } of edited) {
        expect(reused.dependencies(key)).toEqual(anew.dependencies(key));
      }
    }
  }
);

test(
  'after a cell grows or is replaced, each cell needs what it would with no history',
  { timeout: 0 },
  async () => {
    let readings = 0;
    await fc.assert(
      fc.asyncProperty(
        notebooks,
        fc.nat(),
        fc.nat(),
        fc.boolean(),
        async (sources, at, from, grows) => {
          await analyzer.graph(cellsOf(sources));
          const index = at % sources.length;
          const other = sources[from % sources.length];
          const cells = cellsOf(
            sources.with(
              index,
              grows ? `${sources[index]}\n${other}` : `${other}\n`
            )
          );
          const reused = await analyzer.graph(cells);
          // A source that it has not seen has no earlier reading, nor has a new key.
          const unseen = cells.map(cell => ({
            ...cell,
            key: `0${cell.key}`,
            source: `${cell.source}\n# ${++readings}`
          }));
          const anew = await analyzer.graph(unseen);
          expect(
            cells.map(({ key }) => needs(reused, key).map(Number))
          ).toEqual(unseen.map(({ key }) => needs(anew, key).map(Number)));
        }
      ),
      { endOnFailure: true, seed: 1, numRuns: 15 }
    );
  },
  60_000
);
