import { expect, test, type Browser } from '@playwright/test';
import { notebookOf } from '../ui-tests/support/notebooks';
import { milliseconds, printRatio, rounds, ROUNDS } from './figures';
import { openLab, serveLab, settle, typeIn, type LabServer } from './labs';

declare const jupyterapp: any;

const CELLS = Number(process.env.NBWARDEN_BENCH_CELLS ?? 2000);
/** As in src/lab/stale/staleModel.ts. */
const PAUSE_MS = 150;

// Every cell depends on the first, so one edit outdates them all.
const NOTEBOOK = notebookOf(
  Array.from({ length: CELLS }, (_, n) =>
    n ? `value${n} = [rate * ${n}, value${n >> 1}]` : 'value0 = rate = 1'
  )
);

/** In the page: from the end of the pause after an edit until a mark on the screen has come or gone. */
function editAndWait([source, pause]: [string, number]): Promise<number> {
  const panel = jupyterapp.shell.currentWidget;
  const { node } = panel.content.widgets[5];
  const isMarked = (): boolean =>
    node.querySelector('.nbwarden-Stale') !== null;
  const wasMarked = isMarked();
  return new Promise(done => {
    panel.model.cells.get(0).sharedModel.setSource(source);
    const paused = performance.now() + pause;
    const observer = new MutationObserver(() => {
      if (isMarked() !== wasMarked) {
        observer.disconnect();
        done(performance.now() - paused);
      }
    });
    observer.observe(node, { subtree: true, childList: true });
  });
}

async function openAndRun(browser: Browser, server: LabServer) {
  const lab = await openLab(browser, server);
  await lab.openPath(lab.write('stale.ipynb', NOTEBOOK));
  await lab.command('notebook:run-all-cells');
  await expect
    .poll(
      () =>
        lab.inPanel(
          (panel, at) => panel.model.cells.get(at).executionCount,
          CELLS - 1
        ),
      { timeout: 0 }
    )
    .toBe(CELLS);
  await lab.inPanel(async panel => {
    // JupyterLab would draw the hidden cells over minutes, and each makes a frame dearer.
    await panel.content._runOnIdleTime(Infinity);
    panel.content.activeCellIndex = 0;
    await panel.content.scrollToItem(0);
  });
  return lab;
}

test('out-of-date marks in a large notebook that has run', async ({
  browser
}) => {
  const servers = [await serveLab(true), await serveLab(false)];
  try {
    const [ours, stock] = await Promise.all(
      servers.map(server => openAndRun(browser, server))
    );
    await settle(stock);
    await expect(ours.panel.locator('.nbwarden-changed')).toHaveText('');
    const marks = [];
    for (let edit = 1; edit <= 4 * ROUNDS; edit++) {
      await settle(ours);
      const source = `value0 = rate = ${1 + (edit % 2)}`;
      marks.push(await ours.page.evaluate(editAndWait, [source, PAUSE_MS]));
      await expect(ours.panel.locator('.nbwarden-changed')).toHaveText(
        edit % 2 ? String(CELLS) : ''
      );
    }
    console.log(
      `${CELLS} cells, marks after a pause in typing: ${milliseconds(marks)}, the first ${Math.round(marks[0])}`
    );

    const type = (lab: typeof ours) => async () => {
      await lab.edit(1, 'value1 = 1');
      const times = await typeIn(lab, 1);
      await settle(lab);
      return times;
    };
    const times = await rounds(
      { ours: type(ours), stock: type(stock) },
      2 * ROUNDS
    );
    printRatio(
      `${CELLS} cells that have run, a key, against stock`,
      times.ours.flat(),
      times.stock.flat()
    );
  } finally {
    await Promise.all(servers.map(server => server.stop()));
  }
});
