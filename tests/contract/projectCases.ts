// Notebooks with modules and data files, and what Run Changed does after each change.

export interface Change {
  /** Null removes a file. */
  files?: Record<string, string | null>;
  /** Python that another process runs in the notebook's folder. */
  outside?: string;
  /** A cell's number, and its new source. */
  edit?: [number, string];
  clear?: true;
  /** The numbers of the cells that run; `restart` if only a new kernel will do. */
  ran?: number[] | 'restart';
  /** Of one of them. */
  cause?: string;
  /** By cell number, its text afterwards. */
  shows: Record<number, string>;
  fails?: true;
}

export interface ProjectCase {
  name: string;
  files?: Record<string, string>;
  /** Python that makes the files which are no text. */
  setUp?: string;
  cells: string[];
  failsAtFirst?: true;
  changes: Change[];
}

const fee = (rate: number, rest = '') =>
  `def fee(x):\n    return x * ${rate}\n${rest}`;
const SLOW = 'model = sum(range(9))';
const CLEAN = 'def clean(table):\n    return table.dropna()\n';
const SALES = 'region,units\nn,1\nn,2\ns,4\n';

/** Each host is held to these. */
export const COMMON_CASES: ProjectCase[] = [
  {
    name: 'an edit of a module reaches the cells that call it',
    files: { 'helper.py': fee(2, 'def other():\n    return 1\n') },
    cells: [
      'import helper',
      'print(helper.fee(1160))',
      'print(helper.other())'
    ],
    changes: [
      {
        files: { 'helper.py': fee(3, 'def other():\n    return 1\n') },
        ran: [2],
        cause: 'fee changed in helper.py',
        shows: { 2: '3480' }
      },
      {
        files: { 'helper.py': fee(4, 'def other():\n    return 1\n') },
        edit: [2, 'print(helper.fee(10))'],
        shows: { 2: '40', 3: '1' }
      }
    ]
  },
  {
    name: 'a new data file reruns its reader and the dependants',
    files: { 'data.csv': '1\n2\n' },
    cells: [
      "rows = open('data.csv').read().split()",
      SLOW,
      'print(len(rows), model)'
    ],
    changes: [
      {
        files: { 'data.csv': '1\n2\n3\n' },
        ran: [1, 3],
        cause: 'data.csv has changed',
        shows: { 3: '3 36' }
      }
    ]
  },
  {
    name: 'a module that a cell writes',
    cells: [
      '%%writefile gen.py\ndef f():\n    return 1',
      'import gen',
      'print(gen.f())'
    ],
    changes: [
      {
        edit: [1, '%%writefile gen.py\ndef f():\n    return 222'],
        shows: { 3: '222' }
      },
      {
        edit: [1, '%%writefile gen.py\nN = int("7")\ndef f():\n    return N'],
        shows: { 3: '7' }
      }
    ]
  },
  {
    name: 'a name that a module gains after its import failed',
    files: { 'tools.py': 'def g():\n    return 0\n' },
    cells: ['from tools import f', 'print(f())'],
    failsAtFirst: true,
    changes: [
      {
        files: {
          'tools.py': 'def g():\n    return 0\ndef f():\n    return 5\n'
        },
        ran: [1, 2],
        shows: { 2: '5' }
      }
    ]
  },
  {
    name: 'under %autoreload',
    files: { 'helper.py': fee(2) },
    cells: [
      '%load_ext autoreload\n%autoreload 2',
      'import helper',
      'print(helper.fee(1160))'
    ],
    changes: [
      { files: { 'helper.py': fee(3) }, ran: [3], shows: { 3: '3480' } }
    ]
  },
  {
    name: 'a plot edit behind a function of a module',
    files: { 'helper.py': CLEAN },
    cells: [
      'import pandas as pd, helper',
      "raw = pd.DataFrame({'y': [1, None, 3]})",
      'df = helper.clean(raw)',
      'fit = df.y.mean()',
      "print(df.y.plot(title='Fit').get_title())"
    ],
    changes: [
      {
        edit: [5, "print(df.y.plot(title='New').get_title())"],
        ran: [5],
        shows: { 5: 'New' }
      }
    ]
  },
  {
    name: 'a column that is set again',
    files: { 'sales.csv': SALES },
    cells: [
      'import pandas as pd',
      'rate = .2',
      "df = pd.read_csv('sales.csv')",
      "stats = df.groupby('region')['units'].sum()",
      "df['gross'] = df.units * rate",
      'print(df.gross.sum())'
    ],
    changes: [{ edit: [2, 'rate = .5'], ran: [2, 5, 6], shows: { 6: '3.5' } }]
  },
  {
    name: 'a module that sets an option as it is imported',
    files: {
      'helper.py':
        'import numpy as np\nnp.set_printoptions(precision=2)\ndef f(a):\n    return a * 2\n'
    },
    cells: [
      'import numpy as np',
      'a = np.array([1/3]); print(a)',
      'import helper',
      "print(helper.f(a), 'x')"
    ],
    changes: [
      {
        edit: [4, "print(helper.f(a), 'y')"],
        ran: [4],
        shows: { 2: '[0.33333333]', 4: '[0.67] y' }
      }
    ]
  },
  {
    name: 'cleared outputs come back, and a silent cell is left alone',
    cells: [SLOW, 'print(model)', 'print(0)'],
    changes: [
      { clear: true, edit: [3, 'print(1)'], shows: { 2: '36', 3: '1' } }
    ]
  }
];

