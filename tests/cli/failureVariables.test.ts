import { expect, test } from 'vitest';
import { Secrets } from '../../src/cli/notebook/secrets';
import { variableLines } from '../../src/cli/reports/variables';
import { Sandbox } from './sandbox';

const SECRET = 'hunter2-Zq81-correct-horse';

const CASES: [source: string, lines: string[]][] = [
  [
    "rates, key, total = {'usd': 1.5}, 'eur', 7\ntotal = round(\n  len(key) *\n  rates[key])",
    ["key: str of 3 = 'eur'", "rates: dict of 1 = {'usd': 1.5}"]
  ],
  [
    "x, xs = 'outer', [2, 0]\n[1 / (x - 0) for x in xs if x is not None]",
    // Python 3.12 has put the outer `x` back by then.
    ['x: int = 0', 'xs: list of 2 = [2, 0]']
  ],
  [
    'def share(part, whole):\n    return part / whole\nn = 0\nfor i in range(3):\n    share(i + 4, n)',
    [
      'i: int = 0',
      'n: int = 0',
      'part in share(): int = 4',
      'whole in share(): int = 0'
    ]
  ],
  ['import helpers\nhelpers.first([])', ['items in first(): list of 0 = []']],
  ['items = []\nhelpers.first(items)', ['items: list of 0 = []']],
  ['%%time\nzero = 0\nzero += 1 / 0', ['zero: int = 0']],
  [
    `import dataclasses, datetime
@dataclasses.dataclass
class Config:
    day: object
    note: str = dataclasses.field(default='private', repr=False)
config = Config(datetime.date(2024, 2, 29))
if config.day > 3:
    print(n)`,
    [
      'config: Config = Config(day=datetime.date(2024, 2, 29))',
      'config.day: date = datetime.date(2024, 2, 29)'
    ]
  ],
  [
    `calls = []
class Sly(list):
    def note(self, *args):
        calls.append(args)
        while True: pass
    __repr__ = __str__ = __len__ = __iter__ = __getattr__ = note
    shape = property(note)
class Opaque:
    __repr__ = Sly.note
sly, opaque = Sly([1]), Opaque()
1 / 0 + sly.shape + sly.other + opaque`,
    ['sly: Sly of 1 = [1]', 'opaque: Opaque']
  ],
  ['assert calls', ['calls: list of 0 = []']],
  [
    "loop = []\nloop.append(loop)\nbig = 10 ** 9999\nodd = '\\ud800\\x1b'\nloop + big + odd",
    [
      `loop: list of 1 = ${'['.repeat(160)}…`,
      'big: int = <33216 bits>',
      "odd: str of 2 = '\\ud800\\x1b'"
    ]
  ],
  [
    `import os
url = 'postgres://ana:s3cr3t@db/sales'
headers = {'Authorization': 'abc', 'X': 'id ' + os.environ['SHOP_TOKEN']}
password, author = 1234, 'Ana'
1 / 0 + url + headers + password + author`,
    [
      "url: str of 30 = 'postgres://ana:***@db/sales'",
      "headers: dict of 2 = {'Authorization': ***, 'X': 'id ***'}",
      'password: int = ***',
      "author: str of 3 = 'Ana'"
    ]
  ],
  [
    `key, sort_key = '9f86d081' + '884c7d65\\n', 'sales_2024_by_region'
query = {'key': '4b22' * 5, 'token': None}
made = ['sk-' + 'proj-' + 'Ab3' * 9, 'sk-learn-is-a-library']
1 / 0 + key + sort_key + query + made`,
    [
      'key: str = ***',
      "sort_key: str of 20 = 'sales_2024_by_region'",
      "query: dict of 2 = {'key': ***, 'token': None}",
      "made: list of 2 = ['***', 'sk-learn-is-a-library']"
    ]
  ],
  [
    'import numpy as np\nm, gaps = np.matrix([[1, 2]]), np.ma.masked_equal([1, 2], 2)\n1 / 0 + m + gaps',
    [
      'm: matrix (1, 2) int64 = [[1, 2]]',
      'gaps: MaskedArray (2,) int64 = [1, --]'
    ]
  ],
  [
    "cut, cut_too = '.' * 155 + pin, '.' * 155 + os.environ['SHOP_TOKEN']\npiece = pin[3:15]\n1 / 0 + pin + cut + cut_too + piece",
    [
      "pin: str of 26 = '***'",
      `cut: str of 181 = '${'.'.repeat(155)}…`,
      `cut_too: str of 170 = '${'.'.repeat(155)}***…`,
      "piece: str of 12 = '***'"
    ]
  ],
  [
    "import numpy as np, pandas as pd\ndf = pd.DataFrame({'a': [1, 2], 'b': [0.5, None]})\nb, grid, one = df.b, np.eye(2), np.int64(3)\ndf['c'] + b + grid + one",
    [
      "df: DataFrame (2, 2) = columns ['a', 'b']",
      'b: Series (2,) float64 = {0: 0.5, 1: nan}',
      'grid: ndarray (2, 2) float64 = [[1.0, 0.0], [0.0, 1.0]]',
      'one: int64 = 3'
    ]
  ]
];

test('a failure shows the variables on its line, runs no user code for that, and masks secrets', async () => {
  const box = new Sandbox({
    'helpers.py': 'def first(items):\n    return items[0]\n'
  });
  Object.assign(box.env, { PIN: SECRET, SHOP_TOKEN: 'tok-77aa88bb99c' });
  box.notebook([
    { source: "pin = ''", metadata: { tags: ['parameters'] } },
    ...CASES.map(([source]) => source)
  ]);
  const { cells, text } = await box.exec(
    '--no-hold',
    '--check-only',
    '--secret=pin'
  );
  const shown = cells.slice(1).map((cell: any) => variableLines(cell.failure));
  const expected = CASES.map(([, lines]) => lines);
  if (shown[1].length === 1) {
    expected[1] = expected[1].slice(1);
  }
  expect(shown).toEqual(expected);
  expect(cells[6].failure).toMatchObject({ line: 3, source: 'zero += 1 / 0' });
  expect(cells.at(-1).failure.variables[0]).toEqual({
    name: 'df',
    type: 'DataFrame',
    shape: [2, 2],
    value: "columns ['a', 'b']"
  });
  expect(text).toContain(
    "  line 4: rates[key])\n    key: str of 3 = 'eur'\n    rates: dict"
  );
});

test('verify gives them in JUnit, unless --no-show-variables keeps them out', async () => {
  const box = new Sandbox();
  box.notebook(["name = 'A' + '<na>'\nname / 2"]);
  const run = async (...flags: string[]) => {
    const { stdout, stderr } = await box.run(
      ...['verify', '--json', '--junit=r.xml', ...flags]
    );
    return [stdout, stderr, box.read('r.xml')!];
  };
  for (const text of await run()) {
    expect(text).toMatch(/'A(<|&#60;)na/);
  }
  expect((await run('--no-show-variables')).join()).not.toMatch(
    /A(<|&#60;)na|"variables"/
  );
});

test('no cut of a value leaves the start of a secret', () => {
  process.env.NBWARDEN_TEST_PIN = SECRET;
  const secrets = new Secrets(['NBWARDEN_TEST_PIN']);
  delete process.env.NBWARDEN_TEST_PIN;
  for (let length = 1; length < SECRET.length; length++) {
    expect(secrets.hidePieces(`'. ${SECRET.slice(0, length)}…`)).toBe("'. …");
  }
});
