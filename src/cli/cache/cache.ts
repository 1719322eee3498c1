// `verify --cache`: answers for a notebook whose pass still holds, and traces the run of any other.
import type { Notebook } from '../../core/notebook/notebook';
import type { NotebookReport } from '../../core/run/report';
import { emptyReport, withWarnings } from '../../core/run/reportBuilder';
import { messageOf } from '../../core/util/errors';
import { kernelWish } from '../../core/verify/kernelChoice';
import type { Kernels, Tracing } from '../kernels/kernels';
import type { SystemCalls } from '../kernels/systemCalls';
import { reasonOf, shown } from '../system/files';
import { LastFailed } from './lastFailed';
import type { CacheJob } from './key';
import { CachedNotebook, type Findings } from './passes';
import { Store } from './store';

/** The same kernels, traced. Each one's trace is added to `traces`. */
function tracing(
  kernels: Kernels,
  traces: Promise<SystemCalls | null>[]
): Kernels {
  return {
    local: kernels.local,
    describe: root => kernels.describe(root),
    close: () => kernels.close(),
    async start(request) {
      const kernel = await kernels.start({ ...request, traced: true });
      traces.push(kernel.trace!);
      return kernel;
    }
  };
}

export class Cache {
  private readonly _failed = new LastFailed();
  private readonly _keeping: Promise<void>[] = [];
  private _findings: Findings = new Map();

  private constructor(
    private readonly _kernels: Kernels,
    private readonly _tracing: Tracing,
    private readonly _stores: ReadonlyMap<string, Store>
  ) {}

  /** For the projects with these roots. Text says why there is none, in words that follow "The cache is off:". */
  static async open(
    kernels: Kernels,
    roots: Iterable<string>
  ): Promise<Cache | string> {
    if (!kernels.tracing) {
      return 'nbwarden cannot see what a kernel on a server reads';
    }
    const obstacle = await kernels.tracing.obstacle();
    if (obstacle) {
      return obstacle;
    }
    const stores = new Map([...roots].map(root => [root, new Store(root)]));
    for (const store of stores.values()) {
      try {
        store.create();
      } catch (error) {
        return `cannot write ${shown(store.folder)}: ${reasonOf(error)}`;
      }
    }
    return new Cache(kernels, kernels.tracing, stores);
  }

  /** The report gains `notCachedBecause` only by the time that `settle` resolves. */
  async verify(
    notebook: Notebook,
    job: CacheJob,
    run: (kernels: Kernels) => Promise<NotebookReport>
  ): Promise<NotebookReport> {
    const store = this._stores.get(job.root);
    const launch = await this._tracing
      .launchOf(kernelWish(notebook.metadata()), job.root)
      // The run reports a kernel that is missing, if it needs one.
      .catch(() => null);
    if (!store || !launch) {
      return run(this._kernels);
    }
    const cached = new CachedNotebook(job, notebook.cells(), launch, store);
    const found = this._failed.has(job.file.path)
      ? 'last time, it did not pass'
      : await cached.find(this._findings).catch(messageOf);
    if (typeof found !== 'string') {
      const { cells, warningReasons } = found;
      const report = { ...emptyReport(notebook.path, 'passed'), cells };
      return { ...withWarnings(report, warningReasons), cached: true };
    }
    const traces: Promise<SystemCalls | null>[] = [];
    const report = await run(tracing(this._kernels, traces));
    report.ranBecause = found;
    this._failed.record([report]);
    // A trace ends with its kernel, which the next notebook need not wait for.
    this._keeping.push(
      keep(cached, report, traces)
        .catch(messageOf)
        .then(refusal => {
          if (refusal && report.status === 'passed') {
            report.notCachedBecause = refusal;
          }
        })
    );
    return report;
  }

  /** Waits until every run so far has ended and is stored, and forgets how files were before. */
  async settle(): Promise<void> {
    await Promise.all(this._keeping.splice(0));
    this._findings = new Map();
    for (const store of this._stores.values()) {
      try {
        store.saveDigests();
        store.prune();
      } catch {
        // No verdict depends on either.
      }
    }
  }
}

async function keep(
  cached: CachedNotebook,
  report: NotebookReport,
  traces: readonly Promise<SystemCalls | null>[]
): Promise<string | null> {
  if (report.status !== 'passed') {
    return cached.refuse('it did not pass');
  }
  if (report.flaky) {
    return cached.refuse('it passed only on a retry');
  }
  if (!traces.length) {
    return cached.refuse('it had no cell to run');
  }
  const [trace, ...more] = await Promise.all(traces);
  return trace && !more.length
    ? cached.keep(report, trace)
    : cached.refuse('nbwarden could not see what its kernel read');
}
