import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Places } from '../../src/cli/cache/places';
import { variablesOf } from '../../src/cli/cache/variables';

test('a library is searched once, in whatever order the variables come', async () => {
  const folder = mkdtempSync(join(tmpdir(), 'nbwarden-'));
  const path = join(folder, 'fast.so');
  writeFileSync(path, '\0THREADS\0');
  const read = async (...names: string[]) => {
    const variables = await variablesOf(
      { paths: [], variables: [], prefixes: [], hasEffects: false },
      [{ kind: 'contents', path, isOpaque: true, state: 'file 644 9' }],
      [],
      {
        environment: new Map(names.map(name => [name, '1'])),
        places: new Places(folder, null),
        code: ''
      }
    );
    return Object.keys(variables.read);
  };
  expect(await read('THREADS', 'EDITOR')).toEqual(['THREADS']);
  rmSync(folder, { recursive: true });
  expect(await read('EDITOR', 'THREADS')).toEqual(['THREADS']);
});
