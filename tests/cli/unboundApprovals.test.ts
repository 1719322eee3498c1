// Approvals that version 0.1.0 wrote, in a run that cannot write their targets down.
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { PROJECT_FILE, Sandbox } from './sandbox';

const fixture = (name: string) =>
  readFileSync(`tests/fixtures/approvals-0.1.0/${name}`, 'utf8');

test('under verify, an old approval writes its fixed files, and follows no edit above it', async () => {
  const notebook = JSON.parse(fixture('etl.ipynb').replace("'tmp'", "'data'"));
  // The fixed write, the function and its call come before the delete.
  notebook.cells = [0, 1, 3, 4, 2].map(at => notebook.cells[at]);
  const box = new Sandbox({
    'etl.ipynb': JSON.stringify(notebook),
    [PROJECT_FILE]: fixture('project.json'),
    'helper.py': '',
    'data/raw.csv': 'raw'
  });
  await box.run('verify', '--keep-going', 'etl.ipynb');
  expect(
    ['report.txt', 'a.csv', 'data/raw.csv'].map(name => box.read(name))
  ).toEqual(['', '', 'raw']);
});
