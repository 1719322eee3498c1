import fc from 'fast-check';
import { expect, test } from 'vitest';
import { escapePath, exactPath } from '../../src/core/safety/paths';
import { allowancesFor, rightsToOffer } from '../../src/core/safety/remedies';
import { covers, placed } from '../../src/core/safety/rights';

const places = { root: '/home/me/work/p', folder: '/home/me/work/p/nbs' };
const write = (target: string | null) => ({ effect: 'write' as const, target });

test.each([
  ['fig/a.png', ['nbs/fig/a.png', 'nbs/fig']],
  ['fig/a_*.png', ['nbs/fig/a_*.png', 'nbs/fig']],
  ['../out/a.tar.gz', ['out/a.tar.gz', 'out']],
  ['out/build/**', ['nbs/out/build']],
  ['**', ['nbs']],
  ['a.png', ['nbs/a.png']],
  ['../.env', ['.env']],
  [null, []],
  ['/data/sets/a.csv', ['/data/sets/a.csv', '/data/sets']],
  ['C:\\data\\a.csv', ['C:/data/a.csv', 'C:/data']],
  ['../../other/a.csv', ['/home/me/work/other/a.csv', '/home/me/work/other']],
  ['../../a.csv', ['/home/me/work/a.csv']],
  ['/home/you/a.csv', ['/home/you/a.csv']],
  ['/etc/a.conf', ['/etc/a.conf']]
])('for a write to %s, ok_writes may get %j', (target, values) => {
  expect(allowancesFor(write(target), places)).toEqual(
    values.map(value => ({ list: 'ok_writes', value }))
  );
});

test.each([
  ['write', `${places.folder}/a[1].png`, 'a[[]1].png', 'a[[]*].png'],
  ['write', `${places.folder}/run.log`, 'run.log', '*.log'],
  ['write', `${places.folder}/Makefile`, 'Makefile', null],
  ['write', `${places.folder}/s_2027-01-02.h5`, 's_2027-01-02.h5', 's_*.h5'],
  ['write', `${places.root}/out/1.png`, '../out/1.png', '../out/*'],
  ['delete', `${places.folder}/cache`, 'cache/**', null],
  ['delete', '/data/sets/old', '/data/sets/old/**', null],
  ['delete', `${places.folder}/raw.csv`, 'raw.csv', null],
  ['delete', `${places.folder}/cache/a.csv`, 'cache/a.csv', 'cache/*'],
  ['write', '/home/me/a.csv', '/home/me/a.csv', null],
  ['network', 'a.test:443', 'a.test:443', null],
  ['process', 'head -1 a', 'head', null]
] as const)(
  'a waiting %s of %s may get %s or %s',
  (effect, target, exact, wider) => {
    const block = {
      effect,
      target,
      program: 'head',
      ...(target.endsWith('.csv') && { isFile: true as const }),
      message: '',
      grantable: true
    };
    expect(rightsToOffer(block, places)).toEqual({
      exact: { effect, target: exact },
      wider: wider && { effect, target: wider }
    });
  }
);

test.each([
  ['data', 'data/a', false],
  ['data/**', 'data', true],
  ['data/**', 'data/a/*.csv', true],
  ['data/**', 'data2/a', false],
  ['data/*', 'data/a_*.csv', true],
  ['data/*', 'data/**', false],
  ['data/*', 'data/a/b', false],
  ['a?', 'a*', false],
  ['a[*]', 'a*', false],
  ['**', '../a', false],
  ['*/a', '../a', false],
  ['a', null, false],
  [null, 'a', true],
  [null, '/etc/a', false]
])('a right to %s covers %s: %s', (granted, needed, expected) => {
  for (const where of [
    places,
    { root: '.', folder: '.' },
    { root: '/a[1]*', folder: '/a[1]*' }
  ]) {
    expect(
      covers(placed(write(granted), where), placed(write(needed), where))
    ).toBe(expected);
  }
});

test('an escaped name matches itself and no other', () => {
  const names = fc
    .string({ unit: fc.constantFrom(...'a*?[].(+$ é😀\n'), minLength: 1 })
    .map(name => `/x${name}`);
  fc.assert(
    fc.property(names, names, (a, b) => {
      expect(exactPath(escapePath(a))).toBe(a);
      expect(covers(write(escapePath(a)), write(escapePath(a)))).toBe(true);
      expect(covers(write(escapePath(a)), write(escapePath(b)))).toBe(a === b);
    }),
    { seed: 1, numRuns: 300 }
  );
});
