// The whole campaign of mishaps: `npm run bench:campaign`. SEEDS=0-499 says which, and LANES how many at once.
import { expect, onTestFinished, test, vi } from 'vitest';
import { campaign } from '../tests/recovery/campaign';
import { startServer } from '../tests/support/server';

const seeds = (process.env.SEEDS ?? '0-499').split(',').flatMap(range => {
  const [first, last = first] = range.split('-').map(Number);
  return Array.from({ length: last - first + 1 }, (_, at) => first + at);
});

test(`${seeds.length} runs`, { timeout: 0 }, async () => {
  // The library logs each connection.
  vi.spyOn(console, 'debug').mockReturnValue();
  const server = await startServer([
    '--ServerApp.jpserver_extensions=nbwarden.server=True'
  ]);
  onTestFinished(server.stop);
  const faults = await campaign(server, seeds, Number(process.env.LANES ?? 6));
  expect(faults.length, [...faults, server.log()].join('\n')).toBe(0);
});
