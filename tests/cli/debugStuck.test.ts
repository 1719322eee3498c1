import { expect, test } from 'vitest';
import { Sandbox, until } from './sandbox';

test('q leaves while a command that ignored Ctrl+C is still running', async () => {
  const box = new Sandbox();
  box.notebook(['import signal, time\n1 / 0']);
  const { child, seen, done } = box.atTerminal(
    ...['exec', 'a.ipynb', '--allow-new', '--debug', '--timeout=0'],
    '--ok-writes=busy'
  );
  await until(() => seen.stdout.includes('ipdb> '));
  child.stdin.write(
    "signal.signal(2, signal.SIG_IGN); open('busy', 'w'); time.sleep(3600)\r"
  );
  await until(() => box.read('busy') !== null);
  child.stdin.write('\x03');
  await until(() => /still running[^]*ipdb> /.test(seen.stdout));
  child.stdin.write('q\r');
  expect((await done).code).toBe(1);
  expect(box.outputs()).toMatchObject([[{ ename: 'ZeroDivisionError' }]]);
});
