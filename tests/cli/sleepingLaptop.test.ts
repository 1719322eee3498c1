// A limit counts no time in which the machine slept.
import { afterEach, expect, test, vi } from 'vitest';
import { wakefulClock } from '../../src/cli/system/clock';
import { Stopwatch } from '../../src/kernel/stopwatch';

afterEach(() => void vi.useRealTimers());

test('a wait and a stopwatch go on from where they were before the sleep', () => {
  vi.useFakeTimers();
  let now = 0;
  const timers = new Map<() => void, number>();
  const clock = wakefulClock({
    now: () => now,
    after(seconds, callback) {
      timers.set(callback, now + seconds);
      return () => void timers.delete(callback);
    }
  });
  const pass = (beats: number, secondsEach: number) => {
    for (let beat = 0; beat < beats; beat++) {
      now += secondsEach;
      for (const [callback, due] of timers) {
        if (due <= now && timers.delete(callback)) callback();
      }
      vi.advanceTimersByTime(1000);
    }
  };
  const [limit, cancelled] = [vi.fn(), vi.fn()];
  const stopwatch = new Stopwatch(clock);
  stopwatch.start();
  clock.after(30, limit);
  const cancel = clock.after(30, cancelled);

  pass(19, 1);
  pass(1, 3600);
  cancel();
  pass(9, 1);
  expect([stopwatch.seconds, limit.mock.calls.length]).toEqual([29, 0]);
  pass(1, 1);
  expect([limit.mock.calls.length, cancelled.mock.calls.length]).toEqual([
    1, 0
  ]);
});
