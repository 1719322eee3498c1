// Setting a column or a key again needs no new table, and gives what a full run gives.
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { EditedNotebook } from './editedNotebook';
import { act } from './sessions';

const SEED = Number(process.env.NBWARDEN_SEED ?? 1);
const RUNS = Number(process.env.NBWARDEN_RUNS ?? 25);

const TABLE =
  "import pandas as pd\ndf = pd.DataFrame({'region': ['n', 's'], 'units': [1, 2]})";
const STATS = "stats = df.groupby('region')['units'].sum()\nstats";

describe('after an edit to the first cell, Run Changed runs', () => {
  test.for<[string, string[], string, number[]]>([
    [
      'the cell that sets the column',
      ['rate = .2', TABLE, STATS, "df['gross'] = df.units * rate"],
      'rate = .3',
      [1, 4]
    ],
    [
      'the columns that follow from it, and the cells that see them',
      [
        'rate = 2',
        TABLE,
        "df['a'] = df['units'] * rate",
        "df['b'] = df.units + 1",
        "df['c'] = df.a + df.b",
        "df['b'].sum()",
        'df'
      ],
      'rate = 3',
      [1, 3, 5, 7]
    ],
    [
      'a cell that then shows the table',
      ['rate = 2', TABLE, STATS, "df['a'] = rate\ndf.head()"],
      'rate = 3',
      [1, 4]
    ],
    [
      'the cell that sets the key',
      ['n = 1', "d = {'k': 0}", "d['a'] = [n]", "d['b'] = [5]", "d['b']", 'd'],
      'n = 2',
      [1, 3, 6]
    ],
    [
      'the table too, if the cell reads the column',
      ['rate = 2', TABLE, "df['units'] = df.units * rate", 'df'],
      'rate = 3',
      [1, 2, 3, 4]
    ],
    [
      'the table too, if the cell reads all of it first',
      ['rate = 2', TABLE, "df['a'] = df.shape[1] * rate", 'df'],
      'rate = 3',
      [1, 2, 3, 4]
    ],
    [
      'the table too, if its first column decides its rows',
      [
        'n = 2',
        'import pandas as pd\ndf = pd.DataFrame()',
        "df['a'] = pd.Series(range(n))",
        'df'
      ],
      'n = 3',
      [1, 2, 3, 4]
    ],
    [
      'the table too, for a column of it, whose type an item changes',
      ['x = .5', `${TABLE}\ns = df['units']`, "s['total'] = x", 's'],
      'x = 1',
      [1, 2, 3, 4]
    ]
  ])('%s', { timeout: 0 }, async ([, sources, edited, expected]) => {
    const notebook = new EditedNotebook(sources);
    await notebook.run(notebook.cells);
    notebook.edit(1, edited);
    expect(await notebook.runChanged()).toEqual(expected);
  });
});

test(
  'a slip in the cell that sets a column costs no new table',
  { timeout: 0 },
  async () => {
    const notebook = new EditedNotebook([
      TABLE,
      STATS,
      "df['a'] = df.unts",
      'df'
    ]);
    await notebook.run(notebook.cells.slice(0, 3));
    notebook.edit(3, "df['a'] = df.units");
    expect(await notebook.runChanged()).toEqual([3, 4]);
  }
);

test.for([
  [
    'tables',
    "import pandas as pd\nmake = lambda: pd.DataFrame({'a': [1], 'b': [2], 'c': [3]})",
    ['X.K = N', 'X.loc[0, "K"] = N', 'X["K"] = Y.L + N', 'X = Y.copy()']
  ],
  [
    'dictionaries',
    "make = lambda: {'a': [1], 'b': [2], 'c': [3]}",
    ['X["K"] = [N]', 'X["K"].append(N)', 'X["K"] = Y["L"]', 'X.update(K=[N])']
  ]
] as const)(
  'seeded edits give the outputs of a full run: %s',
  { timeout: 0 },
  async ([, opening, own]) => {
    const pick = <T>(...values: T[]) => fc.noBias(fc.constantFrom(...values));
    const form = pick(
      ...own,
      ...own,
      'X["K"] = Y["L"] * N',
      'X["M"] = Y["L"] * N',
      'X["M"] = Y["L"] * N',
      'print(X["K"])',
      'print(X)',
      'X = Y',
      'X = make()'
    );
    const statement = fc
      .record({
        form,
        X: pick('p', 'p', 'q'),
        Y: pick('p', 'q'),
        K: pick('a', 'b'),
        L: pick('a', 'b', 'c'),
        M: pick('x', 'y'),
        N: pick('1', '2', '3')
      })
      .map(parts =>
        parts.form.replace(/\b[XYKLMN]\b/g, letter => parts[letter as 'X'])
      );
    const source = fc
      .array(statement, { minLength: 1, maxLength: 2 })
      .map(lines => lines.join('\n'));
    const place = fc.noBias(fc.nat(99));
    const action = fc.record({
      kind: pick('edit', 'edit+run', 'move', 'insert', 'run', 'delete'),
      at: place,
      to: place,
      source
    });
    const count = { rounds: 0, compared: 0 };
    await fc.assert(
      fc.asyncProperty(
        fc.array(source, { minLength: 4, maxLength: 7 }),
        fc.array(action, { minLength: 1, maxLength: 3 }),
        async (sources, actions) => {
          const notebook = new EditedNotebook([
            `${opening}\np, q = make(), make()`,
            ...sources,
            'print(p, q)'
          ]);
          await notebook.run(notebook.cells);
          for (const one of actions) {
            await notebook.run([act(notebook.cells, one) ?? []].flat());
            count.rounds++;
            count.compared += (await notebook.runChanged()) ? 1 : 0;
          }
        }
      ),
      { seed: SEED, numRuns: RUNS }
    );
    expect(count.compared / count.rounds).toBeGreaterThan(0.8);
  }
);
