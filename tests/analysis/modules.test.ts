// Dataflow through the modules of a project.
import { describe, expect, test } from 'vitest';
import type { Invocation } from '../../src/core/facts/lineage';
import {
  MOST_MODULE_SOURCE,
  type ProjectModules
} from '../../src/core/facts/modules';
import { analyzer, cellsOf, needs } from './analyzer';
import { EditedNotebook } from './editedNotebook';
import { outputsOf } from './isolated';
import { modulesOf, projectFixtures, writing } from './projects';
import { FUNCTIONS, reportCalling } from './reportModule';

async function needsOfEach(modules: ProjectModules, sources: string[]) {
  const cells = cellsOf(sources);
  const graph = await analyzer.withModules(modules).graph(cells);
  return cells.map(({ key }) => needs(graph, key));
}

test.for(projectFixtures('modules'))(
  '$title',
  { timeout: 0 },
  async ({ files, sources, expected }) => {
    const needed = await needsOfEach(modulesOf(files), sources);
    expect(
      needed.map((keys, at) => (expected[at].length ? [keys.join(' ')] : []))
    ).toEqual(expected);
    const run = async (cells: string[]) =>
      (await outputsOf([writing(files), ...cells])).slice(1);
    const full = await run(sources);
    expect(full.join()).not.toContain('raised');
    for (const [at, keys] of needed.entries()) {
      if (keys.length < at) {
        const cells = [...keys.map(key => sources[+key - 1]), sources[at]];
        expect((await run(cells)).at(-1), sources[at]).toBe(full[at]);
      }
    }
  }
);

test('a cell of the report needs the same cells whether its functions are in the notebook or in a module', async () => {
  const needed = await needsOfEach(
    modulesOf({ 'helper.py': FUNCTIONS }),
    reportCalling('helper.', 'import helper')
  );
  expect(needed).toEqual(
    await needsOfEach(new Map(), reportCalling('', FUNCTIONS))
  );
  expect(needed[28 - 1].join(' ')).toBe('1 2 3 7 19 20 22');
});

describe('after an edit to one cell, Run Changed runs that cell alone', () => {
  test.for<[string, Record<string, string>, string[], number, string, string]>([
    [
      'a plot below a pure function',
      { 'helper.py': 'def clean(frame):\n    return frame.dropna()' },
      [
        'import helper\nimport numpy as np, pandas as pd',
        "raw = pd.DataFrame({'x': [1, 2, 3], 'y': [1, None, 4]})",
        'df = helper.clean(raw)',
        'fit = np.polyfit(df.x, df.y, 1)',
        "df.y.plot(title='Fit')"
      ],
      5,
      'Fit',
      'Line'
    ],
    [
      'a call below an import that sets an option',
      {
        'helper.py':
          'import numpy as np\nnp.set_printoptions(precision=2)\ndef f(a):\n    return a * 2'
      },
      [
        'import numpy as np',
        'a = np.array([1/3]); print(a)',
        'import helper',
        "print(helper.f(a), 'x')"
      ],
      4,
      "'x'",
      "'y'"
    ],
    [
      'an import that is added beside a module',
      { 'helper.py': 'def f():\n    return 1' },
      ['import helper', 'helper.f()'],
      1,
      'helper',
      'helper, math'
    ],
    [
      'a plot of the report',
      {},
      reportCalling('', FUNCTIONS),
      13,
      'by plan',
      'per plan'
    ],
    [
      'a plot of the report, with its functions in a module',
      { 'helper.py': FUNCTIONS },
      reportCalling('helper.', 'import helper'),
      13,
      'by plan',
      'per plan'
    ]
  ])('%s', { timeout: 0 }, async ([, files, sources, number, from, to]) => {
    const notebook = new EditedNotebook(sources, files);
    await notebook.run(notebook.cells);
    notebook.edit(number, sources[number - 1].replace(from, to));
    expect(await notebook.runChanged()).toEqual([number]);
  });
});

describe('a module that cannot be read', () => {
  const cells = ['import helper\nq = helper.make()', 'q.head()', 'print(q)'];
  const pure = 'def make():\n    return "a"\n';

  test.for([
    ['a syntax error', { 'helper.py': `${pure}def (` }],
    ['too long', { 'helper.py': pure + '#'.repeat(200_000) }],
    [
      'named by one that cannot be',
      { 'helper.py': pure, 'big.py': 'import helper\ndef (' }
    ],
    [
      'the largest of too many',
      {
        'helper.py': pure + '#'.repeat(MOST_MODULE_SOURCE / 3 + 9),
        'a.py': '#'.repeat(MOST_MODULE_SOURCE / 3),
        'b.py': '#'.repeat(MOST_MODULE_SOURCE / 3)
      }
    ]
  ] as const)('may change its object in head(): %s', async ([, files]) => {
    expect((await needsOfEach(modulesOf(files), cells))[2]).toEqual(['1', '2']);
  });
});

