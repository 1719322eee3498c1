import { expect, test, type Browser } from '@playwright/test';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Lab } from '../ui-tests/support/lab';
import { markdown, notebookOf } from '../ui-tests/support/notebooks';
import { startServer } from '../ui-tests/support/server';
import { printRatio, ROUNDS } from './figures';

const TRIVIAL = Array.from({ length: 200 }, (_, n) => `x${n} = ${n}\nx${n}`);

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

const LARGE = Array.from({ length: 2000 }, (_, n) =>
  n % 10 ? `value${n} = ${n}\nprint(value${n})` : markdown(`## Part ${n}`)
);

/** With `installed` false, neither the page nor the server loads nbwarden. */
async function startLab(browser: Browser, installed: boolean): Promise<Lab> {
  const server = await startServer(
    installed ? [] : ['--ServerApp.jpserver_extensions=nbwarden.server=False']
  );
  const context = await browser.newContext({
    viewport: { width: 1280, height: 900 }
  });
  const config = join(server.root, '../config/labconfig');
  mkdirSync(config);
  writeFileSync(
    join(config, 'page_config.json'),
    JSON.stringify({ disabledExtensions: { nbwarden: !installed } })
  );
  const lab = await Lab.start(context, server);
  lab.folder = 'bench';
  expect(
    await lab.page.evaluate(
      `[jupyterapp.commands.hasCommand('nbwarden:run-all'), document.getElementById('jupyter-config-data').text.includes('nbwardenRoot')]`
    )
  ).toEqual([installed, installed]);
  return lab;
}

const drawn = (lab: Lab): Promise<unknown> =>
  lab.page.evaluate(
    () => new Promise(done => requestAnimationFrame(() => setTimeout(done)))
  );

/** JupyterLab goes on drawing a large notebook's hidden cells for minutes. */
const LONGEST_SETTLING_MS = 3000;

/** Waits until the page has had next to nothing to do for a while. */
async function settle(lab: Lab): Promise<void> {
  const devtools = await lab.page.context().newCDPSession(lab.page.mainFrame());
  await devtools.send('Performance.enable');
  const deadline = performance.now() + LONGEST_SETTLING_MS;
  let [before, now] = [-1, 0];
  while (now - before > 0.03 && performance.now() < deadline) {
    await lab.page.waitForTimeout(300);
    const { metrics } = await devtools.send('Performance.getMetrics');
    [before, now] = [
      now,
      metrics.find(({ name }) => name === 'TaskDuration')!.value
    ];
  }
  await devtools.detach();
}

async function timed(lab: Lab, work: () => Promise<unknown>): Promise<number> {
  await settle(lab);
  const began = performance.now();
  await work();
  await drawn(lab);
  return performance.now() - began;
}

/** Takes turns, in an order that moves on by `shift` each round. The first round only warms up. */
async function rounds<Name extends string, T>(
  entrants: Record<Name, () => Promise<T>>,
  shift = 1
): Promise<Record<Name, T[]>> {
  const names = Object.keys(entrants) as Name[];
  const samples = names.map((): T[] => []);
  for (let round = 0; round <= ROUNDS; round++) {
    for (const turn of names.keys()) {
      const at = (round * shift + turn) % names.length;
      samples[at].push(await entrants[names[at]]());
    }
  }
  return Object.fromEntries(
    names.map((name, at) => [name, samples[at].slice(1)])
  ) as Record<Name, T[]>;
}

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
  ours = await startLab(browser, true);
  stock = await startLab(browser, false);
});

test.afterAll(() => Promise.all([ours.server.stop(), stock.server.stop()]));

test('200 trivial cells', async () => {
  const times = await rounds({
    stock: () => runAll(stock, TRIVIAL, 'notebook:run-all-cells'),
    safe: () => runAll(ours, TRIVIAL, 'run-all'),
    unsafe: () => runAll(ours, TRIVIAL, 'run-all', { safeMode: false })
  });
  printRatio('200 cells, against stock Run All', times.safe, times.stock);
  printRatio('200 cells, safe mode on against off', times.safe, times.unsafe);
});

test('a pandas workload', async () => {
  const times = await rounds({
    safe: () => runAll(ours, PANDAS, 'run-all'),
    unsafe: () => runAll(ours, PANDAS, 'run-all', { safeMode: false })
  });
  printRatio('pandas, safe mode on against off', times.safe, times.unsafe);
});

test('opening and typing in 2,000 cells', async () => {
  const text = ' + some_value * 2';
  const use = async (lab: Lab): Promise<{ open: number; type: number }> => {
    const path = lab.write('large.ipynb', notebookOf(LARGE));
    const open = await timed(lab, () =>
      lab.openPath(path, { waitForKernel: false })
    );
    await settle(lab);
    await lab.cell(1).locator('.cm-line').last().click();
    const type = await timed(lab, async () => {
      for (const key of text) {
        await lab.page.keyboard.press(key);
        await drawn(lab);
      }
    });
    expect((await lab.cells())[1].source).toContain(text);
    await lab.reset();
    return { open, type };
  };
  // A page opens the notebook faster the second time in a row, so neither may go twice.
  const times = await rounds(
    { ours: () => use(ours), stock: () => use(stock) },
    0
  );
  for (const part of ['open', 'type'] as const) {
    const [a, b] = [times.ours, times.stock].map(all =>
      all.map(one => one[part])
    );
    printRatio(`2,000 cells, ${part}, against stock`, a, b);
  }
});
