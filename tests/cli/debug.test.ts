import { expect, test } from 'vitest';
import { plain } from '../../src/core/util/escapes';
import { Sandbox, until } from './sandbox';

const PROMPT = 'ipdb> ';

test('--debug opens the debugger at the first failure, under the guard and without secrets', async () => {
  const box = new Sandbox({ 'keep.txt': 'kept' });
  box.env.PIN = 'hunter2-horse';
  box.notebook([
    { source: "pin = ''", metadata: { tags: ['parameters'] } },
    'import atexit, json, os, time\nclosed = []\natexit.register(closed.append, 1)\ndef parse(text):\n    size = len(text)\n    return json.loads(text)',
    "parse('{' * 41)",
    "print('later')"
  ]);
  const { child, seen, done } = box.atTerminal(
    ...['exec', 'a.ipynb', '--allow-new', '--debug', '--secret=pin'],
    ...['--dest=out.ipynb', '--ok-writes=busy']
  );
  let read = 0;
  /** What is shown up to the next prompt. */
  const answer = async () => {
    const text = () => plain(seen.stdout).slice(read);
    await until(() => /\n\s*ipdb> $/.test(text()));
    const shown = text();
    read += shown.length;
    return shown;
  };
  const type = (line: string) => {
    child.stdin.write(`${line}\r`);
    return answer();
  };
  expect(await answer()).toMatch(
    /Debugging cell 3 of a.ipynb: JSONDecodeError[^]*-> 6 +return json.loads/
  );
  expect(await type('size + 1, closed')).toContain('(42, [])');
  await type('size = 7');
  expect(await type('p size * 111')).toContain('777');
  expect(await type('nowhere')).toContain('NameError');
  expect(await type('for x in text:')).toContain('whole statement');
  expect(await type('pin')).toContain("'***'");
  expect(await type("os.remove('keep.txt')")).toContain('tried to delete');
  child.stdin.write("open('busy', 'w').close(); time.sleep(3600)\r");
  await until(() => box.read('busy') !== null);
  child.stdin.write('\x03');
  expect(await answer()).toContain('KeyboardInterrupt');
  expect(await type('up')).toContain("parse('{' * 41)");
  child.stdin.write('q\r');
  const { code, stdout } = await done;
  expect(plain(stdout).split(PROMPT).at(-1)).toContain(
    'Saved out.ipynb, where cell 3 is cell 4.'
  );
  expect([code, box.read('keep.txt')]).toEqual([1, 'kept']);
  expect(stdout).not.toContain('hunter2');
  expect(box.outputs('out.ipynb').slice(3)).toMatchObject([
    [{ ename: 'JSONDecodeError' }],
    []
  ]);
});

test('with --each it opens for the first row that fails, and the end of input leaves it', async () => {
  const box = new Sandbox({ 'rows.csv': 'n\n-1\n-2\n' });
  box.env.XDG_CACHE_HOME = box.path('../cache');
  box.notebook([
    { source: 'n = 1', metadata: { tags: ['parameters'] } },
    'assert n > 0'
  ]);
  const { child, seen, done } = box.atTerminal(
    ...['exec', 'a.ipynb', '--allow-new', '--debug', '--each=rows.csv']
  );
  await until(() => seen.stdout.includes(PROMPT));
  child.stdin.write('p n * 1000\r');
  await until(() => /-1000[^]*ipdb> /.test(seen.stdout));
  child.stdin.write('\x04');
  const { code, stdout } = await done;
  expect([code, stdout.match(/Debugging cell/g)!.length]).toEqual([1, 1]);
  expect(plain(stdout)).toContain('2 failed');
});

test('the debugger ends with its kernel, and the run is still saved', async () => {
  const box = new Sandbox();
  box.notebook(['import os\n1 / 0']);
  const { child, seen, done } = box.atTerminal(
    ...['exec', 'a.ipynb', '--allow-new', '--debug']
  );
  await until(() => seen.stdout.includes(PROMPT));
  child.stdin.write('os._exit(1)\r');
  const { code, stdout } = await done;
  expect([code, stdout.split(PROMPT).length]).toEqual([1, 2]);
  expect(box.outputs()).toMatchObject([[{ ename: 'ZeroDivisionError' }]]);
});

test('without a terminal --debug waits for nobody', async () => {
  const box = new Sandbox();
  box.notebook(['1 / 0']);
  const { code, text } = await box.exec('--debug');
  expect([code, text]).toEqual([1, expect.stringContaining('no terminal')]);
});
