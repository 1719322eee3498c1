import { execFileSync } from 'node:child_process';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { RawJson } from '../../src/cli/notebook/jsonBytes';
import { Secrets } from '../../src/cli/notebook/secrets';
import { destFor } from '../../src/cli/parameters/destName';
import { readR } from '../../src/cli/parameters/r';
import { UNKNOWN } from '../../src/cli/parameters/shape';
import { injectedSource } from '../../src/cli/parameters/source';
import { valueFor } from '../../src/cli/parameters/typedValue';
import { typed, type Values } from '../../src/cli/parameters/values';
import { parseYaml } from '../../src/cli/parameters/yaml';
import { PYTHON } from './sandbox';

const sample = <T>(values: fc.Arbitrary<T>) =>
  fc.sample(values, { seed: 14, numRuns: 200 });

const FLAG_TEXTS = [
  ...`True False None true none 1 -1 +1 007 1_000 1__0 _1 1. .5 . 1e3 1E-7 1e16 1e
    0.0001 0.00001 -0.0 inf -Infinity nan NaN 0x10 1,5 12345678901234567890123 a=b
    2026-01-31 [1] é 😀 C:\\new a"b a'b`.split(/\s+/),
  ...['', ' 1 ', 'two\nlines\t\r', '");import os#', '\u2028\x7f\x01'],
  ...sample(fc.double().map(String)),
  ...sample(fc.string({ unit: fc.constantFrom(...'019_.e+- ') })),
  ...sample(fc.string({ unit: 'binary' }))
];

const YAML_TEXTS = [
  ...`~ null Null yes No ON off y n True 010 08 0x1F 0b11 0o7 1_000 1:30 1:30.5 -1:30
    1e3 1.0e+3 1.0e3 1. .5 -.5 .inf -.INF .nan 2026-01-31 "1" 'yes' [] {} [1,[2.0,a]]`
    .split(/\s+/)
    .map(text => `x: ${text}`),
  'x:',
  'x: !!str 1',
  'x: 2026-01-31 10:00:00',
  'x: {2026: a, 2025: b, true: c, null: d, 1.5: e}',
  'x: |\n  two\n  lines\ny: >-\n  one\n  line\n',
  'x: &base {a: 1, b: 2}\nz:\n  <<: *base\n  b: 3\n',
  '---\n# comment\nx:\n  - a: 1\n  - b\n...\n'
];

const PAPERMILL = `import json, sys, yaml
from papermill.cli import _resolve_type
from papermill.iorw import NoDatesSafeLoader
from papermill.translators import PythonTranslator, RTranslator, Translator
flags, documents = json.load(sys.stdin.buffer)
values = [{'x': _resolve_type(text)} for text in flags]
values += [yaml.load(text, Loader=NoDatesSafeLoader) for text in documents]
# The base class leaves out Black, which papermill uses only if it is installed.
codify = Translator.codify.__func__
print(json.dumps([[codify(PythonTranslator, v), codify(RTranslator, v)] for v in values]))`;

test('values become the source that papermill writes, in Python and R', () => {
  const input = JSON.stringify([FLAG_TEXTS, YAML_TEXTS]);
  const theirs: string[][] = JSON.parse(
    execFileSync(PYTHON, ['-c', PAPERMILL], { input, encoding: 'utf8' })
  );
  const ours = [
    ...FLAG_TEXTS.map(text => new Map([['x', typed(text)]])),
    ...YAML_TEXTS.map(
      text => valueFor(parseYaml(text, 'a.yml'), UNKNOWN) as Values
    )
  ].map(values => [
    injectedSource('python', values, new Map()),
    injectedSource('r', values, new Map())
  ]);
  // R has no `inf` or `nan`, and reads `\xe9` as a byte.
  const validR = (source: string) =>
    source
      .replace(/(?<== -?)inf$/m, 'Inf')
      .replace(/(?<== )nan$/m, 'NaN')
      .replace(/\\./g, escape => (escape === '\\x' ? '\\u00' : escape));
  expect(ours).toEqual(theirs.map(([python, r]) => [python, validR(r)]));
});

test.each([
  ['x: 1\nx: 2', /must be unique at line 2/],
  ['x: [1', /not valid YAML/],
  ['x: !!python/object/apply:os.getpid []', /Unresolved tag/],
  ['x: 1\n---\nx: 2', /multiple documents/],
  ['x: &a [*a]', /not valid YAML/]
])('unclear YAML is an error: %j', (text, message) => {
  expect(() => parseYaml(text, 'a.yml')).toThrow(message);
});

test('a JSON file has the numbers of JSON', () => {
  expect(parseYaml('{\n\t"a": [1e-07, 2, 2.0, NaN]\n}', 'a.json')).toEqual(
    new Map([['a', [1e-7, 2n, 2, NaN]]])
  );
});

test("R's parameters are the assignments at the top level", () => {
  const source = `# Where to look
region <- "a # b = c"
n = 3L; max.rate <- 0.5  # a share
cols <- c(
  inner = 1  # not one
)
f <- function() { hidden <- 1 }
total <- 1 +
  2
n == 4`;
  expect(readR(source).map(each => Object.values(each).slice(0, 4))).toEqual([
    ['region', 'character', '"a # b = c"', 'Where to look'],
    ['n', 'integer', '3L', ''],
    ['max.rate', 'numeric', '0.5', 'a share'],
    ['cols', null, 'c(\n  inner = 1  # not one\n)', ''],
    ['f', null, 'function() { hidden <- 1 }', ''],
    ['total', null, '1 +\n  2', '']
  ]);
});

test('a value in --dest stays within its part of the path', () => {
  const values = new Map<string, any>(
    Object.entries({ a: '../x/y', up: '..', n: 7n, rate: 0.5 })
  );
  const given = { values, secrets: new Map([['key', 'KEY']]) };
  expect(destFor('o/{up}/{a}-{n:03d}-{rate:.2f}-{{n}}', given)).toBe(
    'o/__/.._x_y-007-0.50-{n}'
  );
  expect(() => destFor('{b}', given)).toThrow('{b} has no value');
  expect(() => destFor('{key}', given)).toThrow('is a secret');
  expect(destFor('{a}', { values: new Map(), secrets: new Map() })).toBe('{a}');
});

test('a secret is hidden however the text is cut into pieces', () => {
  process.env.NBWARDEN_TEST_SECRET = 'abab.a';
  const secrets = new Secrets(['NBWARDEN_TEST_SECRET']);
  const piece = fc.constantFrom('a', 'b', 'ab', '.a', 'b.', 'abab', '.', 'x');
  fc.assert(
    fc.property(fc.array(piece, { size: 'medium' }), pieces => {
      let [all, waiting] = ['', ''];
      for (const text of pieces) {
        const [shown, rest] = secrets.hideSoFar(waiting + text);
        [all, waiting] = [all + shown, rest];
      }
      expect(all + waiting).toBe(pieces.join('').replaceAll('abab.a', '***'));
    }),
    { seed: 14, numRuns: 500 }
  );
  expect(secrets.hideIn(new RawJson('{"abab.a": ["abab.a", 1]}'))).toEqual({
    '***': ['***', 1]
  });
});
