// Asks a kernel about its store of saved results, outside a run.
import type { Kernel } from '@jupyterlab/services';
import {
  RESULTS_TOPIC,
  type ResultReceipt,
  type ResultsListing,
  type ResultsQuery,
  type SaveRequest
} from '../core/run/resultTerms';
import { describeReason } from '../core/run/wording';
import type { Clock } from '../core/util/clock';
import { ENGLISH } from '../core/util/translator';
import { KernelMonitor } from './monitor';
import { KernelRunner } from './runner';

const EMPTY_REQUEST = {
  code: '',
  silent: true,
  store_history: false,
  allow_stdin: false,
  stop_on_error: false
};

/** It waits for a busy kernel. Null if the kernel is not IPython. */
async function readyRunner(
  kernel: Kernel.IKernelConnection,
  clock: Clock
): Promise<KernelRunner | null> {
  const runner = new KernelRunner({
    clock,
    kernel: () => kernel,
    snippets: true,
    send: (_, metadata) => ({
      future: kernel.requestExecute(EMPTY_REQUEST, true, metadata),
      undo: () => undefined
    })
  });
  const preparation = await runner.prepare({
    busyLimit: null,
    signal: new AbortController().signal,
    onPhase: () => undefined
  });
  if (preparation.kind === 'unavailable') {
    throw new Error(describeReason(ENGLISH, preparation.reason));
  }
  return preparation.kind === 'ready' && preparation.guardable ? runner : null;
}

export async function askStore(
  kernel: Kernel.IKernelConnection,
  clock: Clock,
  query: ResultsQuery
): Promise<ResultsListing | null> {
  // A kernel that has our code answers even while it is busy.
  const listing = await KernelMonitor.of(kernel, clock).query(
    RESULTS_TOPIC,
    query
  );
  return (
    (listing as ResultsListing | undefined) ??
    (await readyRunner(kernel, clock))?.results(query) ??
    null
  );
}

/** Saves what a cell's last execution left. `request` is called once the kernel is free, and gives null to call it off. */
export async function saveAfterwards(
  kernel: Kernel.IKernelConnection,
  clock: Clock,
  request: () => Promise<SaveRequest | null>
): Promise<ResultReceipt | undefined> {
  const runner = await readyRunner(kernel, clock);
  const save = runner && (await request());
  if (!save) {
    return undefined;
  }
  const { outcome } = runner.run({
    cell: { key: '', id: null, type: 'code', source: '', metadata: {} },
    save,
    limit: null,
    busyLimit: null,
    guard: null,
    imports: null,
    onPhase: () => undefined
  });
  return (await outcome).result;
}
