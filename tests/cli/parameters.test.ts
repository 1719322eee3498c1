import * as path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { startServer } from '../support/server';
import { md, PROJECT_FILE, Sandbox, statuses, VENV } from './sandbox';

const tagged = (source: string, tag = 'parameters') => ({
  source,
  metadata: { tags: [tag] }
});
const DEFAULTS = tagged('region = "north"\nlimit = 10');
const KERNEL = {
  kernelspec: { name: 'python3', display_name: 'Python', language: 'python' }
};
const printed = (box: Sandbox, name: string) =>
  box
    .outputs(name)
    .map((outputs: any[] = []) => outputs.flatMap(each => each.text).join(''));

test('the saved copy has the cells, outputs and values that papermill gives', async () => {
  const box = new Sandbox({ 'p.yml': 'a: 1\nb: 1\nc: 1\nd: 1\ne: 2.0' });
  const cells = [
    md('# Sales'),
    tagged('a = b = c = d = e = 0'),
    tagged('a = "earlier"', 'injected-parameters'),
    'print(repr([a, b, c, d, e]))'
  ];
  const before = box.notebook(cells, 'a.ipynb', KERNEL);
  const flags = ['-r', 'd', '4', '-p', 'd', '3', '-p', 'c', '-3'];
  flags.push('-y', '{b: [é, null], c: 2}', '-f', 'p.yml');
  const [theirs, ours] = await Promise.all([
    box.start(
      ['a.ipynb', 'theirs.ipynb', ...flags],
      path.join(VENV, 'bin', 'papermill')
    ).done,
    box.exec(...flags, '--dest', 'ours.ipynb')
  ]);
  expect([theirs.code, ours.code], theirs.stderr + ours.text).toEqual([0, 0]);
  const essence = (name: string) => ({
    values: box.json(name).metadata.papermill.parameters,
    cells: box
      .json(name)
      .cells.map((cell: any) => [
        [cell.source].flat().join(''),
        cell.metadata.tags ?? [],
        cell.execution_count,
        cell.outputs
      ])
  });
  expect(essence('ours.ipynb')).toEqual(essence('theirs.ipynb'));
  expect(box.read('ours.ipynb')).toContain('"e": 2.0');
  expect(box.read('a.ipynb')).toBe(before);
});

test('the injected cell shifts no number, needs no approval, and the copy holds one run', async () => {
  const box = new Sandbox();
  box.notebook([
    DEFAULTS,
    'print(region)',
    'print(limit)',
    'print(region * 2)'
  ]);
  await box.exec();
  const [source, approved] = [box.read('a.ipynb'), box.read(PROJECT_FILE)];
  const run = (...flags: string[]) =>
    box.report('exec', '-p', 'region', 'south', 'a.ipynb', ...flags);

  const [partial, needed, unsaved] = await Promise.all([
    run('--to-cell', '@2', '--dest', 'out/{region}.ipynb', '--allow-new'),
    run('--needed', '@4', '--check-only'),
    run('--first', '3')
  ]);
  const indexes = ({ notebooks }: any) =>
    notebooks[0].cells.map((cell: any) => cell.index);
  expect(indexes(partial)).toEqual([0, 1]);
  expect(partial.notebooks[0].parameters).toEqual({ region: 'south' });
  expect(printed(box, 'out/south.ipynb')).toEqual(['', '', 'south\n', '', '']);
  expect(box.json('out/south.ipynb').cells[4].execution_count).toBeNull();
  expect(needed.notebooks[0].cells.at(-1)).toMatchObject({
    index: 3,
    stdout: 'southsouth\n'
  });
  expect([unsaved.code, indexes(unsaved)]).toEqual([0, [0, 1, 2]]);
  expect(unsaved.stderr).toContain('saved only to --dest');
  expect([box.read('a.ipynb'), box.read(PROJECT_FILE)]).toEqual([
    source,
    approved
  ]);
});

test('a failure and its held cell keep their numbers, and the earlier copy is backed up', async () => {
  const box = new Sandbox();
  box.notebook([DEFAULTS, 'share = 1 / limit\nprint(share)', 'share + 1']);
  await box.exec('-p', 'limit', '2', '--dest', 'o.ipynb');
  const good = box.read('o.ipynb');
  const report = await box.exec('-p', 'limit', '0', '--dest', 'o.ipynb');
  expect(report.message).toMatch(/^cell 2: ZeroDivisionError/);
  expect(report.cells[2]).toMatchObject({ status: 'held', heldBy: 1 });
  expect(box.read(report.backup)).toBe(good);
});

