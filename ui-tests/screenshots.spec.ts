// Takes the pictures in docs/images: npm run screenshots
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, type Lab, test } from './support';
import { closePanel, openPanel } from './support/safe';

const TOUR = readFileSync(join(__dirname, '../examples/tour.ipynb'), 'utf8');

const CHANGED = [
  'rides = [12, 7, 31, 18, 9, 24]  # minutes',
  'rate = 0.15  # euros a minute',
  'longest = max(rides)\nprint(f"The longest ride took {longest} minutes")',
  'fares = [rate * minutes for minutes in rides]',
  'print(f"The fares come to {sum(fares):.2f} euros")'
];

const SAVED = [
  'import statistics, time\nrides = [12, 7, 31, 18, 9, 24]  # minutes',
  '#| cache: true\ntime.sleep(6)  # stands for a long fit\nquartiles = statistics.quantiles(rides)\nprint(quartiles)',
  'time.sleep(5)\nspread = quartiles[2] - quartiles[0]'
];

async function useTheme(lab: Lab, theme: string) {
  const { page } = lab;
  await lab.command('apputils:change-theme', {
    theme: `JupyterLab ${theme}`
  });
  await expect(page.locator('body')).toHaveAttribute(
    'data-jp-theme-name',
    `JupyterLab ${theme}`
  );
  await page.locator('#jupyterlab-splash').waitFor({ state: 'detached' });
}

function takePicture({ page }: Lab, name: string, theme: string) {
  return page.screenshot({
    path: join(__dirname, `../docs/images/${name}-${theme.toLowerCase()}.png`),
    animations: 'disabled'
  });
}

for (const theme of ['Light', 'Dark']) {
  test(theme, async ({ lab }) => {
    const { page } = lab;
    const picture = (name: string) => takePicture(lab, name, theme);
    const scrollTo = (index: number) =>
      lab.inPanel(
        (panel, at) => panel.content.widgets[at].node.scrollIntoView(),
        index
      );
    await page.setViewportSize({ width: 1360, height: 600 });
    await useTheme(lab, theme);
    await lab.openPath(lab.write('tour.ipynb', TOUR));
    await lab.page.evaluate(
      `[...jupyterapp.shell.widgets('main')].filter(tab => !tab.context).forEach(tab => tab.dispose())`
    );
    await lab.command('toc:show-panel');

    const first = await lab.begin('run-through-chapter', {
      chapter: 'half a result',
      keepGoing: true
    });
    await expect(lab.mark(7)).toContainText('Extend');
    await scrollTo(6);
    await picture('running');
    await first();
    await page.setViewportSize({ width: 1280, height: 930 });
    await scrollTo(6);
    await expect(lab.mark(9)).toContainText('Run Anyway');
    await lab.command('apputils:dismiss-notification');
    await page.locator('.Toastify__toast').waitFor({ state: 'detached' });
    await picture('held');

    await page.setViewportSize({ width: 1360, height: 600 });
    await scrollTo(11);
    await lab.command('application:toggle-left-area');
    await openPanel(lab);
    const second = await lab.begin('run-chapter', { chapter: 'Safe mode' });
    await expect(lab.dialog).toContainText('tour-summary.txt');
    await expect(lab.progress).toContainText('Waiting');
    await picture('review');
    await lab.dialog.getByText('Allow and run').click();
    expect((await second()).status).toBe('passed');
    await closePanel(lab);
  });

  test(`Run Changed, ${theme}`, async ({ lab }) => {
    await lab.page.setViewportSize({ width: 1000, height: 420 });
    await useTheme(lab, theme);
    await lab.open(CHANGED, 'fares.ipynb');
    await lab.page.evaluate(
      `[...jupyterapp.shell.widgets('main')].filter(tab => !tab.context).forEach(tab => tab.dispose()); jupyterapp.shell.collapseLeft()`
    );
    await lab.command('notebook:run-all-cells');
    await expect.poll(async () => (await lab.texts())[4]).toMatch(/euros/);
    await lab.edit(1, 'rate = 0.25  # euros a minute');
    await lab.select(1);
    await expect(lab.cell(3).locator('.nbwarden-Stale')).toContainText('rate');
    await lab.cell(3).locator('.jp-InputPrompt').hover();
    await takePicture(lab, 'changed', theme);
  });

  test(`Saved results, ${theme}`, async ({ lab }) => {
    await lab.page.setViewportSize({ width: 1200, height: 560 });
    await useTheme(lab, theme);
    await lab.open(SAVED, 'fit.ipynb');
    await lab.page.evaluate(
      `[...jupyterapp.shell.widgets('main')].filter(tab => !tab.context).forEach(tab => tab.dispose()); jupyterapp.shell.collapseLeft()`
    );
    await lab.command('run-to-cell', { cellId: '@2', refresh: true });
    await lab.inPanel(panel => panel.sessionContext.restartKernel());
    await lab.command('run-all');
    await lab.command('apputils:dismiss-notification');
    await openPanel(lab);
    await expect(lab.mark(1)).toContainText('Restored');
    await expect(lab.page.getByText('Clear for All Notebooks')).toBeVisible();
    await takePicture(lab, 'restored', theme);
    await closePanel(lab);
  });
}
