import { test } from './support';
import { copyExample, followGuide } from './support/guide';

test('the guide to JupyterLab does what it says', async ({ lab }) => {
  copyExample(lab, 'bikes');
  await lab.openPath(`${lab.folder}/report.ipynb`);
  await followGuide(lab);
});
