// The steps of docs/guides/jupyterlab.md, for its test, its pictures and the README's animation.
import { expect } from '@playwright/test';
import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Lab } from './lab';
import { press } from './safe';

export type Moment =
  'review' | 'ran' | 'edited' | 'changed' | 'saved' | 'restarted' | 'restored';

const [FIT, RATE, PRICE] = [1, 2, 3];

export function copyExample(lab: Lab, name: string) {
  cpSync(join(__dirname, '../../examples', name), lab.file(''), {
    recursive: true
  });
}

/** Calls `look` at each moment that is worth a picture. */
export async function followGuide(
  lab: Lab,
  look: (moment: Moment) => Promise<unknown> = async () => {}
) {
  const { page } = lab;
  const counts = async () =>
    (await lab.cells()).map(cell => cell.execution_count);
  const price = async () => (await lab.texts())[PRICE];
  const ended = () =>
    page.waitForFunction("!jupyterapp.commands.isEnabled('nbwarden:stop')");
  const runChanged = lab.panel.locator('.nbwarden-changed');

  await lab.cellMenu(4, 'Run to Here');
  await expect(lab.dialog).toContainText('price.txt');
  await look('review');
  await press(lab, 'Allow and run');
  await expect.poll(counts).toEqual([1, 2, 3, 4, 5]);
  await ended();
  expect(await price()).toBe('A typical ride costs 1.20 euros');
  await look('ran');

  await lab.edit(RATE, 'rate = 0.25  # euros a minute');
  await lab.select(PRICE);
  await expect(lab.cell(PRICE).locator('.nbwarden-Stale')).toContainText(
    'rate changed in cell 3'
  );
  await look('edited');
  await runChanged.click();
  await expect.poll(counts).toEqual([1, 2, 6, 7, 8]);
  await ended();
  expect(await price()).toBe('A typical ride costs 2.00 euros');
  await look('changed');

  await lab.note(FIT).getByText('Save This Result').click();
  await expect(lab.mark(FIT)).toContainText('Result saved');
  await look('saved');

  await lab.inPanel(panel => panel.sessionContext.restartKernel());
  await lab.command('notebook:clear-all-cell-outputs');
  await look('restarted');
  await lab.cellMenu(PRICE, 'Run to Here');
  await expect(lab.mark(FIT)).toContainText('Restored');
  await expect.poll(price).toBe('A typical ride costs 2.00 euros');
  await ended();
  await look('restored');

  const module = readFileSync(lab.file('pricing.py'), 'utf8');
  lab.write('pricing.py', module.replace('= 5', '= 10'));
  await lab.select(PRICE);
  await expect(lab.cell(PRICE).locator('.nbwarden-Stale')).toContainText(
    'pricing.py'
  );
  await runChanged.click();
  await expect
    .poll(() => readFileSync(lab.file('price.txt'), 'utf8'))
    .toBe('0.75\n');
  await ended();
}
