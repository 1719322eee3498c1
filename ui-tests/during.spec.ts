import { existsSync } from 'node:fs';
import { unread } from '../tests/support/unread';
import { expect, GATE, markdown, saved, statuses, test } from './support';

test('a run shows its progress, its waiting cells and a countdown @smoke', async ({
  lab
}) => {
  await lab.open(['1', markdown('# Training'), GATE, '2']);
  const report = await lab.begin('run-all', { timeout: 100 });
  await expect(lab.progress).toHaveText('Cell 3 · 1 more · Training');
  await expect(lab.cell(2)).toHaveAttribute('data-nbwarden-number', '3');
  await expect(lab.progress).toBeInViewport({ ratio: 0.9 });
  await expect(lab.note(3)).toHaveText('Waiting');
  await expect(lab.marked).toHaveCount(2);
  await expect(lab.mark(2)).toContainText(/\b\d\ds left of 100s/);
  await lab.mark(2).getByText('Extend').click();
  await expect(lab.mark(2)).toContainText('left of 200s');
  lab.openGate();
  expect((await report()).status).toBe('passed');
  await expect(lab.progress).toBeHidden();
  await expect(lab.marked).toHaveCount(0);
});

test('a narrow toolbar still shows how far a run is', async ({ lab }) => {
  await lab.open(['1', GATE, '2']);
  const report = await lab.begin('run-all');
  await lab.atGate(1);
  const shownIn = (width: number) =>
    lab.progress.evaluate((node: HTMLElement, width) => {
      node.parentElement!.style.flex = `0 0 ${width}px`;
      return node.innerText || getComputedStyle(node, '::before').content;
    }, width);
  await expect.poll(() => shownIn(150)).toBe('Cell 2 · 1 more');
  await expect.poll(() => shownIn(60)).toBe('"Cell 2"');
  lab.openGate();
  await report();
});

test("the tab's icon turns busy once for a whole run", async ({ lab }) => {
  await lab.open(['1', '2', '3']);
  await expect(lab.page.locator('link[rel="icon"].idle')).toHaveCount(1);
  const changes = await lab.page.evaluate(async () => {
    const { jupyterapp } = window as any;
    const seen: boolean[] = [];
    const note = (_: unknown, busy: boolean) => seen.push(busy);
    jupyterapp.status.busySignal.connect(note);
    await jupyterapp.commands.execute('nbwarden:run-all');
    jupyterapp.status.busySignal.disconnect(note);
    return seen;
  });
  expect(changes.slice(-2)).toEqual([true, false]);
  expect(changes.length).toBeLessThan(6);
});

test('No Limit lets the running cell pass its limit, this once', async ({
  lab
}) => {
  await lab.open([
    `import time
end = time.time() + 6.5
${GATE}
time.sleep(max(0, end - time.time()))`
  ]);
  const report = await lab.begin('run-all', { timeout: 6 });
  await lab.mark(0).getByRole('button', { name: 'No Limit' }).click();
  await expect(lab.mark(0)).toHaveText('Running No limit');
  lab.openGate();
  const [cell] = (await report()).cells;
  expect(cell.status).toBe('ok');
  expect(cell.seconds).toBeGreaterThan(6);
  expect((await lab.cells())[0].metadata.nbwarden).toBeUndefined();
});

test('Stop interrupts and sends nothing more, and Resume goes on from there', async ({
  lab
}) => {
  await lab.open(['n = 1', GATE, saved('print(n)', 'old')]);
  const report = await lab.begin('run-all');
  await lab.atGate(1);
  await lab.panel.locator('.nbwarden-stop').click();
  expect(await report()).toMatchObject({ status: 'incomplete' });
  expect(statuses(await report())).toEqual(['ok', 'cancelled', 'not-run']);
  await expect(lab.note(2)).toHaveText('Not run: the run was stopped');
  expect((await lab.texts())[2]).toBe('old');

  lab.openGate();
  await lab.notice.getByText('Resume').click();
  await expect(lab.notice).toContainText('ran 2 cells');
  expect((await lab.cells()).map(cell => cell.execution_count)).toEqual([
    1, 3, 4
  ]);
});

test('Stop After This Cell lets it finish', async ({ lab }) => {
  await lab.open([GATE, '2']);
  const report = await lab.begin('run-all');
  await lab.atGate(0);
  await lab.toolbarMenu('Stop After This Cell');
  await expect(lab.progress).toContainText('Stopping after this cell');
  lab.openGate();
  expect(statuses(await report())).toEqual(['ok', 'not-run']);
  expect(await lab.texts()).toEqual(['at gate', '']);
});

