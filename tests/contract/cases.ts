/**
 * Notebooks and the reports that every host must give for them.
 *
 * A host puts a case's notebook and `files` in a new folder that is a project
 * root, and does its runs in order, with nobody to ask. Safe mode is on unless
 * a run says otherwise, cells without effects need no approval, and local
 * imports are on. No result depends on whether two runs share a kernel.
 */
import { unread } from '../support/unread';

export interface ContractCell {
  source: string;
  /** Default: code. */
  type?: 'markdown' | 'raw';
  id?: string;
  metadata?: Record<string, unknown>;
  /** Printed text that is saved in the file, with the execution count 99. */
  saved?: string;
  /** The name of an error that is saved in the file. */
  savedError?: string;
}

export type ContractChoice =
  | { kind: 'to-cell' | 'needed'; cell: string }
  | { kind: 'first'; count: number }
  | { kind: 'through-chapter'; chapter: string };

/** Named as in JupyterLab's settings. */
export interface ContractSettings {
  safeMode?: false;
  blockMagics?: true;
  skipTags?: string[];
  allow?: string[];
  okDests?: string[];
  okEffects?: string[];
  httpReplay?: true;
  cacheDomains?: string[];
}

export interface ExpectedCell {
  index: number;
  status: string;
  stdout?: string;
  /** A part of the message. */
  message?: string;
}

export interface ContractRun {
  /** Default: all. */
  choice?: ContractChoice;
  timeout?: number;
  /** Default: false. */
  keepGoing?: true;
  settings?: ContractSettings;
  expect:
    | {
        status: string;
        /** Every cell of the report. */
        cells: ExpectedCell[];
        /** A part of each warning. Default: there are none. */
        warnings?: string[];
      }
    /** A part of the error; nothing runs. */
    | { rejects: string };
}

export interface ContractCase {
  name: string;
  /** A string is a code cell. */
  cells: (string | ContractCell)[];
  metadata?: Record<string, unknown>;
  /** Text by path. */
  files?: Record<string, string>;
  runs: ContractRun[];
  /** Text by path after the last run; null for a file that must not exist. */
  filesAfter?: Record<string, string | null>;
  /** The indexes of cells whose `saved` output and count are still there at the end. */
  untouched?: number[];
}

/** The case as an nbformat 4.5 document. */
export function notebookOf({
  cells,
  metadata
}: Pick<ContractCase, 'cells' | 'metadata'>) {
  const kernelspec = {
    display_name: 'Python 3',
    language: 'python',
    name: 'python3'
  };
  return {
    cells: cells.map((given, index) => {
      const cell = typeof given === 'string' ? { source: given } : given;
      const { source, type, id, saved, savedError } = cell as ContractCell;
      const results = {
        execution_count: saved ? 99 : null,
        outputs: saved
          ? [{ name: 'stdout', output_type: 'stream', text: [saved] }]
          : savedError
            ? [
                {
                  output_type: 'error',
                  ename: savedError,
                  evalue: '',
                  traceback: []
                }
              ]
            : []
      };
      return {
        cell_type: type ?? 'code',
        id: id ?? `cell-${index}`,
        metadata: (cell as ContractCell).metadata ?? {},
        source: source.split(/(?<=\n)/),
        ...(type ? {} : results)
      };
    }),
    metadata: { kernelspec, ...metadata },
    nbformat: 4,
    nbformat_minor: 5
  };
}

/** What is wrong with a notebook's report, in words; empty if it is as expected. */
export function differences(
  report: any,
  expected: Exclude<ContractRun['expect'], { rejects: string }>
): string[] {
  const outline = (status: string, cells: ExpectedCell[]) =>
    `${status}: ${cells.map(cell => `${cell.index} ${cell.status}`).join(', ')}`;
  const [found, wanted] = [report, expected].map(({ status, cells }) =>
    outline(status, cells)
  );
  if (found !== wanted) {
    return [`expected ${wanted}; got ${found} (${report.message})`];
  }
  const faults = expected.cells.flatMap(({ stdout, message = '' }, at) => {
    const cell = report.cells[at];
    return (stdout ?? cell.stdout) === cell.stdout &&
      cell.message.includes(message)
      ? []
      : [`unexpected cell: ${JSON.stringify(cell)}`];
  });
  const { warnings = [] } = expected;
  return report.warnings.length === warnings.length &&
    warnings.every((part, at) => report.warnings[at].includes(part))
    ? faults
    : [...faults, `unexpected warnings: ${JSON.stringify(report.warnings)}`];
}

