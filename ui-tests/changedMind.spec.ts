// What a person clears stays gone, what a failure replaces can be had back, and advice can be followed.
import { mkdirSync, renameSync, rmSync } from 'node:fs';
import { expect, notebookOf, saved, test, type Lab } from './support';
import { gate, recordOf } from './support/recovery';
import { PROJECT_FILE } from './support/safe';

declare const jupyterapp: any;

const toShow = (lab: Lab, texts: unknown[]) =>
  expect.poll(() => lab.texts()).toEqual(texts);
const toKeep = (lab: Lab, path: string, cells: string[]) =>
  expect
    .poll(async () =>
      (await recordOf(lab, path)).requests.map((each: any) => each.cell)
    )
    .toEqual(cells);
const stockRunAll = (lab: Lab) =>
  lab.inPanel(() => void jupyterapp.commands.execute('notebook:run-all-cells'));

async function confirm(lab: Lab, command: string) {
  const done = lab.command(command);
  await lab.dialog.locator('.jp-mod-accept').click();
  await done;
}

test('what is cleared, deleted, reverted or reloaded leaves the log, and a move keeps it', async ({
  lab
}) => {
  const path = await lab.open(['1', '2', '3', '4']);
  const all = ['c1', 'c2', 'c3', 'c4'];
  const fill = async () => {
    await lab.command('notebook:run-all-cells');
    await toKeep(lab, path, all);
  };
  await fill();
  await lab.inPanel(panel => panel.model.sharedModel.moveCell(3, 2));
  await lab.select(0);
  await lab.command('notebook:clear-cell-output');
  await lab.select(1);
  await lab.command('notebook:delete-cell');
  await toKeep(lab, path, ['c3', 'c4']);
  await lab.page.reload();
  await lab.openPath(path);
  await toShow(lab, ['', '', '3', '4']);

  await confirm(lab, 'docmanager:reload');
  await toKeep(lab, path, []);
  await fill();
  await confirm(lab, 'docmanager:restore-checkpoint');
  await toKeep(lab, path, []);
  await lab.command('run-all');
  await toKeep(lab, path, all);
  await confirm(lab, 'notebook:restart-clear-output');
  await toKeep(lab, path, []);
});

test('a running cell that is cleared gets back only what it printed afterwards', async ({
  lab
}) => {
  const path = await lab.open([gate('g')]);
  await lab.shiftEnter(0);
  await lab.atGate(0);
  const told = lab.page.waitForResponse(/record\/remove/);
  await lab.command('notebook:clear-all-cell-outputs');
  await told;
  await lab.inPanel(panel => panel.dispose());
  lab.write('g', '');
  await lab.openPath(path);
  await toShow(lab, ['passed']);
});

test('output that a page has shown is only offered to a file that was replaced since', async ({
  lab
}) => {
  const path = await lab.open(['1', gate('g')]);
  await stockRunAll(lab);
  await lab.atGate(1);
  await toKeep(lab, path, ['c1', 'c2']);
  await lab.inPanel(panel => panel.dispose());
  lab.write('test.ipynb', notebookOf(['1', gate('g')]));
  lab.write('g', '');
  await lab.openPath(path);
  await toShow(lab, ['', 'at gate\npassed']);
  await expect(lab.mark(0)).toContainText('Unsaved output');
});

for (const [ending, said, why] of [
  ['1 / 0', /cell 2 failed with ZeroDivisionError: div/i, 'earlier request'],
  [
    'time.sleep(1); os._exit(1)',
    /at cell 2, the kernel died/i,
    'the kernel died'
  ]
] as const) {
  test(`JupyterLab's Run All that ends in ${ending} while no page is open is no success`, async ({
    lab
  }) => {
    const path = await lab.open([gate('g'), ending, saved('3', 'old')]);
    await stockRunAll(lab);
    await lab.atGate(0);
    await lab.inPanel(panel => panel.dispose());
    lab.write('g', '');
    await expect.poll(async () => (await recordOf(lab, path)).open).toEqual([]);
    await lab.openPath(path);
    await expect(lab.notice).toContainText(said);
    await expect(lab.notice).toHaveClass(/error/);
    await expect(lab.notice).toContainText('Go to Cell 2');
    await expect(lab.note(2)).toContainText(new RegExp(`Not run.*${why}`));
  });
}

test('a log that ended in an error can be restored, also after a move', async ({
  lab
}) => {
  const log = (source: string, ename: string) => {
    const cell = saved(source, 'epoch 90');
    const error = { output_type: 'error', ename, evalue: '', traceback: [] };
    return { ...cell, outputs: [...cell.outputs, error] };
  };
  const restore = (index: number) =>
    lab.mark(index).getByText('Restore Earlier Output');
  const closeAndMove = async (from: string, to: string) => {
    await lab.inPanel(async panel => {
      await panel.context.save();
      panel.dispose();
    });
    mkdirSync(lab.file(to));
    renameSync(lab.file(`${from}/n.ipynb`), lab.file(`${to}/n.ipynb`));
  };
  await lab.open(
    [
      log('train()', 'KeyboardInterrupt'),
      log('1 / 0', 'KeyError'),
      log('print("epoch 90"); {}[0]', 'KeyError')
    ],
    'a/n.ipynb'
  );
  await lab.command('run-all', { keepGoing: true });
  await expect(restore(1)).toBeVisible();
  await expect(restore(2)).toBeHidden();

  await closeAndMove('a', 'b');
  await lab.openPath(`${lab.folder}/b/n.ipynb`);
  await restore(0).click();
  expect((await lab.texts())[0]).toMatch(/^epoch 90KeyboardInterrupt/);

  await closeAndMove('b', 'c');
  rmSync(lab.file('a/.ipynb_checkpoints'), { recursive: true });
  await lab.openPath(`${lab.folder}/c/n.ipynb`);
  await expect(lab.mark(1)).toContainText(/\.ipynb_checkpoints\/n\.\d{4}-/);
  await lab.mark(1).getByText('Dismiss').click();
  await expect(lab.mark(1)).toBeHidden();
});

test('a limit goes in the line that states it, and Resume is offered once the cell has finished', async ({
  lab
}) => {
  const slow = 'import time; time.sleep(0.5)';
  await lab.open([`#| timeout: 9\n${slow}`, 'print(2)']);
  await lab.command('set-cell-timeout', { cellId: 'c1', timeout: 0.1 });
  const [cell] = await lab.cells();
  expect(cell.source).toBe(`#| timeout: 0.1\n${slow}`);
  expect(cell.metadata.nbwarden).toBeUndefined();
  await lab.command('run-all');
  await lab.mark(0).getByText('Raise Limit').click();
  await lab.dialog.locator('input').fill('60');
  await lab.dialog.getByText('Save and Run').click();
  await expect(lab.notice).toContainText(/can go on at cell 2.*Resume/);
  await lab.mark(1).getByText('Resume').click();
  await toShow(lab, ['', '2']);
});

test('Verify leaves a path as it is written', async ({ lab }) => {
  lab.write('a.ipynb', notebookOf(['1']));
  lab.write(PROJECT_FILE, '{');
  await lab.command('verify-folder', { path: lab.folder });
  const message = lab.page.locator('.nbwarden-Verify-message');
  await expect(message).toContainText(PROJECT_FILE);
  expect(await message.innerText()).toBe(await message.textContent());
});
