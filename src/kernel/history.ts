// Reads what an IPython kernel has run, from kernelside/history.py.
import type { Kernel } from '@jupyterlab/services';
import type { Bindings, Execution } from '../core/stale/record';
import type { Clock } from '../core/util/clock';
import { KernelMonitor } from './monitor';
import { INSTALL_CODE, INSTALL_KEY } from './protocol';

export interface HistoryEntry {
  /** The `cellId` of its request. */
  readonly id: string | null;
  readonly source: string;
  /** Null if the kernel does not know. */
  readonly ending: Execution['ending'] | null;
  /** Its execution count. */
  readonly count: number | null;
  readonly bindings?: Bindings;
  /** It ran before the record began, and comes from IPython's own history. */
  readonly isEarly?: true;
}

export interface KernelHistory {
  /** Differs after a restart. */
  readonly token: string;
  /** How many there have been; the oldest may be gone. */
  readonly total: number;
  readonly entries: readonly HistoryEntry[];
}

const MOST_ENTRIES = 10_000;

/** Asks only for what `known` lacks, and passes the kernel's queue. Undefined if the kernel keeps no history yet. */
export async function readHistory(
  kernel: Kernel.IKernelConnection,
  clock: Clock,
  known?: KernelHistory
): Promise<KernelHistory | undefined> {
  const args = { token: known?.token, total: known?.total };
  const answer = (await KernelMonitor.of(kernel, clock).query(
    'history',
    args
  )) as KernelHistory | undefined;
  return answer && answer.token === known?.token
    ? {
        ...answer,
        entries: [...known.entries, ...answer.entries].slice(-MOST_ENTRIES)
      }
    : answer;
}

/** Only this one small module goes in, so that no cell waits for it long. */
export async function startHistory(
  kernel: Kernel.IKernelConnection
): Promise<void> {
  const { SOURCES } = await import('./sources.generated');
  await kernel.requestExecute(
    {
      code: INSTALL_CODE,
      silent: true,
      store_history: false,
      allow_stdin: false,
      stop_on_error: false
    },
    true,
    { [INSTALL_KEY]: { sources: { boot: SOURCES.history } } }
  ).done;
}