const md = (source: string): ContractCell => ({ source, type: 'markdown' });
const tagged = (source: string, ...tags: string[]): ContractCell => ({
  source,
  metadata: { tags }
});
const ok = (index: number, stdout?: string): ExpectedCell => ({
  index,
  status: 'ok',
  stdout
});
const is = (index: number, status: string, message?: string): ExpectedCell => ({
  index,
  status,
  message
});
const passes = (...cells: ExpectedCell[]) => ({ status: 'passed', cells });
const fails = (...cells: ExpectedCell[]) => ({ status: 'failed', cells });

/** Effects that review cannot see, so that the guard decides on every host. */
const HELPER = {
  'helper.py': unread(`import os, subprocess
def keep(path):
    with open(path, 'w') as file:
        file.write('saved')
def purge(path):
    os.remove(path)
def spawn():
    subprocess.run(['true'])
`)
};

const choices: ContractCase[] = [
  {
    name: 'choices of cells',
    cells: [
      md('# Load'),
      { source: 'print(1)', id: 'one' },
      md('## Clean *up*\n\n~~~\n# Fake\n~~~'),
      'print(2)',
      '   ',
      { source: '# Not a heading', type: 'raw' },
      md('Report\n======'),
      { source: 'print(3)', saved: 'old\n' }
    ],
    runs: [
      {
        choice: { kind: 'to-cell', cell: 'one' },
        expect: passes(ok(1, '1\n'))
      },
      { choice: { kind: 'to-cell', cell: '@3' }, expect: passes(ok(1)) },
      { choice: { kind: 'first', count: 4 }, expect: passes(ok(1), ok(3)) },
      {
        choice: { kind: 'through-chapter', chapter: 'load/clean UP' },
        expect: passes(ok(1), ok(3, '2\n'))
      },
      {
        choice: { kind: 'through-chapter', chapter: 'Fake' },
        expect: { rejects: 'There is no chapter "Fake"' }
      },
      {
        choice: { kind: 'to-cell', cell: 'nowhere' },
        expect: { rejects: 'There is no cell "nowhere"' }
      },
      {
        choice: { kind: 'first', count: 1 },
        expect: { rejects: 'There is no code cell' }
      }
    ],
    untouched: [7]
  },
  {
    name: 'a notebook without code passes',
    cells: [md('# Only words')],
    runs: [{ expect: passes() }]
  },
  {
    name: 'needed runs a cell and what it depends on',
    cells: [
      'xs = [1]',
      { source: 'other = 5', saved: 'old\n' },
      'xs.append(2)',
      'print(xs)'
    ],
    runs: [
      {
        choice: { kind: 'needed', cell: '@4' },
        expect: passes(ok(0), ok(2), ok(3, '[1, 2]\n'))
      }
    ],
    untouched: [1]
  }
];

const marks: ContractCase[] = [
  {
    name: "an author's marks skip cells, and the run passes",
    cells: [
      'n = 1',
      { ...tagged('n = 99', 'skip-execution'), saved: 'old\n' },
      '#|Eval : False\nn = 98',
      tagged('n = 97', 'slow'),
      tagged("int('x')", 'raises-exception'),
      'print(n)'
    ],
    runs: [
      {
        settings: { skipTags: ['slow'] },
        expect: passes(
          ok(0),
          is(1, 'skipped', 'skip-execution'),
          is(2, 'skipped', 'eval: false'),
          is(3, 'skipped', 'slow'),
          ok(4),
          ok(5, '1\n')
        )
      }
    ],
    untouched: [1]
  },
  {
    name: 'allow_errors forgives an error and no timeout',
    metadata: { execution: { allow_errors: true } },
    cells: ['1/0', '#| timeout: 0.5\nwhile True: pass'],
    runs: [{ expect: fails(ok(0), is(1, 'timed-out', 'ran longer than 0.5s')) }]
  }
];

