// A person in JupyterLab and an agent over MCP, in one notebook.
import { readFileSync } from 'node:fs';
import { unread } from '../../tests/support/unread';
import { findOpenNotebook } from '../../src/cli/beside/openNotebook';
import { runtimeOf, test } from './client';
import { expect, Lab, markdown, notebookOf } from '../support';
import { closePanel, exists, openPanel, savedApprovals } from '../support/safe';

const sources = async (lab: Lab) =>
  (await lab.cells()).map(cell => cell.source);

const onDisk = (lab: Lab) =>
  JSON.parse(readFileSync(lab.file('test.ipynb'), 'utf8')).cells.map(
    (cell: any) => [cell.source].flat().join('')
  );

const isDirty = (lab: Lab) => lab.inPanel(panel => panel.model.dirty);

const save = (lab: Lab) => lab.inPanel(panel => panel.context.save());

async function typeAtEnd(lab: Lab, index: number, text: string) {
  await lab.cell(index).locator('.cm-content').click();
  await lab.page.keyboard.press('Control+End');
  await lab.page.keyboard.type(text);
}

/** What the tools use, to put a person's step between a read and an edit. */
async function opened(lab: Lab) {
  const { env } = process;
  process.env = { ...env, JUPYTER_RUNTIME_DIR: runtimeOf(lab.server) };
  return findOpenNotebook(lab.file('test.ipynb')).finally(
    () => (process.env = env)
  );
}

test('a person and an agent edit one notebook, and nothing is lost', async ({
  lab,
  agent
}) => {
  await lab.open(['rate = 1', 'print(rate * 2)', 'old = 0', 'note = 5']);
  const before = onDisk(lab);
  await typeAtEnd(lab, 3, '0');
  expect(await agent('read_notebook', { cells: ['c4'] })).toContain(
    'note = 50'
  );

  // The person types on throughout, and never clicks again.
  const steps: [string, object][] = [
    ['edit_cell', { cell: 'c1', old: '1', new: '21' }],
    ['insert_cell', { after: null, source: '# Rates', type: 'markdown' }],
    ['edit_cell', { cell: 'c4', old: 'note', new: 'remark' }],
    ['delete_cell', { cell: 'c3' }],
    ['move_cell', { cell: 'c2', after: 'c4' }],
    ['run_cells', { changed: true, write_outputs: true }]
  ];
  for (const [at, [tool, input]] of steps.entries()) {
    expect(await agent(tool, input)).not.toContain('Nothing was changed');
    await lab.page.keyboard.type(String(at));
  }
  const both = ['# Rates', 'rate = 21', 'remark = 50012345', 'print(rate * 2)'];
  expect(await sources(lab)).toEqual(both);
  await expect(lab.cell(3).locator('.jp-OutputArea')).toContainText('42');

  expect(
    await agent('edit_cell', { cell: 'c4', old: '= 5\n', new: '' })
  ).toContain('Nothing was changed');
  expect(await agent('delete_cell', { cell: 'c4' })).toContain('unsaved work');
  expect(await agent('move_cell', { cell: 'c4', after: null })).toContain(
    'cursor'
  );

  expect(onDisk(lab)).toEqual(before);
  await save(lab);
  await expect(lab.dialog).toHaveCount(0);
  expect(onDisk(lab)).toEqual(both);

  await agent('edit_cell', { cell: 'c4', old: 'remark', new: 'total' });
  expect([onDisk(lab)[2], await isDirty(lab)]).toEqual([
    'total = 50012345',
    false
  ]);
  await lab.page.keyboard.type('6');
  await lab.page.keyboard.press('Control+z');
  expect((await sources(lab))[2]).toBe('total = 50012345');
  await lab.page.keyboard.press('Control+z');
  expect(await sources(lab)).toEqual(both);
  await lab.command('notebook:undo-cell-action');
  await lab.command('notebook:undo-cell-action');
  expect(await sources(lab)).toContain('old = 0');
});

