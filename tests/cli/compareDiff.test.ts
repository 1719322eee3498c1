import fc from 'fast-check';
import { expect, test } from 'vitest';
import { diffOf } from '../../src/cli/compare/diff';
import { parseRules } from '../../src/cli/compare/sanitizer';
import { sectionsOf } from '../../src/cli/compare/sections';

type Outputs = Record<string, unknown>[];
const printed = (text: string, name = 'stdout') => ({
  output_type: 'stream',
  name,
  text
});
const shown = (data: object) => ({ output_type: 'display_data', data });
const diff = (saved: Outputs, now: Outputs) =>
  diffOf(sectionsOf(saved), sectionsOf(now));

const NOISE = [
  ['<map at 0x7f3a2c1b4d90>', '<map at 0x104F2A310>'],
  ['<function f at 0x1a2b3c0>', '<function f at 0x7f3a2c1b4d90>'],
  ['<environment: 0x55d0c8a0>', '<environment: 0x5601aa10>'],
  ["<MagicMock name='a' id='1403'>", "<MagicMock name='a' id='1399'>"],
  [
    'CPU times: user 3 μs, sys: 1e+03 ns, total: 4 μs\nWall time: 6.2 μs',
    'Compiler : 0.11 s\nCPU times: user 1min 2s, sys: 0 ns, total: 1min 2s\nWall time: 1min 3s'
  ],
  [
    '12.1 ns ± 0.3 ns per loop (mean ± std. dev. of 7 runs, 100,000,000 loops each)',
    'The slowest run took 4.20 times longer than the fastest. This could mean that an intermediate result is being cached.\n1.2 μs ± 30 ns per loop (mean ± std. dev. of 7 runs, 1,000 loops each)'
  ],
  ['Ran 3 tests in 0.002s', 'Ran 3 tests in 1.4s'],
  ['== 3 passed in 0.12s ==', '== 3 passed in 2.00s =='],
  ['[CV] END C=1; total time=   0.0s', '[CV] END C=1; total time= 1.2min'],
  ['5/5 - 1s 20ms/step - loss: 0.3', '5/5 - 0s 900us/step - loss: 0.3'],
  ['2024-01-01 12:00:00,123 INFO up', '2025-02-03 01:02:03,456 INFO up'],
  ['/tmp/tmpab12_xyz/a.csv', '/var/folders/x1/k_9+z/T/tmp0q9w8e7r/a.csv'],
  ['./tmpab12_xyz /tmp/RtmpA1b2C3', './tmp0q9w8e7r /tmp/Rtmpzz9Y8x'],
  ['/tmp/run-ab12_xyz.csv', '/tmp/run-0q9w8e7r.csv'],
  [
    'C:\\Users\\Ann\\AppData\\Local\\Temp\\tmpab12_xyz',
    'C:\\Users\\Bo\\AppData\\Local\\Temp\\tmp0q9w8e7r'
  ],
  [
    '/tmp/ipykernel_12/345.py:2: UserWarning: a',
    '<ipython-input-3-9f2c>:2: UserWarning: a'
  ],
  [
    '/a/site-packages/b.py:9: FutureWarning: c',
    '/d/e/dist-packages/b.py:9: FutureWarning: c'
  ],
  [
    '\r  0%|  | 0/9 [00:00<?, ?it/s]\rfit: 100%|██| 9/9 [00:01<00:00,  8.1it/s]\n',
    '100%|#| 9/9 [01:02<00:00, 6.9s/it, n=1]\n'
  ],
  ['12it [00:00, 3.4kB/s]\ndone', '\rdone'],
  ["{'a', 'b, c'}", "{'b, c', 'a'}"],
  ['\x1b[31mred\x1b[0m\r\n', 'red\n']
];

test.each(NOISE)('%j is the same as %j', (saved, now) => {
  expect(diff([printed(saved)], [printed(now)])).toBeNull();
});

