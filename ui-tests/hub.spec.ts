import type { Browser } from '@playwright/test';
import { expect, Lab, test } from './support';
import { startHub } from './support/hub';
import { gate } from './support/recovery';

async function signIn(
  browser: Browser,
  hub: Awaited<ReturnType<typeof startHub>>
) {
  const context = await browser.newContext();
  const page = await context.newPage();
  await page.goto(`${hub.hubUrl}/login?next=/hub/spawn`);
  await page.locator('[name=username]').fill('ada');
  await page.locator('[name=password]').press('Enter');
  // Chromium can ignore a close that comes while a page commits.
  await page.waitForURL(/\/user\/ada\/lab/, { timeout: 180_000 });
  await page.close();
  const lab = await Lab.start(context, hub);
  lab.folder = 'course';
  return { lab, close: () => context.close() };
}

test('on JupyterHub, a run goes on after its browser is closed, and is there in the next', async ({
  browser
}) => {
  test.slow();
  const hub = await startHub();
  try {
    const first = await signIn(browser, hub);
    const path = await first.lab.open([
      'print(1)',
      `#| timeout: 0\n${gate('g')}`,
      'print(3)'
    ]);
    await first.lab.begin('run-all');
    await first.lab.atGate(1);
    await first.close();

    const { lab, close } = await signIn(browser, hub);
    await lab.openPath(path, { waitForKernel: false });
    await expect(lab.progress).toContainText('Cell 2');
    lab.write('g', '');
    await expect.poll(() => lab.texts()).toEqual(['1', 'at gate\npassed', '3']);
    await close();
  } finally {
    await hub.stop();
  }
});