const statuses: ContractCase[] = [
  {
    name: 'a run stops at its first failure',
    cells: ["print('kept')", "{}['k']", { source: 'print(3)', saved: 'old\n' }],
    runs: [
      {
        expect: fails(
          ok(0, 'kept\n'),
          is(1, 'error', "KeyError: 'k'"),
          is(2, 'not-run')
        )
      }
    ],
    untouched: [2]
  },
  {
    name: 'keep-going passes errors, a captured one and input() among them',
    cells: ["%%capture\nint('x')", "input('name?')", "print('after')"],
    runs: [
      {
        keepGoing: true,
        expect: fails(
          is(0, 'error', 'ValueError'),
          is(1, 'error', 'no one can answer'),
          ok(2, 'after\n')
        )
      }
    ]
  },
  {
    name: 'exit() skips the rest, and exit(1) fails the run',
    cells: [tagged('exit(1)', 'first'), 'exit()', "print('after')"],
    runs: [
      {
        keepGoing: true,
        expect: fails(
          is(0, 'error', 'SystemExit: 1'),
          is(1, 'not-run'),
          is(2, 'not-run')
        )
      },
      {
        settings: { skipTags: ['first'] },
        expect: {
          ...passes(is(0, 'skipped'), ok(1), is(2, 'skipped', 'called exit')),
          warnings: ['called exit']
        }
      }
    ]
  },
  {
    name: 'a dead kernel ends the run',
    cells: ["print('before')", 'import os; os._exit(1)', "print('after')"],
    runs: [
      {
        keepGoing: true,
        settings: { safeMode: false },
        expect: fails(ok(0, 'before\n'), is(1, 'kernel-died'), is(2, 'not-run'))
      }
    ]
  },
  {
    name: 'an unused function is a warning',
    cells: ['def idle():\n    pass'],
    runs: [{ expect: { ...passes(ok(0)), warnings: ['idle'] } }]
  }
];

const limits: ContractCase[] = [
  {
    name: 'a timeout keeps variables, whatever the cell does about it',
    cells: [
      'import asyncio, time\nkept = 7',
      '#| timeout: 0.5\ntry:\n    time.sleep(60)\nexcept BaseException:\n    pass',
      {
        source: 'await asyncio.sleep(60)',
        metadata: { nbwarden: { timeout: 0.5 } }
      },
      'print(kept)'
    ],
    runs: [
      {
        keepGoing: true,
        expect: fails(
          ok(0),
          is(1, 'timed-out', '#| timeout'),
          is(2, 'timed-out', "the cell's own limit"),
          ok(3, '7\n')
        )
      }
    ]
  },
  {
    name: "the notebook's limit beats the run's, and a cell's beats both",
    metadata: { execution: { timeout: 0.5 } },
    cells: ['#| timeout: 0\nimport time; time.sleep(0.8)', 'time.sleep(60)'],
    runs: [
      {
        timeout: 50,
        expect: fails(ok(0), is(1, 'timed-out', "the notebook's limit"))
      }
    ]
  },
  {
    name: 'a fingerprint skips a cell until its limit is higher',
    cells: ['import time; time.sleep(3)'],
    runs: [
      { timeout: 0.3, expect: fails(is(0, 'timed-out')) },
      {
        timeout: 0.3,
        expect: {
          status: 'incomplete',
          cells: [is(0, 'skipped', 'skipped cell')]
        }
      },
      { timeout: 60, expect: passes(ok(0)) }
    ]
  }
];

const holds: ContractCase[] = [
  {
    name: 'a cell that timed out holds its dependants, on the next run too',
    cells: [
      "m = 'old'",
      "#| timeout: 0.5\nimport time; time.sleep(60); m = 'new'",
      { source: 'print(m)', saved: 'old\n' },
      "print('other')"
    ],
    runs: [
      {
        keepGoing: true,
        expect: fails(
          ok(0),
          is(1, 'timed-out'),
          is(2, 'held', 'm from cell 2'),
          ok(3, 'other\n')
        )
      },
      {
        keepGoing: true,
        expect: {
          status: 'incomplete',
          cells: [ok(0), is(1, 'skipped'), is(2, 'held'), ok(3, 'other\n')]
        }
      }
    ],
    untouched: [2]
  },
  {
    name: 'after a saved error, a library cannot save the stale value',
    files: {
      'store.py': unread(
        'def save(name, rows):\n    with open(name, "w") as file: file.write(str(rows))\n'
      ),
      'out/rows.txt': 'good'
    },
    cells: [
      'from store import save\nrows = (1, 2)',
      { source: 'rows = rows.typo', savedError: 'AttributeError' },
      'print(rows)',
      "save('out/rows.txt', rows)"
    ],
    runs: [
      {
        keepGoing: true,
        settings: { okDests: ['out'] },
        expect: {
          status: 'failed',
          cells: [
            { index: 0, status: 'ok' },
            { index: 1, status: 'error' },
            { index: 2, status: 'ok', stdout: '(1, 2)\n' },
            {
              index: 3,
              status: 'blocked',
              message:
                'because the cell depends on rows from cell 2, which failed'
            }
          ]
        }
      }
    ],
    filesAfter: { 'out/rows.txt': 'good' }
  },
  {
    name: 'a new error holds all of its dependants',
    cells: [
      'xs = [1, 2, -999]',
      'xs = [x for x in xs if x > floor]',
      { source: 'print(sum(xs))', saved: '3\n' }
    ],
    runs: [
      {
        keepGoing: true,
        expect: fails(ok(0), is(1, 'error'), is(2, 'held', 'xs from cell 2'))
      }
    ],
    untouched: [2]
  },
  {
    name: 'a saved error holds the dependants that have an effect, and the readers of their files',
    files: { 'out.txt': 'good' },
    cells: [
      "rows = ['a', 'b']",
      { source: 'rows = rows.fitler()', savedError: 'AttributeError' },
      'print(len(rows))',
      "with open('out.txt', 'w') as file:\n    file.writelines(rows)",
      "print(open('out.txt').read())"
    ],
    runs: [
      {
        keepGoing: true,
        settings: { okEffects: ['write'] },
        expect: fails(
          ok(0),
          is(1, 'error'),
          ok(2, '2\n'),
          is(3, 'held', 'cell 2'),
          is(4, 'held', 'cell 4')
        )
      }
    ],
    filesAfter: { 'out.txt': 'good' }
  }
];

