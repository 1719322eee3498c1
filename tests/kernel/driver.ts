import type { Kernel } from '@jupyterlab/services';
import { expect, vi } from 'vitest';
import { type Clock, systemClock } from '../../src/core/util/clock';
import type { GuardOrder } from '../../src/core/safety/policy';
import type { CellRequest, Phase } from '../../src/core/run/runner';
import {
  KernelRunner,
  type KernelRunnerOptions
} from '../../src/kernel/runner';

// @jupyterlab/services reports every connection.
console.debug = console.warn = console.error = () => undefined;

export function until<T>(check: () => T | Promise<T>) {
  return vi.waitUntil(check, { timeout: 60_000, interval: 10 });
}

export function guardOrder(root: string): GuardOrder {
  return {
    root,
    allow: [],
    okWrites: [],
    okDests: [],
    okHosts: [],
    okEffects: [],
    grant: [],
    functions: {},
    replay: null
  };
}

/** Real time, except that a test can ring the long timers early. */
export function hurriedClock() {
  const timers = new Map<() => void, number>();
  const clock: Clock = {
    now: systemClock.now,
    after(seconds, callback) {
      const cancel = () => {
        timers.delete(ring);
        cancelTimer();
      };
      const ring = () => {
        cancel();
        callback();
      };
      const cancelTimer = systemClock.after(seconds, ring);
      timers.set(ring, seconds);
      return cancel;
    }
  };
  async function ring(seconds: number) {
    const [due] = await until(() => [...timers].find(t => t[1] === seconds));
    due();
  }
  return { clock, ring };
}

/** What Shift+Enter sends. */
export function shiftEnter(
  kernel: Kernel.IKernelConnection,
  code: string,
  metadata = {}
) {
  const future = kernel.requestExecute(
    { code, stop_on_error: true },
    true,
    metadata
  );
  let stdout = '';
  future.onIOPub = ({ content }: any) => void (stdout += content.text ?? '');
  const done = future.done.then(reply => ({
    ...(reply.content as any),
    stdout
  }));
  done.catch(() => undefined);
  return {
    done,
    printed: (text: string) => until(() => stdout.includes(text))
  };
}

/** The least that a host does. */
export function drive(
  kernel: Kernel.IKernelConnection,
  options: Partial<KernelRunnerOptions> = {}
) {
  let messages: any[] = [];
  let future: Kernel.IShellFuture<any, any>;
  const undo = vi.fn();
  const runner = new KernelRunner({
    clock: systemClock,
    kernel: () => kernel,
    send(cell, metadata) {
      const own = messages;
      future = kernel.requestExecute({ code: cell.source }, false, metadata);
      future.onIOPub = message => void own.push(message);
      return { future, undo };
    },
    ...options
  });

  function prepare(
    busyLimit: number | null = null,
    signal = new AbortController().signal,
    onPhase: (phase: Phase) => void = () => undefined
  ) {
    return runner.prepare({ busyLimit, signal, onPhase });
  }

  function start(source: string, request: Partial<CellRequest> = {}) {
    const phases: Phase[] = [];
    const own: any[] = (messages = []);
    const execution = runner.run({
      cell: { key: 'k', id: null, type: 'code', source, metadata: {} },
      limit: null,
      busyLimit: null,
      guard: null,
      imports: null,
      onPhase: phase => phases.push(phase),
      ...request
    });
    return {
      execution,
      outcome: execution.outcome,
      future,
      phases,
      messages: own,
      printed: (text: string) =>
        until(() => own.some(message => message.content.text?.includes(text))),
      waitsOn: (on: string) =>
        until(() => phases.some(phase => 'on' in phase && phase.on === on))
    };
  }

  const run = (source: string, request: Partial<CellRequest> = {}) =>
    start(source, request).outcome;

  /** Runs code that must succeed, and gives what it printed. */
  async function print(source: string, request: Partial<CellRequest> = {}) {
    const outcome = await run(source, request);
    expect(outcome.verdict).toEqual({ kind: 'ok' });
    return outcome.stdout.trim();
  }

  return { runner, undo, prepare, start, run, print };
}

export async function ready(...args: Parameters<typeof drive>) {
  const driver = drive(...args);
  expect(await driver.prepare()).toMatchObject({ kind: 'ready' });
  return driver;
}

export type Driver = ReturnType<typeof drive>;