test("a block waits in the panel, and only the person's approval lifts it", async ({
  lab,
  agent
}) => {
  lab.write('helper.py', unread("import os\ndef tidy(): os.remove('raw.csv')"));
  lab.write('raw.csv', '');
  await lab.open([
    'import helper\nhelper.tidy()',
    `from IPython.display import HTML
HTML('<b>bold</b><script>window.agentScriptRan = true</script>')`
  ]);
  const run = (cell: string) =>
    agent('run_cells', { cells: [cell], alone: true, write_outputs: true });

  await lab.inPanel(panel => (panel.model.cells.get(1).trusted = true));
  expect(JSON.parse(await run('c2')).status).toBe('passed');
  await expect(lab.cell(1).locator('.jp-OutputArea b')).toHaveText('bold');
  expect(await lab.page.evaluate('window.agentScriptRan')).toBeUndefined();
  expect((await lab.cells())[1].metadata.trusted).toBeUndefined();

  expect(await run('c1')).toContain('approvals panel');
  expect(await run('c1')).toContain('blocked');
  expect([exists(lab, 'raw.csv'), await savedApprovals(lab)]).toEqual([
    true,
    {}
  ]);

  await lab.notice.getByRole('button', { name: 'Review' }).last().click();
  await expect(lab.page.locator('#nbwarden-panel')).toBeVisible();
  const { row, click } = await openPanel(lab);
  await expect(
    row('Waiting for approval', 'Cell 1').getByText('Deletes raw.csv', {
      exact: true
    })
  ).toBeVisible();
  await click('Waiting for approval', 'Cell 1', 'Approve');
  await expect(row('Approved', 'Cell 1')).toBeVisible();
  expect(JSON.parse(await run('c1')).status).toBe('passed');
  expect(exists(lab, 'raw.csv')).toBe(false);

  lab.write('raw.csv', '');
  await click('Approved', 'Cell 1', 'Revoke');
  await expect(row('Approved', 'Cell 1')).toHaveCount(0);
  expect(await run('c1')).toContain('blocked');
  expect(exists(lab, 'raw.csv')).toBe(true);
  await click('Waiting for approval', 'Cell 1', 'Dismiss');
  await expect(row('Waiting for approval', 'Cell 1')).toHaveCount(0);
  await closePanel(lab);
});

test('without ids, an edit follows its cell, and is refused on a clash', async ({
  lab
}) => {
  await lab.open(
    ['a = 1', 'b = 2', { source: 'c = 3', metadata: { editable: false } }],
    'test.ipynb',
    { nbformat_minor: 4 }
  );
  const notebook = (await opened(lab))!;
  const replace = (index: number, source: string) =>
    notebook.apply({
      kind: 'replace',
      cell: { index, id: null, source },
      source: 'new'
    });
  await lab.edit(0, 'a = 10');
  await lab.inPanel(
    (panel, cell) => void panel.model.sharedModel.insertCell(0, cell),
    markdown('top')
  );
  await expect(replace(0, 'a = 1')).rejects.toThrow('Nothing was changed');
  await expect(replace(2, 'c = 3')).rejects.toThrow('not editable');
  await replace(1, 'b = 2');
  const outputs = [{ output_type: 'stream', name: 'stdout', text: 'late' }];
  const cell = { index: 1, id: null, source: 'a = 1' };
  await notebook.show([{ cell, outputs, executionCount: 1 }]);
  expect(await sources(lab)).toEqual(['top', 'a = 10', 'new', 'c = 3']);
  expect((await lab.texts()).join('')).toBe('');

  await lab.inPanel(panel => panel.dispose());
  await expect.poll(() => opened(lab)).toBeNull();
  await expect(notebook.read()).rejects.toThrow('closed');
});

test('two tabs both show an edit, and the one with unsaved work leads', async ({
  lab
}) => {
  const path = lab.write('test.ipynb', notebookOf(['a = 1', 'b = 2']));
  await lab.openPath(path);
  await save(lab);
  const other = await Lab.start(lab.page.context(), lab.server, 'agent');
  await other.openPath(path);
  await other.inPanel(panel => panel.context.revert());
  const replace = async (source: string, by: string) => {
    const notebook = (await opened(lab))!;
    await notebook.read();
    await notebook.apply({
      kind: 'replace',
      cell: { index: 0, id: 'c1', source },
      source: by
    });
  };
  await replace('a = 1', 'a = 2');
  for (const tab of [lab, other]) {
    await expect.poll(() => sources(tab)).toEqual(['a = 2', 'b = 2']);
    await expect.poll(() => isDirty(tab)).toBe(false);
  }

  await lab.edit(1, 'b = 20');
  await expect
    .poll(async () => JSON.stringify(await (await opened(lab))!.read()))
    .toContain('b = 20');
  await replace('a = 2', 'a = 3');
  await save(lab);
  expect(onDisk(lab)).toEqual(['a = 3', 'b = 20']);
  await other.page.close();

  // Cut off, the page misses an edit to the file, and catches up when it is back.
  lab.write('test.ipynb', notebookOf(['a = 4']));
  await lab.page.evaluate(() => {
    const { send } = WebSocket.prototype;
    WebSocket.prototype.send = function (data) {
      return this.url.includes('agent/page')
        ? this.close()
        : send.call(this, data);
    };
    window.dispatchEvent(new Event('focus'));
    WebSocket.prototype.send = send;
  });
  await expect.poll(() => sources(lab)).toEqual(['a = 4']);
});
