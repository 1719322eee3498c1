import { spawnSync } from 'node:child_process';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { discover } from '../../src/core/verify/discovery';
import { parseIgnore } from '../../src/core/verify/ignore';

const rulesOf = (text: string, wayDown = '') =>
  parseIgnore({ name: '.nbignore', text, wayDown });

test.for([
  ['', 'week/exercise1.ipynb', true],
  ['', 'exsets/a.ipynb', true],
  ['', 'my-exercise.ipynb', false],
  ['!exercise_physiology/', 'exercise_physiology/a.ipynb', false],
  ['! exercise1.ipynb', 'exercise1.ipynb', false],
  ['!exercise1.ipynb', 'exercise2.ipynb', true],
  ['old/\n!old/a.ipynb', 'old/a.ipynb', false],
  ['!old/a.ipynb\nold/', 'old/a.ipynb', true],
  ['!', 'exercise1.ipynb', true],
  ['/!a.ipynb', '!a.ipynb', true],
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
  expect(rulesOf(rules)(path) !== null).toBe(ignored);
});

test.for([
  ['course/old/', 'old/a.ipynb', true],
  ['/course/a.ipynb', 'a.ipynb', true],
  ['course/*.ipynb', 'week/a.ipynb', true],
  ['old/a.ipynb', 'old/a.ipynb', true],
  ['other/old/', 'old/a.ipynb', false],
  ['course/', 'a.ipynb', false],
  ['/course', 'a.ipynb', false],
  ['!course/exercise1.ipynb', 'exercise1.ipynb', false]
] as const)('%j, above course/, against %j is %s', ([rules, path, ignored]) => {
  expect(rulesOf(rules, 'course')(path) !== null).toBe(ignored);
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
    pairs.filter(([rule, path], at) => !!rulesOf(rule)(path) !== expected[at])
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
  await expect(discover(list, rulesOf(''))).rejects.toThrow(
    'private/: permission denied'
  );
  expect((await discover(list, rulesOf('private'))).found).toEqual(['a.ipynb']);
});
