import { expect, test } from 'vitest';
import { Sandbox } from './sandbox';

const IS_QUEUED =
  "assert 'step' in get_ipython().kernel.get_parent()['metadata']['nbwarden_order']";

test('cells wait in the kernel whatever they say, and a widget from a module still knows what it shows', async () => {
  const box = new Sandbox({
    'panel.py': 'import ipywidgets\nout = ipywidgets.Output()'
  });
  const rounds = Array.from({ length: 40 }, (_, at) => [
    `with out:\n    print(${at})`,
    `assert out.outputs[0]['text'].split()[-1] == '${at}'`
  ]);
  box.notebook([
    `# We interact with widgets.\n${IS_QUEUED}`,
    'from panel import out',
    ...rounds.flat(),
    IS_QUEUED
  ]);
  const { status, message } = await box.exec('--stop-on-error');
  expect({ status, message }).toMatchObject({ status: 'passed' });
});
