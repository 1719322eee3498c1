// What recording costs a person who uses JupyterLab's own commands.
import { test } from '@playwright/test';
import type { Lab } from '../ui-tests/support/lab';
import { printRatio, rounds } from './figures';
import { openLab, serveLab, timed } from './labs';

declare const jupyterapp: any;

/** Each cell, and how often it is run in a row. The floods stay under the server's rate limit. */
const WORK: Record<string, [string, number]> = {
  'Shift+Enter, 50 times': ['1 + 1', 50],
  '2,500 flushed lines': ['for i in range(2500): print(i, flush=True)', 1],
  '2 MB of text': ["for i in range(25_000): print(f'{i:079}')", 1],
  '2,500 display updates': [
    'shown = display(0, display_id=True)\nfor i in range(2500): shown.update(i)',
    1
  ]
};

async function run(
  lab: Lab,
  [source, times]: [string, number],
  settings?: object
) {
  await (settings && lab.settings(settings));
  await lab.edit(0, source);
  return timed(lab, () =>
    lab.page.evaluate(async times => {
      for (let done = 0; done < times; done++) {
        await jupyterapp.commands.execute('notebook:run-cell');
      }
    }, times)
  );
}

test('recording', async ({ browser }) => {
  const ours = await openLab(browser, await serveLab(true));
  const stock = await openLab(browser, await serveLab(false));
  try {
    await Promise.all([ours.open(['1']), stock.open(['1'])]);
    for (const [name, work] of Object.entries(WORK)) {
      const times = await rounds({
        on: () => run(ours, work, {}),
        off: () => run(ours, work, { recordAllOutput: false }),
        stock: () => run(stock, work)
      });
      printRatio(`${name}, recording on against off`, times.on, times.off);
      printRatio(`${name}, against no nbwarden`, times.on, times.stock);
    }
  } finally {
    await Promise.all([ours.server.stop(), stock.server.stop()]);
  }
});
