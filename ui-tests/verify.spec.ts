import type { Route } from '@playwright/test';
import {
  mkdirSync,
  readFileSync,
  rmSync,
  utimesSync,
  writeFileSync
} from 'node:fs';
import { expect, GATE, Lab, markdown, notebookOf, test } from './support';
import { exists, PROJECT_FILE, runAnswering, writes } from './support/safe';
import { PYTHON, startServer } from './support/server';

const view = (lab: Lab) => lab.page.locator('.nbwarden-Verify');
const row = (lab: Lab, name: string) =>
  view(lab).getByRole('listitem', { name, exact: true });
const kernels = async (lab: Lab) =>
  (await (await fetch(`${lab.server.url}/api/kernels`)).json()).length;
const verify = (lab: Lab) => lab.command('verify-folder', { path: lab.folder });

/** Starts a check of three notebooks that do not end. */
async function startEndless(lab: Lab) {
  for (const name of ['a', 'b', 'c']) {
    lab.write(`${name}.ipynb`, notebookOf(['1', `#| timeout: 0\n${GATE}`]));
  }
  const report = verify(lab);
  for (const name of ['a.ipynb', 'b.ipynb']) {
    await expect(row(lab, name)).toContainText('cell 2 of 2');
  }
  return { report };
}

test('a folder is verified from the file browser, and a click opens the failure @smoke', async ({
  lab
}) => {
  const filler = Array(30).fill('1');
  const files = {
    'bad.ipynb': notebookOf([markdown('# Load'), ...filler, "{}['<b>']", '2']),
    'sub/good.ipynb': notebookOf(["assert open('data').read() == 'here'"]),
    'sub/data': 'here',
    'broken.ipynb': '{"cells": [',
    'r.ipynb': notebookOf(['1'], {
      metadata: { kernelspec: { name: 'rexx', language: 'rexx' } }
    }),
    'skip.ipynb': notebookOf([
      { cell_type: 'raw', source: '---\nskip_exec: true\n---' },
      '1/0'
    ]),
    'exercise1.ipynb': notebookOf(['1/0']),
    'drafts/a.ipynb': notebookOf(['1/0']),
    '.nbignore': '\uFEFFdrafts/\r\n'
  };
  Object.entries(files).forEach(([name, content]) => lab.write(name, content));
  await lab.command('filebrowser:go-to-path', { path: '/' });
  await lab.command('filebrowser:refresh');
  await lab.page
    .locator('.jp-DirListing-item', { hasText: lab.folder })
    .click({ button: 'right' });
  await lab.choose('Verify Notebooks');

  await expect(view(lab).getByRole('status')).toHaveText(
    '1 passed, 3 failed, 1 skipped, 2 ignored'
  );
  await expect(view(lab).getByRole('listitem')).toContainText([
    "KeyError: '<b>'",
    'is truncated',
    '"rexx" is not installed',
    'skip_exec',
    'sub/good.ipynb'
  ]);
  await expect(
    view(lab).locator('.nbwarden-Verify-ignored details')
  ).toHaveText([
    `Ignored by drafts/ (${lab.folder}/.nbignore, line 1)drafts/a.ipynb`,
    'Ignored by exercise* (built in)exercise1.ipynb'
  ]);
  expect(await kernels(lab)).toBe(0);
  expect(readFileSync(lab.file('bad.ipynb'), 'utf8')).toBe(
    JSON.stringify(files['bad.ipynb'])
  );

  await view(lab).getByRole('button', { name: 'Cell 32, in Load' }).click();
  await expect(lab.cell(31)).toHaveClass(/jp-mod-active/);
  await expect(lab.cell(31)).toBeInViewport();
});

test("an open notebook's kernel is neither used nor touched", async ({
  lab
}) => {
  await lab.open(['print(live)\nlive = 2']);
  await lab.edit(0, 'live = 1');
  await lab.command('run-all');
  const { notebooks } = await verify(lab);
  expect(notebooks[0].message).toContain('NameError');
  expect(await kernels(lab)).toBe(1);
  await lab.openPath(notebooks[0].path);
  await lab.edit(0, 'print(live)');
  expect((await lab.command('run-all')).cells[0].stdout).toBe('1\n');
});

test('it is guarded, counts approvals, and leaves the project file alone', async ({
  lab
}) => {
  const cells = [`def save(): ${writes('a')}\nsave()`];
  const project = '{"policy": {"ok_effects": ["write"]}}';
  lab.write(PROJECT_FILE, project);
  const path = lab.write('test.ipynb', notebookOf(cells));
  expect((await verify(lab)).notebooks[0].cells[0].status).toBe('blocked');
  expect(exists(lab, 'a')).toBe(false);
  expect(readFileSync(lab.file(PROJECT_FILE), 'utf8')).toBe(project);

  await lab.openPath(path);
  await runAnswering(lab, 'Allow and run');
  expect((await verify(lab)).status).toBe('passed');
});