const guard: ContractCase[] = [
  {
    name: 'the guard blocks what review cannot see, even if the cell catches it',
    files: { ...HELPER, 'data.txt': 'whole' },
    cells: [
      "import helper\ntry:\n    helper.keep('new.txt')\nexcept BaseException:\n    pass"
    ],
    runs: [{ expect: fails(is(0, 'blocked', 'new.txt')) }],
    filesAfter: { 'new.txt': null }
  },
  {
    name: "a function's automatic approval grants no effect",
    files: { ...HELPER, 'data.txt': 'whole' },
    cells: [
      'import helper',
      "def clean():\n    helper.purge('data.txt')",
      'clean()'
    ],
    runs: [{ expect: fails(ok(0), ok(1), is(2, 'blocked', 'data.txt')) }],
    filesAfter: { 'data.txt': 'whole' }
  },
  {
    name: 'okDests allows its folder and no neighbour',
    files: { ...HELPER, 'out/keep.txt': '', 'out-other/keep.txt': '' },
    cells: [
      "import helper\nhelper.keep('out/a.txt')",
      "helper.keep('out-other/a.txt')"
    ],
    runs: [
      {
        settings: { okDests: ['out'] },
        expect: fails(ok(0), is(1, 'blocked', 'out-other'))
      }
    ],
    filesAfter: { 'out/a.txt': 'saved', 'out-other/a.txt': null }
  },
  {
    name: 'allow and okEffects lift a block',
    files: HELPER,
    cells: ["import helper\nhelper.keep('a.txt')", 'helper.spawn()'],
    runs: [
      {
        settings: { allow: ['helper.keep'], okEffects: ['process'] },
        expect: passes(ok(0), ok(1))
      }
    ],
    filesAfter: { 'a.txt': 'saved' }
  },
  {
    name: 'a shell escape is refused unrun, and other magics run',
    cells: [
      "title = 'os.remove and subprocess costs'\n%config Completer.greedy = False",
      { source: '!touch made.txt', saved: 'old\n' }
    ],
    runs: [
      {
        keepGoing: true,
        expect: fails(
          ok(0),
          is(1, 'refused', 'safe mode blocks IPython shell escapes')
        )
      },
      {
        settings: { blockMagics: true },
        keepGoing: true,
        expect: fails(
          is(0, 'refused', 'safe mode blocks IPython magics'),
          is(1, 'refused')
        )
      }
    ],
    filesAfter: { 'made.txt': null },
    untouched: [1]
  },
  {
    name: 'a failing shell command is a warning',
    cells: ['!exit 3'],
    runs: [
      {
        settings: { okEffects: ['process'] },
        expect: { ...passes(ok(0)), warnings: ['3'] }
      }
    ]
  },
  {
    name: 'with safe mode off, a call that should be replayed does not go live',
    cells: ["import requests\nrequests.get('http://replayed.invalid/')"],
    runs: [
      {
        settings: {
          safeMode: false,
          httpReplay: true,
          cacheDomains: ['replayed.invalid']
        },
        expect: fails(is(0, 'blocked', 'no cached'))
      }
    ]
  },
  {
    name: 'with safe mode off, effects happen',
    cells: ["with open('a.txt', 'w') as file:\n    file.write('free')"],
    runs: [{ settings: { safeMode: false }, expect: passes(ok(0)) }],
    filesAfter: { 'a.txt': 'free' }
  }
];

export const CONTRACT: ContractCase[] = [
  ...choices,
  ...marks,
  ...statuses,
  ...limits,
  ...holds,
  ...guard
];
