// A cell that timed out is tried again once the code that it runs in a module has changed.
import { expect, test } from 'vitest';
import { StoredNotebook } from '../../src/core/notebook/storedNotebook';
import { Snapshot } from '../../src/core/run/analysisCache';
import {
  standingFingerprint,
  writeFingerprint
} from '../../src/core/run/fingerprint';
import { analyzer } from './analysed';

const HELPER = `ROUNDS = 1000
def load(): return range(5000)
def step(row): return row ** ROUNDS
def work(rows): return [step(row) for row in rows]
def other(): return 7
`;

test.for([
  ['a function that it reaches', 'row **', 'row *', false],
  ['a constant that it reads', '1000', '10', false],
  ['the function that makes its input', '5000', '5', false],
  ['another function', '7', '8', true],
  ['a comment', 'def step', '# Slow.\ndef step', true]
] as const)('after an edit to %s', async ([, from, to, stands]) => {
  const cells = ['import helper', 'rows = helper.load()', 'helper.work(rows)'];
  const notebook = new StoredNotebook('a.ipynb', {
    cells: cells.map(source => ({ cell_type: 'code', source, metadata: {} }))
  });
  const snapshot = (source: string) =>
    new Snapshot(
      notebook.cells(),
      analyzer.withModules(
        new Map([['helper', { path: 'helper.py', source }]])
      ),
      { skipTags: [] }
    );
  await writeFingerprint(notebook, notebook.cells()[2], 30, snapshot(HELPER));
  const found = await standingFingerprint(
    notebook.cells()[2],
    30,
    snapshot(HELPER.replace(from, to))
  );
  expect(found !== null).toBe(stands);
});