test('Cancel ends the check and its kernels, and it can run again', async ({
  lab
}) => {
  const { report } = await startEndless(lab);
  await expect(view(lab).getByRole('status')).toHaveText('0 of 3 done');
  await view(lab).getByRole('button', { name: 'Cancel' }).click();
  expect((await report).status).toBe('incomplete');
  await expect(view(lab).getByRole('status')).toHaveText('3 incomplete');
  expect(await kernels(lab)).toBe(0);

  lab.write('a.ipynb', notebookOf(['import os\nos._exit(1)']));
  lab.write('.nbignore', '[bc].ipynb');
  await view(lab).getByRole('button', { name: 'Verify Again' }).click();
  await expect(view(lab).getByRole('status')).toHaveText('1 failed, 2 ignored');
  expect(await kernels(lab)).toBe(0);
});

test('closing the view or the page shuts the kernels down', async ({ lab }) => {
  const { report } = await startEndless(lab);
  await lab.command('application:close');
  expect((await report).status).toBe('incomplete');
  expect(await kernels(lab)).toBe(0);

  const other = await Lab.start(lab.page.context(), lab.server, 'verify');
  other.folder = lab.folder;
  (await startEndless(other)).report.catch(() => undefined);
  await other.page.close({ runBeforeUnload: true });
  await expect.poll(() => kernels(lab)).toBe(0);
});

test('a kernel whose Python is gone is named, and fails its notebook alone', async ({
  lab
}) => {
  const spec = '../../data/kernels/gone/kernel.json';
  const refresh = 'jupyterapp.serviceManager.kernelspecs.refreshSpecs()';
  const python = lab.file('old-venv/python');
  lab.write(spec, { argv: [python], display_name: 'Gone', language: 'python' });
  try {
    await lab.page.evaluate(refresh);
    const metadata = { kernelspec: { name: 'gone' } };
    lab.write('a.ipynb', notebookOf(['1'], { metadata }));
    lab.write('b.ipynb', notebookOf(['1']));
    const [a, b] = (await verify(lab)).notebooks;
    expect([a.status, b.status]).toEqual(['failed', 'passed']);
    expect(a.message).toContain('its kernel, gone, could not start');
    expect(a.message).toContain(python);
    expect(await kernels(lab)).toBe(0);
  } finally {
    rmSync(lab.file(spec));
    await lab.page.evaluate(refresh);
  }
});

test('a folder without notebooks, or no folder, is an error', async ({
  lab
}) => {
  await expect(verify(lab)).rejects.toThrow('no such folder');
  lab.write('notes.txt', '');
  await expect(verify(lab)).rejects.toThrow('no notebook in this folder');
  await expect(view(lab)).toContainText('no notebook in this folder');
  await expect(lab.command('verify-folder', { path: 3 })).rejects.toThrow(
    'path'
  );
});

test('a kernel whose first start fails, as on a port that was taken, is waited for', async ({
  lab
}) => {
  const script = `if [ ! -e "$1.tried" ]; then touch "$1.tried"; sleep 1; exit 1; fi
exec "${PYTHON}" -m ipykernel_launcher -f "$1"`;
  lab.write('../../data/kernels/late/kernel.json', {
    argv: ['sh', '-c', script, 'sh', '{connection_file}'],
    display_name: 'Late',
    language: 'python'
  });
  await lab.page.evaluate(
    'jupyterapp.serviceManager.kernelspecs.refreshSpecs()'
  );
  const metadata = { kernelspec: { name: 'late', display_name: 'Late' } };
  const path = lab.write('a.ipynb', notebookOf(['1'], { metadata }));
  expect((await verify(lab)).notebooks).toMatchObject([
    { status: 'passed', message: '' }
  ]);
  await lab.openPath(path, { waitForKernel: false });
  expect(await lab.command('run-all')).toMatchObject({
    status: 'passed',
    message: ''
  });
});

test('a result does not wait for good on a server that will not end its kernel', async ({
  lab
}) => {
  const url = /api\/kernels\/[\w-]+(\?|$)/;
  const held: Route[] = [];
  await lab.barePage.route(url, route =>
    route.request().method() === 'DELETE' ? held.push(route) : route.continue()
  );
  lab.write('a.ipynb', notebookOf(['1']));
  expect((await verify(lab)).status).toBe('passed');
  expect(held).toHaveLength(1);
  await held[0].continue();
  await lab.barePage.unroute(url);
  await expect.poll(() => kernels(lab)).toBe(0);
});

test('a stale list of kernels does not end a check, and a real shutdown does', async ({
  lab
}) => {
  const manager = 'jupyterapp.serviceManager.kernels';
  const atGate = async () => {
    await expect(row(lab, 'a.ipynb')).toContainText('cell 2 of 2');
    await expect.poll(() => exists(lab, 'began')).toBe(true);
    rmSync(lab.file('began'));
    await lab.page.evaluate(`${manager}.refreshRunning()`);
  };
  await lab.settings({ okEffects: ['write'] });
  lab.write(
    'a.ipynb',
    notebookOf(['1', `open('began', 'w').close()\n${GATE}`])
  );
  const ended = verify(lab);
  await atGate();
  await lab.page.evaluate(`${manager}.shutdownAll()`);
  expect((await ended).status).not.toBe('passed');

  const spared = verify(lab);
  await atGate();
  const url = /api\/kernels(\?|$)/;
  await lab.barePage.route(url, route => route.fulfill({ json: [] }));
  await lab.page.evaluate(`${manager}.refreshRunning()`);
  await lab.barePage.unroute(url);
  lab.openGate();
  expect((await spared).status).toBe('passed');
});