test('approvals and fingerprints hold for the values that they were made with', async () => {
  const box = new Sandbox();
  box.notebook([
    tagged('region = "north"\nhangs = True'),
    'open(f"{region}.csv", "w").close()',
    {
      source: 'import time\nwhile hangs:\n    time.sleep(0.01)',
      metadata: { nbwarden: { timeout: 1 } }
    }
  ]);
  await box.run('approvals', 'a.ipynb', '--approve', '@2');
  expect(statuses(await box.exec())).toEqual(['ok', 'ok', 'timed-out']);
  const south = ['-p', 'region', 'south', '-p', 'hangs', 'False'];
  expect(statuses(await box.exec(...south))).toEqual(['ok', 'blocked', 'ok']);
  expect(box.read('south.csv')).toBeNull();
  await box.run('approvals', 'a.ipynb', '--approve', '@2', ...south);
  const verified = await box.report('verify', 'a.ipynb', ...south);
  expect(statuses(verified.notebooks[0])).toEqual(['ok', 'ok', 'ok']);
});

test('a value that would not arrive is bad input, and nothing runs', async () => {
  const box = new Sandbox({ 'empty.yml': '' });
  box.notebook([DEFAULTS]);
  box.notebook(['region = "north"', 'print(region)'], 'untagged.ipynb');
  const cases: [string, string][] = [
    ['a.ipynb -p regoin x', 'Did you mean "region"?'],
    ['a.ipynb -r import\tos;x 1', 'has no parameter'],
    ['a.ipynb -p region', 'Give a name and then its value'],
    ['a.ipynb -f empty.yml', 'must hold names with values'],
    ['a.ipynb -p limit 1 --dest ./a.ipynb', 'is the notebook itself'],
    ['a.ipynb --secret region', 'environment variable region or REGION'],
    ['untagged.ipynb -p region x', 'Tag that cell "parameters"']
  ];
  for (const [line, message] of cases) {
    const { code, stderr } = await box.run('exec', ...line.split(' '));
    expect([code, stderr]).toEqual([2, expect.stringContaining(message)]);
  }
  expect(box.read(PROJECT_FILE)).toBeNull();
  const dry = await box.run('exec', 'a.ipynb', '-r', 'limit', '1', '--dry-run');
  expect(dry.stdout).toMatch(/with limit = "1"\n {2}@1 /);
});

test('without a parameters cell the values go on top, with a warning', async () => {
  const box = new Sandbox();
  box.notebook([md('# Title'), 'print(region)']);
  const report = await box.exec('-p', 'region', 'x', '--dest', 'o.ipynb');
  expect(report.warnings).toEqual([expect.stringContaining('"parameters"')]);
  expect(report.cells).toMatchObject([{ index: 1, chapter: 'Title' }]);
  expect(printed(box, 'o.ipynb')).toEqual(['', '', 'x\n']);
});

test('verify gives each notebook the parameters that it declares', async () => {
  const box = new Sandbox();
  box.notebook([DEFAULTS, 'assert limit == 1']);
  box.notebook(['assert "limit" not in dir()'], 'b.ipynb');
  expect((await box.report('verify', '-p', 'limit', '1')).code).toBe(0);
  expect(await box.run('verify', '-p', 'limt', '1')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('Did you mean "limit"?')
  });
});

test('`parameters` lists what the parser finds', async () => {
  const box = new Sandbox();
  box.notebook([
    tagged(`%matplotlib inline
query = "a=b # c"  # the filter
# How to add up
mode: Literal["sum", "mean"] = "sum"
low, high = -1, 2.5
day: str
sizes = dict(
    small=1,
)
def helper():
    local = 1`)
  ]);
  const { parameters } = await box.report('parameters', 'a.ipynb');
  expect(parameters.map(Object.values)).toEqual([
    ['query', 'str', '"a=b # c"', 'the filter'],
    ['mode', 'Literal["sum", "mean"]', '"sum"', 'How to add up'],
    ['low', 'int', '-1', ''],
    ['high', 'float', '2.5', ''],
    ['day', 'str', null, ''],
    ['sizes', null, 'dict(\n    small=1,\n)', '']
  ]);
});

