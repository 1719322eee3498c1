import { expect, GATE, notebookOf, saved, statuses, test } from './support';

const restart = (panel: any) => panel.sessionContext.restartKernel();

test('a run waits for a kernel that is starting, and starts one that is missing', async ({
  lab
}) => {
  const path = lab.write('test.ipynb', notebookOf([saved('1', 'old')]));
  await lab.openPath(path, { waitForKernel: false });
  expect((await lab.command('run-all')).status).toBe('passed');

  await lab.inPanel(panel => panel.sessionContext.shutdown());
  expect(await lab.command('run-all', { interactive: false })).toMatchObject({
    status: 'incomplete',
    message: 'no active kernel'
  });
  await expect(lab.notice).toContainText('nothing ran: no active kernel');
  expect((await lab.cells())[0].execution_count).toBe(1);
  expect((await lab.command('run-all')).status).toBe('passed');
});

test('a notebook whose kernel is not installed ends with a message', async ({
  lab
}) => {
  const kernelspec = { name: 'rexx', display_name: 'Rexx', language: 'rexx' };
  const path = lab.write(
    'r.ipynb',
    notebookOf(['1'], { metadata: { kernelspec } })
  );
  await lab.openPath(path, { waitForKernel: false });
  const decline = async () => {
    await lab.dialog.locator('.jp-mod-reject').click();
  };
  await expect(lab.dialog).toContainText('Select Kernel');
  expect((await lab.command('run-all', { interactive: false })).message).toBe(
    'no active kernel'
  );
  await decline();
  await expect(lab.dialog).toHaveCount(0);
  const report = await lab.begin('run-all');
  await decline();
  expect(await report()).toMatchObject({
    status: 'incomplete',
    message: 'no active kernel'
  });
});

test("a run waits for someone else's cell, and never interrupts it", async ({
  lab
}) => {
  await lab.open([saved('1', 'old'), GATE]);
  await lab.shiftEnter(1);
  await lab.atGate(1);
  const first = { count: 1 };
  const unasked = await lab.command('run-first', {
    ...first,
    timeout: 0.5,
    interactive: false
  });
  expect(unasked.status).toBe('incomplete');
  expect(unasked.message).toContain('busy');

  const stopped = await lab.begin('run-first', first);
  await expect(lab.progress).toHaveText('Waiting for the busy kernel');
  await lab.command('stop');
  expect(statuses(await stopped())).toEqual(['not-run']);
  expect((await lab.texts())[0]).toBe('old');

  const patient = await lab.begin('run-first', first);
  await expect(lab.progress).toHaveText('Waiting for the busy kernel');
  lab.openGate();
  expect((await patient()).status).toBe('passed');
  expect((await lab.texts()).slice(0, 2)).toEqual(['1', 'at gate']);
});

test('Shift+Enter during a run waits behind it, and Stop spares that cell and the waiting one', async ({
  lab
}) => {
  await lab.open([GATE, saved('2', 'old'), GATE.replace("'go'", "'go2'")]);
  const report = await lab.begin('run-first', { count: 2 });
  await lab.atGate(0);
  await lab.shiftEnter(2);
  await lab.command('stop');
  expect(statuses(await report())).toEqual(['cancelled', 'not-run']);
  await lab.atGate(2);
  lab.write('go2', '');
  await expect(lab.cell(2).locator('.jp-InputPrompt')).toHaveText('[2]:');
  expect((await lab.texts()).slice(1, 3)).toEqual(['old', 'at gate']);
  await expect(lab.cell(1).locator('.jp-InputPrompt')).toHaveText('[7]:');
});

test('a restart in mid-cell ends the run, and Resume is refused', async ({
  lab
}) => {
  await lab.open([GATE, '2']);
  const report = await lab.begin('run-all');
  await lab.atGate(0);
  await lab.inPanel(restart);
  expect((await report()).status).toBe('failed');
  await expect(lab.mark(0)).toContainText('Kernel lost');
  await expect(lab.cell(0).locator('.jp-InputPrompt')).not.toHaveText('[*]:');
  await expect(lab.command('resume')).rejects.toThrow('has restarted');
  lab.openGate();
  expect((await lab.command('run-all')).status).toBe('passed');
});

