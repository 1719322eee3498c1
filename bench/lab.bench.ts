import { expect, test } from '@playwright/test';
import type { Lab } from '../ui-tests/support/lab';
import { milliseconds, printRatio, ROUNDS, rounds } from './figures';
import { openLab, serveLab, timed, type LabServer } from './labs';
import { printRunRatios, timeRunAll } from './runAll';

const TRIVIAL = Array.from({ length: 200 }, (_, n) => `print(${n})`);

const PLOTS = [
  'import matplotlib.pyplot as plt\nimport numpy as np\nx = np.linspace(0, 10, 200)\nx.size',
  ...Array.from({ length: 50 }, (_, n) => `plt.plot(x, np.sin(${n} * x / 10));`)
];

const STOCK = 'notebook:run-all-cells';

const PANDAS = [
  'import io\nimport numpy as np\nimport pandas as pd\nrng = np.random.default_rng(0)',
  "df = pd.DataFrame({'key': rng.integers(0, 2000, 1_000_000), 'value': rng.random(1_000_000)})",
  "totals = df.groupby('key').value.agg(['sum', 'mean', 'median'])",
  "joined = df.merge(totals, on='key').sort_values('value')",
  "spread = df.groupby('key').value.apply(lambda part: part.max() - part.min())",
  'labels = df.key.astype(str).str.zfill(5).value_counts()',
  'again = pd.read_csv(io.StringIO(df.head(200_000).to_csv()))',
  'total = sum(row.value for _, row in df.head(20_000).iterrows())'
];

/** Under a limit of 1 s, by the status that they end with. */
const ENDLESS = {
  'timed-out': [
    'time.sleep(60)',
    'while True: pass',
    'await asyncio.sleep(60)',
    '!sleep 60',
    'try: time.sleep(60)\nexcept BaseException: pass'
  ],
  'kernel-died': ['os._exit(1)']
};

/** Runs a notebook that has just been opened, on a kernel that has just started. */
async function runAll(
  lab: Lab,
  cells: string[],
  command: string,
  settings = {}
): Promise<number> {
  await lab.settings(settings);
  await lab.open(cells);
  const time = await timed(lab, () => lab.command(command));
  const ran = (await lab.cells()).filter(
    cell =>
      cell.execution_count && cell.outputs.every((output: any) => !output.ename)
  );
  expect(ran).toHaveLength(cells.length);
  await lab.reset();
  return time;
}

let ours: Lab;
let stock: Lab;

test.beforeAll(async ({ browser }) => {
  ours = await openLab(browser, await serveLab(true));
  stock = await openLab(browser, await serveLab(false));
});

test.afterAll(() => Promise.all([ours.server.stop(), stock.server.stop()]));

/** The same requests, sent at once and drawn nowhere. */
async function bareKernel(lab: Lab, cells: string[]): Promise<number> {
  await lab.open(['']);
  const time = await timed(lab, () =>
    lab.inPanel((panel, sources) => {
      const { kernel } = panel.sessionContext.session;
      const replies = sources.map(
        (code: string) => kernel.requestExecute({ code }).done
      );
      return Promise.all(replies).then(() => undefined);
    }, cells)
  );
  await lab.reset();
  return time;
}

// `npm run bench:browser -- -g @run-all` picks these alone.
for (const [name, cells] of Object.entries({
  '200 cells': TRIVIAL,
  '50 plots': PLOTS
})) {
  test(`${name} on a new kernel @run-all`, async () => {
    await ours.settings({});
    const entrants = {
      ours: () => timeRunAll(ours, cells, 'nbwarden:run-all'),
      stock: () => timeRunAll(stock, cells, STOCK)
    };
    const times = await rounds(entrants, ROUNDS, true);
    printRunRatios(name, times.ours, times.stock);
  });
}

test('200 trivial cells', async ({ browser }) => {
  const firstInPage = async ({ server }: Lab, command: string) => {
    const lab = await openLab(browser, server as LabServer);
    const time = await runAll(lab, TRIVIAL, command);
    await lab.barePage.context().close();
    return time;
  };
  const times = await rounds({
    stock: () => runAll(stock, TRIVIAL, STOCK),
    beside: () => runAll(ours, TRIVIAL, STOCK),
    safe: () => runAll(ours, TRIVIAL, 'run-all'),
    unsafe: () => runAll(ours, TRIVIAL, 'run-all', { safeMode: false }),
    floor: () => bareKernel(stock, TRIVIAL),
    firstStock: () => firstInPage(stock, STOCK),
    first: () => firstInPage(ours, 'run-all')
  });
  printRatio('200 cells, against stock Run All', times.safe, times.stock);
  printRatio(
    '200 cells, against it in the same page',
    times.safe,
    times.beside
  );
  printRatio('200 cells, first run in a page', times.first, times.firstStock);
  printRatio("200 cells, against the kernel's floor", times.safe, times.floor);
  printRatio('200 cells, safe mode on against off', times.safe, times.unsafe);
});

test('a pandas workload', async () => {
  const times = await rounds({
    safe: () => runAll(ours, PANDAS, 'run-all'),
    unsafe: () => runAll(ours, PANDAS, 'run-all', { safeMode: false }),
    unwatched: () => runAll(ours, PANDAS, 'run-all', { memoryLimit: '0' })
  });
  printRatio('pandas, safe mode on against off', times.safe, times.unsafe);
  printRatio(
    'pandas, memory watch on against off',
    times.safe,
    times.unwatched
  );
});

test('cells that never end', async () => {
  for (const [status, sources] of Object.entries(ENDLESS)) {
    for (const source of sources) {
      const { all } = await rounds({
        async all() {
          await ours.settings({ okEffects: ['process'] });
          await ours.open(['import asyncio, os, time', source]);
          await ours.command('run-first', { count: 1 });
          const time = await timed(ours, async () => {
            const args = { cellId: '@2', timeout: 1 };
            const { cells } = await ours.command('retry-cell', args);
            expect(cells[0].status).toBe(status);
          });
          await ours.reset();
          return time;
        }
      });
      console.log(
        `${JSON.stringify(source)}: ${status} after ${milliseconds(all)}`
      );
    }
  }
});
