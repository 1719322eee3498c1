import * as fs from 'node:fs';
import * as path from 'node:path';
import { expect, test } from 'vitest';
import { Sandbox } from '../cli/sandbox';
import { FULL } from './sample';

/** Those that show errors, addresses, sets and figures. `NBWARDEN_CORPUS_FULL=1` takes them all. */
const SAMPLE = FULL ? /^/ : /^(06|09|10|12)-/;

test('once exec has saved them, the notebooks pass --compare with no marks but on their errors', async () => {
  const box = new Sandbox();
  fs.cpSync(path.join(process.env.NBWARDEN_CORPUS!, 'whirlwind'), box.root, {
    recursive: true
  });
  const names = box
    .list()
    .filter(name => name.endsWith('.ipynb') && SAMPLE.test(name));
  for (const name of names) {
    fs.chmodSync(box.path(name), 0o644);
    await box.report('exec', name, '--no-safe', '--no-hold', '--timeout=0');
    const notebook = box.json(name);
    for (const { outputs = [], metadata } of notebook.cells) {
      if (outputs.some((output: any) => output.output_type === 'error')) {
        metadata.tags = ['raises-exception'];
      }
    }
    box.write(name, JSON.stringify(notebook));
  }
  const { code, notebooks, stderr } = await box.report(
    'verify',
    '--compare',
    '--no-safe',
    ...names
  );
  expect(code, stderr).toBe(0);
  expect(notebooks).toHaveLength(names.length);
  expect(stderr).not.toContain('none was compared');
});