const reading = (
  name: string,
  make: (n: number) => string,
  read: string
): ProjectCase => ({
  name,
  setUp: make(1),
  cells: [
    `def total(name='t'):\n    ${read.replaceAll('\n', '\n    ')}`,
    SLOW,
    'print(total())'
  ],
  changes: [{ outside: make(2), ran: [3], shows: { 3: '2' } }]
});
const parquet = (path: string) => (n: number) =>
  `import os, polars; os.makedirs('parts', exist_ok=True); polars.DataFrame({'a': [${n}]}).write_parquet('${path}')`;
const account = (rate: number, more = '') =>
  `class Account:\n${more}    def __init__(self, n):\n        self.n = n\n    @property\n    def fee(self):\n        return self.n * ${rate}\n`;
const cached = (rate: number) =>
  `import functools\n${fee(rate)}@functools.lru_cache\ndef load():\n    return fee(int(open('n.txt').read()))\n`;
const saving = (text: string) =>
  `print((helper.OUT / 'a.txt').write_text('${text}'))`;
const logged = (rate: number) =>
  `import logging\nlog = logging.getLogger('h')\nlog.addHandler(logging.FileHandler('run.log'))\ndef fit():\n    log.warning('fit')\ndef price(n):\n    log.warning('price')\n    return n * ${rate}\n`;

