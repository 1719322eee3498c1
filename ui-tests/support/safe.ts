import { expect } from '@playwright/test';
import { existsSync, readFileSync } from 'node:fs';
import type { Lab } from './lab';

export const PROJECT_FILE = '.nbskill-exec-approval.json';

export const UNTIL_EDITED = 'Until the cell is edited';
export const ALWAYS = 'Always, in this project';

export const writes = (name: string) => `open('${name}', 'w').close()`;

export const exists = (lab: Lab, name: string) => existsSync(lab.file(name));

export const projectFile = (lab: Lab) =>
  JSON.parse(readFileSync(lab.file(PROJECT_FILE), 'utf8'));

/** The user's nbwarden settings as the server has them. */
export async function savedSettings(lab: Lab) {
  const url = `${lab.server.url}/lab/api/settings/nbwarden:plugin`;
  return (await (await fetch(url)).json()).settings;
}

/** The user's approvals of this test's notebooks, as the server has them. */
export async function savedApprovals(lab: Lab) {
  const { text } = await (await fetch(approvalsUrl(lab))).json();
  const entries = Object.entries<any>(JSON.parse(text ?? '{}'));
  return Object.fromEntries(
    entries.filter(([path]) => path.startsWith(`${lab.file('')}/`))
  );
}

const approvalsUrl = (lab: Lab) => `${lab.server.url}/nbwarden/approvals`;

/** Replaces all approvals, as another browser would. */
export async function saveApprovals(lab: Lab, approvals: object) {
  const { text: expected } = await (await fetch(approvalsUrl(lab))).json();
  const body = JSON.stringify({ expected, text: JSON.stringify(approvals) });
  expect((await fetch(approvalsUrl(lab), { method: 'PUT', body })).ok).toBe(
    true
  );
}

export const press = (lab: Lab, name: string | RegExp) =>
  lab.dialog.getByRole('button', { name, exact: true }).click();

/** Runs all cells with nobody to ask. */
export const runUnasked = (lab: Lab, args = {}) =>
  lab.command('run-all', { interactive: false, ...args });

/** Picks a duration for each right in the dialog that offers it, or clicks the box with that label. */
export async function choose(lab: Lab, choice: string) {
  await expect(lab.dialog.locator('.nbwarden-Review')).toBeVisible();
  if (!/^(Until|Always)/.test(choice)) {
    return lab.dialog.getByLabel(choice).click();
  }
  const lists = lab.dialog.getByRole('combobox').filter({ hasText: choice });
  for (const list of await lists.all()) {
    await list.selectOption({ label: choice });
  }
}

/** Runs all cells, makes these choices in the dialog and presses a button. */
export async function runAnswering(
  lab: Lab,
  button: string,
  ...choices: string[]
) {
  const report = await lab.begin('run-all');
  for (const choice of choices) {
    await choose(lab, choice);
  }
  await press(lab, button);
  return report();
}

/** Opens the offer on a blocked or refused cell. */
export const review = (lab: Lab, index: number) =>
  lab.mark(index).getByRole('button', { name: 'Review and Allow' }).click();

/** Accepts the open offer, and waits for the run that follows. */
export async function allowAndRunAgain(
  lab: Lab,
  index: number,
  button: string | RegExp = 'Allow and run again'
) {
  const count = async () => (await lab.cells())[index].execution_count;
  const before = await count();
  await press(lab, button);
  await expect.poll(count).toBeGreaterThan(before ?? 0);
  await expect
    .poll(() =>
      lab.page.evaluate("jupyterapp.commands.isEnabled('nbwarden:stop')")
    )
    .toBe(false);
}

export async function openPanel(lab: Lab) {
  await lab.command('open-panel');
  const panel = lab.page.locator('#nbwarden-panel');
  const section = (name: string) =>
    panel.getByRole('region', { name, exact: true });
  const row = (sectionName: string, name: string) =>
    section(sectionName).getByRole('group', { name, exact: true });
  const click = (sectionName: string, name: string, button: string) =>
    row(sectionName, name)
      .getByRole('button', { name: button, exact: true })
      .click();
  return { panel, section, row, click };
}

export const closePanel = (lab: Lab) =>
  lab.page.evaluate('jupyterapp.shell.collapseRight()');
