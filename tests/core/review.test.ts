import { describe, expect, test } from 'vitest';
import { reviewOf } from './analysed';

function last(sources, safety = {}) {
  const { review, cells } = reviewOf(sources, safety);
  return review.cell(cells.at(-1)!);
}

function approved(sources, blocks: any[] = []) {
  const { review, cells } = reviewOf(sources);
  const cell = cells.at(-1)!;
  const entry = [
    review.cell(cell).hash,
    review.approval(cell, blocks)
  ] as const;
  return {
    approvals: [
      { origin: 'user', cells: new Map([entry]), functions: new Map() }
    ]
  };
}

const IMPORTS = 'import os, requests, subprocess';

test.each([
  ['x = 1', 'harmless', null],
  ['x = 1', 'approved', 'unapproved'],
  ['os.remove(p)', 'harmless', 'unapproved'],
  ['os.remove(p)', 'guarded', null],
  ['!ls', 'guarded', 'shell'],
  ['%time 1', 'harmless', null]
])('%j under %s admission: %s', (source, admission, refusal) => {
  expect(last([IMPORTS, source], { admission }).refusal).toBe(refusal);
});

test('blockMagics refuses a harmless magic', () => {
  expect(last(['%time 1'], { blockMagics: true }).refusal).toBe('magics');
});

test.each([
  ['open("../out/a", "w")', { okDests: ['out'] }, false],
  ['open("/project/out/a", "w")', { okDests: ['out'] }, false],
  ['open("a", "w")', { okDests: ['.'] }, false],
  ['open(path, "w")', { okDests: ['out'] }, false],
  ['open("out/a", "w")', { okDests: ['out'] }, true],
  ['open("../out/../a", "w")', { okDests: ['out'] }, true],
  ['open("../out-other/a", "w")', { okDests: ['out'] }, true],
  ['open("../../a", "w")', { okDests: ['.'] }, true],
  ['open(path, "w")', { okHosts: ['example.org'] }, true],
  [
    'requests.get("https://Example.org/x")',
    { okHosts: ['example.org'] },
    false
  ],
  ['requests.get(url)', { okHosts: ['example.org'] }, false],
  [
    'requests.get("https://example.org.test")',
    { okHosts: ['example.org'] },
    true
  ],
  ['subprocess.run(c)', { allow: ['subprocess.run'] }, false],
  ['subprocess.run(c)', { allow: ['subprocess.call'] }, true],
  ['!ls', { okEffects: ['process'] }, false]
])('%s under %j asks: %s', (source, policy, asks) => {
  expect(last([IMPORTS, source], { policy }).missing.length > 0).toBe(asks);
});

describe('an approval', () => {
  const save = 'def save():\n    open("/elsewhere/a", "w")';
  const tidy = 'def tidy():\n    return 1';
  const call = 'tidy()\nsave()';
  const safety = approved([save, tidy, call]);

  test('grants what was shown, where it was shown', () => {
    expect(last([save, tidy, call], safety)).toMatchObject({
      refusal: null,
      approvedBy: ['user'],
      grant: { effects: ['write'], targets: ['/elsewhere/a'] }
    });
  });

  test("tells the guard a relative target from the notebook's folder", () => {
    const sources = ['def keep():\n    open("../b", "w")'];
    const { hash } = reviewOf(sources).review.facts.functions.get('keep')!;
    const functions = new Map([['keep', { hash, effects: null }]]);
    const { review } = reviewOf(sources, {
      approvals: [{ origin: 'user', cells: new Map(), functions }]
    });
    const order = review.order({
      effects: ['write'],
      targets: ['a', '/a', '~/a']
    });
    expect(order.grant.targets).toEqual(['/project/nbs/a', '/a', '~/a']);
    expect(order.functions.keep.targets).toEqual(['/project/nbs/../b']);
  });

  test('is void after an edit to the cell, or to a function on the way to the effect', () => {
    expect(last([save, tidy, `${call} `], safety).refusal).toBe('unapproved');
    expect(last([save.replace('/a', '/b'), tidy, call], safety).refusal).toBe(
      'unapproved'
    );
  });

  test('outlasts an edit to another function', () => {
    expect(last([save, `${tidy}0`, call], safety).refusal).toBeNull();
  });

  test('of an effect that only the guard saw is bound to every function reached', () => {
    const block = {
      effect: 'delete',
      target: '/elsewhere/b',
      message: '',
      grantable: true
    };
    const lifted = approved([tidy, 'tidy()'], [block]);
    expect(last([tidy, 'tidy()'], lifted).grant).toEqual({
      effects: ['delete'],
      targets: ['/elsewhere/b']
    });
    expect(last([`${tidy}0`, 'tidy()'], lifted).grant.effects).toEqual([]);
  });
});