/** Of the kernel's side, which is the same under every host. */
export const KERNEL_CASES: ProjectCase[] = [
  {
    name: 'the same contents, a comment and an unused function outdate nothing',
    files: { 'helper.py': fee(2), 'data.csv': '5' },
    cells: ['import helper', "print(helper.fee(int(open('data.csv').read())))"],
    changes: [
      { files: { 'helper.py': fee(2), 'data.csv': '5' }, ran: [], shows: {} },
      {
        files: {
          'helper.py': `\ufeff# Fees.\r\nimport os\r\n${fee(2, 'def new():\n    return os.sep\n').replaceAll('\n', '\r\n')}`
        },
        ran: [],
        shows: { 2: '10' }
      },
      { edit: [2, 'print(helper.new())'], ran: [2], shows: { 2: '/' } }
    ]
  },
  {
    name: 'names that were imported from a module, and living instances',
    files: { 'bank.py': account(2) + fee(2) },
    cells: [
      'from bank import Account, fee',
      'mine = Account(5)',
      'print(mine.fee)',
      'print(fee(1))'
    ],
    changes: [
      { files: { 'bank.py': account(3) + fee(2) }, shows: { 3: '15', 4: '2' } },
      {
        files: { 'bank.py': account(3) + fee(7) },
        ran: [4],
        shows: { 4: '7' }
      },
      {
        files: { 'bank.py': account(4, '    kind = 1\n') + fee(7) },
        ran: [1, 2, 3, 4],
        cause: 'bank.py has changed',
        shows: { 3: '20' }
      },
      {
        files: { 'bank.py': account(4, '    kind = 1\n') },
        fails: true,
        shows: {}
      }
    ]
  },
  {
    name: 'constants, also by way of another module of a package',
    files: {
      'pkg/__init__.py': '',
      'pkg/config.py': 'RATE = 2\nTITLE = "a"\n',
      'pkg/fees.py':
        'from .config import RATE\ndef fee(x):\n    return x * RATE\n'
    },
    cells: [
      'from pkg import config, fees',
      'print(fees.fee(10))',
      'print(config.TITLE)'
    ],
    changes: [
      {
        files: { 'pkg/config.py': 'RATE = 2\nTITLE = "b"\n' },
        ran: [3],
        cause: 'TITLE changed in pkg/config.py',
        shows: { 3: 'b' }
      },
      {
        files: { 'pkg/config.py': 'RATE = 3\nTITLE = "b"\n' },
        shows: { 2: '30' }
      }
    ]
  },
  {
    name: 'a module that is broken, and then mended',
    files: { 'helper.py': fee(2) },
    cells: ['import helper', SLOW, 'print(helper.fee(1))'],
    changes: [
      { files: { 'helper.py': 'def fee(:' }, fails: true, shows: {} },
      { files: { 'helper.py': fee(3) }, ran: [1, 3], shows: { 3: '3' } }
    ]
  },
  {
    name: 'a module that was missing',
    cells: [
      'try:\n    from extra import N\nexcept ImportError:\n    N = 0',
      'print(N)'
    ],
    changes: [
      { files: { 'extra.py': 'N = 4' }, ran: [1, 2], shows: { 2: '4' } }
    ]
  },
  {
    name: 'what a module has cached, or has read as it was imported',
    files: {
      'helper.py': cached(2),
      'settings.py': "UNIT = open('unit.txt').read()",
      'n.txt': '1',
      'unit.txt': 'kg'
    },
    cells: ['import helper, settings', 'print(helper.load(), settings.UNIT)'],
    changes: [
      { files: { 'n.txt': '5' }, shows: { 2: '10 kg' } },
      { files: { 'helper.py': cached(3) }, shows: { 2: '15 kg' } },
      { files: { 'unit.txt': 'lb' }, shows: { 2: '15 lb' } }
    ]
  },
  {
    name: 'a cached file that the cell read first',
    files: { 'helper.py': cached(2), 'n.txt': '1' },
    cells: ['import helper', "print(open('n.txt').read(), helper.load())"],
    changes: [{ files: { 'n.txt': '5' }, shows: { 2: '5 10' } }]
  },
  {
    name: 'a module that makes its folder, and reads in a comprehension',
    files: {
      'helper.py': `import os\nif not os.path.exists('out'):\n    os.mkdir('out')\n${fee(2)}def load(names):\n    return [open(name).read() for name in names]\n`,
      'n.txt': '1'
    },
    cells: [
      'import helper',
      'model = helper.fee(1)',
      "print(helper.load(['n.txt']))"
    ],
    changes: [
      { ran: [], shows: {} },
      { files: { 'n.txt': '2' }, ran: [3], shows: { 3: "['2']" } }
    ]
  },
  {
    name: 'a module that makes the folder into which a cell saves',
    files: {
      'helper.py': `from pathlib import Path\nOUT = Path(__file__).parent / 'out'\nOUT.mkdir(exist_ok=True)\n${fee(2)}`
    },
    cells: ['import helper', 'model = helper.fee(1)', saving('a')],
    changes: [
      { edit: [3, saving('bb')], ran: [1, 3], shows: { 3: '2' } },
      {
        outside: "import shutil; shutil.rmtree('out')",
        edit: [3, saving('c')],
        shows: { 3: '1' }
      }
    ]
  },
  {
    name: 'a module that keeps a log',
    files: { 'helper.py': logged(2) },
    cells: ['import helper', 'model = helper.fit()', 'print(helper.price(1))'],
    changes: [
      { edit: [3, 'print(helper.price(2))'], ran: [3], shows: { 3: '4' } },
      { files: { 'helper.py': logged(3) }, ran: [3], shows: { 3: '6' } }
    ]
  },
  {
    name: 'a file that two modules read as they are imported',
    files: {
      'one.py': "UNIT = open('unit.txt').read()",
      'two.py': "UNIT = open('unit.txt').read()",
      'unit.txt': 'kg'
    },
    cells: ['import one, two', 'print(one.UNIT, two.UNIT)'],
    changes: [{ files: { 'unit.txt': 'lb' }, shows: { 2: 'lb lb' } }]
  },
  {
    name: 'an import that is added beside a module',
    files: { 'helper.py': fee(2) },
    cells: ['import helper', 'model = helper.fee(1)'],
    changes: [{ edit: [1, 'import helper, math'], ran: [1], shows: {} }]
  },
  {
    name: 'a setting that a module reads as it is imported',
    files: { 'helper.py': "import os\nUNIT = os.environ['UNIT']" },
    cells: [
      "import os\nos.environ['UNIT'] = 'kg'",
      'import helper',
      'print(helper.UNIT)'
    ],
    changes: [
      { edit: [1, "import os\nos.environ['UNIT'] = 'lb'"], shows: { 3: 'lb' } }
    ]
  },
  {
    name: 'a list that a module keeps starts anew',
    files: { 'log.py': 'seen = []\ndef add(x):\n    seen.append(x)\n' },
    cells: ['import log', SLOW, 'log.add(1)', 'print(log.seen)'],
    changes: [{ edit: [3, 'log.add(2)'], ran: [1, 3, 4], shows: { 4: '[2]' } }]
  },
  {
    name: 'a seed that a module sets as it is imported',
    files: { 'helper.py': 'import random\nrandom.seed(0)\n' },
    cells: ['import random, helper', SLOW, 'print(random.randrange(100))'],
    changes: [
      {
        edit: [3, "print(random.randrange(100), 'x')"],
        ran: [1, 3],
        shows: { 3: '49 x' }
      }
    ]
  },
  {
    name: 'an old function that changed its argument',
    files: { 'helper.py': 'def top(xs):\n    xs.sort()\n    return xs[-1]\n' },
    cells: [
      'import helper',
      'xs = [2, 1]',
      'print(helper.top(xs))',
      'print(xs)'
    ],
    changes: [
      {
        files: { 'helper.py': 'def top(xs):\n    return max(xs)\n' },
        shows: { 3: '2', 4: '[2, 1]' }
      }
    ]
  },
  {
    name: 'a cell that reloads its module',
    files: { 'helper.py': fee(2) },
    cells: [
      'from helper import fee',
      'import importlib, helper\n_ = importlib.reload(helper)',
      'print(fee(1), helper.fee(1))'
    ],
    changes: [{ files: { 'helper.py': fee(3) }, shows: { 3: '3 3' } }]
  },
  {
    name: 'a setting that the module no longer makes',
    files: {
      'helper.py': `import os\nos.environ['HELPER_MODE'] = 'x'\n${fee(2)}`
    },
    cells: ['import os, helper', "print(os.environ.get('HELPER_MODE'))"],
    changes: [
      { files: { 'helper.py': fee(2) }, ran: 'restart', shows: { 2: 'None' } }
    ]
  },
  {
    name: 'a file of environment variables',
    files: { '.env': 'REGION=north' },
    cells: [
      "import os\nlist(map(lambda line: os.environ.setdefault(*line.split('=')), open('.env')));",
      "print(os.environ['REGION'])"
    ],
    changes: [
      {
        files: { '.env': 'REGION=south' },
        ran: 'restart',
        shows: { 2: 'south' }
      }
    ]
  },
  {
    name: 'folders that were listed, and paths that were looked for',
    files: { 'data/a.csv': '', 'data/deep/b.csv': '' },
    cells: [
      'import glob, os, pathlib',
      "print(len(glob.glob('data/*.csv')))",
      "print(len(os.listdir('data')))",
      "print(len(list(pathlib.Path('data').rglob('*.csv'))))",
      "print(os.path.exists('flag'))"
    ],
    changes: [
      { files: { 'data/notes.txt': '' }, ran: [3], shows: { 3: '3' } },
      { files: { 'data/deep/c.csv': '' }, ran: [4], shows: { 4: '3' } },
      { files: { 'data/a.csv': null }, ran: [2, 3, 4], shows: { 2: '0' } },
      { files: { flag: '' }, ran: [5], shows: { 5: 'True' } }
    ]
  },
  {
    name: 'a log and the other files that the notebook itself writes',
    cells: [
      "import logging, os, tempfile\nlogging.basicConfig(filename='run.log', level='INFO')",
      "print(len(open('run.log').read()))",
      "logging.info('fitted')",
      "with open('part.txt', 'w') as f: f.write('made')",
      "print(open('part.txt').read())",
      "with tempfile.TemporaryDirectory() as d:\n    open(d + '/x', 'w').close()\n    open(d + '/x').close()"
    ],
    changes: [
      { ran: [], shows: { 5: 'made' } },
      { files: { 'part.txt': 'spoilt' }, shows: { 5: 'made' } }
    ]
  },
  {
    name: 'a file that is read again for a change in place',
    files: { 'data.csv': '1 2' },
    cells: [
      "xs = open('data.csv').read().split()",
      'n = len(xs)',
      "xs.append('a')",
      'print(xs, n)'
    ],
    changes: [
      {
        edit: [3, "xs.append('b')"],
        ran: [1, 3, 4],
        shows: { 4: "['1', '2', 'b'] 2" }
      }
    ]
  },
  {
    name: 'files that another process reads',
    files: { 'n.txt': '1', 'bins/a.bin': '1', 'sum.sh': 'cat bins/*' },
    cells: [
      'import subprocess',
      "name = 'n.txt'\n!cat {name}",
      "#| depends: bins/*.bin\nprint(subprocess.check_output(['sh', 'sum.sh'], text=True))"
    ],
    changes: [
      { files: { 'n.txt': '2' }, shows: { 2: '2' } },
      { files: { 'bins/b.bin': '2' }, shows: { 3: '12' } },
      { files: { 'sum.sh': 'cat bins/b*' }, shows: { 3: '2' } }
    ]
  },
  reading(
    'polars',
    parquet('t.parquet'),
    "import polars\nreturn polars.scan_parquet(f'{name}.parquet').collect()['a'].sum()"
  ),
  reading(
    'pyarrow, on a folder',
    parquet('parts/t.parquet'),
    "import pyarrow.parquet as pq\nreturn pq.read_table('par' + 'ts')['a'][0]"
  ),
  reading(
    'DuckDB, on a pattern',
    parquet('parts/t.parquet'),
    `import duckdb\nreturn duckdb.sql(f"select sum(a) from 'parts/{name}*.parquet'").fetchall()[0][0]`
  ),
  {
    name: 'SQLite, which the notebook also writes',
    setUp:
      "import sqlite3; sqlite3.connect('t.db').executescript('pragma journal_mode=wal; create table t(a); insert into t values (1)')",
    cells: [
      "import sqlite3\ncon = sqlite3.connect('t.db')",
      "print(con.execute('select sum(a) from t').fetchone()[0])",
      "_ = con.executescript('create table if not exists seen(a)')"
    ],
    changes: [
      { ran: [], shows: { 2: '1' } },
      {
        outside:
          "import sqlite3; sqlite3.connect('t.db').executescript('insert into t values (2)')",
        shows: { 2: '3' }
      }
    ]
  }
];
