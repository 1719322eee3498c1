import { createHash } from 'node:crypto';
import { expect, GATE, saved, statuses, test } from './support';

const SLEEP = 'import time\ntime.sleep(60)';
const HANGS = [
  'time.sleep(60)',
  'while True: pass',
  'await asyncio.sleep(60)',
  '!sleep 60',
  '%%capture\n!sleep 60',
  'try:\n    time.sleep(60)\nexcept BaseException:\n    pass'
];

test('every kind of hang times out, is skipped next time, and runs again once edited', async ({
  lab
}) => {
  await lab.settings({ okEffects: ['process'] });
  await lab.open(['import asyncio, time\nkept = 42', ...HANGS]);
  await lab.command('run-first', { count: 1 });
  const each = HANGS.map((_, at) => at + 1);
  for (const index of each) {
    // Alone, since a shell command may depend on any cell above it.
    await lab.inPanel(panel =>
      panel.content.moveCell(panel.model.cells.length - 1, 1)
    );
    const [cell] = (
      await lab.command('retry-cell', { cellId: '@2', timeout: 1 })
    ).cells;
    expect(cell.status, `${index}: ${cell.message}`).toBe('timed-out');
    expect(cell.seconds).toBeGreaterThanOrEqual(1);
  }
  expect((await lab.texts())[1]).toContain('ran longer than 1s');

  await lab.reopen();
  expect((await lab.cells())[1].metadata.nbskill).toEqual({
    timeout_hash: createHash('sha256').update(HANGS[0]).digest('hex'),
    timeout_seconds: 1
  });
  await expect(lab.mark(1)).toContainText('Timed out');
  await lab.command('set-cell-timeout', { cellId: 'c1', timeout: 30 });
  const next = await lab.command('run-all', { timeout: 1 });
  expect(next.status).toBe('incomplete');
  expect(statuses(next)).toEqual(['ok', ...HANGS.map(() => 'skipped')]);

  for (const index of each) {
    await lab.edit(index, `print(kept + ${index})`);
  }
  await expect(lab.panel.locator('.nbwarden-Mark')).toHaveCount(0);
  expect((await lab.cells()).filter(cell => cell.metadata.nbskill)).toEqual([]);
  for (const index of each) {
    await lab.command('retry-cell', { cellId: `@${index + 1}` });
  }
  expect((await lab.texts()).slice(1)).toEqual(
    each.map(index => `${42 + index}`)
  );
});

test('a timed-out cell offers Retry, its earlier output and a higher limit', async ({
  lab
}) => {
  await lab.open([saved(GATE, 'precious')]);
  await lab.command('run-all', { timeout: 0.3 });
  await expect(lab.notice).toContainText(
    'cell 1 timed out. It ran longer than 0.3s'
  );
  await lab.mark(0).getByText('Retry').click();
  await expect.poll(async () => (await lab.cells())[0].execution_count).toBe(2);

  await lab.mark(0).getByText('Restore Earlier Output').click();
  expect(await lab.texts()).toEqual(['precious']);
  expect((await lab.cells())[0].execution_count).toBe(7);

  lab.openGate();
  await lab.mark(0).getByText('Raise Limit').click();
  await lab.dialog.locator('input').fill('90');
  await lab.dialog.getByText('Save and Run').click();
  await expect(lab.note(0)).toHaveText(/Limit: 90s$/);
  expect(await lab.texts()).toEqual(['at gate']);
  expect((await lab.cells())[0].metadata).toEqual({
    nbwarden: { timeout: 90 },
    trusted: true
  });
});

test('restored output that came with the file is still not trusted', async ({
  lab
}) => {
  const html = '<b>old</b><script>window.wasTrusted = true</script>';
  const outputs = [
    { output_type: 'display_data', data: { 'text/html': html }, metadata: {} }
  ];
  await lab.open([{ source: SLEEP, outputs }]);
  await lab.command('run-all', { timeout: 0.2 });
  await lab.mark(0).getByText('Restore Earlier Output').click();
  await expect(lab.cell(0).locator('b')).toHaveText('old');
  expect(await lab.page.evaluate('window.wasTrusted')).toBeUndefined();
  expect((await lab.cells())[0].metadata.trusted).toBe(false);
});

