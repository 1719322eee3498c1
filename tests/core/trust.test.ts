import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { hashText } from '../../src/core/util/hash';
import { projectApprovals, syncProject } from '../../src/core/safety/project';
import { recordProjectCells } from '../../src/core/safety/projectCells';
import {
  allowInProject,
  EMPTY_PROJECT,
  projectPolicy
} from '../../src/core/safety/projectFile';
import {
  addTrust,
  grantsOf,
  isTrusted,
  readTrust,
  settleTrust,
  withoutGrants
} from '../../src/core/safety/trust';
import { analyzer } from './analysed';
import { cellsOf } from './notebooks';

const WRITE = "open('a', 'w')";
const SAVE = `def save(): ${WRITE}`;
const HASH = hashText(WRITE);

const sync = (file, ...sources) => {
  const cells = cellsOf(...sources);
  return syncProject(file, 'a.ipynb', cells, analyzer.facts(cells));
};
const trusting = file => addTrust({}, '/p', grantsOf(file));
const unseen = (file, setting) =>
  grantsOf(file).filter(grant => !isTrusted(grant, readTrust(setting, '/p')));
const settle = (setting, file) =>
  settleTrust(setting, '/p', grantsOf(file), readTrust(setting, '/p'));
const cell = (effects, details?) => ({
  cells: { 'a.ipynb': { [HASH]: effects } },
  ...(details && { cell_details: { 'a.ipynb': { [HASH]: details } } })
});
const at = target => ({ rights: [{ effect: 'write', target }] });
const fn = entry => ({
  functions: {
    save: {
      allowed: true,
      notebook: 'a.ipynb',
      source_hash: 'one',
      external_effects: true,
      ...entry
    }
  }
});

test('what allows no effect needs no trust', () => {
  const file = sync(EMPTY_PROJECT, 'def f(): 1', SAVE);
  expect(grantsOf(recordProjectCells(file, 'a.ipynb', ['1']))).toEqual([]);
});

describe('a change that grants more is unseen', () => {
  test.each([
    [
      'a folder',
      { policy: { ok_dests: ['a'] } },
      { policy: { ok_dests: ['a', 'b'] } }
    ],
    [
      'another list',
      { policy: { ok_dests: ['a'] } },
      { policy: { allow: ['a'] } }
    ],
    ['a whole effect', {}, { policy: { ok_effects: [' Write'] } }],
    ['an effect of a cell', cell(['write']), cell(['write', 'delete'])],
    ['a file to write', {}, { policy: { ok_writes: ['a'] } }],
    [
      'another file for a cell',
      cell(['write'], at('a')),
      cell(['write'], at('b'))
    ],
    [
      'a cell that no longer names its file',
      cell(['write'], at('a')),
      cell(['write'], {})
    ],
    [
      'a file outside the project',
      cell(['write'], {}),
      cell(['write'], at('../a'))
    ],
    ['another file for a function', fn(at('a')), fn(at('**'))],
    ['a function that no longer names its file', fn(at('a')), fn({})],
    ['a target', cell(['write'], {}), cell(['write'], { targets: ['/x'] })],
    [
      'other functions behind a cell',
      cell(['write'], { functions_hash: 'a' }),
      cell(['write'], { functions_hash: 'b' })
    ],
    ['a cell that is no longer bound', cell(['write'], {}), cell(['write'])],
    ['an allowed function', fn({ allowed: false }), fn({})],
    [
      'effects for a harmless function',
      fn({ external_effects: false }),
      fn({ external_effects: false, effects: ['write'] })
    ],
    [
      'a harmless function that now has effects',
      fn({ external_effects: false }),
      fn({})
    ],
    ['another source', fn({}), fn({ source_hash: 'two' })],
    ['another notebook', fn({}), fn({ notebook: 'b.ipynb' })],
    [
      'a function that is no longer bound',
      fn({}),
      { functions: { save: true } }
    ]
  ])('%s', (_, before, after) => {
    expect(unseen(before, trusting(before))).toEqual([]);
    expect(unseen(after, trusting(before))).toHaveLength(1);
  });
});

test('granting less asks nothing', () => {
  expect(unseen(cell(['write']), trusting(cell(['delete', 'write'])))).toEqual(
    []
  );
});

test('a sync keeps trust, which then holds for the bound source only', () => {
  const file = { ...cell(['write']), functions: { save: true } };
  const synced = sync(file, SAVE, WRITE);
  expect(unseen(synced, trusting(file))).toEqual([]);
  const settled = settle(trusting(file), synced);
  expect(unseen(synced, settled)).toEqual([]);
  expect(unseen(sync(file, `${SAVE}; 1`), settled)).toHaveLength(1);
});

test('a grant that went and came back is unseen', () => {
  const setting = settle(trusting(cell(['write'])), EMPTY_PROJECT);
  expect(setting).toEqual({});
});

test('settling on an old file keeps what another tab trusted since', () => {
  const file = cell(['write']);
  const setting = settleTrust(trusting(file), '/p', [], new Set());
  expect(unseen(file, setting)).toEqual([]);
});

test.each([null, 3, [], { '/p': 'x' }, { '/p': [1, {}] }])(
  'the setting %j trusts nothing',
  setting => expect(readTrust(setting, '/p').size).toBe(0)
);

test('no file allows an unseen effect, whatever nbwarden writes to it', () => {
  const effects = fc.subarray(['write', 'process']);
  const entry = fc.oneof(
    fc.boolean(),
    fc.record(
      {
        allowed: fc.constantFrom(true, false, 'true', 1),
        external_effects: fc.constantFrom(true, false, null, 0),
        notebook: fc.constantFrom('a.ipynb', './a.ipynb', 'b.ipynb'),
        effects
      },
      { requiredKeys: [] }
    )
  );
  const files = fc.record({
    functions: fc.dictionary(
      fc.constantFrom('save', 'a.ipynb::save', '__proto__'),
      entry
    ),
    cells: effects.map(each => cell(each).cells),
    policy: fc.record({
      ok_effects: effects,
      ok_dests: fc.subarray(['/', 'out'])
    })
  });
  const own = file => allowInProject(file, { list: 'ok_dests', value: 'out' });
  fc.assert(
    fc.property(files, cloned => {
      const file = own(sync(cloned, SAVE, WRITE, `def __proto__(): ${WRITE}`));
      const setting = settle(trusting(own(EMPTY_PROJECT)), file);
      const counted = withoutGrants(file, unseen(file, setting));
      const { cells, functions } = projectApprovals(counted, 'a.ipynb');
      for (const approval of [...cells.values(), ...functions.values()]) {
        expect(approval.effects).toEqual([]);
      }
      expect(projectPolicy(counted)).toMatchObject({
        okDests: ['out'],
        okEffects: []
      });
    }),
    { seed: 1, numRuns: 300 }
  );
});
