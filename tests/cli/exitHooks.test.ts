import { expect, test } from 'vitest';
import { Sandbox, statuses } from './sandbox';

test('a block in an exit hook or a thread is reported once, and any other error is a warning', async () => {
  const box = new Sandbox({ 'data.txt': '' });
  box.notebook([
    "import atexit, os\natexit.register(lambda: 1 / 0)\natexit.register(lambda: os.remove('data.txt'));",
    "import threading\nt = threading.Thread(target=lambda: os.remove('data.txt'))\nt.start(); t.join()"
  ]);
  const { notebooks } = await box.report('verify');
  expect(statuses(notebooks[0])).toEqual(['blocked', 'blocked']);
  expect(notebooks[0].message).toContain('tried to delete data.txt');
  expect(notebooks[0].warnings).toEqual([
    'an exit hook raised ZeroDivisionError: division by zero'
  ]);
});
