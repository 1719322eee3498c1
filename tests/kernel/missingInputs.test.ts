import { afterAll, beforeAll, expect, test } from 'vitest';
import { codeCell } from '../analysis/sessions';
import { startServer } from '../support/server';
import { LiveNotebook } from './liveNotebook';

let server;
let kernel;
beforeAll(async () => {
  server = await startServer();
  kernel = await server.startKernel();
});
afterAll(() => server.stop());

const open = (...sources: string[]) =>
  LiveNotebook.open(kernel, server.root, sources.map(codeCell));
const cell = (number: number) =>
  ({ kind: 'cell', cell: `@${number}` }) as const;

/** Each cell of the run, as its number and its status. */
async function run(notebook: LiveNotebook, choice, options = {}) {
  const { cells } = await notebook.run(choice, options);
  return cells.map(({ index, status }) => `${index + 1} ${status}`).join(', ');
}
const shown = (notebook: LiveNotebook, number: number) =>
  notebook.shown.get(notebook.list[number - 1].key);

test('what a new kernel lacks runs first, once, and nothing else', async () => {
  const notebook = await open('a = 40', 'other = 0', 'b = a + 2', 'print(b)');
  expect(await run(notebook, cell(4))).toBe('1 ok, 3 ok, 4 ok');
  expect(shown(notebook, 4)).toBe('42\n');
  expect(await run(notebook, cell(4))).toBe('4 ok');
});

test('that goes for several cells, a tag and a chapter', async () => {
  for (const choice of [
    { kind: 'cells', cells: ['@4', '@5'] },
    { kind: 'tag', tags: ['show'] },
    { kind: 'chapter', chapter: 'Show' }
  ]) {
    const notebook = await open('a = 1', 'b = 2', '# Show', 'a', 'b');
    const { list } = notebook;
    list[2] = { ...list[2], type: 'markdown' };
    for (const at of [3, 4]) {
      list[at] = { ...list[at], metadata: { tags: ['show'] } };
    }
    expect(await run(notebook, choice)).toBe('1 ok, 2 ok, 4 ok, 5 ok');
  }
});

test('a cell runs alone when the user says so', async () => {
  const notebook = await open('a = 1', 'print(a)');
  expect(await run(notebook, { ...cell(2), withNeeded: false })).toBe(
    '2 error'
  );
  expect(await run(notebook, cell(2), { hold: false })).toBe('2 error');
});

test('an edited cell runs first, and no object is changed twice', async () => {
  const notebook = await open('rows = []', 'n = 1', 'rows.append(n)', 'rows');
  await notebook.run({ kind: 'all' });
  notebook.edit(2, 'n = 2');
  await run(notebook, cell(4));
  expect(shown(notebook, 4)).toBe('[2]');
});

test('a deleted variable is made again, and a changed one is left', async () => {
  const notebook = await open('total = 42', 'print(total)', 'del total');
  await notebook.run({ kind: 'all' });
  expect(await run(notebook, cell(2))).toBe('1 ok, 2 ok');
  await notebook.shiftEnter({ ...codeCell('total = 7'), key: 'console' });
  expect(await run(notebook, cell(2))).toBe('2 ok');
  expect(shown(notebook, 2)).toBe('7\n');
});

test('a needed cell that fails holds the chosen one, until it is mended', async () => {
  const notebook = await open('a = 1 / 0', 'b = a', 'print(b)');
  expect(await run(notebook, cell(3))).toBe('1 error, 2 held, 3 held');
  expect(await run(notebook, cell(3))).toBe('3 held');
  notebook.edit(1, 'a = 1');
  expect(await run(notebook, cell(3))).toBe('1 ok, 2 ok, 3 ok');
});