test('a run leaves focus, selection and scrolling to the person', async ({
  lab
}) => {
  const filler = Array(40).fill('print("target")');
  await lab.open([GATE, '# notes', ...filler, 'print("other")']);
  const report = await lab.begin('run-to-cell', { cellId: 'c42' });
  await lab.atGate(0);
  await lab.cell(1).locator('.cm-content').click();
  await lab.page.keyboard.press('End');
  const view = () =>
    lab.inPanel(({ content }) => ({
      active: content.activeCellIndex,
      selected: content.widgets.filter((w: any) => content.isSelected(w))
        .length,
      mode: content.mode,
      top: content.outerNode.scrollTop
    }));
  const before = await view();
  lab.openGate();
  expect((await report()).cells).toHaveLength(42);
  await expect(lab.notice).toBeVisible();
  await lab.page.keyboard.type('!');
  expect(await view()).toEqual(before);
  expect((await lab.cells())[1].source).toBe('# notes!');
  expect((await lab.texts()).slice(-2)).toEqual(['target', '']);
});

test('the cells are fixed when the run starts, whatever is clicked later', async ({
  lab
}) => {
  await lab.open([GATE, "print('target')", "print('other')"]);
  await lab.select(1);
  const report = await lab.begin('run-to-cell');
  await lab.select(2);
  lab.openGate();
  await report();
  expect(await lab.texts()).toEqual(['at gate', 'target', '']);
});

test('a waiting cell may be edited, moved, deleted or skipped', async ({
  lab
}) => {
  await lab.open([
    GATE,
    'print("old")',
    '"moved"',
    '"deleted"',
    'r = 0',
    '"last"'
  ]);
  const report = await lab.begin('run-all');
  await lab.atGate(0);
  await lab.cellMenu(4, 'Run Options', 'Toggle Skip');
  await lab.edit(1, 'print("new")');
  await lab.inPanel(({ model, content }) => {
    model.sharedModel.deleteCell(3);
    content.moveCell(2, 4);
    model.sharedModel.insertCell(5, { cell_type: 'code', source: '"added"' });
  });
  await expect(lab.note(4)).toHaveText('Waiting');
  lab.openGate();
  const { status, cells } = await report();
  expect(status).toBe('passed');
  expect(cells.map((cell: any) => `${cell.id} ${cell.status}`)).toEqual([
    'c1 ok',
    'c2 ok',
    'c3 ok',
    'c5 skipped',
    'c6 ok'
  ]);
  expect(await lab.texts()).toEqual([
    'at gate',
    'new',
    '',
    "'last'",
    "'moved'",
    ''
  ]);
});

test('the running cell keeps its output when moved, and is waited for when deleted', async ({
  lab
}) => {
  const second = GATE.replace("'go'", "'go2'");
  await lab.open([`${GATE}\nprint('through')`, `${second}\nn = 5`, 'n']);
  const report = await lab.begin('run-all');
  await lab.atGate(0);
  await lab.inPanel(panel => panel.content.moveCell(0, 1));
  await expect(lab.mark(1)).toContainText('Running');
  await lab.select(1);
  await lab.command('notebook:move-cell-down');
  lab.openGate();
  await lab.atGate(0);
  await lab.inPanel(panel => panel.model.sharedModel.deleteCell(0));
  lab.write('go2', '');
  expect(statuses(await report())).toEqual(['ok', 'ok', 'ok']);
  expect(await lab.texts()).toEqual(['5', 'at gate\nthrough']);
  await expect(lab.cell(1).locator('.jp-InputPrompt')).toHaveText('[1]:');
});

test('two notebooks run independently, and a busy one refuses a second run', async ({
  lab
}) => {
  const path = await lab.open([GATE], 'slow.ipynb');
  const report = await lab.begin('run-all');
  await lab.atGate(0);
  await lab.cellMenu(0, 'Run to Here');
  await expect(lab.notice).toContainText('slow.ipynb is already running');
  await lab.open(['1 + 1'], 'quick.ipynb');
  expect((await lab.command('run-all')).status).toBe('passed');
  await expect(lab.command('run-all', { path })).rejects.toThrow(
    'already running'
  );
  lab.openGate();
  expect((await report()).status).toBe('passed');
});