for (const windowingMode of ['contentVisibility', 'defer', 'full']) {
  test(`the first click reaches a cell far down, under collapsed headings, with ${windowingMode} windowing`, async ({
    lab
  }) => {
    const collapsed = (source: string) => ({
      ...markdown(source),
      metadata: { 'jp-MarkdownHeadingCollapsed': true }
    });
    const prose = Array(80).fill(markdown('Some\n\nlines\n\n- of\n- prose'));
    const cells = [
      ...prose,
      collapsed('# A'),
      collapsed('## B'),
      '1 / 0',
      ...prose.slice(-20)
    ];
    lab.write('a.ipynb', notebookOf(cells));
    const setWindowing = (values: object) =>
      lab.page.evaluate(async raw => {
        const registry = await (window as any).galata.getPlugin(
          '@jupyterlab/apputils-extension:settings'
        );
        await registry.upload('@jupyterlab/notebook-extension:tracker', raw);
      }, JSON.stringify(values));
    await setWindowing({ windowingMode });
    try {
      await verify(lab);
      await view(lab).getByRole('button', { name: 'Cell 83' }).click();
      await expect(lab.cell(82)).toHaveClass(/jp-mod-active/);
      await expect(lab.cell(82)).toBeInViewport({ ratio: 0.9 });
      // It stays there while the cells above are drawn, which an update hastens.
      const isDrawing = ({ content }: any) => {
        content.update();
        return content.widgets.some((cell: any) => cell.isPlaceholder());
      };
      if (windowingMode !== 'full') {
        await expect
          .poll(() => lab.inPanel(isDrawing), { intervals: [50] })
          .toBe(false);
      }
      await expect(lab.cell(82)).toBeInViewport({ ratio: 0.9 });
    } finally {
      await setWindowing({});
    }
  });
}

test('in Notebook 7 the current folder is that of the notebook, and closing the panel ends the check', async ({
  lab
}) => {
  lab.write('outside.ipynb', notebookOf(['1']));
  const path = lab.write('sub/a.ipynb', notebookOf(['1']));
  lab.write('sub/b.ipynb', notebookOf(['1', `#| timeout: 0\n${GATE}`]));
  const page = await lab.page.context().newPage();
  const seven = new Lab(page as any, lab.server);
  const start = async () => {
    await page.getByRole('menuitem', { name: 'Run', exact: true }).click();
    await seven.choose('Verify Notebooks in Current Folder');
  };
  await page.goto(`${lab.server.url}/notebooks/${path}`);
  await page.locator('.jp-Cell').waitFor();
  await start();
  await expect(view(seven).getByRole('heading')).toHaveText(
    `Notebooks in /${lab.folder}/sub`
  );
  await expect(view(seven).getByRole('status')).toHaveText(
    '1 of 2 done, 1 passed'
  );
  await expect(row(seven, 'b.ipynb')).toContainText('cell 2 of 2');
  // Asking again joins the check.
  await start();
  await expect(view(seven).getByRole('status')).toHaveText(
    '1 of 2 done, 1 passed'
  );
  await expect.poll(() => kernels(lab)).toBe(2);

  await page.locator('.jp-SidePanel-collapse:visible').click();
  await expect(view(seven)).toBeHidden();
  await expect.poll(() => kernels(lab)).toBe(1);
  await page.close();
  await lab.page.evaluate(
    'jupyterapp.serviceManager.sessions.refreshRunning()'
  );
});

test('after a browser crash, the server ends the kernels', async ({
  browser
}, info) => {
  const config = info.outputPath('config');
  const clock = `${config}/clock`;
  mkdirSync(config, { recursive: true });
  writeFileSync(clock, '');
  writeFileSync(
    `${config}/jupyter_config.py`,
    `import os
from nbwarden.server import kernels
kernels.monotonic = lambda: os.stat(${JSON.stringify(clock)}).st_mtime
kernels.CHECK_SECONDS = 0.05`
  );
  process.env.JUPYTER_CONFIG_PATH = config;
  const server = await startServer().finally(
    () => delete process.env.JUPYTER_CONFIG_PATH
  );
  const context = await browser.newContext();
  try {
    const lab = await Lab.start(context, server);
    lab.folder = 'course';
    (await startEndless(lab)).report.catch(() => undefined);
    const crashed = lab.barePage.waitForEvent('crash');
    const session = await context.newCDPSession(lab.barePage);
    session.send('Page.crash').catch(() => undefined);
    await crashed;
    const connections = async () =>
      (await (await fetch(`${server.url}/api/kernels`)).json()).map(
        (kernel: any) => kernel.connections
      );
    await expect.poll(connections).toEqual([0, 0]);

    const later = Date.now() / 1000 + 181;
    utimesSync(clock, later, later);
    await expect.poll(connections).toEqual([]);
  } finally {
    await context.close();
    await server.stop();
  }
});
