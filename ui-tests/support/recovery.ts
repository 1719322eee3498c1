// Cells and probes for the tests of recovery.
import type { Browser } from '@playwright/test';
import { readFileSync } from 'node:fs';
import { Lab } from './lab';

/** Another browser, on the same test's folder. */
export async function anotherBrowser(
  browser: Browser,
  lab: Lab,
  server = lab.server
) {
  const context = await browser.newContext();
  const other = await Lab.start(context, server, lab.folder);
  other.folder = lab.folder;
  return { other, close: () => context.close() };
}

/** Runs until the test writes a file of this name. */
export const gate = (name: string) => `import os, time
print('at gate', flush=True)
time.sleep(0.15)
while not os.path.exists('${name}'): time.sleep(0.02)
print('passed')`;

/** Prints a letter, and adds it to what `runsOf` gives. It needs safe mode off. */
export const counted = (letter: string) =>
  `with open('runs', 'a') as file: file.write('${letter}')\nprint('${letter}')`;

export const runsOf = (lab: Lab) => readFileSync(lab.file('runs'), 'utf8');

/** What the server has recorded for a notebook. */
export async function recordOf(lab: Lab, path: string) {
  const params = { path, client: '', after: 0 };
  const url = `${lab.server.url}/nbwarden/record`;
  return (await lab.barePage.request.get(url, { params })).json();
}

/** Waits until the kernel has all that the page has said on the control channel, which is in order. */
export async function heardByKernel(lab: Lab) {
  await lab.inPanel(
    ({
      sessionContext: {
        session: { kernel }
      }
    }) => {
      const header = {
        msg_id: 'ping',
        msg_type: 'kernel_info_request',
        session: kernel.clientId,
        version: '5.3'
      };
      const ping = {
        header,
        channel: 'control',
        content: {},
        metadata: {},
        parent_header: {}
      };
      return kernel.sendControlMessage(ping, true).done.then(() => undefined);
    }
  );
}
