import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { defineConfig } from 'vitest/config';

const TESTS = readdirSync('tests', { recursive: true, encoding: 'utf8' })
  .filter(name => name.endsWith('.test.ts'))
  .map(name => join('tests', name));

/** .ci/full runs these, so that .ci/run stays under 15 minutes. */
const SLOW = [
  'analysis/modules',
  'cli/cache',
  'cli/debugStuck',
  'cli/gateway',
  'cli/lastFailed',
  'cli/processes',
  'cli/projectFiles',
  'cli/server',
  'cli/verdicts',
  'docs/guides',
  'kernel/changed',
  'kernel/faults',
  'kernel/leftovers',
  'kernel/projectFiles',
  'recovery/campaign',
  'recovery/reports'
].map(name => join('tests', `${name}.test.ts`));

/** Itself, or through a helper of the tests. */
function startsProcess(file: string, seen = new Set<string>()): boolean {
  const source = readFileSync(file, 'utf8');
  seen.add(file);
  return (
    source.includes('node:child_process') ||
    [...source.matchAll(/from '(\.[^']+)'/g)]
      .map(([, name]) => `${join(dirname(file), name)}.ts`)
      .filter(helper => helper.startsWith('tests') && existsSync(helper))
      .some(helper => !seen.has(helper) && startsProcess(helper, seen))
  );
}

const project = (name: string, include: string[], more = {}) => ({
  test: { name, include, testTimeout: 120_000, hookTimeout: 120_000, ...more }
});

export default defineConfig({
  test: {
    globalSetup: 'tests/support/build.ts',
    // One more than CI's cores, since tests of limits mostly wait.
    maxWorkers: 3,
    silent: 'passed-only',
    projects: [
      project(
        'unit',
        TESTS.filter(file => !startsProcess(file))
      ),
      project(
        'kernels',
        TESTS.filter(file => startsProcess(file) && !SLOW.includes(file))
      ),
      project('slow', SLOW)
    ]
  }
});
