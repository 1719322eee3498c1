import fc from 'fast-check';
import { expect, test } from 'vitest';
import type { Cell } from '../../src/core/notebook/notebook';
import {
  type ChangedPlan,
  changedCells
} from '../../src/core/stale/changedCells';
import { ExecutionLog } from '../../src/core/stale/executionLog';
import { staleCells } from '../../src/core/stale/staleCells';
import { analyzer } from './analyzer';
import { outputsOf, resultsOf } from './python';
import { act, branchingSessions, codeCell, sessions } from './sessions';

const SEED = Number(process.env.NBWARDEN_SEED ?? 1);
const RUNS = Number(process.env.NBWARDEN_RUNS ?? 25);

async function errorsIn(cells: Cell[]) {
  const [outputs] = await outputsOf([cells.map(({ source }) => source)]);
  return outputs.filter(output => output.includes('raised')).length;
}

// Plain Python gets through many more cases than tests/kernel/changed.test.ts does on kernels.
test.for([
  { what: 'errors allowed', tags: ['raises-exception'], sessions },
  { what: 'errors not allowed', tags: [], sessions },
  { what: 'branches and loops', tags: [], sessions: branchingSessions }
])(
  'after the planned cells, outputs are those of a full run ($what)',
  { timeout: 0 },
  async ({ tags, sessions }) => {
    const count = { rounds: 0, compared: 0, ran: 0, cells: 0 };
    await fc.assert(
      fc.asyncProperty(sessions, async ({ sources, rounds }) => {
        const [trial] = await outputsOf([sources]);
        const cells = sources
          .filter(
            (_, at) =>
              !trial[at].includes('raised') || (tags.length && at % 6 === 0)
          )
          .map(codeCell);
        const executionLog = new ExecutionLog();
        const shown = new Map<string, string>();
        const code: [string, readonly string[]][] = [];
        async function run(
          chosen: Cell[],
          unbind: ChangedPlan['unbind'] = new Map()
        ) {
          for (const { key, source } of chosen) {
            code.push([source, unbind.get(key) ?? []]);
          }
          const [results] = await resultsOf([code]);
          chosen.forEach(({ key, source }, at) => {
            const { output, bindings } = results.at(at - chosen.length)!;
            const ending = output.includes('raised') ? 'error' : 'ok';
            executionLog.add({ key, source, ending, bindings });
            shown.set(key, output);
          });
        }
        const hasFailed = (key: string) =>
          !tags.length && executionLog.latest(key)?.ending === 'error';
        const subject = () => ({
          cells: cells.map(cell => ({ ...cell, metadata: { tags } })),
          metadata: {},
          skipTags: [],
          analyzer,
          executionLog,
          isUnfinished: () => false
        });

        await run(cells);
        expect(await staleCells(subject())).toEqual([]);
        for (const actions of rounds) {
          for (const action of actions) {
            // Most random cells raise, and a run that meets one proves little.
            const tried = [...cells];
            act(tried, action);
            if (
              action.to % 8 === 0 ||
              (await errorsIn(tried)) <= (await errorsIn(cells))
            ) {
              await run([act(cells, action) ?? []].flat());
            }
          }
          const plan = await changedCells(subject());
          count.rounds++;
          if (plan.undefinedNames.size) {
            continue;
          }
          const keys = plan.cells.map(({ key }) => key);
          await run(
            cells.filter(({ key }) => keys.includes(key)),
            plan.unbind
          );
          const isUnbound = [...plan.mustBind].some(([key, names]) =>
            names.some(
              name => !executionLog.latest(key)!.bindings!.bound.includes(name)
            )
          );
          if (isUnbound || keys.some(hasFailed)) {
            continue;
          }
          const [full] = await outputsOf([cells.map(({ source }) => source)]);
          const story = `${cells.map(({ key, source }) => `${key}: ${source}`).join('\n')}\nran ${executionLog.executions.map(({ key, source }) => (cells.some(c => c.key === key && c.source === source) ? key : `${key}<${source}>`)).join(' ')}\nplan ${keys}`;
          expect(
            cells.map(({ key }) => `${key}: ${shown.get(key)}`),
            story
          ).toEqual(cells.map(({ key }, at) => `${key}: ${full[at]}`));
          expect(await staleCells(subject()), story).toEqual([]);
          expect((await changedCells(subject())).cells, story).toEqual([]);
          count.compared++;
          count.ran += keys.length;
          count.cells += cells.length;
        }
      }),
      { seed: SEED, numRuns: RUNS }
    );
    // Holding every run, or running every cell, would pass too.
    expect(count.compared / count.rounds).toBeGreaterThan(0.7);
    expect(count.ran / count.cells).toBeLessThan(0.7);
  }
);
