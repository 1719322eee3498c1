import { expect, test } from 'vitest';
import { hashText } from '../../src/core/util/hash';
import {
  editApprovals,
  followPath,
  mergeApprovals,
  pruneApprovals,
  readApprovals
} from '../../src/core/safety/userApprovals';
import { analyzer } from './analysed';
import { cellsOf } from './notebooks';

const DAY = 24 * 3600 * 1000;
const approval = (at = DAY) => ({
  effects: ['write' as const],
  rights: [{ effect: 'write' as const, target: 'a', inputs: '' }],
  targets: [],
  functionsHash: '',
  label: 'x',
  at
});
const approve = (setting, notebook, hash, at?) =>
  editApprovals(setting, notebook, ({ cells }) =>
    cells.set(hash, approval(at))
  );

test('approvals survive JSON, each in its own notebook', () => {
  const entry = {
    hash: 'h',
    effects: ['process' as const],
    rights: [],
    at: DAY
  };
  const setting = editApprovals(approve({}, '/a/n', 'one'), '/a/n', all => {
    all.functions.set('__proto__', entry);
    all.unguarded = DAY;
    all.writes.add('a');
    all.cellWrites.set('c1', ['run.log']);
  });
  const saved = JSON.parse(JSON.stringify(setting));
  expect(readApprovals(saved, '/a/n')).toEqual({
    origin: 'user',
    cells: new Map([['one', approval()]]),
    cellWrites: new Map([['c1', ['run.log']]]),
    functions: new Map([['__proto__', entry]]),
    writes: new Set(['a']),
    unguarded: DAY
  });
  expect(readApprovals(saved, '/b/n').cells.size).toBe(0);
});

test('a notebook without approvals leaves the setting', () => {
  const setting = approve({}, '/n', 'one');
  expect(editApprovals(setting, '/n', ({ cells }) => cells.clear())).toEqual(
    {}
  );
});

test.each([
  null,
  'all',
  [1],
  { '/n': true },
  { '/n': { cells: { h: ['write'] }, functions: 1, unguarded: true } },
  { '/n': { cells: [null, { hash: 'h', effects: 'write', at: [] }] } },
  { '/n': { functions: [{ name: 'f', hash: 'h', effects: null }] } }
])('the setting %j grants nothing and can be added to', setting => {
  const { cells, functions, unguarded } = readApprovals(setting, '/n');
  const all = [...cells.values(), ...functions.values()];
  expect(all.filter(each => each.effects?.length !== 0)).toEqual([]);
  expect(unguarded).toBeNull();
  const after = readApprovals(approve(setting, '/n', 'one'), '/n');
  expect(after.cells.get('one')).toEqual(approval());
});

test('no approval is dropped, however many there are', () => {
  let setting = {};
  for (let n = 0; n < 500; n++) {
    setting = approve(setting, `/${n}`, 'one');
  }
  expect(Object.keys(setting)).toHaveLength(500);
});

test('two stores merge within a notebook', () => {
  const merged = mergeApprovals(
    approve({}, '/n', 'one'),
    approve(approve({}, '/n', 'two'), '/m', 'one')
  );
  expect([...readApprovals(merged, '/n').cells.keys()].sort()).toEqual([
    'one',
    'two'
  ]);
  expect(readApprovals(merged, '/m').cells.size).toBe(1);
});

test("pruning spares what stands, and another tab's fresh approvals", () => {
  const cells = cellsOf('kept', 'def f(): 1', 'def g(): 1');
  const facts = analyzer.facts(cells);
  const approvals = readApprovals({}, '/n');
  const now = 10 * DAY;
  approvals.cells
    .set(hashText('kept'), approval(DAY))
    .set('old', approval(DAY))
    .set('ours', approval(now))
    .set('theirs', approval(now));
  approvals.functions
    .set('f', { ...approval(), hash: facts.functions.get('f')!.hash })
    .set('g', { ...approval(), hash: 'edited' })
    .set('gone', { ...approval(), hash: 'gone' });
  pruneApprovals(approvals, cells, facts, new Set(['ours']), now);
  expect([...approvals.cells.keys()]).toEqual([hashText('kept'), 'theirs']);
  expect([...approvals.functions.keys()]).toEqual(['f']);
});

test.each([
  ['/a/x', '/a/z', { '/a/z': 1, '/a/y': 2, '/ab/x': 3 }],
  ['/a/x', '/a/y', { '/a/y': 1, '/ab/x': 3 }],
  ['/a', '/c', { '/c/x': 1, '/c/y': 2, '/ab/x': 3 }],
  ['/unknown', '/a/y', { '/a/x': 1, '/ab/x': 3 }],
  ['/a', null, { '/ab/x': 3 }]
])('entries follow %s to %s', (from, to, expected) => {
  const setting = { '/a/x': 1, '/a/y': 2, '/ab/x': 3 };
  expect(followPath(setting, from, to)).toEqual(expected);
});
