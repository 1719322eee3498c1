// Finding a cell again that an agent has read, and the stretch that its edit replaces.
import { expect, test } from 'vitest';
import { findSeen, spliceBetween } from '../../src/core/agent/seenCell';

test.each([
  ['by its id, wherever it is', ['b:y', 'a:edited'], 0, 'a', 1],
  ['not once its id has gone', ['b:x'], 0, 'a', -1],
  ['by its place among twins', ['a:x', 'a:x'], 1, 'a', 1],
  ['without an id, by its source', [':new', ':x'], 0, null, 1],
  ['not among twins that have moved', [':new', ':x', ':x'], 0, null, -1],
  ['not by its place alone', [':other'], 0, null, -1]
])('a cell is found %s', (_, specs, index, id, expected) => {
  const cells = specs
    .map(spec => spec.split(':'))
    .map(([id, source]) => ({ id: id || null, source }));
  expect(findSeen(cells, { index, id, source: 'x' })).toBe(expected);
});

test.each([
  ['a = 1 + 2', 'a = 10 + 2', 5, 5, '0'],
  ['aaa', 'aa', 2, 3, ''],
  ['x😀y', 'x😁y', 1, 3, '😁'],
  ['', 'new', 0, 0, 'new'],
  ['same', 'same', 4, 4, '']
])('from %j to %j', (before, after, start, end, text) => {
  expect(spliceBetween(before, after)).toEqual({ start, end, text });
});
