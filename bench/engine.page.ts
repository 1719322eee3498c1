// Runs inside the browser: see engine.bench.ts.
import grammar from 'tree-sitter-python/tree-sitter-python.wasm';
import runtime from 'web-tree-sitter/web-tree-sitter.wasm';
import { createAnalyzer } from '../src/analysis';
import type { Cell } from '../src/core/notebook/notebook';
import { plan } from '../src/core/run/plan';
import { mergePolicies } from '../src/core/safety/policy';
import { Review } from '../src/core/safety/review';

/** Chapters of ten cells, each source different, that build on the chapter before. */
function notebook(count: number): Cell[] {
  const chapter = (n: number): string[] => [
    `## Step ${n}\n\nWhat step ${n} does, with *emphasis* and \`code\`.`,
    `import os\nimport numpy as np\nimport pandas as pd\nseed${n} = ${n}`,
    `def clean${n}(frame, limit=${n}):\n    kept = frame[frame.value > limit].copy()\n    kept['share'] = kept.value / kept.value.sum()\n    return kept`,
    `raw${n} = pd.read_csv('in/${n}.csv').merge(data${n - 1})`,
    `data${n} = clean${n}(raw${n})\ndata${n}.head()`,
    `totals${n} = {key: part.value.sum() for key, part in data${n}.groupby('key')}`,
    `rows${n} = []\nfor key, total in totals${n}.items():\n    if total > seed${n}:\n        rows${n}.append((key, total))`,
    `%time best${n} = max(rows${n}, key=lambda row: row[1])`,
    `print(f'{best${n}[0]}: {np.round(best${n}[1], 2)}')`,
    `data${n}.to_csv(os.path.join('out', '${n}.csv'))`
  ];
  return Array.from({ length: count / 10 }, (_, n) => chapter(n))
    .flat()
    .map((source, index) => ({
      key: String(index),
      id: null,
      type: index % 10 ? 'code' : 'markdown',
      source,
      metadata: {}
    }));
}

function edited(cells: Cell[]): Cell[] {
  const at = cells.length / 2 + 4;
  return cells.with(at, {
    ...cells[at],
    source: `${cells[at].source}\nextra = 1`
  });
}

async function timed(work: () => unknown): Promise<number> {
  const began = performance.now();
  await work();
  return performance.now() - began;
}

/** The longest that the page could not have answered a key press during the work. */
async function longestPause(work: () => Promise<unknown>): Promise<number> {
  let last = performance.now();
  let longest = 0;
  const beat = (): void => {
    longest = Math.max(longest, performance.now() - last);
    last = performance.now();
  };
  const timer = setInterval(beat, 1);
  await work();
  clearInterval(timer);
  beat();
  return longest;
}

function planning(count: number): Promise<number> {
  const cells = notebook(count);
  const chapter = `Step ${count / 10 - 1}`;
  return timed(() => plan(cells, { kind: 'through-chapter', chapter }));
}

const measures = {
  'plan, 2,000 cells': () => planning(2000),
  'plan, 20,000 cells': () => planning(20_000),
  async review() {
    const cells = notebook(500);
    const safety = {
      admission: 'harmless',
      policy: mergePolicies(),
      blockMagics: false,
      replay: null,
      approvals: [],
      unguardedOk: false
    } as const;
    const loading = createAnalyzer({ runtime, grammar });
    const review = async (all: Cell[]): Promise<void> => {
      const facts = (await loading).facts(all);
      const judge = new Review(facts, safety, { root: '.', folder: '.' }, all);
      if (all.filter(cell => judge.cell(cell).refusal).length !== 50) {
        throw new Error('The review missed a write.');
      }
    };
    return {
      '500 cells from cold, parser included': await timed(() => review(cells)),
      'after one edit': await timed(() => review(edited(cells)))
    };
  },
  async graph() {
    const cells = notebook(2000);
    let pause = 0;
    const loading = createAnalyzer({ runtime, grammar });
    const build = async (all: Cell[]): Promise<void> => {
      if (!(await (await loading).graph(all)).dependencies('1999').length) {
        throw new Error('The graph missed a dependency.');
      }
    };
    return {
      '2,000 cells from cold, parser included': await timed(async () => {
        pause = await longestPause(() => build(cells));
      }),
      'longest pause of the page': pause,
      'after one edit': await timed(() => build(edited(cells)))
    };
  }
};

Object.assign(window, { measures });
