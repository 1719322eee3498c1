import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { FULL } from '../tests/corpus/sample';
import { expect, test, type Lab } from './support';

// The folder that holds whirlwind/ and whirlwind-errors.json.
const corpus = process.env.NBWARDEN_CORPUS ?? '';
const errors: Record<string, Record<string, string>> = corpus
  ? JSON.parse(readFileSync(join(corpus, 'whirlwind-errors.json'), 'utf8'))
  : {};

async function openCopy(lab: Lab, name: string) {
  cpSync(join(corpus, 'whirlwind'), lab.file(''), { recursive: true });
  await lab.openPath(`${lab.folder}/${name}`);
}

test('the corpus is there', () => {
  expect(Object.keys(errors), 'set NBWARDEN_CORPUS').toHaveLength(19);
});

test('Run Through Chapter "Lists" runs the code cells before index 39', async ({
  lab
}) => {
  await openCopy(lab, '06-Built-in-Data-Structures.ipynb');
  await lab.command('notebook:clear-all-cell-outputs');
  const report = await lab.command('run-through-chapter', { chapter: 'Lists' });
  expect(report.status).toBe('passed');
  const cells = await lab.cells();
  expect(cells.map(cell => Boolean(cell.execution_count))).toEqual(
    cells.map((cell, index) => cell.cell_type === 'code' && index < 39)
  );
});

/** Those with errors, effects and figures. `NBWARDEN_CORPUS_FULL=1` takes them all. */
const SAMPLE = FULL ? /^/ : /^(06|09|14|15|17)-/;

for (const [name, expected] of Object.entries(errors).filter(([name]) =>
  SAMPLE.test(name)
)) {
  test(`Run All gives the known errors of ${name}`, async ({ lab }) => {
    await openCopy(lab, name);
    const report = await lab.begin('run-all', {
      keepGoing: true,
      timeout: 120
    });
    // Only these two have an effect: a shell command, and saved figures.
    if (/^(14|17)-/.test(name)) {
      await lab.dialog.getByText('Allow and run').click();
    }
    const failures = (await report()).cells
      .filter((cell: any) => cell.status !== 'ok')
      .map((cell: any) => [
        cell.index,
        cell.status === 'error' ? cell.message.split(':')[0] : cell.message
      ]);
    expect(Object.fromEntries(failures)).toEqual(expected);
  });
}
