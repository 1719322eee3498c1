/**
 * A process of its own that shuts our kernels on a server down if nbwarden is
 * killed. It reads a line of JSON for each change in what is left to do.
 */
import { createInterface } from 'node:readline';
import { ServerApi } from './serverApi';

export interface Chores {
  readonly url: string;
  readonly token: string;
  readonly kernels: readonly string[];
}

let last = '';
createInterface({ input: process.stdin })
  .on('line', line => (last = line))
  .on('close', () => {
    const chores: Chores | null = JSON.parse(last || 'null');
    for (const id of chores?.kernels ?? []) {
      new ServerApi(chores!.url, chores!.token)
        .shutDown(id)
        .catch(() => undefined);
    }
  });
