// The command line reads a notebook's modules for review, and for what a cell needs.
import * as fs from 'node:fs';
import * as path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { startServer } from '../support/server';
import { Sandbox, statuses } from './sandbox';

const HELPER = `def save(text, name):
    with open(f'{name}.txt', 'w') as file:
        file.write(text)

def double(xs):
    return xs * 2
`;
const CELLS = [
  'import helper',
  'xs = [1]',
  'helper.double(xs)',
  'print(xs)',
  "helper.save('x', 'plot')"
];

const needed = async (box: Sandbox, ...flags: string[]) =>
  (
    await box.report('exec', 'a.ipynb', '--needed=@4', '--dry-run', ...flags)
  ).notebooks[0].cells.map((cell: any) => cell.index + 1);

test('review names the file that a module writes, and an edit to that function ends the approval', async () => {
  const box = new Sandbox({ 'src/helper.py': HELPER });
  box.notebook(CELLS);
  expect(await needed(box)).toEqual([2, 4]);
  const waiting = async () =>
    (await box.report('approvals', 'a.ipynb')).notebooks[0].cells[4].waiting;
  const finding = 'write plot.txt (line 1: helper.save->call:open(write))';
  expect(await waiting()).toEqual([finding]);
  await box.run('approvals', 'a.ipynb', '--approve', '@5');

  box.write('src/helper.py', HELPER.replace('* 2', '* 3'));
  expect(statuses(await box.exec())).toEqual(Array(5).fill('ok'));
  expect(box.read('plot.txt')).toBe('x');

  box.write('src/helper.py', HELPER.replace('(text)', "(text + '!')"));
  expect(await waiting()).toEqual([finding]);
  expect(statuses(await box.exec())[4]).toBe('blocked');
  expect(box.read('plot.txt')).not.toBe('x!');
});

test('with --server, the modules are those on the server', async () => {
  const server = await startServer();
  onTestFinished(() => server.stop());
  const box = new Sandbox({ 'helper.py': 'def double(xs): xs.clear()' });
  box.env.JUPYTER_TOKEN = server.token;
  box.notebook(CELLS);
  fs.writeFileSync(path.join(server.root, 'helper.py'), HELPER);
  expect(await needed(box)).toEqual([1, 2, 3, 4]);
  expect(await needed(box, '--server', server.url)).toEqual([2, 4]);
  const report = await box.exec(
    '--server',
    server.url,
    '--ok-writes=plot.txt',
    '--needed=@4'
  );
  expect(report.cells.map((cell: any) => cell.index + 1)).toEqual([2, 4]);
});
