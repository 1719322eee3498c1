// One question for one intention, and a grant no wider than its words.
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { expect, GATE, statuses, test, type Lab } from './support';
import {
  exists,
  press,
  projectFile,
  runAnswering,
  runUnasked,
  savedApprovals,
  writes
} from './support/safe';

/** Review cannot see through `getattr`, so each of these is asked about in mid-cell. */
const UNSEEN = `import builtins, os, shutil
def call(module, name, *args): return getattr(module, name[::-1])(*args)
def write(path): call(builtins, 'nepo', path, 'w').close()`;

const grants = async (lab: Lab) => {
  const { cells } = (await savedApprovals(lab))[lab.file('test.ipynb')];
  const all = cells.flatMap(cell =>
    cell.rights.map(({ effect, target }) => `${effect} ${target}`)
  );
  return [...new Set(all)].sort();
};

test('an ordinary notebook asks once, for its own targets', async ({ lab }) => {
  const server = createServer((_, response) => response.end('a\n1\n')).listen(
    0,
    '127.0.0.1'
  );
  await once(server, 'listening');
  const host = `127.0.0.1:${(server.address() as AddressInfo).port}`;
  try {
    await lab.open([
      `import joblib, logging, os, sqlite3, urllib.request
import matplotlib.pyplot as plt, pandas as pd
logging.basicConfig(filename='run.log', level=logging.INFO)
log = logging.getLogger('etl')`,
      `urllib.request.urlretrieve('http://${host}/data.csv', 'data.csv')\nlog.info('fetched')`,
      "con = sqlite3.connect('sales.db')\nlog.info('connected')",
      "pd.read_csv('data.csv').to_sql('sales', con, if_exists='replace')\nlog.info('loaded')",
      "con.execute('INSERT INTO sales (a) VALUES (2)')\ncon.commit()\nlog.info('added')",
      "os.makedirs('figs', exist_ok=True)\nfigure = plt.figure(figsize=(1, 1))\nfor i in range(20):\n    figure.savefig(f'figs/plot_{i}.png')\nlog.info('drawn')",
      "joblib.Parallel(n_jobs=2)(joblib.delayed(abs)(n) for n in range(4))\nlog.info('computed')",
      "!ls\nlog.info('listed')"
    ]);
    // A further dialog would keep either run from ending.
    expect((await runAnswering(lab, 'Allow and run')).status).toBe('passed');
    expect((await lab.command('run-all')).status).toBe('passed');
  } finally {
    server.close();
  }
  expect(readdirSync(lab.file('figs'))).toHaveLength(20);
  expect(
    readFileSync(lab.file('run.log'), 'utf8').match(/:etl:/g)
  ).toHaveLength(14);
  expect(await grants(lab)).toEqual([
    `network ${host}`,
    'process ls',
    'process python',
    'write data.csv',
    'write figs',
    'write figs/plot_*.png',
    'write run.log',
    'write sales.db'
  ]);
});

test('a lasting answer in mid-cell is for that target, and a write outlasts edits', async ({
  lab
}) => {
  lab.write('cache/a', '');
  lab.write('raw.csv', 'raw');
  const remove =
    "call(shutil, 'eertmr', old) if os.path.isdir(old) else call(os, 'evomer', old)";
  const save = "write(name)\nfor n in range(3): write(f'fig_{n}.png')";
  await lab.open([`${UNSEEN}\nold, name = 'cache', 'run.log'`, remove, save]);
  const report = await lab.begin('run-all');
  await expect(lab.dialog).toContainText('Deletes cache and anything in it');
  const buttons = lab.dialog.locator('.jp-Dialog-footer button');
  await expect(buttons).toHaveText([
    'Deny',
    'Allow for this cell',
    'Delete once'
  ]);
  await press(lab, 'Allow for this cell');
  await expect(buttons).toHaveText([
    'Deny',
    'Allow this file',
    'Allow files like it',
    'Allow once'
  ]);
  await press(lab, 'Allow this file');
  await expect(lab.dialog).toContainText('matches fig_*.png');
  await press(lab, 'Allow files like it');
  expect((await report()).status).toBe('passed');
  expect(await grants(lab)).toEqual([
    'delete cache/**',
    'write fig_*.png',
    'write run.log'
  ]);

  lab.write('cache/a', '');
  await lab.edit(2, `${save}  # edited`);
  expect((await runUnasked(lab)).status).toBe('passed');
  await lab.edit(0, `${UNSEEN}\nold = name = 'raw.csv'`);
  expect(statuses(await runUnasked(lab))[1]).toBe('blocked');
  await lab.edit(1, 'pass');
  expect(statuses(await runUnasked(lab))[2]).toBe('blocked');
  expect(readFileSync(lab.file('raw.csv'), 'utf8')).toBe('raw');
});

