import { test, type Browser } from '@playwright/test';
import { markdown, notebookOf } from '../ui-tests/support/notebooks';
import { printRatio, rounds, ROUNDS } from './figures';
import { openLab, serveLab, settle, typeIn, type LabServer } from './labs';

declare const jupyterapp: any;

const LARGE = notebookOf(
  Array.from({ length: 2000 }, (_, n) =>
    n % 10 ? `value${n} = ${n}\nprint(value${n})` : markdown(`## Part ${n}`)
  )
);

/** In the page: from the command to the first frame that shows an editor. */
async function open(path: string): Promise<number> {
  const frame = (): Promise<unknown> =>
    new Promise(done => requestAnimationFrame(() => setTimeout(done)));
  const began = performance.now();
  const panel = await jupyterapp.commands.execute('docmanager:open', { path });
  await panel.context.ready;
  await panel.revealed;
  do {
    await frame();
  } while (!panel.node.querySelector('.jp-CodeCell .cm-line'));
  return performance.now() - began;
}

/** Each sample has a new page, since one that has closed such a notebook is slower by chance. */
async function use(
  browser: Browser,
  server: LabServer
): Promise<{ open: number; type: number[] }> {
  const lab = await openLab(browser, server);
  const path = lab.write('large.ipynb', LARGE);
  await settle(lab);
  const opening = await lab.page.evaluate(open, path);
  const type = await typeIn(lab, 1);
  await lab.page.evaluate('jupyterapp.serviceManager.sessions.shutdownAll()');
  await lab.page.context().close();
  return { open: opening, type };
}

test('opening and typing in 2,000 cells', async ({ browser }) => {
  const [ours, stock] = [await serveLab(true), await serveLab(false)];
  try {
    // A difference of a few percent takes more rounds to show.
    const times = await rounds(
      { ours: () => use(browser, ours), stock: () => use(browser, stock) },
      4 * ROUNDS
    );
    for (const part of ['open', 'type'] as const) {
      const [a, b] = [times.ours, times.stock].map(all =>
        all.flatMap(one => one[part])
      );
      printRatio(`2,000 cells, ${part}, against stock`, a, b);
    }
  } finally {
    await Promise.all([ours.stop(), stock.stop()]);
  }
});
