import { COMMON_CASES } from '../tests/contract/projectCases';
import { changeFiles } from '../tests/contract/projectChanges';
import { createServer } from 'node:http';
import { once } from 'node:events';
import { join } from 'node:path';
import { expect, type Lab, test } from './support';
import { PYTHON } from './support/server';

const folderOf = (lab: Lab) => join(lab.server.root, lab.folder);
const button = (lab: Lab) => lab.panel.locator('.nbwarden-changed');
const numbers = (report: any) =>
  report.cells.map(({ index }: any) => index + 1);
const QUIETLY = { preview: false };

async function untilIdle(lab: Lab) {
  await expect
    .poll(() =>
      lab.inPanel(panel => panel.sessionContext.session?.kernel?.status)
    )
    .toBe('idle');
}

for (const { name, files, cells, changes } of COMMON_CASES) {
  test(`after stock Run All: ${name}`, async ({ lab }) => {
    await lab.settings({ safeMode: false });
    await changeFiles(folderOf(lab), PYTHON, { files });
    await lab.open(cells);
    await lab.command('list-stale');
    await lab.command('notebook:run-all-cells');
    await untilIdle(lab);
    for (const change of changes) {
      await changeFiles(folderOf(lab), PYTHON, change);
      if (change.clear) {
        await lab.command('notebook:clear-all-cell-outputs');
        await expect(button(lab)).toHaveText('2');
      }
      if (change.edit) {
        await lab.edit(change.edit[0] - 1, change.edit[1]);
      }
      if (change.cause) {
        await expect(
          lab.panel.getByText(`Out of date: ${change.cause}`)
        ).toHaveCount(1);
        expect((await lab.command('list-stale'))[0].reason).toBe('file');
      }
      if (change.ran) {
        await expect(button(lab)).toHaveText(String(change.ran.length));
      }
      const report = await lab.command('run-changed', QUIETLY);
      expect(report.status, report.message).toBe('passed');
      expect(numbers(report)).toEqual(change.ran ?? expect.anything());
      const texts = await lab.texts();
      for (const [number, text] of Object.entries(change.shows)) {
        expect(texts[Number(number) - 1]).toContain(text);
      }
      await expect(button(lab)).toHaveText('');
    }
  });
}

test('files are watched after Restart and Run All, and after a reload', async ({
  lab
}) => {
  lab.write('n.txt', '1');
  await lab.open(["name = 'n'", "print(open(f'{name}.txt').read())"]);
  await lab.command('list-stale');
  const restarted = lab.command('notebook:restart-run-all');
  await lab.dialog.locator('.jp-mod-accept').click();
  await restarted;
  await expect.poll(async () => (await lab.texts())[1]).toBe('1');
  await lab.reopen();
  lab.write('n.txt', '2');
  await expect(
    lab.panel.getByText('Out of date: n.txt has changed')
  ).toHaveCount(1);
  lab.write('n.txt', '1');
  await expect(lab.panel.locator('.nbwarden-Stale')).toHaveCount(0);
});

test('a running cell has no mark', async ({ lab }) => {
  await lab.open([
    'a = 1',
    "import os, time\nwhile not os.path.exists('go'): time.sleep(0.02)",
    'b = 1'
  ]);
  await lab.shiftEnter(0);
  await expect(button(lab)).toHaveText('2');
  await lab.select(1);
  await lab.page.keyboard.press('Shift+Enter');
  await expect(button(lab)).toHaveText('1');
  await expect(lab.cell(1).locator('.nbwarden-Stale')).toHaveCount(0);
  lab.write('go', '');
});

test('the notice names a cell that read a server, and reads it again', async ({
  lab
}) => {
  let count = 0;
  const server = createServer((_, reply) => reply.end(String(++count)));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address() as { port: number };
  try {
    await lab.settings({ safeMode: false });
    await lab.open([
      `from urllib.request import urlopen\nn = urlopen('http://127.0.0.1:${port}').read()`,
      'print(int(n))'
    ]);
    await lab.command('run-changed', QUIETLY);
    await lab.command('run-changed', QUIETLY);
    await expect(lab.notice).toContainText(
      'nothing had to run. Cell 1 reads a server'
    );
    await lab.notice.getByRole('button', { name: 'Read Again' }).click();
    await expect.poll(async () => (await lab.texts())[1]).toBe('2');
  } finally {
    server.close();
  }
});
