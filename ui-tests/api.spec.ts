import { expect, GATE, markdown, notebookOf, statuses, test } from './support';

test('wait: false returns at once, and get-run follows the run', async ({
  lab
}) => {
  await lab.open(['print(1)', GATE]);
  const { runId, status } = await lab.command('run-all', { wait: false });
  expect(status).toBe('running');
  await lab.atGate(1);
  const interim = await lab.command('get-run', { runId });
  expect(interim).toMatchObject({ runId, status: 'running' });
  expect(interim.cells).toMatchObject([
    { status: 'ok', outputs: [{ text: '1\n' }] },
    { status: 'not-run', message: 'running' }
  ]);
  lab.openGate();
  await expect
    .poll(async () => (await lab.command('get-run', { runId })).status)
    .toBe('passed');
  await expect(lab.command('get-run', { runId: 'x' })).rejects.toThrow(
    'no run "x"'
  );
});

test('a path names a notebook that need not be open', async ({ lab }) => {
  const path = lab.write(
    'é x.ipynb',
    notebookOf([markdown('# A\n## B'), '6 * 7'])
  );
  expect(await lab.command('list-chapters', { path })).toMatchObject([
    { title: 'A', ref: '@1', codeCells: 1 },
    { path: 'A/B', ref: '@1.2' }
  ]);
  await expect(lab.panel).toHaveCount(0);
  const report = await lab.command('run-all', {
    path: `/${path}`,
    interactive: false
  });
  expect(report).toMatchObject({ path, status: 'passed' });

  const refusal = (path: string) =>
    expect(lab.command('run-all', { path })).rejects;
  await refusal('missing.ipynb').toThrow('Cannot read missing.ipynb');
  await refusal(lab.write('empty.ipynb', '')).toThrow('Cannot read');
  await refusal(lab.write('a.txt', 'text')).toThrow('is not a notebook');
});

test('every command declares its arguments, and refuses others', async ({
  lab
}) => {
  const schemas = await lab.page.evaluate(() => {
    const { commands } = (window as any).jupyterapp;
    return Promise.all(
      commands
        .listCommands()
        .filter((id: string) => id.startsWith('nbwarden:'))
        .map(async (id: string) => [id, (await commands.describedBy(id)).args])
    );
  });
  for (const [id, schema] of schemas) {
    expect(schema?.type, id).toBe('object');
  }
  expect(
    Object.keys(Object.fromEntries(schemas)['nbwarden:run-first'].properties)
  ).toEqual([
    'path',
    'timeout',
    'memoryLimit',
    'keepGoing',
    'saveResults',
    'refresh',
    'interactive',
    'wait',
    'count'
  ]);

  await expect(lab.command('run-all')).rejects.toThrow('No notebook is open.');
  await lab.open(['open("x.txt", "w")']);
  for (const [id, args, message] of [
    ['run-to-cell', { cell_id: 'c1' }, 'Unknown argument "cell_id"'],
    ['run-all', { safeMode: false }, 'Unknown argument "safeMode"'],
    ['run-all', { constructor: 1 }, 'Unknown argument "constructor"'],
    ['run-all', { timeout: '5' }, '"timeout" must be a number'],
    ['run-first', { count: 1.5 }, '"count" must be a whole number'],
    ['run-first', { count: 0 }, 'from 1 up'],
    ['run-first', { interactive: false }, '"count" is missing'],
    ['run-to-cell', { cellId: 'nope' }, 'There is no cell "nope"'],
    ['resume', {}, 'no unfinished run'],
    ['get-run', {}, '"runId" is missing']
  ] as const) {
    await expect(lab.command(id, args)).rejects.toThrow(message);
  }
  const report = await lab.command('run-all', { interactive: false });
  expect(statuses(report)).toEqual(['refused']);
});

test('another extension gets the run API through its token', async ({
  lab
}) => {
  await lab.open(['1', '1 / 0', '3']);
  const seen = await lab.page.evaluate(async () => {
    const { jupyterapp, _JUPYTERLAB } = window as any;
    const { INbwarden } = (await _JUPYTERLAB.nbwarden.get('./index'))();
    const api = await jupyterapp.resolveRequiredService(INbwarden);
    const log: string[] = [];
    let progressed = 0;
    api.runStarted.connect((_: any, run: any) =>
      log.push(`start ${run.report().status}`)
    );
    api.progressed.connect(() => progressed++);
    api.cellFinished.connect((_: any, { cell }: any) => log.push(cell.status));
    api.runFinished.connect((_: any, run: any) =>
      log.push(`end ${run.report().status}`)
    );
    const run = await api.run({ choice: { kind: 'to-cell', cell: 'c3' } });
    const { runId } = await run.done;
    return {
      log,
      progressed: progressed > 2,
      found: api.getRun(runId) === run
    };
  });
  expect(seen).toEqual({
    log: ['start running', 'ok', 'error', 'not-run', 'end failed'],
    progressed: true,
    found: true
  });
});
