import { expect, test } from 'vitest';
import { losesOutput } from '../../src/core/notebook/outputLoss';
import { formatDuration, formatOverrun } from '../../src/core/run/limits';
import { closingOutput } from '../../src/core/run/verdicts';

const text = text => ({ output_type: 'stream', name: 'stdout', text });
const shown = plain => ({
  output_type: 'display_data',
  data: { 'text/plain': plain }
});
const error = ename => ({ output_type: 'error', ename, evalue: 'x' });
const closing = (status, kind?) =>
  closingOutput({ status, message: 'ended', reason: { kind } }, () => [])!;

test.each([
  ['a whole result', [text('a')], [text('a'), error('E')], true],
  ['an interrupted log', [text('a'), error('KeyboardInterrupt')], [], true],
  ['a result before an error', [shown('1'), error('E')], [shown('12')], true],
  ["the cell's own timeout", [text('a'), error('TimeoutError')], [], true],
  ['an error alone', [error('E')], [error('F')], false],
  [
    'the same again, as a file has it',
    [text(['a\n', 'b\n']), shown(['1\n', '2']), error('E')],
    [text('a\n'), text('b\nc\n'), shown('1\n2'), error('E')],
    false
  ],
  ['what a limit left', [text('a'), closing('timed-out')], [], false],
  ['what a block left', [text('a'), closing('blocked')], [], false],
  ['what a dead kernel left', [text('a'), closing('kernel-died')], [], false],
  [
    'what a memory stop left',
    [text('a'), closing('error', 'out-of-memory')],
    [],
    false
  ]
])('whether a failure loses %s', (_, before, after, expected) => {
  expect(losesOutput(before, after)).toBe(expected);
});

test('a measured time is rounded, but never down to the limit that it passed', () => {
  expect([4.018, 0.456, 0.001, 61.27].map(formatDuration)).toEqual([
    '4s',
    '0.46s',
    '0.01s',
    '61.3s'
  ]);
  expect([formatOverrun(4.018, 2), formatOverrun(4.018, 4)]).toEqual([
    '4s',
    '4.1s'
  ]);
});