describe('the members that a step uses', () => {
  const helper = `import functools
import inner
RATE = 2
def logged(f):
    @functools.wraps(f)
    def wrapper(*args):
        return f(*args)
    return wrapper
def fee(x):
    return x * RATE
@logged
def total(x):
    return fee(x) + inner.tax(x)
def other():
    pass
class Money:
    def __repr__(self):
        return str(fee(1))
`;
  const modules = modulesOf({
    'helper.py': helper,
    'inner.py': 'def tax(x):\n    return 0\ndef unused():\n    pass'
  });
  const NAMES = /^(?:RATE|logged|fee|total|other|Money|tax|unused|nope|\*)$/;

  async function flowsOf(steps: (string | [string, ProjectModules])[]) {
    const lineage = await analyzer.tracer()(
      steps.map((step, at): Invocation => {
        const [source, own] = typeof step === 'string' ? [step, modules] : step;
        return {
          key: `${at}`,
          source,
          ending: 'ok',
          mayRaise: false,
          modules: own
        };
      })
    );
    return lineage.flows;
  }

  test.for([
    ['import helper', 'helper: ; inner: '],
    ['from helper import fee, total, Money', 'helper: ; inner: '],
    ['from helper import RATE', 'helper: RATE; inner: '],
    ['from helper import nope', 'helper: nope; inner: '],
    ['from helper import *', 'helper: *; inner: '],
    ['helper.fee(1)', 'helper: RATE fee'],
    ['helper.total(1)', 'helper: RATE fee logged total; inner: tax'],
    ['sorted([1], key=helper.fee)', 'helper: RATE fee'],
    ['help(other)', 'helper: other'],
    ['print(money)', 'helper: Money RATE fee'],
    ['getattr(inner, input())', 'inner: any'],
    ['dir(inner)', 'inner: any'],
    ['import missing.part', 'missing.part: any; missing: any'],
    ['1 + 1', '']
  ])('%s', async ([source, expected]) => {
    const flows = await flowsOf([
      'import helper, inner\nfrom helper import other\nmoney = helper.Money()',
      source
    ]);
    const shown = [...flows[1].modules].map(
      ([name, members]) =>
        `${name}: ${
          members
            ? [...members]
                .filter(one => NAMES.test(one))
                .sort()
                .join(' ')
            : 'any'
        }`
    );
    expect(shown.sort().join('; ')).toBe(expected);
  });

  test('the first import runs the decorators, and no other function', async () => {
    const [{ modules: used }] = await flowsOf(['import helper']);
    const members = [...used.get('helper')!].filter(one => NAMES.test(one));
    expect(members).toEqual(['logged']);
  });

  test('a pure function neither reads nor writes the state of its module', async () => {
    const [, flow] = await flowsOf(['import inner', 'inner.tax(1)']);
    const states = [...flow.stateReads.keys(), ...flow.stateWrites];
    expect(states.filter(state => state.includes('module'))).toEqual([]);
  });

  test('a call runs the version of its own step, with no new import', async () => {
    const version = (body: string) =>
      modulesOf({
        'm.py': `class A:\n    def f(self, xs):\n        ${body}\ndef f(xs):\n    ${body}\n`
      });
    const [reads, changes] = [version('len(xs)'), version('xs.clear()')];
    const added = modulesOf({
      'm.py': `${reads.get('m')!.source}def g(xs):\n    xs.clear()`
    });
    const flows = await flowsOf([
      ['import m\nfrom m import f\nxs, a = [], m.A()', reads],
      ['f(xs); a.f(xs)', reads],
      ['f(xs)', changes],
      ['a.f(xs)', changes],
      ['f(xs); a.f(xs)', added],
      ['m.g(xs)', added]
    ]);
    expect(flows.slice(1).map(({ mutates }) => mutates)).toEqual([
      false,
      true,
      true,
      false,
      true
    ]);
  });

  test('an import runs the top level again only if more than a function has changed', async () => {
    const version = (digits: number, body: string) =>
      modulesOf({
        'a.py': 'import b',
        'b.py': `import numpy as np\nnp.set_printoptions(precision=${digits})\ndef f():\n    ${body}`
      });
    const flows = await flowsOf(
      [version(2, 'pass'), version(2, 'return 1'), version(3, 'return 1')].map(
        one => ['import a', one]
      )
    );
    expect(flows.map(({ settings }) => settings.length > 0)).toEqual([
      true,
      false,
      true
    ]);
  });
});
