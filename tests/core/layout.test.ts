import { readdirSync, readFileSync, existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';

const files = readdirSync('src', { recursive: true, encoding: 'utf8' })
  .filter(name => /(?<!generated)\.tsx?$/.test(name))
  .map(name => ({ name, text: readFileSync(join('src', name), 'utf8') }));

test('each source file opens by saying what it is for', () => {
  const silent = files.filter(({ text }) => !/^\/[/*]/.test(text));
  expect(silent.map(({ name }) => name)).toEqual([]);
});

test('no chain of imports leads from a folder back to it', () => {
  const imports = new Map<string, Set<string>>();
  for (const { name, text } of files) {
    const folder = dirname(name);
    const targets = imports.get(folder) ?? new Set<string>();
    for (const [, path] of text.matchAll(/(?:from |import\()'(\.[^']*)'/g)) {
      const target = join(folder, path);
      const isFolder = existsSync(join('src', target, 'index.ts'));
      targets.add(isFolder ? target : dirname(target));
    }
    targets.delete(folder);
    imports.set(folder, targets);
  }
  const circular = [...imports].filter(([folder, direct]) => {
    const reached = new Set(direct);
    reached.forEach(each => imports.get(each)?.forEach(to => reached.add(to)));
    return reached.has(folder);
  });
  expect(circular.map(([folder]) => folder)).toEqual([]);
});
