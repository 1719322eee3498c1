import { defineConfig } from '@playwright/test';
import tests from '../ui-tests/playwright.config';

export default defineConfig({
  ...tests,
  workers: 1,
  timeout: 900_000,
  projects: [{ name: 'bench', testMatch: '*.bench.ts' }]
});
