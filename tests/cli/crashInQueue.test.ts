// A kernel that dies while later cells wait in its queue.
import { expect, test } from 'vitest';
import { Sandbox } from './sandbox';

test('what a cell printed before a crash stays with that cell', async () => {
  const box = new Sandbox();
  box.notebook(
    [
      "import ctypes; print('earlier')",
      "print('mine')\nctypes.string_at(0)",
      "print('later')"
    ],
    'a.ipynb'
  );
  const { notebooks } = await box.report('verify', '--no-safe');
  expect(notebooks[0].cells).toMatchObject([
    { status: 'ok' },
    { status: 'kernel-died', stdout: 'mine\n' },
    { status: 'not-run' }
  ]);
});
