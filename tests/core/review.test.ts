import { describe, expect, test } from 'vitest';
import { blockOf } from '../../src/core/safety/review';
import { reviewOf } from './analysed';

function last(sources, safety = {}) {
  const { review, cells } = reviewOf(sources, safety);
  return review.cell(cells.at(-1)!);
}

const store = more => ({
  approvals: [
    { origin: 'user', cells: new Map(), functions: new Map(), ...more }
  ]
});

function approved(sources, blocks: any[] = []) {
  const { review, cells } = reviewOf(sources);
  const cell = cells.at(-1)!;
  const approval = review.approval(cell, 'user', review.wanted(cell, blocks));
  return store({ cells: new Map([[review.cell(cell).hash, approval]]) });
}

function approvedFunction(sources, name) {
  const { review } = reviewOf(sources);
  const definition = review.facts.functions.get(name)!;
  const wanted = review.wantedByFunction(definition);
  return store({
    functions: new Map([
      [name, review.functionApproval(definition, 'user', wanted)]
    ])
  });
}

const IMPORTS = 'import os, requests, shutil, subprocess';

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
  ['open("../out/a", "w")', { okWrites: ['out'] }, false],
  ['open("../out/a.csv", "w")', { okWrites: ['out/*.csv'] }, false],
  ['open("../out/a.png", "w")', { okWrites: ['out/*.csv'] }, true],
  ['os.remove("../out/a")', { okDests: ['out/*'] }, false],
  ['os.remove("../out/a")', { okWrites: ['out'] }, true],
  ['shutil.rmtree("../out")', { okWrites: ['out'] }, true],
  ['os.remove(path)', { okWrites: ['out'] }, true],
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
      grant: [{ effect: 'write', target: '/elsewhere/a' }]
    });
  });

  test("tells the guard a relative target from the notebook's folder", () => {
    const sources = ['def keep():\n    open("../b", "w")'];
    const { review } = reviewOf(sources, approvedFunction(sources, 'keep'));
    const order = review.order(
      ['a', '/a', '~/a', null].map(target => ({ effect: 'write', target }))
    );
    expect(order.grant.map(({ target }) => target)).toEqual([
      '/project/nbs/a',
      '/a',
      '~/a',
      '/project/**'
    ]);
    expect(order.functions.keep).toEqual([
      { effect: 'write', target: '/project/nbs/../b' }
    ]);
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
    expect(last([tidy, 'tidy()'], lifted).grant).toEqual([
      { effect: 'delete', target: '/elsewhere/b/**' }
    ]);
    expect(last([`${tidy}0`, 'tidy()'], lifted).grant).toEqual([]);
  });
});

describe('a changed earlier cell asks again', () => {
  const CLEAN = 'def clean(folder):\n    shutil.rmtree(folder)';
  test.each([
    ["work = 'tmp'", "work = 'data'", 'shutil.rmtree(work)'],
    ['work = pick(1)', 'work = pick(2)', 'shutil.rmtree(work)'],
    ["url = 'https://a.test'", "url = 'https://b.test'", 'requests.get(url)']
  ])('%s, then %s', (before, after, use) => {
    const safety = approved([IMPORTS, before, 'x = 1', use]);
    expect(last([IMPORTS, before, 'x = 2', use], safety).refusal).toBeNull();
    expect(last([IMPORTS, after, 'x = 1', use], safety).refusal).toBe(
      'unapproved'
    );
  });

  test.each([
    ["work = 'tmp'", "work = 'data'"],
    ['work = pick(1)', 'work = pick(2)']
  ])('for an approved function: %s, then %s', (before, after) => {
    const notebook = (first: string) => [IMPORTS, first, CLEAN, 'clean(work)'];
    const safety = approvedFunction(notebook(before), 'clean');
    expect(last(notebook(before), safety).refusal).toBeNull();
    expect(last(notebook(after), safety).refusal).toBe('unapproved');
  });
});

test('an unknown target waits for the run where somebody can be asked', () => {
  const { review, cells } = reviewOf(
    [IMPORTS, 'os.remove(pick())', 'os.remove("a")', '!{pick()}'],
    {},
    true
  );
  expect(cells.map(cell => review.cell(cell).refusal)).toEqual([
    null,
    null,
    'unapproved',
    'shell'
  ]);
  expect(review.wanted(cells[1])).toEqual([]);
});

test('a kept write serves only a cell that shows that write', () => {
  const safety = store({ writes: new Set(['plot.png']) });
  expect(last(["plt.savefig('plot.png', dpi=9)"], safety)).toMatchObject({
    refusal: null,
    grant: [{ effect: 'write', target: 'plot.png' }]
  });
  for (const other of [
    'helper.save()',
    "os.remove('plot.png')",
    "plt.savefig('b.png')"
  ]) {
    expect(last([IMPORTS, other], safety).grant).toEqual([]);
  }
});

test("a person's approval takes over nothing from the project's", () => {
  const sources = ['open("a", "w")'];
  const [project] = approved(sources).approvals;
  const { review, cells } = reviewOf(sources, {
    approvals: [{ ...project, origin: 'project' }]
  });
  expect(review.approval(cells[0], 'user', []).rights).toEqual([]);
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
    block('/project/a'),
    block('/shown'),
    blockOf(verdict.missing[0])
  ];
  const open = grant =>
    review.openBlocks({ ...verdict, grant }, blocks).map(b => b.target);
  expect(open([])).toEqual(['/ok/b', '/project/a', '/shown']);
  expect(open([{ effect: 'write', target: '/shown' }])).toEqual([
    '/ok/b',
    '/project/a'
  ]);
});

test('a write that the guard could not stop keeps its cell from starting', () => {
  const sources = ['import faiss', 'faiss.write_index(index, pick())'];
  const refusal = (safety = {}) => {
    const { review, cells } = reviewOf(
      sources,
      { admission: 'guarded', ...safety },
      true
    );
    return review.cell(cells[1]).refusal;
  };
  expect(refusal()).toBe('unenforceable');
  expect(refusal({ policy: { okWrites: ['out'] } })).toBe('unenforceable');
  expect(refusal(approved(sources))).toBeNull();
  expect(refusal({ confined: true })).toBeNull();
});
