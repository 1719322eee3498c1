import fc from 'fast-check';
import * as fs from 'node:fs';
import * as path from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { act, codeCell } from '../analysis/sessions';
import { LiveNotebook } from '../kernel/liveNotebook';
import { startServer } from '../support/server';
import { CORPUS, FULL, sample, SEED } from './sample';

const ROUNDS = FULL ? 6 : 3;
/** An edit can make a loop endless. */
const LIMITED = { defaultTimeout: 60 };

let server;
let kernels;
beforeAll(async () => {
  // The two kernels must agree on the order of sets.
  process.env.PYTHONHASHSEED = '0';
  server = await startServer();
  fs.cpSync(
    path.join(CORPUS, 'pydata/examples'),
    path.join(server.root, 'examples'),
    { recursive: true }
  );
  kernels = await Promise.all([server.startKernel(), server.startKernel()]);
});
afterAll(() => server.stop());

function codeOf(file: string): string[] {
  return (
    JSON.parse(fs.readFileSync(file, 'utf8'))
      .cells.filter(({ cell_type }) => cell_type === 'code')
      .map(({ source }) => [source].flat().join(''))
      // pydata's last cell takes back the options of its first, after which every rerun needs a restart.
      .map(source => source.replace(/.*PREVIOUS_MAX_.*/g, ''))
      .filter(source => source.trim())
  );
}

/** Lowers a digit, which changes a result and seldom makes it slower. Failing that, adds a comment. */
function edited(source: string): string {
  const lowered = source.replace(/\b[2-9]\b/, digit =>
    String(Number(digit) - 1)
  );
  return lowered === source ? `${source}\n# edited` : lowered;
}

/** Drops the last row of each data file that the notebook names. */
function shortenData(sources: string[]): void {
  for (const name of new Set(sources.join().match(/examples\/\w+\.csv/g))) {
    const file = path.join(server.root, name);
    const text = fs.readFileSync(file, 'utf8');
    fs.rmSync(file);
    fs.writeFileSync(file, text.replace(/.*\n?$/, ''));
  }
}

async function runWhole(kernel, cells): Promise<LiveNotebook> {
  const notebook = await LiveNotebook.open(kernel, server.root, cells);
  notebook.allowsErrors = true;
  await notebook.run({ kind: 'all' }, LIMITED);
  return notebook;
}

/** Each output and each variable under a name of its own. */
async function resultsOf(notebook: LiveNotebook, names: string[]) {
  const { outputs, variables } = await notebook.results(names);
  const cells = outputs.map((output, at) => [`cell ${at + 1}`, output]);
  return { ...Object.fromEntries(cells), ...variables };
}

const place = fc.noBias(fc.nat(999));
const actions = fc.record({
  kind: fc.noBias(
    fc.constantFrom('edit', 'edit', 'move', 'insert', 'delete', 'run')
  ),
  at: place,
  to: place
});

describe.for([
  { corpus: 'whirlwind', notebooksSampled: 2 },
  { corpus: 'pytudes', notebooksSampled: 1 },
  { corpus: 'pydata', notebooksSampled: 2 }
])('$corpus', ({ corpus, notebooksSampled }) => {
  const folder = path.join(CORPUS, corpus);
  const notebooks = fs
    .readdirSync(folder)
    .filter(name => name.endsWith('.ipynb'))
    .sort()
    .map(name => ({ name, sources: codeOf(path.join(folder, name)) }))
    .filter(({ sources }) => sources.length > ROUNDS + 1);
  const count = { rounds: 0, passed: 0, ran: 0, cells: 0 };
  afterAll(() => {
    const share = ((100 * count.ran) / count.cells).toFixed(1);
    console.log(
      `${corpus}: ${count.passed} of ${count.rounds} uses of Run Changed passed, and reran ${share}% of the code cells`
    );
    expect(count.passed).toBeGreaterThan(0);
  });

  test.for(sample(notebooks, notebooksSampled))(
    'in $name, Run Changed gives the result of a full run, or does not pass',
    async ({ sources }) => {
      let notebook = await runWhole(kernels[0], sources.map(codeCell));
      for (const action of fc.sample(actions, {
        seed: SEED + sources.length,
        numRuns: ROUNDS
      })) {
        const { list } = notebook;
        const from = action.kind === 'edit' ? action.at : action.to;
        const source = edited(list[1 + (from % (list.length - 1))].source);
        const chosen = act(list, { ...action, source });
        notebook.revision++;
        if (count.rounds % 2 === 0) {
          shortenData(sources);
        }
        if (chosen) {
          await notebook.run(
            {
              kind: 'cell',
              cell: `@${list.indexOf(chosen) + 1}`,
              withNeeded: false
            },
            LIMITED
          );
        }
        const report = await notebook.run({ kind: 'changed' }, LIMITED);
        count.rounds++;
        if (report.status !== 'passed') {
          notebook = await runWhole(kernels[0], list);
          continue;
        }
        count.passed++;
        count.ran += report.cells.length;
        count.cells += list.length;
        const fresh = await runWhole(kernels[1], list);
        const names = await fresh.variables();
        const expected = await resultsOf(fresh, names);
        const actual = await resultsOf(notebook, names);
        const differing = Object.keys(expected).filter(
          name => actual[name] !== expected[name]
        );
        // A timing differs between two full runs too.
        const again =
          differing.length &&
          (await resultsOf(await runWhole(kernels[1], list), names));
        for (const name of differing.filter(
          name => again[name] === expected[name]
        )) {
          expect
            .soft(actual[name], `${name} after ${JSON.stringify(action)}`)
            .toBe(expected[name]);
        }
      }
    }
  );
});
