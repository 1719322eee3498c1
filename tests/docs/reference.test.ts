import { execFileSync } from 'node:child_process';
import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';

test('the reference of flags, settings and tools is that of their declarations', () => {
  const folder = mkdtempSync(join(tmpdir(), 'nbwarden-test-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  execFileSync(process.execPath, ['scripts/write-reference.mjs', folder]);

  const names = readdirSync(folder).sort();
  expect(names).toEqual(['flags.md', 'mcp-tools.md', 'settings.md']);
  for (const name of names) {
    expect(
      readFileSync(join('docs/reference', name), 'utf8'),
      `docs/reference/${name} is outdated: run \`npm run docs:reference\``
    ).toBe(readFileSync(join(folder, name), 'utf8'));
  }
});