test('Shift+Enter has no limit, clears a fingerprint, and makes a slow cell known', async ({
  lab
}) => {
  await lab.settings({ timeout: 0.3 });
  await lab.open(['import time; time.sleep(0.8); print("long result")', '2']);
  expect(statuses(await lab.command('run-all'))).toEqual([
    'timed-out',
    'not-run'
  ]);
  await lab.shiftEnter(0);
  await expect(lab.mark(0)).toHaveCount(0);
  await expect.poll(() => lab.texts()).toEqual(['long result', '']);
  expect((await lab.cells())[0].metadata.nbskill).toBeUndefined();
  await lab.command('set-cell-timeout', { cellId: 'c2', timeout: 30 });

  await lab.reopen();
  const unasked = await lab.command('run-all', { interactive: false });
  expect(statuses(unasked)).toEqual(['not-run', 'not-run']);
  expect(unasked.message).toContain('more than its limit of 0.3s');

  const report = await lab.begin('run-all');
  await lab.dialog.getByText('Keep its result').click();
  await lab.dialog.getByRole('button', { name: 'Run', exact: true }).click();
  expect(statuses(await report())).toEqual(['skipped', 'ok']);
  await expect(lab.mark(0)).toContainText('Kept its result');
  expect(await lab.texts()).toEqual(['long result', '2']);
});

test('a limit is set in the cell menu, the toolbar or the settings, and counts at once', async ({
  lab
}) => {
  const limit = lab.panel.locator('.nbwarden-choices');
  const enter = async (text: string) => {
    await lab.dialog.locator('input').fill(text);
    await lab.page.keyboard.press('Enter');
    await expect(lab.dialog).toHaveCount(0);
  };
  const message = async () =>
    (await lab.command('retry-cell', { cellId: 'c1' })).message;
  await lab.open([SLEEP]);
  await expect(limit).toHaveText('30s');
  await lab.settings({ timeout: 0.1 });
  await expect(limit).toHaveText('0.1s');
  expect(await message()).toContain('0.1s (the limit in your settings)');

  await lab.toolbarMenu('Time Limit for This Notebook…');
  await enter('0.2');
  await expect(limit).toHaveText('0.2s');
  expect(await message()).toContain("0.2s (the notebook's");

  await lab.cellMenu(0, 'Run Options', 'Time Limit for This Cell…');
  await enter('0.3');
  await expect(lab.mark(0)).toContainText('Its limit is higher now');
  expect(await message()).toContain("0.3s (the cell's own limit)");

  await lab.toolbarMenu('Time Limit for This Notebook…');
  await enter('');
  await lab.command('set-cell-timeout', { timeout: null });
  expect(await message()).toContain('0.1s (the limit in your settings)');
  expect(
    await lab.inPanel(panel => panel.model.metadata.execution)
  ).toBeUndefined();
});

test('cells that end at their limit get their own verdicts', async ({
  lab
}) => {
  const close = Array.from({ length: 90 }, (_, at) => ({
    source: `time.sleep(${(20 + (at % 9) - 4) / 1000})`,
    metadata: { nbwarden: { timeout: 0.02 } }
  }));
  const mixed = close.flatMap((cell, at) =>
    at % 10 ? [cell] : [cell, `${at}`]
  );
  await lab.open(['import time\n%xmode Minimal', ...mixed]);
  const { cells } = await lab.command('run-all', { keepGoing: true });
  const sources = (await lab.cells()).map(cell => cell.source);
  const verdicts = (isClose: boolean) =>
    new Set(
      cells
        .filter(
          (cell: any) => sources[cell.index].includes('sleep') === isClose
        )
        .map((cell: any) => cell.status)
    );
  expect(cells).toHaveLength(100);
  expect(verdicts(false)).toEqual(new Set(['ok']));
  expect(verdicts(true).add('ok')).toEqual(new Set(['ok', 'timed-out']));
});
