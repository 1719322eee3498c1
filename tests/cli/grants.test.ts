// A grant is the targets that were shown: on the command line, with real kernels.
import { expect, test } from 'vitest';
import { unread } from '../support/unread';
import { listen, PROJECT_FILE, Sandbox, statuses, until } from './sandbox';

const HELPER = unread(`import os, subprocess
def write(name): open(name, 'w').close()
def log():
    with open('rows.csv', 'a') as rows: rows.write('row\\n')
    os.remove('old')
    subprocess.run(['true'])
`);
const approve = (box: Sandbox, ...names: string[]) =>
  box.run(
    'approvals',
    'a.ipynb',
    ...names.flatMap(name => ['--approve', name])
  );

test('an approval covers the file, folder and host that it showed, and no other', async () => {
  let connections = 0;
  const shown = await listen(socket => socket.destroy());
  const other = await listen(socket => {
    connections++;
    socket.destroy();
  });
  const box = new Sandbox({
    'helper.py': HELPER,
    'data/raw.csv': 'raw',
    'tmp/a': ''
  });
  const notebook = (work: string) =>
    box.notebook([
      `import helper, shutil, socket\nwork = '${work}'`,
      "open('report.txt', 'w').close()\nhelper.write('data/raw.csv')",
      'import shutil\nshutil.rmtree(work)',
      `import socket\nfor port in ${shown}, ${other}: getattr(socket, 'create_' + 'connection'.lower())(('127.0.0.1', port)).close()`
    ]);
  notebook('tmp');
  await approve(box, '@2', '@3', `@4:network=127.0.0.1:${shown}`);
  const report = await box.exec('--no-hold');
  expect(statuses(report)).toEqual(['ok', 'blocked', 'ok', 'blocked']);
  expect(report.cells[3].blocks[0].target).toBe(`127.0.0.1:${other}`);
  expect(report.text).toContain(
    `${PROJECT_FILE} allows:\n  3 approved cells: delete tmp and anything in it; connect to 127.0.0.1:${shown}; write report.txt`
  );
  expect([box.read('report.txt'), box.read('tmp/a'), connections]).toEqual([
    '',
    null,
    0
  ]);

  notebook('data');
  expect(statuses(await box.exec('--no-hold'))[2]).toBe('blocked');
  expect(box.read('data/raw.csv')).toBe('raw');
});

test('the advice is the narrowest that works, and --ok-writes deletes nothing', async () => {
  const box = new Sandbox({ 'figs/old.png': 'old', 'a.txt': 'a' });
  box.notebook([
    "open('figs/fig.png', 'w').close()",
    '!head a.txt',
    "import shutil\nshutil.rmtree('figs')"
  ]);
  const first = await box.exec('--no-hold');
  expect(first.cells.map(cell => cell.message.split('Allow it ')[1])).toEqual([
    'with --ok-writes figs/fig.png (for the whole folder, --ok-writes figs)',
    'with `nbwarden approvals a.ipynb --approve @2:process=head`',
    'with --ok-dests figs (which allows deleting there)'
  ]);
  await approve(box, '@2:process=head');
  expect(statuses(await box.exec('--ok-writes', 'figs'))).toEqual([
    'ok',
    'ok',
    'blocked'
  ]);
  expect(box.list('figs')).toEqual(['fig.png', 'old.png']);
});

test('at a terminal the cell waits for each answer, and goes on from there', async () => {
  const box = new Sandbox({ 'helper.py': HELPER, old: '', 'out/keep': '' });
  box.notebook([
    'import helper\nhelper.log()',
    "for n in 'abc': helper.write(f'out/{n}')",
    "helper.write('denied')"
  ]);
  const { child, seen, done } = box.atTerminal(
    'exec',
    'a.ipynb',
    '--allow-new'
  );
  const answers = [
    ['write rows.csv', 'o'],
    ['delete old', 'once'],
    ['run true', 'O'],
    ['write out/a', 'f'],
    ['write denied', '']
  ];
  for (const [at, [question, answer]] of answers.entries()) {
    await until(() => seen.stdout.split('Allow it?').length > at + 1);
    expect(seen.stdout).toContain(`is waiting to ${question}`);
    child.stdin.write(`${answer}\n`);
  }
  expect((await done).code).toBe(1);
  expect([box.read('rows.csv'), box.read('old'), box.read('denied')]).toEqual([
    'row\n',
    null,
    null
  ]);
  expect(box.list('out')).toEqual(['a', 'b', 'c', 'keep']);
  // Only the folder was to last.
  expect(statuses(await box.exec('--no-hold'))).toEqual([
    'blocked',
    'ok',
    'blocked'
  ]);
});

test('at a terminal, no keeps the approval of an edited cell, and always spares later edits', async () => {
  const box = new Sandbox();
  const notebook = (text: string) =>
    box.notebook([`open('a.txt', 'w').write('${text}')`]);
  const answer = async (keys: string) => {
    const { child, seen, done } = box.atTerminal('exec', 'a.ipynb');
    await until(() => seen.stdout.includes('Approve and run?'));
    child.stdin.write(keys);
    await done;
  };
  notebook('1');
  await approve(box, '@1');
  const before = box.read(PROJECT_FILE);
  notebook('2');
  await answer('n\n');
  expect(box.read(PROJECT_FILE)).toBe(before);

  await answer('a\n');
  expect(box.json(PROJECT_FILE).policy).toEqual({ ok_writes: ['a.txt'] });
  notebook('3');
  expect(statuses(await box.exec())).toEqual(['ok']);
});
