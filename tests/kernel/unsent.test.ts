// What a kernel on a server, which has no journal, prints just before it dies.
import { expect, onTestFinished, test } from 'vitest';
import { startServer } from '../support/server';
import { ready } from './driver';

test('a line printed before native code crashes is kept', async () => {
  const server = await startServer();
  onTestFinished(() => server.stop());
  const driver = await ready(await server.startKernel('python3'));
  // PyDLL keeps the GIL, so ipykernel's own thread never gets to send the line.
  const source = `import ctypes
libc = ctypes.PyDLL(None)
print('loading')
libc.usleep(300_000), libc._exit(1)`;
  expect(await driver.run(source)).toMatchObject({
    verdict: { kind: 'kernel-died' },
    stdout: 'loading\n'
  });
  // A server does not stop in the middle of a restart.
  await driver.prepare();
});
