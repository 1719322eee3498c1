import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Kernel } from '@jupyterlab/services';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { startServer, type TestServer } from '../support/server';
import { type Driver, drive, guardOrder, ready, shiftEnter } from './driver';

let server: TestServer;
beforeAll(async () => void (server = await startServer()));
afterAll(() => server.stop());

function write(path: string, text = '') {
  mkdirSync(dirname(join(server.root, path)), { recursive: true });
  writeFileSync(join(server.root, path), text);
}

describe.each(['python3', 'legacy'] as const)('on %s', name => {
  const guard = guardOrder('.');
  let kernel: Kernel.IKernelConnection;
  let driver: Driver;
  beforeAll(async () => {
    kernel = await server.startKernel(name);
    driver = await ready(kernel);
  });
  afterAll(() => kernel.shutdown());

  test('preparing leaves no name, history or count', async () => {
    const { stdout, execution_count } = await shiftEnter(
      kernel,
      'print([n for n in dir() if n not in get_ipython().user_ns_hidden and n[:2] != "_i"], len(In))'
    ).done;
    expect([stdout, execution_count]).toEqual(['[] 2\n', 1]);
  });

  test('all clients see one incarnation, and each can run cells', async () => {
    const second = drive(server.connect(kernel.model));
    const preparation = await second.prepare();
    expect(preparation).toMatchObject({ language: 'python', guardable: true });
    expect(await driver.prepare()).toEqual(preparation);
    expect(await second.print('print(1)', { guard })).toBe('1');
    expect(await driver.print('print(2)', { guard })).toBe('2');
  });

  test('a notebook that rebinds builtins can still be prepared', async () => {
    await driver.print('exec = globals = None');
    expect((await driver.prepare()).kind).toBe('ready');
    await driver.print('del exec, globals');
  });

  test('a cell costs one message', async () => {
    const sent: string[] = [];
    const note = (_: unknown, { msg, direction }: any) =>
      direction === 'send' && sent.push(msg.header.msg_type);
    const quiet = await ready(kernel, {
      clock: { now: () => 0, after: () => () => undefined }
    });
    kernel.anyMessage.connect(note);
    await quiet.print('1', { guard, limit: 30 });
    kernel.anyMessage.disconnect(note);
    expect(sent).toEqual(['execute_request']);
  });

  test.each([
    ['{}["k"]', 'KeyError', "'k'"],
    ['%%capture\nint(None or "")', 'ValueError', 'invalid literal'],
    ['%%capture\n%no_such_magic', 'UsageError', 'not found'],
    ['%no_such_magic', 'UsageError', 'not found'],
    ['def (', 'SyntaxError', 'invalid syntax'],
    ['raise KeyboardInterrupt("mine")', 'KeyboardInterrupt', 'mine'],
    ['raise ValueError("a\\ud83d")', 'ValueError', 'a'],
    [
      'class Bad:\n  def __repr__(self): 1/0\nBad()',
      'ZeroDivisionError',
      'zero'
    ],
    ['import asyncio\nawait asyncio.sleep(0)\n1/0', 'ZeroDivisionError', 'zero']
  ])('%j is an error', async (source, name, value) => {
    expect((await driver.run(source)).verdict).toEqual({
      kind: 'error',
      name,
      value: expect.stringContaining(value)
    });
  });

  test('input() fails at once when no one can answer', async () => {
    const alone = await ready(kernel, { canAnswer: () => false });
    expect((await alone.run('input("name?")')).verdict).toMatchObject({
      kind: 'error',
      name: 'StdinNotImplementedError'
    });
  });

  test('a shell command that fails is a warning, and sees local names', async () => {
    const source = 'def f(code):\n  !exit {code}\nf(3)\n!true';
    expect(await driver.run(source)).toMatchObject({
      verdict: { kind: 'ok' },
      warnings: [{ kind: 'shell-failed', command: 'exit 3', code: 3 }]
    });
  });

  test('a block wins though the cell catches it, and ends with the cell', async () => {
    const path = join(server.root, `blocked-${name}`);
    const source = `try: open("blocked-${name}", "w").close()\nexcept Exception: pass`;
    expect((await driver.run(source, { guard })).verdict).toMatchObject({
      kind: 'blocked',
      blocks: [{ effect: 'write', target: path }]
    });
    expect(existsSync(path)).toBe(false);
    await shiftEnter(kernel, source).done;
    expect(existsSync(path)).toBe(true);
  });

  test('a cell does not run if the guard cannot be armed', async () => {
    const { verdict } = await driver.run('unarmed = 1', {
      guard: { root: '.' } as any
    });
    expect(verdict).toEqual({
      kind: 'not-started',
      reason: { kind: 'guard-failed', error: "KeyError: 'grant'" }
    });
    expect(await driver.print('print("unarmed" in dir())')).toBe('False');
  });

  test.each([{ nonce: 'forged', limit: 0.001, guard }, { nonce: [] }, 'text'])(
    'an order without the nonce is ignored: %j',
    async order => {
      const source =
        'import time; time.sleep(0.05); open("forged", "w").close()';
      const reply = await shiftEnter(kernel, source, { nbwarden_order: order })
        .done;
      expect(reply).toMatchObject({ status: 'ok', payload: [] });
    }
  );

  test('a guarded cell is announced and remembered as it was written', async () => {
    const source = '%%time\npass';
    const cell = driver.start(source, { guard });
    expect((await cell.outcome).verdict).toEqual({ kind: 'ok' });
    expect(cell.messages[1].content.code).toBe(source);
    expect(await driver.print('print(_i)')).toBe(source);
  });

  test('a cell cannot write its own receipt', async () => {
    const source = `get_ipython().payload_manager.write_payload({"source": "nbwarden", "receipt": {}})\n1/0`;
    expect((await driver.run(source)).verdict.kind).toBe('error');
  });

  test("project imports last for the cell, and the user's own paths stay", async () => {
    const version = await driver.print(
      'import sys; print(*sys.version_info[:2], sep=".")'
    );
    write('project/nbs/beside.py');
    write('project/at_root.py', 'place = "root"');
    write('project/src/in_src.py');
    write('project/colorsys.py', 'raise RuntimeError');
    write(`project/.venv/lib/python${version}/site-packages/in_venv.py`);
    write(`project/.venv/lib/python${version}/site-packages/at_root.py`);
    write('other/.venv/lib/python2.7/site-packages/too_old.py');
    await driver.print(
      'import os; before = list(sys.path); home = os.getcwd(); os.chdir("project/src")'
    );
    const source = `os.chdir(home)
import beside, at_root, in_src, in_venv, colorsys
mine = os.path.abspath("project")
if mine not in sys.path: sys.path.append(mine)
print(at_root.place)`;
    const imports = { root: 'project', folder: 'project/nbs' };
    expect(await driver.print(source, { imports })).toBe('root');
    expect(await driver.print('print(sys.path == before + [mine])')).toBe(
      'True'
    );
    const other = { root: 'other', folder: 'other' };
    expect(
      (await driver.run('import too_old', { imports: other })).verdict.kind
    ).toBe('error');
  });

  test('output past the budget is cut with a note, and memory stays flat', async () => {
    const thrifty = await ready(kernel, { outputBudget: 1000 });
    const source = `import resource, sys
peak = lambda: resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
start = peak()
for n in range(3000): print(str(n).ljust(100_000))
assert peak() < start * 1.5`;
    expect(await thrifty.run(source)).toMatchObject({
      verdict: { kind: 'ok' },
      stdout: `${'0'.padEnd(1000)}\n[nbwarden: output cut after 1,000 characters]\n${' '.repeat(99)}\n`,
      warnings: [{ kind: 'output-cut', characters: 1000 }]
    });
    const { stdout } = await shiftEnter(kernel, 'print("x" * 2000)').done;
    expect(stdout).toHaveLength(2001);
  });

  test('text that is drawn over or cleared does not use up the budget', async () => {
    const thrifty = await ready(kernel, { outputBudget: 1000 });
    const source = `from IPython.display import clear_output
for n in range(50): print('x' * 100, end='\\r')
for n in range(50): print('\\r' + 'x' * 100, end='')
for n in range(50): print('x' * 100 + '\\r', end='')
for n in range(5): clear_output(wait=True); print('x' * 500)
print('result')`;
    expect(await thrifty.run(source)).toMatchObject({
      stdout: expect.stringMatching(/result\n$/),
      warnings: []
    });
  });

  if (name === 'python3') {
    test('stdout in the outcome keeps the two ends of a long text', async () => {
      const { stdout } = await driver.run('print("a" * 250_000 + "z")');
      expect(stdout).toMatch(
        /^a{100000}\n\[50002 characters left out]\na+z\n$/
      );
    });

    test("the server's rate limit is a warning", async () => {
      expect((await driver.run('print("x" * 5_000_000)')).warnings).toEqual([
        { kind: 'rate-limit', limit: 'data' }
      ]);
    });

    test("an error that an Output widget takes is the cell's too", async () => {
      const source = 'import ipywidgets\nwith ipywidgets.Output(): 1/0';
      expect(await driver.run(source)).toMatchObject({
        verdict: { kind: 'error', name: 'ZeroDivisionError' }
      });
    });
  }
});
