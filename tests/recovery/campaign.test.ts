// A sample of the campaign. bench/campaign.run.ts has the whole.
import { expect, onTestFinished, test } from 'vitest';
import { startServer } from '../support/server';
import { campaign } from './campaign';

const FIRST = Number(process.env.NBWARDEN_SEED ?? 0);
const SEEDS = Array.from({ length: 9 }, (_, at) => FIRST + at);

/** A stalled handshake, output that was under way as the kernel died, and a Stop that was lost. */
const ONCE_FAILED = [187, 215, 408];

test('no mishap runs a cell twice, loses or doubles output, interrupts another cell or hangs', async () => {
  const server = await startServer([
    '--ServerApp.jpserver_extensions=nbwarden.server=True'
  ]);
  onTestFinished(server.stop);
  expect(await campaign(server, [...SEEDS, ...ONCE_FAILED], 3)).toEqual([]);
}, 300_000);
