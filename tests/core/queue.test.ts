import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';
import { systemClock } from '../../src/core/util/clock';
import { PlanFollower, resultOfStep } from '../../src/kernel/follow';
import { shiftEnter, until } from '../kernel/driver';
import { startServer } from '../support/server';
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
  openOn(kernel, server.root, sources, {
    queue: { ahead: Infinity, alone: true },
    ...overrides
  });

let gates = 0;
/** A cell that runs, for longer than a moment, until the test lets it end. */
function gate() {
  const file = join(server.root, `gate-${gates++}`);
  return {
    source: `import os, time\nprint('in', flush=True)\ntime.sleep(0.15)\nwhile not os.path.exists(${JSON.stringify(file)}): time.sleep(0.01)`,
    open: () => writeFileSync(file, '')
  };
}

describe('with the cells in the queue of the kernel', () => {
  test('an edit, a deletion and a refusal in waiting cells count', async () => {
    const first = gate();
    const { start, edit, arrange, printed } = open([
      first.source,
      'print(1)',
      'print(2)',
      'print(3)',
      'x = 1',
      'print(5)'
    ]);
    const run = start();
    await printed('in');
    edit('1', 'print("new")');
    edit('4', 'open("typed", "w")');
    arrange('3', '0', '1', '4', '5');
    first.open();
    const report = await run.done;
    expect(
      report.cells.map(cell => [cell.index, cell.status, cell.stdout])
    ).toEqual([
      [1, 'ok', 'in\n'],
      [2, 'ok', 'new\n'],
      [0, 'ok', '3\n'],
      [3, 'refused', ''],
      [4, 'not-run', '']
    ]);
    expect(existsSync(join(server.root, 'typed'))).toBe(false);
  });

  test('an amendment that comes too late is not counted on', async () => {
    const { host, start, edit } = open(['1', 'x = 1', 'print(x)']);
    const { send } = host.runner.options;
    host.runner.options.send = (cell, metadata) => {
      const sent = send(cell, metadata);
      // The kernel has started the cell by the time that it hears of this.
      kernel.anyMessage.connect((_, { msg }) => {
        const isBusy = msg.content.execution_state === 'busy';
        if (
          cell.key === '1' &&
          isBusy &&
          msg.parent_header.msg_id === sent.future.msg.header.msg_id
        ) {
          edit('1', 'open("late", "w")');
          run.reconsider();
        }
      });
      return sent;
    };
    const run = start();
    const report = await run.done;
    // If the first cell was slow, the kernel waited and the edit counted.
    expect([
      ['ok', 'ok', 'ok'],
      ['ok', 'refused', 'not-run']
    ]).toContainEqual(statuses(report));
  });

  test('a failure ends the run, and the cells behind it never begin', async () => {
    const { start, begun } = open(['n = 1', '1/0', 'n = 2']);
    expect(statuses(await start().done)).toEqual(['ok', 'error', 'not-run']);
    expect(begun).toEqual(['0', '1']);
    expect((await shiftEnter(kernel, 'print(n)').done).stdout).toBe('1\n');
  });

  test('a failure holds its dependants, and only those', async () => {
    const { start } = open([
      'a = 1',
      'a = 1/0',
      'print(a)',
      'a = 3',
      'print(a)'
    ]);
    const report = await start({ keepGoing: true }).done;
    expect(statuses(report)).toEqual(['ok', 'error', 'held', 'ok', 'ok']);
    expect(report.cells[2].reason).toMatchObject({ kind: 'held', name: 'a' });
  });

  test.each([
    ['stop', 'cancelled'],
    ['stopAfterCell', 'ok']
  ])(
    "%s starts no further cell, and spares someone else's",
    async (how, status) => {
      const first = gate();
      const { start, begun, printed } = open([first.source, 'print(2)']);
      const run = start();
      await printed('in');
      const other = shiftEnter(
        kernel,
        'import time; time.sleep(0.3); print("whole")'
      );
      run[how]();
      if (how !== 'stop') {
        first.open();
      }
      expect(statuses(await run.done)).toEqual([status, 'not-run']);
      expect(begun).toEqual(['0']);
      expect((await other.done).stdout).toBe('whole\n');
    }
  );
});

describe('a run that is left to the kernel', () => {
  async function leave(sources, options = {}, overrides = {}) {
    const first = gate();
    const { start, host, printed } = open(
      [first.source, ...sources],
      overrides
    );
    const run = start(options);
    await printed('in');
    const reason = { kind: 'notebook-closed' } as const;
    run.leave(reason);
    host.runner.abandon('lost', reason);
    expect((await run.done).cells[1].reason).toEqual({
      kind: 'left-to-kernel'
    });
    const follower = (await PlanFollower.find(kernel, systemClock))!;
    const ended = async () => {
      await until(
        async () => (await follower.refresh()) && follower.state.hasEnded
      );
      const { results } = follower.state;
      follower.dismiss();
      return results.map(
        ({ note, receipt }) =>
          resultOfStep(note, receipt, results)!.report.status
      );
    };
    return { first, follower, ended };
  }

  test('goes on in order, and stops at its first failure', async () => {
    const { first, follower, ended } = await leave([
      'k = 1',
      code('k = 9', { tags: ['skip-execution'] }),
      '1/0',
      'k = 2'
    ]);
    expect(follower.state).toMatchObject({
      running: { position: 0, limit: 60 },
      isAttended: false
    });
    expect(follower.state.outline).toHaveLength(5);
    first.open();
    expect(await ended()).toEqual(['ok', 'ok', 'skipped', 'error']);
    expect((await shiftEnter(kernel, 'print(k)').done).stdout).toBe('1\n');
    expect(await PlanFollower.find(kernel, systemClock)).toBeNull();
  });

  test('keeps limits, holds and the guard, and has nobody to ask', async () => {
    writeFileSync(join(server.root, 'kept.txt'), 'whole');
    const askEffect = vi.fn();
    const { first, ended } = await leave(
      [
        code('time.sleep(100); m = 1', { nbwarden: { timeout: 0.3 } }),
        'print(m)',
        'input()',
        'print("other")',
        'getattr(os, "rem" + "ove")("kept.txt")'
      ],
      { keepGoing: true },
      { askEffect }
    );
    first.open();
    expect(await ended()).toEqual([
      'ok',
      'timed-out',
      'held',
      'error',
      'ok',
      'blocked'
    ]);
    expect(readFileSync(join(server.root, 'kept.txt'), 'utf8')).toBe('whole');
    expect(askEffect).not.toHaveBeenCalled();
  });

  test('can be extended and stopped from another page', async () => {
    const { follower, ended } = await leave(['print(2)']);
    follower.setLimit(500);
    await follower.refresh();
    expect(follower.state.running!.limit).toBe(500);
    follower.stop();
    expect(await ended()).toEqual(['cancelled']);
  });
});
