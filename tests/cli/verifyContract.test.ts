import { expect, test } from 'vitest';
import {
  expectedOutline,
  outline,
  VERIFY_CONTRACT
} from '../contract/verifyCases';
import { PYTHON, Sandbox } from './sandbox';

test.for(VERIFY_CONTRACT)('$name', async given => {
  const box = new Sandbox(given.files);
  const argv = [PYTHON, '-m', 'ipykernel_launcher', '-f', '{connection_file}'];
  box.kernelspec('named', 'python', argv, { env: { WHICH: 'named' } });
  const report = await box.report('verify', 'course/');
  expect(outline(report, given)).toEqual(expectedOutline(given));
});
