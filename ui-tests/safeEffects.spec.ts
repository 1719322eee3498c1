import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { unread } from '../tests/support/unread';
import { expect, statuses, test, type Lab } from './support';
import {
  choose,
  saveApprovals,
  UNTIL_EDITED,
  allowAndRunAgain,
  exists,
  review,
  runAnswering,
  runUnasked,
  writes
} from './support/safe';

let connections = 0;
const server = createServer((_, response) => response.end('live'));
server.on('connection', () => connections++);
const port = () => (server.address() as AddressInfo).port;

test.beforeAll(() => once(server.listen(0, '127.0.0.1'), 'listening'));
test.afterAll(() => void server.close().closeAllConnections());

const WRITE = writes('trace.txt');
const FRAME = "import pandas as pd\npd.DataFrame({'a': [1]})";
const SQLITE = 'import sqlite3\ndb = sqlite3.connect';

/** The effect that is named, and code that has it. */
const CASES: Record<string, [string, string][]> = {
  files: [
    ['write', "from pathlib import Path\nPath('trace.txt').write_text('x')"],
    ['write', WRITE],
    ['delete', "import os\nos.remove('victim/file')"],
    ['delete', "import shutil\nshutil.rmtree('victim')"],
    ['write', '%%writefile trace.txt\nx'],
    [
      'write',
      `${SQLITE}('trace.db')\ndb.execute('create table t(a)')\ndb.close()`
    ],
    ['write', `${SQLITE}('old.db')\ndb.execute('DROP TABLE t')\ndb.close()`]
  ],
  libraries: [
    ['write', `${FRAME}.to_csv('trace.csv')`],
    ['write', `${FRAME}.to_parquet('trace.parquet')`],
    ['write', "import numpy as np\nnp.save('trace.npy', [1])"],
    ['write', "import matplotlib.pyplot as plt\nplt.savefig('trace.png')"]
  ],
  'processes and the network': [
    ['process', "import subprocess\nsubprocess.run(['touch', 'trace.txt'])"],
    ['process', "import os\nos.system('touch trace.txt')"],
    ['process', '!echo x > trace.txt'],
    ['process', '%%bash\ntouch trace.txt'],
    [
      'process',
      'import concurrent.futures as cf, helper\nwith cf.ProcessPoolExecutor(1) as pool:\n    pool.submit(helper.save).result()'
    ],
    [
      'network',
      "import socket\nsocket.create_connection(('127.0.0.1', PORT)).close()"
    ],
    ['network', "import requests\nrequests.get('http://127.0.0.1:PORT')"]
  ],
  'hidden effects': [
    ['write', `try:\n    ${WRITE}\nexcept BaseException:\n    pass`],
    ['write', `%%time\n${WRITE}`],
    [
      'write',
      'import threading, helper\nt = threading.Thread(target=helper.save)\nt.start()\nt.join()'
    ],
    ['write', 'import helper\nhelper.save()'],
    ['delete', "import os\ngetattr(os, 'evomer'[::-1])('victim/file')"]
  ]
};
const TRACES = ['txt', 'db', 'csv', 'parquet', 'npy', 'png'].map(
  extension => `trace.${extension}`
);

/** Puts the folder in order, and gives a test for whether any effect has happened since. */
function watch(lab: Lab, database: Buffer) {
  TRACES.forEach(name => rmSync(lab.file(name), { force: true }));
  lab.write('victim/file', '');
  writeFileSync(lab.file('old.db'), database);
  connections = 0;
  return () =>
    connections > 0 ||
    TRACES.some(name => exists(lab, name)) ||
    !exists(lab, 'victim/file') ||
    !readFileSync(lab.file('old.db')).equals(database);
}

for (const [name, cases] of Object.entries(CASES)) {
  test(`${name}: stopped, then approved, then edited`, async ({ lab }) => {
    // A first import of matplotlib has to build its font cache.
    test.slow();
    await lab.settings({ timeout: 0 });
    lab.write('helper.py', unread(`def save():\n    ${WRITE}`));
    await lab.open([
      `${SQLITE}('old.db')\ndb.execute('create table t(a)')\ndb.close()`
    ]);
    await lab.command('notebook:run-cell');
    const database = readFileSync(lab.file('old.db'));

    for (const [effect, template] of cases) {
      const source = template.replace('PORT', String(port()));
      const expectStopped = async (code: string) => {
        const happened = watch(lab, database);
        await lab.edit(0, code);
        const [cell] = (await runUnasked(lab)).cells;
        expect(cell.status).toMatch(/refused|blocked/);
        expect(cell.blocks[0].effect).toBe(effect);
        expect(cell.message).toContain(cell.blocks[0].message);
        expect(happened()).toBe(false);
        return { happened };
      };
      await test.step(source, async () => {
        const { happened } = await expectStopped(source);
        await review(lab, 0);
        await expect(lab.dialog.locator('.nbwarden-Card')).toBeVisible();
        await choose(lab, UNTIL_EDITED);
        // Where review cannot tell the target, the cell starts and the guard asks.
        const asksLater = (await lab.dialog.innerText()).includes('is waiting');
        await allowAndRunAgain(
          lab,
          0,
          asksLater ? /^Allow (this file|for this cell)$/ : undefined
        );
        await expect(lab.mark(0)).toBeHidden();
        await expect.poll(happened).toBe(true);
        if (asksLater && effect === 'write') {
          // That answer outlasts edits.
          await saveApprovals(lab, {});
        }
        await expectStopped(`${source}\n# edited`);
      });
    }
  });
}

