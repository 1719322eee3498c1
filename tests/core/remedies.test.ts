import { expect, test } from 'vitest';
import { allowancesFor, openBlocks } from '../../src/core/safety/remedies';
import { describeFinding } from '../../src/core/safety/review';
import { reviewOf } from './analysed';

const places = { root: '/home/me/work/p', folder: '/home/me/work/p/nbs' };

test.each([
  ['fig/a.png', 'nbs/fig'],
  ['../out/a.tar.gz', 'out'],
  ['build', 'nbs/build'],
  ['../.env', '.env'],
  ['../a.csv', '.'],
  [null, '.'],
  ['/data/sets/a.csv', '/data/sets'],
  ['C:\\data\\a.csv', 'C:/data'],
  ['../../other/a.csv', '/home/me/work/other'],
  ['../../a.csv', undefined],
  ['/home/you/a.csv', undefined],
  ['/etc/a.conf', undefined]
])('the folder to allow for %s is %s', (target, folder) => {
  const offers = allowancesFor([{ effect: 'write', target }], places);
  expect(offers[0]?.value).toBe(folder);
});

test('a host is offered once, and only if it is known', () => {
  const effects: any = [
    { effect: 'network', target: 'a.test' },
    { effect: 'network', target: 'a.test' },
    { effect: 'network', target: null },
    { effect: 'process', target: 'ls' }
  ];
  expect(allowancesFor(effects, places)).toEqual([
    { list: 'ok_hosts', value: 'a.test' }
  ]);
});

test('a block stays open until policy or a grant covers it', () => {
  const { cells, review } = reviewOf(["open('a', 'w')"], {
    policy: { okDests: ['/ok'] }
  });
  const verdict = review.cell(cells[0]);
  const block = (target, extra = {}): any => ({
    effect: 'write',
    target,
    message: target,
    grantable: true,
    ...extra
  });
  const blocks = [
    block('/ok/a'),
    block('/ok/b', { grantable: false }),
    block(`${places.root}/a`),
    block('/shown'),
    block('/other'),
    block('a', { message: describeFinding(verdict.missing[0]) })
  ];
  const open = grant =>
    openBlocks(review, { ...verdict, grant }, blocks, places).map(
      b => b.target
    );
  expect(open(verdict.grant)).toEqual([
    '/ok/b',
    `${places.root}/a`,
    '/shown',
    '/other'
  ]);
  expect(open({ effects: ['write'], targets: ['/shown'] })).toEqual([
    '/ok/b',
    '/other'
  ]);
});
