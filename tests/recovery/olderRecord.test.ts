// The fixture is the log of a real server at commit bb65b1c, whose pages crashed after a run and a Run All.
import { createHash } from 'node:crypto';
import { cpSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { OutputLogClient } from '../../src/lab/recovery/outputLog';
import { startServer } from '../support/server';
import { Page } from './page';

const FIXTURE = new URL(
  '../fixtures/output-record-bb65b1c.sqlite',
  import.meta.url
);
const SOURCES = [
  "print('café')",
  "display({'text/html': '<b>2</b>'}, raw=True)",
  "raise ValueError('bad')"
];

test('a record from an earlier release opens whole, and what is cleared leaves it', async () => {
  const data = mkdtempSync(join(tmpdir(), 'nbwarden-data-'));
  vi.stubEnv('JUPYTER_DATA_DIR', data);
  const server = await startServer([
    '--ServerApp.jpserver_extensions=nbwarden.server=True'
  ]);
  onTestFinished(async () => {
    vi.unstubAllEnvs();
    await server.stop();
    rmSync(data, { recursive: true });
  });
  // After the start, at which a server drops what is 30 days old.
  const { root, settings } = server;
  const name = createHash('sha256').update(root).digest('hex').slice(0, 16);
  cpSync(FIXTURE, join(data, 'nbwarden', 'records', `${name}.sqlite`));
  const { model } = await server.startKernel();

  for (const [path, counts] of [
    ['run.ipynb', [1, 2, 3]],
    ['stock.ipynb', [4, 5, 6]]
  ] as const) {
    const cells = SOURCES.map(source => ({ source, outputs: [], count: null }));
    const page = new Page({ path, root, cells }, model, settings);
    await page.recovery.opened(300);
    expect(page.cells.map(cell => cell.count)).toEqual(counts);
    expect(page.cells.map(cell => cell.outputs)).toMatchObject([
      [{ text: 'café\n' }],
      [{ data: { 'text/html': '<b>2</b>' } }],
      [{ ename: 'ValueError', evalue: 'bad' }]
    ]);

    const log = new OutputLogClient(settings, () => path);
    const kept = async () => (await log.list('', 0, false)).requests;
    const wait = { timeout: 60_000 };
    page.recovery.onRemoved(new Set(['0']), 'cleared');
    await expect
      .poll(async () => (await kept()).flatMap(each => each.source ?? []), wait)
      .toEqual(SOURCES.slice(1));
    page.recovery.onRemoved(new Set(['1', '2']), 'deleted');
    await expect.poll(kept, wait).toEqual([]);
    page.close(false);
  }
}, 200_000);
