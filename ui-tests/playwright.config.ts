import { defineConfig } from '@playwright/test';
import { existsSync, readFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';

const BROWSERS = readFileSync(join(__dirname, 'browsers.txt'), 'utf8')
  .trim()
  .split(/\s+/);
// Without one on PATH, Playwright uses its own.
const executablePath = (process.env.PATH ?? '')
  .split(delimiter)
  .flatMap(folder => BROWSERS.map(name => join(folder, name)))
  .find(existsSync);

/** Each of these needs something that the other tests do not, and is a project of its own. */
const APART = [
  'beside',
  'corpus',
  'hub',
  'notebook7Editing',
  'screenshots',
  'serverDocuments'
];

/** .ci/full runs these, so that .ci/run stays under 15 minutes. */
const SLOW = [
  'choosing',
  'during',
  'faults',
  'guide',
  'recovery',
  'results',
  'safeEffects',
  'safeNotebook7',
  'safePanel',
  'savedResultMarks',
  'verify'
];

const fileOf = (name: string) => `${name}.spec.ts`;

export default defineConfig({
  outputDir: '../test-results',
  globalSetup: join(__dirname, 'support/build.ts'),
  reporter: 'list',
  workers: 1,
  timeout: 120_000,
  expect: { timeout: 30_000 },
  use: {
    actionTimeout: 30_000,
    launchOptions: {
      executablePath,
      args: [
        '--disable-background-networking',
        '--disable-component-update',
        '--disable-sync',
        '--disable-quic',
        '--no-first-run'
      ]
    }
  },
  projects: [
    { name: 'lab', testIgnore: [...APART, ...SLOW].map(fileOf) },
    { name: 'slow', testMatch: SLOW.map(fileOf) },
    ...APART.map(name => ({ name, testMatch: fileOf(name) }))
  ]
});
