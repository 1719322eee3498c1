import { expect, test } from 'vitest';
import schema from '../../schema/plugin.json';
import {
  declaredAt,
  readOptions,
  requireOptions
} from '../../src/core/run/options';

test.for(declaredAt('settings'))(
  'the setting %s has the default of its option',
  ([name, option]) => {
    expect(schema.properties[name].default).toEqual(option.default);
  }
);

test('the terms that 0.1.0 stored for Resume are read, and nothing beside them', () => {
  const stored = { timeout: 0, memoryLimit: '2GB', keepGoing: false };
  const terms = readOptions('resume', { ...stored, kernel: 'k', hold: false });
  expect(terms).toEqual({ timeout: 0, memoryLimit: 2e9, keepGoing: false });
  expect(readOptions('resume', JSON.parse(JSON.stringify(terms)))).toEqual(
    terms
  );
});

test('a value that does not fit is left out if stored, and refused if given', () => {
  const wrong = { keepGoing: 'no', timeout: null };
  expect(readOptions('resume', wrong)).toEqual({});
  expect(() => requireOptions('command', wrong)).toThrow(
    'The option keepGoing cannot be "no".'
  );
  expect(requireOptions('command', { timeout: null, retry: true })).toEqual({});
});
