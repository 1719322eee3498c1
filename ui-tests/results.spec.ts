// A run never loses a saved result, and never builds on one that the kernel lacks.
import { existsSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { expect, GATE, Lab, saved, statuses, test } from './support';

const RESTORE = 'Restore Earlier Output';
/** As JupyterLab records a cell that took 40 s. */
const TOOK_40_S = {
  execution: {
    'iopub.status.busy': '2026-01-05T10:00:00.000Z',
    'iopub.execute_input': '2026-01-05T10:00:00.001Z',
    'shell.execute_reply.started': '2026-01-05T10:00:00.001Z',
    'shell.execute_reply': '2026-01-05T10:00:40.000Z',
    'iopub.status.idle': '2026-01-05T10:00:40.001Z'
  }
};

/** The dated copies, without JupyterLab's own checkpoint. */
function backups(lab: Lab) {
  const folder = lab.file('.ipynb_checkpoints');
  return (existsSync(folder) ? readdirSync(folder) : [])
    .filter(name => name.endsWith('Z.ipynb'))
    .map(name => `${folder}/${name}`);
}

const save = (lab: Lab) => lab.inPanel(panel => panel.context.save());

test('output that a timeout replaced is on disk, and comes back after an edit and a reload @smoke', async ({
  lab
}) => {
  await lab.open([saved('print(1)', 'quick'), saved(GATE, 'precious')]);
  await lab.command('run-to-cell', { cellId: 'c2', timeout: 2 });
  await lab.edit(1, `${GATE} `);
  await expect(lab.mark(1)).toContainText('Output replaced');
  await lab.reopen();
  expect(readFileSync(lab.file('test.ipynb'), 'utf8')).not.toContain(
    'precious'
  );
  const [backup, ...others] = backups(lab);
  expect(others).toEqual([]);
  expect(backup).toMatch(
    /\/test\.\d{4}-\d\d-\d\dT\d\d-\d\d-\d\d\.\d{3}Z\.ipynb$/
  );
  expect(
    JSON.parse(readFileSync(backup, 'utf8')).cells[1].outputs
  ).toMatchObject([{ text: 'precious' }]);

  await lab.mark(1).getByText(RESTORE).click();
  expect(await lab.texts()).toEqual(['1', 'precious']);
  const [, cell] = await lab.cells();
  expect(cell.execution_count).toBe(7);
  expect(cell.metadata.nbwarden).toBeUndefined();
  await expect(lab.mark(1)).toHaveCount(0);

  lab.openGate();
  expect((await lab.command('run-all')).status).toBe('passed');
  await expect.poll(() => backups(lab)).toEqual([backup]);
});

test('output outlasts more failures than there are backups, and a move, in a file without ids', async ({
  lab
}) => {
  await lab.open(
    [saved('1 / 0', 'precious'), saved('1 / 0', 'other')],
    'old.ipynb',
    { nbformat_minor: 2 }
  );
  await lab.command('run-all');
  for (let attempt = 0; attempt < 6; attempt++) {
    await lab.command('retry-cell', { cellId: '@2' });
    await lab.mark(1).getByText(RESTORE).click();
  }
  await expect.poll(() => backups(lab).length).toBe(5);
  await lab.inPanel(({ model }) => {
    model.sharedModel.insertCell(0, { cell_type: 'code', source: '0' });
  });
  await lab.reopen();
  await expect(lab.mark(1)).toContainText(RESTORE);

  const place = async () => (await lab.cells())[1].metadata.nbwarden;
  lab.write('sub/readme.txt', '');
  await lab.inPanel(
    (panel, to) =>
      (window as any).jupyterapp.serviceManager.contents.rename(
        panel.context.path,
        to
      ),
    `${lab.folder}/sub/new.ipynb`
  );
  await expect
    .poll(place)
    .toEqual({ earlier_output: expect.stringMatching(/^new\..*@2$/) });
  await lab.reopen();
  await lab.mark(1).getByText(RESTORE).click();
  expect(await lab.texts()).toEqual(['', 'precious', 'other']);
});

test('output comes back in another browser, after the page was closed in mid-cell', async ({
  lab,
  browser
}) => {
  const context = await browser.newContext();
  const other = await Lab.start(context, lab.server, 'closed');
  other.folder = lab.folder;
  const path = await other.open([saved(`${GATE}\n1 / 0`, 'precious')]);
  await other.begin('run-all');
  await other.atGate(0);
  await save(other);
  await context.close();

  lab.openGate();
  await lab.openPath(path);
  await expect
    .poll(() => lab.texts())
    .toEqual([expect.stringContaining('ZeroDivisionError')]);
  await lab.mark(0).getByText(RESTORE).click();
  expect(await lab.texts()).toEqual(['precious']);
});

test('nothing is offered from a backup that is gone, damaged or out of date', async ({
  lab
}) => {
  const name = (day: number) => `test.2026-01-0${day}T00-00-00.000Z.ipynb`;
  const from = (earlier_output: unknown) => ({
    source: '1',
    metadata: { nbwarden: { earlier_output } }
  });
  lab.write(`.ipynb_checkpoints/${name(1)}`, { cells: [saved('1', 'old')] });
  lab.write(`.ipynb_checkpoints/${name(2)}`, '{"cells": [');
  await lab.open([
    from(`${name(2)}@1`),
    from(`${name(3)}@1`),
    from(`${name(1)}@9`),
    from(5),
    { ...saved('1', 'newer'), ...from(`${name(1)}@1`) },
    from(`${name(1)}@1`)
  ]);
  // A run begins only once every backup has been read.
  await lab.command('run-first', { count: 1 });
  await expect(lab.mark(5)).toContainText(RESTORE);
  await expect(lab.mark(1)).toContainText(name(3));
  await expect(lab.panel.locator('.nbwarden-Mark')).toHaveCount(2);
  await expect(lab.panel.getByText(RESTORE)).toHaveCount(1);
  expect((await lab.cells())[0].metadata.nbwarden).toBeUndefined();
});

test('the browser keeps the output if the folder cannot', async ({ lab }) => {
  lab.write('.ipynb_checkpoints', 'a file in the way');
  await lab.open([saved('1 / 0', 'precious')]);
  expect((await lab.command('run-all')).warnings).toEqual([]);
  rmSync(lab.file('.ipynb_checkpoints'));
  await lab.reopen();
  await lab.mark(0).getByText(RESTORE).click();
  expect(await lab.texts()).toEqual(['precious']);
});

test('without the server extension, output comes back after a reload', async ({
  withoutExtension: lab
}) => {
  const path = await lab.open([saved('1 / 0', 'precious')]);
  await lab.command('run-all');
  await save(lab);
  await lab.page.reload();
  await lab.openPath(path);
  await lab.mark(0).getByText(RESTORE).click();
  expect(await lab.texts()).toEqual(['precious']);
});

test('after a restart, Run What This Cell Needs runs the slow cell and draws the plot', async ({
  lab
}) => {
  const plot =
    "display({'image/svg+xml': f'<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{model}\" height=\"9\"/>', 'text/plain': 'plot'}, raw=True)";
  await lab.open([
    saved('model = 50', 'trained', TOOK_40_S),
    saved(plot, 'old plot')
  ]);
  const report = await lab.begin('run-needed', { cellId: 'c2' });
  await lab.dialog.getByText('Run 2 Cells').click();
  await expect(lab.dialog).toContainText('40s');
  await expect(lab.dialog.getByText('Keep its result')).toHaveCount(0);
  await lab.dialog.locator('.jp-mod-accept').last().click();
  expect(statuses(await report())).toEqual(['ok', 'ok']);
  expect(await lab.texts()).toEqual(['', 'plot']);
});

test('Keep its result is offered only while the kernel holds a result of the present inputs', async ({
  lab
}) => {
  const roomy = { nbwarden: { timeout: 30 } };
  await lab.settings({ timeout: 0.5 });
  await lab.open([
    { source: 'rate = 1', metadata: roomy },
    'import time; time.sleep(0.6); total = 100 * rate',
    { source: 'print(rate, total)', metadata: roomy }
  ]);
  await lab.command('run-all', { timeout: 30 });
  const keep = lab.dialog.getByText('Keep its result');
  const runAccepting = async (offersToKeep: boolean) => {
    const report = await lab.begin('run-all');
    await expect(lab.dialog).toContainText('total = 100');
    await expect(keep).toHaveCount(offersToKeep ? 1 : 0);
    await lab.dialog.locator('.jp-mod-accept').last().click();
    return statuses(await report());
  };
  expect(await runAccepting(true)).toEqual(['ok', 'skipped', 'ok']);
  expect((await lab.texts())[2]).toBe('1 100');

  await lab.edit(0, 'rate = 10');
  expect(await runAccepting(false)).toEqual(['ok', 'ok', 'ok']);
  expect((await lab.texts())[2]).toBe('10 1000');

  await lab.command('set-cell-timeout', { cellId: 'c2', timeout: null });
  await lab.inPanel(panel => panel.sessionContext.restartKernel());
  expect(await runAccepting(false)).toEqual(['ok', 'ok', 'ok']);
});