test('a secret reaches the notebook, and no file, report or terminal', async () => {
  const box = new Sandbox();
  const secret = 'Zq7/"é k3y+Xw9';
  box.env.TOKEN = secret;
  box.notebook([
    tagged('token = ""'),
    `import base64, json, sys, urllib.parse
assert len(token) == ${secret.length}
print(token, [token], json.dumps(token), urllib.parse.quote(token))
print(base64.b64encode(f"me:{token}".encode()))
for letter in token:
    print(letter, end="", flush=True)
print(" Z", end="")`,
    'display({"application/json": {token: [token]}}, raw=True)\ntoken',
    'import ipywidgets\nipywidgets.Text(token)',
    'raise ValueError(token)',
    'open(f"{token}.txt", "w")'
  ]);
  const shown = { output_type: 'stream', name: 'stdout', text: [secret] };
  const old = box.json();
  old.cells[4].outputs = [shown];
  box.write('o.ipynb', JSON.stringify(old));
  const [exec, verify] = await Promise.all([
    box.exec(
      '--no-hold',
      '--secret',
      'token',
      '--dest',
      'o.ipynb',
      '--verbose'
    ),
    box.run(
      'verify',
      'a.ipynb',
      '--secret=token',
      '--keep-going',
      '--junit=j.xml'
    )
  ]);
  expect(statuses(exec)).toEqual(['ok', 'ok', 'ok', 'ok', 'error', 'blocked']);
  expect(printed(box, 'o.ipynb')[2]).toMatch(
    /^\*\*\* \['\*\*\*'\] "\*\*\*" \*\*\*\nb'bWU6\*\*\*'\n\*\*\* Z$/
  );
  expect(verify.stdout).toContain('ValueError: ***');
  const files = ['o.ipynb', exec.backup, 'j.xml', PROJECT_FILE];
  for (const text of [
    JSON.stringify([exec, verify]),
    ...files.map(name => box.read(name)!)
  ]) {
    expect(text).not.toMatch(/Zq7|Xw9/);
  }
});

test("a secret reaches a server's kernel", async () => {
  const server = await startServer();
  onTestFinished(() => server.stop());
  const box = new Sandbox();
  Object.assign(box.env, { JUPYTER_TOKEN: server.token, KEY: 'only-here' });
  box.notebook([tagged('key = ""'), 'print(key, len(key))']);
  const report = await box.exec('--server', server.url, '--secret', 'key');
  expect(report.cells[1].stdout).toBe('*** 9\n');
});

test('--each runs every row, with one report, and a row fails alone', async () => {
  const box = new Sandbox({
    'rows.csv': '\uFEFFRegion; limit\r\n007;2.0\r\n\r\n"a;b";0\r\neast;\r\n',
    'rows.yml': '- {limit: 1}\n- {limit: 2}'
  });
  box.notebook([DEFAULTS, 'print(repr(region), 10 // limit)']);
  const [ran, verified] = await Promise.all([
    box.report(
      ...'exec a.ipynb --allow-new --each rows.csv -p limit 5'.split(' '),
      '--dest=out/{region}.ipynb'
    ),
    box.report('verify', 'a.ipynb', '--each', 'rows.yml')
  ]);
  expect(ran.code).toBe(1);
  expect(ran.notebooks).toMatchObject([
    { row: 1, status: 'passed', saved: 'out/007.ipynb' },
    { row: 2, status: 'failed', parameters: { region: 'a;b', limit: 0 } },
    { row: 3, status: 'passed', path: 'a.ipynb' }
  ]);
  expect(ran.stderr).toContain('failed row 2: region=a;b, limit=0');
  expect(printed(box, 'out/007.ipynb')[2]).toBe("'007' 5\n");
  expect(printed(box, 'out/east.ipynb')[2]).toBe("'east' 2\n");
  expect(verified.notebooks.map((each: any) => each.cells[1].stdout)).toEqual([
    "'north' 10\n",
    "'north' 5\n"
  ]);
});

test('rows that are unclear are bad input', async () => {
  const box = new Sandbox();
  box.notebook([DEFAULTS]);
  const cases = [
    ['region;limit\na;1,5', 'line 2: limit is "1,5", but must be a number'],
    ['Sales 2026\nregion\na', 'line 1, must name the parameters'],
    ['region,limit\na,b,1', 'line 2, does not have one field for each'],
    ['region,limit\n', 'has no row'],
    ['region,limit\na,1\na,2', 'Rows 1 and 2 would both be saved as a-o.ipynb']
  ];
  for (const [text, message] of cases) {
    box.write('rows.csv', text);
    const { code, stderr } = await box.run(
      ...'exec a.ipynb --each rows.csv --dest {region}-o.ipynb'.split(' ')
    );
    expect([code, stderr]).toEqual([2, expect.stringContaining(message)]);
  }
});
