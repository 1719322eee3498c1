import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, afterEach, beforeAll, describe, expect, test } from 'vitest';
import { memoryLimitOf, readMemorySize } from '../../src/core/run/memoryLimits';
import { systemClock } from '../../src/core/util/clock';
import { PlanFollower, resultOfStep } from '../../src/kernel/follow';
import { shiftEnter, until } from '../kernel/driver';
import { startServer } from '../support/server';
import { cellsOf, code } from './notebooks';
import { openOn, statuses } from './openNotebook';

const MB = 1e6;

test('a size is read as people type it', () => {
  const sizes = {
    '500MB': 500 * MB,
    ' 1.5 gb ': 1500 * MB,
    '2G': 2000 * MB,
    '512MiB': 512 * 2 ** 20,
    '1Gi': 2 ** 30,
    '300000000': 300 * MB,
    '0': 'none',
    '0GB': 'none',
    None: 'none',
    AUTO: 'auto'
  };
  expect(Object.keys(sizes).map(readMemorySize)).toEqual(Object.values(sizes));
  for (const bad of ['', '500', '-1GB', '1,5GB', 'GB', '2 GB of it', null]) {
    expect(readMemorySize(bad), String(bad)).toBeUndefined();
  }
});

test("a cell's line comes before the run's limit, but not before a ceiling", () => {
  const [plain, high, low] = cellsOf(
    '1',
    '#| memory: 0\n1',
    '#| Memory: "1gb"'
  );
  const options = { memoryLimit: 2000 * MB, defaultMemoryLimit: 3000 * MB };
  const sizes = more =>
    [plain, high, low].map(
      cell => memoryLimitOf(cell, { ...options, ...more }).size
    );
  expect(sizes({})).toEqual([2000 * MB, 'none', 1000 * MB]);
  expect(sizes({ memoryLimit: undefined })[0]).toBe(3000 * MB);
  expect(sizes({ ceiling: 600 })).toEqual([2000 * MB, 2000 * MB, 1000 * MB]);
});

