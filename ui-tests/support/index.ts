import { test as base } from '@playwright/test';
import { Lab } from './lab';
import { NO_EXTENSION, startServer, type Server } from './server';

export { expect } from '@playwright/test';
export { Lab } from './lab';
export { GATE, markdown, notebookOf, saved } from './notebooks';

const timeout = 300_000;

/**
 * All tests share one server and one page, since loading them takes longer
 * than most tests do. Each has its own folder and kernels, and default settings.
 */
export const test = base.extend<
  { lab: Lab; withoutExtension: Lab },
  { server: Server; shared: Lab }
>({
  server: [
    // eslint-disable-next-line no-empty-pattern
    async ({}, use) => {
      const server = await startServer();
      await use(server);
      await server.stop();
    },
    { scope: 'worker', timeout }
  ],
  shared: [
    async ({ browser, server }, use) => {
      const context = await browser.newContext({
        viewport: { width: 1280, height: 900 },
        permissions: ['clipboard-read', 'clipboard-write']
      });
      await use(await Lab.start(context, server));
      await context.close();
    },
    { scope: 'worker', timeout }
  ],
  lab: async ({ shared }, use, info) => {
    shared.folder = `t${info.testId.slice(-8)}${info.repeatEachIndex}`;
    await use(shared);
    if (info.status === info.expectedStatus) {
      await shared.reset();
    } else {
      await shared.page.screenshot({ path: info.outputPath('failure.png') });
    }
  },
  /** A page of its own, on a server of its own that lacks nbwarden's extension. */
  withoutExtension: async ({ browser }, use) => {
    const server = await startServer([NO_EXTENSION]);
    const context = await browser.newContext();
    try {
      const lab = await Lab.start(context, server);
      lab.folder = 'plain';
      await use(lab);
    } finally {
      await context.close();
      await server.stop();
    }
  }
});

export const statuses = (report: any): string[] =>
  report.cells.map((cell: any) => cell.status);
