import { expect, test } from './support';

test('the Settings Editor lists the settings', async ({ lab }) => {
  await lab.open(['1']);
  await lab.command('settingeditor:open', { query: 'nbwarden' });
  await expect(
    lab.page.getByText('Time limit per cell (seconds)').first()
  ).toBeVisible();
});
