import { expect, test } from 'vitest';
import { PYTHON, Sandbox, statuses, stream } from './sandbox';

interface Saved {
  source: string;
  /** Null for a cell that was never run. */
  outputs: object[] | null;
  tags?: string[];
}

const result = (data: object) => ({
  output_type: 'execute_result',
  execution_count: 1,
  metadata: {},
  data
});
const raised = (ename: string, evalue: string) => ({
  output_type: 'error',
  ename,
  evalue,
  traceback: []
});
const prints = (source: string, text: string, tags?: string[]): Saved => ({
  source,
  outputs: [stream([text])],
  tags
});

function save(box: Sandbox, cells: Saved[], name = 'a.ipynb') {
  box.notebook(
    cells.map(({ source, tags = [] }) => ({ source, metadata: { tags } })),
    name
  );
  const notebook = box.json(name);
  cells.forEach(({ outputs }, at) =>
    Object.assign(notebook.cells[at], {
      outputs: outputs ?? [],
      execution_count: outputs && at + 1
    })
  );
  box.write(name, JSON.stringify(notebook));
}

const FOR_BOTH: Saved[] = [
  prints('print(1)', '1\n'),
  prints('print(2)', '1\n'),
  { source: '1 + 1', outputs: [result({ 'text/plain': '2' })] },
  { source: '1 + 2', outputs: [result({ 'text/plain': '2' })] },
  { source: 'print(1)', outputs: [] },
  prints('pass', '1\n'),
  { source: 'print(1)', outputs: null },
  { source: 'print(1); print(2)', outputs: [stream(['1\n']), stream(['2\n'])] },
  prints('import sys; print(1, file=sys.stderr)', '1\n'),
  prints('# NBVAL_IGNORE_OUTPUT\nprint(2)', '1\n'),
  prints('print(2)\n  ## PYTEST_VALIDATE_IGNORE_OUTPUT', '1\n'),
  prints('print(2)  # NBVAL_IGNORE_OUTPUT', '1\n'),
  prints('print(2)', '1\n', ['nbval-ignore-output']),
  prints('# NBVAL_CHECK_OUTPUT\nprint(2)', '1\n', ['nbval-ignore-output']),
  prints('print(1)', '1\n', ['nbval-check-output']),
  prints('print(2)', '1\n', ['nbval-check-output']),
  prints('# NBVAL_SKIP\n1 / 0', '1\n'),
  prints('1 / 0', '1\n', ['nbval-skip']),
  {
    source: '# NBVAL_RAISES_EXCEPTION\nraise KeyError(1)',
    outputs: [raised('KeyError', '1')]
  },
  {
    source: 'raise KeyError(2)',
    outputs: [raised('KeyError', '1')],
    tags: ['raises-exception']
  },
  {
    source: 'raise KeyError(2)',
    outputs: null,
    tags: ['nbval-raises-exception']
  },
  {
    source: "display({'image/png': 'AAAA', 'text/html': '<b>1</b>'}, raw=True)",
    outputs: [result({ 'image/png': 'BBBB', 'text/html': '<b>1</b>' })]
  },
  {
    source: "display({'text/plain': '1', 'text/html': '<b>2</b>'}, raw=True)",
    outputs: [result({ 'text/plain': '1', 'text/html': '<b>1</b>' })]
  },
  prints("print('ON 2025-06-07: 5')", 'on 2024-01-02: 5\n'),
  prints("print('ON 2025-06-07: 6')", 'on 2024-01-02: 5\n'),
  prints("print('é é=٣')", 'é é=1\n'),
  { source: 'raise KeyError(3)', outputs: [] }
];

const RULES = String.raw`[dates]
regex: (?i)\Aon \d{4}-\d\d-\d\d
replace: DATE

# Python's own syntax, and its idea of a letter and a digit.
regex: (?P<name>\w) (?P=name)=\d$
replace: \g<name>
`;

test.each([
  ['--compare', '--nbval'],
  ['--compare-lax', '--nbval-lax']
])('%s judges each cell as %s does', async (ours, theirs) => {
  const box = new Sandbox({ 'rules.cfg': RULES });
  save(box, FOR_BOTH);
  const [{ notebooks }, peer] = await Promise.all([
    box.report(
      'verify',
      ours,
      '--sanitize-with=rules.cfg',
      '--keep-going',
      '--no-hold'
    ),
    box.start(
      [
        '-m',
        'pytest',
        '-v',
        '--tb=no',
        theirs,
        '--nbval-current-env',
        '--nbval-sanitize-with=rules.cfg'
      ],
      PYTHON
    ).done
  ]);
  const verdicts = [
    ...peer.stdout.matchAll(/::Cell \d+ (PASSED|FAILED|SKIPPED)/g)
  ];
  const words = { PASSED: 'ok', FAILED: 'error', SKIPPED: 'skipped' } as any;
  expect(verdicts, peer.stdout).toHaveLength(FOR_BOTH.length);
  expect(statuses(notebooks[0])).toEqual(
    verdicts.map(([, word]) => words[word])
  );
});

