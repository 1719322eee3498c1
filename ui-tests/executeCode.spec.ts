import { existsSync } from 'node:fs';
import { expect, GATE, notebookOf, test } from './support';

test('execute-code answers from the live kernel, and leaves the notebook alone', async ({
  lab
}) => {
  const execute = (code: string, more = {}) =>
    lab.command('execute-code', { code, ...more });
  const path = await lab.open(['n = 6', 'n']);
  await lab.shiftEnter(0);
  await expect(lab.cell(0).locator('.jp-InputPrompt')).toHaveText('[1]:');
  const before = await lab.cells();

  expect(await execute('print(2 + 2)\nn * 7')).toMatchObject({
    status: 'ok',
    stdout: '4\n',
    error: '',
    result: '42'
  });
  const { status, error } = await execute("raise ValueError('bad input')");
  expect(status).toBe('error');
  expect(error).toContain('ValueError: bad input');
  expect(error).not.toContain('\u001b');
  expect(await execute('while True: pass', { timeout: 0.3 })).toMatchObject({
    status: 'timed-out',
    error: expect.stringContaining('pass a higher timeout')
  });
  expect((await execute('open("x.txt", "w")')).status).toBe('blocked');
  expect(existsSync(lab.file('x.txt'))).toBe(false);
  expect(await lab.cells()).toEqual(before);
  await lab.shiftEnter(1);
  await expect(lab.cell(1).locator('.jp-InputPrompt')).toHaveText('[2]:');

  await lab.inPanel(panel => panel.dispose());
  expect((await execute('n', { path })).result).toBe('6');
});

test('execute-code starts no kernel, and does not interrupt a busy one', async ({
  lab
}) => {
  const error = async (more = {}) =>
    (await lab.command('execute-code', { code: 'late = 1', ...more })).error;
  expect(await error()).toBe('no active kernel');
  const path = lab.write('closed.ipynb', notebookOf(['1']));
  expect(await error({ path })).toBe('no active kernel');
  await expect(lab.panel).toHaveCount(0);

  await lab.open([GATE, '"late" in dir()']);
  const report = await lab.begin('run-all');
  await lab.atGate(0);
  expect(await error({ timeout: 0.5 })).toContain('busy');
  lab.openGate();
  expect((await report()).status).toBe('passed');
  expect((await lab.texts())[1]).toBe('False');
});
