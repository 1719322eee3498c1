import { readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { LIBRARIES } from '../../src/analysis/libraries/all';
import { fixtures } from './analyzer';
import { findings } from './findings';

test.for(fixtures('effects'))('$title', ({ sources, expected }) => {
  expect(findings(sources)).toEqual(expected);
  const crlf = sources.map(source => source.replaceAll('\n', '\r\n'));
  expect(findings(crlf)).toEqual(expected);
});

test('every library that has a file is in the list', async () => {
  const folder = new URL('../../src/analysis/libraries/', import.meta.url);
  for (const name of readdirSync(folder).map(file =>
    file.replace(/\.ts$/, '')
  )) {
    const described = (await import(
      `../../src/analysis/libraries/${name}.ts`
    )) as Record<string, unknown>;
    if (name in described) {
      expect(LIBRARIES, name).toContain(described[name]);
    }
  }
});
