import { expect, test, type Browser } from '@playwright/test';
import { notebookOf } from '../ui-tests/support/notebooks';
import { milliseconds, printRatio, rounds } from './figures';
import {
  drawn,
  openLab,
  serveLab,
  settle,
  timed,
  type LabServer
} from './labs';

declare const jupyterapp: any;

const CELLS = Number(process.env.NBWARDEN_BENCH_CELLS ?? 2000);
/** As in src/lab/stale/staleModel.ts. */
const PAUSE_MS = 150;
const TYPED = ' + some_value * 2';

// Every cell depends on the first, so one edit outdates them all.
const NOTEBOOK = notebookOf(
  Array.from({ length: CELLS }, (_, n) =>
    n ? `value${n} = [rate * ${n}, value${n >> 1}]` : 'value0 = rate = 1'
  )
);

/** In the page: from the end of the pause after an edit until the toolbar has the new count. */
function editAndWait([source, count, pause]: [
  string,
  string,
  number
]): Promise<number> {
  const panel = jupyterapp.shell.currentWidget;
  const button = panel.node.querySelector('.nbwarden-ChangedButton');
  return new Promise(done => {
    panel.model.cells.get(0).sharedModel.setSource(source);
    const paused = performance.now() + pause;
    const observer = new MutationObserver(() => {
      if (button.textContent === count) {
        observer.disconnect();
        done(performance.now() - paused);
      }
    });
    observer.observe(button, {
      subtree: true,
      childList: true,
      characterData: true
    });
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
  await lab.inPanel(panel => {
    panel.content.activeCellIndex = 0;
    return panel.content.scrollToItem(0);
  });
  return lab;
}

test('out-of-date marks in a large notebook that has run', async ({
  browser
}) => {
  const servers = [await serveLab(true), await serveLab(false)];
  try {
    const ours = await openAndRun(browser, servers[0]);
    expect(await ours.command('list-stale')).toEqual([]);
    const edit = (source: string, count: string) => async () => {
      await settle(ours);
      return ours.page.evaluate(editAndWait, [source, count, PAUSE_MS] as [
        string,
        string,
        number
      ]);
    };
    const outdate = edit('value0 = rate = 2', String(CELLS));
    const restore = edit('value0 = rate = 1', '');
    const { both } = await rounds({
      both: async () => [await outdate(), await restore()]
    });
    console.log(
      `${CELLS} cells, marks after a pause in typing: ${milliseconds(both.flat())}`
    );

    const stock = await openAndRun(browser, servers[1]);
    const typeIn = (lab: typeof ours) => async () => {
      await lab.edit(1, 'value1 = 1');
      await lab.cell(1).locator('.cm-line').last().click();
      return timed(lab, async () => {
        for (const key of TYPED) {
          await lab.page.keyboard.press(key);
          await drawn(lab);
        }
      });
    };
    const times = await rounds({ ours: typeIn(ours), stock: typeIn(stock) });
    printRatio(
      `${CELLS} cells that have run, type, against stock`,
      times.ours,
      times.stock
    );
  } finally {
    await Promise.all(servers.map(server => server.stop()));
  }
});
