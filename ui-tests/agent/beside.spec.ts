// Needs jupyter-collaboration or jupyter-server-documents: see scripts/test-install.
import { readFileSync } from 'node:fs';
import { expect, Lab } from '../support';
import { anotherBrowser } from '../support/recovery';
import { closePanel, exists, openPanel, writes } from '../support/safe';
import { savedSources } from '../support/shared';
import { test } from './client';

test("an agent's cell reaches each collaborator once, without its script @smoke", async ({
  lab,
  agent
}) => {
  const path = await lab.open(['a = 1']);
  const other = await Lab.start(lab.page.context(), lab.server, 'agent');
  await other.openPath(path);
  const source = `print('shown')
display({'text/plain': 'plain', 'text/html': '<script>window.agentScriptRan = true</script>'}, raw=True)`;
  await agent('insert_cell', { after: 'c1', source });
  await agent('run_cells', { cells: ['@2'], write_outputs: true });
  for (const tab of [lab, other]) {
    await expect.poll(() => tab.texts()).toEqual(['', 'shown\nplain']);
    await expect(tab.cell(1).locator('.jp-OutputArea')).toContainText('plain');
    expect(await tab.page.evaluate('window.agentScriptRan')).toBeUndefined();
  }
  await lab.command('docmanager:save');
  await expect
    .poll(() => readFileSync(lab.file('test.ipynb'), 'utf8'))
    .toContain('shown\\n');
  await other.page.close();
});

const sources = async (lab: Lab) =>
  (await lab.cells()).map(cell => cell.source);

test('an agent edits while a collaborator types, and all have one notebook', async ({
  lab,
  agent,
  browser
}) => {
  const path = await lab.open(['rate = 1', 'old = 0', 'print(rate)', 'n = 5']);
  const { other, close } = await anotherBrowser(browser, lab);
  await other.openPath(path);
  await expect.poll(() => agent('read_notebook')).toContain('openInJupyterLab');
  await other.cell(3).locator('.cm-content').click();
  await other.page.keyboard.press('Control+End');
  const steps: [string, object][] = [
    ['edit_cell', { cell: 'c1', old: '1', new: '21' }],
    ['insert_cell', { after: null, source: '# Rates', type: 'markdown' }],
    ['delete_cell', { cell: 'c2' }],
    ['move_cell', { cell: 'c3', after: 'c4' }],
    ['run_cells', { changed: true, write_outputs: true, wait: 100 }]
  ];
  for (const [at, [tool, input]] of steps.entries()) {
    expect(await agent(tool, input)).not.toContain('Nothing was changed');
    await other.page.keyboard.type(String(at));
    await expect
      .poll(() => sources(lab))
      .toContain(`n = 5${'01234'.slice(0, at + 1)}`);
  }
  const all = ['# Rates', 'rate = 21', 'n = 501234', 'print(rate)'];
  for (const page of [lab, other]) {
    await expect.poll(() => sources(page)).toEqual(all);
    await expect.poll(() => page.texts()).toEqual(['', '', '', '21']);
    await expect(page.dialog).toHaveCount(0);
  }
  await lab.command('docmanager:save');
  await expect.poll(() => savedSources(lab)).toEqual(all);
  await close();
});

test("an agent's block is approved in a shared notebook", async ({
  lab,
  agent
}) => {
  await lab.open([writes('out.txt')]);
  const run = () => agent('run_cells', { changed: true, wait: 100 });
  await expect.poll(() => agent('read_notebook')).toContain('openInJupyterLab');
  expect(await run()).toContain('approvals panel');
  expect(exists(lab, 'out.txt')).toBe(false);
  const { row, click } = await openPanel(lab);
  await click('Waiting for approval', 'Cell 1', 'Approve');
  await expect(row('Approved', 'Cell 1')).toBeVisible();
  expect(JSON.parse(await run()).status).toBe('passed');
  expect(exists(lab, 'out.txt')).toBe(true);
  await closePanel(lab);
});

test("the server's copy of a closed notebook does not undo an agent's edit", async ({
  lab,
  agent
}) => {
  const path = await lab.open(['a = 1', 'b = 1']);
  await lab.edit(1, 'b = 2');
  await lab.command('docmanager:save');
  await expect.poll(() => savedSources(lab)).toEqual(['a = 1', 'b = 2']);
  await lab.inPanel(panel => panel.dispose());
  await expect
    .poll(() => agent('read_notebook'))
    .not.toContain('openInJupyterLab');
  await agent('edit_cell', { cell: 'c1', old: '1', new: '2' });
  await lab.openPath(path);
  await expect.poll(() => sources(lab)).toEqual(['a = 2', 'b = 2']);
  await expect.poll(() => savedSources(lab)).toEqual(['a = 2', 'b = 2']);
});