test('a dated name, and a figure saved through a module, ask once in ten edits', async ({
  lab
}) => {
  lab.write('plots.py', `def save(name): open(f'{name}.png', 'w').close()`);
  const cells = [
    "open(f'sales_{today}.png', 'w').close()",
    "plots.save('trend')"
  ];
  const setUp = 'import datetime, plots\ntoday = datetime.date.today()';
  await lab.open([setUp, ...cells]);
  await runAnswering(lab, 'Allow and run');
  for (let edit = 0; edit < 10; edit++) {
    await lab.edit(edit % 3, `${[setUp, ...cells][edit % 3]}  # ${edit}`);
    expect((await runUnasked(lab)).status).toBe('passed');
  }
  await lab.edit(1, "open(f'costs_{today}.png', 'w').close()");
  expect(statuses(await runUnasked(lab))[1]).toBe('refused');
});

test('changes count from what was approved, and Revoke in the settings asks again', async ({
  lab
}) => {
  await lab.open([writes('a')]);
  await runAnswering(lab, 'Allow and run');
  const added = ["import os; os.remove('b')", "os.remove('c')"];
  for (const count of [1, 2]) {
    await lab.edit(0, [writes('a'), ...added.slice(0, count)].join('\n'));
    const report = await lab.begin('run-all');
    await expect(lab.dialog.locator('[data-kind=added] code')).toHaveText(
      added.slice(0, count)
    );
    await press(lab, 'Cancel');
    await report();
  }
  await lab.edit(0, writes('a'));
  const path = `${lab.folder}/test.ipynb`;
  await lab.command('settingeditor:open', { query: 'nbwarden' });
  const entries = lab.page.getByRole('group', { name: lab.file('test.ipynb') });
  await expect(entries).toContainText('Writes a, after edits too');
  await entries.getByRole('button', { name: 'Revoke' }).click();
  await expect(entries).toBeHidden();
  await lab.openPath(path);
  expect(statuses(await runUnasked(lab))).toEqual(['refused']);
});

test('each file is shown once with its duration, and what lasts stays in view', async ({
  lab
}) => {
  await lab.open(
    [...Array(12).keys()].map(n => `${writes('a')}  # ${n}`).concat('!ls')
  );
  await lab.begin('run-all');
  await expect(lab.dialog.locator('tbody tr')).toContainText([
    'Writes a',
    'Runs ls13Until the cell is edited'
  ]);
  await expect(
    lab.dialog.getByLabel('Writes a').locator(':checked')
  ).toHaveText('After edits too');
  await expect(
    lab.dialog.getByText('1 write stays allowed after edits')
  ).toBeInViewport({ ratio: 1 });
  await expect(
    lab.dialog.locator('.nbwarden-Card').last()
  ).not.toBeInViewport();
});

test('a folder is allowed whole only in those words, and takes in its files', async ({
  lab
}) => {
  await lab.open(["import os\nos.makedirs('out')", writes('out/a')]);
  const report = await lab.begin('run-all');
  await lab.dialog
    .getByLabel('Makes the folder out')
    .selectOption({ label: 'Always, for all of out' });
  await expect(lab.dialog.locator('tbody tr').last()).toHaveText(
    'Writes out/a2Always, in this project'
  );
  await press(lab, 'Allow and run');
  expect((await report()).status).toBe('passed');
  expect(projectFile(lab).policy).toEqual({ ok_writes: ['out'] });
});

test('a question in mid-cell leaves the keys to someone who is typing', async ({
  lab
}) => {
  await lab.open([UNSEEN, `${GATE}\nwrite('a')`, '']);
  const report = await lab.begin('run-all');
  await lab.atGate(1);
  await lab.cell(2).locator('.cm-content').click();
  lab.openGate();
  await expect(lab.notice).toContainText('is waiting for your answer');
  await lab.page.keyboard.type('x = 1\ny = 2');
  expect((await lab.cells())[2].source).toBe('x = 1\ny = 2');
  await lab.notice.getByRole('button', { name: 'Answer' }).click();
  await press(lab, 'Allow once');
  expect([(await report()).status, exists(lab, 'a')]).toEqual(['passed', true]);
});
