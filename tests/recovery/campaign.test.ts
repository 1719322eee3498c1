// A sample of the campaign. bench/campaign.run.ts has the whole.
import { expect, onTestFinished, test } from 'vitest';
import { startServer } from '../support/server';
import { campaign } from './campaign';

test('no mishap runs a cell twice, loses or doubles output, interrupts another cell or hangs', async () => {
  const server = await startServer([
    '--ServerApp.jpserver_extensions=nbwarden.server=True'
  ]);
  onTestFinished(server.stop);
  expect(await campaign(server, [...Array(12).keys()], 3)).toEqual([]);
}, 300_000);