test('what exec saved passes with no set-up, until a number changes', async () => {
  const box = new Sandbox({ 'n.txt': '41' });
  box.notebook([
    'import sys, tempfile, time, warnings, tqdm\nobject(), (x for x in ())',
    '%time x = 1\n%timeit -n 3 -r 2 x + 1',
    "with tempfile.TemporaryDirectory(prefix='run-') as a, tempfile.NamedTemporaryFile() as b: print(a, b.name)",
    "warnings.warn('old')",
    'for i in tqdm.trange(3, mininterval=0): print(i, flush=True); time.sleep(0.01)',
    "print(set('abcdefgh'))",
    "# NBVAL_RAISES_EXCEPTION\n{}['meant']",
    "handle = display('early', display_id=True)",
    "handle.update('late')",
    "print('total <', open('n.txt').read())"
  ]);
  await box.exec('--no-hold');
  const before = box.read('a.ipynb');
  const passed = await box.run('verify', '--compare');
  expect(passed.code, passed.stdout).toBe(0);

  box.write('n.txt', '42');
  const { code, notebooks, stderr } = await box.report(
    'verify',
    '--compare',
    '--junit=r.xml'
  );
  const diff = 'stdout (- saved, + now)\n- total < 41\n+ total < 42';
  expect(code).toBe(1);
  expect(notebooks[0].message).toBe(
    'cell 10: its output differs from the saved one'
  );
  expect(notebooks[0].cells[9]).toMatchObject({
    status: 'error',
    reason: { kind: 'output-differs' },
    diff
  });
  expect(notebooks[0].cells[9]).not.toHaveProperty('outputs');
  expect(stderr).toContain(diff.replace(/^/gm, '    '));
  expect(stderr).toContain('# NBVAL_IGNORE_OUTPUT');
  expect(box.read('r.xml')).toContain(diff.replaceAll('<', '&#60;'));
  expect(box.read('a.ipynb')).toBe(before);
});

test("only its author's mark lets a cell raise, and a saved error is none", async () => {
  const box = new Sandbox();
  const keyError = [raised('KeyError', '1')];
  const tags = ['raises-exception'];
  save(box, [
    { source: 'raise KeyError(1)', outputs: keyError, tags },
    { source: 'raise KeyError(2)', outputs: keyError, tags },
    { source: 'pass', outputs: keyError },
    { source: 'raise KeyError(1)', outputs: keyError },
    { source: '# NBVAL_IGNORE_OUTPUT\nraise KeyError(1)', outputs: keyError },
    {
      source: "open('out.txt', 'w')",
      outputs: [raised('Blocked', 'this cell tried to write out.txt')]
    }
  ]);
  save(box, [{ source: 'print(1)', outputs: null }], 'stripped.ipynb');
  const { notebooks, stderr } = await box.report(
    ...'verify --compare --keep-going --no-hold'.split(' ')
  );
  expect(
    notebooks[0].cells.map((cell: any) => [cell.status, cell.reason.kind])
  ).toEqual([
    ['ok', 'raised'],
    ['error', 'output-differs'],
    ['error', 'output-differs'],
    ['error', 'raised'],
    ['error', 'raised'],
    ['blocked', 'blocked']
  ]);
  expect(stderr).toContain('If that is meant, tag the cell raises-exception');
  expect(notebooks[1]).toMatchObject({
    status: 'passed',
    warnings: ['no output is saved, so none was compared']
  });
});

test.each(['--compare', '--compare-lax'])(
  '%s fails on an error that exec has saved',
  async flag => {
    const box = new Sandbox();
    box.notebook(['import not_installed']);
    await box.exec();
    expect(await box.report('verify', flag)).toMatchObject({
      code: 1,
      status: 'failed'
    });
  }
);

test('wrong input is exit 2, and a dry run shows the skip marks', async () => {
  const box = new Sandbox({ 'bad.cfg': '\nregex: (a\nreplace: b' });
  box.notebook(['# NBVAL_SKIP\n1']);
  for (const [flags, message] of [
    [
      ['--compare', '--sanitize-with=bad.cfg'],
      'bad.cfg, line 2: Python cannot'
    ],
    [['--compare', '--sanitize-with=none.cfg'], 'none.cfg does not exist'],
    [['--sanitize-with=bad.cfg'], 'Add --compare']
  ] as const) {
    expect(await box.run('verify', ...flags)).toMatchObject({
      code: 2,
      stderr: expect.stringContaining(message)
    });
  }
  const { stdout } = await box.run('verify', '--compare', '--dry-run');
  expect(stdout).toContain('skipped: tag nbval-skip');
});

test('a warning names the slip that keeps a rule from matching', async () => {
  const box = new Sandbox({
    'r.cfg': 'regex: \\d \nreplace:\nregex: "\\d"\nreplace:\nregex: z\nreplace:'
  });
  save(box, [prints('print(2)', '1\n')]);
  const { notebooks } = await box.report(
    'verify',
    '--compare',
    '--sanitize-with=r.cfg'
  );
  expect(notebooks[0].warnings).toEqual([
    'r.cfg, line 1: this pattern matches nothing, because of the spaces around it',
    'r.cfg, line 3: this pattern matches nothing, because of the quotes around it'
  ]);
});

test('parameters shift no saved output, and a diff shows no secret', async () => {
  const box = new Sandbox();
  box.env.token = 'hunter22';
  save(box, [
    { source: "n = 1\ntoken = ''", outputs: [], tags: ['parameters'] },
    prints('print(token)', 'hunter22\n'),
    prints('print(token, n)', 'hunter22 1\n')
  ]);
  const { notebooks } = await box.report(
    'verify',
    '--compare',
    '-p',
    'n',
    '2',
    '--secret=token'
  );
  expect(notebooks[0].cells.map((cell: any) => cell.diff)).toEqual([
    undefined,
    undefined,
    'stdout (- saved, + now)\n- *** 1\n+ *** 2'
  ]);
});
