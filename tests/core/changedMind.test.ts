// What holds and Resume do when a person changes the notebook after a run has ended early.
import { afterAll, afterEach, beforeAll, expect, test } from 'vitest';
import { RunState } from '../../src/core/run/runState';
import { shiftEnter } from '../kernel/driver';
import { startServer } from '../support/server';
import { analyzer } from './analysed';
import { cellsOf, code, md } from './notebooks';
import { openOn, statuses } from './openNotebook';

let server;
let kernel;
beforeAll(async () => {
  server = await startServer();
  kernel = await server.startKernel();
});
afterEach(() => shiftEnter(kernel, '%reset -f').done);
afterAll(() => server.stop());

const open = sources =>
  openOn(kernel, server.root, sources, {
    queue: { ahead: Infinity, alone: true },
    safety: () => null
  });

test('a cell that timed out still holds its dependants once it is skipped or emptied', async () => {
  const { host, start, edit } = open([
    'import time',
    code('rows = [0] * 30\ntime.sleep(100)', { nbwarden: { timeout: 0.3 } }),
    'count = len(rows)',
    'print(count)',
    'print("other")'
  ]);
  await start().done;
  host.notebook.setCellMetadata('1', 'tags', ['skip-execution']);
  const report = await start().done;
  expect(statuses(report)).toEqual(['ok', 'skipped', 'held', 'held', 'ok']);
  expect(report.status).toBe('incomplete');
  expect(report.cells[2].message).toContain('rows from cell 2, which timed');
  edit('1', '');
  expect(statuses(await start().done)).toEqual(['ok', 'held', 'held', 'ok']);
});

test('a cell that was only held holds nothing once it is skipped', async () => {
  const { host, start, edit } = open(['a = 1 / 0', 'b = 1', 'b += a', 'b']);
  await start({ keepGoing: true }).done;
  edit('0', 'a = 1');
  host.notebook.setCellMetadata('2', 'tags', ['skip-execution']);
  expect(statuses(await start().done)).toEqual(['ok', 'ok', 'skipped', 'ok']);
});

test('after a memory stop a cell may free the variable, and not use it', async () => {
  const { start } = open([
    'import time\nrows = []',
    "for _ in range(80):\n    rows.append(b'x' * 5_000_000); time.sleep(0.002)\ntime.sleep(50)",
    'print(len(rows)); del rows',
    'import gc\ndel rows\ngc.collect()'
  ]);
  const report = await start({ memoryLimit: 200e6, keepGoing: true }).done;
  expect(statuses(report)).toEqual(['ok', 'error', 'held', 'ok']);
  expect(report.cells[2].message).toContain('which ran out of memory');
});

test.each([
  ['del rows, more', true],
  ['rows = None', true],
  ['rows.clear()', true],
  ['%xdel rows', true],
  ['del rows[0]', false],
  ['del rows\nsave()', false],
  ['load().clear()', false],
  ['rows = 0', false]
])('whether %j only frees memory', (source, expected) => {
  expect(analyzer.facts(cellsOf(source)).cell('0').onlyFrees).toBe(expected);
});

const resume = { choice: { kind: 'resume' } };
const printed = report => report.cells.map(cell => cell.stdout).join('');

test('Resume runs the cells that were added or moved after a stop, also after a reload', async () => {
  const { host, start, insert } = open([
    'price = 1; print("a")',
    'print("b")',
    '',
    'print(price * 2)'
  ]);
  host.queue = undefined;
  host.onCell = () => run.stopAfterCell();
  const run = start();
  expect(statuses(await run.done)).toEqual(['ok', 'not-run', 'not-run']);
  insert(4, 'print("last")');
  insert(2, 'price = 5');
  insert(1, 'print("fix")');
  insert(0, 'print("above what ran")');
  const cells = host.notebook.cells();
  const saved = JSON.parse(JSON.stringify(host.runState.save(cells)));
  host.runState = RunState.restore(saved, cells);
  host.onCell = undefined;
  expect(printed(await start(resume).done)).toBe('fix\nb\n10\nlast\n');
});

test.each([
  [{ kind: 'to-cell', cell: '@3' }, 'moved\nb\n'],
  [{ kind: 'through-chapter', chapter: 'One' }, 'moved\nb\ninside\n']
])('Resume keeps to the part that %j chose', async (choice, expected) => {
  const { start, insert, edit, arrange } = open([
    md('# One'),
    '1 / 0',
    'print("moved")',
    md('# Two'),
    'print("other")'
  ]);
  await start({ choice }).done;
  edit('1', 'print("b")');
  arrange('0', '2', '1', '3', '4');
  insert(4, 'print("outside")');
  insert(3, 'print("inside")');
  expect(printed(await start(resume).done)).toBe(expected);
});
