import { rmSync } from 'node:fs';
import {
  expectedOutline,
  outline,
  VERIFY_CONTRACT
} from '../tests/contract/verifyCases';
import { expect, test } from './support';
import { PYTHON } from './support/server';

const SPEC = '../../data/kernels/named/kernel.json';
const REFRESH = 'jupyterapp.serviceManager.kernelspecs.refreshSpecs()';

for (const given of VERIFY_CONTRACT) {
  test(`verify contract: ${given.name}`, async ({ lab }) => {
    const files = { 'pyproject.toml': '', ...given.files };
    Object.entries(files).forEach(([name, text]) => lab.write(name, text));
    lab.write(SPEC, {
      argv: [PYTHON, '-m', 'ipykernel_launcher', '-f', '{connection_file}'],
      display_name: 'Named',
      language: 'python',
      env: { WHICH: 'named' }
    });
    try {
      await lab.page.evaluate(REFRESH);
      const path = `${lab.folder}/course`;
      const report = await lab.command('verify-folder', { path });
      expect(outline(report, given, `${lab.folder}/`)).toEqual(
        expectedOutline(given)
      );
    } finally {
      rmSync(lab.file(SPEC));
      await lab.page.evaluate(REFRESH);
    }
  });
}
