// Reads what an IPython kernel has run, from kernelside/executions/.
import type { Kernel } from '@jupyterlab/services';
import { JSONExt } from '@lumino/coreutils';
import type { ResultReceipt } from '../core/run/resultTerms';
import { type DiskState, type Observed, UNWATCHED } from '../core/stale/inputs';
import type { Bindings, Execution } from '../core/stale/executionLog';
import type { Clock } from '../core/util/clock';
import { KernelMonitor } from './monitor';
import { INSTALL_CODE, INSTALL_KEY } from './protocol';

export interface LogEntry {
  /** The `cellId` of its request. */
  readonly id: string | null;
  readonly source: string;
  /** Null if the kernel does not know. */
  readonly ending: Execution['ending'] | null;
  /** Its execution count. */
  readonly count: number | null;
  readonly bindings?: Bindings;
  readonly observed?: Observed;
  readonly shows?: boolean;
  /** What became of its saved result. */
  readonly result?: ResultReceipt | null;
  /** It ran before the log began, and comes from IPython's own history. */
  readonly isEarly?: true;
}

export interface KernelLog {
  /** Differs after a restart. */
  readonly token: string;
  /** How many there have been; the oldest may be gone. */
  readonly total: number;
  readonly entries: readonly LogEntry[];
  /** The same object until a file changes. */
  readonly disk: DiskState;
  /** Any file may change what the kernel says. */
  readonly isWatching: boolean;
  /** A large file is being compared, and counts as changed meanwhile. */
  readonly isPending: boolean;
}

/** `modules` has only the versions that came into force with it. */
type SentEntry = Omit<LogEntry, 'observed'> &
  Partial<Omit<Observed, 'modules'>> & { modules?: Record<string, number> };

interface Answer
  extends
    Pick<KernelLog, 'token' | 'total'>,
    Partial<Pick<KernelLog, 'isWatching' | 'isPending'>> {
  readonly entries: readonly SentEntry[];
  /** Those that are new. */
  readonly versions?: DiskState['versions'];
  readonly changes?: Omit<DiskState, 'versions'>;
}

const MOST_ENTRIES = 10_000;
const PENDING_SECONDS = 0.1;

function entriesOf(
  { entries, total }: Answer,
  known: readonly LogEntry[]
): readonly LogEntry[] {
  let modules = known.at(-1)?.observed?.modules ?? new Map<string, number>();
  const added = entries.map((entry, at): LogEntry => {
    const { loaded = [], unpickled = [], settings = [] } = entry;
    const { isWatched = false, isRemote = false } = entry;
    if (entry.modules) {
      modules = new Map([...modules, ...Object.entries(entry.modules)]);
    }
    const number = total - entries.length + at;
    const seen = { loaded, unpickled, settings, isWatched, isRemote };
    return { ...entry, observed: { number, modules, ...seen } };
  });
  return added.length ? [...known, ...added].slice(-MOST_ENTRIES) : known;
}

function diskOf(
  { versions = [], changes }: Answer,
  known: DiskState
): DiskState {
  const { versions: before, ...last } = known;
  return !changes ||
    (!versions.length && JSONExt.deepEqual(changes as never, last as never))
    ? known
    : { ...changes, versions: [...before, ...versions] };
}

/** Asks only for what `known` lacks, and passes the kernel's queue. Undefined if the kernel keeps no log yet. */
export async function readLog(
  kernel: Kernel.IKernelConnection,
  clock: Clock,
  known?: KernelLog
): Promise<KernelLog | undefined> {
  const versions = known?.disk.versions.length;
  const args = { token: known?.token, total: known?.total, versions };
  const answer = (await KernelMonitor.of(kernel, clock).query(
    'executions',
    args
  )) as Answer | undefined;
  const before = answer?.token === known?.token ? known : undefined;
  return (
    answer && {
      token: answer.token,
      total: answer.total,
      entries: entriesOf(answer, before?.entries ?? []),
      disk: diskOf(answer, before?.disk ?? UNWATCHED),
      isWatching: answer.isWatching ?? false,
      isPending: answer.isPending ?? false
    }
  );
}

/** Waits for the kernel to compare its large files, so that a run repeats nothing for a `touch`. */
export async function untilCompared(
  clock: Clock,
  read: () => Promise<KernelLog | undefined>,
  signal?: AbortSignal
): Promise<void> {
  while ((await read())?.isPending && !signal?.aborted) {
    await new Promise<void>(done => clock.after(PENDING_SECONDS, done));
  }
}

/** The kernel compiles only the modules that this needs, so that no cell waits for it long. */
export function startLog(
  kernel: Kernel.IKernelConnection,
  sources: Record<string, string>
): Promise<unknown> {
  return kernel.requestExecute(
    {
      code: INSTALL_CODE,
      silent: true,
      store_history: false,
      allow_stdin: false,
      stop_on_error: false
    },
    true,
    { [INSTALL_KEY]: { sources } }
  ).done;
}
