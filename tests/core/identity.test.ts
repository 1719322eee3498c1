import { expect, test } from 'vitest';
import { CellKeys } from '../../src/cli/kept/cellKeys';
import { CellFinder } from '../../src/core/notebook/identity';
import { RunState } from '../../src/core/run/runState';
import { restoreOutcomes, saveOutcomes } from '../../src/lab/run/savedOutcomes';

/** Each letter is a cell's source. A file without ids has other keys at each opening. */
const open = (sources: string, opening: string): any[] =>
  [...sources].map((source, at) => ({
    key: opening + at,
    id: null,
    type: 'code',
    source,
    metadata: {}
  }));
const stored = data => JSON.parse(JSON.stringify(data));

test.for([
  ['a cell that was moved', 'abc', 1, 'cab', 2],
  ['a cell below a new one', 'abc', 1, 'nabc', 2],
  ['the first of twins', 'abb', 1, 'abb', 1],
  ['the first of twins below a new cell', 'abb', 1, 'nabb', 2],
  ['the second of twins, where the first now is', 'abb', 2, 'nabb', 3],
  ['one of twins that were moved', 'bab', 2, 'bbca', 1],
  ['a cell that has been given a twin', 'ab', 1, 'abb', 1],
  ['a moved cell that has been given a twin', 'ab', 1, 'bab', undefined],
  ['a twin that was deleted', 'abcb', 3, 'abc', undefined],
  ['a cell that was deleted', 'abc', 1, 'ac', undefined]
] as const)('%s, for holds and marks alike', ([, earlier, at, later, now]) => {
  const [before, after] = [open(earlier, 'old'), open(later, 'new')];
  const { key } = before[at];
  const expected = now === undefined ? [] : [after[now].key];

  const place = stored(new CellFinder(before).placeAt(at));
  expect([...new CellFinder(after).keysNow([place]).values()]).toEqual(
    expected
  );

  const runState = new RunState();
  runState.noteUnfinished(key, 'error');
  const { unfinished } = RunState.restore(stored(runState.save(before)), after);
  expect([...unfinished.keys()]).toEqual(expected);

  const reports = new Map([[key, { status: 'error' } as any]]);
  const saved = stored(saveOutcomes({ reports, holders: new Map() }, before));
  expect([...restoreOutcomes(saved, after).reports.keys()]).toEqual(expected);

  if (now !== undefined) {
    const keys = new CellKeys();
    const tracked = keys.track(before)[at].key;
    expect(keys.track(after)[now].key).toBe(tracked);
  }
});

test('an id outlasts an edit, and a twin does not take its cell', () => {
  const [a, b] = open('xx', 'id');
  const finder = new CellFinder([a, b]);
  const edited = { ...b, source: 'edited' };
  expect(
    new CellFinder([edited]).find([finder.placeAt(0), finder.placeAt(1)])
  ).toEqual([undefined, edited]);
});

test('of cells that share an id, each is found by its source', () => {
  const cells = open('xy', 'key').map(cell => ({ ...cell, id: 'same' }));
  const place = new CellFinder(cells).placeAt(1);
  expect(new CellFinder(cells.toReversed()).find([place])).toEqual([cells[1]]);
});
