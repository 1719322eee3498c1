import { spawnSync } from 'node:child_process';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { discover, parseIgnore } from '../../src/core/verify/ignore';

test.for([
  ['', 'week/exercise1.ipynb', true],
  ['', 'exsets/a.ipynb', true],
  ['', 'my-exercise.ipynb', false],
  ['draft*', 'a/drafts/b.ipynb', true],
  ['draft*', 'a/old-draft.ipynb', false],
  ['# draft*', '# draft.ipynb', false],
  ['a/*.ipynb', 'a/b/c.ipynb', true],
  ['a/*.ipynb', 'z/a/c.ipynb', false],
  ['old*/', 'a/old/c.ipynb', true],
  ['old*/', 'a/old.ipynb', false],
  ['a/old/', 'a/old/b/c.ipynb', true],
  ['a/old', 'a/old/c.ipynb', true],
  ['a/old', 'a/older/c.ipynb', false],
  ['/a.ipynb', 'a.ipynb', true],
  ['./a.ipynb', 'b/a.ipynb', false],
  ['a\\b.ipynb', 'a/b.ipynb', true],
  ['caf\u00e9*', 'cafe\u0301.ipynb', true],
  ['\uFEFF x.ipynb \r\ny.ipynb\r', 'x.ipynb', true],
  ['*a'.repeat(40) + 'b', 'a'.repeat(200), false]
] as const)('%j against %j is %s', ([rules, path, ignored]) => {
  expect(parseIgnore(rules)(path)).toBe(ignored);
});

test("a pattern with a slash matches as Python's fnmatch does", () => {
  const text = (...units: string[]) =>
    fc.string({ unit: fc.constantFrom(...units), maxLength: 6 });
  const pairs = fc
    .sample(
      fc.tuple(text(...'ac**?[]!-', '[a-c]', '[!a]'), text(...'abc/[]!-')),
      {
        seed: 4,
        numRuns: 5000
      }
    )
    .map(([pattern, path]) => [`x/*${pattern}`, `x/${path}`]);
  const code =
    'import fnmatch, json, sys; print(json.dumps([fnmatch.fnmatchcase(b, a) for a, b in json.load(sys.stdin)]))';
  const { stdout } = spawnSync('.venv/bin/python', ['-c', code], {
    input: JSON.stringify(pairs)
  });
  const expected = JSON.parse(stdout.toString());
  expect(
    pairs.filter(([rule, path], at) => parseIgnore(rule)(path) !== expected[at])
  ).toEqual([]);
});

test('a folder that cannot be listed is an error, unless it is ignored', async () => {
  const list = async (folder: string) => {
    if (folder) {
      throw new Error('permission denied');
    }
    return [
      { name: 'private', isFolder: true },
      { name: 'a.ipynb', isFolder: false }
    ];
  };
  await expect(discover(list, parseIgnore(''))).rejects.toThrow(
    'private/: permission denied'
  );
  expect((await discover(list, parseIgnore('private'))).found).toEqual([
    'a.ipynb'
  ]);
});
