import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { DEFAULT_TIMEOUT } from '../src/core/limits';
import { DEFAULT_CACHE_DOMAINS } from '../src/core/policy';
import { expect, statuses, test } from './support';

const { properties } = JSON.parse(
  readFileSync(join(__dirname, '../schema/plugin.json'), 'utf8')
);

test("the settings' defaults are the engine's", () => {
  expect(properties.timeout.default).toBe(DEFAULT_TIMEOUT);
  expect(properties.cacheDomains.default).toEqual(DEFAULT_CACHE_DOMAINS);
});

test('a change in the Settings Editor or the toolbar counts without a reload', async ({
  lab
}) => {
  const path = await lab.open(['1 / 0', '2']);
  await lab.toolbarMenu('Keep Going After a Failure');
  await lab.toolbarMenu('nbwarden Settings');
  const form = lab.page.locator('.jp-SettingsForm');
  for (const { title } of Object.values<any>(properties)) {
    await expect(form).toContainText(title);
  }
  await expect(form.getByLabel('Keep going after a failure')).toBeChecked();
  await form.locator('input[type="number"]').fill('45');
  await expect(lab.page.locator('.nbwarden-choices')).toHaveText('45s');
  expect(statuses(await lab.command('run-all', { path }))).toEqual([
    'error',
    'ok'
  ]);
});