test('okDests allows a write inside it and no way around', async ({ lab }) => {
  lab.write('out/keep', '');
  lab.write('out-other/keep', '');
  symlinkSync(lab.file('out-other'), lab.file('out/link'));
  await lab.settings({ okDests: [' out'] });
  await lab.open([writes('out/x')]);
  expect((await lab.command('run-all')).status).toBe('passed');
  for (const path of ['out/../x', 'out-other/x', 'out/link/x']) {
    await lab.edit(0, writes(path));
    expect((await runUnasked(lab)).status).toBe('failed');
    await lab.edit(0, `open('${[...path].reverse().join('')}'[::-1], 'w')`);
    expect(statuses(await runUnasked(lab))).toEqual(['blocked']);
  }
  const made = ['out/x', 'x', 'out-other/x'].map(path => exists(lab, path));
  expect(made).toEqual([true, false, false]);
});

test('words in a string or a comment ask nothing', async ({ lab }) => {
  await lab.open([
    "title = 'os.remove and subprocess costs'\n# os.remove and subprocess costs"
  ]);
  expect((await lab.command('run-all')).status).toBe('passed');
});

test('an approved rmtree ends when its folder changes', async ({ lab }) => {
  lab.write('project/data/file', '');
  lab.write('outside/file', '');
  await lab.open(
    ["import shutil\nfolder = 'data'", 'shutil.rmtree(folder)'],
    'project/test.ipynb'
  );
  expect(statuses(await runUnasked(lab))).toEqual(['ok', 'refused']);
  expect(exists(lab, 'project/data/file')).toBe(true);
  expect((await runAnswering(lab, 'Allow and run')).status).toBe('passed');
  expect(exists(lab, 'project/data')).toBe(false);

  await lab.edit(0, "import shutil\nfolder = '../outside'");
  expect(statuses(await runUnasked(lab))).toEqual(['ok', 'refused']);
  expect(exists(lab, 'outside/file')).toBe(true);

  await review(lab, 1);
  await expect(lab.dialog).toContainText(
    'Deletes ../outside and anything in it'
  );
  await allowAndRunAgain(lab, 1);
  expect(exists(lab, 'outside')).toBe(false);
});

test('a change of directory does not take an approval out of the project', async ({
  lab
}) => {
  lab.write('project/data/file', '');
  lab.write('outside/data/file', '');
  await lab.open(
    ['import os, shutil', `${writes('../shown')}\nshutil.rmtree('data')`],
    'project/test.ipynb'
  );
  expect((await runAnswering(lab, 'Allow and run')).status).toBe('passed');
  expect(exists(lab, 'shown')).toBe(true);

  await lab.edit(0, "import os, shutil\nos.chdir('../outside')");
  const report = await runUnasked(lab);
  expect(report.status).toBe('failed');
  expect(report.message).toContain('outside/data');
  expect(exists(lab, 'outside/data/file')).toBe(true);
});

test('a shell command that fails gives a warning', async ({ lab }) => {
  await lab.open(['!ls no_such_dir']);
  const report = await runAnswering(lab, 'Allow and run');
  expect(report.status).toBe('passed');
  expect(report.warnings).toEqual([
    expect.stringMatching(/cell 1: .*\b[12]\b/)
  ]);
});

test('cells import from the project unless that is off', async ({ lab }) => {
  lab.write('pyproject.toml', '');
  lab.write('in_root.py', '');
  lab.write('src/in_src.py', '');
  await lab.open(['import in_root, in_src'], 'deep/er/test.ipynb');
  await lab.settings({ localImports: false });
  expect((await runUnasked(lab)).message).toContain('ModuleNotFoundError');
  await lab.settings({});
  expect((await runUnasked(lab)).status).toBe('passed');
});

test('replay answers from the cache and never goes live', async ({ lab }) => {
  const url = `http://127.0.0.1:${port()}`;
  const key = createHash('sha256').update(`${url}/hitFalse`).digest('hex');
  lab.write('cache/cachy.jsonl', {
    key: key.slice(0, 8),
    response: 'recorded'
  });
  await lab.settings({
    httpReplay: true,
    cacheDir: 'cache',
    cacheDomains: ['127.0.0.1']
  });
  connections = 0;
  await lab.open([
    `import httpx\nprint(httpx.get('${url}/hit').text)`,
    `httpx.get('${url}/miss')`
  ]);
  const report = await lab.command('run-all');
  expect(statuses(report)).toEqual(['ok', 'blocked']);
  expect(report.cells[0].stdout).toBe('recorded\n');
  expect(report.message).toContain('no cached httpx response');
  expect(connections).toBe(0);
});