test.each([
  ['0x7f3a2c1b4d90', '0x7f3a2c1b4d91'],
  ['found at 0xdeadbeef', 'found at 0xdeadbee0'],
  ['The trip took 35 min', 'The trip took 36 min'],
  ['Wall time: 3 ms, 41 rows', 'Wall time: 3 ms, 42 rows'],
  ['Ran 3 tests in 0.1s', 'Ran 4 tests in 0.1s'],
  ['5/5 - 1s 2ms/step - loss: 0.3', '5/5 - 1s 2ms/step - loss: 0.4'],
  ['2024-01-01 12:00:00,123', '2024-01-01 12:00:00,124'],
  ['data/tmp20240101.csv', 'data/tmp20240102.csv'],
  ['/tmp/result_41.csv', '/tmp/result_42.csv'],
  ['/tmp/tmpab12_xyz/1.csv', '/tmp/tmpab12_xyz/2.csv'],
  ['9/9 [00:01<00:00, 8.1it/s]41', '9/9 [00:01<00:00, 8.1it/s]42'],
  ['0.30000000000000004', '0.3'],
  ["['a', 'b']", "['b', 'a']"],
  ['a\n\nb', 'a\nb']
])('%j differs from %j', (saved, now) => {
  expect(diff([printed(saved)], [printed(now)])).not.toBeNull();
});

test('a changed number is found amid any noise, however the stream is split', () => {
  const numbers = fc.uniqueArray(
    fc.oneof(fc.integer(), fc.double()).map(String),
    { minLength: 2, maxLength: 2 }
  );
  fc.assert(
    fc.property(
      fc.constantFrom(...NOISE),
      numbers,
      fc.nat(80),
      ([before, after], [a, b], at) => {
        const now = (number: string) => {
          const text = `${number}\n${after}`;
          return [
            printed(text.slice(0, at)),
            shown({}),
            printed(text.slice(at))
          ];
        };
        const saved = [printed(`${a}\n${before}`)];
        expect(diff(saved, now(a))).toBeNull();
        expect(diff(saved, now(b))).toBe(
          `stdout (- saved, + now)\n- ${a}\n+ ${b}`
        );
      }
    ),
    { seed: 14, numRuns: 300 }
  );
});

test('of rich output, image bytes and made-up ids are ignored, and nothing else', () => {
  const html = (id: string, cell: string) => [
    shown({
      'text/html': `<style>#T_${id}_row0 {}</style><td id="T_${id}_row0">${cell}</td>`
    })
  ];
  const [md5, other] = ['a'.repeat(32), 'b'.repeat(32)];
  expect(diff(html('0a1b2', md5), html('fffff', md5))).toBeNull();
  expect(diff(html('0a1b2', md5), html('0a1b2', other))).toContain(other);
  const figure = [shown({ 'image/png': 'AAAA' })];
  expect(diff(figure, [shown({ 'image/png': 'BBBB' })])).toBeNull();
  expect(diff(figure, [])).toBe('image (- saved, + now)\n- (an image)');
  const json = (value: object) => [shown({ 'application/json': value })];
  expect(diff(json({ a: 1, b: 2 }), json({ b: 2, a: 1 }))).toBeNull();
  expect(diff(json({ a: 1 }), json({ a: 2 }))).toContain('+  "a": 2');
  expect(diff([printed('a')], [printed('a', 'stderr')])).not.toBeNull();
});

test('a diff is short, and shows the place that differs', () => {
  const rows = (step: number) =>
    Array.from({ length: 20_000 }, (_, at) => at * step + 0.5).join('\n');
  expect(diff([printed(rows(1))], [printed(rows(-1))])!.split('\n')).toEqual([
    'stdout (- saved, + now)',
    ...[1, 2, 3, 4, 5].map(at => `- ${at}.5`),
    ...[0, 1, 2, 3, 4].map(at => `+ -${at}.5`),
    '…'
  ]);
  const long = (middle: string) => [
    printed(`${'1 '.repeat(50_000)}${middle}${' y'.repeat(500)}`)
  ];
  const [, saved, now] = diff(long('old'), long('new'))!.split('\n');
  expect(saved).toMatch(/^- ….{40}old.{117}…$/);
  expect(now).toMatch(/^\+ ….{40}new/);
});

test('a sanitise file is read as people type it, or its fault is named', () => {
  expect(
    parseRules('[a]\r\n# b\r\n Regex : \\d+ \r\n\r\nreplace:\r\n', 'f')
  ).toEqual([{ regex: '\\d+ ', replace: '', line: 3 }]);
  expect(() => parseRules('regex: a\nregex: b\nreplace: c', 'f')).toThrow(
    'f, line 1: this regex needs'
  );
  expect(() => parseRules('\nregexp: a\nreplace: c', 'f')).toThrow(
    'f, line 2: expected "regex: PATTERN"'
  );
});