test('a run goes on in the view that stays open', async ({ lab }) => {
  await lab.open([`${GATE}\nprint('through')`, '2']);
  const report = await lab.begin('run-all');
  await lab.atGate(0);
  await lab.inPanel(async first => {
    const { commands, shell } = (window as any).jupyterapp;
    await commands.execute('docmanager:clone');
    const second = [...shell.widgets('main')].find(
      widget => widget !== first && widget.context
    );
    await second.revealed;
    first.dispose();
    shell.activateById(second.id);
  });
  await expect(lab.mark(0)).toContainText('Running');
  lab.openGate();
  expect((await report()).status).toBe('passed');
  expect(await lab.texts()).toEqual(['at gate\nthrough', '2']);
});

test('the clock stands still at input()', async ({ lab }) => {
  await lab.open(['print("hi", input("name?"))']);
  const report = await lab.begin('run-all', { timeout: 2 });
  await expect(lab.progress).toContainText('Waiting for your input');
  const asked = Date.now();
  await expect.poll(() => Date.now() - asked).toBeGreaterThan(2500);
  await lab.cell(0).locator('.jp-Stdin-input').fill('Ada');
  await lab.page.keyboard.press('Enter');
  expect((await report()).cells).toMatchObject([
    { status: 'ok', stdout: 'hi Ada\n' }
  ]);
});

test('leaving the page in a run warns, and the run is there after a reload', async ({
  lab
}) => {
  const path = await lab.open(
    ['n = 1', `${GATE}\nn = 2`, 'print(n)'],
    'old.ipynb',
    {
      nbformat_minor: 2
    }
  );
  await lab.begin('run-all');
  await lab.atGate(1);
  // With nothing unsaved, JupyterLab has no warning of its own.
  await lab.inPanel(panel => panel.context.save());
  await lab.select(0);
  const warning = lab.page.waitForEvent('dialog');
  await lab.page.reload();
  expect((await warning).type()).toBe('beforeunload');

  await lab.openPath(path, { waitForKernel: false });
  await expect(lab.mark(1)).toContainText('Running');
  lab.openGate();
  await expect.poll(() => lab.texts()).toEqual(['', 'at gate', '2']);
  await expect(lab.notice).toContainText('its 3 cells passed');
  // The reloaded page may yet open the notebook in its address, in the next test.
  await lab.page.goto('?reset');
});

test('cells behave as under Shift+Enter: signals, displays and %load', async ({
  lab
}) => {
  lab.write('snippet.py', 'loaded = 1');
  await lab.open([
    markdown('# Top'),
    'shown = display("first", display_id=True)',
    'shown.update("second")',
    '%load snippet.py',
    GATE + '\n1 / 0'
  ]);
  await lab.page.sidebar.openTab('table-of-contents');
  const report = await lab.begin('run-all');
  // The table of contents knows of a cell only through NotebookActions' signals.
  const entry = lab.page.locator('.jp-tocItem-content');
  await lab.atGate(4);
  await expect(entry).toHaveAttribute('data-running', '1');
  lab.openGate();
  await report();
  await expect(entry).toHaveAttribute('data-running', '-0.5');
  expect((await lab.texts())[1]).toBe("'second'");
  expect((await lab.cells())[3].source).toContain('loaded = 1');
  await lab.page.sidebar.openTab('filebrowser');
});

test('a deleted cell that asks for input fails, since nobody can answer', async ({
  lab
}) => {
  await lab.open([`${GATE}\ninput()`, '1']);
  const report = await lab.begin('run-all');
  await lab.atGate(0);
  await lab.inPanel(panel => void panel.model.sharedModel.deleteCell(0));
  lab.openGate();
  expect((await report()).cells[0].message).toContain('EOFError');
});

test('a run shows that it waits for an answer about an effect, and Stop withdraws the question', async ({
  lab
}) => {
  lab.write('helper.py', unread('def note(name): open(name, "w").close()'));
  await lab.open([
    'import helper',
    'helper.note("a.txt")',
    'helper.note("b.txt")'
  ]);
  const report = await lab.begin('run-all');
  await expect(lab.dialog).toContainText('a.txt');
  await expect(lab.progress).toHaveText(
    'Waiting for your answer · Cell 2 · 1 more'
  );
  await expect(lab.mark(1)).toHaveText('Waiting for your answer');
  await lab.dialog.getByRole('button', { name: 'Allow once' }).click();
  await expect(lab.dialog).toContainText('b.txt');
  await lab.command('stop');
  await expect(lab.dialog).toHaveCount(0);
  expect(statuses(await report()).slice(0, 2)).toEqual(['ok', 'ok']);
  expect(['a.txt', 'b.txt'].map(name => existsSync(lab.file(name)))).toEqual([
    true,
    false
  ]);
});
