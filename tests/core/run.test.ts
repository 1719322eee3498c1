import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';
import { until } from '../kernel/driver';
import { startServer } from '../support/server';
import { safetyOf } from './analysed';
import { code } from './notebooks';
import { openOn, statuses } from './openNotebook';

let server;
let kernel;
beforeAll(async () => {
  server = await startServer();
  kernel = await server.startKernel();
});
afterAll(() => server.stop());

const open = (sources, overrides = {}) =>
  openOn(kernel, server.root, sources, overrides);

const SLEEP = 'import time; time.sleep(100)';
const limited = source => code(source, { nbwarden: { timeout: 0.3 } });

describe('while a cell runs', () => {
  test('an edited cell runs its new source, a moved one keeps its turn, a deleted one is dropped', async () => {
    const { host, start, edit, arrange } = open([
      'pass',
      'print(1)',
      'print(2)',
      'print(3)'
    ]);
    host.onCell = key => {
      if (key === '0') {
        edit('1', 'print("new")');
        arrange('3', '0', '1');
      }
    };
    const report = await start().done;
    expect(report.status).toBe('passed');
    expect(
      report.cells.slice(1).map(cell => [cell.index, cell.stdout])
    ).toEqual([
      [2, 'new\n'],
      [0, '3\n']
    ]);
  });

  test('an effect typed into a waiting cell is refused, with no second question', async () => {
    const ask = vi.fn();
    const { host, start, edit } = open(['pass', 'x = 1', 'pass'], { ask });
    host.onCell = key => key === '0' && edit('1', 'open("typed", "w")');
    expect(statuses(await start().done)).toEqual(['ok', 'refused', 'not-run']);
    expect(ask).not.toHaveBeenCalled();
    expect(existsSync(join(server.root, 'typed'))).toBe(false);
  });

  test('a cell that is edited before it times out gets no fingerprint', async () => {
    const { host, start, edit } = open([limited(SLEEP)]);
    host.onProgress = () => run.progress.current && edit('0', 'fixed = 1');
    const run = start();
    expect(statuses(await run.done)).toEqual(['timed-out']);
    expect(host.notebook.cell('0').metadata.nbskill).toBeUndefined();
  });

  test('Stop ends the run even if it keeps going, and Resume starts there', async () => {
    const { start, edit } = open(
      [`open('started', 'w')\n${SLEEP}`, 'print("after")'],
      { safety: () => null }
    );
    const run = start({ keepGoing: true });
    await until(() => existsSync(join(server.root, 'started')));
    expect(run.report().status).toBe('running');
    run.stop();
    const report = await run.done;
    expect([report.status, ...statuses(report)]).toEqual([
      'incomplete',
      'cancelled',
      'not-run'
    ]);
    edit('0', 'pass');
    expect(statuses(await start({ choice: { kind: 'resume' } }).done)).toEqual([
      'ok',
      'ok'
    ]);
    expect(() => start({ choice: { kind: 'resume' } })).toThrow(
      /no unfinished run/
    );
  });

  test('Stop After This Cell lets it finish', async () => {
    const { host, start } = open(['1', '2']);
    host.onProgress = () =>
      run.progress.current && !run.progress.stopping && run.stopAfterCell();
    const run = start();
    const report = await run.done;
    expect([report.message, ...statuses(report)]).toEqual([
      'the run was stopped',
      'ok',
      'not-run'
    ]);
    expect(host.runState.leftToResume()).toEqual(['1']);
  });
});

