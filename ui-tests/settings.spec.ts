import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { DEFAULT_TIMEOUT } from '../src/core/run/limits';
import { DEFAULT_CACHE_DOMAINS } from '../src/core/safety/policy';
import { expect, statuses, test } from './support';
import { runAnswering, writes } from './support/safe';

const TOGGLE = 'nbwarden:toggle-keep-going';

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
  await expect
    .poll(() => lab.page.evaluate(`jupyterapp.commands.isToggled('${TOGGLE}')`))
    .toBe(true);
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

test('a settings file that fails the schema is named, and never replaced', async ({
  lab
}) => {
  const file = join(
    lab.server.root,
    '../settings/nbwarden/plugin.jupyterlab-settings'
  );
  const typed = '{"timeout": "90", "skipTags": ["slow"]}';
  await lab.open([writes('a')]);
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, typed);
  await expect(lab.command(TOGGLE)).rejects.toThrow(
    "'90' is not of type 'number'"
  );
  await expect(lab.command(TOGGLE)).rejects.toThrow(file);
  expect((await runAnswering(lab, 'Allow and run')).status).toBe('passed');
  await expect(lab.command(TOGGLE)).rejects.toThrow('Nothing was saved');
  expect(readFileSync(file, 'utf8')).toBe(typed);

  writeFileSync(file, typed.replace('"90"', '90'));
  await lab.command(TOGGLE);
  expect(readFileSync(file, 'utf8')).toContain('"slow"');
});

test('a negative limit gives way to the default, and says so', async ({
  lab
}) => {
  await lab.open(['1']);
  await lab.settings({ timeout: -5 });
  await expect(lab.page.locator('.nbwarden-choices')).toHaveText('30s');
  await expect(lab.page.getByText('time limit cannot be -5')).toBeVisible();
});

test('a folder in the settings may have spaces around it, or be a glob', async ({
  lab
}) => {
  lab.write('out/old', '');
  lab.write('figs/old', '');
  await lab.settings({ okWrites: [' figs'], okDests: ['out/*'] });
  await lab.open([writes('figs/a'), "import os\nos.remove('out/old')"]);
  expect((await lab.command('run-all')).status).toBe('passed');
});
