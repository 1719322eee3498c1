// The order in which the job pool starts notebooks.
import { expect, test } from 'vitest';
import type { NotebookReport } from '../../src/core/run/report';
import { emptyReport } from '../../src/core/run/reportBuilder';
import { verifyAll } from '../../src/core/verify/verification';

async function run(
  jobs: number,
  last: Record<string, number>,
  reports: Record<string, Partial<NotebookReport>> = {}
) {
  const times = new Map(Object.entries(last));
  let started = '';
  const all = await verifyAll([...'abcde'], {
    jobs,
    times,
    signal: new AbortController().signal,
    async verify(path) {
      started += path;
      return { ...emptyReport(path, 'passed'), seconds: 7, ...reports[path] };
    }
  });
  expect(all.map(({ path }) => path).join('')).toBe('abcde');
  return { started, times: Object.fromEntries(times) };
}

const LAST = { a: 0.1, b: 0.3, c: 60, e: 5 };

test('one without a time starts first, then the slowest, and equals keep their order', async () => {
  expect((await run(2, LAST)).started).toBe('dceab');
  expect((await run(2, {})).started).toBe('abcde');
});

test('one job keeps the order, since a notebook may read what an earlier one wrote', async () => {
  expect((await run(1, LAST)).started).toBe('abcde');
});

test('a run that is cut short or cached does not make a notebook count as quick', async () => {
  const { times } = await run(
    2,
    { ...LAST, e: 50 },
    {
      a: { status: 'failed' },
      b: { cached: true, seconds: 0 },
      c: { status: 'failed' }
    }
  );
  expect(times).toEqual({ a: 7, b: 0.3, c: 60, d: 7, e: 7 });
});
