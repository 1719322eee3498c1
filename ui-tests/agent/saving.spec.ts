// Who saves an agent's change, and what the agent is told about that.
import { readFileSync } from 'node:fs';
import { expect, type Lab } from '../support';
import { test } from './client';

const onDisk = (lab: Lab) => readFileSync(lab.file('test.ipynb'), 'utf8');

test("`saved` means written, and a chart that redraws itself is not the person's work", async ({
  lab,
  agent
}) => {
  await lab.open([
    "display({'text/plain': 'chart'}, raw=True)",
    'print(6 * 7)',
    'print(7 * 111)',
    'note = 1'
  ]);
  await lab.inPanel(panel => panel.context.save());
  const run = async (input: object) =>
    JSON.parse(
      await agent('run_cells', { ...input, write_outputs: true, wait: 100 })
    );
  expect((await run({ cells: ['c1'] })).saved).toMatch(/test.ipynb$/);

  // What plotly's renderer does once it has drawn.
  const isDirty = await lab.inPanel(panel => {
    const chart = panel.model.cells.get(0).outputs.get(0);
    chart.setData({ data: { ...chart.data, 'image/png': '' } });
    return panel.model.dirty;
  });
  expect(isDirty).toBe(true);
  expect((await run({ cells: ['c2'] })).saved).toMatch(/test.ipynb$/);
  expect(onDisk(lab)).toContain('"42\\n"');

  await lab.edit(3, 'note = 2');
  const answer = await run({ cells: ['c3'] });
  expect([answer.status, answer.saved]).toEqual(['passed', undefined]);
  expect(answer.unsaved).toContain('next saved');
  expect(await agent('insert_cell', { source: 'new' })).toContain('unsaved');
  expect(onDisk(lab)).not.toMatch(/"777\\n"|note = 2/);
});

test("Ctrl+S during the save of an agent's edit asks nothing", async ({
  lab,
  agent
}) => {
  await lab.open(['a = 1', 'b = 1']);
  await lab.inPanel(panel => panel.context.save());
  await lab.cell(1).locator('.cm-content').click();

  // The file is written, and the page does not know yet.
  let release = () => {};
  await lab.page.route(/api\/contents\/.*test\.ipynb(\?|$)/, async route => {
    if (route.request().method() !== 'PUT') {
      return route.fallback();
    }
    const response = await route.fetch();
    await held;
    await route.fulfill({ response });
  });
  const held = new Promise<void>(resolve => (release = resolve));
  const edit = agent('edit_cell', { cell: 'c1', old: '1', new: '2' });
  await expect.poll(() => onDisk(lab)).toContain('a = 2');
  await lab.page.keyboard.press('Control+End');
  await lab.page.keyboard.type('0');
  await lab.page.keyboard.press('Control+s');
  // A request of the page's own, behind any that Ctrl+S has made.
  await lab.page.evaluate('jupyterapp.serviceManager.contents.get("")');
  release();
  expect(await edit).not.toContain('unsaved');
  await expect.poll(() => onDisk(lab)).toContain('b = 10');
  await expect.poll(() => lab.inPanel(panel => panel.model.dirty)).toBe(false);
  await expect(lab.dialog).toHaveCount(0);
  await lab.page.unrouteAll({ behavior: 'wait' });
});
