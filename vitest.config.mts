import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['tests/**/*.test.ts'],
    testTimeout: 120_000,
    hookTimeout: 120_000,
    // One more than CI's cores, since tests of limits mostly wait.
    maxWorkers: 3,
    silent: 'passed-only'
  }
});
