import { describe, expect, test } from 'vitest';
import { InputError } from '../../src/core/util/errors';
import { RunState } from '../../src/core/run/runState';
import { plan } from '../../src/core/run/plan';
import { cellsOf, code, md } from './notebooks';

const cells = cellsOf(
  md('# A', { id: 'a' }),
  code('one', {}, { id: 'twin' }),
  ' \n',
  md('# B', { id: 'b' }),
  code('two', {}, { id: 'twin' }),
  md('## Empty'),
  md('# C'),
  code('three', {}, { id: '12' })
);
const sources = (choice, runState?) =>
  plan(cells, choice, runState).map(cell => cell.source);

test.each([
  [{ kind: 'all' }, ['one', 'two', 'three']],
  [{ kind: 'to-cell', cell: '@5' }, ['one', 'two']],
  [{ kind: 'to-cell', cell: 'b' }, ['one']],
  [{ kind: 'to-cell', cell: '12' }, ['one', 'two', 'three']],
  [{ kind: 'first', count: 4 }, ['one']],
  [{ kind: 'first', count: 400 }, ['one', 'two', 'three']],
  [{ kind: 'through-chapter', chapter: 'Empty' }, ['one', 'two']],
  [{ kind: 'chapter', chapter: 'B' }, ['two']],
  [{ kind: 'cell', cell: '@8' }, ['three']]
])('%j', (choice, expected) => {
  expect(sources(choice)).toEqual(expected);
});

test.each([
  [{ kind: 'to-cell', cell: 'twin' }, /Several cells[^]*@2[^]*@5/],
  [{ kind: 'to-cell', cell: 'nope' }, /no cell "nope"[^]*@8 {2}12 {2}three/],
  [{ kind: 'to-cell', cell: '@0' }, /no cell "@0"/],
  [{ kind: 'to-cell', cell: 'a' }, /no code cell up to cell 1/],
  [{ kind: 'first', count: 0 }, /whole number/],
  [{ kind: 'first', count: 1.5 }, /whole number/],
  [{ kind: 'chapter', chapter: 'Empty' }, /no code cell in "Empty"/],
  [{ kind: 'needed', cell: 'b' }, /no code cell at cell 4/]
])('%j is refused', (choice, message) => {
  expect(() => sources(choice)).toThrow(InputError);
  expect(() => sources(choice)).toThrow(message);
});

test('a whole notebook without code is no error', () => {
  expect(plan(cellsOf(md('text')), { kind: 'all' })).toEqual([]);
  expect(plan(cellsOf(md('text')), { kind: 'first', count: 5 })).toEqual([]);
});

describe('resume', () => {
  const resume = { kind: 'resume' };
  const endedAtTwo = () => {
    const runState = new RunState();
    runState.enter('first kernel');
    runState.advance(['1', '4', '7'], 1);
    runState.noteUnfinished('4', 'timed-out');
    return runState;
  };

  test('starts at the cell where the run ended', () => {
    expect(sources(resume, endedAtTwo())).toEqual(['two', 'three']);
  });

  test('starts after that cell if it has finished since', () => {
    const runState = endedAtTwo();
    runState.finished({ key: '4', source: 'two' });
    expect(sources(resume, runState)).toEqual(['three']);
  });

  test('is refused with no run, and after a restart', () => {
    expect(() => sources(resume, new RunState())).toThrow(/no unfinished run/);
    const runState = endedAtTwo();
    expect(runState.enter('second kernel')).toBe(false);
    expect(runState.unfinished.size).toBe(0);
    expect(() => sources(resume, runState)).toThrow(/restarted/);
  });

  test('survives a reload that gives every cell a new key', () => {
    const saved = JSON.parse(JSON.stringify(endedAtTwo().save(cells)));
    const reopened = [cells[0], ...cells].map((cell, at) => ({
      ...cell,
      key: `new${at}`
    }));
    const runState = RunState.restore(saved, reopened);
    expect(runState.leftToResume()).toEqual(['new5', 'new8']);
    expect([...runState.unfinished]).toEqual([['new5', 'timed-out']]);
    expect(runState.enter('first kernel')).toBe(true);
  });

  test.each([null, 7, { left: 3, cells: { a: null }, setbacks: { a: 'x' } }])(
    'reads %j as no runState',
    saved => {
      expect(RunState.restore(saved, cells).canResume).toBe(false);
    }
  );
});
