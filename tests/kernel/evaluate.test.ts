import { existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Kernel } from '@jupyterlab/services';
import {
  afterAll,
  beforeAll,
  describe,
  expect,
  onTestFinished,
  test
} from 'vitest';
import { terminalAdvice } from '../../src/cli/terminal/advice';
import { systemClock } from '../../src/core/util/clock';
import { evaluate, type EvaluateRequest } from '../../src/kernel/evaluate';
import { analyzer } from '../analysis/analyzer';
import { startServer, type TestServer } from '../support/server';
import { guardOrder, ready, shiftEnter, until } from './driver';

let server: TestServer;
let kernel: Kernel.IKernelConnection;
beforeAll(async () => {
  server = await startServer();
  writeFileSync(join(server.root, 'pyproject.toml'), '');
  kernel = await server.startKernel();
});
afterAll(() => server.stop());

const policy = {
  allow: [],
  okWrites: [],
  okDests: [],
  okHosts: [],
  okEffects: []
};
const safety = { policy, blockMagics: false, replay: null };
const exists = (name: string) => existsSync(join(server.root, name));

function remotely(code: string, request: Partial<EvaluateRequest> = {}) {
  return evaluate({
    code,
    kernel,
    clock: systemClock,
    safety,
    places: { root: '.', folder: '.' },
    localImports: true,
    advice: terminalAdvice(server.root),
    analyzer: async () => analyzer,
    ...request
  });
}

const call = (code: string, timeout = 30) =>
  `__import__("nbwarden").execute_cell(${JSON.stringify(code)}, ${timeout})`;

async function inShell(code: string, { timeout = 30 } = {}) {
  const source = `print(__import__("json").dumps(${call(code, timeout)}))`;
  const { status, stdout, evalue } = await shiftEnter(kernel, source).done;
  expect(status, evalue).toBe('ok');
  return JSON.parse(stdout);
}

describe.each([
  ['evaluate', remotely],
  ['execute_cell in a kernel', inShell]
])('%s', (_, run) => {
  test('gives the streams and the last value', async () => {
    expect(await run('print(2 + 2)')).toEqual({
      status: 'ok',
      stdout: '4\n',
      stderr: '',
      error: '',
      result: null,
      outputs: [{ output_type: 'stream', name: 'stdout', text: '4\n' }],
      warnings: [],
      blocks: []
    });
    const code =
      'import sys\ndef unused(): pass\nprint("é", file=sys.stderr)\n"a" * 2';
    expect(await run(code)).toMatchObject({
      stderr: 'é\n',
      result: "'aa'",
      warnings: []
    });
    expect(await run('1;')).toMatchObject({ result: null });
    expect(await run(' ')).toMatchObject({ status: 'ok', error: '' });
    expect(
      await run('import asyncio\nawait asyncio.sleep(0, 7)')
    ).toMatchObject({ result: '7' });
  });

  test('gives rich outputs', async () => {
    const { outputs } = await run(
      'from IPython.display import HTML, Image\ndisplay(Image(b"png", format="png"))\nHTML("<b>x</b>")'
    );
    expect(outputs).toMatchObject([
      {
        output_type: 'display_data',
        data: { 'image/png': expect.stringMatching(/^cG5n\s*$/) }
      },
      { output_type: 'execute_result', data: { 'text/html': '<b>x</b>' } }
    ]);
  });

  test.each([
    ["raise ValueError('bad input')", 'ValueError: bad input'],
    ["{}['eur']", "KeyError: 'eur'"],
    ['def (', 'SyntaxError'],
    ['%nothing', 'UsageError'],
    ['%%capture\n1/0', 'ZeroDivisionError'],
    ['input()', 'StdinNotImplementedError']
  ])('%j is an error in plain text', async (code, text) => {
    const result = await run(code);
    expect(result).toMatchObject({
      status: 'error',
      error: expect.stringContaining(text)
    });
    expect(JSON.stringify(result)).not.toContain('\\u001b');
  });

  test.each(['while True: pass', 'import asyncio\nawait asyncio.sleep(60)'])(
    'stops %j, and variables survive',
    async code => {
      await run('kept = 42');
      expect(await run(code, { timeout: 0.5 })).toMatchObject({
        status: 'timed-out',
        error: expect.stringContaining('ran longer than 0.5s')
      });
      expect((await run('kept')).result).toBe('42');
    }
  );

  test('blocks an effect', async () => {
    expect(await run('open("written", "w")')).toMatchObject({
      status: 'blocked',
      error: expect.stringContaining('written'),
      blocks: [{ effect: 'write' }]
    });
    expect(exists('written')).toBe(false);
  });
});

