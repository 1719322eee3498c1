import { expect, test } from 'vitest';
import { md, Sandbox, statuses } from './sandbox';

const tagged = (source: string, ...tags: string[]) => ({
  source,
  metadata: { tags }
});

test('--memory-limit stops a cell, and a large cell shows its peak', async () => {
  const box = new Sandbox();
  box.notebook([
    "import time\nsmall = b'x' * 110_000_000\nxs = []",
    "for _ in range(60):\n    xs.append(b'x' * 5_000_000)\ntime.sleep(500)",
    'len(xs)'
  ]);
  const report = await box.exec('--memory-limit', '300 mb');
  expect([report.code, ...statuses(report)]).toEqual([
    1,
    'ok',
    'error',
    'held'
  ]);
  expect(report.cells[0].peakMemory).toBeGreaterThan(110e6);
  expect(report.text).toMatch(/cell 1 ok in [\d.]+s, peak \d+MB/);
  expect(report.text).toContain(
    "cell 2 error: went over the memory limit of 300MB (this run's limit). Raise it with --memory-limit"
  );
  expect(box.outputs()[1].at(-1).ename).toBe('MemoryError');
});

test('--tag runs the tagged cells and what they need', async () => {
  const box = new Sandbox();
  box.notebook([
    'rate = 2',
    '1 / 0',
    tagged('print(rate)', 'Report'),
    md('Text'),
    tagged('print(3)', 'plot', 'slow'),
    tagged('1 / 0', 'slow')
  ]);
  const report = await box.exec('--tag', 'report', '--tag=plot');
  expect(report.status).toBe('passed');
  expect(report.cells.map(({ index, stdout }) => [index, stdout])).toEqual([
    [0, ''],
    [2, '2\n'],
    [4, '3\n']
  ]);
});

test('a wrong tag or size runs nothing', async () => {
  const box = new Sandbox();
  const text = box.notebook([tagged('1', 'report')]);
  const cases = {
    '--tag=report,reprot': 'the tag "reprot". Did you mean "report"?',
    '--tag=,': 'It is empty.',
    '--memory-limit=500': 'Give a size such as 500MB or 2GB'
  };
  for (const [flag, message] of Object.entries(cases)) {
    const { code, stderr } = await box.run('exec', 'a.ipynb', flag);
    expect([code, stderr]).toEqual([2, expect.stringContaining(message)]);
  }
  expect(box.read('a.ipynb')).toBe(text);
});
