import { expect, test } from 'vitest';
import { analyzer, cellsOf } from './analyzer';

function inputsOf(sources: readonly string[], everyName = false): string {
  return analyzer
    .facts(cellsOf(sources))
    .targetInputs(String(sources.length), everyName);
}

/** The cells, counted from 1, whose edit changes the hash of the last. An edit turns `A` into `B`. */
function feeders(sources: string[], everyName = false): number[] {
  return sources.slice(0, -1).flatMap((source, at) => {
    const edited = sources.with(at, source.replace('A', 'B'));
    expect(edited[at]).not.toBe(source);
    return inputsOf(edited, everyName) === inputsOf(sources, everyName)
      ? []
      : at + 1;
  });
}

test.for<[string, string[], number[]]>([
  [
    'at any distance',
    ['key = "A"', 'df = load("A")', 'work = pick(key, "A")', 'df.to_csv(work)'],
    [1, 3]
  ],
  [
    'through its own variables',
    ['x = pick("A")', 'y = x + "/a"\nopen(y, "w")'],
    [1]
  ],
  [
    'not past a rebinding',
    ['x = pick("A")', 'x = ask("A")', 'open(x, "w")'],
    [2]
  ],
  [
    'past one that may not run',
    ['x = pick("A")', 'if c: x = "A"', 'open(x, "w")'],
    [1, 2]
  ],
  [
    'by changing a list',
    [
      'xs = ["A"]',
      'xs.append("A")',
      'print(xs, "A")',
      'for x in xs: open(x, "w")'
    ],
    [1, 2]
  ],
  [
    'through an argument',
    [
      'def save(df, to): df.to_csv(to) # A',
      'df = load("A")',
      'x = pick("A")',
      'save(df, x)'
    ],
    [3]
  ],
  [
    'through a function and its globals',
    ['def where(): return pick(key, "A")', 'key = "A"', 'open(where(), "w")'],
    [1, 2]
  ],
  [
    'by an import, but not its neighbours',
    ['from A import OUT', 'import os, A', 'open(os.path.join(OUT, "a"), "w")'],
    [1]
  ],
  ['by code that we cannot see', ['%run A.py', 'open(OUT, "w")'], [1]],
  [
    'by the working directory',
    ['import os; os.chdir(pick("A"))', 'open("a", "w")'],
    [1]
  ],
  [
    'through a field',
    [
      'class S:\n    def wipe(self): open(self.to, "w") # A\ns = S()',
      's.to = pick("A")',
      's.wipe()'
    ],
    [1, 2]
  ]
])('cells feed an unknown target %s', ([, sources, expected]) => {
  expect(feeders(sources)).toEqual(expected);
});

test('an exact target has no inputs, unless every name is asked for', () => {
  const sources = [
    'work = "A"',
    'other = "A"',
    'open(work, "w"); helper(work)'
  ];
  expect(inputsOf(sources)).toBe('');
  expect(feeders(sources, true)).toEqual([1]);
});

test('line ends and unrelated cells change no hash', () => {
  const hash = inputsOf(['key = 1\nx = pick(key)', 'open(x, "w")']);
  expect(inputsOf(['y = 2', 'key = 1\r\nx = pick(key)', 'open(x, "w")'])).toBe(
    hash
  );
});

test('a long chain of cells does not overflow the stack', () => {
  const chain = Array.from(
    { length: 1000 },
    (_, n) => `x${n + 1} = step(x${n})`
  );
  const hashOf = (first: string) =>
    inputsOf([first, ...chain, 'open(x1000, "w")']);
  expect(hashOf('x0 = 1')).not.toBe(hashOf('x0 = 2'));
});