describe('evaluate', () => {
  test.each(['python3', 'legacy'] as const)(
    'leaves count, history, _ and Out alone on %s',
    async name => {
      const own = name === 'python3' ? kernel : await server.startKernel(name);
      const { execution_count: count } = await shiftEnter(own, '"mine"').done;
      await shiftEnter(own, 'shell = get_ipython();').done;
      expect(
        (await remotely('print(0); "theirs"', { kernel: own })).result
      ).toBe("'theirs'");
      await remotely('1/0', { kernel: own });
      const check = `print(_, list(Out.values())[-1], In[-2], len(In), "heirs" in repr(getattr(shell.history_manager, "outputs", "")))`;
      expect(await shiftEnter(own, check).done).toMatchObject({
        execution_count: count + 2,
        stdout: `mine mine shell = get_ipython(); ${count + 3} False\n`
      });
    }
  );

  test('says that there is no kernel, or none that it can use', async () => {
    expect(await remotely('1', { kernel: null })).toMatchObject({
      status: 'not-run',
      error: 'no active kernel'
    });
    const bash = await server.startKernel('bash');
    expect(
      await remotely('true', { kernel: bash, safety: null })
    ).toMatchObject({
      status: 'not-run',
      error: 'this kernel is not IPython'
    });
  });

  test('judges shell escapes and magics as in a cell', async () => {
    expect(await remotely('!touch touched')).toMatchObject({
      status: 'refused',
      error: expect.stringContaining('safe mode blocks IPython shell escapes')
    });
    expect(exists('touched')).toBe(false);
    expect((await remotely('%pwd')).status).toBe('ok');
    expect(
      await remotely('%pwd', { safety: { ...safety, blockMagics: true } })
    ).toMatchObject({
      status: 'refused',
      error: expect.stringContaining('safe mode blocks IPython magics')
    });
    const granted = {
      ...safety,
      policy: { ...policy, okEffects: ['process' as const] }
    };
    expect(await remotely('!exit 2', { safety: granted })).toMatchObject({
      status: 'ok',
      warnings: ['`!exit 2` exited with code 2']
    });
    expect(
      (await remotely('open("free", "w").close()', { safety: null })).status
    ).toBe('ok');
  });

  test('no line in the code lifts the ceiling', async () => {
    const code = '#| timeout: 0\nwhile True: pass';
    expect((await remotely(code, { ceiling: 0.5 })).status).toBe('timed-out');
  });

  test('on a busy kernel says so, interrupts nothing and never runs', async () => {
    const other = shiftEnter(
      kernel,
      'import os, time\nprint("in", flush=True)\nwhile not os.path.exists("go"): time.sleep(0.02)'
    );
    await other.printed('in');
    expect(await remotely('late = 1', { timeout: 0.3 })).toMatchObject({
      status: 'not-run',
      error: 'the kernel stayed busy with other work for 0.3s'
    });
    expect(
      await remotely('late = 2', { signal: AbortSignal.timeout(50) })
    ).toMatchObject({
      status: 'not-run',
      error: 'the call was cancelled'
    });
    writeFileSync(join(server.root, 'go'), '');
    expect((await other.done).status).toBe('ok');
    expect((await remotely('"late" in dir()')).result).toBe('False');
  });

  test('a signal stops running code', async () => {
    const abort = new AbortController();
    const code = 'open("began", "w").close()\nwhile True: pass';
    const result = remotely(code, { safety: null, signal: abort.signal });
    await until(() => exists('began'));
    abort.abort();
    expect(await result).toMatchObject({
      status: 'cancelled',
      error: 'the call was cancelled'
    });
  });
});

describe('execute_cell in a kernel', () => {
  test("follows the project's policy, and guards nothing afterwards", async () => {
    const file = join(server.root, '.nbskill-exec-approval.json');
    mkdirSync(join(server.root, 'out'));
    writeFileSync(file, '\uFEFF{"policy": {"ok_dests": ["out"]}}');
    onTestFinished(() => rmSync(file));
    expect((await inShell('open("out/a", "w").close()')).status).toBe('ok');
    await shiftEnter(kernel, `${call('1')}\nopen("afterwards", "w").close()`)
      .done;
    expect([exists('out/a'), exists('afterwards')]).toEqual([true, true]);
  });

  test("leaves the enclosing cell's verdict, value and guard as they were", async () => {
    const driver = await ready(kernel);
    const guard = guardOrder('.');
    const snippets = `for code in ("1/0", "while True: pass"): print(__import__("nbwarden").execute_cell(code, 0.3)["status"])`;
    const cell = driver.start(`${snippets}\n6 * 7`, { guard, limit: 50 });
    expect(await cell.outcome).toMatchObject({
      verdict: { kind: 'ok' },
      stdout: 'error\ntimed-out\n',
      warnings: []
    });
    expect(cell.messages.at(-2).content.data).toEqual({ 'text/plain': '42' });
    for (const source of [
      call('open("in", "w")'),
      `${call('1')}\nopen("in", "w")`
    ]) {
      expect((await driver.run(source, { guard })).verdict.kind).toBe(
        'blocked'
      );
    }
    await driver.print(
      `assert ${call('open("unsafe", "w").close()')}["status"] == "ok"`
    );
  });

  test("cannot outlast the enclosing cell's limit", async () => {
    const driver = await ready(kernel);
    for (const code of ['while True: pass', '1']) {
      const source = `${call(code)}\nwhile True: pass`;
      expect(await driver.run(source, { limit: 0.5 })).toMatchObject({
        verdict: { kind: 'timed-out' },
        stuck: false
      });
    }
  });
});
