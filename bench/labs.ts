import { expect, type Browser } from '@playwright/test';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Lab } from '../ui-tests/support/lab';
import {
  NO_EXTENSION,
  startServer,
  type Server
} from '../ui-tests/support/server';

const TYPED = ' + some_value * 2';

export interface LabServer extends Server {
  /** If false, neither the page nor the server loads nbwarden. */
  readonly installed: boolean;
}

export async function serveLab(installed: boolean): Promise<LabServer> {
  const server = await startServer(installed ? [] : [NO_EXTENSION], 'tcp');
  const config = join(server.root, '../config/labconfig');
  mkdirSync(config);
  writeFileSync(
    join(config, 'page_config.json'),
    JSON.stringify({ disabledExtensions: { nbwarden: !installed } })
  );
  return { ...server, installed };
}

export async function openLab(
  browser: Browser,
  server: LabServer
): Promise<Lab> {
  const context = await browser.newContext({
    viewport: { width: 1280, height: 900 }
  });
  const lab = await Lab.start(context, server);
  lab.folder = 'bench';
  expect(
    await lab.page.evaluate(
      `[jupyterapp.commands.hasCommand('nbwarden:run-all'), document.getElementById('jupyter-config-data').text.includes('nbwardenRoot')]`
    )
  ).toEqual([server.installed, server.installed]);
  return lab;
}

export const drawn = (lab: Lab): Promise<unknown> =>
  lab.page.evaluate(
    () => new Promise(done => requestAnimationFrame(() => setTimeout(done)))
  );

/** JupyterLab goes on drawing a large notebook's hidden cells for minutes. */
const LONGEST_SETTLING_MS = 3000;

/** Waits until the page has had next to nothing to do for a while. */
export async function settle(lab: Lab): Promise<void> {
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

/** Types at the end of a cell. Returns how long each key took to be drawn. */
export async function typeIn(lab: Lab, index: number): Promise<number[]> {
  // A click waits for a cell to stand still, which can take minutes among 2,000.
  await lab.inPanel(({ content }, at) => {
    content.activeCellIndex = at;
    content.mode = 'edit';
    const { editor, model } = content.activeCell;
    editor.focus();
    editor.setCursorPosition(
      editor.getPositionAt(model.sharedModel.source.length)
    );
  }, index);
  await settle(lab);
  const times = [];
  for (const key of TYPED) {
    const began = performance.now();
    await lab.page.keyboard.press(key);
    await drawn(lab);
    times.push(performance.now() - began);
  }
  expect(
    await lab.inPanel(
      (panel, at) => panel.model.cells.get(at).sharedModel.source,
      index
    )
  ).toContain(TYPED);
  return times;
}

export async function timed(
  lab: Lab,
  work: () => Promise<unknown>
): Promise<number> {
  await settle(lab);
  const began = performance.now();
  await work();
  await drawn(lab);
  return performance.now() - began;
}
