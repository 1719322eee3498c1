// The notice after a closed tab is no more hopeful than the one that the tab would have shown.
import { expect, type Lab, test } from './support';
import { gate } from './support/recovery';

declare const jupyterapp: any;

/** Closes the notebook while a cell waits at its gate, and opens it again. */
async function leaveAt(lab: Lab, index: number) {
  await lab.atGate(index);
  const path = await lab.inPanel(panel => {
    panel.dispose();
    return panel.context.path;
  });
  await lab.openPath(path, { waitForKernel: false });
}

test('a recovered Run Changed keeps its doubt', async ({ lab }) => {
  await lab.settings({ safeMode: false });
  await lab.open([
    'import numpy as np\nnp.set_printoptions(precision=2)',
    'print(np.pi * np.ones(1))'
  ]);
  await lab.command('run-all');
  await lab.edit(0, `import numpy as np\n${gate('g')}`);
  await lab.inPanel(panel => panel.context.save());
  await lab.begin('run-changed', { preview: false });
  await leaveAt(lab, 0);
  lab.write('g', '');
  const notice = lab.notice.filter({ hasText: 'Restart Kernel' });
  await expect(notice).toHaveClass(/warning/);
  await expect(notice).toContainText('cell 2 may differ from a full run');
  await expect(notice).not.toContainText('passed');
});

test('the notice is red if a cell failed that was never saved', async ({
  lab
}) => {
  await lab.open([gate('g')]);
  await lab.inPanel(panel => {
    panel.model.sharedModel.insertCell(1, { cell_type: 'code', source: '1/0' });
    void jupyterapp.commands.execute('notebook:run-all-cells');
  });
  await leaveAt(lab, 0);
  lab.write('g', '');
  const notice = lab.notice.filter({
    hasText: 'failed with ZeroDivisionError'
  });
  await expect(notice).toHaveClass(/error/);
});