describe('the question', () => {
  const sources = ['open("asked", "w")', 'slow = 1', 'print(slow)'];
  const lastDuration = cell => (cell.source === 'slow = 1' ? 90 : undefined);

  test('is one for the whole run, which goes on past what was left alone', async () => {
    const ask = vi.fn(async () => 'run');
    const { host, start } = open([sources[0], sources[1], '1'], { ask });
    await start({ choice: { kind: 'cell', cell: '@2' } }).done;
    host.lastDuration = lastDuration;
    const report = await start().done;
    expect(
      ask.mock.calls.map(([{ unapproved, slow }]: any) => [
        unapproved.length,
        slow.length
      ])
    ).toEqual([[1, 1]]);
    expect(report.cells[0]).toMatchObject({
      status: 'refused',
      declined: true
    });
    expect(report.cells[1]).toMatchObject({
      status: 'skipped',
      skipped: 'kept'
    });
    expect(report.cells[2].status).toBe('ok');
  });

  test.each([
    ['nothing changed', 'rate = 1', 'total = 100 * rate', null, true],
    [
      'an input was edited',
      'rate = 1',
      'total = 100 * rate',
      'rate = 10',
      false
    ],
    ['a cell above will undo it', 'xs = []', 'xs.append(100)', null, false]
  ])(
    'offers to keep a result if %s: %s; %s',
    async (_, first, slow, edited, canKeep) => {
      const ask = vi.fn(async () => 'run');
      const { host, start, edit } = open([first, slow, '1'], { ask });
      await start().done;
      host.lastDuration = cell => (cell.key === '1' ? 90 : undefined);
      edit('0', edited ?? first);
      const report = await start().done;
      expect(ask.mock.calls).toMatchObject([[{ slow: [{ canKeep }] }, {}]]);
      expect(statuses(report)).toEqual(
        canKeep ? ['ok', 'skipped', 'ok'] : ['ok', 'not-run', 'not-run']
      );
    }
  );

  test("knows a slow cell by JupyterLab's timing, and has no result of it on a new kernel", async () => {
    const ask = vi.fn(async () => 'cancel');
    const execution = {
      'iopub.execute_input': '2024-05-01T10:00:00.000000Z',
      'shell.execute_reply': '2024-05-01T10:01:30.000000Z'
    };
    await open([code('1', { execution })], { ask }).start().done;
    expect(ask.mock.calls).toMatchObject([
      [{ slow: [{ seconds: 90, canKeep: false }] }, {}]
    ]);
  });

  test('with nobody to ask, the run ends before a slow cell', async () => {
    const report = await open(['1', ...sources.slice(1)], {
      lastDuration
    }).start({ keepGoing: true }).done;
    expect([report.status, ...statuses(report)]).toEqual([
      'incomplete',
      'ok',
      'not-run',
      'not-run'
    ]);
    expect(report.message).toMatch(/cell 2: it last took 90s/);
  });

  test('runs nothing when it is cancelled, or never answered and the run is stopped', async () => {
    const cancelled = await open(sources, { ask: async () => 'cancel' }).start()
      .done;
    const run = open(sources, {
      ask: () => new Promise(() => undefined)
    }).start();
    await until(() => run.progress.phase.kind === 'asking');
    run.stop();
    for (const report of [cancelled, await run.done]) {
      expect([report.status, ...new Set(statuses(report))]).toEqual([
        'incomplete',
        'not-run'
      ]);
    }
  });
});

describe('a hold', () => {
  test('lasts into a run that does not choose its cause, until that finishes', async () => {
    const { start, edit } = open([
      limited(`${SLEEP}; a = 1`),
      'b = a',
      'print(b)'
    ]);
    await start().done;
    const last = { choice: { kind: 'cell', cell: '@3' } };
    expect((await start(last).done).cells[0]).toMatchObject({
      status: 'held',
      heldBy: 0,
      message: expect.stringMatching(
        /depends on a from cell 1, which timed out/
      )
    });
    edit('0', '#| timeout: 0\na = 1');
    expect(
      statuses(await start({ choice: { kind: 'first', count: 2 } }).done)
    ).toEqual(['ok', 'ok']);
    expect((await start(last).done).cells[0].stdout).toBe('1\n');
  });

  test.each([
    ['abs(2)', {}, 'ok'],
    ['abs("2")', {}, 'held'],
    ['abs("2")', { tags: ['raises-exception'] }, 'held']
  ])(
    'after the rebinding to %s %j leaves its reader %s',
    async (value, metadata, status) => {
      const { start } = open([
        limited(`${SLEEP}; r = 1`),
        code(`r = ${value}`, metadata),
        'print(r)'
      ]);
      expect(statuses(await start({ keepGoing: true }).done)[2]).toBe(status);
    }
  );

  test('from an error reaches an effect through a cell that ran', async () => {
    const safety = safetyOf({ policy: { okEffects: ['write'] } });
    const { start } = open(
      ['t = "all"', 't = t.typo()', 'u = t', 'open("held", "w").write(u)'],
      { safety: () => safety }
    );
    expect(statuses(await start({ keepGoing: true }).done)).toEqual([
      'ok',
      'error',
      'ok',
      'held'
    ]);
  });
});

test('a parser that cannot be loaded ends the run with the cause', async () => {
  const failing = { analyzer: () => Promise.reject(new Error('no parser')) };
  expect(await open(['1'], failing).start().done).toMatchObject({
    status: 'incomplete',
    message: 'no parser'
  });
});
