// A run has the same report whether its page stayed, or closed and another read the log.
import { existsSync, mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';
import { plan } from '../../src/core/run/plan';
import { withSafeModeOff } from '../../src/core/safety/safety';
import {
  CONTRACT,
  differences,
  notebookOf,
  type ContractCase,
  type ContractRun
} from '../contract/cases';
import { changeFiles } from '../contract/projectChanges';
import { safetyOf } from '../core/analysed';
import { PYTHON, startServer, type TestServer } from '../support/server';
import { Page, quietly } from './page';

const WAIT = { timeout: 60_000, interval: 20 };

let server: TestServer;
/** One for the runs that are attended, and one for those that are recovered. */
let kernels;
let folders = 0;

async function startKernels() {
  kernels = await Promise.all(
    [0, 1].map(async () => quietly(await server.startKernel()))
  );
}

beforeAll(async () => {
  server = await startServer([
    '--ServerApp.jpserver_extensions=nbwarden.server=True'
  ]);
  await startKernels();
}, 200_000);
afterAll(() => server.stop());

function safetyFor({
  safeMode,
  blockMagics = false,
  httpReplay,
  cacheDomains = [],
  allow = [],
  okDests = [],
  okEffects = []
}: NonNullable<ContractRun['settings']>) {
  const replay = httpReplay ? { folder: '.', domains: cacheDomains } : null;
  return safeMode === false
    ? withSafeModeOff(replay)
    : safetyOf({ policy: { allow, okDests, okEffects }, blockMagics, replay });
}

/** A notebook in a folder of its own, on a kernel that has forgotten the last one. */
class Notebook {
  page!: Page;
  readonly root = join(server.root, `folder${++folders}`);
  private readonly _file;

  constructor(
    readonly isLeft: boolean,
    private readonly _given: Omit<ContractCase, 'name' | 'runs'>
  ) {
    const { cells, metadata } = notebookOf(_given);
    this._file = {
      path: `folder${folders}/a.ipynb`,
      root: this.root,
      metadata,
      cells: cells.map((cell: any) => ({
        type: cell.cell_type,
        id: cell.id,
        metadata: cell.metadata,
        source: cell.source.join(''),
        outputs: cell.outputs ?? [],
        count: cell.execution_count ?? null
      }))
    };
  }

  async open() {
    mkdirSync(this.root);
    await changeFiles(this.root, PYTHON, this._given);
    const code = `%reset -f\nimport os; os.chdir(${JSON.stringify(this.root)}); del os`;
    await kernels[Number(this.isLeft)].requestExecute({ code }).done;
    await this._openPage();
    return this;
  }

  /** `meanwhile` changes the file while no page is open. */
  async run(
    { choice = { kind: 'all' }, settings = {}, ...terms }: any,
    meanwhile = (cells: any[]): unknown => cells
  ) {
    const safety = safetyFor(settings);
    const options = {
      choice,
      skipTags: settings.skipTags ?? [],
      localImports: true,
      ...terms
    };
    let remembered: unknown;
    const { page } = this;
    const leave = () => {
      // All of its steps are sent by the time that it follows the first.
      if (
        this.isLeft &&
        !remembered &&
        (page.run!.progress.current !== null ||
          (['running', 'waiting'].includes(page.run!.progress.phase.kind) &&
            page.recovery.isBusy))
      ) {
        remembered = {};
        this._file.cells = structuredClone(page.cells);
        remembered = page.close(false);
      }
    };
    const report = await page.start('all', options, {
      safety: () => safety,
      onProgress: leave
    });
    if (!this.isLeft || !report!.cells.length) {
      return report!;
    }
    meanwhile(this._file.cells);
    await this._openPage(remembered);
    const found = await vi.waitUntil(
      () => this.page.news.find(news => news.report)?.report,
      WAIT
    );
    await this.page.save();
    return found;
  }

  /** Runs all cells with the page open. */
  async prepare() {
    expect((await this.page.start('all'))!.status).toBe('passed');
    await this.page.save();
  }

  leftToResume() {
    const { runState, cells } = this.page;
    const keyed = cells.map((cell, at) => ({ ...cell, key: String(at) }));
    return runState.canResume
      ? plan(keyed as any, { kind: 'resume' }, runState).map(({ key }) =>
          Number(key)
        )
      : [];
  }

  private async _openPage(remembered?: unknown) {
    const { model } = kernels[Number(this.isLeft)];
    this.page = new Page(this._file, model, server.settings, remembered);
    // A kernel that dies meanwhile never answers a later page's first request.
    await Promise.all([
      remembered || this.page.kernel.info,
      this.page.recovery.watch()
    ]);
  }
}

/** Gives what `use` makes of the attended notebook, and of the recovered one. */
function onBoth<T>(given, use: (notebook: Notebook) => Promise<T>) {
  return Promise.all(
    [false, true].map(async isLeft => {
      const notebook = await new Notebook(isLeft, given).open();
      try {
        return await use(notebook);
      } finally {
        notebook.page.close(false);
      }
    })
  );
}

const UNCOMPARED = [
  'seconds',
  'peakMemory',
  'addedMemory',
  'stdout',
  'stderr',
  'message'
];

/** Without what is measured or printed, and without what a kernel cannot know: why it died, and the name behind a hold. */
function accountOf(notebook: Notebook, report) {
  const reasonOf = reason =>
    reason?.kind === 'held'
      ? { ...reason, name: null }
      : reason?.kind.startsWith('kernel-')
        ? 'gone'
        : reason?.kind === 'out-of-memory'
          ? reason.scope
          : reason;
  const account = {
    status: report.status,
    reason: reasonOf(report.reason),
    warnings: report.warnings,
    cells: report.cells.map(cell => ({
      ...cell,
      ...Object.fromEntries(UNCOMPARED.map(name => [name])),
      reason: reasonOf(cell.reason),
      failure: cell.failure?.line
    })),
    // What a dead kernel leaves is the business of the page's last runs.
    resumes: report.cells.some(cell => cell.status === 'kernel-died')
      ? null
      : notebook.leftToResume()
  };
  return JSON.parse(JSON.stringify(account).replaceAll(/folder\d+/g, ''));
}

/** Alone, a kernel holds every dependant of a saved error, where a page lets those without an effect run. */
const HELD_ALONE: Record<string, number[]> = {
  'after a saved error, a library cannot save the stale value': [2, 3],
  'a saved error holds the dependants that have an effect, and the readers of their files':
    [2, 3, 4]
};

test.for(CONTRACT)('$name', { timeout: 120_000 }, async contract => {
  const [attended, recovered] = await onBoth(contract, async notebook => {
    const accounts: any[] = [];
    for (const run of contract.runs) {
      if (!('rejects' in run.expect)) {
        const report = await notebook.run(run);
        if (!notebook.isLeft) {
          expect(differences(report, run.expect)).toEqual([]);
        }
        accounts.push(accountOf(notebook, report));
      }
    }
    for (const [name, text] of Object.entries(contract.filesAfter ?? {})) {
      const file = join(notebook.root, name);
      expect(existsSync(file) ? readFileSync(file, 'utf8') : null).toBe(text);
    }
    return accounts;
  });
  if (attended.some(({ reason }) => reason === 'gone')) {
    await startKernels();
  }
  for (const index of HELD_ALONE[contract.name] ?? []) {
    expect(recovered[0].cells[index].status).toBe('held');
    attended[0].cells[index] = recovered[0].cells[index];
  }
  expect(recovered).toEqual(attended);
});

describe('after a closed tab', { timeout: 120_000 }, () => {
  test.for([
    [
      'a setting is left over',
      [
        'import numpy as np\nnp.set_printoptions(precision=2)',
        'print(np.pi * np.ones(1))'
      ],
      'import numpy as np'
    ],
    [
      'a loop binds nothing',
      ['xs = [1]', 'for x in [5]: pass', 'for x in xs: pass'],
      'xs = []'
    ]
  ] as const)(
    'Run Changed stays incomplete if %s',
    async ([, cells, edited]) => {
      const [attended, recovered] = await onBoth({ cells }, async notebook => {
        await notebook.prepare();
        notebook.page.edit(0, edited);
        return accountOf(
          notebook,
          await notebook.run({ choice: { kind: 'changed' } })
        );
      });
      expect(recovered).toMatchObject({
        status: 'incomplete',
        reason: { kind: 'leftover-setting' }
      });
      expect(recovered.cells[0]).toMatchObject({
        status: 'ok',
        ranBecause: expect.stringContaining('edited')
      });
      expect(recovered).toEqual(attended);
    }
  );

  test('Resume begins at a needed cell that ran out of memory', async () => {
    const cells = [
      "import time\nbig = b'x' * 300_000_000\ntime.sleep(30)",
      'len(big)'
    ];
    const [attended, recovered] = await onBoth({ cells }, async notebook =>
      accountOf(
        notebook,
        await notebook.run({
          choice: { kind: 'needed', cell: '@2' },
          memoryLimit: 250_000_000
        })
      )
    );
    expect(recovered.cells.map(cell => cell.status)).toEqual([
      'error',
      'not-run'
    ]);
    expect(recovered.resumes).toEqual([0, 1]);
    expect(recovered).toEqual(attended);
  });

  test('Resume takes in a cell that was added during the run, and none that the run left out', async () => {
    const notebook = await new Notebook(true, {
      cells: ['a = 1', '1/0', 'other = 1', 'a + 1']
    }).open();
    const added = {
      source: 'new = 1',
      type: 'code',
      id: 'new',
      outputs: [],
      count: null
    };
    const choice = { kind: 'cells', cells: ['@1', '@2', '@4'] };
    await notebook.run({ choice }, cells => cells.splice(3, 0, added));
    expect(notebook.leftToResume()).toEqual([1, 3, 4]);
    notebook.page.close(false);
  });

  test('a run fails by a cell that was never saved', async () => {
    const notebook = await new Notebook(true, {
      cells: ['a = 1', '1/0']
    }).open();
    const report = await notebook.run({}, cells => cells.pop());
    expect(report).toMatchObject({
      status: 'failed',
      reason: { name: 'ZeroDivisionError' }
    });
    expect(
      [...notebook.page.news.at(-1)!.outcomes!.values()].map(
        each => each.status
      )
    ).toEqual(['ok', 'error']);
    notebook.page.close(false);
  });
});
