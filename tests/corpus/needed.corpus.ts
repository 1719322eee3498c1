import * as fs from 'node:fs';
import * as path from 'node:path';
import pLimit from 'p-limit';
import { afterAll, describe, expect, test } from 'vitest';
import { isRunnable } from '../../src/core/notebook/notebook';
import { analyzer, cellsOf, needs } from '../analysis/analyzer';
import { Sandbox } from '../cli/sandbox';
import { CORPUS, sample } from './sample';

const CELLS_SAMPLED = 5;
const limit = pLimit(2);

/** For each code cell, its position from 1 and those of the cells that it needs. */
async function plansOf(file: string) {
  const stored = JSON.parse(fs.readFileSync(file, 'utf8')).cells;
  const cells = cellsOf(
    stored.map(({ source }: any) => [source].flat().join(''))
  )
    .map((cell, index) => ({ ...cell, type: stored[index].cell_type }))
    .filter(isRunnable);
  const graph = await analyzer.graph(cells);
  return cells.map(({ key }) => ({ key, needed: needs(graph, key) }));
}

/** Runs on a new copy. Gives each cell's outputs, less what counts the cells before it. */
function run(folder: string, name: string, ...flags: string[]) {
  const box = new Sandbox();
  return limit(async () => {
    fs.cpSync(folder, box.root, { recursive: true });
    // With the order of sets fixed, more outputs can be compared.
    box.env.PYTHONHASHSEED = '0';
    const { notebooks } = await box.report(
      'exec',
      name,
      ...flags,
      '--no-safe',
      '--check-only',
      '--timeout',
      '0'
    );
    const counted = ['execution_count', 'traceback'];
    return new Map<string, string>(
      notebooks[0].cells.map(({ index, status, outputs }: any) => [
        String(index + 1),
        JSON.stringify([status, outputs], (key, value) =>
          counted.includes(key) ? undefined : value
        )
      ])
    );
  });
}

describe.for([
  { corpus: 'whirlwind', mostShare: 0.1, notebooksSampled: 2 },
  { corpus: 'pytudes', mostShare: 0.5, notebooksSampled: 1 }
])('$corpus', async ({ corpus, mostShare, notebooksSampled }) => {
  const folder = path.join(CORPUS, corpus);
  const notebooks = [];
  for (const name of fs.readdirSync(folder).sort()) {
    const plans = name.endsWith('.ipynb')
      ? await plansOf(path.join(folder, name))
      : [];
    if (plans.length > 0) {
      notebooks.push({ name, plans });
    }
  }

  let compared = 0;
  afterAll(() => console.log(`${corpus}: ${compared} cells compared`));

  test('a cell needs few of the code cells above it', () => {
    const shares = notebooks.flatMap(({ plans }) =>
      plans.slice(1).map(({ needed }, index) => needed.length / (index + 1))
    );
    const mean = shares.reduce((sum, share) => sum + share) / shares.length;
    console.log(
      `${corpus}: ${shares.length} cells need ${(mean * 100).toFixed(1)}% of the code cells above them`
    );
    expect(mean).toBeLessThanOrEqual(mostShare);
  });

  test.for(sample(notebooks, notebooksSampled))(
    'in $name, the needed cells give the output of a full run',
    async ({ name, plans }) => {
      const [first, second] = await Promise.all([
        run(folder, name),
        run(folder, name)
      ]);
      const steady = plans.filter(
        ({ key }) => first.get(key) === second.get(key)
      );
      expect(steady.length).toBeGreaterThan(plans.length / 2);
      await Promise.all(
        sample(steady, CELLS_SAMPLED).map(async ({ key, needed }) => {
          const outputs = await run(folder, name, '--needed', `@${key}`);
          // So the share above is that of the cells which really run.
          expect.soft([...outputs.keys()]).toEqual([...needed, key]);
          expect.soft(outputs.get(key), `cell ${key}`).toBe(first.get(key));
          compared++;
        })
      );
    }
  );
});
