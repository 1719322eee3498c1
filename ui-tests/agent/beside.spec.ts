// Needs jupyter-collaboration: see scripts/test-install.
import { readFileSync } from 'node:fs';
import { expect, Lab } from '../support';
import { test } from './client';

test("an agent's cell reaches each collaborator once, without its script @smoke", async ({
  lab,
  agent
}) => {
  const path = await lab.open(['a = 1']);
  const other = await Lab.start(lab.page.context(), lab.server, 'agent');
  await other.openPath(path);
  const source = `print('shown')
display({'text/plain': 'plain', 'text/html': '<script>window.agentScriptRan = true</script>'}, raw=True)`;
  await agent('insert_cell', { after: 'c1', source });
  await agent('run_cells', { cells: ['@2'], write_outputs: true });
  for (const tab of [lab, other]) {
    await expect.poll(() => tab.texts()).toEqual(['', 'shown\nplain']);
    await expect(tab.cell(1).locator('.jp-OutputArea')).toContainText('plain');
    expect(await tab.page.evaluate('window.agentScriptRan')).toBeUndefined();
  }
  await lab.command('docmanager:save');
  await expect
    .poll(() => readFileSync(lab.file('test.ipynb'), 'utf8'))
    .toContain('shown\\n');
  await other.page.close();
});
