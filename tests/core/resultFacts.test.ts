// What analysis tells the kernel about a result, and when one can be saved afterwards.
import { expect, test } from 'vitest';
import { isStillHeld, NotebookFlows } from '../../src/core/run/resultFacts';
import { ExecutionLog } from '../../src/core/stale/executionLog';
import { analyzer } from './analysed';
import { cellsOf } from './notebooks';

function afterRunning(...sources: string[]) {
  const cells = cellsOf(...sources);
  const executionLog = new ExecutionLog();
  cells.forEach(cell => executionLog.add({ ...cell, ending: 'ok' }));
  return { cells, executionLog, analyzer, metadata: {}, skipTags: [] };
}

const NUMPY = 'import numpy as np\nxs = [1]';

test.for([
  [true, 'xs = [1]', 'ys = sorted(xs)', 'print(ys)'],
  [true, NUMPY, 'ys = np.sort(xs)', 'import numpy as np'],
  [true, 'import matplotlib.pyplot as plt', 'plt.plot([1])', 'z = 1'],
  [false, 'xs = [1]', 'xs.append(2)', 'z = 1'],
  [false, 'xs = [1]', 'xs = xs + [2]', 'z = 1'],
  [false, 'xs = [1]', 'ys = sorted(xs)', 'ys.append(2)'],
  [false, 'xs = [1]', 'ys = sum(xs)', 'xs.append(2)'],
  [false, 'xs = [1]', 'ys = sum(xs)', 'xs = [2]'],
  [false, 'xs = [1]', 'ys = sum(xs)', 'del xs'],
  [false, 'xs = [1]', 'ys = sum(xs)', 'del ys'],
  [false, 'import random\nrandom.seed(0)', 'y = random.random()', 'z = 1'],
  [false, NUMPY, 'print(np.sort(xs))', 'np.set_printoptions(precision=2)']
] as const)('held is %s after %j, %j and %j', async ([isHeld, ...sources]) => {
  const subject = afterRunning(...sources);
  expect(await isStillHeld(subject, subject.cells[1].key)).toBe(isHeld);
});

test('the context changes with what feeds a setting, and with nothing else', async () => {
  const factsWith = async (digits: number, other: number) => {
    const subject = afterRunning(
      NUMPY,
      `digits = ${digits}`,
      `other = ${other}`,
      'np.set_printoptions(precision=digits)',
      'print(np.sqrt(xs))'
    );
    const { cells, executionLog } = subject;
    const flows = await NotebookFlows.of(subject, undefined);
    return flows.facts(cells[4].key, key => executionLog.latest(key)?.source);
  };
  const facts = await factsWith(2, 0);
  expect(facts.reads).toEqual(expect.arrayContaining(['np', 'xs']));
  expect(await factsWith(2, 1)).toEqual(facts);
  expect((await factsWith(3, 0)).context).not.toBe(facts.context);
});
