import { expect, GATE, Lab, saved, statuses, test } from './support';

declare const jupyterapp: any;

/** Stops the page's clock, so that a cell which succeeds stays undrawn. */
test.beforeEach(({ lab }) =>
  lab.page.evaluate(async () => {
    const page = window as any;
    const { INbwarden } = (await page._JUPYTERLAB.nbwarden.get('./index'))();
    page.api = await jupyterapp.resolveRequiredService(INbwarden);
    const { setTimeout } = page;
    page.frozenAt = performance.now();
    performance.now = () => page.frozenAt;
    page.setTimeout = (work: any, ms: number, ...rest: any[]) =>
      setTimeout(work, ms === 80 ? 1e6 : ms, ...rest);
    page.thaw = () => {
      page.setTimeout = setTimeout;
      delete (performance as any).now;
    };
  })
);

test.afterEach(({ lab }) => lab.page.evaluate('thaw()'));

/** Runs these cells and a gate, and returns once the gate is sent. */
async function runUndrawn(lab: Lab, cells: Parameters<Lab['open']>[0]) {
  await lab.open([...cells, GATE]);
  const before = await lab.texts();
  const { runId } = await lab.command('run-all', { wait: false });
  await expect
    .poll(() => lab.page.evaluate(`api.getRun('${runId}').progress.current`))
    .toBe(`c${cells.length + 1}`);
  expect(await lab.texts()).toEqual(before);
  return (wait = true) => lab.command('get-run', { runId, wait });
}

const printed = (report: any) =>
  report.cells.map((cell: any) => cell.outputs[0]?.text);

test('quick cells may be moved or deleted before they are drawn', async ({
  lab
}) => {
  const report = await runUndrawn(lab, [
    saved('print("moved")', 'old'),
    'print("deleted")',
    'print("still")'
  ]);
  await lab.inPanel(({ model, content }) => {
    model.sharedModel.deleteCell(1);
    content.moveCell(0, 1);
  });
  lab.openGate();
  const final = await report();
  expect(final.status).toBe('passed');
  expect(printed(final)).toEqual([
    'moved\n',
    undefined,
    'still\n',
    'at gate\n'
  ]);
  expect(final.cells[1].stdout).toBe('deleted\n');
  expect(await lab.texts()).toEqual(['still', 'moved', 'at gate']);
  expect((await lab.cells()).map(cell => cell.execution_count)).toEqual([
    3, 1, 4
  ]);
});

test('a quick cell that is sent again shows the later request, moved or not', async ({
  lab
}) => {
  const report = await runUndrawn(lab, [
    'n = 0',
    'n += 1; print(n)',
    'n += 10; print(n)'
  ]);
  await lab.inPanel(({ content }) => {
    content.moveCell(1, 0);
    for (const index of [0, 2]) {
      content.deselectAll();
      content.activeCellIndex = index;
      void jupyterapp.commands.execute('notebook:run-cell');
    }
  });
  for (const index of [0, 2]) {
    await expect(lab.cell(index).locator('.jp-InputPrompt')).toHaveText('[*]:');
  }
  lab.openGate();
  await report();
  await expect.poll(() => lab.texts()).toEqual(['12', '', '22', 'at gate']);
});

test('a display is updated across quick cells, and after they are drawn', async ({
  lab
}) => {
  const report = await runUndrawn(lab, [
    'shown = display("first", display_id=True)',
    'shown.update("second")'
  ]);
  lab.openGate();
  await report();
  expect(await lab.texts()).toEqual(["'second'", '', 'at gate']);
  await lab.edit(1, 'shown.update("third")');
  await lab.command('retry-cell', { cellId: 'c2' });
  expect((await lab.texts())[0]).toBe("'third'");
});

test('the report so far has the outputs of quick cells', async ({ lab }) => {
  const report = await runUndrawn(lab, [saved('print(1)', 'old'), 'print(2)']);
  expect(printed(await report(false))).toEqual(['1\n', '2\n', undefined]);
  lab.openGate();
  await report();
});

test('a listener gets the outputs of a quick cell, and can stop the next', async ({
  lab
}) => {
  await lab.open(['print(1)', GATE]);
  const { heard, report } = await lab.page.evaluate(async () => {
    const page = window as any;
    const heard: string[] = [];
    // The first cell falls due as the second is sent.
    const tick = (_: unknown, { progress }: any) => {
      if (progress.position === 1 && progress.current === null) {
        page.frozenAt += 100;
      }
    };
    const stop = (_: unknown, { run, cell }: any) => {
      heard.push(cell.outputs[0]?.text);
      run.stop();
    };
    page.api.progressed.connect(tick);
    page.api.cellFinished.connect(stop);
    const run = await page.api.run({ choice: { kind: 'all' }, timeout: 20 });
    const report = await run.done;
    page.api.progressed.disconnect(tick);
    page.api.cellFinished.disconnect(stop);
    return { heard, report };
  });
  expect(heard[0]).toBe('1\n');
  expect(statuses(report)[1]).toMatch(/^(not-run|cancelled)$/);
});

test('a widget is drawn at once, since it may soon be closed', async ({
  lab
}) => {
  await lab.open(['import ipywidgets\nipywidgets.Label("shown")', GATE]);
  const report = await lab.begin('run-all');
  await expect.poll(async () => (await lab.texts())[0]).toContain('shown');
  lab.openGate();
  expect((await report()).status).toBe('passed');
});