test('a kernel that dies ends the run, and earlier output is kept', async ({
  lab
}) => {
  await lab.open([
    "print('before')",
    'import os\nos._exit(1)',
    "print('after')"
  ]);
  const report = await lab.command('run-all');
  expect(statuses(report)).toEqual(['ok', 'kernel-died', 'not-run']);
  expect(await lab.texts()).toEqual([
    'before',
    expect.stringContaining('died'),
    ''
  ]);
  await expect(lab.notice).toContainText('at cell 2, the kernel died');
});

test('a run outlives a dropped connection', async ({ lab }) => {
  await lab.open([GATE, '2']);
  const report = await lab.begin('run-all');
  await lab.atGate(0);
  await lab.inPanel(({ sessionContext: { session } }) => {
    session.kernel._ws.close();
    return new Promise<void>(dropped =>
      session.kernel.connectionStatusChanged.connect(() => dropped())
    );
  });
  lab.openGate();
  expect((await report()).status).toBe('passed');
  expect(await lab.texts()).toEqual(['at gate', '2']);
  await expect(lab.cell(0).locator('.jp-InputPrompt')).not.toHaveText('[*]:');
});

test('a cell that ignores interrupts ends the run, and a restart is only offered', async ({
  lab
}) => {
  const stubborn = `import time
while True:
    try:
        while True: time.sleep(60)
    except BaseException:
        pass`;
  await lab.open([stubborn, '2']);
  const report = await lab.command('run-all', {
    timeout: 2,
    keepGoing: true
  });
  expect(statuses(report)).toEqual(['timed-out', 'not-run']);
  await expect(lab.notice).toContainText('cell 1 ignores the interrupt');
  await expect(lab.notice.getByText('Keep Waiting')).toBeVisible();
  const status = () =>
    lab.inPanel(panel => panel.sessionContext.session.kernel.status);
  await expect(lab.cell(0).locator('.jp-InputPrompt')).toHaveText('[*]:');
  await lab.notice.getByText('Restart Kernel').click();
  await expect(lab.cell(0).locator('.jp-InputPrompt')).not.toHaveText('[*]:');
  await expect.poll(status).toBe('idle');
  expect(statuses(await lab.command('retry-cell', { cellId: 'c2' }))).toEqual([
    'ok'
  ]);
});

test('closing the notebook leaves its run to the kernel', async ({ lab }) => {
  const path = await lab.open([GATE, '2']);
  const report = await lab.begin('run-all');
  await lab.atGate(0);
  await lab.inPanel(panel => panel.dispose());
  expect(await report()).toMatchObject({
    status: 'incomplete',
    message: 'cell 1: the notebook was closed'
  });
  expect(statuses(await report())).toEqual(['cancelled', 'not-run']);
  await expect(lab.notice).toContainText('the notebook was closed');
  lab.openGate();
  await lab.openPath(path);
  await expect.poll(() => lab.texts()).toEqual(['at gate', '2']);
});

test('a read-only notebook runs, and says that nothing can be saved', async ({
  lab
}) => {
  // Permissions on disk would not bind a server that runs as root.
  const url = /api\/contents\/.*locked\.ipynb\?/;
  await lab.barePage.route(url, async route => {
    const json = await (await route.fetch()).json();
    await route.fulfill({ json: { ...json, writable: false } });
  });
  await lab.open(['1 + 1'], 'locked.ipynb');
  const { status, warnings } = await lab.command('run-all');
  expect(status).toBe('passed');
  expect(warnings).toEqual([expect.stringContaining('read-only')]);
  await expect(
    lab.notice.getByText('these results cannot be saved')
  ).toBeVisible();
  await lab.barePage.unroute(url);
});

test('nonsense in metadata is passed over, with a warning about a limit', async ({
  lab
}) => {
  await lab.open(
    [
      {
        source: '1',
        metadata: { nbwarden: { timeout: 'soon' }, nbskill: [1] }
      },
      {
        source: '2',
        metadata: { nbwarden: 'x', nbskill: { timeout_hash: 5 } }
      },
      { source: '3', id: '__proto__', metadata: { nbwarden: null } }
    ],
    'test.ipynb',
    { metadata: { execution: 'fast' } }
  );
  const { status, warnings } = await lab.command('run-all');
  expect(status).toBe('passed');
  expect(warnings).toEqual([expect.stringContaining('"soon"')]);
  await lab.command('set-cell-timeout', { cellId: 'c2', timeout: 9 });
  await expect(lab.note(1)).toHaveText('Limit: 9s');
});