describe('on a kernel', () => {
  let server;
  let kernel;
  beforeAll(async () => {
    server = await startServer();
    kernel = await server.startKernel();
  });
  afterEach(() => shiftEnter(kernel, '%reset -f').done);
  afterAll(() => server.stop());

  const open = sources =>
    openOn(kernel, server.root, ['import time', ...sources], {
      queue: { ahead: Infinity, alone: true },
      safety: () => null
    });
  const run = (sources, options = {}) =>
    open(sources).start({ memoryLimit: 200 * MB, keepGoing: true, ...options })
      .done;
  /** Takes 400 MB at most, and then waits, so that no test depends on how soon it is stopped. */
  const fill = (list: string) =>
    `[(${list}.append(b'x' * 5_000_000), time.sleep(0.002)) for _ in range(80)]; time.sleep(50)`;

  test('a cell that grows is stopped, its dependants are held, and memory can be freed', async () => {
    const { start, host } = open([
      'kept = 42\nxs = []',
      code(fill('xs'), { tags: ['raises-exception'] }),
      'n = len(xs)',
      'time.sleep(0.05)\nprint(kept)'
    ]);
    const report = await start({ memoryLimit: 200 * MB, keepGoing: true }).done;
    expect(statuses(report)).toEqual(['ok', 'ok', 'error', 'held', 'ok']);
    const [, , stopped, , last] = report.cells;
    expect(stopped.message).toBe(
      "went over the memory limit of 200MB (this run's limit). Mend it."
    );
    expect(stopped.failure.line).toBe(1);
    expect(stopped.peakMemory).toBeGreaterThan(200 * MB);
    expect(host.notebook.appendOutput.mock.calls[0][1].ename).toBe(
      'MemoryError'
    );
    expect(last.stdout).toBe('42\n');
    // The stop comes just past the limit, and the kernel may free a little of its own since.
    expect(last.peakMemory).toBeGreaterThan(195 * MB);
    expect(last.addedMemory).toBeLessThan(16 * MB);

    const after = await run(['time.sleep(0.05)\ndel xs', 'print(kept)']);
    expect(after.status).toBe('passed');
    expect(after.cells[2].peakMemory).toBeLessThan(200 * MB);
  });

  test('what a stopped function held is given back', async () => {
    const report = await run([
      `def load():\n    rows = []\n    ${fill('rows')}\nload()`,
      '1'
    ]);
    expect(statuses(report)).toEqual(['ok', 'error', 'ok']);
    expect(report.cells[2].peakMemory).toBeLessThan(200 * MB);
  });

  test('a cell that swallows the interrupt and grows on is interrupted again', async () => {
    const report = await run([
      `xs = []\ntry:\n    ${fill('xs')}\nexcept BaseException:\n    print('once')\nys = []\n${fill('ys').replace('80', '20')}`
    ]);
    expect(report.cells[1]).toMatchObject({
      stdout: 'once\n',
      reason: { kind: 'out-of-memory' },
      failure: { line: 7 }
    });
  });

  test('one native allocation completes, and then fails its cell', async () => {
    const report = await run(["block = b'x' * 250_000_000"]);
    expect(report.cells[1].reason).toMatchObject({ kind: 'out-of-memory' });
    expect(report.cells[1].addedMemory).toBeGreaterThan(240 * MB);
  });

  test("a cell's own line counts, and one that is no size is warned of", async () => {
    const take = "block = b'x' * 250_000_000\ntime.sleep(0.05)\ndel block";
    const report = await run([`#| memory: 1GB\n${take}`, '#| memory: lots\n1']);
    expect(report.status).toBe('passed');
    expect(report.cells[1].peakMemory).toBeGreaterThan(250 * MB);
    expect(report.warnings).toEqual([
      'cell 3: its #| memory line is not a size such as 500MB or 2GB, and was ignored: "lots"'
    ]);
  });

  test.runIf(process.platform === 'linux')(
    'a child process counts, but neither a mapped file nor what a fork shares',
    async () => {
      const report = await run([
        `import mmap, tempfile
with tempfile.TemporaryFile(dir='/var/tmp') as file:
    file.truncate(300_000_000)
    with mmap.mmap(file.fileno(), 0) as view:
        view[::4096]
        time.sleep(0.15)`,
        `import multiprocessing
shared = b'x' * 60_000_000
with multiprocessing.get_context('fork').Pool(3) as pool:
    pool.map(time.sleep, [0.5] * 3)
del shared`,
        `import subprocess, sys
subprocess.run([sys.executable, '-c', "import time; x = b'x' * 250_000_000; time.sleep(50)"])`
      ]);
      expect(report.cells.map(cell => cell.reason?.kind)).toEqual([
        undefined,
        undefined,
        undefined,
        'out-of-memory'
      ]);
    }
  );

  test.runIf(process.platform === 'linux')(
    'by default, a cell is stopped when the machine runs short',
    async () => {
      const proc = join(server.root, 'proc');
      mkdirSync(join(proc, 'self'), { recursive: true });
      writeFileSync(
        join(proc, 'meminfo'),
        'MemTotal: 8000000 kB\nMemAvailable: 400000 kB\n'
      );
      const supplyFrom = (folder: string) =>
        shiftEnter(
          kernel,
          `import sys
[system] = [m for name, m in sys.modules.items() if name.endswith('.memory.supply')]
system.supply().__init__(${JSON.stringify(folder)})`
        ).done;
      await run([]);
      await supplyFrom(proc);
      const report = await run(
        ['xs = []', fill('xs'), 'time.sleep(0.05)\nkept = 1'],
        { memoryLimit: undefined }
      );
      await supplyFrom('/proc');
      expect(statuses(report)).toEqual(['ok', 'ok', 'error', 'ok']);
      expect(report.cells[2].message).toContain(
        'nearly all that this machine can give'
      );
    }
  );

  test('a kernel with no page takes a memory stop for a failure', async () => {
    const { start, host, printed } = open([
      `print('in', flush=True)\ntime.sleep(0.3)\nxs = []\n${fill('xs')}`,
      'len(xs)',
      'free = 1'
    ]);
    const left = start({ memoryLimit: 200 * MB, keepGoing: true });
    await printed('in');
    left.leave({ kind: 'notebook-closed' });
    host.runner.abandon('lost', { kind: 'notebook-closed' });
    await left.done;
    const follower = (await PlanFollower.find(kernel, systemClock))!;
    await until(
      async () => (await follower.refresh()) && follower.state.hasEnded
    );
    const { results } = follower.state;
    const reports = results.map(
      ({ note, receipt }) => resultOfStep(note, receipt, results)!.report
    );
    follower.dismiss();
    expect(statuses({ cells: reports })).toEqual(['ok', 'error', 'held', 'ok']);
    expect(reports[1].peakMemory).toBeGreaterThan(200 * MB);
  });
});
