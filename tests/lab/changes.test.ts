import fc from 'fast-check';
import { expect, test } from 'vitest';
import { changedLines } from '../../src/lab/safety/diff';
import { gist, statementAt } from '../../src/lab/safety/excerpts';
import { earlierCell } from '../../src/lab/safety/approvedSources';

test('only the lines that differ are shown, whatever ends them', () => {
  expect(changedLines('a\r\nb\r\nc\r\nd', 'a\nB\nc\nd\ne')).toEqual([
    { kind: 'removed', line: 2, text: 'b' },
    { kind: 'added', line: 2, text: 'B' },
    { kind: 'added', line: 5, text: 'e' }
  ]);
});

function expectComplete(before: string[], after: string[]) {
  const changes = changedLines(before.join('\n'), after.join('\n'));
  const rest = (lines, kind) => {
    const gone = new Set(changes.filter(c => c.kind === kind).map(c => c.line));
    return lines.filter((_, at) => !gone.has(at + 1));
  };
  expect(rest(before, 'removed')).toEqual(rest(after, 'added'));
}

test('no change is left out', () => {
  const lines = fc.array(fc.constantFrom('a', 'b', 'c', ''), { minLength: 1 });
  fc.assert(fc.property(lines, lines, expectComplete), { seed: 1 });
  const long = Array.from({ length: 5000 }, (_, at) => String(at));
  expectComplete(long, long.toReversed());
});

test('a cell is matched by key, else with the likest source that has gone', () => {
  const versions: any = [
    { kind: 'cell', name: 'k1', source: "df.to_csv('out/a.csv', index=False)" },
    { kind: 'cell', name: 'k2', source: "os.remove('old.txt')" }
  ];
  const earlier = (key, source, isThere = false) =>
    earlierCell(versions, { key, source }, () => isThere);
  const edited = "df.to_csv('out/b.csv', index=False)";
  expect(earlier('k2', edited)).toBe(versions[1].source);
  expect(earlier('new', edited)).toBe(versions[0].source);
  expect(earlier('new', edited, true)).toBeNull();
  expect(earlier('new', '!ls')).toBeNull();
});

test.each([
  [
    ['if a:', '  run([', "    ')', # )", '  ])', 'b'],
    2,
    ['run([', "  ')', # )", '])']
  ],
  [['!rm \\', ' a', 'b'], 1, ['!rm \\', ' a']],
  [['%%bash', 'ls', 'rm a'], 1, ['%%bash', 'ls', 'rm a']],
  [
    ['%%bash', ...Array(50).fill('ls')],
    1,
    ['%%bash', ...Array(11).fill('ls'), '…']
  ]
])('a statement is shown whole: %j', (lines, line, shown) => {
  expect(statementAt(lines, line)).toEqual(shown);
});

test('a cell is known by its first line of code', () => {
  expect(gist('#| timeout: 5\r\n# Train\r\nfit()', 40)).toBe('fit()');
  expect(gist('import os\r\nfrom a.b import c, d\r\n\r\nc()', 40)).toBe('c()');
  expect(gist('import os; os.remove(x)\ny', 40)).toBe(
    'import os; os.remove(x)'
  );
  expect(gist('# Set up\nimport os\nimport re', 40)).toBe('import os');
});
