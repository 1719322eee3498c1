import { expect, test } from 'vitest';
import { Sandbox } from './sandbox';

const tagged = (source: string) => ({
  source,
  metadata: { tags: ['parameters'] }
});

test('a value holds through several parameters cells, and the names of all count', async () => {
  const box = new Sandbox();
  box.notebook([
    tagged('city = "Paris"\nn = 1'),
    'n *= 2\nprint(city, n)',
    tagged('city = "Paris"\nyear = 2020'),
    'print(city, n, year)\n1 / (year - 2000)'
  ]);
  const flags = '-p city Rome -p n 2 -p year 2000 --dest out.ipynb';
  const { cells } = await box.exec(...flags.split(' '));
  expect(cells.map((cell: any) => [cell.index, cell.stdout])).toEqual([
    [0, ''],
    [1, 'Rome 4\n'],
    [2, ''],
    [3, 'Rome 4 2000\n']
  ]);
  const injected = (name: string) =>
    box
      .json(name)
      .cells.flatMap(({ metadata, source }: any, at: number) =>
        metadata.tags?.includes('injected-parameters')
          ? `${at}: ${source.slice(1).join('')}`
          : []
      );
  expect(injected('out.ipynb')).toEqual([
    '1: city = "Rome"\nn = 2\n',
    '4: city = "Rome"\nyear = 2000\n'
  ]);

  const again = await box.report(
    ...'exec out.ipynb -p city Oslo --allow-new --dest two.ipynb'.split(' ')
  );
  expect(again.notebooks[0].cells.at(-1).stdout).toBe('Oslo 2 2020\n');
  expect(injected('two.ipynb')).toEqual([
    '1: city = "Oslo"\n',
    '4: city = "Oslo"\n'
  ]);
  const ids = box.json('two.ipynb').cells.map((cell: any) => cell.id);
  expect(new Set(ids).size).toBe(6);
  const { parameters } = await box.report('parameters', 'a.ipynb');
  expect(parameters).toEqual([
    { name: 'city', type: 'str', default: '"Paris"', help: '' },
    { name: 'n', type: 'int', default: '1', help: '' },
    { name: 'year', type: 'int', default: '2020', help: '' }
  ]);
});

const DEFAULTS = tagged(`zip = region = day = version = mode = ""
code: str = ""
note: Optional[str] = None
count, rate, flag, other = 0, 0.5, True, None
codes, sizes, empty = ["SE"], [1], []
names: list[str] = []
place = {"zip": "00000", "size": 1}`);

/** The values that a dry run shows. */
async function valuesOf(box: Sandbox, ...flags: string[]) {
  const { notebooks } = await box.report(
    ...['verify', 'a.ipynb', '--dry-run', ...flags]
  );
  return notebooks[0].injected.split('\n').slice(1, -1);
}

test('text stays as it was typed, and other values are read as before', async () => {
  const rows = [
    ['zip', '01234', '"01234"'],
    ['region', 'NO', '"NO"'],
    ['day', '12:30', '"12:30"'],
    ['version', '1.10', '"1.10"'],
    ['mode', 'false', 'False'],
    ['code', '1234', '"1234"'],
    ['note', 'null', 'None'],
    ['count', '010', '8'],
    ['flag', 'no', 'False'],
    ['other', '1.10', '1.1'],
    ['codes', '[NO, 010]', '["NO", "010"]'],
    ['names', '[off, 7]', '["off", "7"]'],
    ['sizes', '[1_000]', '[1000]'],
    [
      'place',
      '{zip: 010, size: 1.50, NO: 1}',
      '{"zip": "010", "size": 1.5, "NO": 1}'
    ]
  ];
  const yaml = rows.map(([name, typed]) => `${name}: ${typed}`);
  const box = new Sandbox({
    'p.yml': yaml.join('\n'),
    'rows.yml': `- ${yaml.join('\n  ')}`,
    'p.json': '{"code": 1.10}',
    'rows.csv':
      'codes,sizes,empty\n" [NO,\u00a0010] ",[010],"[NO, 010, 12:30, 0.10]"'
  });
  box.notebook([DEFAULTS]);
  const expected = rows.map(([name, , value]) => `${name} = ${value}`);
  expect(await valuesOf(box, '-f', 'p.yml')).toEqual(expected);
  expect(await valuesOf(box, '--each', 'rows.yml')).toEqual(expected);
  expect(
    await valuesOf(
      box,
      ...'-f p.json -p zip 01234 -p mode 10 -p count 010'.split(' ')
    )
  ).toEqual(['code = 1.1', 'zip = "01234"', 'mode = 10', 'count = 10']);
  expect(await valuesOf(box, '--each', 'rows.csv')).toEqual([
    'codes = ["NO", "010"]',
    'sizes = [10]',
    'empty = ["NO", "010", "12:30", 0.1]'
  ]);
});

test('--dest is named by the value that the notebook got', async () => {
  const box = new Sandbox();
  box.notebook([tagged('zip = month = ""'), 'print(repr(zip))']);
  const { saved, cells } = await box.exec(
    ...'-p zip 01234 -p month 03 --dest {zip}-{month:03d}.ipynb'.split(' ')
  );
  expect([saved, cells[1].stdout]).toEqual(['01234-003.ipynb', "'01234'\n"]);
});

test('1.200 is ambiguous in a file with semicolons, and only there', async () => {
  const box = new Sandbox({
    'float.csv': 'zip;rate\na;1.200',
    'untyped.csv': 'sep=;\nother\n1.200',
    'clear.csv': 'zip;rate;other\n1.200;0.125;1.2000',
    'comma.csv': 'zip,rate\na,1.200'
  });
  box.notebook([DEFAULTS]);
  for (const file of ['float.csv', 'untyped.csv']) {
    expect(await box.run('exec', 'a.ipynb', '--each', file)).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(
        /line \d: \w+ is "1.200".* 1200 .*ambiguous/
      )
    });
  }
  expect(await valuesOf(box, '--each', 'clear.csv')).toEqual([
    'zip = "1.200"',
    'rate = 0.125',
    'other = 1.2'
  ]);
  expect(await valuesOf(box, '--each', 'comma.csv')).toContain('rate = 1.2');
});
