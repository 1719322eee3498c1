// Paths on a Windows drive are the same in any case, and with either slash.
import { expect, test } from 'vitest';
import { fromNotebook, withinRoot } from '../../src/core/safety/paths';
import { covers } from '../../src/core/safety/rights';

const write = (target: string) => ({ effect: 'write' as const, target });

test('a path in the project is found there however it is spelled', () => {
  const places = { root: 'C:\\Work', folder: 'C:\\Work\\Nbs' };
  expect(withinRoot('c:/work/Out/a.csv', places)).toBe('Out/a.csv');
  expect(fromNotebook('c:\\WORK\\Out\\a.csv', places)).toBe('../Out/a.csv');
  expect(fromNotebook('c:\\work\\nbs\\a.csv', places)).toBe('a.csv');
  expect(withinRoot('D:\\Work\\a.csv', places)).toBe(null);
});

test('case makes no difference to a right on a drive, and does elsewhere', () => {
  expect(covers(write('C:\\Out/*.csv'), write('c:/out/A.CSV'))).toBe(true);
  expect(covers(write('C:\\Out/*.csv'), write('d:/out/a.csv'))).toBe(false);
  expect(covers(write('/Out/*.csv'), write('/out/a.csv'))).toBe(false);
});
